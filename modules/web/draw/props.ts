// What stands on the ground: trees, walls, houses and the cave.
import type { Zone } from "@hotbay/client";
import { centre, contains, eachCell, type Area, type Land } from "./land.js";
import { box, chance, label, line, oval, pick, polygon, SHADOW, TEAMS, textWidth, type Pen } from "./shapes.js";

/** Something that shines in the dark. */
export interface Light {
  readonly x: number;
  readonly y: number;
  readonly radius: number;
  readonly colour: string;
}

const LAMP = "#ffb562";
const TIMBER = "#7b5a3e";
const STONE = {
  dungeon: { depths: "#232236", cap: "#a5a3b5", seam: "#7b7990", face: "#5d5a72", joint: "#3b3950" },
  arena: { depths: "#4d5560", cap: "#b4b9c0", seam: "#8d939e", face: "#7b818f", joint: "#5a606e" },
};

export function paintProps(g: Pen, land: Land, area: Area, zones: Zone[]): Light[] {
  const lights: Light[] = [];
  const covering = zones.filter(({ kind }) => kind === "water" || kind === "house");
  const caves = zones.filter(({ kind }) => kind === "dungeon");
  const solid = (x: number, y: number) => land.blocked(x, y) && !covering.some((zone) => contains(zone, x + 0.5, y + 0.5));
  const { theme } = land;

  if (theme === "meadow") {
    const inWood = (x: number, y: number) => solid(x, y + 1) && solid(x, y - 1) && solid(x - 1, y) && solid(x + 1, y);
    eachCell(area, (x, y) => solid(x, y) && (inWood(x, y) ? oval(g, "#2b5c44", x + 0.5, y + 0.5, 0.95) : oval(g, SHADOW, x + 0.68, y + 0.85, 0.68, 0.36)));
    eachCell(area, (x, y) => solid(x, y) && !(inWood(x, y) && chance(x, y, 50) < 0.4) && tree(g, x, y, inWood(x, y)));
  } else {
    eachCell(area, (x, y) => solid(x, y) && !solid(x, y + 1) && box(g, SHADOW, x, y + 1, 1, 0.3));
    eachCell(area, (x, y) => solid(x, y) && !solid(x + 1, y) && box(g, SHADOW, x + 1, y, 0.22, 1));
    eachCell(area, (x, y) => solid(x, y) && wall(g, x, y, STONE[theme], solid));
    eachCell(area, (x, y) => theme === "dungeon" && solid(x, y) && !solid(x, y + 1) && (x + y * 2) % 5 === 0 && lights.push(torch(g, x + 0.5, y + 0.6)));
  }
  for (const zone of zones) {
    if (zone.kind === "house" && zone.width >= 2 && zone.height >= 2) lights.push(...house(g, land, zone));
    else if (zone.kind === "base") for (const y of [zone.y + 0.4, zone.y + zone.height]) banner(g, centre(zone).x, y, TEAMS[zone.name] ?? "#8c8fa3");
  }
  for (const zone of caves) lights.push(...cave(g, zone));
  return lights;
}

