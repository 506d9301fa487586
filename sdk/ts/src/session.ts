import { RoundTrips } from "./clock.js";
import { CloseError, describe, ProtocolError } from "./errors.js";
import { decode, encode, FIRST_NUMBERED, hello, type Handover, type ServerFrame } from "./frames.js";
import { pause, under } from "./http.js";
import { DROP, LEAVE, Link, type SocketConstructor } from "./link.js";
import { grantOf, type Grant } from "./login.js";
import type { Outbox } from "./outbox.js";

/** How long the first link may take, how long any one attempt may, and the pause after one that failed. */
const CONNECT_MS = 10_000;
const ATTEMPT_MS = 3000;
const RETRY_MS = 250;
const SILENT_HEARTBEATS = 3;
/** How long a mirror may be silent before the client goes home. */
const MIRROR_OUTAGE_MS = 25_000;
/** An ack is sent by itself once so many bytes of numbered frames have come. */
const ACK_BYTES = 16 << 10;
/** A latest-wins frame is dropped when so many bytes wait for the socket. */
const LATEST_BACKLOG = 32 << 10;
/** A session's first pings follow each other closely, so that its round trip is soon known. */
const FIRST_PINGS = 5;
const FIRST_PING_GAP_MS = 200;
const UNKNOWN_SESSION = 4000;
/** The pause between questions about a session that is silent. */
const ASK_GAP_MS = 500;

const lost = () => new CloseError("timeout", "the server no longer knows the session");

export interface SessionListener {
  up(resumed: boolean): void;
  down(): void;
  frame(frame: ServerFrame): void;
  /** Asks the realm whether the session is gone. */
  isLost(signal: AbortSignal): Promise<boolean>;
}

/** One login: it opens link after link, and delivers each numbered frame once, until it ends. */
export class Session {
  readonly ended: Promise<CloseError>;
  /** Whether the server has said how many of the client's frames it took in all. */
  counted = false;
  handover: Handover | undefined;
  /** The session that this one goes on in, on another node. */
  next: Grant | undefined;
  readonly trips = new RoundTrips();

  private settle: ((why: CloseError) => void) | undefined;
  private link: Link | undefined;
  private readonly life = new AbortController();
  private up = false;
  private wasUp = false;
  private leaving = false;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private links = 0;
  private received = 0;
  private untoldBytes = 0;
  private heardAt = performance.now();
  private pings = 0;
  private pingDue = 0;
  /** When the oldest ping that has had no answer was sent. */
  private askedAt: number | undefined;
  private readonly silenceMs: number;
  private readonly expiryMs: number;

  /** `moved` says that it goes on from another node. */
  constructor(
    private readonly Socket: SocketConstructor,
    private readonly grant: Grant,
    private readonly outbox: Outbox,
    private readonly onMirror: boolean,
    private readonly moved: boolean,
    private readonly listener: SessionListener,
  ) {
    const patienceMs = onMirror ? MIRROR_OUTAGE_MS : Infinity;
    this.silenceMs = Math.min(SILENT_HEARTBEATS * grant.heartbeatMs, patienceMs);
    this.expiryMs = Math.min(this.silenceMs + grant.resumeMs, patienceMs);
    this.ended = new Promise((resolve) => (this.settle = resolve));
    if (typeof window !== "undefined") window.addEventListener("pagehide", this.pageHidden);
    this.attempt();
    void this.askWhileSilent();
  }

  /** Whether the server may have had any of the outbox's frames. */
  get reached(): boolean {
    return this.wasUp || this.moved;
  }

  /**
   * A page that is closed must say so itself: the browser's own status, 1001, is also that of a proxy which reloads.
   * On a mirror it only drops out, since leaving would desert the match that a reloaded page is to rejoin.
   */
  private readonly pageHidden = ({ persisted }: { persisted: boolean }): void => {
    if (!persisted) this.link?.close(this.onMirror ? DROP : LEAVE);
  };

  /** Sends frames if a link is up. Numbered ones must be in the outbox, from which the next link takes them. */
  transmit(...frames: Uint8Array[]): void {
    if (this.up) this.write(frames);
  }

  /** Sends a frame that is better lost than late. */
  offer(frame: Uint8Array): void {
    if (this.link && this.link.backlog < LATEST_BACKLOG) this.transmit(frame);
  }

  /** Says goodbye. The session ends when the server has sent its last answers. */
  leave(): void {
    this.leaving = true;
    this.transmit(encode.bye());
  }

  end(why: CloseError): void {
    if (typeof window !== "undefined") window.removeEventListener("pagehide", this.pageHidden);
    clearTimeout(this.timer);
    this.life.abort();
    this.link?.close(this.up || why.code !== "timeout" ? LEAVE : DROP);
    this.link = undefined;
    this.up = false;
    this.settle?.(why);
    this.settle = undefined;
  }

