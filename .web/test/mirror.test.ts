import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { Client } from "../../sdk/ts/src/index.js";
import { openBrowser } from "./browser.js";
import { Player } from "./player.js";
import { startServer, until } from "./server.js";

const settings = (change: (text: string) => string) => async (dir: string) => {
  const file = join(dir, "hotbay.toml");
  await writeFile(file, change(await readFile(file, "utf8")));
};

test("the page follows its player to a mirror at another address, draws its map, and comes home when the mirror stops", async (t) => {
  const battle = "\n[module.battleground.settings]\nteam_size = 1\nseconds = 600\n";
  const home = await startServer({ flags: ["--roles", "realm,match"], prepare: settings((text) => `${text}${battle}[nats]\nlisten = "127.0.0.1:0"\n`) });
  t.after(() => home.stop());
  const [bus] = await until("the bus", () => /nats:\/\/[\d.:]+/.exec(home.log()));
  const mirror = await startServer({
    flags: ["--roles", "mirror"],
    prepare: settings((text) => text.replace(/^name = "hotbay"\nid = 1/m, 'name = "far-away"\nid = 2') +
      `${battle}[nats]\nurl = "${bus}"\n[gateway]\norigins = ["${home.url}"]\n`),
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
  rival.send(2200);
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
