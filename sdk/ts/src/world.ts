import type { Int } from "./bytes.js";
import { Emitter } from "./emitter.js";
import { Entity } from "./entity.js";
import { decodeView, type Value, type ViewRecord } from "./view.js";

/** Where the player is. */
export interface Place {
  readonly scene: string;
  /** Empty in a scene without a map. */
  readonly map: string;
  readonly width: number;
  readonly height: number;
}

/** A tick's events come after all of its changes have been applied. */
export interface WorldEvents {
  /**
   * The view starts afresh, with new Entity objects and no `leave` for the old ones. An `enter` follows for each.
   * `moved` is false if only an outage or a slow link caused it.
   */
  reset: { place: Place; moved: boolean };
  enter: Entity;
  leave: Entity;
  /** A change of course. `request` is the number of the move, steer or stop that it obeys. */
  move: { entity: Entity; request: number | undefined };
  /** A change after the entity entered. `key` is "" for a plain attribute, and an undefined `value` is a deletion. */
  attribute: { entity: Entity; name: string; key: string; value: Value | undefined; previous: Value | undefined };
  /** A module has blocked or freed a cell of the map. */
  cell: { x: number; y: number; blocked: boolean };
  /** The last event of each tick that changed anything. */
  update: { tick: number };
}

/** The mirror of what the player sees. */
export class World extends Emitter<WorldEvents> {
  private readonly slots = new Map<number, Entity>();
  private readonly byID = new Map<Int, Entity>();
  private readonly requests = new Map<number, number>();
  private readonly changed = new Map<number, WorldEvents["cell"]>();
  private start: Extract<ViewRecord, { record: "reset" }> | undefined;
  private startTick = 0;
  private latestTick = 0;
  /** The local time of tick 0, in ms. */
  private origin = 0;
  private elsewhere = true;

  /** Undefined until the first view has come. */
  get place(): Place | undefined {
    return this.start;
  }

  /** The player's own entity. */
  get self(): Entity | undefined {
    return this.start && this.slots.get(this.start.slot);
  }

  /** All in view by their IDs, with the player's own. */
  get entities(): ReadonlyMap<Int, Entity> {
    return this.byID;
  }

  /** The cells that modules have changed. */
  get cells(): Iterable<WorldEvents["cell"]> {
    return this.changed.values();
  }

  /** Ticks a second. */
  get tickRate(): number {
    return this.start?.tickRate ?? 1;
  }

  /** Whether a module has blocked or freed a cell, or undefined if it is as the map has it. */
  cell(x: number, y: number): boolean | undefined {
    return this.changed.get(Math.floor(y) * 65536 + Math.floor(x))?.blocked;
  }

  /** The server's tick, with a fraction, at a time of `performance.now()`. */
  tick(now = performance.now()): number {
    return Math.max(this.latestTick, ((now - this.origin) / 1000) * this.tickRate);
  }

  /** The server's clock, as Unix time in ms. */
  time(now = performance.now()): number {
    return (this.start?.timeMs ?? 0) + ((this.tick(now) - this.startTick) / this.tickRate) * 1000;
  }

  /** @internal The next reset is another server's, whose names may be the same. */
  depart(): void {
    this.elsewhere = true;
  }

  /** @internal Applies a view frame whole, or throws and applies nothing. */
  apply(body: Uint8Array, arrival = performance.now()): void {
    const { tick, records } = decodeView(body);
    const events: (() => void)[] = [];
    const later = <Name extends keyof WorldEvents>(name: Name, event: WorldEvents[Name]) => events.push(() => this.emit(name, event));
    const entered = new Set<Entity>();
    const formerSelf = this.self?.id;
    let fresh = false;

    for (const r of records) {
      const entity = this.slots.get(r.slot);
      if (r.record === "reset") {
        const moved = this.elsewhere || r.scene !== this.start?.scene || r.map !== this.start.map;
        for (const held of [this.slots, this.byID, this.requests, this.changed]) held.clear();
        this.start = r;
        this.startTick = tick;
        this.elsewhere = false;
        fresh = true;
        events.push(() => this.emit("reset", { place: r, moved: moved || this.self?.id !== formerSelf }));
      } else if (r.record === "cell") {
        const cell = { x: r.x, y: r.y, blocked: r.blocked };
        this.changed.set(r.y * 65536 + r.x, cell);
        later("cell", cell);
      } else if (r.record === "enter") {
        if (entity) this.byID.delete(entity.id);
        const newcomer = new Entity(r, this);
        this.slots.set(r.slot, newcomer);
        this.byID.set(newcomer.id, newcomer);
        entered.add(newcomer);
        later("enter", newcomer);
      } else if (!entity) {
        continue;
      } else if (r.record === "leave") {
        this.slots.delete(r.slot);
        this.requests.delete(r.slot);
        if (this.byID.get(entity.id) === entity) this.byID.delete(entity.id);
        later("leave", entity);
      } else if (r.record === "gait") {
        entity.setGait(r);
      } else if (r.record === "request") {
        this.requests.set(r.slot, r.number);
      } else if (r.record === "attr") {
        const previous = entity.setAttribute(r.name, r.key, r.value);
        if (!entered.has(entity)) later("attribute", { entity, name: r.name, key: r.key, value: r.value, previous });
      } else {
        const request = this.requests.get(r.slot);
        this.requests.delete(r.slot);
        entity.setCourse(r, tick);
        if (!entered.has(entity) || request !== undefined) later("move", { entity, request });
      }
    }

    // The earliest arrival is the least delayed one. The slow drift the other way follows a clock that runs differently.
    const origin = arrival - (tick / this.tickRate) * 1000;
    this.origin = fresh || origin < this.origin ? origin : this.origin + (origin - this.origin) / 16;
    this.latestTick = tick;
    for (const emit of events) emit();
    this.emit("update", { tick });
  }
}
