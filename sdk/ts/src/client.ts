import { toUTF8, type Int } from "./bytes.js";
import { Emitter, notify } from "./emitter.js";
import { CloseError, describe, LoginError, UnreachableError } from "./errors.js";
import { encode, MOVE_ID, type MatchStatus, type Refusal, type ServerFrame } from "./frames.js";
import { pause, within } from "./http.js";
import { defaultSocket, type SocketConstructor } from "./link.js";
import { login, type Credentials, type Grant, type Proof } from "./login.js";
import { GameMap } from "./map.js";
import type { MessageType } from "./messages.js";
import { Outbox } from "./outbox.js";
import { Session } from "./session.js";
import { World } from "./world.js";

/** How long a mirror may keep the player out, and how long it may be silent, before the client goes home. */
const MIRROR_MS = 10_000;
const MIRROR_OUTAGE_MS = 25_000;
/** How long the client keeps trying to log in at home, and its pause when the server names none. */
const HOME_MS = 120_000;
const RETRY_MS = 500;
/** How long `close` waits for the server's last answers. */
const GOODBYE_MS = 5000;

export interface ClientOptions {
  /** The server's --http address, such as "https://play.example.com". */
  readonly url: string;
  readonly login: Credentials;
  /** The client's build number; 1 by default. */
  readonly build?: number;
  /** Replaces the platform's WebSocket. */
  readonly WebSocket?: SocketConstructor;
}

export type ClientState = "new" | "connecting" | "playing" | "interrupted" | "travelling" | "closed";

export interface ClientEvents {
  /** Any message. `handled` says whether an `onMessage` listener took it. */
  message: { id: number; payload: Uint8Array; handled: boolean };
  /** A message that its type could not decode. */
  undecodable: { id: number; payload: Uint8Array; error: unknown };
  refused: Refusal;
  status: MatchStatus;
  /** The link broke, and the client is resuming. What is sent meanwhile is kept. */
  interrupted: undefined;
  resumed: undefined;
  /** The client is on its way to a mirror, or home. */
  travelling: { url: string; home: boolean; why: CloseError };
  state: ClientState;
  /** The last event of a client that had connected. After its own `close` the code is "bye". */
  closed: CloseError;
}

/** A player's connection to a realm. It outlives outages, and follows the player to a mirror and back. */
export class Client extends Emitter<ClientEvents> {
  readonly world = new World();

  private readonly handlers = new Map<number, readonly ((payload: Uint8Array) => void)[]>();
  /** Aborted when the user closes the client. */
  private readonly life = new AbortController();
  private current: ClientState = "new";
  private outbox = new Outbox();
  private session: Session | undefined;
  private grant: Grant | undefined;
  private mirror = false;
  private running: Promise<CloseError> | undefined;
  private flushes: { number: number; settle: (error?: CloseError) => void }[] = [];

