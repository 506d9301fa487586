// The rules by which the server moves a player, as docs/motion.md states them.
import type { Point } from "./view.js";

/** Whether a cell is blocked, as all outside the map are. */
export type Walls = (x: number, y: number) => boolean;

/** A map as far as motion needs it, with its doors as they are. */
export interface Ground {
  /** The distance from a point, along a unit vector, to the first wall, or `limit` if that is less. */
  cast(from: Point, way: Point, limit: number): number;
  /** Where a walk ends that a cast has found free. */
  along(from: Point, way: Point, run: number): Point;
  /** The next heading of one who steers for `wanted`, and how far they can go on it. One whose run is 0 is cornered. */
  aim(from: Point, wanted: number, heading: number, reach: number): [heading: number, run: number];
  /** The point at which a move ends, if a straight walk leads there. */
  straight(from: Point, goal: Point): Point | undefined;
}

/** What a handler will give to `Entity.Dash`: an angle in radians, a distance in cells, and cells a second. */
export interface Dash {
  readonly angle: number;
  readonly distance: number;
  readonly speed: number;
}

/** A frame of the client's that changes its player's course. */
export type Input =
  | { kind: "steer"; heading: number }
  | { kind: "stop" }
  | { kind: "move"; to: Point }
  | ({ kind: "dash" } & Dash);

/** How far before a wall a straight motion ends. */
export const CLEARANCE = 1 / 8;
export const LEAST_RUN = 1 / 64;
/** One who steers slides along a wall that they meet at more than this cosine, until so many cells are free. */
export const SLIDE_COSINE = 0.3;
export const SLIDE_UNTIL = 0.5;
const EPSILON = 1e-9;

export const radians = (heading: number) => (heading * Math.PI) / 128;
export const headingOf = (angle: number) => Math.round((angle * 128) / Math.PI) & 255;
export const along = (p: Point, way: Point, n: number): Point => ({ x: p.x + way.x * n, y: p.y + way.y * n });
export const between = (a: Point, b: Point): Point => ({ x: b.x - a.x, y: b.y - a.y });
export const distance = (a: Point, b: Point) => Math.sqrt((b.x - a.x) ** 2 + (b.y - a.y) ** 2);
export const unit = (angle: number): Point => ({ x: Math.cos(angle), y: Math.sin(angle) });

/** A point's coordinates, and nothing else of it. */
export const whereIs = ({ x, y, height }: Point): Point => (height === undefined ? { x, y } : { x, y, height });

/** The unit vector from a to b, which is zero if they are the same. */
export function towards(a: Point, b: Point): Point {
  const length = distance(a, b) || 1;
  return { x: (b.x - a.x) / length, y: (b.y - a.y) / length };
}

/** A leg's length on the ground plan. That of a link also counts its rise, so that a ladder takes time. */
export function legLength(from: Point, to: Point): number {
  return to.link ? Math.sqrt(distance(from, to) ** 2 + ((to.height ?? 0) - (from.height ?? 0)) ** 2) : distance(from, to);
}

/** The point at a share of a leg, with the leg's link. */
export function toward(from: Point, to: Point, share: number): Point {
  const at = { ...to, ...along(from, between(from, to), share) };
  return to.height === undefined || from.height === undefined ? at : { ...at, height: from.height + (to.height - from.height) * share };
}

/** A coordinate as a position carries it. */
export const sixteenths = (cells: number) => Math.min(Math.max(Math.round(cells * 16), 0), 65535);

/** Rounding makes the axes exact, and the result the server's. */
export function direction(heading: number): Point {
  const { x, y } = unit(radians(heading & 255));
  return { x: Math.round(x * 1e12) / 1e12, y: Math.round(y * 1e12) / 1e12 };
}

/** A cell is a closed square, so a point on a border touches the cells on both sides. */
function touches(blocked: Walls, { x, y }: Point): boolean {
  const [left, right] = [Math.floor(x - EPSILON), Math.floor(x + EPSILON)];
  const [top, bottom] = [Math.floor(y - EPSILON), Math.floor(y + EPSILON)];
  return blocked(left, top) || blocked(right, top) || blocked(left, bottom) || blocked(right, bottom);
}

/** The distance at which one axis meets its nth border. */
function border(from: number, way: number, n: number): number {
  if (way > 0) return (Math.floor(from) + n - from) / way;
  return way < 0 ? (Math.ceil(from) - n - from) / way : Infinity;
}

/** The distance from a point, along a unit vector, to the first touch of a blocked cell, or `limit` if that is less. */
function cast(walls: Walls, from: Point, way: Point, limit: number): number {
  let [columns, rows] = [1, 1];
  for (let gone = 0; gone < limit; ) {
    if (touches(walls, along(from, way, gone))) return gone;
    const across = border(from.x, way.x, columns);
    gone = Math.min(across, border(from.y, way.y, rows));
    if (gone === across) columns++;
    else rows++;
  }
  return limit;
}

