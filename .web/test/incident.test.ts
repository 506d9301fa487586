// What an operator must be able to trust in an incident.
import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import type { Browser } from "playwright-core";
import { WebSocket } from "ws";
import { Client } from "../../sdk/ts/src/index.js";
import { openBrowser } from "./browser.js";
import { Operator } from "./operator.js";
import { edit, until, type Server } from "./server.js";
import { buildStalls, BUY, field, startStall } from "./stall.js";

let server: Server;
let browser: Browser;
let op: Operator;
let ann: Client;
const clients: Client[] = [];

async function play(login: ConstructorParameters<typeof Client>[0]["login"]): Promise<Client> {
  const client = new Client({ url: server.url, login, WebSocket });
  clients.push(client);
  await client.connect();
  return client;
}

const json = async <T>(...args: string[]) => JSON.parse(await server.hotbay(...args, "--json")) as T;
const hashes = async (name: string) => (await json<{ hash: string }[]>("history", name)).map(({ hash }) => hash.slice(0, 8));
const sale = async (client: Client) => new TextDecoder().decode((await client.request(BUY)).payload);

before(async () => {
  server = await startStall();
  await buildStalls(server, "1.0.0", "1.0.0b", "1.0.6", "1.0.7", "1.1.0");
  ann = await play({ guest: "Ann" });
  browser = await openBrowser();
  op = await Operator.open(browser, server, (await server.hotbay("operator", "add", "mara", "--scope", "all")).trim());
});

after(async () => {
  await Promise.all([browser.close(), ...clients.map((client) => client.close())]);
  await server.stop();
});

test("a quarantined module says how it is brought back", async () => {
  await server.hotbay("module", "load", "1.0.7.wasm");
  await op.go("modules/stall");
  await op.sees("quarantined", op.row("stall"));
  await op.sees("to bring it back, load a mended version", ".detail");
  await op.look("quarantine");
  await op.drop("1.0.0.wasm");
  await op.told("replaced: stall 1.0.0");
  await op.misses("quarantined", ".banners");
});

test("builds with one label differ by their hashes, and the history names the operator", async () => {
  await op.drop("1.0.0b.wasm");
  await op.told("replaced: stall 1.0.0");
  const [newer = "", older = ""] = await hashes("stall");
  assert.notEqual(newer, older);
  for (const hash of [newer, older]) await op.sees("mara", op.row(`1.0.0 ${hash}`, ".detail"));
  assert.match(await server.hotbay("module", "history", "stall"), /replaced +1\.0\.0 .* mara/);
  await op.press("Roll back");
  await op.sees(`1.0.0 ${older} will be in use again`, "dialog");
  await op.confirm("Roll back", `rolled back: stall 1.0.0 (${older})`);
});

test("the engine's own rollback is no good news, and its faults stay with their version", async () => {
  await op.drop("1.0.7.wasm");
  await op.sees(/stall 1\.0\.7 \(\w+\) kept causing faults, so the engine has rolled it back to 1\.0\.0/, ".banners");
  assert.equal(await op.page.locator(".toast.good").count(), 0);
  await op.sees("has a problem", op.row("stall"));
  await op.sees(/\d+ of other versions/, op.row("stall"));
  await op.sees("1.0.7", op.row("panic: the till is jammed", ".detail"));
  assert.equal(await op.page.locator(".detail pre").count(), 0);
  assert.doesNotMatch(await server.hotbay("module", "list", "--json"), /last_fault/);
  await op.look("rolled-back");
});

test("a canary is compared with the old version, and is rolled back or promoted", async () => {
  const bob = await play({ guest: "Bob" });
  await server.hotbay("player", "move", "Bob", "lab");
  await until("Bob to be in the lab", async () => (await sale(bob)).endsWith("lab"));
  await op.go("modules");
  await op.fill("As a canary in these scenes", "lab");
  await op.drop("1.0.6.wasm");
  await op.told("on trial: stall 1.0.6");
  await assert.rejects(sale(bob));
  assert.match(await sale(ann), /1\.0\.0/);
  await op.sees("1 (100.00%)", op.row("canary in lab").locator(".bad"));
  await op.sees("0 (0.00%)", op.row("elsewhere"));
  await op.look("canary");
  await op.press("Roll back");
  await op.confirm("Roll back", "rolled back: stall 1.0.0");
  await op.misses("Canary of stall");

  // The button promotes the canary that was shown, and no later one.
  await server.hotbay("module", "load", "1.0.0b.wasm", "--canary", "lab");
  await op.press("Promote");
  await server.hotbay("module", "load", "1.1.0.wasm", "--canary", "lab");
  await op.press("Promote", "dialog");
  await op.sees("the canary of stall is now 1.1.0", "dialog");
  await op.press("Cancel", "dialog");
  await op.sees("1.1.0", op.row("canary in lab"));
  await op.press("Promote");
  await op.confirm("Promote", "promoted: stall 1.1.0");
  assert.match(await sale(ann), /1\.1\.0/);
});

