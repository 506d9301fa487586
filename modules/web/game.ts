// What the page knows of the sample game beyond its schema, which is in messages/.
import type { Entity } from "@hotbay/client";
import { Fighter, Player, type Goods } from "./messages/index.js";

export const MAX_LINE = 300;
export const MAX_LETTER = 1000;
export const XP_PER_LEVEL = 100;
export const TALK_RANGE = 4;

export const isVillager = (e: Entity) => e.type === "villager";
export const isDead = (e: Entity) => Fighter.maxHealth(e) > 0 && Fighter.health(e) <= 0;

/** Whether combat would let the player attack an entity. */
export function isEnemy(self: Entity, other: Entity): boolean {
  if (Fighter.health(other) <= 0) return false;
  const [ours, theirs] = [Fighter.team(self), Fighter.team(other)];
  return ours && theirs ? ours !== theirs : other.kind !== self.kind;
}

export const capital = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);
export const nameOf = (e: Entity) => (e.kind === "player" ? e.name : capital(e.name || e.type));

/** A map's entries in the order of their keys. */
export const sorted = <K extends string | number, V>(map: ReadonlyMap<K, V>) => [...map].sort(([a], [b]) => (a < b ? -1 : 1));

/** What a player carries. */
export const bagOf = (e: Parameters<typeof Player.bag>[0]) => sorted(Player.bag(e));

/** Such as "12 gold, 2 × potion". */
export function inWords(goods: Partial<Goods> | undefined): string {
  const items = [...(goods?.items ?? [])].map(([item, count]) => `${count} × ${item}`);
  return [...(goods?.gold ? [`${goods.gold} gold`] : []), ...items].join(", ");
}
