import assert from "node:assert/strict";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import type { Browser } from "playwright-core";
import { WebSocket } from "ws";
import { Client, text } from "../../sdk/ts/src/index.js";
import { openBrowser, slowDoubleClick } from "./browser.js";
import { Operator } from "./operator.js";
import { ROOT, startServer, until, type Server } from "./server.js";

// The greeter module has MARKUP as its version, and as the name of an attribute and of an NPC.
const MARKUP = `<img src=x onerror="alert(1)">`;
const HOSTILE = "<svg onload=alert(2)>";
const [GREET, GREETED, CRASH, SPOIL, SUMMON, POST] = [5000, text(5001), 5003, 5004, 5008, 5010];
const VIEWS = ["modules", "faults", "swaps", "scenes", "messages", "players", "indexes", "nodes", "servers", "logs", "audit"];
const CHANGES = /^(Choose files|Roll back|Unload|Send|Set attribute|Kick|Ban.*|Unban|Rename|Reset password|Log out|Delete)$/;

let server: Server;
let browser: Browser;
let op: Operator;
let player: Client;
const clients: Client[] = [];

async function play(guest: string): Promise<Client> {
  const client = new Client({ url: server.url, login: { guest }, WebSocket });
  clients.push(client);
  await client.connect();
  return client;
}

/** The game's answer to a greeting, or why it was refused. */
async function greet(): Promise<string> {
  let answer = "";
  const stops = [player.onMessage(GREETED, (said) => (answer = said)), player.on("refused", ({ reason }) => (answer = reason))];
  player.send(GREET, HOSTILE);
  await until("an answer", () => answer);
  for (const stop of stops) stop();
  return answer;
}

before(async () => {
  server = await startServer();
  const source = join(server.dir, "modules", "greeter");
  const built = join(server.dir, "greeter.wasm");
  await mkdir(source);
  await writeFile(join(source, "main.go"), await readFile(join(ROOT, "engine/internal/console/testdata/greeter/main.go")));
  await server.hotbay("build", source, "-o", built);
  await rename(source, join(server.dir, "greeter"));
  await mkdir(join(server.dir, "greeter", "data"));
  await writeFile(join(server.dir, "greeter", "data", "greeting.txt"), "ahoy");
  await writeFile(join(server.dir, "broken.wasm"), "not a module");
  player = await play(HOSTILE);
  browser = await openBrowser();
  op = await Operator.open(browser, server, "");
});

after(async () => {
  await Promise.all([browser.close(), ...clients.map((client) => client.close())]);
  await server.stop();
});

test("the console refuses a wrong token, and takes the right one out of its address", async () => {
  await op.page.getByLabel("Token").fill("wrong");
  await op.press("Sign in", "body");
  await op.sees("not this server's token", "body");
  await op.look("sign-in");
  await op.page.goto(`${op.url}/#token=${server.token}`);
  await op.sees("Drop a module");
  assert.ok(!op.page.url().includes(server.token));
});

test("a module that is dropped in changes the game with no reconnect, and a rollback undoes that", async () => {
  const changes: string[] = [];
  const stop = player.on("state", (state) => changes.push(state));
  assert.match(await greet(), /no module takes message 5000/);
  await op.drop("broken.wasm");
  await op.told("broken.wasm: not a module");
  await op.drop("greeter.wasm");
  await op.told(`loaded: greeter ${MARKUP}`);
  assert.equal(await greet(), `hello ${HOSTILE}`);
  await op.drop("greeter.wasm", "greeter");
  await op.told("replaced: greeter");
  assert.equal(await greet(), `ahoy ${HOSTILE}`);

  await op.follow("greeter");
  await op.sees("greeting.txt");
  await op.drop("greeter.wasm");
  await op.sees("this upload lacks: greeting.txt", "dialog");
  await op.confirm("Load", "unchanged: greeter");
  assert.equal(await greet(), `ahoy ${HOSTILE}`);
  await op.press("Roll back");
  await op.confirm("Roll back", "rolled back: greeter");
  assert.equal(await greet(), `hello ${HOSTILE}`);
  await op.press("Unload");
  await op.confirm("Unload", "unloaded: greeter");
  assert.match(await greet(), /no module takes message 5000/);
  await op.press("Roll back");
  await op.confirm("Roll back", "rolled back: greeter");
  assert.equal(await greet(), `hello ${HOSTILE}`);
  stop();
  assert.deepEqual(changes, []);
  assert.match(await server.hotbay("status", "--json"), /"logins":1,.*"resumes":0,/);
});

