import type { Int } from "./bytes.js";
import { Emitter, notify } from "./emitter.js";
import { Entity, type Pose } from "./entity.js";
import type { Moment } from "./frames.js";
import { readGroups, type Group } from "./group.js";
import type { GameMap } from "./map.js";
import { Floors } from "./mesh.js";
import { onGrid, unit, type Ground, type Input } from "./motion.js";
import { Screen } from "./screen.js";
import { decodeView, OwnFlag, type Point, type Value, type ViewRecord } from "./view.js";

/** A correction of less than this, in cells, is the noise of arithmetic. */
const LEAST_CORRECTION = 1e-6;

export interface PredictionOptions {
  /** False gives every entity, the player too, as the server last told of it, and fetches no map. */
  readonly predict?: boolean;
  /** Is told by how many cells each word of the server's has moved the predicted position, which is mostly 0. */
  readonly onCorrection?: (cells: number) => void;
}

/** Where the player is. */
export interface Place {
  readonly scene: string;
  /** Empty in a scene without a map. */
  readonly map: string;
  /** Changes whenever the map does. */
  readonly mapVersion: string;
  readonly width: number;
  readonly height: number;
  /** Set if the map is a navigation mesh. */
  readonly mesh?: true;
}

/** A tick's events come after all of its changes have been applied. */
export interface WorldEvents {
  /**
   * The view starts afresh, with new Entity objects and no `leave` for the old ones. An `enter` follows for each.
   * `moved` is false if only an outage, a slow link or a new version of the map caused it.
   */
  reset: { place: Place; moved: boolean };
  enter: Entity;
  leave: Entity;
  /**
   * A change of course. `request` is the number of the move, steer or stop that it obeys.
   * In a listener, the entity's `pose()` is on the new course, neither delayed nor predicted.
   */
  move: { entity: Entity; request: number | undefined };
  /** A change after the entity entered. `key` is "" for a plain attribute, and an undefined `value` is a deletion. */
  attribute: { entity: Entity; name: string; key: string; value: Value | undefined; previous: Value | undefined };
  /** A module has blocked or freed a cell of the map. On a mesh, x is a polygon and y is 0. */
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
  private elsewhere = true;
  private readonly screen: Screen;
  /** The map with its doors, once it has come. */
  private ground: Ground | undefined;
  /** The entity whose `move` event is being told. */
  private mover: Entity | undefined;

  /** @internal */
  constructor(
    private readonly options: PredictionOptions = {},
    private readonly now = () => performance.now(),
  ) {
    super();
    this.screen = new Screen(this, options.predict ?? true);
  }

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

  /** The player's groups, by name. Changes come as `attribute` events of the player, whose names start with `$group:`. */
  groups(): Group[] {
    const newMember = (player: Int, name: string) =>
      new Entity({ record: "enter", slot: 0, entity: 0, kind: 1, player, name, type: "", realm: "" }, this);
    return this.self ? readGroups(this.self, newMember) : [];
  }

  /** The cells that modules have changed. */
  get cells(): Iterable<WorldEvents["cell"]> {
    return this.changed.values();
  }

  /** Ticks a second. */
  get tickRate(): number {
    return this.start?.tickRate ?? 1;
  }

  /** How far behind the server's newest tick other entities are drawn, in ms. It follows the link's jitter. */
  get delayMs(): number {
    return this.screen.predicts ? this.screen.clock.delay : 0;
  }

  /**
   * Call this before you draw a frame. Until the next call, and for at most 100 ms, every `pose()` gives this moment,
   * and messages tell the server that it is what the player sees. Otherwise they tell of the last `pose()`.
   */
  beginFrame(): void {
    this.screen.capture(this.now(), true);
  }

  /** The distance from a point, at an angle, to the first wall, or `limit` if that is less or no map has come. */
  cast(from: Point, angle: number, limit: number): number {
    return this.ground && !Number.isNaN(angle) ? this.ground.cast(from, unit(angle), limit) : limit;
  }

  /** Whether a module has blocked or freed a cell, or undefined if it is as the map has it. */
  cell(x: number, y: number): boolean | undefined {
    return this.changed.get(Math.floor(y) * 65536 + Math.floor(x))?.blocked;
  }

  /** The server's tick, with a fraction, at a time of `performance.now()`. */
  tick(now = this.now()): number {
    return this.screen.clock.newest(now);
  }

  /** The server's clock, as Unix time in ms. */
  time(now = this.now()): number {
    return (this.start?.timeMs ?? 0) + ((this.tick(now) - this.startTick) / this.tickRate) * 1000;
  }

  /** @internal */
  drawn(entity: Entity): Pose {
    return entity === this.mover ? entity.pose(this.tick()) : this.screen.pose(this.now(), entity);
  }

