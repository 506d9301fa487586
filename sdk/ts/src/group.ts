import { narrow, type Int } from "./bytes.js";
import type { Entity } from "./entity.js";
import type { Value } from "./view.js";

/** A member of a group who is online, with the attributes that the group shares. Generated readers take it. */
export type Member = Pick<Entity, "player" | "name" | "attributes" | "get" | "entries" | "number" | "text" | "json">;

/** A copy of what the player is told of a group that they are in. */
export interface Group {
  readonly name: string;
  /** The one that keeps it. */
  readonly scene: string;
  readonly values: ReadonlyMap<string, Value>;
  /** By player ID. */
  readonly online: ReadonlyMap<Int, Member>;
}

const GROUP = /^\$group:([^:]*):(.*)$/s;
const VALUE = "value:";
const ONLINE = /^online:(\d+)$/;
const SHARED = /^shared:(\d+):([^\0]*)\0(.*)$/s;

const compare = (a: string, b: string) => Number(a > b) - Number(a < b);

/** Finds the groups among a player's attributes. */
export function readGroups(self: Entity, newMember: (player: Int, name: string) => Entity): Group[] {
  const groups: Group[] = [];
  for (const attribute of self.attributes.keys()) {
    const [, scene, name] = GROUP.exec(attribute) ?? [];
    if (scene === undefined || name === undefined) continue;
    const values = new Map<string, Value>();
    const online = new Map<Int, Entity>();
    for (const [key, value] of self.entries(attribute)) {
      if (key.startsWith(VALUE)) values.set(key.slice(VALUE.length), value);
      const digits = ONLINE.exec(key)?.[1];
      if (digits === undefined) continue;
      const player = narrow(BigInt(digits));
      online.set(player, newMember(player, self.text(attribute, key)));
    }
    for (const [key, value] of self.entries(attribute)) {
      const [, digits, shared = "", entry = ""] = SHARED.exec(key) ?? [];
      if (digits !== undefined) online.get(narrow(BigInt(digits)))?.setAttribute(shared, entry, value);
    }
    groups.push({ name, scene, values, online });
  }
  return groups.sort((a, b) => compare(a.name, b.name) || compare(a.scene, b.scene));
}
