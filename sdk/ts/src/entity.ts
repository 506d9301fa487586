import { fromUTF8, type Int } from "./bytes.js";
import { along, legLength, radians, toward, unit, whereIs } from "./motion.js";
import type { Point, Value, ViewRecord } from "./view.js";

export type EntityKind = "player" | "npc" | "object" | "other";

/** Where an entity is at one moment. */
export interface Pose extends Point {
  /** Radians from +x towards +y. */
  readonly facing: number;
  readonly moving: boolean;
}

interface Surroundings {
  readonly tickRate: number;
  drawn(entity: Entity): Pose;
}

/** A stand, path or steer record with the gait that it had. It holds from its tick until the next one. */
export interface Course {
  readonly motion: Extract<ViewRecord, { record: "stand" | "steer" | "path" }>;
  readonly tick: number;
  readonly speed: number;
  readonly facing: number;
  readonly keepsFacing: boolean;
}

/** For how long an entity's earlier courses are kept, which is more than any delay. */
const KEPT_SECONDS = 0.5;
const NO_COURSE: Course = {
  motion: { record: "stand", slot: 0, x: 0, y: 0, heading: 0 }, tick: 0, speed: 0, facing: 0, keepsFacing: false,
};
const KINDS: Partial<Record<number, EntityKind>> = { 1: "player", 2: "npc", 4: "object" };
const NO_ENTRIES: ReadonlyMap<string, Value> = new Map();

function follow({ motion, tick: since, speed, facing, keepsFacing }: Course, tick: number, tickRate: number): Pose {
  let distance = (Math.max(0, tick - since) / tickRate) * speed;
  let at = whereIs(motion);
  let direction = facing;
  let moving = false;
  if (motion.record === "steer") {
    direction = radians(motion.heading);
    const { x, y } = along(at, unit(direction), distance);
    at = at.height === undefined ? { x, y } : { x, y, height: at.height + (motion.slope ?? 0) * distance };
    moving = true;
  }
  for (const point of motion.record === "path" ? motion.points : []) {
    const length = legLength(at, point);
    if (point.x !== at.x || point.y !== at.y) direction = Math.atan2(point.y - at.y, point.x - at.x);
    if (distance < length) {
      at = toward(at, point, distance / length);
      moving = true;
      break;
    }
    at = whereIs(point);
    distance -= length;
  }
  return { ...at, facing: keepsFacing ? facing : direction, moving: moving && speed > 0 };
}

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
  private bodyRadius = 0;
  /** The latest, and those before it that may still be drawn. */
  private readonly courses: Course[] = [];

  /** @internal */
  constructor(
    enter: Extract<ViewRecord, { record: "enter" }>,
    private readonly world: Surroundings,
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

  /** That of its body, in cells, or 0. */
  get radius(): number {
    return this.bodyRadius;
  }

  /** The points of the path that it follows, or last followed to its end. Empty if it stands or steers. */
  get path(): readonly Point[] {
    const { motion } = this.course;
    return motion.record === "path" ? motion.points : [];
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

  /**
   * Where to draw it: the player is predicted, and others are a little behind. Given a tick,
   * which may have a fraction, it goes by the server's courses alone.
   */
  pose(tick?: number): Pose {
    if (tick === undefined) return this.world.drawn(this);
    let course = this.courses[0] ?? NO_COURSE;
    for (const later of this.courses) if (later.tick <= tick) course = later;
    return follow(course, tick, this.world.tickRate);
  }

  /** @internal The latest. */
  get course(): Course {
    return this.courses.at(-1) ?? NO_COURSE;
  }

  /** @internal */
  get keepsFacing(): boolean {
    return this.gait.keepsFacing;
  }

  /** @internal */
  setRadius(radius: number): void {
    this.bodyRadius = radius;
  }

  /** @internal */
  setGait(gait: Extract<ViewRecord, { record: "gait" }>): void {
    this.gait = gait;
    this.facing = radians(gait.heading);
  }

  /** @internal */
  setCourse(motion: Course["motion"], tick: number): void {
    const { courses, gait } = this;
    if (motion.record === "stand") this.facing = radians(motion.heading);
    if (courses.at(-1)?.tick === tick) courses.pop();
    while (courses[1] && tick - courses[1].tick > KEPT_SECONDS * this.world.tickRate) courses.shift();
    courses.push({ motion, tick, speed: gait.speed, facing: this.facing, keepsFacing: gait.keepsFacing });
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
