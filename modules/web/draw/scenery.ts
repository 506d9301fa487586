import type { Point } from "@hotbay/client";
import { paintGround } from "./ground.js";
import { eachCell, grow, overlap, type Area, type Land } from "./land.js";
import { paintProps, type Light } from "./props.js";
import { newPen, type Pen } from "./shapes.js";

/** A tile's side, and how far anything may reach out of its own cell or zone, in cells. */
const TILE = 12;
const REACH = 3;
/** How many tiles are kept beside those in sight. */
const SPARE_TILES = 12;

interface Tile {
  readonly area: Area;
  readonly picture: HTMLCanvasElement;
  readonly lights: Light[];
}

/** All that stands still. It is painted in tiles as they come into sight, so a map may have any size. */
export class Scenery {
  private readonly tiles = new Map<string, Tile>();

  /** `scale` is a whole number of pixels for a cell, so that tiles meet without a seam. */
  constructor(
    readonly land: Land,
    readonly scale: number,
  ) {}

  /** Draws an area, and returns the lights in it. */
  draw(g: Pen, view: Area): Light[] {
    const lights: Light[] = [];
    let shown = 0;
    eachCell({ x: view.x / TILE, y: view.y / TILE, width: view.width / TILE, height: view.height / TILE }, (column, row) => {
      const key = `${column},${row}`;
      const tile = this.tiles.get(key) ?? this.paint({ x: column * TILE, y: row * TILE, width: TILE, height: TILE });
      // The map's order is that of the last use.
      this.tiles.delete(key);
      this.tiles.set(key, tile);
      g.drawImage(tile.picture, tile.area.x, tile.area.y, TILE, TILE);
      lights.push(...tile.lights);
      shown++;
    });
    for (const key of this.tiles.keys()) if (this.tiles.size > shown + SPARE_TILES) this.tiles.delete(key);
    return lights;
  }

  /** Repaints around a cell that has changed. */
  forget(cell: Point): void {
    for (const [key, { area }] of this.tiles) if (overlap(area, grow({ ...cell, width: 1, height: 1 }, REACH))) this.tiles.delete(key);
  }

  private paint(area: Area): Tile {
    const g = newPen(TILE * this.scale, TILE * this.scale);
    g.scale(this.scale, this.scale);
    g.translate(-area.x, -area.y);
    const around = grow(area, REACH);
    const zones = this.land.zonesIn(grow(around, 1));
    paintGround(g, this.land, around, zones);
    const own = ({ x, y }: Light) => x >= area.x && y >= area.y && x < area.x + TILE && y < area.y + TILE;
    return { area, picture: g.canvas, lights: paintProps(g, this.land, around, zones).filter(own) };
  }
}
