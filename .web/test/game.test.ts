import assert from "node:assert/strict";
import { appendFile, rename } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test, type TestContext } from "node:test";
import type { Browser, Locator } from "playwright-core";
import { BattleJoin, Player as Attributes, TradeAsk, TradeAsked } from "../../modules/web/messages/index.js";
import { Client } from "../../sdk/ts/src/index.js";
import { DESKTOP, openBrowser, PHONE, slowDoubleClick } from "./browser.js";
import { Player } from "./player.js";
import { edit, startServer, until, type Server } from "./server.js";

let server: Server;
let browser: Browser;

/** Sets the lengths of day and night, as a designer would. */
async function setClock(dir: string, day: string, night: string): Promise<void> {
  await edit(dir, "modules/events/data/events.txt", (text) => text.replace(/^day:.*\nnight:.*$/m, `day: ${day}\nnight: ${night}`));
}

before(async () => {
  const prepare = async (dir: string) => {
    await appendFile(join(dir, "hotbay.toml"), "\n[module.battleground.settings]\nteam_size = 1\ngoal = 1\nseconds = 600\n");
    await setClock(dir, "23h", "1s");
  };
  server = await startServer({ prepare });
  browser = await openBrowser();
});
after(() => Promise.all([browser.close(), server.stop()]));

async function open(t: TestContext, viewport = DESKTOP): Promise<Player> {
  const player = await Player.open(browser, server.url, viewport);
  t.after(async () => {
    await player.page.context().close();
    assert.deepEqual(player.problems, []);
  });
  return player;
}

test("a newcomer walks, does a quest, shops, clears the dungeon and wins a battleground round", async (t) => {
  const ada = await open(t);
  const { page } = ada;
  await ada.hasInSight(page.getByRole("button", { name: "Play" }));
  await ada.shoot("login");
  await ada.logIn("Ada");
  await ada.isIn("Town");
  await ada.shoot("town");

  const start = await ada.position();
  await until("the map", async () => {
    await page.mouse.click(DESKTOP.width / 2 - 120, DESKTOP.height / 2);
    return (await ada.position()).x < start.x;
  });
  await page.keyboard.down("w");
  await until("a step north", async () => (await ada.position()).y < start.y - 1);
  await page.keyboard.up("w");

  const purse = await ada.gold();
  const talk = ada.region("Conversation");
  await ada.pick("Elder Rowan");
  await ada.sees("A Word with Mira", talk);
  await ada.shoot("dialog");
  await ada.press("Accept", talk);
  await ada.sees("Talk to Mira", ada.region("Tracked quests"));
  await ada.pick("Mira");
  await talk.waitFor();
  await ada.sees("Return to Elder Rowan", await ada.panel("Quests"));
  await ada.shoot("quests");
  await ada.pick("Elder Rowan");
  await ada.press("Hand in", talk);
  await until("the quest's reward", async () => (await ada.gold()) === purse + 25);
  await ada.sees("Wolves at the Door", talk);
  await ada.press("Accept", talk);
  await talk.waitFor({ state: "hidden" });

  await ada.walkTo("Store");
  await ada.press("Browse");
  await ada.press("Buy torch");
  await until("the price", async () => (await ada.gold()) === purse + 22);
  await ada.shoot("shop");
  await ada.press("1 × torch", await ada.panel("Bag"));
  await ada.hasInSight(page.getByRole("button", { name: "Discard one" }));
  await ada.shoot("bag");

  await ada.walkTo("To the forest");
  await ada.isIn("Forest");
  await ada.panel("Places");
  await ada.shoot("forest");
  await ada.walkTo("Cave");
  await ada.isIn("Dungeon");
  const dungeon = ada.region("Dungeon");
  await ada.sees("Defeat the guards", dungeon);
  await ada.press("Leave", dungeon);
  await ada.confirm("Cancel");
  await ada.walkTo("Guard Hall");
  await until("the hall", async () => (await ada.position()).x > 13);
  await ada.shoot("dungeon");
  await ada.fightUntil(dungeon.getByText(/The door is open|Dungeon cleared/), "Guard Hall");
  await ada.shoot("boss");
  await ada.fightUntil(dungeon.getByText("Dungeon cleared"), "Throne Room");
  await until("the dungeon's reward", async () => (await ada.gold()) >= purse + 122);
  await ada.press("Leave", dungeon);
  await ada.isIn("Forest");
  await ada.shoot("cave");

  const rival = new Client({ url: server.url, login: { guest: "Rival" } });
  t.after(() => rival.close());
  rival.world.on("reset", ({ place }) => rival.onMirror && rival.move(place.width / 2 + 2, place.height / 2));
  await rival.connect();
  const beforeBattle = await ada.gold();
  await ada.press("Join the queue", await ada.panel("Battle"));
  await ada.sees("Looking for opponents", ada.region("Queue"));
  await ada.panel("Battle");
  await ada.shoot("queue");
  rival.send(BattleJoin, {});
  await ada.isIn("Battleground");
  await ada.sees("first to 1", ada.region("Score"));
  await ada.walkTo("Centre");
  await (await ada.panel("Places")).getByRole("button", { name: "Rival" }).waitFor();
  await page.keyboard.press("Escape");
  await ada.shoot("battleground");
  await ada.pick("Rival");
  await ada.isIn("Forest");
  await ada.sees("Last battle: Victory", await ada.panel("Battle"));
  await until("the battle's reward", async () => (await ada.gold()) >= beforeBattle + 50);
});