test("an upload that lacks data files and breaks the schema is asked about twice, with no flag named", async () => {
  await server.hotbay("build", "modules/quests", "-o", "quests.wasm");
  const file = join(server.dir, "quests.wasm");
  // A field's name is in the module's descriptors, so this is a build with another field in its place.
  await writeFile(file, (await readFile(file, "latin1")).replaceAll("seconds_left", "minutes_left"), "latin1");
  await op.drop("quests.wasm");
  await op.sees("this upload lacks", "dialog");
  await op.press("Load", "dialog");
  await op.sees("minutes_left reuses the number 4 of seconds_left", "dialog");
  await op.misses("--force", "dialog");
  assert.doesNotMatch(await server.hotbay("audit"), /by force/);
  await op.confirm("Load by force", "replaced: quests");
  await op.page.locator("dialog").first().waitFor({ state: "detached" });
  assert.match(await server.hotbay("audit"), /by force/);
});

test("a module's metadata and its fault stay text", async () => {
  await op.go("modules");
  await op.sees(MARKUP);
  await op.look("modules");
  player.send(CRASH, MARKUP);
  await op.go("modules/greeter");
  await op.sees(`panic: ${MARKUP}`, ".detail");
  await op.look("module");
  await op.follow(`panic: ${MARKUP}`);
  await op.sees("main.go", "pre");
  await op.sees(HOSTILE, ".detail");
  await op.look("faults");
});

test("a message is sent by hand, once for a double click, and traced", async () => {
  await op.go(`messages/player/${player.player}`);
  await op.sees("tracing");
  await op.page.getByLabel("Message ID").fill(String(GREET));
  await op.page.getByLabel("Player or scene").fill(HOSTILE);
  await op.page.getByLabel("Payload").fill(MARKUP);
  assert.equal(await greet(), `hello ${HOSTILE}`); // a client's message waits for the faulted copy's replacement
  let sent = 0;
  op.page.on("request", (request) => (sent += Number(request.method() === "POST")));
  await slowDoubleClick(op.page.getByRole("button", { name: "Send" }));
  await op.told("was handled");
  await op.sees(`hello ${MARKUP}`, ".feed");
  await op.look("messages");
  assert.equal(sent, 1);
});

test("a trace shows the fields of an engine event", async () => {
  await op.press("Stop");
  await op.misses("tracing");
  await op.go("messages/id/3");
  await op.sees("tracing");
  await play("Newcomer");
  await op.sees(`{"first":true}`, ".feed");
});

test("a click on the map shows an NPC's AI state", async () => {
  player.send(SUMMON);
  await op.go("scenes/town");
  await op.sees(MARKUP);
  await op.look("scenes");
  const { width, height } = JSON.parse(await server.hotbay("scene", "map", "town", "town", "--json")) as { width: number; height: number };
  const { entities } = JSON.parse(await server.hotbay("scene", "entities", "town", "--json")) as { entities: { name?: string; x: number; y: number }[] };
  const sentry = entities.find(({ name }) => name === MARKUP);
  const box = await op.page.locator(".map").boundingBox();
  assert.ok(sentry && box);
  const scale = Math.min(box.width / width, box.height / height);
  await op.page.locator(".map").click({ position: { x: box.width / 2 + (sentry.x - width / 2) * scale, y: box.height / 2 + (sentry.y - height / 2) * scale } });
  await op.sees("watching");
  await op.look("entity");
});

