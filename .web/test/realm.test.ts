import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import type { Browser, Locator } from "playwright-core";
import { DESKTOP, openBrowser, PHONE } from "./browser.js";
import { Player } from "./player.js";
import { startServer, until, type Server } from "./server.js";

const MARKUP = "<img src=x onerror=a()>";

let server: Server;
let browser: Browser;
// Ada plays at a desktop's width and Bo at a phone's, and each uses every panel.
let ada: Player;
let bo: Player;

before(async () => {
  server = await startServer();
  browser = await openBrowser();
  ada = await Player.open(browser, server.url, DESKTOP);
  bo = await Player.open(browser, server.url, PHONE);
  await ada.logIn("Ada");
  await bo.logIn("Bo");
  for (const name of ["Ada", "Bo"]) await server.hotbay("player", "set", name, "bag/potion", "4");
});
after(async () => {
  await Promise.all([browser.close(), server.stop()]);
  assert.deepEqual([...ada.problems, ...bo.problems], []);
});

async function look(player: Player, panel: Locator, name: string): Promise<void> {
  const fits = await panel.evaluate((element) => {
    const { left, right } = element.getBoundingClientRect();
    return left >= 0 && right <= innerWidth && [...element.querySelectorAll(".body, .entry")].every((part) => part.scrollWidth <= part.clientWidth);
  });
  assert.ok(fits, `${name} is wider than its place`);
  await player.shoot(name);
}

const hasGold = (player: Player, gold: number) => until(`${gold} gold`, async () => (await player.gold()) === gold);

test("the ranking shows this week's points with their prizes, and last week's", async () => {
  const monday = new Date();
  monday.setUTCDate(monday.getUTCDate() - ((monday.getUTCDay() + 6) % 7));
  await server.hotbay("player", "set", "Ada", `ranking_points/${monday.toISOString().slice(0, 10)}`, "7");
  await server.hotbay("player", "set", "Bo", `ranking_points/${monday.toISOString().slice(0, 10)}`, "12");
  for (const player of [ada, bo]) {
    const ranking = await player.panel("Ranking");
    await ranking.getByRole("listitem").filter({ hasText: "1Bo500 gold12" }).waitFor();
    await ranking.getByRole("listitem").filter({ hasText: "2Ada300 gold7" }).waitFor();
    await look(player, ranking, "ranking");
    await player.press("Last week", ranking);
    await player.sees("Nobody has points.", ranking);
  }
});

test("a lot is listed, found, bid on and bought, and its seller is paid by mail", async () => {
  for (const [seller, buyer] of [[ada, bo], [bo, ada]] as const) {
    const [purse, earned] = [await buyer.gold(), (await seller.gold()) + 59];
    const selling = await seller.panel("Auction");
    await seller.press("Sell", selling);
    await selling.getByLabel("First bid").fill("10");
    await selling.getByLabel("Buyout").fill("30");
    await seller.press("List", selling);
    await seller.sees("1 × potion", selling);
    await look(seller, selling, "auction-sell");

    const buying = await buyer.panel("Auction");
    await buyer.press("Buy", buying);
    await buying.getByLabel("Item", { exact: true }).fill("POT");
    await buying.getByLabel("Max price").fill("29");
    await buyer.press("Search", buying);
    await buyer.sees("No lot matches.", buying);
    await buying.getByLabel("Max price").fill("30");
    await buyer.press("Search", buying);
    await buying.getByLabel("Your bid").fill("1");
    await selling.getByLabel("Buyout").fill("29");
    await seller.press("List", selling);
    await seller.sees("Buyout 29", selling);
    await buying.locator("form").first().evaluate((search: HTMLFormElement) => search.requestSubmit());
    await buying.getByRole("button", { name: "Buy for 29" }).waitFor();
    await buyer.page.keyboard.type("2");
    await buyer.press("Bid", buying);
    await buyer.confirm("Bid");
    await buyer.sees("Your bid is 12", buying);
    await buyer.press("Buy for 29", buying);
    await buyer.confirm("Buy");
    await look(buyer, buying, "auction-buy");
    await buyer.press("Buy for 30", buying);
    await buyer.confirm("Buy");
    await buyer.sees("No lot matches.", buying);
    await hasGold(buyer, purse - 71);
    await buyer.sees("You have bought 1 × potion.", await buyer.panel("Mail"));

    const proceeds = (await seller.panel("Mail")).getByRole("article").filter({ hasText: /You have sold.*Collect/ });
    for (const price of ["29 gold", "30 gold"]) await seller.press("Collect", proceeds.filter({ hasText: price }));
    await hasGold(seller, earned);
  }
});

test("a guild is founded and joined, chats, shares a bank and changes its leader, and its name stays text", async () => {
  const [hers, his] = [await ada.panel("Guild"), await bo.panel("Guild")];
  await hers.getByLabel("Guild's name").fill(MARKUP);
  await ada.press("Found", hers);
  const invite = async () => {
    await hers.getByLabel("Player to invite").fill("bo");
    await ada.press("Invite", hers);
  };
  await invite();
  await bo.press("Decline", bo.page.locator(".toast", { hasText: `The guild ${MARKUP} invites you.` }));
  await ada.sees("Bo declines to join the guild.");
  await invite();
  await bo.sees(MARKUP, his);
  await bo.press("Join", his);
  await ada.sees("Bo", hers);

  const purse = await ada.gold();
  await his.getByLabel("Gold", { exact: true }).fill("20");
  await bo.press("Deposit", his);
  await until("the deposit's answer", async () => (await his.getByLabel("Gold", { exact: true }).inputValue()) === "");
  await hers.getByLabel("gold to take").fill("1");
  await his.getByLabel("Gold", { exact: true }).fill("10");
  await bo.press("Deposit", his);
  await ada.sees("30 gold", hers);
  await ada.page.keyboard.type("5");
  await ada.press("Take gold", hers);
  await hasGold(ada, purse + 15);
  await bo.sees("15 gold", his);
  assert.equal(await his.getByRole("button", { name: /Take|Invite|Kick/ }).count(), 0);

  await ada.page.getByLabel("Channel").selectOption("guild");
  await ada.page.getByLabel("Say something").fill("welcome");
  await ada.page.keyboard.press("Enter");
  await bo.page.getByRole("log").getByText("welcome").waitFor({ state: "attached" });

  await ada.press("Promote", hers);
  await ada.sees(/^Officer$/, hers);
  await look(ada, hers, "guild");
  await ada.press("Promote", hers);
  await ada.confirm("Hand over");
  await his.getByRole("button", { name: "Demote" }).waitFor();
  await look(bo, his, "guild");
  await bo.press("Kick", his);
  await bo.confirm("Kick");
  await ada.sees("Bo has removed you from the guild.");
  await ada.sees("You are in no guild.", hers);
});