test("two players chat, form a party, trade and write, and all that they type stays text", async (t) => {
  const [name, markup] = ["<img src=x onerror=alert(1)>", "<b>hi</b><script>alert(2)</script>"];
  const [bo, cy] = [await open(t), await open(t, PHONE)];
  let letMapLoad: () => void = () => undefined;
  const loading = new Promise<void>((resolve) => (letMapLoad = resolve));
  await cy.page.route("**/maps/town?*", (route) => loading.then(() => route.continue()));
  await cy.logIn(name);
  const start = await cy.position();
  await cy.page.touchscreen.tap(PHONE.width / 2, PHONE.height / 2);
  await cy.page.getByLabel("Say something").fill("anyone?");
  await cy.page.keyboard.press("Enter");
  await cy.sees(`${name} anyone?`);
  assert.deepEqual(await cy.position(), start, "a tap before the map is drawn leads nowhere");
  assert.equal(await cy.page.locator(".toast.bad").count(), 0);
  letMapLoad();
  await until("a tap to walk", async () => {
    await cy.page.touchscreen.tap(PHONE.width / 2 - 80, PHONE.height / 2);
    return (await cy.position()).x < start.x;
  });

  // Only now, or the tap might have picked Bo.
  await bo.logIn("Bo");
  await bo.pick(name);
  await cy.page.getByLabel("Say something").fill(markup);
  await cy.page.keyboard.press("Enter");
  await bo.sees(`${name} ${markup}`, bo.page.getByRole("log", { name: "Chat" }));

  await bo.press("Befriend");
  await bo.press("Invite", bo.region("Target"));
  await cy.press("Join", await cy.panel("Party"));
  await cy.page.locator(".toast", { hasText: "invites you" }).waitFor({ state: "hidden", timeout: 15_000 }); // sooner than it lapses
  await bo.sees("Leader", await bo.panel("Party"));
  await bo.region("Party").getByRole("button", { name: "Remove" }).waitFor();
  await bo.shoot("party");

  const purse = await cy.gold();
  await bo.press("Trade", bo.region("Target"));
  await cy.press("Decline", cy.page.locator(".toast", { hasText: "Bo wants to trade" }));
  await bo.sees(`${name} declines to trade`);
  await bo.press("Trade", bo.region("Target"));
  await cy.press("Accept", cy.page.locator(".toast", { hasText: "Bo wants to trade" }));
  await bo.region("Trade").getByLabel("Gold").fill("90");
  await bo.page.keyboard.press("Tab");
  await cy.sees("90 gold", cy.region("Trade"));
  const paused = cy.region("Trade").getByRole("button", { name: "Confirm", disabled: true }).waitFor();
  await bo.region("Trade").getByLabel("Gold").fill("7");
  await bo.page.keyboard.press("Tab");
  await paused;
  await cy.shoot("trade-paused");
  for (const player of [bo, cy]) await player.sees("7 gold", player.region("Trade"));
  await cy.hasInSight(cy.region("Trade").getByRole("button", { name: "Confirm" }));
  await cy.press("Confirm");
  await bo.sees("Confirmed");
  await bo.shoot("trade");
  await bo.press("Confirm");
  await until("the traded gold", async () => (await cy.gold()) === purse + 7);

  const letter = await bo.panel("Mail");
  await letter.getByLabel("To", { exact: true }).fill(name);
  await letter.getByLabel("Letter").fill(markup);
  await letter.getByLabel("Gold").fill("3");
  await bo.press("Send", letter);
  await cy.sees(markup, await cy.panel("Mail"));
  await cy.shoot("mail");
  await cy.press("Collect");
  await until("the mailed gold", async () => (await cy.gold()) === purse + 10);
  for (const { page } of [bo, cy]) assert.equal(await page.locator("body img, body script").count(), 0);
});

