import { Account } from "./account.js";
import type { Int } from "./bytes.js";
import { Emitter } from "./emitter.js";
import { CloseError, describe, LoginError, RefusedError, UnreachableError } from "./errors.js";
import { checkDash, encode, MOVE_ID, type MatchStatus, type Refusal, type ServerFrame } from "./frames.js";
import { defaultSocket, type SocketConstructor } from "./link.js";
import type { Credentials, Grant } from "./login.js";
import { GameMap, MapFollower } from "./map.js";
import { Listeners, pack, type Incoming, type Outgoing } from "./messages.js";
import { headingOf, type Dash, type Input } from "./motion.js";
import { Outbox } from "./outbox.js";
import { Realm } from "./realm.js";
import { readAnswer, Requests, type Answer, type RequestOptions } from "./requests.js";
import { Session } from "./session.js";
import { Traveller, type Journey } from "./travel.js";
import { World, type PredictionOptions } from "./world.js";

/** How long `close` waits for the server's last answers. */
const GOODBYE_MS = 5000;

export interface ClientOptions extends PredictionOptions {
  /** The server's --http address, such as "https://play.example.com". */
  readonly url: string;
  /** Further addresses of the same realm, which are tried in turn. */
  readonly otherUrls?: readonly string[];
  readonly login: Credentials;
  /** How long the client tries to come back after it has lost its session; 5 minutes by default. 0 turns that off. */
  readonly comebackMs?: number;
  /** The client's build number; 1 by default. */
  readonly build?: number;
  /** Replaces the platform's WebSocket. */
  readonly WebSocket?: SocketConstructor;
}

export type ClientState = "new" | "connecting" | "playing" | "interrupted" | "travelling" | "closed";

export interface ClientEvents {
  /** Any message. `handled` says whether an `onMessage` listener took it. */
  message: { id: number; payload: Uint8Array; handled: boolean };
  /** Any latest-wins message, with the ID of the entity that it is about, which may be out of view. */
  latest: { entity: Int; id: number; payload: Uint8Array; handled: boolean };
  /** A message that its type could not decode. */
  undecodable: { id: number; payload: Uint8Array; error: unknown };
  refused: Refusal;
  status: MatchStatus;
  /** The link broke, and the client is resuming. What is sent meanwhile is kept. */
  interrupted: undefined;
  resumed: undefined;
  /** The client is on its way to a mirror or home, or is coming back after it has lost its session. */
  travelling: Journey;
  /** The realm is full, and the login has this place in its queue. `connect` waits there only if this has a listener. */
  queued: { place: number };
  /** `map` has come, or a new version of it. */
  map: GameMap;
  state: ClientState;
  /** The last event of a client that had connected. After its own `close` the code is "bye". */
  closed: CloseError;
}

/** A player's connection to a realm. It outlives outages and restarts, and follows the player to a mirror and back. */
export class Client extends Emitter<ClientEvents> {
  readonly world: World;
  readonly account: Account;

  private readonly messageListeners = new Listeners<[]>((event) => this.emit("undecodable", event));
  private readonly latestListeners = new Listeners<[entity: Int]>((event) => this.emit("undecodable", event));
  private readonly requests = new Requests();
  private readonly maps = new MapFollower(() => this.url, (map) => {
    this.world.setMap(map);
    this.emit("map", map);
  });
  private readonly realm: Realm;
  private readonly traveller: Traveller;
  /** Aborted when the user closes the client. */
  private readonly life = new AbortController();
  private current: ClientState = "new";
  private outbox = new Outbox();
  private session: Session | undefined;
  private grant: Grant | undefined;
  /** The server's Unix time when `performance.now()` was 0. */
  private epoch: number | undefined;
  private running: Promise<CloseError> | undefined;

