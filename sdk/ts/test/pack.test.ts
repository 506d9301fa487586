import assert from "node:assert/strict";
import { mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, run } from "../../../.web/test/server.js";

const PROGRAM = `
import { Client, json, type Entity } from "@hotbay/client";

const Say = json<{ text: string }>(1000);
const client = new Client({ url: "http://127.0.0.1:7700", login: { guest: "ada" } });
const self: Entity | undefined = client.world.self;
// @ts-expect-error A message takes only its own payload.
export const wrong = () => client.send(Say, { text: 7 });
console.log(client.state, self, new TextDecoder().decode(Say.encode({ text: "hi" })));
`;

test("npm pack gives a package that installs alone, type-checks and runs", async (t) => {
  const cwd = await mkdtemp(join(tmpdir(), "hotbay-pack-"));
  t.after(() => rm(cwd, { recursive: true }));
  await run("npm", ["pack", "--pack-destination", cwd], { cwd: join(ROOT, "sdk/ts") });
  const [archive] = await readdir(cwd);
  await writeFile(join(cwd, "package.json"), '{"type": "module"}');
  await writeFile(join(cwd, "main.ts"), PROGRAM);
  await run("npm", ["install", "--offline", "--no-audit", "--no-fund", `./${archive ?? ""}`], { cwd });
  await run(join(ROOT, ".web/node_modules/.bin/tsc"), ["--strict", "--module", "nodenext", "--target", "es2022", "main.ts"], { cwd });
  assert.equal((await run(process.execPath, ["main.js"], { cwd })).stdout, 'new undefined {"text":"hi"}\n');
});
