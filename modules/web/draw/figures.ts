// Players, villagers, monsters and objects. Each is drawn with its feet at (0, 0), facing right.
import type { Entity, Pose } from "@hotbay/client";
import { isDead, isVillager } from "../game.js";
import { Fighter } from "../messages/index.js";
import { box, chanceOf, glow, line, oval, pick, polygon, SHADOW, TEAMS, type Pen } from "./shapes.js";

interface Stance {
  /** From -1 to 1 while walking, and else 0. */
  readonly stride: number;
  /** From 0 to 1 and back during a blow. */
  readonly swing: number;
  readonly seconds: number;
}

const INK = "#232838";
const BONE = "#ece6d4";

/** How far a figure reaches above its feet, in cells. */
export function heightOf(e: Entity): number {
  return e.type === "boss" ? 2.5 : e.type === "wolf" || e.type === "boar" ? 1.05 : 1.4;
}

export function colourOf(e: Entity): string {
  return TEAMS[Fighter.team(e)] ?? pick(["#4f86d9", "#d9694f", "#8c68cf", "#2fa39a", "#d9a03a", "#cf5f96", "#51629e"], chanceOf(e.name));
}

export function drawFigure(g: Pen, e: Entity, pose: Pose, seconds: number, blow?: { swing: number; direction: number }): void {
  const stance = { stride: pose.moving ? Math.sin(seconds * 13 + Number(e.id) % 7) : 0, swing: blow?.swing ?? 0, seconds };
  const facing = blow?.direction ?? pose.facing;
  const size = e.type === "boss" ? 1.8 : 1;
  g.save();
  g.translate(pose.x, pose.y);
  if (e.type === "door") {
    door(g);
  } else {
    g.translate(Math.cos(facing) * stance.swing * 0.3, Math.sin(facing) * stance.swing * 0.3 + 0.2);
    oval(g, SHADOW, 0.04, 0, 0.4 * size, 0.16 * size);
    g.scale(Math.cos(facing) < -0.05 ? -size : size, size);
    g.translate(0, -Math.abs(stance.stride) * 0.06);
    body(g, e, stance);
  }
  g.restore();
}

function body(g: Pen, e: Entity, stance: Stance): void {
  if (isDead(e)) gravestone(g);
  else if (e.kind === "player" || isVillager(e)) person(g, e, stance);
  else if (e.type === "wolf") wolf(g, stance);
  else if (e.type === "boar") boar(g, stance);
  else if (e.type === "wraith") wraith(g, stance);
  else if (e.type === "skeleton" || e.type === "boss") skeleton(g, stance, e.type === "boss");
  else if (e.kind === "object") chest(g);
  else slime(g, e, stance);
}

function eyes(g: Pen, y: number, colour = INK, size = 0.035): void {
  for (const x of [0, 0.15]) oval(g, colour, x, y, size, size * 1.35);
}

function sword(g: Pen, { swing, stride }: Stance, blade: string): void {
  g.save();
  g.translate(0.28, -0.38);
  g.rotate(0.45 + swing * 1.4 + stride * 0.12);
  polygon(g, blade, -0.045, -0.08, -0.045, -0.55, 0, -0.65, 0.045, -0.55, 0.045, -0.08);
  line(g, "#b8873c", 0.06, -0.11, -0.08, 0.11, -0.08);
  line(g, "#6e4f36", 0.06, 0, -0.05, 0, 0.09);
  g.restore();
}

function person(g: Pen, e: Entity, stance: Stance): void {
  const skin = pick(["#f6d3b0", "#e8b88c", "#c48b5f", "#96623f"], chanceOf(e.name, 1));
  const hair = pick(["#4a3226", "#2b2733", "#c98a3c", "#9c4a2b", "#ddd6c8"], chanceOf(e.name, 2));
  const cloth = colourOf(e);
  for (const side of [-1, 1]) line(g, "#3d3a4a", 0.15, side * 0.1, -0.28, side * (0.1 + stance.stride * 0.13), -0.06);
  if (isVillager(e)) {
    polygon(g, cloth, -0.2, -0.7, 0.2, -0.7, 0.31, -0.08, -0.31, -0.08);
    box(g, "#f3e6c8", -0.12, -0.52, 0.3, 0.4, 0.06);
  } else {
    box(g, cloth, -0.24, -0.7, 0.48, 0.5, 0.15);
    box(g, "#00000040", -0.24, -0.38, 0.48, 0.07);
    sword(g, stance, "#eef2f7");
  }
  for (const side of [-1, 1]) oval(g, skin, side * 0.27, -0.4 + (side < 0 ? stance.stride * 0.05 : 0), 0.075);
  oval(g, hair, -0.02, -0.94, 0.29, 0.27);
  oval(g, skin, 0.04, -0.86, 0.23, 0.21);
  oval(g, hair, 0.02, -1.06, 0.25, 0.11, 0.15);
  eyes(g, -0.86);
  if (!isVillager(e)) return;
  oval(g, "#d9b465", 0, -1.08, 0.42, 0.11);
  box(g, "#e8c879", -0.2, -1.3, 0.4, 0.24, 0.11);
}

function legs(g: Pen, colour: string, stride: number): void {
  for (const [x, side] of [[-0.3, 1], [-0.17, -1], [0.14, -1], [0.26, 1]] as const) line(g, colour, 0.1, x, -0.28, x + side * stride * 0.1, -0.04);
}