test("one click acts once, what is typed is kept, and nothing covers a control on a phone", async (t) => {
  const flo = await open(t);
  const { page } = flo;
  await flo.sees("an account can take the name");
  await flo.logIn("Flo");
  const gil = new Client({ url: server.url, login: { guest: "Gil" } });
  t.after(() => gil.close());
  await gil.connect();

  const line = page.getByLabel("Say something");
  await flo.press("Drink a potion");
  await flo.sees("You are at full health");
  await page.keyboard.press("Enter");
  await page.keyboard.type("psst");
  await page.getByLabel("Channel").selectOption("whisper");
  await page.getByLabel("To", { exact: true }).first().fill("Nemo");
  await line.press("Enter");
  await flo.sees("Nobody has that name");
  assert.equal(await line.inputValue(), "psst");

  const mail = await flo.panel("Mail");
  await mail.getByLabel("To", { exact: true }).fill("Flo");
  await mail.getByLabel("Letter").fill("keep me");
  await mail.getByLabel("Gold").pressSequentially("2");
  await server.hotbay("player", "set", "Flo", "gold", "200");
  await flo.sees("of 200", mail);
  await page.keyboard.type("5");
  await mail.getByRole("button", { name: "Send" }).dblclick();
  await flo.sees("25 gold", mail);
  await mail.getByRole("button", { name: "Collect" }).dblclick();
  await flo.press("Delete", mail);
  await flo.shoot("confirm");
  await flo.press("Cancel", page.getByRole("dialog"));
  assert.deepEqual([await mail.getByRole("article").count(), await flo.gold()], [1, 200]);
  await flo.sees("keep me", mail);

  // Two single clicks, of which the second comes before the first one's answer.
  await mail.getByLabel("To", { exact: true }).fill("Gil");
  await mail.getByLabel("Gold").fill("10");
  await mail.getByRole("button", { name: "Send" }).evaluate((send: HTMLElement) => {
    send.click();
    setTimeout(() => send.click(), 30);
  });
  await flo.sees("Your letter to Gil is on its way.");

  // The next letter is begun before the last one's answer.
  await mail.getByLabel("To", { exact: true }).fill("Gil");
  await mail.getByLabel("Letter").fill("one");
  await mail.getByLabel("Letter").evaluate((text: HTMLTextAreaElement) => {
    text.form?.requestSubmit();
    text.value = "two";
  });
  await until("the answer", async () => (await mail.getByLabel("To", { exact: true }).inputValue()) === "");
  assert.equal(await mail.getByLabel("Letter").inputValue(), "two");

  gil.onMessage(TradeAsked, ({ by }) => gil.send(TradeAsk, { entity: by?.entity }));
  await flo.pick("Gil");
  await flo.press("Trade", flo.region("Target"));
  await flo.region("Trade").getByLabel("Gold").pressSequentially("9");
  await flo.press("Confirm");
  const deal = await until("Flo's confirmation", () => [gil.world.self].map((me) => me && Attributes.trade(me)).find((d) => d?.theyConfirmed));
  assert.deepEqual([deal.theirs?.gold, await flo.gold()], [9, 190]);
  await flo.onPhones(async () => {
    await flo.region("Trade").getByRole("button", { name: "Cancel" }).click({ trial: true });
    await flo.press("Close", flo.region("Trade"));
    await page.getByRole("button", { name: "Drink a potion" }).click({ trial: true });
    assert.ok(((await line.boundingBox())?.width ?? 0) > 150);
    await flo.press("Show");
  });
  await flo.shoot("trade-confirmed");
  await flo.press("Close", flo.region("Trade"));
  await flo.shoot("whisper");
});

test("a double click abandons no quest, wares say what they do, and notices leave the shop and the bag free", async (t) => {
  const hal = await open(t);
  await hal.logIn("Hal");
  await hal.pick("Elder Rowan");
  await hal.press("Accept", hal.region("Conversation"));
  await hal.region("Conversation").waitFor({ state: "hidden" });
  const quests = await hal.panel("Quests");
  await quests.getByRole("button", { name: "Abandon" }).dblclick();
  await hal.sees("Its progress will be lost.");
  await hal.confirm("Cancel");
  assert.equal(await quests.getByRole("article").count(), 1);

  // The panel closes at the first half, and the second must not send him to where the button was.
  await slowDoubleClick((await hal.panel("Places")).getByRole("button", { name: "Walk to Store" }));
  await hal.press("Browse");
  const shop = hal.region("Shop");
  for (const effect of ["Adds 5 to each blow", "Takes 2 off each blow", "Lights more of the night"]) await hal.sees(effect, shop);
  /** Whether each of a panel's buttons that is scrolled into view would get a tap, while a toast shows. */
  const isFree = (panel: Locator) => panel.evaluate((element) => [...element.querySelectorAll("button")].every((button) => {
    button.scrollIntoView({ block: "center" });
    const box = button.getBoundingClientRect();
    const toasts = [...document.querySelectorAll(".toast, .banner")].map((toast) => toast as HTMLElement);
    for (const toast of toasts) toast.style.pointerEvents = "auto";
    return element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
  }));
  await hal.onPhones(async () => {
    const purse = await hal.gold();
    await hal.press("Buy torch");
    await until("the price", async () => (await hal.gold()) === purse - 3);
    await hal.sees("You buy 1 × torch");
    assert.ok(await isFree(shop), "something covers the shop");
    assert.ok(await isFree(await hal.panel("Bag")), "something covers the bag");
    await hal.press("Close", hal.region("Bag"));
    await hal.press("Browse");
  });
});