  /** Add listeners, and then call `connect`. */
  constructor(private readonly options: ClientOptions) {
    super();
    const urls = [options.url, ...(options.otherUrls ?? [])];
    for (const url of urls) {
      if (!/^https?:\/\/[^/]/i.test(url)) throw new TypeError(`the server's URL is "${url}", and must start with http:// or https://`);
    }
    this.world = new World(options);
    if (options.predict ?? true) this.world.on("reset", ({ place }) => this.maps.follow(place));
    this.realm = new Realm(urls);
    this.account = new Account(this.realm);
    this.traveller = new Traveller(options, this.realm, this.life.signal, {
      journey: (journey) => {
        this.become("travelling");
        this.emit("travelling", journey);
      },
      queued: (place) => this.emit("queued", { place }),
    });
  }

  get state(): ClientState {
    return this.current;
  }

  /** The player's ID, or 0 before the login. */
  get player(): Int {
    return this.grant?.player ?? 0;
  }

  get name(): string {
    return this.grant?.name ?? "";
  }

  /** Logs the same player in again, without the password, until it is revoked. Keep it as you would a password. */
  get loginToken(): string {
    return this.realm.loginToken;
  }

  /** The map that the player is on, once it has come. When that changes, this is the old version until the new one is here. */
  get map(): GameMap | undefined {
    return this.maps.map;
  }

  /** The server that the player is on. */
  get url(): string {
    return this.grant?.url ?? this.options.url;
  }

  get onMirror(): boolean {
    return this.traveller.onMirror;
  }

  /** The time that the network takes to the server and back, or 0 until the session has measured it. */
  get roundTripMs(): number {
    return this.session?.trips.median ?? 0;
  }

  /** What the server's clock shows now, as Unix time in ms. Until the first round trip, it is this machine's. */
  serverTime(): number {
    return this.epoch === undefined ? Date.now() : this.epoch + performance.now();
  }

  /** Logs in, and resolves once `world` shows the player. Rejects with a LoginError, an UnreachableError or a CloseError. */
  async connect(): Promise<void> {
    if (this.current !== "new") throw new Error("a client connects once; make a new one");
    this.become("connecting");
    let Socket;
    try {
      Socket = this.options.WebSocket ?? (await defaultSocket());
      this.grant = await this.traveller.logInFirst(this.hasListener("queued"));
      this.life.signal.throwIfAborted();
    } catch (error) {
      this.become("closed");
      throw this.life.signal.aborted ? new CloseError("bye") : error;
    }
    const joined = new Promise<undefined>((resolve) => this.world.on("reset", () => resolve(undefined)));
    this.running = this.run(Socket, this.grant);
    const end = await Promise.race([joined, this.running]);
    if (end) throw end.code === "timeout" ? new UnreachableError(end.reason) : end;
  }

  /**
   * Sends a message, and returns the number by which a refusal would name it. In an outage or a hand-over it is kept until it
   * can go. Throws a CloseError once the client is closed, and a RangeError for a payload over 64 KiB or a backlog over 4 MiB.
   * A type that is `latest` goes by `sendLatest`, and has the number 0.
   */
  send(type: Outgoing<undefined>): number;
  send<T>(type: Outgoing<T>, value: NoInfer<T>): number;
  send(id: number, payload?: Uint8Array | string): number;
  send(type: Outgoing<unknown> | number, value?: unknown): number {
    if (typeof type !== "number" && type.latest) {
      this.sendLatest(type, value);
      return 0;
    }
    const [id, payload] = pack(type, value);
    return this.queue(id, encode.message(id, payload));
  }

  /**
   * Sends a message and resolves to its answer, decoded if the type has an `answer`. Rejects with a RefusedError if it had
   * no effect. After a RequestTimeoutError, a CloseError or an abort it may have had one, and a late answer comes as a message.
   */
  request<T, R>(type: Outgoing<T> & { answer: Incoming<R> }, value: NoInfer<T>, options?: RequestOptions): Promise<R>;
  request<T>(type: Outgoing<T>, value: NoInfer<T>, options?: RequestOptions): Promise<Answer>;
  request(type: Outgoing<undefined>): Promise<Answer>;
  request(id: number, payload?: Uint8Array | string, options?: RequestOptions): Promise<Answer>;
  async request(
    type: (Outgoing<unknown> & { answer?: Incoming<unknown> }) | number,
    value?: unknown,
    options: RequestOptions = {},
  ): Promise<unknown> {
    const [id, payload] = pack(type, value);
    const answer = await this.requests.make(id, options, () => this.queue(id, encode.request(id, payload)));
    return typeof type !== "number" && type.answer ? readAnswer(id, answer, type.answer) : answer;
  }