  /** @internal The session has ended. The next reset is another server's, whose names may be the same. */
  depart(): void {
    this.elsewhere = true;
    this.ground = undefined;
    this.screen.restart();
  }

  /** @internal Takes the map that the player is on. */
  setMap(map: Pick<GameMap, "blocked"> & Partial<Pick<GameMap, "mesh">>): void {
    const now = this.now();
    const drawn = this.screen.own(now);
    this.ground = map.mesh
      ? new Floors(map.mesh, (polygon) => this.cell(polygon, 0) ?? false)
      : onGrid((x, y) => this.cell(x, y) ?? map.blocked(x, y));
    this.screen.prediction.begin(now, this.ground, drawn);
  }

  /** @internal A session's first round trip is taken at once, and later ones gently. */
  setRoundTrip(ms: number, first: boolean): void {
    const { clock, prediction } = this.screen;
    const now = this.now();
    clock.roundTrip = ms;
    if (first) prediction.correct(now, () => clock.jump(now));
  }

  /** @internal Describes the frame of a number, and predicts its input if it has one. */
  moment(number: number, input?: Input): Moment | undefined {
    return this.start?.map && !this.elsewhere ? this.screen.moment(this.now(), number, input) : undefined;
  }

  /** @internal Takes back what was predicted of a frame. */
  refuse(number: number): void {
    this.report(this.screen.prediction.refuse(this.now(), number));
    this.screen.refresh();
  }

  /** @internal Applies a view frame whole, or throws and applies nothing. */
  apply(body: Uint8Array, arrival = this.now()): void {
    const { tick, records } = decodeView(body);
    const { clock, prediction } = this.screen;
    const has = (kind: ViewRecord["record"]) => records.some(({ record }) => record === kind);
    const events: (() => void)[] = [];
    const correction = prediction.correct(arrival, () => {
      // The course has held until now, among the doors as they were.
      if (!has("reset")) prediction.advance(tick);
      this.obey(arrival, tick, records, events);
      if (!has("reset") && !has("step")) clock.follow(arrival, tick);
    });
    this.screen.refresh();
    if (has("reset") || records.some((r) => r.record === "own" && r.flags & OwnFlag.placed)) this.screen.snap();
    else if (has("own") || (correction ?? 0) > LEAST_CORRECTION) this.report(correction);
    for (const emit of events) emit();
    this.emit("update", { tick });
  }

  private report(correction: number | undefined): void {
    if (correction !== undefined && this.options.onCorrection) notify(this.options.onCorrection, correction);
  }

  private tellMove(entity: Entity, request: number | undefined): void {
    this.mover = entity;
    this.emit("move", { entity, request });
    this.mover = undefined;
  }

  /** Obeys a frame's records, and adds their events. */
  private obey(arrival: number, tick: number, records: readonly ViewRecord[], events: (() => void)[]): void {
    const later = <Name extends keyof WorldEvents>(name: Name, event: WorldEvents[Name]) => events.push(() => this.emit(name, event));
    const entered = new Set<Entity>();
    const formerSelf = this.self?.id;

    for (const r of records) {
      const entity = this.slots.get(r.slot);
      if (r.record === "reset") {
        const moved = this.elsewhere || r.scene !== this.start?.scene || r.map !== this.start.map;
        for (const held of [this.slots, this.byID, this.requests, this.changed]) held.clear();
        if (r.map !== this.start?.map || r.mapVersion !== this.start.mapVersion) this.ground = undefined;
        this.start = r;
        this.startTick = tick;
        this.elsewhere = false;
        this.screen.clock.start(arrival, tick, r.tickRate);
        this.screen.restart(this.ground);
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
      } else if (!entity || r.record === "step") {
        continue;
      } else if (r.record === "leave") {
        this.slots.delete(r.slot);
        this.requests.delete(r.slot);
        if (this.byID.get(entity.id) === entity) this.byID.delete(entity.id);
        later("leave", entity);
      } else if (r.record === "gait") {
        entity.setGait(r);
      } else if (r.record === "body") {
        entity.setRadius(r.radius);
      } else if (r.record === "own") {
        if (entity === this.self) this.screen.prediction.confirm(entity.course, r);
      } else if (r.record === "request") {
        this.requests.set(r.slot, r.number);
      } else if (r.record === "attr") {
        const previous = entity.setAttribute(r.name, r.key, r.value);
        if (!entered.has(entity)) later("attribute", { entity, name: r.name, key: r.key, value: r.value, previous });
      } else {
        const request = this.requests.get(r.slot);
        this.requests.delete(r.slot);
        entity.setCourse(r, tick);
        if (!entered.has(entity) || request !== undefined) events.push(() => this.tellMove(entity, request));
      }
    }
  }
}
