// What lies flat: grass, stone, and the zones that are surfaces.
import type { Zone } from "@hotbay/client";
import { centre, contains, eachCell, outline, type Area, type Land } from "./land.js";
import { box, chance, line, oval, pick, ring, TEAMS, type Pen } from "./shapes.js";

type Shades = readonly [string, ...string[]];

const PAVING = {
  meadow: { joint: "#bdb29a", stones: ["#ddd5c1", "#d8cfb9", "#e2dbc9", "#d4cab3"] },
  arena: { joint: "#c4ad83", stones: ["#d9c49a", "#d4be92", "#ddc9a1", "#d0b98d"] },
  dungeon: { joint: "#5c5560", stones: ["#837a80", "#7d747b", "#898086", "#797078"] },
} satisfies Record<string, { joint: string; stones: Shades }>;

const PETALS: Shades = ["#fff6e0", "#ffd866", "#f79ab4", "#c9a8f5"];

export function paintGround(g: Pen, land: Land, area: Area, zones: Zone[]): void {
  if (land.theme === "meadow") grass(g, area);
  else paving(g, area, PAVING[land.theme], 1);

  const waters: Path2D[] = [];
  // All verges come first, so that none cuts across another road.
  for (const zone of zones) if (zone.kind === "road") edge(g, zone, "#b5bd72", 0.55);
  for (const zone of zones) {
    const path = outline(zone);
    if (zone.kind === "road") {
      edge(g, zone, "#dcc596", 0.2);
      within(g, [path], () => dirt(g, area, "#dcc596"));
      for (const water of waters) within(g, [path, water], () => planks(g, area));
    } else if (zone.kind === "water") {
      pond(g, land, zone, area);
      waters.push(path);
    } else if (zone.kind === "plaza") {
      edge(g, zone, land.theme === "meadow" ? "#b0a68d" : "#a58b60", 0.22);
      within(g, [path], () => paving(g, area, PAVING.meadow, 0.5));
    } else if (zone.kind === "floor" && land.theme === "meadow") {
      edge(g, zone, "#9db068", 0.6);
      within(g, [path], () => dirt(g, area, "#b8ad85"));
    } else if (zone.kind === "flowers") {
      eachCell(area, (x, y) => contains(zone, x + 0.5, y + 0.5) && flowers(g, x, y));
    } else if (zone.kind === "shop") {
      rug(g, zone, "#b8574a");
    } else if (zone.kind === "base") {
      rug(g, zone, TEAMS[zone.name] ?? "#8c8fa3");
    }
  }
}

function within(g: Pen, paths: Path2D[], paint: () => void): void {
  g.save();
  for (const path of paths) g.clip(path, "evenodd");
  paint();
  g.restore();
}

function edge(g: Pen, zone: Zone, colour: string, width: number): void {
  g.strokeStyle = colour;
  g.lineWidth = zone.shape === "polyline" ? width + 1 : width;
  g.lineJoin = g.lineCap = "round";
  g.stroke(outline(zone));
}

function grass(g: Pen, area: Area): void {
  box(g, "#8dbb62", area.x, area.y, area.width, area.height);
  eachCell(area, (x, y) => {
    const luck = chance(x, y, 1);
    if (luck < 0.16) oval(g, luck < 0.08 ? "#a9d07326" : "#5f9c5420", x, y, 1 + chance(x, y, 2) * 1.6, 0.8 + chance(x, y, 3));
  });
  eachCell(area, (x, y) => {
    const [luck, px, py] = [chance(x, y, 4), x + chance(x, y, 5), y + chance(x, y, 6)];
    if (luck < 0.24) line(g, "#6da452", 0.045, px - 0.12, py - 0.13, px - 0.05, py, px, py - 0.19, px + 0.05, py, px + 0.13, py - 0.12);
    else if (luck < 0.27) oval(g, "#f6f3d5", px, py, 0.055);
  });
}