test("a party's members are asked before the dungeon, and told of a refusal, a kick and its end", async (t) => {
  const [ida, jan] = [await open(t), await open(t, PHONE)];
  await ida.logIn("Ida");
  await jan.logIn("Jan");
  const party = await ida.panel("Party");
  const invite = async (answer: string) => {
    await party.getByLabel("Player to invite").fill("Jan");
    await ida.press("Invite", party);
    await jan.press(answer, jan.page.locator(".toast", { hasText: "Ida invites you" }));
  };
  await invite("Decline");
  await ida.sees("Jan declines your invitation.");
  await invite("Accept");
  await ida.press("Kick", party);
  await ida.confirm("Kick");
  await jan.sees("The leader has removed you from the party.");
  await ida.sees("Your party has ended");

  await invite("Accept");
  await ida.sees("Leader", party);
  await ida.press("Promote", party);
  await ida.sees("Make Jan the leader in your place?");
  await ida.page.keyboard.press("Escape");
  await ida.page.getByRole("dialog").waitFor({ state: "detached" });
  assert.ok(await party.isVisible(), "Escape has closed more than the question");
  await Promise.all([ida, jan].map(async (player) => {
    await player.walkTo("To the forest");
    await player.isIn("Forest");
  }));
  await ida.walkTo("Cave");
  await jan.sees("Ida has entered the dungeon. Will you follow?");
  await jan.isIn("Forest");
  await jan.shoot("question");
  await jan.press("Accept");
  await jan.isIn("Dungeon");
});

test("a map that is saved is drawn and walked on at once, and so is the one before it", async (t) => {
  const kim = await open(t);
  await kim.logIn("Kim");
  const places = await kim.panel("Places");
  await kim.sees("Store", places);
  await edit(server.dir, "maps/town.tmx", (map) => map.replaceAll('name="Store"', 'name="Bazaar"'));
  await kim.sees("Bazaar", places);
  await server.hotbay("rollback", "map:town");
  await kim.sees("Store", places);
  const start = await kim.position();
  await kim.walkTo("Store");
  await until("a walk", async () => (await kim.position()).x !== start.x);
});

test("an author registers, sees answers and refusals, night falls on a save, and a second login is told", async (t) => {
  const di = await open(t);
  const { page } = di;
  await di.press("Account");
  await page.getByLabel("Name").fill("Di");
  await page.getByLabel("Password").fill("a long password");
  await di.press("Play");
  await di.hasInSight(page.getByRole("alert").getByText(/password/));
  await di.shoot("login-refused");
  await page.getByLabel("Make a new account").check();
  await di.logIn("Di");

  const messages = await di.panel("Messages");
  await di.press("Send", messages);
  await di.sees("refused 5000 unknown", messages);
  await messages.getByLabel("Message ID").fill("1050");
  await messages.getByLabel("Payload").fill('{"name":"Di"}');
  await di.press("Send", messages);
  await di.sees(/refused 1050 .*does not decode/, messages);
  await messages.getByLabel("Message ID").fill("1400");
  await messages.getByLabel("Payload").fill("\x10\x01");
  await di.press("Send", messages);
  await di.sees("got 1401", messages);
  await di.shoot("messages");
  await page.keyboard.press("Escape");

  await setClock(server.dir, "1s", "23h");
  await di.region("Whereabouts").getByTitle("Night").waitFor();
  await di.shoot("night");

  const twin = new Client({ url: server.url, login: { name: "Di", password: "a long password" } });
  t.after(() => twin.close());
  await twin.connect();
  await di.sees("You have logged in somewhere else.");
  await page.getByLabel("Password").fill("a long password");
  await di.logIn("Di");
});

test("a game without a web folder gets the plain page", async (t) => {
  await rename(join(server.dir, "web"), join(server.dir, "no-web"));
  t.after(() => rename(join(server.dir, "no-web"), join(server.dir, "web")));
  const ed = await open(t);
  await ed.page.getByLabel("Name").fill("Ed");
  await ed.press("Play");
  await ed.sees("You are in town.");
  await ed.press("Send");
  await ed.sees("5000 was refused (unknown)");
  await ed.shoot("plain");
});
