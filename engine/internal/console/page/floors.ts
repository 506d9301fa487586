import type { Mesh, Point } from "./types.js";

/** How many shades of height a mesh is drawn in. */
const BANDS = 8;

/** The triangles of about one height, and those of their edges at which the ground ends. */
interface Band {
  readonly ground: Path2D;
  readonly walls: Path2D;
}

/** A navigation mesh from above. Higher ground is darker, and lets what is under it show through. */
export class Floors {
  private readonly bands: Band[] = Array.from({ length: BANDS }, () => ({ ground: new Path2D(), walls: new Path2D() }));
  /** Where each polygon's triangles start in the mesh's list. */
  private readonly polygons = new Map<number, number[]>();

  constructor(private readonly mesh: Mesh) {
    const heights = mesh.vertices.filter((_, i) => i % 3 === 2);
    const low = heights.reduce((a, b) => Math.min(a, b));
    const range = heights.reduce((a, b) => Math.max(a, b)) - low || 1;
    for (let t = 0; t < mesh.triangles.length; t += 7) {
      const [a = 0, b = 0, c = 0, , , , polygon = 0] = mesh.triangles.slice(t, t + 7);
      const height = ((heights[a] ?? 0) + (heights[b] ?? 0) + (heights[c] ?? 0)) / 3;
      const band = this.bands[Math.round(((height - low) / range) * (BANDS - 1))];
      if (band) this.add(band, t);
      this.polygons.set(polygon, [...(this.polygons.get(polygon) ?? []), t]);
    }
  }

  /** `g` must be set to the map's coordinates, in which a pixel is `pixel` wide. */
  draw(g: CanvasRenderingContext2D, pixel: number, shut: readonly number[], colour: (name: string) => string): void {
    g.lineWidth = pixel;
    g.strokeStyle = colour("wall");
    this.bands.forEach(({ ground, walls }, i) => {
      fill(g, ground, colour("floor"), 0.75);
      fill(g, ground, colour("wall"), 0.08 + (0.4 * i) / BANDS);
      g.stroke(walls);
    });
    const doors = new Path2D();
    for (const polygon of shut) for (const t of this.polygons.get(polygon) ?? []) this.outline(doors, t);
    fill(g, doors, colour("warn"), 1);
  }

  private corner(t: number, i: number): Point {
    const vertex = 3 * (this.mesh.triangles[t + (i % 3)] ?? 0);
    return [this.mesh.vertices[vertex] ?? 0, this.mesh.vertices[vertex + 1] ?? 0];
  }

  private outline(path: Path2D, t: number): void {
    path.moveTo(...this.corner(t, 0));
    for (const i of [1, 2, 3]) path.lineTo(...this.corner(t, i));
  }

  private add({ ground, walls }: Band, t: number): void {
    this.outline(ground, t);
    for (const i of [0, 1, 2]) {
      if (this.mesh.triangles[t + 3 + i] !== -1) continue;
      walls.moveTo(...this.corner(t, i));
      walls.lineTo(...this.corner(t, i + 1));
    }
  }
}

function fill(g: CanvasRenderingContext2D, path: Path2D, colour: string, alpha: number): void {
  g.fillStyle = colour;
  g.globalAlpha = alpha;
  g.fill(path);
  g.globalAlpha = 1;
}
