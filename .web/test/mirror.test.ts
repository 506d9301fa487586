import assert from "node:assert/strict";
import { test } from "node:test";
import { BattleJoin, Channel, Say } from "../../modules/web/messages/index.js";
import { Client } from "../../sdk/ts/src/index.js";
import { openBrowser } from "./browser.js";
import { freeAddress, slowLink } from "./link.js";
import { Player } from "./player.js";
import { edit, startServer, until } from "./server.js";

const settings = (change: (text: string) => string) => (dir: string) => edit(dir, "hotbay.toml", change);

interface Status {
  realm: { gateway: { sessions: number } };
}

const battle = "\n[module.battleground.settings]\nteam_size = 1\nseconds = 600\n";

test("a page at localhost enters a battle on its own server, and closing a page at home ends its session at once", async (t) => {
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

  await ada.press("Desert", await ada.panel("Battle"));
  await ada.confirm("Desert");
  await ada.isIn("Town");
  await bo.isIn("Town");
  await ada.page.goto("about:blank");
  await bo.page.close();
  await until("both sessions to end", async () => {
    const status = JSON.parse(await server.hotbay("status", "--json")) as Status;
    return status.realm.gateway.sessions === 0;
  });
});

test("the page fights on a mirror at another address, rejoins after a reload and a freeze, and comes home at the mirror's stop", async (t) => {
  const impatient = "[gateway]\nheartbeat_ms = 1000\nresume_window_ms = 1000\n";
  const home = await startServer({ flags: ["--roles", "realm,match"], prepare: settings((text) => `${text}${battle}[nats]\nlisten = "127.0.0.1:0"\n`) });
  t.after(() => home.stop());
  const [bus] = await until("the bus", () => /nats:\/\/[\d.:]+/.exec(home.log()));
  const address = await freeAddress();
  const far = await slowLink(`http://${address}`);
  const mirror = await startServer({
    flags: ["--roles", "mirror", "--http", address],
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
  const walks = async (place: string) => {
    const start = await ada.position();
    await ada.walkTo(place);
    await until("a walk", async () => (await ada.position()).x !== start.x);
  };

  const steers = async (key: string) => {
    const start = await ada.position();
    await ada.page.keyboard.down(key);
    await until("a step", async () => (await ada.position()).y !== start.y);
    await ada.page.keyboard.up(key);
  };

  const map = ada.page.waitForResponse(`${far}/maps/battleground?*`);
  (await guest("Rival")).send(BattleJoin, {});
  await ada.press("Join the queue", await ada.panel("Battle"));
  await ada.isIn("Battleground");
  await map;
  await walks("Centre");
  const bag = await ada.panel("Bag");
  await ada.sees("The rest waits at home.", bag);
  assert.doesNotMatch(await bag.innerText(), /gold|slots/);
  await ada.shoot("battle-bag");
  await ada.sees("Your quests wait at home.", await ada.panel("Quests"));
  for (const name of ["Mail", "Party", "Guild", "Auction", "Ranking"]) await ada.sees(/at home|back from the battle/, await ada.panel(name));
  await ada.panel("Battle");
  await ada.shoot("battle-panel");
  for (const channel of ["guild", "world"]) {
    await ada.page.getByLabel("Channel").selectOption(channel);
    await ada.page.getByLabel("Say something").fill("hello");
    await ada.page.keyboard.press("Enter");
    const toast = ada.page.locator(".toast.bad");
    assert.equal(await toast.innerText(), "That has to wait until you are back from the battle.");
    await toast.evaluate((element) => element.remove());
  }
  await assert.rejects((await guest("Friend")).request(Say, { channel: Channel.Whisper, to: "Ada", text: "hi" }), { reason: /battle/ });

  await ada.page.reload();
  await ada.sees("(you)", ada.region("Score"));
  await steers("w");

  const sessions = async () => (JSON.parse(await mirror.hotbay("status", "--json")) as Status).realm.gateway.sessions;
  await ada.freeze(() => until("the mirror to give Ada's session up", async () => (await sessions()) === 1));
  await until("her new session", async () => (await sessions()) === 2);
  await ada.page.getByRole("alert").waitFor({ state: "hidden" });
  await ada.isIn("Battleground");
  await steers("s");

  // For as long as the way home takes, the panels do not pass off the battle's figures as those of home.
  let letHome: () => void = () => undefined;
  const held = new Promise<void>((resolve) => (letHome = resolve));
  await ada.page.route("**/login", (route) => held.then(() => route.continue()));
  await ada.panel("Bag");
  await mirror.stop();
  await ada.page.getByRole("alert").filter({ hasText: /Travelling|server has stopped/ }).waitFor();
  assert.doesNotMatch(await bag.innerText(), /gold|slots/);
  letHome();
  await ada.isIn("Town");
  await walks("Store");
  assert.deepEqual(ada.problems, []);
});
