import { fromUTF8, type Int } from "./bytes.js";
import type { Point, Value, ViewRecord } from "./view.js";

export type EntityKind = "player" | "npc" | "object" | "other";

/** Where an entity is at one moment. */
export interface Pose extends Point {
  /** Radians from +x towards +y. */
  readonly facing: number;
  readonly moving: boolean;
}

interface Clock {
  readonly tickRate: number;
  tick(): number;
}

type Course = Extract<ViewRecord, { record: "stand" | "steer" | "path" }>;

const KINDS: Partial<Record<number, EntityKind>> = { 1: "player", 2: "npc", 4: "object" };
const NO_ENTRIES: ReadonlyMap<string, Value> = new Map();

const radians = (heading: number) => (heading * Math.PI) / 128;

/** A player, an NPC or an object in view. It is kept up to date until it leaves, or the view starts afresh. */
export class Entity {
  readonly id: Int;
  readonly kind: EntityKind;
  /** The player's ID, or 0. */
  readonly player: Int;
  readonly name: string;
  readonly type: string;
  /** On a mirror, a player's home. */
  readonly realm: string;

  private readonly values = new Map<string, Value | Map<string, Value>>();
  private gait = { speed: 0, mode: 0, keepsFacing: false };
  private facing = 0;
  private course: Course = { record: "stand", slot: 0, x: 0, y: 0, heading: 0 };
  private since = 0;

  /** @internal */
  constructor(
    enter: Extract<ViewRecord, { record: "enter" }>,
    private readonly clock: Clock,
  ) {
    this.id = enter.entity;
    this.kind = KINDS[enter.kind] ?? "other";
    this.player = enter.player;
    this.name = enter.name;
    this.type = enter.type;
    this.realm = enter.realm;
  }

  /** Cells a second, while it moves. */
  get speed(): number {
    return this.gait.speed;
  }

  /** The game's own way of moving, such as swimming. */
  get mode(): number {
    return this.gait.mode;
  }

  /** The points of the path that it follows, or last followed to its end. Empty if it stands or steers. */
  get path(): readonly Point[] {
    return this.course.record === "path" ? this.course.points : [];
  }

  get attributes(): ReadonlyMap<string, Value | ReadonlyMap<string, Value>> {
    return this.values;
  }

  /** An attribute, or with a key one entry of a map attribute. */
  get(name: string, key?: string): Value | undefined {
    if (key !== undefined) return this.entries(name).get(key);
    const value = this.values.get(name);
    return value instanceof Map ? undefined : value;
  }

  /** The entries of a map attribute. */
  entries(name: string): ReadonlyMap<string, Value> {
    const value = this.values.get(name);
    return value instanceof Map ? value : NO_ENTRIES;
  }

  /** An integer or a float, else 0. `get` is exact beyond 2^53. */
  number(name: string, key?: string): number {
    const value = this.get(name, key);
    return typeof value === "number" || typeof value === "bigint" ? Number(value) : 0;
  }

  /** A string, or bytes read as UTF-8, else "". */
  text(name: string, key?: string): string {
    const value = this.get(name, key);
    if (value instanceof Uint8Array) return fromUTF8(value);
    return typeof value === "string" ? value : "";
  }

  /** The attribute's text as JSON, or undefined if it is missing or no JSON. */
  json(name: string, key?: string): unknown {
    try {
      return JSON.parse(this.text(name, key));
    } catch {
      return undefined;
    }
  }

  /** Where it is now, or at a tick, which may have a fraction. */
  pose(tick = this.clock.tick()): Pose {
    const { course, gait } = this;
    let distance = (Math.max(0, tick - this.since) / this.clock.tickRate) * gait.speed;
    let { x, y } = course;
    let direction = this.facing;
    let moving = false;
    if (course.record === "steer") {
      direction = radians(course.heading);
      x += Math.cos(direction) * distance;
      y += Math.sin(direction) * distance;
      moving = true;
    }
    for (const point of this.path) {
      const length = Math.hypot(point.x - x, point.y - y);
      if (length === 0) continue;
      direction = Math.atan2(point.y - y, point.x - x);
      if (distance < length) {
        x += ((point.x - x) * distance) / length;
        y += ((point.y - y) * distance) / length;
        moving = true;
        break;
      }
      ({ x, y } = point);
      distance -= length;
    }
    return { x, y, facing: gait.keepsFacing ? this.facing : direction, moving: moving && gait.speed > 0 };
  }

  /** @internal */
  setGait(gait: Extract<ViewRecord, { record: "gait" }>): void {
    this.gait = gait;
    this.facing = radians(gait.heading);
  }

  /** @internal */
  setCourse(course: Course, tick: number): void {
    this.course = course;
    this.since = tick;
    if (course.record === "stand") this.facing = radians(course.heading);
  }

  /** @internal Returns the value that it replaces. */
  setAttribute(name: string, key: string, value: Value | undefined): Value | undefined {
    const previous = this.get(name, key || undefined);
    if (key === "") {
      if (value === undefined) this.values.delete(name);
      else this.values.set(name, value);
      return previous;
    }
    const held = this.values.get(name);
    const entries = held instanceof Map ? held : new Map<string, Value>();
    if (value === undefined) entries.delete(key);
    else entries.set(key, value);
    if (entries.size === 0) this.values.delete(name);
    else this.values.set(name, entries);
    return previous;
  }
}