function dirt(g: Pen, area: Area, colour: string): void {
  box(g, colour, area.x, area.y, area.width, area.height);
  eachCell(area, (x, y) => {
    const luck = chance(x, y, 7);
    if (luck < 0.6) oval(g, luck < 0.35 ? "#8a6f4530" : "#ffffff38", x + chance(x, y, 8), y + chance(x, y, 9), 0.07 + luck * 0.14, 0.05 + luck * 0.05);
  });
}

function planks(g: Pen, area: Area): void {
  box(g, "#7a5637", area.x, area.y, area.width, area.height);
  for (let x = area.x; x < area.x + area.width; x += 0.5) box(g, pick(["#b98a58", "#b08050", "#c19361"], chance(x * 2, 0)), x, area.y, 0.44, area.height);
}

function paving(g: Pen, area: Area, { joint, stones }: { joint: string; stones: Shades }, size: number): void {
  box(g, joint, area.x, area.y, area.width, area.height);
  const length = size * 1.5;
  eachCell({ x: area.x / length, y: area.y / size, width: area.width / length, height: area.height / size }, (column, row) => {
    box(g, pick(stones, chance(column, row, 10)), (column + (row & 1) / 2) * length, row * size, length - 0.045, size - 0.045, 0.09);
  });
}

function pond(g: Pen, land: Land, zone: Zone, area: Area): void {
  const isFountain = zone.name === "Fountain";
  edge(g, zone, isFountain || land.theme !== "meadow" ? "#8f93a0" : "#d5cf9a", 0.5);
  within(g, [outline(zone)], () => {
    box(g, "#4aa5cc", area.x, area.y, area.width, area.height);
    edge(g, zone, "#5cb6d6", 1.3);
    edge(g, zone, "#8ad3e3", 0.35);
    eachCell(area, (x, y) => {
      const [luck, px, py] = [chance(x, y, 11), x + chance(x, y, 12), y + chance(x, y, 13)];
      if (luck < 0.3) line(g, "#ffffff59", 0.05, px - 0.25, py, px - 0.08, py - 0.05, px + 0.08, py, px + 0.25, py - 0.05);
      else if (luck < 0.36 && land.theme === "meadow" && !isFountain) oval(g, "#5fae6b", px, py, 0.22, 0.15);
    });
  });
  if (!isFountain) return;
  const { x, y } = centre(zone);
  edge(g, zone, "#eceae2", 0.24);
  ring(g, "#ffffff70", 0.05, x, y + 0.1, 0.8, 0.6);
  box(g, "#b9bac0", x - 0.17, y - 0.45, 0.34, 0.65, 0.12);
  oval(g, "#eceae2", x, y - 0.45, 0.55, 0.3);
  oval(g, "#8ad3e3", x, y - 0.48, 0.42, 0.2);
  line(g, "#e9fbff", 0.09, x, y - 0.5, x, y - 1.05);
  for (const side of [-1, 1]) line(g, "#e9fbffcc", 0.06, x, y - 1.05, x + side * 0.18, y - 1.12, x + side * 0.33, y - 0.95, x + side * 0.38, y - 0.7);
}

function flowers(g: Pen, x: number, y: number): void {
  for (let i = 0; i < 3; i++) {
    const [px, py] = [x + chance(x, y, 20 + i), y + chance(x, y, 30 + i)];
    oval(g, "#5f9c54", px, py + 0.1, 0.13, 0.06);
    oval(g, pick(PETALS, chance(x, y, 40 + i)), px, py, 0.095);
    oval(g, "#e9a23b", px, py, 0.035);
  }
}

function rug(g: Pen, { x, y, width, height }: Zone, colour: string): void {
  if (width < 1 || height < 1) return;
  box(g, colour, x + 0.1, y + 0.1, width - 0.2, height - 0.2, 0.2);
  g.setLineDash([0.22, 0.16]);
  g.strokeStyle = "#fff3d6aa";
  g.lineWidth = 0.06;
  g.strokeRect(x + 0.35, y + 0.35, width - 0.7, height - 0.7);
  g.setLineDash([]);
}