export const onGrid = (walls: Walls): Ground => ({
  cast: (from, way, limit) => cast(walls, from, way, limit),
  along,
  aim(from, wanted, current, reach) {
    const near = (wanted + 32) & 192;
    const far = (((wanted - near) & 128) === 0 ? near + 64 : near - 64) & 255;
    const axes = [near, far].filter((axis) => axis !== wanted && direction(axis - wanted).x >= SLIDE_COSINE);
    const limit = Math.max(reach, SLIDE_UNTIL) + 2 * CLEARANCE;
    for (const heading of [wanted, ...axes]) {
      const run = cast(walls, from, direction(heading), limit) - CLEARANCE;
      if (run >= (heading === wanted && current !== wanted ? SLIDE_UNTIL : LEAST_RUN)) return [heading, Math.min(run, reach)];
    }
    return [current, 0];
  },
  straight(from, to) {
    const offBorders = (steps: number) => (steps % 16 === 0 ? steps + 1 : steps) / 16;
    const goal = { x: offBorders(sixteenths(to.x)), y: offBorders(sixteenths(to.y)) };
    const length = distance(from, goal);
    return cast(walls, from, towards(from, goal), length) < length ? undefined : goal;
  },
});

/** The player at a tick, as a client works it out. */
export class Walker {
  /** The points still ahead. On the way to one without a height, the walker takes the ground's. */
  path: readonly Point[] = [];
  /** One who steers does so towards `wanted`, on `heading`, as soon as no push is under way. */
  steers = false;
  wanted = 0;
  heading = 0;
  push: { readonly speed: number; readonly dash: boolean } | undefined;
  /** The angle at which it has last walked. */
  facing: number | undefined;

  constructor(
    public tick: number,
    public at: Point,
    readonly speed: number,
    private readonly tickRate: number,
  ) {}

  get moving(): boolean {
    return (this.steers || this.path.length > 0) && this.pace > 0;
  }

  /** A copy at a later tick, after those of the inputs, which are in order, that are due by then. */
  ahead(ground: Ground, inputs: readonly (Input & { due: number })[], tick: number): Walker {
    const copy = Object.assign(new Walker(this.tick, this.at, this.speed, this.tickRate), this);
    for (const input of inputs) {
      if (input.due > tick) break;
      copy.advance(ground, input.due);
      copy.obey(ground, input);
    }
    copy.advance(ground, tick);
    return copy;
  }

  /** Moves on to a later tick. Once that has had a fraction, the walker is only good for drawing. */
  advance(ground: Ground, tick: number): void {
    while (this.tick < tick && this.moving) {
      const share = Math.min(tick - this.tick, 1);
      this.walk(ground, (share * this.pace) / this.tickRate);
      this.tick += share;
    }
    this.tick = Math.max(this.tick, tick);
  }

  private get pace(): number {
    return this.push?.speed ?? this.speed;
  }

  /** Does what the server will do with an input, unless a module objects. */
  private obey(ground: Ground, input: Input): void {
    if (this.path[0]?.link) return;
    if (input.kind === "dash") {
      const way = unit(input.angle);
      const run = Math.max(ground.cast(this.at, way, input.distance + CLEARANCE) - CLEARANCE, 0);
      const { x, y } = ground.along(this.at, way, run);
      this.path = [{ x, y }];
      this.push = { speed: input.speed, dash: true };
    } else if (this.push) {
      if (!this.push.dash || input.kind === "move") return;
      this.steers = input.kind === "steer";
      if (input.kind === "steer") this.wanted = input.heading;
    } else if (input.kind === "stop") {
      this.steers = false;
      this.path = [];
    } else if (input.kind === "steer") {
      this.path = [];
      this.wanted = this.heading = input.heading;
      this.aim(ground, CLEARANCE);
    } else {
      // Any way but a straight one is for the server to find.
      const goal = ground.straight(this.at, input.to);
      if (!goal) return;
      this.steers = false;
      this.path = [goal];
    }
  }

  /** Picks the heading of the next stride, and returns how far that goes. */
  private aim(ground: Ground, reach: number): number {
    const [heading, run] = ground.aim(this.at, this.wanted, this.heading, reach);
    this.heading = heading;
    this.steers = run > 0;
    this.facing = radians(heading);
    return run;
  }

  /** Covers one tick's distance, in strides of at most a cell. */
  private walk(ground: Ground, left: number): void {
    while (left > EPSILON && this.moving) {
      const reach = Math.min(left, 1);
      const [next] = this.path;
      if (!next) {
        const run = this.aim(ground, reach);
        this.at = ground.along(this.at, direction(this.heading), run);
        left -= run;
        continue;
      }
      left -= this.stride(ground, next, reach);
      if (this.path.length === 0 && (this.push || this.steers)) {
        this.push = undefined;
        this.heading = this.wanted;
        return;
      }
    }
  }

  /** Goes towards the path's next point, and returns how far. */
  private stride(ground: Ground, next: Point, reach: number): number {
    const from = this.at;
    const length = legLength(from, next);
    if (distance(from, next) > 0 && !this.push) this.facing = Math.atan2(next.y - from.y, next.x - from.x);
    const arrives = length <= reach + EPSILON;
    const run = arrives ? length : reach;
    const at = arrives ? whereIs(next) : toward(from, next, reach / length);
    this.at = next.height === undefined ? { ...ground.along(from, towards(from, next), run), ...at } : at;
    if (arrives) this.path = this.path.slice(1);
    return run;
  }
}
