// Motion on a navigation mesh, as docs/motion.md states it.
import { ProtocolError } from "./errors.js";
import {
  along, between, CLEARANCE, direction, distance, LEAST_RUN, SLIDE_COSINE, SLIDE_UNTIL, towards, type Ground,
} from "./motion.js";
import { PLACE_STEPS, type Point } from "./view.js";

export interface MeshJSON {
  vertices: number[];
  triangles: number[];
  details?: number[];
}

type Corner = Point & { readonly height: number };
type Corners = readonly [Corner, Corner, Corner];

/** A piece of a navigation mesh. */
export interface Triangle {
  /** They turn from +x towards +y. */
  readonly corners: Corners;
  /** The triangle beyond the edge from each corner to the next, or -1 where the ground ends. */
  readonly neighbours: readonly number[];
  /** What a door blocks. */
  readonly polygon: number;
}

/** A point counts as on a triangle within so far of it on the plan, and of its height. */
const MAX_ASIDE = 1 / 8;
const MAX_RISE = 1;
/** One that is so near an edge, or beyond it, is nudged towards the triangle's middle. */
const ON_EDGE = 1e-7;
const NUDGE = 1e-4;
const MAX_BUCKETS = 256;

const cross = (a: Point, b: Point) => a.x * b.y - a.y * b.x;
const dot = (a: Point, b: Point) => a.x * b.x + a.y * b.y;
const edgesOf = ([a, b, c]: Corners) => [[a, b], [b, c], [c, a]] as const;

function boxOf([a, b, c]: Corners): [low: Point, high: Point] {
  return [
    { x: Math.min(a.x, b.x, c.x) - MAX_ASIDE, y: Math.min(a.y, b.y, c.y) - MAX_ASIDE },
    { x: Math.max(a.x, b.x, c.x) + MAX_ASIDE, y: Math.max(a.y, b.y, c.y) + MAX_ASIDE },
  ];
}

/** The point of a triangle that is nearest to p, kept off its edges. */
function nearest(corners: Corners, p: Point): Point {
  let best: Point | undefined;
  for (const [a, b] of edgesOf(corners)) {
    const [way, to] = [towards(a, b), between(a, p)];
    if (cross(way, to) >= ON_EDGE) continue;
    const q = along(a, way, Math.min(Math.max(dot(to, way), 0), distance(a, b)));
    if (!best || distance(p, q) < distance(p, best)) best = q;
  }
  if (!best) return p;
  const [a, b, c] = corners;
  const middle = { x: (a.x + b.x + c.x) / 3, y: (a.y + b.y + c.y) / 3 };
  return along(best, towards(best, middle), Math.min(NUDGE, distance(best, middle)));
}

/** A triangle's height at p, and how deep p lies in it, which is negative outside. */
function heightIn([first, second, third]: Corners, p: Point): [height: number, depth: number] {
  const [a, b, c] = [between(p, first), between(p, second), between(p, third)];
  const area = cross(b, c) + cross(c, a) + cross(a, b);
  if (area === 0) return [first.height, -Infinity];
  const shares = [cross(b, c) / area, cross(c, a) / area, cross(a, b) / area];
  const [u = 0, v = 0, w = 0] = shares.map((share) => Math.max(share, 0));
  return [first.height + (v * (second.height - first.height) + w * (third.height - first.height)) / (u + v + w), Math.min(...shares)];
}

/** The ground of a navigation mesh. */
export class Mesh {
  readonly triangles: Triangle[] = [];
  private readonly details = new Map<number, Corners[]>();
  /** The box around the ground is cut into `side` by `side` buckets, each with the triangles near it. */
  private readonly buckets: (Triangle[] | undefined)[] = [];
  private readonly box: [low: Point, high: Point];
  private readonly side: number;

  /** @internal */
  constructor({ vertices, triangles, details = [] }: MeshJSON) {
    const corner = (vertex = -1): Corner => {
      const [x, y, height] = [vertices[3 * vertex], vertices[3 * vertex + 1], vertices[3 * vertex + 2]];
      if (x === undefined || y === undefined || height === undefined) throw new ProtocolError("a mesh names a vertex that it lacks");
      return { x, y, height };
    };
    const corners = (list: number[], i: number): Corners => [corner(list[i]), corner(list[i + 1]), corner(list[i + 2])];
    for (let i = 0; i < triangles.length; i += 7) {
      this.triangles.push({ corners: corners(triangles, i), neighbours: triangles.slice(i + 3, i + 6), polygon: triangles[i + 6] ?? 0 });
    }
    for (let i = 0; i < details.length; i += 4) {
      const polygon = details[i + 3] ?? 0;
      this.details.set(polygon, [...(this.details.get(polygon) ?? []), corners(details, i)]);
    }
    this.side = Math.min(Math.floor(Math.sqrt(this.triangles.length)), MAX_BUCKETS);
    this.box = this.triangles.map((t) => boxOf(t.corners)).reduce(([low, high], [l, h]) => [
      { x: Math.min(low.x, l.x), y: Math.min(low.y, l.y) },
      { x: Math.max(high.x, h.x), y: Math.max(high.y, h.y) },
    ]);
    for (const triangle of this.triangles) {
      const [low, high] = boxOf(triangle.corners);
      const [first, last] = [this.bucket(low), this.bucket(high)];
      for (let y = first.y; y <= last.y; y++) {
        for (let x = first.x; x <= last.x; x++) (this.buckets[y * this.side + x] ??= []).push(triangle);
      }
    }
  }

