import type { Entity, Point } from "@hotbay/client";
import type { App } from "../app.js";
import { Player } from "../messages/index.js";
import { Effects } from "./effects.js";
import { drawFigure, heightOf } from "./figures.js";
import { centre, grow, Land, overlap, type Area } from "./land.js";
import { drawFootRing, drawGate, drawPlate, drawSign, isGate } from "./plates.js";
import type { Light } from "./props.js";
import { Scenery } from "./scenery.js";
import { box, glow, newPen, type Pen } from "./shapes.js";

/** The window's longer side shows this many cells, which keeps it within the server's view radius. */
const CELLS_ACROSS = 32;
const MIN_CELL_PX = 32;
const MAX_PIXEL_RATIO = 2;
/** Light is soft, so it is worked out at few pixels a cell. */
const LIGHT_SCALE = 6;
const DUSK_SECONDS = 2.5;

/** The canvas: it follows the player, and draws the world at each frame. */
export class Stage {
  readonly canvas: HTMLCanvasElement;
  readonly effects: Effects;
  /** Undefined while the map loads, and in a scene without one. */
  land: Land | undefined;

  private readonly g = newPen(1, 1);
  private readonly lamps = newPen(1, 1);
  private scenery: Scenery | undefined;
  private view: Area = { x: 0, y: 0, width: 1, height: 1 };
  /** Whether `view` is of the map that the player is on. */
  private shown = false;
  private darkness = 0;
  private drawnAt = 0;

  constructor(private readonly app: App) {
    this.canvas = Object.assign(this.g.canvas, { className: "stage", ariaLabel: "The world. Click to walk, or use W, A, S and D." });
    this.effects = new Effects(app);
    app.root.prepend(this.canvas);
    app.world.on("cell", (cell) => this.scenery?.forget(cell));
    app.world.on("reset", ({ moved }) => {
      // A fresh view brings the changed cells anew, so whatever was painted from the old ones goes.
      this.shown &&= !moved;
      this.lay();
    });
    app.client.on("map", () => this.lay());
    const frame = () => {
      if (app.life.aborted) return;
      requestAnimationFrame(frame);
      this.draw(performance.now());
    };
    requestAnimationFrame(frame);
  }

  /** The point under a pointer, or undefined until the map has been drawn. */
  pointAt({ clientX, clientY }: MouseEvent): Point | undefined {
    const { view, canvas } = this;
    if (!this.shown) return undefined;
    return { x: view.x + (clientX / canvas.clientWidth) * view.width, y: view.y + (clientY / canvas.clientHeight) * view.height };
  }

  /** The figure under a pointer, other than the player's own. */
  entityAt(event: MouseEvent): Entity | undefined {
    const point = this.pointAt(event);
    if (!point) return undefined;
    let best: Entity | undefined;
    let least = 1;
    for (const e of this.app.world.entities.values()) {
      const { x, y } = e.pose();
      const half = heightOf(e) / 2;
      const away = Math.hypot(point.x - x, point.y - (y + 0.2 - half)) / (half + 0.15);
      if (away < least && e !== this.app.self && e.kind !== "object") [best, least] = [e, away];
    }
    return best;
  }

  private lay(): void {
    const { client: { map }, world } = this.app;
    this.land = map && new Land(map, world);
    if (!this.shown) this.darkness = this.wantedDarkness;
  }

  private get wantedDarkness(): number {
    return this.land?.theme === "dungeon" ? 0.8 : Player.phase(this.app.me) === "night" ? 1 : 0;
  }

  private draw(now: number): void {
    const { g, canvas, land } = this;
    const { self, world, target } = this.app;
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    const scale = Math.round(Math.max(MIN_CELL_PX, Math.max(innerWidth, innerHeight) / CELLS_ACROSS) * ratio);
    resize(canvas, Math.round(innerWidth * ratio), Math.round(innerHeight * ratio));
    if (!self || !land) {
      g.resetTransform();
      box(g, "#16222b", 0, 0, canvas.width, canvas.height);
      return;
    }

    world.beginFrame();
    const seconds = now / 1000;
    const eye = self.pose();
    const [left, top] = [Math.round(eye.x * scale - canvas.width / 2), Math.round(eye.y * scale - canvas.height / 2)];
    this.view = { x: left / scale, y: top / scale, width: canvas.width / scale, height: canvas.height / scale };
    this.shown = true;
    g.setTransform(scale, 0, 0, scale, -left, -top);
    if (this.scenery?.land !== land || this.scenery.scale !== scale) this.scenery = new Scenery(land, scale);
    const lights = this.scenery.draw(g, this.view);

    const near = grow(this.view, 3);
    const zones = land.zonesIn(near);
    // The player counts as a step nearer, so that nothing beside them hides them.
    const depth = ({ e, pose }: { e: Entity; pose: Point }) => pose.y + (e === self ? 0.6 : 0);
    const figures = [...world.entities.values()]
      .map((e) => ({ e, pose: e.pose() }))
      .filter(({ pose }) => overlap(near, { ...pose, width: 0, height: 0 }))
      .sort((a, b) => depth(a) - depth(b));
    for (const zone of zones.filter(isGate)) {
      drawGate(g, zone, seconds);
      lights.push({ ...centre(zone), radius: 4, colour: "#8fe6ff" });
    }
    for (const { e, pose } of figures) drawFootRing(g, e, pose, self, target);
    for (const { e, pose } of figures) {
      drawFigure(g, e, pose, seconds, this.effects.blowOf(e, now));
      const radius = e === self ? (Player.bag(self).has("torch") ? 11 : 6.5) : e.kind === "player" ? 3 : 2;
      lights.push({ x: pose.x, y: pose.y - 0.4, radius, colour: e.type === "wraith" ? "#9d8cff" : "#e6c088" });
    }

    const step = (now - this.drawnAt) / 1000 / DUSK_SECONDS;
    this.darkness += Math.min(step, Math.max(-step, this.wantedDarkness - this.darkness));
    this.drawnAt = now;
    if (this.darkness > 0) this.shade(g, lights);

    for (const zone of zones) drawSign(g, zone);
    const tops = figures.map(({ e, pose }) => drawPlate(g, e, pose, self, seconds));
    figures.forEach(({ e, pose }, i) => this.effects.drawBubble(g, e, pose.x, tops[i] ?? 0, now));
    this.effects.draw(g, now);
  }

  private shade(g: Pen, lights: Light[]): void {
    const { lamps, view } = this;
    resize(lamps.canvas, Math.ceil(view.width * LIGHT_SCALE), Math.ceil(view.height * LIGHT_SCALE));
    lamps.setTransform(LIGHT_SCALE, 0, 0, LIGHT_SCALE, -view.x * LIGHT_SCALE, -view.y * LIGHT_SCALE);
    lamps.globalCompositeOperation = "source-over";
    box(lamps, "#3d4a8c", view.x - 1, view.y - 1, view.width + 2, view.height + 2);
    lamps.globalCompositeOperation = "screen";
    for (const { x, y, radius, colour } of lights) glow(lamps, colour, x, y, radius, 0.9);
    g.save();
    g.globalCompositeOperation = "multiply";
    g.globalAlpha = this.darkness;
    g.drawImage(lamps.canvas, view.x, view.y, lamps.canvas.width / LIGHT_SCALE, lamps.canvas.height / LIGHT_SCALE);
    g.restore();
  }
}

/** Setting a size clears a canvas even if it is the same, so it is set only when it differs. */
function resize(canvas: HTMLCanvasElement, width: number, height: number): void {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}
