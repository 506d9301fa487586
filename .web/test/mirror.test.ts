import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { BattleJoin } from "../../modules/web/messages/index.js";
import { Client } from "../../sdk/ts/src/index.js";
import { openBrowser } from "./browser.js";
import { Player } from "./player.js";
import { startServer, until } from "./server.js";

const settings = (change: (text: string) => string) => async (dir: string) => {
  const file = join(dir, "hotbay.toml");
  await writeFile(file, change(await readFile(file, "utf8")));
};

const battle = "\n[module.battleground.settings]\nteam_size = 1\nseconds = 600\n";

test("a page at localhost enters a battle on its own server, and closing a page ends its session at once", async (t) => {
  const server = await startServer({ prepare: settings((text) => `${text}${battle}[gateway]\nresume_window_ms = 3600000\n`) });
  t.after(() => server.stop());
  const browser = await openBrowser();
  t.after(() => browser.close());
  const url = server.url.replace("127.0.0.1", "localhost");
  const [ada, bo] = [await Player.open(browser, url), await Player.open(browser, url)];
  for (const [player, name] of [[ada, "Ada"], [bo, "Bo"]] as const) {
    await player.logIn(name);
    await player.press("Join the queue", await player.panel("Battle"));
  }
  await ada.isIn("Battleground");
  await bo.isIn("Battleground");
  assert.deepEqual([...ada.problems, ...bo.problems], []);

  await ada.page.goto("about:blank");
  await bo.page.close();
  await until("both sessions to end", async () => {
    const status = JSON.parse(await server.hotbay("status", "--json")) as { realm: { gateway: { sessions: number } } };
    return status.realm.gateway.sessions === 0;
  });
});

test("the page follows its player to a mirror at another address, draws its map, and comes home when the mirror stops", async (t) => {
  const home = await startServer({ flags: ["--roles", "realm,match"], prepare: settings((text) => `${text}${battle}[nats]\nlisten = "127.0.0.1:0"\n`) });
  t.after(() => home.stop());
  const [bus] = await until("the bus", () => /nats:\/\/[\d.:]+/.exec(home.log()));
  const mirror = await startServer({
    flags: ["--roles", "mirror"],
    prepare: settings((text) => text.replace(/^name = "hotbay"\nid = 1/m, 'name = "far-away"\nid = 2') +
      `${battle}[nats]\nurl = "${bus}"\n`),
  });
  t.after(() => mirror.stop());
  await until("the mirror to be known", async () => (await home.hotbay("cluster", "status")).includes("far-away"));

  const browser = await openBrowser();
  t.after(() => browser.close());
  const ada = await Player.open(browser, home.url);
  await ada.logIn("Ada");
  const rival = new Client({ url: home.url, login: { guest: "Rival" } });
  t.after(() => rival.close());
  await rival.connect();
  rival.send(BattleJoin, {});
  const map = ada.page.waitForResponse(`${mirror.url}/maps/battleground`);
  await ada.press("Join the queue", await ada.panel("Battle"));
  await ada.isIn("Battleground");
  await map;
  const start = await ada.position();
  await ada.walkTo("Centre");
  await until("a walk on the mirror", async () => (await ada.position()).x !== start.x);

  await mirror.stop();
  await ada.isIn("Town");
  assert.deepEqual(ada.problems, []);
});
