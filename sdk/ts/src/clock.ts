// All times here are those of `performance.now()`, in ms. docs/motion.md gives the rules.

/** By what share one frame moves an average. */
const SMOOTHING = 16;
const MAX_DELAY_MS = 100;
/** A reading follows its target within about EASE_MS, but jumps to one that is further off than MAX_EASED_MS. */
const EASE_MS = 1000;
const MAX_EASED_MS = 250;
const KEPT_TRIPS = 9;

/** Tells a scene's tick by the times at which view frames arrive. */
export class TickClock {
  rate = 1;
  roundTrip = 0;

  private latest = 0;
  /** The time of tick 0, going by the frames that came soonest. */
  private origin = 0;
  /** How long after that frames arrive on average, and by how much that varies. */
  private late = 0;
  private spread = 0;
  /** `origin` for those who are drawn behind, and for the player, who runs ahead. */
  private eased = { drawn: 0, own: 0, at: 0 };

  /** How far behind the newest tick others are drawn. */
  get delay(): number {
    return Math.min(this.late + 2 * this.spread, MAX_DELAY_MS);
  }

  /** Takes a frame with a reset record. */
  start(now: number, tick: number, rate: number): void {
    this.rate = rate;
    this.latest = tick;
    this.origin = now - (tick / rate) * 1000;
    this.jump(now);
  }

  /** Takes any other frame that was sent at a tick. */
  follow(now: number, tick: number): void {
    this.ease(now);
    const origin = now - (tick / this.rate) * 1000;
    const late = Math.min(Math.max(origin - this.origin, 0), MAX_DELAY_MS);
    this.late += (late - this.late) / SMOOTHING;
    this.spread += (Math.abs(late - this.late) - this.spread) / SMOOTHING;
    // The earliest arrival is the least delayed one. The drift the other way follows a clock that runs differently.
    this.origin = Math.min(origin, this.origin + (origin - this.origin) / SMOOTHING);
    this.latest = tick;
  }

  jump(now: number): void {
    const own = this.origin - this.roundTrip - this.delay / 2 - 1000 / this.rate;
    this.eased = { drawn: this.origin + this.delay, own, at: now };
  }

  /** The tick that a frame would have if it arrived now. */
  newest(now: number): number {
    return Math.max(this.latest, this.since(now, this.origin));
  }

  /** The tick at which others are drawn. */
  drawn(now: number): number {
    this.ease(now);
    return this.since(now, this.eased.drawn);
  }

  /** The tick at which the player is drawn. */
  own(now: number): number {
    this.ease(now);
    return Math.max(this.latest, this.since(now, this.eased.own));
  }

  private since(now: number, origin: number): number {
    return ((now - origin) / 1000) * this.rate;
  }

  private ease(now: number): void {
    const before = this.eased;
    const share = Math.min(Math.max(now - before.at, 0) / EASE_MS, 1);
    const towards = (from: number, to: number) => (Math.abs(to - from) > MAX_EASED_MS ? to : from + (to - from) * share);
    this.jump(now);
    this.eased.drawn = towards(before.drawn, this.eased.drawn);
    this.eased.own = towards(before.own, this.eased.own);
  }
}

/** The server's answer to a ping. */
export interface Pong {
  readonly stampMs: number;
  /** How long the server has kept it back. */
  readonly heldMs: number;
  /** The server's Unix time as it sent it. */
  readonly timeMs: number;
}

/** What a session's pongs say of its link and of the server's clock. */
export class RoundTrips {
  /** That of the latest few, which one resend does not move. */
  median = 0;
  /** The server's Unix time when the local clock showed 0. */
  epoch: number | undefined;
  private latest: number[] = [];

  get count(): number {
    return this.latest.length;
  }

  add(now: number, { stampMs, heldMs, timeMs }: Pong): void {
    const trip = Math.max(now - stampMs - heldMs, 0);
    this.latest = [...this.latest, trip].slice(-KEPT_TRIPS);
    this.median = [...this.latest].sort((a, b) => a - b)[(this.count - 1) >> 1] ?? trip;
    // A slow one says little of when it left.
    if (trip <= this.median) this.epoch = timeMs + trip / 2 - now;
  }
}