function tree(g: Pen, column: number, row: number, deep: boolean): void {
  const x = column + 0.5 + (chance(column, row, 51) - 0.5) * (deep ? 0.6 : 0.25);
  const y = row + 0.85 + (chance(column, row, 52) - 0.5) * (deep ? 0.5 : 0.15);
  const r = (deep ? 0.68 : 0.55) + chance(column, row, 53) * 0.16;
  box(g, "#6e4f36", x - 0.1, y - 0.5, 0.2, 0.52, 0.06);
  // Pines grow in stands.
  if (chance(column >> 2, row >> 2, 54) * 0.6 + chance(column, row, 55) * 0.4 < 0.4) {
    for (let tier = 0; tier < 3; tier++) {
      const [half, foot] = [r * (1 - tier * 0.24), y - 0.25 - tier * r * 0.62];
      polygon(g, "#2a6a52", x - half, foot, x, foot + 0.1, x + half, foot, x, foot - r * 1.1);
      polygon(g, "#3b8562", x - half, foot, x, foot + 0.1, x, foot - r * 1.1);
    }
    return;
  }
  const luck = chance(column, row, 56);
  const [dark, middle, light] = luck > 0.96 ? ["#b9772f", "#d99a3f", "#ecb95a"] : pick([["#37794b", "#4a9455", "#66ad61"], ["#3f8048", "#579e52", "#77b862"]], luck);
  const top = y - 0.3 - r * 0.8;
  for (const [dx, dy] of [[-0.48, 0.25], [0.5, 0.25], [0, 0.36], [0.2, -0.25]] as const) oval(g, dark, x + dx * r, top + dy * r, r * 0.6);
  for (const [dx, dy] of [[-0.52, 0.05], [0.36, 0], [-0.05, -0.42]] as const) oval(g, middle, x + dx * r, top + dy * r, r * 0.56);
  for (const [dx, dy] of [[-0.58, -0.12], [-0.16, -0.58]] as const) oval(g, light, x + dx * r, top + dy * r, r * 0.3, r * 0.24);
}

function wall(g: Pen, x: number, y: number, stone: (typeof STONE)["arena"], solid: (x: number, y: number) => boolean): void {
  const front = !solid(x, y + 1);
  const depth = front ? 0.35 : 1;
  const exposed = [-1, 0, 1].some((dy) => [-1, 0, 1].some((dx) => !solid(x + dx, y + dy)));
  box(g, exposed ? stone.seam : stone.depths, x, y, 1, 1);
  if (exposed) box(g, stone.cap, x + 0.04, y + 0.04, 0.92, depth - 0.08, 0.08);
  else if (chance(x, y, 57) < 0.3) box(g, "#ffffff09", x + 0.15, y + 0.2, 0.7, 0.4, 0.1);
  if (!front) return;
  box(g, stone.joint, x, y + depth, 1, 1 - depth);
  for (const [left, top, width] of [[0.02, 0.04, 0.46], [0.52, 0.04, 0.46], [0, 0.35, 0.23], [0.27, 0.35, 0.46], [0.77, 0.35, 0.23]] as const) {
    box(g, stone.face, x + left, y + depth + top, width, 0.27, 0.03);
  }
}

function torch(g: Pen, x: number, y: number): Light {
  line(g, TIMBER, 0.09, x, y, x, y + 0.28);
  oval(g, "#ff9b3d", x, y - 0.1, 0.13, 0.2);
  oval(g, "#ffe9a3", x, y - 0.05, 0.065, 0.11);
  return { x, y: y + 0.4, radius: 4.4, colour: LAMP };
}

function banner(g: Pen, x: number, y: number, colour: string): void {
  oval(g, SHADOW, x + 0.1, y, 0.28, 0.12);
  line(g, TIMBER, 0.09, x, y, x, y - 1.7);
  polygon(g, colour, x, y - 1.65, x + 1, y - 1.55, x + 0.72, y - 1.3, x + 1, y - 1.02, x, y - 0.95);
  oval(g, "#f4c463", x, y - 1.74, 0.09);
}