  /** `send` for a message whose handler makes the player dash. The dash is drawn at once. */
  sendDash<T>(type: Outgoing<T>, value: NoInfer<T>, dash: Dash): number;
  sendDash(id: number, payload: Uint8Array | string, dash: Dash): number;
  sendDash(type: Outgoing<unknown> | number, value: unknown, dash: Dash): number {
    const [id, payload] = pack(type, value);
    return this.queue(id, encode.message(id, payload), { kind: "dash", ...checkDash(dash) });
  }

  /** Sends a latest-wins message of at most 1 KiB. It is never sent again, and is dropped if the link is down or behind. */
  sendLatest<T>(type: Outgoing<T>, value: NoInfer<T>): void;
  sendLatest(id: number, payload?: Uint8Array | string): void;
  sendLatest(type: Outgoing<unknown> | number, value?: unknown): void {
    const frame = encode.latest(...pack(type, value));
    this.checkOpen();
    this.session?.offer(frame);
  }

  /** Walks to a point, in cells, by a path that the server finds. On a mesh it takes the floor nearest to a height, or to the player's. */
  move(x: number, y: number, height = this.world.self?.pose(this.world.tick()).height): number {
    if (height === undefined) return this.queue(MOVE_ID, encode.move(x, y), { kind: "move", to: { x, y } });
    return this.queue(MOVE_ID, encode.moveTo(x, y, height), { kind: "move", to: { x, y, height } });
  }

  /** Keeps walking one way, in radians from +x towards +y. */
  steer(direction: number): number {
    return this.queue(MOVE_ID, encode.steer(direction), { kind: "steer", heading: headingOf(direction) });
  }

  stop(): number {
    return this.queue(MOVE_ID, encode.stop(), { kind: "stop" });
  }

  /** Listens for one type of message, and returns the function that stops that. */
  onMessage<T>(type: Incoming<T>, listener: (value: T) => void): () => void {
    return this.messageListeners.add(type, listener);
  }

  /** The same for a latest-wins message, which comes with the ID of its entity. */
  onLatest<T>(type: Incoming<T>, listener: (value: T, entity: Int) => void): () => void {
    return this.latestListeners.add(type, listener);
  }

  /** Resolves when the server has all that was sent, and rejects with a CloseError if the session ends first. */
  flush(): Promise<void> {
    if (this.outbox.waiting.length > 0) this.session?.transmit(encode.ping());
    return this.outbox.flushed();
  }

  /** Fetches the map that the player is on, or another of the same server. */
  loadMap(name = this.world.place?.map ?? ""): Promise<GameMap> {
    const { place } = this.world;
    return GameMap.load(this.url, name, undefined, name === place?.map ? place.mapVersion : "");
  }

  /** Delivers what was sent, waits up to 5 s for the last answers, and leaves. */
  async close(): Promise<void> {
    if (!this.life.signal.aborted) {
      this.life.abort();
      this.session?.leave();
    }
    const timer = setTimeout(() => this.session?.end(new CloseError("bye")), GOODBYE_MS);
    await this.running;
    clearTimeout(timer);
    this.become("closed");
  }

  private checkOpen(): void {
    if (this.current === "closed" || this.life.signal.aborted) throw new CloseError("bye", "the client is closed");
    if (!this.running && !this.session) throw new Error("the client is not connected; await connect() first");
  }

  private queue(id: number, frame: Uint8Array, input?: Input): number {
    this.checkOpen();
    const number = this.outbox.add(id, frame);
    const moment = this.world.moment(number, input);
    this.session?.transmit(...(moment ? [encode.moment(moment), frame] : [frame]));
    return number;
  }

  private become(state: ClientState): void {
    if (this.current !== state) this.emit("state", (this.current = state));
  }

