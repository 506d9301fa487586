import type { GameMap, Point, World, Zone } from "@hotbay/client";

/** A rectangle in cells. */
export interface Area {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** How far from a blocked point a free cell is looked for. */
const SEARCH_CELLS = 8;

export const centre = (a: Area): Point => ({ x: a.x + a.width / 2, y: a.y + a.height / 2 });

export const grow = (a: Area, by: number): Area => ({ x: a.x - by, y: a.y - by, width: a.width + 2 * by, height: a.height + 2 * by });

export const overlap = (a: Area, b: Area) => a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;

/** Visits the cells that an area touches, row by row from the back. */
export function eachCell(a: Area, visit: (x: number, y: number) => void): void {
  for (let y = Math.floor(a.y); y < a.y + a.height; y++) for (let x = Math.floor(a.x); x < a.x + a.width; x++) visit(x, y);
}

export function outline(zone: Zone): Path2D {
  const path = new Path2D();
  if (zone.shape === "ellipse") path.ellipse(centre(zone).x, centre(zone).y, zone.width / 2, zone.height / 2, 0, 0, 2 * Math.PI);
  else if (zone.points) for (const [x, y] of zone.points) path.lineTo(x, y);
  else path.rect(zone.x, zone.y, zone.width, zone.height);
  if (zone.shape !== "polyline") path.closePath();
  return path;
}

export function contains(zone: Zone, x: number, y: number): boolean {
  if (x < zone.x || y < zone.y || x >= zone.x + zone.width || y >= zone.y + zone.height) return false;
  if (zone.shape === "ellipse") return Math.hypot((x - centre(zone).x) / zone.width, (y - centre(zone).y) / zone.height) <= 0.5;
  if (!zone.points) return true;
  let inside = false;
  let [lastX, lastY] = zone.points.at(-1) ?? [0, 0];
  for (const [px, py] of zone.points) {
    if (py > y !== lastY > y && x < px + ((lastX - px) * (y - py)) / (lastY - py)) inside = !inside;
    [lastX, lastY] = [px, py];
  }
  return inside;
}

/** A map as it stands, with the cells that modules have changed. */
export class Land {
  /** Indoors, blocked cells are stone walls, and else trees. */
  readonly theme: "meadow" | "dungeon" | "arena";

  constructor(
    readonly map: GameMap,
    private readonly world: World,
  ) {
    this.theme = map.name === "dungeon" ? "dungeon" : map.name === "battleground" ? "arena" : "meadow";
  }

  blocked(x: number, y: number): boolean {
    return this.world.cell(x, y) ?? this.map.blocked(x, y);
  }

  zonesIn(area: Area): Zone[] {
    return this.map.zones.filter((zone) => overlap(zone, area));
  }

  nearestFree(point: Point): Point | undefined {
    if (!this.blocked(point.x, point.y)) return point;
    let best: Point | undefined;
    let least = Infinity;
    eachCell(grow({ ...point, width: 0, height: 0 }, SEARCH_CELLS), (x, y) => {
      const away = Math.hypot(x + 0.5 - point.x, y + 0.5 - point.y);
      if (away < least && !this.blocked(x, y)) [best, least] = [{ x: x + 0.5, y: y + 0.5 }, away];
    });
    return best;
  }
}