function house(g: Pen, land: Land, { name, x, y, width, height }: Zone): Light[] {
  const [dark, roof, ridge] = pick([["#a34a3a", "#c45f48", "#d9785c"], ["#46648a", "#587ca6", "#7095bd"], ["#96703a", "#c09649", "#d4ae62"]], chance(x, y, 60));
  const [right, foot] = [x + width, y + height];
  const eaves = foot - Math.min(1.8, height * 0.5);
  const lights: Light[] = [];
  let door = x + width / 2;
  for (let column = Math.ceil(x); column + 1 <= right; column++) if (!land.blocked(column, foot - 0.5)) door = column + 0.5;

  box(g, SHADOW, x + 0.3, y + 0.4, width + 0.25, height - 0.1, 0.3);
  box(g, "#f3e6c8", x, eaves, width, foot - eaves);
  box(g, "#aaa08d", x, foot - 0.25, width, 0.25);
  for (const post of [x, right - 0.16]) box(g, TIMBER, post, eaves, 0.16, foot - eaves);
  for (const side of [-1, 1]) {
    for (let at = door + side * 1.25; at > x + 0.45 && at < right - 0.45; at += side * 1.3) {
      box(g, TIMBER, at - 0.3, foot - 1.16, 0.6, 0.64, 0.07);
      box(g, "#ffe4a0", at - 0.23, foot - 1.09, 0.46, 0.5, 0.04);
      box(g, TIMBER, at - 0.02, foot - 1.1, 0.04, 0.52);
      box(g, "#5f9c54", at - 0.34, foot - 0.55, 0.68, 0.13, 0.06);
      lights.push({ x: at, y: foot - 0.6, radius: 2.2, colour: LAMP });
    }
  }
  box(g, "#5a3f2b", door - 0.43, foot - 1.2, 0.86, 1.2, 0.12);
  box(g, "#94673f", door - 0.34, foot - 1.11, 0.68, 1.11, 0.1);
  oval(g, "#f4c463", door + 0.2, foot - 0.52, 0.05);

  const [top, inset] = [y - 0.35, Math.min(0.5, width / 8)];
  box(g, SHADOW, x, eaves, width, 0.28);
  polygon(g, dark, x - 0.28, eaves + 0.1, right + 0.28, eaves + 0.1, right - inset, top, x + inset, top);
  const rows = Math.min(24, Math.round((eaves - top) / 0.42));
  for (let row = 0; row < rows; row++) {
    const indent = (inset + 0.28) * (1 - (row + 0.5) / rows) - 0.25;
    const span = width - 2 * indent;
    const tiles = Math.min(60, Math.round(span / 0.55) + (row & 1));
    for (let tile = 0; tile < tiles; tile++) {
      const shade = chance(tile, row, 61) < 0.22 ? ridge : roof;
      box(g, shade, x + indent + (tile * span) / tiles + 0.015, top + (row * (eaves - top)) / rows, span / tiles - 0.03, (eaves - top) / rows - 0.05, 0.08);
    }
  }
  box(g, ridge, x + inset - 0.08, top - 0.1, width - 2 * inset + 0.16, 0.22, 0.1);
  box(g, "#9a9488", right - 1.5, top - 0.4, 0.5, 1, 0.04);
  box(g, "#bdb7aa", right - 1.57, top - 0.5, 0.64, 0.22, 0.05);
  if (name) {
    const half = textWidth(g, name, 0.32) / 2 + 0.22;
    box(g, "#4a3423", door - half, eaves - 0.2, 2 * half, 0.56, 0.1);
    label(g, name, door, eaves + 0.09, 0.32, "#ffe9b8", "");
  }
  return lights;
}

function cave(g: Pen, zone: Zone): Light[] {
  const { x } = centre(zone);
  const y = zone.y + zone.height;
  oval(g, SHADOW, x + 0.4, y - 0.45, 2.6, 0.55);
  polygon(g, "#6d7283", x - 2.3, y - 0.1, x - 2, y - 1.7, x - 1, y - 2.9, x + 0.6, y - 3.1, x + 1.8, y - 2.1, x + 2.3, y - 0.1);
  polygon(g, "#8b90a0", x - 2.3, y - 0.1, x - 2, y - 1.7, x - 1, y - 2.9, x + 0.6, y - 3.1, x - 0.1, y - 2.1, x - 1.3, y - 1.4);
  polygon(g, "#14131f", x - 1, y - 0.1, x - 0.9, y - 1.3, x - 0.4, y - 1.9, x + 0.4, y - 1.9, x + 0.9, y - 1.3, x + 1, y - 0.1);
  return [torch(g, x - 1.4, y - 1.1), torch(g, x + 1.4, y - 1.1)];
}