function wolf(g: Pen, { stride, seconds }: Stance): void {
  legs(g, "#5b6272", stride);
  line(g, "#6f7788", 0.16, -0.38, -0.45, -0.62, -0.6 + Math.sin(seconds * 5) * 0.05);
  oval(g, "#828b9c", -0.02, -0.4, 0.43, 0.21);
  oval(g, "#c9ced8", 0.24, -0.36, 0.17, 0.15);
  polygon(g, "#5b6272", 0.22, -0.68, 0.27, -0.95, 0.42, -0.72);
  oval(g, "#929bac", 0.38, -0.58, 0.2, 0.18);
  polygon(g, "#c9ced8", 0.44, -0.62, 0.74, -0.53, 0.7, -0.44, 0.4, -0.42);
  oval(g, INK, 0.73, -0.51, 0.04);
  oval(g, "#ffd34d", 0.44, -0.63, 0.04);
}

function boar(g: Pen, { stride }: Stance): void {
  legs(g, "#4c3628", stride);
  polygon(g, "#4c3628", -0.35, -0.62, -0.22, -0.82, -0.1, -0.72, 0.02, -0.87, 0.13, -0.73, 0.28, -0.83, 0.34, -0.55);
  oval(g, "#82593c", 0, -0.43, 0.48, 0.3);
  oval(g, "#956a48", 0.36, -0.4, 0.24, 0.22);
  oval(g, "#dc9f8a", 0.59, -0.35, 0.08, 0.11);
  line(g, BONE, 0.055, 0.44, -0.27, 0.52, -0.33, 0.52, -0.47);
  oval(g, INK, 0.39, -0.49, 0.035);
}

function wraith(g: Pen, { seconds }: Stance): void {
  const wave = Math.sin(seconds * 4) * 0.06;
  g.translate(0, wave - 0.1);
  glow(g, "#9d8cff", 0, -0.65, 0.9, 0.45);
  polygon(g, "#bfb5f7d9", -0.3, -0.85, 0.3, -0.85, 0.36, -0.1 + wave, 0.17, -0.25, 0, -0.03 - wave, -0.18, -0.25, -0.42, -0.08 + wave);
  oval(g, "#d3ccff", 0, -0.86, 0.31);
  oval(g, "#2a2250", 0.07, -0.84, 0.2, 0.19);
  eyes(g, -0.85, "#8ff7ff", 0.04);
}

function skeleton(g: Pen, stance: Stance, king: boolean): void {
  if (king) polygon(g, "#8c2f4b", -0.24, -0.72, 0.24, -0.72, 0.33, -0.04, -0.44, -0.04);
  for (const side of [-1, 1]) line(g, BONE, 0.075, 0, -0.3, side * 0.1, -0.24, side * (0.11 + stance.stride * 0.13), -0.03);
  line(g, BONE, 0.07, 0, -0.7, 0, -0.3);
  for (const [y, half] of [[-0.61, 0.19], [-0.5, 0.16], [-0.39, 0.11]] as const) line(g, BONE, 0.06, -half, y, half, y);
  line(g, BONE, 0.06, 0.19, -0.61, 0.28, -0.4);
  sword(g, stance, king ? "#ff9d7a" : "#a9a391");
  oval(g, BONE, 0.03, -0.93, 0.24, 0.22);
  box(g, BONE, -0.07, -0.8, 0.26, 0.13, 0.04);
  eyes(g, -0.91, king ? "#e0332b" : INK, 0.052);
  if (king) polygon(g, "#f4c463", -0.19, -1.05, -0.23, -1.34, -0.08, -1.2, 0.03, -1.38, 0.14, -1.2, 0.29, -1.34, 0.25, -1.05);
}

/** Stands for any NPC that the page does not know, in a colour of its type. */
function slime(g: Pen, e: Entity, { seconds }: Stance): void {
  const squash = Math.sin(seconds * 6) * 0.03;
  oval(g, `hsl(${Math.round(chanceOf(e.type) * 360)} 55% 58%)`, 0, -0.33 + squash, 0.42 + squash, 0.36 - squash);
  oval(g, "#ffffff66", -0.15, -0.5, 0.12, 0.07, -0.5);
  eyes(g, -0.36);
}

function chest(g: Pen): void {
  box(g, "#94673f", -0.36, -0.56, 0.72, 0.56, 0.1);
  box(g, "#5a3f2b", -0.36, -0.36, 0.72, 0.06);
  box(g, "#f4c463", -0.07, -0.41, 0.14, 0.18, 0.03);
}

function gravestone(g: Pen): void {
  box(g, "#aab0bd", -0.27, -0.75, 0.54, 0.75, 0.18);
  line(g, "#6d7283", 0.06, 0, -0.58, 0, -0.22);
  line(g, "#6d7283", 0.06, -0.12, -0.46, 0.12, -0.46);
}

function door(g: Pen): void {
  box(g, "#3a281b", -0.42, -0.8, 0.84, 1.3);
  for (const x of [-0.38, -0.12, 0.14]) box(g, "#a8743f", x, -0.76, 0.23, 1.22, 0.03);
  for (const y of [-0.55, 0.15]) {
    box(g, "#4b5062", -0.42, y, 0.84, 0.14);
    for (const x of [-0.26, 0, 0.26]) oval(g, "#c9ced8", x, y + 0.07, 0.035);
  }
}