test("an unloaded module stays in the list, and each of its faults opens, with names", async () => {
  await op.go("modules/stall");
  await op.press("Unload");
  await op.confirm("Unload", "unloaded: stall");
  await op.sees("unloaded", op.row("stall"));
  await op.look("unloaded");
  await op.go("faults");
  await op.follow("panic: the till is jammed", op.row("1.0.6"));
  await op.sees("Bob", ".detail");
  await op.sees("main.go", "pre");
  await op.look("fault");
  await op.follow("panic: the till is jammed", op.page.getByRole("row").last());
  for (const words of ["1.0.7", "tick", "the module itself"]) await op.sees(words, ".detail dl");
  await op.follow("stall", ".detail");
  await op.press("Roll back");
  await op.confirm("Roll back", "rolled back: stall 1.1.0");
});

test("the settings and a map each have a history, and roll back by themselves", async () => {
  await edit(server.dir, "hotbay.toml", (text) => text.replace("price = 5", "price = 7"));
  await writeFile(join(server.dir, "maps", "field.tmx"), field(12));
  const width = async () => (await json<{ width: number }>("scene", "map", "town", "field")).width;
  await until("both changes", async () => (await sale(ann)).includes("for 7") && (await width()) === 12);
  await op.go("swaps");
  await op.sees("module.stall.settings.price");
  await op.look("swaps");
  await op.press("Roll back", op.row("hotbay.toml"));
  await op.confirm("Roll back", "rolled back: hotbay.toml");
  assert.match(await sale(ann), /for 5/);
  assert.equal(await width(), 12);
  const watcher = await op.openTab("scenes/town");
  await watcher.sees("Ann", ".side");
  const redrawn = watcher.page.waitForResponse("**/maps/field");
  await op.press("Roll back", op.row("map:field"));
  await op.confirm("Roll back", "rolled back: map:field");
  assert.equal(await width(), 8);
  assert.equal(((await (await redrawn).json()) as { width: number }).width, 8);
  await watcher.page.close();
});

test("a number is never saved as text unless that is chosen, and a slip makes no second attribute", async () => {
  const attributes = async () => (await json<{ attributes: Record<string, unknown> }>("player", "show", "Ann")).attributes;
  const { bought } = await attributes();
  const type = op.page.getByLabel("Type", { exact: true });
  const set = async (name: string, value: string) => {
    await op.press("Set attribute");
    await op.fill("Attribute", name);
    await op.fill("Value", value);
  };
  await op.go("players/Ann");
  await set("gold", "3");
  await op.page.keyboard.press("Enter");
  await op.told("gold of Ann is saved as int");
  await op.sees("int", op.row(/^gold/, ".detail"));

  await set("gems", "1,000");
  assert.equal(await type.inputValue(), "int");
  await op.press("Save", "dialog");
  await op.sees("write it without separators", "dialog");
  await op.look("set");
  await type.selectOption("text");
  await op.confirm("Save", "gems of Ann is saved as text");
  await op.sees(`"1,000"`, op.row(/^gems/, ".detail"));

  await set("gold ", " 4\n");
  await op.sees("Ann has gold as int", "dialog");
  await op.confirm("Save", "gold of Ann is saved as int");
  await set("glod", "5");
  await op.press("Save", "dialog");
  await op.sees(`write "gold" if you mean that`, "dialog");
  await op.fill("Attribute", "golf");
  await op.page.getByLabel("Mark it as new").check();
  await op.confirm("Save", "golf of Ann is saved as int");

  await assert.rejects(server.hotbay("player", "set", "Ann", "Gold", "6"), /write "gold"/);
  await assert.rejects(server.hotbay("player", "set", "Ann", "karma", "1,000"), /without separators/);
  await server.hotbay("player", "add", "Ann", " gold", "1");
  assert.deepEqual(await attributes(), { bought, gold: 5, gems: "1,000", golf: 5 });
});

