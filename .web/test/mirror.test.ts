import assert from "node:assert/strict";
import { test } from "node:test";
import { BattleJoin, Channel, Say } from "../../modules/web/messages/index.js";
import { Client } from "../../sdk/ts/src/index.js";
import { openBrowser } from "./browser.js";
import { slowLink } from "./link.js";
import { Player } from "./player.js";
import { edit, startServer, until, type Server } from "./server.js";

const settings = (change: (text: string) => string) => (dir: string) => edit(dir, "hotbay.toml", change);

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

test("the page fights on a mirror at another address, and plays on after a reload, a freeze and the mirror's stop", async (t) => {
  const impatient = "[gateway]\nheartbeat_ms = 1000\nresume_window_ms = 1000\n";
  const home = await startServer({ flags: ["--roles", "realm,match"], prepare: settings((text) => `${text}${battle}[nats]\nlisten = "127.0.0.1:0"\n`) });
  t.after(() => home.stop());
  const [bus] = await until("the bus", () => /nats:\/\/[\d.:]+/.exec(home.log()));
  const far = await slowLink(() => mirror.url);
  const mirror: Server = await startServer({
    flags: ["--roles", "mirror"],
    prepare: settings((text) => text.replace(/^name = "hotbay"\nid = 1/m, 'name = "far-away"\nid = 2') +
      `${battle}${impatient}[nats]\nurl = "${bus}"\n[listen]\npublic_url = "${far}"\n`),
  });
  t.after(() => mirror.stop());
  await until("the mirror to be known", async () => (await home.hotbay("cluster", "status")).includes("far-away"));

  const browser = await openBrowser();
  t.after(() => browser.close());
  const ada = await Player.open(browser, home.url);
  await ada.register("Ada");
  const guest = async (name: string) => {
    const client = new Client({ url: home.url, login: { guest: name } });
    t.after(() => client.close());
    await client.connect();
    return client;
  };
  let rivals = 0;
  const fight = async () => {
    (await guest(`Rival ${++rivals}`)).send(BattleJoin, {});
    await ada.press("Join the queue", await ada.panel("Battle"));
    await ada.isIn("Battleground");
  };
  const walks = async (place: string) => {
    const start = await ada.position();
    await ada.walkTo(place);
    await until("a walk", async () => (await ada.position()).x !== start.x);
  };

  const map = ada.page.waitForResponse(`${far}/maps/battleground?*`);
  await fight();
  await map;
  await walks("Centre");
  const bag = await ada.panel("Bag");
  await ada.sees("The rest waits at home.", bag);
  assert.doesNotMatch(await bag.innerText(), /gold|slots/);
  await ada.shoot("battle-bag");
  await ada.sees("Your quests wait at home.", await ada.panel("Quests"));
  await assert.rejects((await guest("Friend")).request(Say, { channel: Channel.Whisper, to: "Ada", text: "hi" }), { reason: /battle/ });

  await ada.page.reload();
  await ada.isIn("Town");
  await walks("Store");

  await fight();
  await ada.freeze(() => until("the mirror to give Ada up", async () => !(await mirror.hotbay("player", "list")).includes("Ada")));
  await ada.isIn("Town");
  await walks("To the forest");

  await fight();
  await mirror.stop();
  await ada.sees(/Town|Forest/, ada.region("Whereabouts"));
  assert.deepEqual(ada.problems, []);
});
