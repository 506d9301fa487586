import assert from "node:assert/strict";
import { test } from "node:test";
import { World } from "../src/world.js";
import { attribute, enter, reset, view } from "./views.js";

test("groups have their values, and the members who are online with what they share", () => {
  const world = new World();
  assert.deepEqual(world.groups(), []);
  const red = (key: string, value?: string) => attribute(0, "$group:world:red:1", key, value);
  world.apply(view(1, reset("map", 20), enter(0, 1),
    red("shared:7:mood\0", "glad"), red("shared:7:bag\0axe", "old"), red("shared:8:mood\0", "away"),
    red("online:7", "ann"), red("online:18446744073709551615", "bob"), red("online:x", "nobody"),
    red("value:motto", "go"), red("later:1", "skipped"),
    attribute(0, "$group:town:blue", "online:7", "ann"), attribute(0, "bag", "value:a", "no group"),
  ));
  const [blue, group, ...others] = world.groups();
  assert.deepEqual([blue?.name, group?.name, group?.scene, others], ["blue", "red:1", "world", []]);
  assert.deepEqual(group?.values, new Map([["motto", "go"]]));
  assert.deepEqual([...group.online.keys()], [7, 18446744073709551615n]);
  const ann = group.online.get(7);
  assert.deepEqual([ann?.player, ann?.name, ann?.get("mood"), ann?.get("bag", "axe")], [7, "ann", "glad", "old"]);

  world.apply(view(2, attribute(0, "$group:town:blue", ""), red("online:7")));
  assert.deepEqual(world.groups().map(({ name, online }) => [name, online.size]), [["red:1", 1]]);
});