test("an account is renamed, reset, unlinked, exported, logged out and deleted", async () => {
  const device = { device: "the secret of her device", player: "Zelda" };
  const { player } = await play(device);
  await op.go(`players/${player}`);
  await op.sees("Zelda", ".detail h2");
  await op.press("Rename");
  await op.fill("New name", "Sheik");
  await op.confirm("Rename", "Zelda is now Sheik");
  await op.sees("Sheik", ".detail h2");
  await op.press("Reset password");
  await op.press("Reset", "dialog");
  const password = await op.page.locator(".secret").innerText();
  await op.look("password");
  await op.press("Close", "dialog");
  await op.sees("password", op.row(/^password/, ".detail"));
  await op.look("account");
  await op.press("Unlink", op.row(/^device/, ".detail"));
  await op.confirm("Unlink", "is unlinked");

  const sheik = await play({ name: "Sheik", password });
  assert.equal(sheik.player, player);
  const [download] = await Promise.all([op.page.waitForEvent("download"), op.press("Export")]);
  assert.match(await readFile(await download.path(), "utf8"), /"former_names":\["Zelda"\]/);
  const closed = new Promise((resolve) => sheik.on("closed", ({ code }) => resolve(code)));
  await op.press("Log out");
  await op.confirm("Log out", "Sheik is logged out");
  assert.equal(await closed, "kicked");

  await op.press("Delete");
  await op.fill("Type the player's name", "Ann");
  await op.press("Delete", "dialog");
  await op.sees("nothing was deleted", "dialog");
  await op.fill("Type the player's name", "Sheik");
  assert.equal(await op.page.getByText("nothing was deleted").count(), 0);
  await op.confirm("Delete", "The account of Sheik is deleted");
  await op.sees("no such player");
});

test("a list that is cut says so, and shows the rest on request", async () => {
  for (let i = 0; i < 130; i += 26) await Promise.all(Array.from({ length: 26 }, (_, n) => play({ guest: `bot${1000 + i + n}` })));
  await op.go("players");
  await op.sees("These are the first 100 of 132");
  await op.press("Show more");
  await op.sees("bot1129");
  await op.misses("These are the first");
  await op.go("scenes/town");
  await op.sees("These are the first 100 of 131", ".side");
  await op.press("Show more", ".side");
  await op.page.locator(".side tbody tr").nth(130).waitFor();
  await Promise.all(clients.splice(-130).map((client) => client.close()));
});

test("the log has dates, is searched by text and by player, and shows each new entry once", async () => {
  const lines = () => op.page.locator(".feed > div").allInnerTexts();
  const shows = (what: string, wanted: (all: string[]) => boolean) => until(what, async () => wanted(await lines()));
  await op.go("logs");
  await op.fill("Player", "bob");
  await shows("Bob's fault alone", (all) => all.length === 1 && /^\d{4}-\d\d-\d\d \d\d:.* module faulted/.test(all[0] ?? ""));
  await op.look("logs-search");
  await op.fill("Player", "");
  await op.fill("Text", "MAP:field");
  await shows("the map's changes", (all) => all.length > 1 && all.every((line) => line.includes("map:field")));
  const earlier = await lines();
  await writeFile(join(server.dir, "maps", "field.tmx"), field(16));
  await shows("one more", (all) => all.length > earlier.length);
  assert.deepEqual((await lines()).slice(0, -1), earlier);
  await op.fill("Text", "no such words");
  await shows("nothing", (all) => all.length === 0);
});

test("tabs full of logs and traces leave the console working", async () => {
  const tabs: Operator[] = [];
  for (const view of [...Array<string>(6).fill("logs"), ...Array<string>(3).fill("messages/player/Ann")]) {
    const tab = await op.openTab(view);
    await tab.sees(view === "logs" ? "module faulted" : "tracing");
    tabs.push(tab);
  }
  await op.go("messages/player/Ann");
  await op.sees("This browser runs 3 traces already");
  await tabs.pop()?.press("Stop");
  await op.press("Trace");
  await op.sees("tracing");
  await sale(ann);
  await op.sees("sells for 5", ".feed");
  await Promise.all(tabs.map((tab) => tab.page.close()));
});

test("a server that hangs is shown as silent, until it goes on", async (t) => {
  await op.go("modules");
  await op.sees("running");
  server.signal("SIGSTOP");
  t.after(() => server.signal("SIGCONT"));
  await op.sees("no answer", ".top");
  await op.sees("so what is shown is from", ".banners");
  assert.equal(await op.page.locator("main.stale").count(), 1);
  await op.look("hung");
  server.signal("SIGCONT");
  await op.sees(/^ready$/, ".top");
  await op.misses("does not answer", ".banners");
});
