import assert from "node:assert/strict";
import { cp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { Client } from "../../sdk/ts/src/index.js";
import { ROOT, startServer, until } from "./server.js";

async function onlyABridge(dir: string): Promise<void> {
  await rm(join(dir, "modules"), { recursive: true });
  await writeFile(join(dir, "hotbay.toml"), "[defaults]\nspeed = 8\n[[scene]]\nname = 'a'\nmaps = ['bridge.obj']");
  for (const name of ["bridge.obj", "bridge.obj.toml"]) await cp(join(ROOT, "maps/mesh/testdata", name), join(dir, "maps", name));
}

test("a client walks onto a bridge, jumps off it, and fetches the mesh again when it changes", async (t) => {
  const server = await startServer({ game: "arena", prepare: onlyABridge });
  const client = new Client({ url: server.url, login: { guest: "ada" } });
  t.after(() => client.close().then(() => server.stop()));
  await client.connect();
  await until("the mesh", () => client.map?.links.length);
  const pose = () => client.world.self?.pose();
  client.move(0, -11, 4);
  await until("the bridge", () => pose()?.height === 4 && pose()?.y === -11);
  client.move(0, -5, 0);
  const { height = NaN } = await until("the jump", () => [pose()].find((at) => at?.link === 1 && at.y > -11.5 && at.y < -8.5));
  assert.ok(height > 0 && height < 4, `the jump passes the height ${height}`);
  await until("the road", () => pose()?.height === 0 && pose()?.y === -5);

  await rm(join(server.dir, "maps/bridge.obj.toml"));
  await writeFile(join(server.dir, "maps/bridge.obj"), "v -20 9 -20\nv 20 9 -20\nv 20 9 20\nv -20 9 20\nf 1 2 3 4\n");
  await until("the new mesh", () => client.map?.links.length === 0 && pose()?.height === 9);
  client.move(15, 15);
  await until("its far corner", () => pose()?.x === 15 && pose()?.height === 9);
});
