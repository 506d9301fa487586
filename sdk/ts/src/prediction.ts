import type { TickClock } from "./clock.js";
import type { Course } from "./entity.js";
import { along, between, distance, Walker, whereIs, type Ground, type Input } from "./motion.js";
import { OwnFlag, type Point, type ViewRecord } from "./view.js";

/** The time in which a correction fades to 1/e of itself. */
const BLEND_MS = 100;
/** A correction ends when less than this is left of it, in cells, so that a player who stands is at an exact place. */
const LEAST_OFFSET = 1 / 1024;
/** An input that the server has not answered after two round trips and this time counts as ignored. */
const PATIENCE_MS = 500;
const MAX_INPUTS = 256;
const ZERO: Point = { x: 0, y: 0 };

/** Runs the player's own entity ahead of the server, from one reset to the next. docs/motion.md gives its rules. */
export class Prediction {
  /** The player at the latest tick that the server has told of. */
  private confirmed: Walker | undefined;
  /** Those that the server has yet to allow for. */
  private inputs: (Input & { number: number; due: number; expires: number })[] = [];
  /** What the drawn position had yet to make up at the time `offsetAt`. */
  private offset = ZERO;
  private offsetAt = 0;

  /** `ground` is undefined until the map has come. */
  constructor(
    private readonly clock: TickClock,
    private ground?: Ground,
  ) {}

  /** Takes the map, and blends in from where the player has been drawn without it. */
  begin(now: number, ground: Ground, drawn: Point | undefined): void {
    this.ground = ground;
    this.blendFrom(now, drawn);
  }

  /** The player as they are to be drawn, or undefined while nothing can be predicted. */
  drawn(now: number): Walker | undefined {
    if (this.inputs[0] && this.inputs[0].expires <= now) {
      this.correct(now, () => (this.inputs = this.inputs.filter(({ expires }) => expires > now)));
    }
    const walker = this.ahead(now);
    if (walker) walker.at = this.blended(now, walker.at);
    return walker;
  }

  /** Makes a change without moving the drawn position, and returns how far it has moved the predicted one, if any. */
  correct(now: number, change: () => void): number | undefined {
    const before = this.ahead(now)?.at;
    const drawn = before && this.blended(now, before);
    change();
    const after = this.blendFrom(now, drawn);
    return before && after && distance(before, after);
  }

  /** Predicts an input, and returns the tick at which it is due, or 0 if it is not predicted. */
  add(now: number, number: number, input: Input): number {
    if (!this.confirmed || !this.ground || this.inputs.length === MAX_INPUTS) return 0;
    // An input holds from the start of the tick under way, so that it shows at once. A stop
    // holds from its end, since the player would otherwise be drawn back.
    const tick = Math.floor(this.clock.own(now)) + (input.kind === "stop" ? 1 : 0);
    const due = Math.max(tick, this.inputs.at(-1)?.due ?? 0);
    const expires = now + 2 * this.clock.roundTrip + PATIENCE_MS;
    this.correct(now, () => this.inputs.push({ ...input, number, due, expires }));
    return due;
  }

  /** Takes back an input, and returns the correction, or undefined if that frame was not predicted. */
  refuse(now: number, number: number): number | undefined {
    const index = this.inputs.findIndex((input) => input.number === number);
    return index < 0 ? undefined : this.correct(now, () => this.inputs.splice(index, 1));
  }

  /** Notes that the confirmed course has held until a tick. */
  advance(tick: number): void {
    if (this.ground) this.confirmed?.advance(this.ground, tick);
  }

  /** Takes a course of the player's, with the own record that came with it. */
  confirm({ motion, tick, speed }: Course, own: Extract<ViewRecord, { record: "own" }>): void {
    const walker = new Walker(tick, whereIs(own), own.speed, this.clock.rate);
    walker.steers = motion.record === "steer" || (own.flags & OwnFlag.steers) !== 0;
    walker.wanted = own.heading;
    if (motion.record === "path") walker.path = motion.points;
    else walker.heading = motion.heading;
    if (own.flags & OwnFlag.pushed) {
      walker.push = { speed, dash: (own.flags & OwnFlag.dashes) !== 0 };
      walker.path = own.points;
    }
    this.confirmed = walker;
    this.inputs = this.inputs.filter(({ number }) => number > own.number);
  }

  /** Draws the player where they are predicted, with no blending. */
  snap(): void {
    this.offset = ZERO;
  }

  private ahead(now: number): Walker | undefined {
    return this.ground && this.confirmed?.ahead(this.ground, this.inputs, this.clock.own(now));
  }

  /** Returns the predicted position. */
  private blendFrom(now: number, drawn: Point | undefined): Point | undefined {
    const predicted = drawn && this.ahead(now)?.at;
    this.offset = predicted ? between(predicted, drawn) : ZERO;
    this.offsetAt = now;
    return predicted;
  }

  private blended(now: number, at: Point): Point {
    const share = Math.exp((this.offsetAt - now) / BLEND_MS);
    return distance(ZERO, this.offset) * share < LEAST_OFFSET ? at : { ...at, ...along(at, this.offset, share) };
  }
}
