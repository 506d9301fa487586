import { begin, palette } from "./canvas.js";
import { h, plain } from "./dom.js";
import { Floors } from "./floors.js";
import { fromBase64 } from "./format.js";
import type { Entity, Point, Sighting, Terrain, Zone } from "./types.js";

const MAX_CELL_PX = 64;
const PICK_PX = 16;
/** A pointer that moves further than this drags, and does not click. */
const DRAG_PX = 5;
const MAX_LABELS = 60;

type Colours = (name: string) => string;

export const titleOf = (e: Entity): string => e.name ?? e.type ?? `${e.kind} ${e.id}`;

/** The middle of a winding zone's box may lie outside it, so its label goes on its outline. */
function labelPoint({ x, y, width, height, points = [] }: Zone): Point {
  return (points.length > 4 ? points[points.length >> 2] : undefined) ?? [x + width / 2, y + height / 2];
}

/** A map that can be dragged and zoomed, with its zones, entities and their paths. */
export class MapView {
  readonly canvas = h("canvas", { className: "map", role: "img", ariaLabel: "The live map. The list beside it holds the same entities." });
  zones = true;
  picked = 0;

  private terrain: Terrain | undefined;
  /** A pixel for each cell. */
  private readonly ground = h("canvas", "");
  private groundColour = "";
  private floors: Floors | undefined;
  private seen: Sighting | undefined;
  private zoom = 1;
  private centre: Point = [0, 0];

  constructor(onPick: (id: number) => void) {
    const { canvas } = this;
    let press: { at: Point; centre: Point; dragged: boolean } | undefined;
    canvas.onpointerdown = (event) => {
      press = { at: [event.offsetX, event.offsetY], centre: this.centre, dragged: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!press) return;
      const [dx, dy] = [event.offsetX - press.at[0], event.offsetY - press.at[1]];
      press.dragged ||= Math.hypot(dx, dy) > DRAG_PX;
      if (press.dragged) this.look([press.centre[0] - dx / this.scale, press.centre[1] - dy / this.scale], this.zoom);
    };
    canvas.onpointerup = (event) => {
      if (press && !press.dragged) onPick(this.entityAt([event.offsetX, event.offsetY]));
      press = undefined;
    };
    canvas.onpointercancel = () => (press = undefined);
    canvas.onwheel = (event) => {
      if (!event.ctrlKey) return; // a plain wheel scrolls the page, and a pinch arrives with ctrlKey
      event.preventDefault();
      this.zoomBy(event.deltaY < 0 ? 1.2 : 1 / 1.2);
    };
  }

  setTerrain(terrain: Terrain | undefined): void {
    this.terrain = terrain;
    this.floors = terrain?.mesh && new Floors(terrain.mesh);
    this.seen = undefined;
    this.groundColour = "";
    this.look([0, 0], 1);
  }

  update(seen: Sighting): void {
    this.seen = seen;
    this.draw();
  }

  /** Zooms towards the picked entity, if there is one. */
  zoomBy(factor: number): void {
    const e = this.seen?.entities.find(({ id }) => id === this.picked);
    this.look(e ? [e.x, e.y] : this.centre, this.zoom * factor);
  }

  draw(): void {
    const g = begin(this.canvas);
    if (!g || !this.terrain) return;
    const { terrain, floors } = this;
    const colour = palette();
    if (floors) this.drawMesh(g, floors, colour);
    else this.drawGrid(g, terrain, colour);
    if (this.zones) for (const zone of terrain.zones) this.drawZone(g, zone, colour("zone"));
    const entities = this.seen?.entities ?? [];
    this.drawEntities(g, entities, colour);
    this.drawLabels(g, entities, this.zones ? terrain.zones : [], colour);
  }

  private drawMesh(g: CanvasRenderingContext2D, floors: Floors, colour: Colours): void {
    const { scale } = this;
    g.save();
    g.transform(scale, 0, 0, scale, ...this.onScreen([0, 0]));
    floors.draw(g, 1 / scale, this.seen?.doors.map(({ x }) => x) ?? [], colour);
    g.beginPath();
    for (const [from, to] of this.terrain?.links ?? []) {
      g.moveTo(...from);
      g.lineTo(...to);
    }
    g.strokeStyle = colour("zone");
    g.lineWidth = 2 / scale;
    g.stroke();
    g.restore();
  }

  private drawGrid(g: CanvasRenderingContext2D, terrain: Terrain, colour: Colours): void {
    const { scale } = this;
    const [left, top] = this.onScreen([0, 0]);
    g.fillStyle = colour("floor");
    g.fillRect(left, top, terrain.width * scale, terrain.height * scale);
    this.paintGround(terrain, colour("wall"));
    g.imageSmoothingEnabled = scale < 1;
    g.drawImage(this.ground, left, top, terrain.width * scale, terrain.height * scale);
    for (const door of this.seen?.doors ?? []) {
      g.fillStyle = colour(door.blocked ? "warn" : "floor");
      g.fillRect(...this.onScreen([door.x, door.y]), scale, scale);
    }
  }

  /** Pixels to a cell when the whole map shows. */
  private get fit(): number {
    const { canvas, terrain } = this;
    return terrain && canvas.clientWidth ? Math.min(canvas.clientWidth / terrain.width, canvas.clientHeight / terrain.height) : 1;
  }

  private get scale(): number {
    return this.fit * this.zoom;
  }

  private get radius(): number {
    return Math.max(3, Math.min(9, this.scale * 0.4));
  }