test("a player is found, changed, kicked and banned, and the logs and the audit log tell of it as text", async () => {
  player.send(SPOIL);
  player.send(POST, `parcel ${MARKUP}`);
  await op.go("players");
  await op.follow(HOSTILE);
  await op.sees(`\\u001b[2J${MARKUP}`);
  await op.sees(`parcel ${MARKUP}`);
  await op.press("greetings");
  await op.fill("Value", "many");
  await op.press("Save", "dialog");
  await op.sees("not a 64-bit integer", "dialog");
  await op.look("dialog");
  await op.fill("Value", "700");
  await op.confirm("Save", "is saved");
  assert.match(await server.hotbay("player", "show", HOSTILE, "--json"), /"greetings":700/);

  const closed = new Promise((resolve) => player.on("closed", ({ code }) => resolve(code)));
  await op.press("Ban");
  await op.page.getByLabel("For how long").fill("7d");
  await op.page.getByLabel("Reason").fill(MARKUP);
  await op.confirm("Ban", "Sessions ended: 1");
  assert.equal(await closed, "banned");
  const bob = await play("Bob");
  const kicked = new Promise((resolve) => bob.on("closed", ({ code }) => resolve(code)));
  await op.follow("Bob");
  await op.press("Kick");
  await op.confirm("Kick", "Bob is kicked");
  assert.equal(await kicked, "kicked");
  await play("Ann");
  await op.page.getByLabel("Find by name").fill("<s");
  await op.follow(HOSTILE);
  await op.sees("this account is banned");
  await op.look("players");

  await op.go("indexes");
  await op.page.getByRole("link", { name: "marks" }).click();
  await op.sees("1 in all");
  await op.sees(MARKUP);
  await op.look("indexes");
  await op.page.getByLabel("Starts with").fill("zz");
  await op.page.getByRole("button", { name: "Query" }).click();
  await op.sees("No entry matches");
  await op.page.getByLabel("Up to").fill("5");
  await op.page.getByRole("button", { name: "Query" }).click();
  await op.sees("a range or a prefix, but not both");

  for (const [view, words] of Object.entries({ servers: "this one", logs: `greeted ${MARKUP}`, audit: `for 7d: ${MARKUP}` })) {
    await op.go(view);
    await op.sees(words);
    await op.look(view);
  }
});

test("a viewer sees every view, and no control that changes anything", async () => {
  const controls = async () => {
    const found = new Set<string>();
    const details = { "modules/greeter": "rolled back", "players/Ann": "Last login" };
    for (const [view, words] of [...VIEWS.map((name) => [name, ""] as const), ...Object.entries(details)]) {
      await op.go(view);
      await op.page.locator(`nav [aria-current][href="#/${view.split("/")[0] ?? ""}"]`).waitFor();
      await op.page.locator("main :is(td, .feed > div)").first().waitFor({ state: "attached" });
      if (words) await op.sees(words);
      if (view.startsWith("players")) await op.sees(MARKUP);
      for (const name of await op.page.getByRole("button", { name: CHANGES }).allTextContents()) found.add(name);
    }
    return [...found].sort();
  };
  await server.hotbay("module", "load", "greeter.wasm"); // with its data this time, so that there is something to roll back
  assert.deepEqual(await controls(), ["Ban", "Ban address", "Ban an address", "Choose files", "Delete", "Kick", "Log out", "Rename", "Reset password",
    "Roll back", "Send", "Set attribute", "Unban", "Unload"]);
  await op.press("Sign out", "aside");
  await op.page.getByLabel("Token").fill(await readFile(join(server.dir, "data", "viewer.token"), "utf8"));
  await op.press("Sign in", "body");
  await op.sees("viewer", "aside");
  assert.deepEqual(await controls(), []);
  assert.deepEqual(op.problems, []);
});
