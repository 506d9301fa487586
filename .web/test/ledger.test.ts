import assert from "node:assert/strict";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { WebSocket } from "ws";
import { Client } from "../../sdk/ts/src/index.js";
import { openBrowser } from "./browser.js";
import { Operator } from "./operator.js";
import { ROOT, startServer, until } from "./server.js";

const [CLAIM, CRAFT, GIVE] = [5000, 5001, 5002];

test("the console shows a doubled reward, and an operator makes it good", async (t) => {
  const server = await startServer({
    game: "arena",
    prepare: async (dir) => {
      await rm(join(dir, "modules"), { recursive: true });
      await mkdir(join(dir, "modules"));
      await mkdir(join(dir, "daily"));
      await writeFile(join(dir, "hotbay.toml"), "[[scene]]\nname = 'town'\n");
      await writeFile(join(dir, "daily", "main.go"), await readFile(join(ROOT, "cmd/internal/bench/testdata/daily/main.go")));
    },
  });
  const browser = await openBrowser();
  const bots = Array.from({ length: 300 }, (_, i) => new Client({ url: server.url, login: { guest: `bot${i}` }, WebSocket }));
  t.after(async () => {
    await Promise.all([browser.close(), ...bots.map((bot) => bot.close())]);
    await server.stop();
  });
  await server.hotbay("build", "daily", "-o", "good.wasm");
  const good = await readFile(join(server.dir, "good.wasm"), "latin1");
  await writeFile(join(server.dir, "bad.wasm"), good.replaceAll("daily-1.0.0", "daily-1.1.0"), "latin1");
  await server.hotbay("module", "load", "good.wasm");
  for (let i = 0; i < bots.length; i += 30) await Promise.all(bots.slice(i, i + 30).map((bot) => bot.connect()));
  const [ann, bob] = bots.slice(-2) as [Client, Client];
  await Promise.all(bots.map((bot) => bot.request(CLAIM)));
  await server.hotbay("module", "load", "bad.wasm");
  await Promise.all(bots.map((bot) => bot.request(CLAIM)));
  await Promise.all(bots.slice(0, 200).map((bot) => bot.close()));

  const op = await Operator.open(browser, server);
  const { page } = op;
  await op.follow("Ledger", "nav");
  await op.sees("2.0 times");
  await op.sees("gold, by daily");
  await op.look("ledger");
  await op.follow("Modules", "nav");
  await op.follow("daily");
  await op.press("Roll back");
  await op.confirm("Roll back", "rolled back: daily");

  await writeFile(join(server.dir, "gains.csv"), await server.hotbay("ledger", "gains", "--attribute", "gold", "--version", "1.1.0"));
  await server.hotbay("post", "5010", "{gained}", "--list", "gains.csv");
  await op.follow("Commands", "nav");
  await op.press("Post");
  await page.getByLabel("Message", { exact: true }).fill("5011");
  await page.getByLabel("To everyone").check();
  await op.confirm("Post", "It is posted");
  await op.press("Run");
  await page.getByLabel("luck (int)").fill("7");
  await page.getByLabel("Player, if it is about one").fill("bot298");
  await op.confirm("Run", "is done");
  await op.sees(`"luck": 7`);
  await op.press("Announce");
  await op.confirm("Announce", "The maintenance is announced");
  await op.sees("Only staff may play from");
  await op.look("commands");
  await op.press("End");
  await op.confirm("End", "The realm is open");

  await ann.request(CRAFT, "1h");
  await ann.request(GIVE, String(bob.player));
  await page.evaluate(() => (location.hash = "#/players/bot298"));
  await op.sees("daily/craft");
  await page.getByRole("row").filter({ hasText: "gold: 201 → 171" }).getByRole("button").click();
  await op.sees("They have traded since with bot299", "dialog");
  await op.look("restore");
  await op.confirm("Restore", "restored");
  await op.sees("gold: 161 → 171");
  await op.look("history");
  await until("the offline players' turn", async () => (await server.hotbay("player", "show", "bot0")).includes("POSTS WAITING: 1"));
  await op.follow("Commands", "nav");
  await op.press("Withdraw", op.row("5011"));
  await op.confirm("Withdraw", "It is withdrawn");
  await op.sees("withdrawn", op.row("5011"));
  assert.deepEqual(op.problems, []);
});
