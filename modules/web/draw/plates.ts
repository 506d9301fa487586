// What is written over the world, and stays bright at night.
import type { Entity, Point, Zone } from "@hotbay/client";
import { isEnemy, isVillager, nameOf } from "../game.js";
import { Fighter, Player } from "../messages/index.js";
import { heightOf } from "./figures.js";
import { centre } from "./land.js";
import { box, glow, label, oval, ring, TEAMS, type Pen } from "./shapes.js";

const MELEE_CELLS = 3;
const MARKS: Partial<Record<string, [sign: string, colour: string]>> = { offer: ["!", "#f4c463"], ready: ["?", "#8fe08a"], talk: ["…", "#9fd4ff"] };

export const isGate = ({ kind }: Zone) => kind === "warp" || kind === "exit";

/** Draws a name, health and a quest's mark, and returns the height that is free above them. */
export function drawPlate(g: Pen, e: Entity, { x, y }: Point, self: Entity, seconds: number): number {
  let top = y - heightOf(e) + 0.1;
  if (e.kind === "object") return top;
  const [health, most, enemy] = [Fighter.health(e), Fighter.maxHealth(e), isEnemy(self, e)];
  if (most > 0 && (enemy || health < most)) {
    const half = e.type === "boss" ? 0.9 : 0.45;
    box(g, "#13202bd9", x - half - 0.04, top - 0.1, 2 * half + 0.08, 0.19, 0.09);
    box(g, enemy ? "#ef6a5a" : "#7fd47a", x - half, top - 0.06, 2 * half * Math.min(1, Math.max(0, health / most)), 0.11, 0.05);
    top -= 0.22;
  }
  const comrade = Player.party(e) !== 0 && Player.party(e) === Player.party(self);
  const colour = enemy ? "#ffc2b8" : isVillager(e) ? "#ffe9b8" : comrade ? "#b6f2b0" : "#ffffff";
  const eye = self.pose();
  // In close combat, names would hide the fight.
  if (!enemy || e.kind === "player" || Math.hypot(eye.x - x, eye.y - y) > MELEE_CELLS) label(g, nameOf(e), x, top - 0.14, 0.32, colour);
  top -= 0.4;
  const mark = isVillager(e) && MARKS[Player.questMarks(self).get(e.name) ?? ""];
  if (!mark) return top;
  const bob = top - 0.3 + Math.sin(seconds * 3) * 0.06;
  oval(g, "#13202bd9", x, bob, 0.31);
  oval(g, mark[1], x, bob, 0.26);
  label(g, mark[0], x, bob + 0.02, 0.42, "#232838", "");
  return top - 0.7;
}

export function drawFootRing(g: Pen, e: Entity, { x, y }: Point, self: Entity, target: Entity | undefined): void {
  const colour = e === target ? (isEnemy(self, e) ? "#ff6b5a" : "#f4c463") : (TEAMS[Fighter.team(e)] ?? (e === self && "#ffffffb0"));
  const size = e.type === "boss" ? 1.8 : 1;
  if (colour) ring(g, colour, 0.06, x, y + 0.2, 0.52 * size, 0.24 * size);
}

export function drawGate(g: Pen, zone: Zone, seconds: number): void {
  const { x, y } = centre(zone);
  const [rx, ry] = [Math.max(0.6, zone.width / 2), Math.max(0.6, zone.height / 2)];
  glow(g, "#8fe6ff", x, y, Math.max(rx, ry) + 0.6, 0.7);
  for (let i = 0; i < 3; i++) {
    const t = (seconds * 0.4 + i / 3) % 1;
    g.globalAlpha = Math.sin(t * Math.PI);
    ring(g, "#f0fdff", 0.07, x, y, rx * (1.15 - t), ry * (1.15 - t));
  }
  g.globalAlpha = 1;
}

export function drawSign(g: Pen, zone: Zone): void {
  if (isGate(zone)) label(g, zone.name, centre(zone).x, zone.y - 0.45, 0.38, "#d8f6ff");
  else if (zone.kind === "dungeon") label(g, zone.name, centre(zone).x, zone.y + zone.height - 3.5, 0.38, "#ffe9b8");
}
