import assert from "node:assert/strict";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { WebSocket } from "ws";
import { Client } from "../../sdk/ts/src/index.js";
import { DESKTOP, openBrowser, openPage, PHONE, shoot } from "./browser.js";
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

  const { page, problems } = await openPage(browser, `${server.adminURL}/#token=${server.token}`);
  const sees = (words: string | RegExp, within = "main") => page.locator(within).getByText(words).first().waitFor();
  const press = (name: string, within = "main") => page.locator(within).getByRole("button", { name, exact: true }).first().click();
  const follow = (name: string) => page.getByRole("link", { name, exact: true }).first().click();
  const confirm = async (verb: string) => {
    await press(verb, "dialog");
    await page.locator("dialog").waitFor({ state: "detached" });
  };
  const look = async (name: string) => {
    for (const [size, viewport] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
      await page.setViewportSize(viewport);
      await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
      await page.waitForFunction(() => [...document.querySelectorAll("canvas")].every((c) => c.width === Math.round(c.clientWidth * devicePixelRatio)));
      await shoot(page, `console-${name}-${size}`);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is wider than a ${size}`);
    }
  };
  await follow("Ledger");
  await sees("2.0 times");
  await sees("gold, by daily");
  await look("ledger");
  await follow("Modules");
  await follow("daily");
  await press("Roll back");
  await confirm("Roll back");

  await writeFile(join(server.dir, "gains.csv"), await server.hotbay("ledger", "gains", "--attribute", "gold", "--version", "1.1.0"));
  await server.hotbay("post", "5010", "{gained}", "--list", "gains.csv");
  await follow("Commands");
  await press("Post");
  await page.getByLabel("Message", { exact: true }).fill("5011");
  await page.getByLabel("To everyone").check();
  await confirm("Post");
  await press("Run");
  await page.getByLabel("luck (int)").fill("7");
  await page.getByLabel("Player, if it is about one").fill("bot298");
  await confirm("Run");
  await sees(`"luck": 7`);
  await press("Announce");
  await confirm("Announce");
  await sees("Only staff may play from");
  await look("commands");
  await press("End");
  await confirm("End");

  await ann.request(CRAFT, "1h");
  await ann.request(GIVE, String(bob.player));
  await page.evaluate(() => (location.hash = "#/players/bot298"));
  await sees("daily/craft");
  await page.getByRole("row").filter({ hasText: "gold: 201 → 171" }).getByRole("button").click();
  await sees("They have traded since with bot299", "dialog");
  await look("restore");
  await confirm("Restore");
  await sees("gold: 161 → 171");
  await look("history");
  await until("the offline players' turn", async () => (await server.hotbay("player", "show", "bot0")).includes("POSTS WAITING: 1"));
  assert.deepEqual(problems, []);
});