  /** Add listeners, and then call `connect`. */
  constructor(private readonly options: ClientOptions) {
    super();
    if (!/^https?:\/\/[^/]/i.test(options.url)) throw new TypeError(`the server's URL is "${options.url}", and must start with http:// or https://`);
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

  /** The server that the player is on. */
  get url(): string {
    return this.grant?.url ?? this.options.url;
  }

  get onMirror(): boolean {
    return this.mirror;
  }

  /** Logs in, and resolves once `world` shows the player. Rejects with a LoginError, an UnreachableError or a CloseError. */
  async connect(): Promise<void> {
    if (this.current !== "new") throw new Error("a client connects once; make a new one");
    this.become("connecting");
    let Socket;
    try {
      Socket = this.options.WebSocket ?? (await defaultSocket());
      this.grant = await login(this.options.url, this.options.login, this.options.build ?? 1, this.life.signal);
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
   */
  send(type: MessageType<undefined>): number;
  send<T>(type: MessageType<T>, value: NoInfer<T>): number;
  send(id: number, payload?: Uint8Array | string): number;
  send(type: MessageType<unknown> | number, value?: unknown): number {
    if (typeof type !== "number") return this.send(type.id, type.encode(value));
    return this.queue(type, encode.message(type, value instanceof Uint8Array ? value : toUTF8((value as string | undefined) ?? "")));
  }

  /** Walks to a point, in cells, by a path that the server finds. */
  move(x: number, y: number): number {
    return this.queue(MOVE_ID, encode.move(x, y));
  }

  /** Keeps walking one way, in radians from +x towards +y. */
  steer(direction: number): number {
    return this.queue(MOVE_ID, encode.steer(direction));
  }

  stop(): number {
    return this.queue(MOVE_ID, encode.stop());
  }

  /** Listens for one type of message, and returns the function that stops that. */
  onMessage<T>(type: MessageType<T>, listener: (value: T) => void): () => void {
    const { id } = type;
    const handler = (payload: Uint8Array) => {
      let value;
      try {
        value = type.decode(payload);
      } catch (error) {
        this.emit("undecodable", { id, payload, error });
        return;
      }
      notify(listener, value);
    };
    this.handlers.set(id, [...(this.handlers.get(id) ?? []), handler]);
    return () => this.handlers.set(id, this.handlers.get(id)?.filter((other) => other !== handler) ?? []);
  }

  /** Resolves when the server has all that was sent, and rejects with a CloseError if the session ends first. */
  flush(): Promise<void> {
    const number = this.outbox.waiting.at(-1)?.number;
    if (number === undefined) return Promise.resolve();
    this.session?.transmit(encode.ping());
    return new Promise((resolve, reject) => this.flushes.push({ number, settle: (error) => (error ? reject(error) : resolve()) }));
  }

  /** Fetches the map that the player is on, or another of the same server. */
  loadMap(name = this.world.place?.map ?? ""): Promise<GameMap> {
    return GameMap.load(this.url, name);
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

  private queue(id: number, frame: Uint8Array): number {
    if (this.current === "closed" || this.life.signal.aborted) throw new CloseError("bye", "the client is closed");
    if (!this.running && !this.session) throw new Error("the client is not connected; await connect() first");
    const number = this.outbox.add(id, frame);
    this.session?.transmit(frame);
    return number;
  }

  private become(state: ClientState): void {
    if (this.current !== state) this.emit("state", (this.current = state));
  }

  /** Plays one session after another, and returns why the last has ended. */
  private async run(Socket: SocketConstructor, first: Grant): Promise<CloseError> {
    let homeToken = "";
    let end: CloseError;
    for (let grant = first; ; ) {
      const session = this.open(Socket, grant);
      end = await session.ended;
      this.session = undefined;
      // A hand-over stands even if the close that follows it never arrives.
      const handover = end.code === "handover" || end.code === "timeout" ? session.handover : undefined;
      if (this.life.signal.aborted || (!handover && !this.mirror)) break;
      // What was sent on the way to a mirror that never answered is still for the next session.
      if (session.reached || end.code !== "timeout") this.refuseUnsent(end);
      homeToken = handover?.home_token ?? homeToken;
      try {
        grant = await (handover ? this.goToMirror(handover.url, handover.token, homeToken, end) : this.goHome(homeToken, end));
      } catch (error) {
        end = new CloseError(error instanceof LoginError ? "refused" : "timeout", describe(error));
        break;
      }
    }
    if (this.life.signal.aborted) end = new CloseError("bye");
    this.life.abort();
    this.refuseUnsent(end);
    this.become("closed");
    this.emit("closed", end);
    return end;
  }

  private open(Socket: SocketConstructor, grant: Grant): Session {
    this.grant = grant;
    this.world.depart();
    this.session = new Session(Socket, grant, this.outbox, this.mirror ? MIRROR_OUTAGE_MS : Infinity, {
      up: (resumed) => {
        this.become("playing");
        if (resumed) this.emit("resumed", undefined);
      },
      down: () => {
        this.become("interrupted");
        this.emit("interrupted", undefined);
      },
      frame: (frame) => this.obey(frame),
    });
    if (this.life.signal.aborted) this.session.leave();
    return this.session;
  }

  private obey(frame: ServerFrame): void {
    if (frame.kind === "view") {
      this.world.apply(frame.body);
    } else if (frame.kind === "message") {
      const handlers = this.handlers.get(frame.id) ?? [];
      for (const handler of handlers) handler(frame.payload);
      this.emit("message", { id: frame.id, payload: frame.payload, handled: handlers.length > 0 });
    } else if (frame.kind === "refused") {
      this.emit("refused", frame.refusal);
    } else if (frame.kind === "status") {
      this.emit("status", frame.status);
    } else if (frame.kind === "ack" || frame.kind === "close") {
      this.flushes = this.flushes.filter(({ number, settle }) => {
        const waiting = (this.outbox.waiting[0]?.number ?? Infinity) <= number;
        if (!waiting) settle();
        return waiting;
      });
    }
  }

  /** Reports the frames that an ended session never acknowledged, and starts the numbering afresh. */
  private refuseUnsent(end: CloseError): void {
    const { waiting } = this.outbox;
    this.outbox = new Outbox();
    for (const { settle } of this.flushes.splice(0)) settle(end);
    const reason = "the session ended before the server acknowledged it; after a timeout, it may have taken effect";
    for (const { number, id } of waiting) this.emit("refused", { number, id, code: "leaving", reason });
  }

  private async goToMirror(url: string, token: string, homeToken: string, why: CloseError): Promise<Grant> {
    this.become("travelling");
    this.emit("travelling", { url, home: false, why });
    try {
      const grant = await within(MIRROR_MS, this.life.signal, (signal) => this.loginPatiently(url, { handover: token }, signal));
      this.mirror = true;
      return grant;
    } catch (error) {
      if (this.life.signal.aborted) throw error;
      return this.goHome(homeToken, new CloseError("return", describe(error)));
    }
  }

  private goHome(token: string, why: CloseError): Promise<Grant> {
    const { url, login: credentials } = this.options;
    this.mirror = false;
    this.become("travelling");
    this.emit("travelling", { url, home: true, why });
    return within(HOME_MS, this.life.signal, async (signal) => {
      try {
        return await this.loginPatiently(url, { handover: token }, signal);
      } catch (error) {
        if (signal.aborted) throw error;
        return this.loginPatiently(url, "register" in credentials ? { ...credentials, register: false } : credentials, signal);
      }
    });
  }

  /** Tries again while the server is unreachable or asks for that, and throws the last such error when the signal aborts. */
  private async loginPatiently(url: string, proof: Proof, signal: AbortSignal): Promise<Grant> {
    for (;;) {
      try {
        return await login(url, proof, this.options.build ?? 1, signal);
      } catch (error) {
        const waitMs = error instanceof UnreachableError ? RETRY_MS : error instanceof LoginError ? error.retryAfterMs : undefined;
        if (waitMs === undefined) throw error;
        await pause(waitMs, signal);
        if (signal.aborted) throw error;
      }
    }
  }
}
