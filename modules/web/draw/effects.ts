import type { Entity, Int, Point } from "@hotbay/client";
import type { App } from "../app.js";
import { inWords } from "../game.js";
import { Heard, Looted, Struck } from "../messages/index.js";
import { heightOf } from "./figures.js";
import { box, chance, label, oval, polygon, ring, textWidth, TURN, type Pen } from "./shapes.js";

const MAX_EFFECTS = 120;
const BLOW_MS = 240;
const BUBBLE_MS = 5000;
const BUBBLE_LETTERS = 48;

interface Effect {
  readonly start: number;
  readonly ms: number;
  /** `t` runs from 0 to 1. */
  draw(g: Pen, t: number): void;
}

/** What passes: blows, numbers, speech, and the mark of a click. */
export class Effects {
  private effects: Effect[] = [];
  private readonly blows = new WeakMap<Entity, { start: number; direction: number }>();
  private readonly bubbles = new WeakMap<Entity, { start: number; text: string }>();
  /** A killing blow is told in the tick in which its victim leaves the view, and may come after that. */
  private lastLeft = new Map<Int, Entity>();

  constructor(app: App) {
    const { client, world } = app;
    const find = (id: Int) => world.entities.get(id) ?? this.lastLeft.get(id);
    world.on("leave", (entity) => {
      if (this.lastLeft.size >= MAX_EFFECTS) this.lastLeft = new Map();
      this.lastLeft.set(entity.id, entity);
    });
    world.on("reset", () => {
      this.effects = [];
      this.lastLeft.clear();
    });
    world.on("attribute", ({ entity, name, value, previous }) => {
      if (name === "level" && Number(value) > Number(previous)) this.float(entity, "Level up!", "#ffe08a", 2000);
    });
    client.onMessage(Struck, (hit) => {
      const [attacker, victim] = [find(hit.attacker), find(hit.victim)];
      if (!victim) return;
      const at = victim.pose();
      this.float(victim, `−${hit.damage}`, victim === app.self ? "#ff8273" : "#fff3c4", 900);
      this.burst(at, hit.health > 0 ? 0.55 : 1.2);
      if (!attacker) return;
      const from = attacker.pose();
      this.blows.set(attacker, { start: performance.now(), direction: Math.atan2(at.y - from.y, at.x - from.x) });
    });
    client.onMessage(Looted, ({ goods }) => app.self && this.float(app.self, `+ ${inWords(goods)}`, "#ffe08a", 2000));
    client.onMessage(Heard, ({ entity, text }) => {
      const [speaker, letters] = [world.entities.get(entity), Array.from(text)];
      const short = letters.length > BUBBLE_LETTERS ? `${letters.slice(0, BUBBLE_LETTERS - 1).join("")}…` : text;
      if (speaker) this.bubbles.set(speaker, { start: performance.now(), text: short });
    });
  }

  markGoal({ x, y }: Point): void {
    this.add(600, (g, t) => ring(g, "#ffffff", 0.07, x, y, 0.55 - t * 0.35, 0.3 - t * 0.19));
  }

  blowOf(entity: Entity, now: number): { swing: number; direction: number } | undefined {
    const blow = this.blows.get(entity);
    if (!blow || now - blow.start > 3 * BLOW_MS) return undefined;
    return { swing: Math.sin(Math.min(1, (now - blow.start) / BLOW_MS) * Math.PI), direction: blow.direction };
  }

  drawBubble(g: Pen, entity: Entity, x: number, y: number, now: number): void {
    const bubble = this.bubbles.get(entity);
    if (!bubble || now - bubble.start > BUBBLE_MS) return;
    const half = textWidth(g, bubble.text, 0.34) / 2 + 0.25;
    box(g, "#fffdf5", x - half, y - 0.8, 2 * half, 0.64, 0.24);
    polygon(g, "#fffdf5", x - 0.14, y - 0.18, x + 0.14, y - 0.18, x, y);
    label(g, bubble.text, x, y - 0.47, 0.34, "#232838", "");
  }

  draw(g: Pen, now: number): void {
    this.effects = this.effects.filter(({ start, ms }) => now < start + ms);
    for (const effect of this.effects) {
      const t = Math.max(0, now - effect.start) / effect.ms;
      g.globalAlpha = Math.min(1, 2.5 * (1 - t));
      effect.draw(g, t);
    }
    g.globalAlpha = 1;
  }

  private add(ms: number, draw: Effect["draw"]): void {
    if (this.effects.push({ start: performance.now(), ms, draw }) > MAX_EFFECTS) this.effects.shift();
  }

  private float(over: Entity, text: string, colour: string, ms: number): void {
    const { x, y } = over.pose();
    // Texts that start together are set apart.
    const lift = heightOf(over) + 0.5 + 0.45 * this.effects.filter((other) => other.ms === ms && performance.now() - other.start < 200).length;
    const drift = (Math.random() - 0.5) * 1.6;
    this.add(ms, (g, t) => label(g, text, x + drift * (0.4 + t), y - lift - t, 0.44, colour));
  }

  private burst({ x, y }: Point, radius: number): void {
    this.add(420, (g, t) => {
      for (let i = 0; i < 8; i++) {
        const angle = (i + chance(x * 16, y * 16, i)) * (TURN / 8);
        oval(g, "#fff3c4", x + Math.cos(angle) * radius * t, y - 0.4 + Math.sin(angle) * radius * t, 0.13 * radius * (1.2 - t));
      }
    });
  }
}