  /** Keeps the view within the map. */
  private look([x, y]: Point, zoom: number): void {
    const { canvas, terrain } = this;
    this.zoom = Math.max(1, Math.min(zoom, MAX_CELL_PX / this.fit));
    const within = (at: number, pixels: number, low = 0, cells = 0) => {
      const half = this.zoom === 1 ? cells / 2 : Math.min(cells, pixels / this.scale) / 2;
      return low + Math.min(Math.max(at - low, half), cells - half);
    };
    this.centre = [within(x, canvas.clientWidth, terrain?.x, terrain?.width), within(y, canvas.clientHeight, terrain?.y, terrain?.height)];
    canvas.classList.toggle("zoomed", this.zoom > 1);
    this.draw();
  }

  private onScreen([x, y]: Point): Point {
    const { canvas, centre, scale } = this;
    return [canvas.clientWidth / 2 + (x - centre[0]) * scale, canvas.clientHeight / 2 + (y - centre[1]) * scale];
  }

  private entityAt([x, y]: Point): number {
    let best = { id: 0, distance: Math.max(PICK_PX, this.scale / 2) };
    for (const e of this.seen?.entities ?? []) {
      const at = this.onScreen([e.x, e.y]);
      const distance = Math.hypot(at[0] - x, at[1] - y);
      if (distance < best.distance) best = { id: e.id, distance };
    }
    return best.id;
  }

  private paintGround({ width, height, blocked = "" }: Terrain, colour: string): void {
    if (this.groundColour === colour) return;
    this.groundColour = colour;
    const g = Object.assign(this.ground, { width, height }).getContext("2d");
    if (!g) return;
    const bits = fromBase64(blocked);
    const image = g.createImageData(width, height);
    for (let i = 0; i < width * height; i++) image.data[4 * i + 3] = 255 * (((bits[i >> 3] ?? 0) >> (i & 7)) & 1);
    g.putImageData(image, 0, 0);
    g.globalCompositeOperation = "source-in";
    g.fillStyle = colour;
    g.fillRect(0, 0, width, height);
  }

  private drawZone(g: CanvasRenderingContext2D, zone: Zone, colour: string): void {
    const [x, y] = this.onScreen([zone.x, zone.y]);
    const [width, height] = [zone.width * this.scale, zone.height * this.scale];
    g.beginPath();
    if (zone.points) for (const point of zone.points) g.lineTo(...this.onScreen(point));
    else if (zone.shape === "ellipse") g.ellipse(x + width / 2, y + height / 2, width / 2, height / 2, 0, 0, 2 * Math.PI);
    else g.rect(...this.onScreen([width ? zone.x : Math.floor(zone.x), height ? zone.y : Math.floor(zone.y)]), width || this.scale, height || this.scale);
    g.fillStyle = g.strokeStyle = colour;
    g.lineWidth = 1;
    if (zone.shape !== "polyline") {
      g.closePath();
      g.globalAlpha = 0.07;
      g.fill();
    }
    g.globalAlpha = 0.5;
    g.stroke();
    g.globalAlpha = 1;
  }

  private drawEntities(g: CanvasRenderingContext2D, entities: readonly Entity[], colour: Colours): void {
    const { radius } = this;
    for (const e of [...entities].reverse()) {
      const [x, y] = this.onScreen([e.x, e.y]);
      g.fillStyle = g.strokeStyle = colour(e.kind);
      g.lineWidth = 1.5;
      if (e.path) {
        g.beginPath();
        g.moveTo(x, y);
        for (const point of e.path) g.lineTo(...this.onScreen(point));
        g.setLineDash([4, 3]);
        g.stroke();
        g.setLineDash([]);
      }
      g.beginPath();
      if (e.kind === "object") g.rect(x - radius, y - radius, 2 * radius, 2 * radius);
      else g.arc(x, y, radius, 0, 2 * Math.PI);
      g.fill();
      g.strokeStyle = colour("card");
      g.stroke();
      if (e.id === this.picked) {
        g.beginPath();
        g.arc(x, y, radius + 4, 0, 2 * Math.PI);
        g.strokeStyle = colour("text");
        g.stroke();
      }
    }
  }

  /** Names the picked entity, then the others, then zones, and leaves out a label that would cover another. */
  private drawLabels(g: CanvasRenderingContext2D, entities: readonly Entity[], zones: readonly Zone[], colour: Colours): void {
    const taken: { x: number; y: number; half: number }[] = [];
    const { clientWidth, clientHeight } = this.canvas;
    g.textAlign = "center";
    g.lineWidth = 3;
    g.strokeStyle = colour("floor");
    const label = (words: string, at: Point, lift: number, tone: string, room = Infinity) => {
      const [middle, base] = this.onScreen(at);
      if (taken.length >= MAX_LABELS || middle < 0 || base < 0 || middle > clientWidth || base > clientHeight) return;
      const text = plain(words.slice(0, 32));
      const half = g.measureText(text).width / 2 + 2;
      const [x, y] = [Math.min(Math.max(middle, half), clientWidth - half), Math.max(base - lift, 11)];
      if (2 * half > room || taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 13)) return;
      taken.push({ x, y, half });
      g.fillStyle = colour(tone);
      g.strokeText(text, x, y);
      g.fillText(text, x, y);
    };
    const lift = this.radius + 7;
    const picked = entities.filter(({ id }) => id === this.picked);
    for (const e of [...picked, ...entities]) label(titleOf(e), [e.x, e.y], lift, "text");
    for (const z of zones) label(z.name || z.kind, labelPoint(z), -4, "zone", (z.width + 2) * this.scale);
  }
}
