import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { after, before, test, type TestContext } from "node:test";
import type { Browser } from "playwright-core";
import { Client } from "../../sdk/ts/src/index.js";
import { openBrowser } from "./browser.js";
import { PASSWORD, Player } from "./player.js";
import { edit, launch, startServer, until, withSettings, type Server } from "./server.js";

let server: Server;
let browser: Browser;

before(async () => {
  server = await startServer({ prepare: withSettings("[gateway]\nresume_window_ms = 1000") });
  browser = await openBrowser();
});
after(() => Promise.all([browser.close(), server.stop()]));

async function open(t: TestContext, url = server.url): Promise<Player> {
  const player = await Player.open(browser, url);
  t.after(async () => {
    await player.page.context().close();
    assert.deepEqual(player.problems, []);
  });
  return player;
}

async function speaks(player: Player, words: string): Promise<void> {
  await player.page.getByLabel("Say something").fill(words);
  await player.page.keyboard.press("Enter");
  await player.sees(words, player.page.getByRole("log", { name: "Chat" }));
}

const isOnline = async (name: string) => (await server.hotbay("player", "list")).includes(name);

test("a guest becomes an account with all that they have, and plays on after a reload and a freeze until they log out", async (t) => {
  const ada = await open(t);
  const { page } = ada;
  await ada.logIn("Ada");
  await server.hotbay("player", "set", "Ada", "gold", "777");
  await page.reload();
  await ada.press("Account", ada.region("You"));
  const account = ada.region("Account");
  await account.getByLabel("Name to log in with").fill("Adeline");
  await account.getByLabel("Password", { exact: true }).fill(PASSWORD);
  await ada.shoot("account-guest");
  await account.getByRole("button", { name: "Make an account" }).dblclick();
  await ada.sees("Adeline", ada.region("You"));
  assert.equal(await ada.gold(), 777);

  await ada.press("Account", ada.region("You"));
  await account.getByLabel("Current password").fill("not the password");
  await account.getByLabel("New password").fill("another password");
  await ada.press("Change the password");
  await ada.sees("That is not your current password.", account);
  await ada.shoot("account");

  await page.reload();
  await speaks(ada, "after a reload");
  await ada.freeze(() => until("the server to give her up", async () => !(await isOnline("Adeline"))));
  await until("her comeback", () => isOnline("Adeline"));
  await speaks(ada, "after a freeze");

  const loginToken = await page.evaluate(() => sessionStorage.getItem("hotbay.token") ?? "");
  await ada.press("Log out", ada.region("You"));
  await Promise.all([page.waitForResponse("**/account/logout"), ada.confirm("Log out")]);
  await assert.rejects(new Client({ url: server.url, login: { loginToken } }).connect(), { code: "bad_credentials" });
  await page.getByLabel("Name").waitFor();
  await page.reload();
  await ada.press("Account");
  await page.getByLabel("Password").fill(PASSWORD);
  await ada.logIn("Adeline");
  assert.equal(await ada.gold(), 777);
});

test("a page and the Go client play again by themselves after the server is stopped, and after it is killed", async (t) => {
  const bo = await open(t);
  await bo.register("Bo");
  const go = launch(["client", "--server", server.url, "--name", "Gopher", "--stay", "--json"]);
  t.after(() => go.end("SIGTERM"));
  let joins = 0;
  createInterface(go.child.stdout).on("line", (line) => (joins += Number(line.includes('"event":"joined"'))));
  await until("the Go client", () => joins === 1);

  for (const [i, signal] of (["SIGTERM", "SIGKILL"] as const).entries()) {
    const banner = bo.page.getByRole("alert").filter({ hasText: /server has stopped|connection/ });
    await server.restart(signal, () => banner.waitFor().then(() => bo.shoot(`restart-${signal}`)));
    const returned = performance.now();
    const seconds = () => ((performance.now() - returned) / 1000).toFixed(1);
    const [page, gopher] = await Promise.all([
      banner.waitFor({ state: "hidden" }).then(() => speaks(bo, `after ${signal}`)).then(seconds),
      until("the Go client's comeback", () => joins === i + 2).then(seconds),
    ]);
    t.diagnostic(`${signal}: the page plays ${page} s after the server's return, and the Go client ${gopher} s`);
  }
});

test("a player reads of a missing module in plain words, and of a maintenance in the operator's", async (t) => {
  const eve = await open(t);
  await eve.logIn("Eve");
  await server.hotbay("module", "unload", "battleground");
  await eve.press("Join the queue", await eve.panel("Battle"));
  await eve.sees("That does not work just now.");

  await eve.page.goto("about:blank");
  await server.hotbay("maintenance", "start", "--message", "back at noon");
  t.after(() => server.hotbay("maintenance", "end"));
  await eve.page.goBack();
  await eve.sees("The server cannot let you in just now. Back at noon", eve.page.getByRole("status"));
  await eve.press("Cancel");
  await eve.page.getByLabel("Name").fill("Eve");
  await eve.press("Play");
  await eve.sees("The server cannot let you in just now. Back at noon", eve.page.getByRole("alert"));
  await eve.shoot("login-maintenance");
});

test("a full server shows the place in its queue, which can be left", async (t) => {
  await edit(server.dir, "hotbay.toml", (text) => text.replace("[realm]", "[realm]\nmax_players = 1"));
  await until("the limit", async () => (await server.hotbay("history")).includes("max_players"));
  const first = new Client({ url: server.url, login: { guest: "First" } });
  t.after(() => first.close());
  first.on("queued", () => undefined);
  await first.connect();

  const cy = await open(t);
  await cy.page.getByLabel("Name").fill("Cy");
  await cy.press("Play");
  await cy.sees("You are number 1 in the queue.");
  await cy.shoot("login-queue");
  await cy.press("Cancel");
  await cy.press("Play");
  await cy.sees("You are number 1 in the queue.");
  await first.close();
  await cy.isIn("Town");
});

test("the login form offers only what the server takes, and says what is wrong in a player's words", async (t) => {
  const strict = await startServer({ guests: false, prepare: withSettings("[accounts]\nregistration = false") });
  t.after(() => strict.stop());
  const di = await open(t, strict.url);
  await di.page.getByLabel("Name").fill("  ");
  await di.page.getByLabel("Password").fill(PASSWORD);
  await di.press("Play");
  assert.equal(await di.page.locator("input:invalid").count(), 1, "spaces pass for a name");
  await di.page.getByLabel("Name").fill("Di");
  await di.press("Play");
  await di.sees("That name and password do not go together.");
  assert.doesNotMatch(await di.page.locator("form").innerText(), /guest|new account/i);
  await di.shoot("login-strict");

  await di.page.evaluate(() => sessionStorage.setItem("hotbay.token", "revoked"));
  await di.page.reload();
  await di.sees("Your login has ended. Log in again.");
});
