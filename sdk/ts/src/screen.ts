import { TickClock } from "./clock.js";
import type { Entity, Pose } from "./entity.js";
import type { Moment } from "./frames.js";
import type { Ground, Input } from "./motion.js";
import { Prediction } from "./prediction.js";

/** How long what was last drawn counts as what the player sees. */
const SHOWN_MS = 100;
/** Readings that follow each other this closely share one moment, also in a game that does not mark its frames. */
const READING_MS = 1;

/** One moment: the tick of the others, and the player. */
interface Picture {
  readonly tick: number;
  readonly self: Pose | undefined;
  readonly at: number;
  /** Until when poses are taken from it. */
  until: number;
  /** Whether the game has said that it draws this. */
  readonly marked: boolean;
}

/** Decides where entities are drawn, and remembers that for the server, which looks back to it. */
export class Screen {
  readonly clock = new TickClock();
  prediction = new Prediction(this.clock);
  private picture: Picture | undefined;

  constructor(
    private readonly world: { readonly self: Entity | undefined },
    readonly predicts: boolean,
  ) {}

  /** Forgets all inputs, and what was drawn. */
  restart(ground?: Ground): void {
    this.prediction = new Prediction(this.clock, ground);
    this.picture = undefined;
  }

  /** Shows a teleport at once. */
  snap(): void {
    this.prediction.snap();
    this.picture = undefined;
  }

  /** Lets the next reading show a change, unless the game marks its frames. */
  refresh(): void {
    if (this.picture && !this.picture.marked) this.picture.until = -Infinity;
  }

  /** Takes the moment that poses will show. */
  capture(now: number, marked: boolean): Picture {
    const tick = this.predicts ? this.clock.drawn(now) : this.clock.newest(now);
    this.picture = { tick, self: this.own(now), at: now, until: now + (marked ? SHOWN_MS : READING_MS), marked };
    return this.picture;
  }

  pose(now: number, entity: Entity): Pose {
    const picture = this.picture && now < this.picture.until ? this.picture : this.capture(now, false);
    return entity === this.world.self && picture.self ? picture.self : entity.pose(picture.tick);
  }

  /** Describes the frame of a number, and predicts its input if it has one. */
  moment(now: number, number: number, input: Input | undefined): Moment | undefined {
    const { tick, self } = this.picture && now < this.picture.at + SHOWN_MS ? this.picture : this.capture(now, false);
    if (!self) return undefined;
    const due = input ? this.prediction.add(now, number, input) : 0;
    this.refresh();
    return { due, seen: tick, x: self.x, y: self.y };
  }

  /** The player now: predicted if that can be done, and else as the server last told. */
  own(now: number): Pose | undefined {
    const { self } = this.world;
    const told = self?.pose(this.clock.newest(now));
    const walker = this.prediction.drawn(now);
    if (!self || !told || !walker) return told;
    const facing = self.keepsFacing ? told.facing : (walker.facing ?? told.facing);
    return { ...walker.at, facing, moving: walker.moving };
  }
}