  private write(frames: Uint8Array[]): void {
    this.link?.send(this.untoldBytes > 0 ? [encode.ack(this.received), ...frames] : frames);
    this.untoldBytes = 0;
  }

  private after(ms: number, action: () => void): void {
    clearTimeout(this.timer);
    if (this.settle) this.timer = setTimeout(action, Math.max(1, ms));
  }

  private attempt(): void {
    const limitMs = this.reached ? this.expiryMs : CONNECT_MS;
    const leftMs = this.heardAt + limitMs - performance.now();
    if (leftMs <= 0) {
      this.end(new CloseError("timeout", `no WebSocket to ${this.grant.url} came up for ${limitMs / 1000} s`));
      return;
    }
    try {
      const url = under(this.grant.url, "ws").replace(/^http/, "ws");
      this.link = new Link(this.Socket, url, hello(++this.links, this.received, this.grant.token), {
        heard: () => {
          this.heardAt = performance.now();
          this.askedAt = undefined;
          // A hidden tab's timers are slowed down, and its messages are not.
          if (this.up) this.pingIfDue(this.heardAt);
        },
        frame: (type, body) => this.obey(type, body),
        failed: (error) => this.end(new CloseError("protocol", describe(error))),
        broken: (status) => {
          if (status === UNKNOWN_SESSION) this.end(lost());
          else this.drop();
        },
      });
      this.untoldBytes = 0;
      this.after(Math.min(ATTEMPT_MS, leftMs), () => this.drop());
    } catch (error) {
      this.end(new CloseError("timeout", `no WebSocket can be opened: ${describe(error)}`));
    }
  }

  private drop(): void {
    const wasUp = this.up;
    this.link?.close(DROP);
    this.link = undefined;
    this.up = false;
    this.after(wasUp ? 0 : RETRY_MS, () => this.attempt());
    if (wasUp) this.listener.down();
  }

  private obey(type: number, body: Uint8Array): void {
    if (type >= FIRST_NUMBERED) {
      this.received++;
      this.untoldBytes += body.length + 2;
    }
    const frame = decode(type, body);
    if (frame.kind === "close") {
      this.outbox.acknowledge(frame.received);
      this.counted = true;
      this.end(new CloseError(frame.code, frame.reason));
    } else if (frame.kind === "ack") {
      this.outbox.acknowledge(frame.received);
      if (!this.up) this.comeUp();
    } else if (frame.kind === "pong") {
      this.trips.add(performance.now(), frame.pong);
      if (!this.leaving) this.transmit(encode.pong());
    } else if (frame.kind === "handover") {
      this.takeHandover(frame.handover);
    }
    this.listener.frame(frame);
    if (this.untoldBytes >= ACK_BYTES) this.transmit();
  }

  /** One to a mirror waits for the close that follows it. One to another node is the session's last frame. */
  private takeHandover(handover: Handover): void {
    if (!handover.session) {
      this.handover = handover;
      return;
    }
    this.next = grantOf(this.grant.url, handover.session);
    if (!this.next) throw new ProtocolError("a hand-over's session is unusable");
    this.end(new CloseError("handover"));
  }

  /** A node that is dead refuses no link, so only the others can say that waiting is in vain. */
  private async askWhileSilent(): Promise<void> {
    const { signal } = this.life;
    const doubtMs = Math.max(this.grant.failoverMs || this.silenceMs / 2, this.grant.heartbeatMs * 1.25);
    const calmMs = () => this.heardAt + doubtMs - performance.now();
    while (!signal.aborted) {
      if (calmMs() <= 0 && (await this.listener.isLost(signal)) && calmMs() <= 0) this.end(lost());
      await pause(Math.max(calmMs(), ASK_GAP_MS), signal);
    }
  }

  private comeUp(): void {
    const resumed = this.wasUp;
    const frames = this.outbox.waiting.map(({ frame }) => frame);
    this.up = this.wasUp = true;
    this.write(this.leaving ? [...frames, encode.bye()] : frames);
    this.pingDue = 0;
    this.watch();
    this.listener.up(resumed);
  }

  private pingIfDue(now: number): void {
    if (now < this.pingDue) return;
    this.pings++;
    this.pingDue = now + Math.min(this.grant.heartbeatMs, this.pings < FIRST_PINGS ? FIRST_PING_GAP_MS : Infinity);
    this.askedAt ??= now;
    this.write([encode.ping(now)]);
  }

  private watch(): void {
    const now = performance.now();
    // Silence counts only once the server was asked, because this timer may itself be late.
    const outageAt = () => Math.max(this.heardAt + this.silenceMs, (this.askedAt ?? Infinity) + this.silenceMs / SILENT_HEARTBEATS);
    if (now >= outageAt()) {
      this.drop();
      return;
    }
    this.pingIfDue(now);
    this.after(Math.min(this.pingDue, outageAt()) - now, () => this.watch());
  }
}