  /** The heights of all floors at a point, from the lowest up. */
  heightsAt(p: Point): number[] {
    const under = this.near(p).filter(({ corners }) => heightIn(corners, p)[1] >= 0);
    return under.map((triangle) => this.height(triangle, p)).sort((a, b) => a - b);
  }

  /** @internal */
  near(p: Point): readonly Triangle[] {
    const { x, y } = this.bucket(p);
    return this.buckets[y * this.side + x] ?? [];
  }

  /** @internal That of a triangle's polygon. */
  height({ corners, polygon }: Triangle, p: Point): number {
    let [best, deepest] = [heightIn(corners, p)[0], -Infinity];
    for (const detail of this.details.get(polygon) ?? []) {
      const [height, depth] = heightIn(detail, p);
      if (depth > deepest) [best, deepest] = [height, depth];
      if (deepest >= 0) break;
    }
    return best;
  }

  private bucket(p: Point): Point {
    const [low, high] = this.box;
    const at = (share: number) => Math.min(Math.max(Math.floor(share * this.side), 0), this.side - 1);
    return { x: at((p.x - low.x) / (high.x - low.x)), y: at((p.y - low.y) / (high.y - low.y)) };
  }
}

/** A point, and the triangle that it is in. */
interface Spot {
  readonly triangle: Triangle;
  readonly at: Point;
}

/** The heading that follows a wall to the side that `way` leans to, and does not lead into it. */
function alongWall(wall: Point, way: Point): number {
  const [turn, slack] = [(Math.atan2(wall.y, wall.x) * 128) / Math.PI, 1e-6];
  return (dot(wall, way) >= 0 ? Math.ceil(turn - slack) : Math.floor(turn + 128 + slack)) & 255;
}

/** A mesh with its doors. */
export class Floors implements Ground {
  constructor(
    private readonly mesh: Mesh,
    private readonly blocked: (polygon: number) => boolean,
  ) {}

  cast(from: Point, way: Point, limit: number): number {
    const start = this.locate(from);
    return start ? this.trace(start, way, limit).run : 0;
  }

  along(from: Point, way: Point, length: number): Point {
    const start = this.locate(from);
    if (!start || length === 0) return from;
    const { run, triangle } = this.trace(start, way, length);
    const at = along(start.at, way, run);
    return { ...at, height: this.mesh.height(triangle, at) };
  }

  /** Tries the wanted heading, then that along the wall which is in its way, and so once more. */
  aim(from: Point, wanted: number, current: number, reach: number): [heading: number, run: number] {
    const start = this.locate(from);
    let [heading, need] = [wanted, current === wanted ? LEAST_RUN : SLIDE_UNTIL];
    for (let i = 0; i < 3 && start && direction(heading - wanted).x >= SLIDE_COSINE; i++) {
      const { run, wall } = this.trace(start, direction(heading), Math.max(reach, SLIDE_UNTIL) + 2 * CLEARANCE);
      if (!wall || run - CLEARANCE >= need) return [heading, Math.min(run - CLEARANCE, reach)];
      [heading, need] = [alongWall(wall, direction(wanted)), LEAST_RUN];
    }
    return [current, 0];
  }

  straight(from: Point, to: Point): Point | undefined {
    const goal = { x: Math.round(to.x * PLACE_STEPS) / PLACE_STEPS, y: Math.round(to.y * PLACE_STEPS) / PLACE_STEPS };
    const [way, length] = [towards(from, goal), distance(from, goal)];
    const rise = (this.along(from, way, length).height ?? 0) - (to.height ?? 0);
    return this.cast(from, way, length) >= length && Math.abs(rise) <= MAX_RISE ? goal : undefined;
  }

  private locate(p: Point): Spot | undefined {
    let best: Spot | undefined;
    let least = Infinity;
    for (const triangle of this.mesh.near(p)) {
      const at = nearest(triangle.corners, p);
      const aside = distance(p, at);
      if (aside > MAX_ASIDE || this.blocked(triangle.polygon)) continue;
      const rise = Math.abs(this.mesh.height(triangle, at) - (p.height ?? 0));
      if (rise <= MAX_RISE && 2 * aside + rise < least) [best, least] = [{ triangle, at }, 2 * aside + rise];
    }
    return best;
  }

  /** Walks straight, and gives how far it gets, the triangle that it is then in, and the edge that has stopped it. */
  private trace({ triangle, at }: Spot, way: Point, limit: number): { run: number; triangle: Triangle; wall?: Point } {
    let run = 0;
    for (let left = this.mesh.triangles.length; left > 0; left--) {
      let exit: { wall: Point; beyond: number } | undefined;
      let least = limit;
      for (const [i, [a, b]] of edgesOf(triangle.corners).entries()) {
        const wall = between(a, b);
        const outward = cross(way, wall);
        const gone = cross(wall, between(a, at)) / outward;
        if (outward > 0 && gone < least) [exit, least] = [{ wall, beyond: triangle.neighbours[i] ?? -1 }, gone];
      }
      run = Math.max(run, least);
      if (!exit) break;
      const next = this.mesh.triangles[exit.beyond];
      if (!next || this.blocked(next.polygon)) return { run, triangle, wall: exit.wall };
      triangle = next;
    }
    return { run, triangle };
  }
}