  /** Plays one session after another, and returns why the last has ended. */
  private async run(Socket: SocketConstructor, first: Grant): Promise<CloseError> {
    let counted: boolean;
    let end: CloseError;
    for (let grant = first, moved = false; ; ) {
      const session = this.open(Socket, grant, moved);
      end = await session.ended;
      moved = session.next !== undefined;
      // The client's frames keep their numbers on another node, so the game sees only a fresh view.
      if (session.next) {
        grant = session.next;
        continue;
      }
      counted = session.counted;
      this.session = undefined;
      this.maps.stop();
      this.world.depart();
      // A hand-over stands even if the close that follows it never arrives.
      const handover = end.code === "handover" || end.code === "timeout" ? session.handover : undefined;
      const ending = { why: end, reached: session.reached, handover };
      if (this.life.signal.aborted || !this.traveller.goesOn(ending)) break;
      // What was sent on the way to a server that never answered is still for the next session.
      if (session.reached || end.code !== "timeout") this.refuseUnsent(end, counted);
      try {
        grant = await this.traveller.follow(ending);
      } catch (error) {
        end = asEnding(error);
        break;
      }
    }
    if (this.life.signal.aborted) end = new CloseError("bye");
    this.life.abort();
    this.refuseUnsent(end, counted);
    this.become("closed");
    this.emit("closed", end);
    return end;
  }

  private open(Socket: SocketConstructor, grant: Grant, moved: boolean): Session {
    this.grant = grant;
    this.session = new Session(Socket, grant, this.outbox, this.onMirror, moved, {
      up: (resumed) => {
        this.become("playing");
        if (resumed) this.emit("resumed", undefined);
      },
      down: () => {
        this.become("interrupted");
        this.emit("interrupted", undefined);
      },
      frame: (frame) => this.obey(frame),
      isLost: (signal) => this.realm.hasLost(grant, this.onMirror, signal),
    });
    if (this.life.signal.aborted) this.session.leave();
    return this.session;
  }

  private obey(frame: ServerFrame): void {
    if (frame.kind === "view") {
      this.world.apply(frame.body);
    } else if (frame.kind === "message") {
      this.deliver(frame);
    } else if (frame.kind === "answer") {
      const answer = { id: frame.id, payload: frame.payload };
      if (!this.requests.settle(frame.number, answer) && answer.id !== 0) this.deliver(answer);
    } else if (frame.kind === "latest") {
      const { entity, id, payload } = frame;
      this.emit("latest", { entity, id, payload, handled: this.latestListeners.call(id, payload, entity) });
    } else if (frame.kind === "refused") {
      const { number, id, code, reason, gameCode } = frame.refusal;
      this.world.refuse(number);
      if (!this.requests.settle(number, new RefusedError(id, code, reason, gameCode))) this.emit("refused", frame.refusal);
    } else if (frame.kind === "status") {
      this.emit("status", frame.status);
    } else if (frame.kind === "pong" && this.session) {
      const { median, count, epoch } = this.session.trips;
      this.epoch = epoch;
      this.world.setRoundTrip(median, count === 1);
    }
  }

  private deliver({ id, payload }: Answer): void {
    this.emit("message", { id, payload, handled: this.messageListeners.call(id, payload) });
  }

  /**
   * Reports the frames that an ended session never acknowledged, and starts the numbering afresh.
   * `certain` says that the server took none of them.
   */
  private refuseUnsent(end: CloseError, certain: boolean): void {
    const reason = "the session ended before the server acknowledged it; after a timeout, it may have taken effect";
    // Requests end before any listener runs, since that may make one whose number an old one has.
    const unheard = this.outbox.waiting.filter(({ number, id }) =>
      !this.requests.settle(number, certain ? new RefusedError(id, "leaving", end.message) : end));
    this.requests.failAll(end);
    this.outbox.abandon(end);
    this.outbox = new Outbox();
    for (const { number, id } of unheard) this.emit("refused", { number, id, code: "leaving", reason, gameCode: 0 });
  }
}

/** Why a client ends whose login has failed on its way. The login's own error is the `cause`. */
function asEnding(error: unknown): CloseError {
  if (error instanceof CloseError) return error;
  const code = !(error instanceof LoginError) ? "timeout" : error.code === "banned" ? "banned" : "refused";
  return Object.assign(new CloseError(code, describe(error)), { cause: error });
}
