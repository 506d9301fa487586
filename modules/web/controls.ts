import type { Entity, Point } from "@hotbay/client";
import type { App } from "./app.js";
import { isTyping } from "./dom.js";
import type { Stage } from "./draw/stage.js";
import { isDead, isEnemy, isVillager, TALK_RANGE } from "./game.js";
import { Attack, Fighter, Struck, UsePotion } from "./messages/index.js";

const PURSUIT_MS = 100;
/** The least time between two paths to a target, or to a pointer that is dragged. */
const REPATH_MS = 300;
/** Added to the cooldown, since two messages may reach the server closer together than they left. */
const SLACK_MS = 70;

// By position on the keyboard, so that they lie together in any layout.
const DIRECTIONS: Partial<Record<string, [number, number]>> = {
  KeyW: [0, -1], KeyA: [-1, 0], KeyS: [0, 1], KeyD: [1, 0],
  ArrowUp: [0, -1], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowRight: [1, 0],
};

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

/** Turns pointers and keys into moves, and walks up to a target to talk or to fight. */
export class Controls {
  private readonly held = new Set<string>();
  private heading: number | undefined;
  private pursuing = false;
  private movedAt = 0;
  private readyAt = 0;

  constructor(
    private readonly app: App,
    private readonly stage: Stage,
  ) {
    const { client, world, life: signal } = app;
    const { canvas } = stage;
    let dragging = false;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      const picked = stage.entityAt(event);
      dragging = !picked;
      if (picked) this.engage(picked);
      else this.walkTo(stage.pointAt(event));
    });
    canvas.addEventListener("pointermove", (event) => {
      dragging &&= event.buttons === 1;
      canvas.classList.toggle("pointing", stage.entityAt(event) !== undefined);
      if (dragging && performance.now() - this.movedAt > REPATH_MS) this.walkTo(stage.pointAt(event));
    });
    addEventListener("keydown", (event) => this.press(event), { signal });
    addEventListener("keyup", ({ code }) => this.held.delete(code) && this.steer(), { signal });
    addEventListener("blur", () => {
      this.held.clear();
      this.steer();
    }, { signal });

    world.on("leave", (entity) => entity === app.target && this.release());
    world.on("reset", ({ moved }) => {
      app.target = moved || !app.target ? undefined : world.entities.get(app.target.id);
      if (!moved) return;
      // A key that is still held goes on walking in the new place.
      this.heading = undefined;
      this.steer();
    });
    client.onMessage(Struck, (hit) => this.struck(hit));
    client.on("refused", ({ id, code }) => {
      if (code === "no_path" && this.pursuing) this.release();
      if (id !== Attack.id) return;
      if (code !== "by_module") this.release();
      else if (app.target && this.pursuing) this.approach(app.target.pose()); // a wall may be in the way
    });
    app.every(PURSUIT_MS, () => this.pursue());
  }

  /** Walks to a point, or to the free cell that is nearest to it. */
  walkTo(point: Point | undefined): void {
    if (!point) return;
    const goal = this.stage.land?.nearestFree(point) ?? point;
    this.pursuing = false;
    this.move(goal);
    this.stage.effects.markGoal(goal);
  }

  /** Picks an entity, and goes to it if it is a villager or an enemy. */
  engage(entity: Entity): void {
    this.app.target = entity;
    this.pursuing = true;
    this.movedAt = 0;
    this.pursue();
    this.app.refresh();
  }

  release(): void {
    this.app.target = undefined;
    this.app.refresh();
  }

  /** Goes on with the present enemy, or else takes the nearest. */
  attack(): void {
    const { self, target } = this.app;
    if (!self) return;
    const enemy = target && isEnemy(self, target) ? target : this.nearest((other) => isEnemy(self, other));
    if (enemy) this.engage(enemy);
    else this.app.toast("No enemy is in sight.");
  }

  talk(): void {
    const villager = this.nearest(isVillager);
    if (villager) this.engage(villager);
    else this.app.toast("No villager is in sight.");
  }

  private nearest(wanted: (entity: Entity) => boolean): Entity | undefined {
    const here = this.app.self?.pose();
    return here && [...this.app.world.entities.values()].filter(wanted).sort((a, b) => distance(a.pose(), here) - distance(b.pose(), here))[0];
  }

  private get playing(): boolean {
    return this.app.client.state === "playing" && Boolean(this.app.world.place?.map);
  }

  private move({ x, y }: Point): void {
    this.movedAt = performance.now();
    if (this.playing) this.app.client.move(x, y);
  }

  private press(event: KeyboardEvent): void {
    if (isTyping(event)) return;
    if (DIRECTIONS[event.code]) {
      event.preventDefault();
      this.held.add(event.code);
      this.steer();
    } else if (event.repeat) {
      return;
    } else if (event.code === "KeyF") {
      this.attack();
    } else if (event.code === "KeyE") {
      this.talk();
    } else if (event.code === "KeyQ") {
      void this.app.request(UsePotion, {});
    } else if (event.code === "Escape") {
      this.release();
    }
  }

  private steer(): void {
    let [x, y] = [0, 0];
    for (const code of this.held) {
      const [dx, dy] = DIRECTIONS[code] ?? [0, 0];
      [x, y] = [x + dx, y + dy];
    }
    const heading = x || y ? Math.atan2(Math.sign(y), Math.sign(x)) : undefined;
    // A key that is let go in an outage must still stop the player afterwards.
    if (heading === this.heading || !(this.playing || this.app.client.state === "interrupted")) return;
    this.heading = heading;
    this.pursuing = false;
    if (heading === undefined) this.app.client.stop();
    else this.app.client.steer(heading);
  }

  private approach(point: Point): void {
    if (this.heading === undefined && performance.now() - this.movedAt > REPATH_MS) this.move(point);
  }

  /** A point `gap` cells short of a target, so as not to walk into it; or the target itself, if something lies between. */
  private before(here: Point, there: Point, gap: number): Point {
    const away = distance(here, there);
    const back = (cells: number) => ({ x: there.x + ((here.x - there.x) * cells) / away, y: there.y + ((here.y - there.y) * cells) / away });
    for (let cells = 0; cells < away; cells += 0.25) if (this.stage.land?.blocked(back(cells).x, back(cells).y)) return there;
    return away > gap ? back(gap) : there;
  }

  private halt(): void {
    if (this.heading === undefined && this.playing && this.app.self?.pose().moving) this.app.client.stop();
  }

  private pursue(): void {
    const { self, target } = this.app;
    if (!self || !target || !this.playing || isDead(self)) return;
    const away = distance(self.pose(), target.pose());
    if (isEnemy(self, target)) {
      // A player who walks elsewhere still strikes what is in reach.
      if (away > Fighter.reach(self) * 0.85) {
        if (this.pursuing) this.approach(this.before(self.pose(), target.pose(), Fighter.reach(self) * 0.7));
      } else if (performance.now() >= this.readyAt) {
        this.readyAt = performance.now() + Fighter.cooldownMs(self) + SLACK_MS;
        this.app.client.send(Attack, { target: Number(target.id) });
      }
    } else if (isVillager(target) && this.pursuing) {
      if (away > TALK_RANGE * 0.6) {
        this.approach(this.before(self.pose(), target.pose(), TALK_RANGE * 0.45));
        return;
      }
      this.halt();
      this.app.talk?.(Number(target.id));
      this.release();
    }
  }

  private struck({ attacker, victim }: Struck): void {
    const { self, target, world } = this.app;
    if (attacker === self?.id && this.pursuing) this.halt();
    if (victim !== self?.id || target || self.pose().moving) return;
    const enemy = world.entities.get(attacker);
    if (enemy) this.engage(enemy);
  }
}
