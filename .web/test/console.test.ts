import assert from "node:assert/strict";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before, test } from "node:test";
import type { Browser, Page } from "playwright-core";
import { WebSocket } from "ws";
import { Client, text } from "../../sdk/ts/src/index.js";
import { DESKTOP, openBrowser, openPage, PHONE, shoot } from "./browser.js";
import { ROOT, startServer, until, type Server } from "./server.js";

// The greeter module has MARKUP as its version, and as the name of an attribute and of an NPC.
const MARKUP = `<img src=x onerror="alert(1)">`;
const HOSTILE = "<svg onload=alert(2)>";
const [GREET, GREETED, CRASH, SPOIL, SUMMON, POST] = [5000, text(5001), 5003, 5004, 5008, 5010];
const VIEWS = ["modules", "scenes", "messages", "players", "indexes", "servers", "logs", "audit"];
const CHANGES = /^(Choose files|Roll back|Unload|Send|Set attribute|Kick|Ban.*|Unban)$/;

let server: Server;
let browser: Browser;
let page: Page;
let problems: string[];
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

/** Drags files and folders of the game's folder onto the page, as from a file manager. */
async function drop(...names: string[]): Promise<void> {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: names.map((name) => join(server.dir, name)), dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const) await session.send("Input.dispatchDragEvent", { type, x: 500, y: 90, data });
  await session.detach();
}

const go = (to: string) => page.evaluate((hash) => (location.hash = hash), `#/${to}`);
const sees = (words: string, within = "main") => page.locator(within).getByText(words).filter({ visible: true }).first().waitFor();
const press = (name: string, within = "main") => page.locator(within).getByRole("button", { name, exact: true }).click();
const follow = (name: string) => page.locator("main").getByRole("link", { name, exact: true }).first().click();

async function told(words: string): Promise<void> {
  await sees(words, ".toasts");
  await page.locator(".toast").evaluateAll((all) => all.forEach((toast) => toast.remove()));
}

/** Checks that no text has become markup, and that the view fits a desktop and a phone. */
async function look(name: string): Promise<void> {
  assert.equal(await page.locator("body :is(img, svg, script)").count(), 0);
  for (const [size, viewport] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
    await page.setViewportSize(viewport);
    await shoot(page, `console-${name}-${size}`);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is wider than a ${size}`);
  }
  assert.deepEqual(problems, []);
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
  ({ page, problems } = await openPage(browser, server.adminURL));
});

after(async () => {
  await Promise.all([browser.close(), ...clients.map((client) => client.close())]);
  await server.stop();
});

test("the console refuses a wrong token, and takes the right one out of its address", async () => {
  await page.getByLabel("Token").fill("wrong");
  await press("Sign in", "body");
  await sees("not this server's token", "body");
  await look("sign-in");
  await page.goto(`${server.adminURL}/#token=${server.token}`);
  await sees("Drop a module");
  assert.ok(!page.url().includes(server.token));
});

test("a module that is dropped in changes the game with no reconnect, and a rollback undoes that", async () => {
  const changes: string[] = [];
  const stop = player.on("state", (state) => changes.push(state));
  assert.match(await greet(), /no module takes message 5000/);
  await drop("broken.wasm");
  await told("broken.wasm: not a module");
  await drop("greeter.wasm");
  await told(`loaded: greeter ${MARKUP}`);
  assert.equal(await greet(), `hello ${HOSTILE}`);
  await drop("greeter.wasm", "greeter");
  await told("replaced: greeter");
  assert.equal(await greet(), `ahoy ${HOSTILE}`);

  await follow("greeter");
  await sees("greeting.txt");
  await drop("greeter.wasm");
  await sees("this upload lacks: greeting.txt", "dialog");
  await press("Load", "dialog");
  await told("unchanged: greeter");
  assert.equal(await greet(), `ahoy ${HOSTILE}`);
  await press("Roll back");
  await press("Roll back", "dialog");
  await told("rolled back: greeter");
  assert.equal(await greet(), `hello ${HOSTILE}`);
  await press("Unload");
  await press("Unload", "dialog");
  await told("unloaded: greeter");
  assert.match(await greet(), /no module takes message 5000/);
  await press("Roll back");
  await press("Roll back", "dialog");
  await told("rolled back: greeter");
  assert.equal(await greet(), `hello ${HOSTILE}`);
  stop();
  assert.deepEqual(changes, []);
  assert.match(await server.hotbay("status", "--json"), /"logins":1,.*"resumes":0,/);
});

test("a module's metadata and its fault stay text", async () => {
  await go("modules");
  await sees(MARKUP);
  await look("modules");
  player.send(CRASH, MARKUP);
  await go("modules/greeter");
  await sees(`panic: ${MARKUP}`, ".detail");
  await sees("main.go", "pre");
  await look("module");
});

test("a message is sent by hand and traced", async () => {
  await go(`messages/player/${player.player}`);
  await sees("tracing");
  await page.getByLabel("Message ID").fill(String(GREET));
  await page.getByLabel("Player or scene").fill(HOSTILE);
  await page.getByLabel("Payload").fill(MARKUP);
  assert.equal(await greet(), `hello ${HOSTILE}`); // a client's message waits for the faulted copy's replacement
  await press("Send");
  await told("was handled");
  await sees(`hello ${MARKUP}`, ".feed");
  await look("messages");
});

test("a click on the map shows an NPC's AI state", async () => {
  player.send(SUMMON);
  await go("scenes/town");
  await sees(MARKUP);
  await look("scenes");
  const { width, height } = JSON.parse(await server.hotbay("scene", "map", "town", "town", "--json")) as { width: number; height: number };
  const { entities } = JSON.parse(await server.hotbay("scene", "entities", "town", "--json")) as { entities: { name?: string; x: number; y: number }[] };
  const sentry = entities.find(({ name }) => name === MARKUP);
  const box = await page.locator(".map").boundingBox();
  assert.ok(sentry && box);
  const scale = Math.min(box.width / width, box.height / height);
  await page.locator(".map").click({ position: { x: box.width / 2 + (sentry.x - width / 2) * scale, y: box.height / 2 + (sentry.y - height / 2) * scale } });
  await sees("watching");
  await look("entity");
});

test("a player is found, changed, kicked and banned, and the logs and the audit log tell of it as text", async () => {
  player.send(SPOIL);
  player.send(POST, `parcel ${MARKUP}`);
  await go("players");
  await follow(HOSTILE);
  await sees(`\\u001b[2J${MARKUP}`);
  await sees(`parcel ${MARKUP}`);
  await press("greetings");
  await page.getByLabel("Value").fill("many");
  await press("Save", "dialog");
  await sees("not a 64-bit integer", "dialog");
  await look("dialog");
  await page.getByLabel("Value").fill("700");
  await press("Save", "dialog");
  await told("is saved");
  assert.match(await server.hotbay("player", "show", HOSTILE, "--json"), /"greetings":700/);

  const closed = new Promise((resolve) => player.on("closed", ({ code }) => resolve(code)));
  await press("Ban");
  await page.getByLabel("For how long").fill("7d");
  await page.getByLabel("Reason").fill(MARKUP);
  await press("Ban", "dialog");
  await told("Sessions ended: 1");
  assert.equal(await closed, "banned");
  const bob = await play("Bob");
  const kicked = new Promise((resolve) => bob.on("closed", ({ code }) => resolve(code)));
  await follow("Bob");
  await press("Kick");
  await press("Kick", "dialog");
  await told("Bob is kicked");
  assert.equal(await kicked, "kicked");
  await play("Ann");
  await page.getByLabel("Find by name").fill("<s");
  await follow(HOSTILE);
  await sees("this account is banned");
  await look("players");

  await go("indexes");
  await page.getByRole("link", { name: "marks" }).click();
  await sees("1 in all");
  await sees(MARKUP);
  await look("indexes");
  await page.getByLabel("Starts with").fill("zz");
  await page.getByRole("button", { name: "Query" }).click();
  await sees("No entry matches");
  await page.getByLabel("Up to").fill("5");
  await page.getByRole("button", { name: "Query" }).click();
  await sees("a range or a prefix, but not both");

  for (const [view, words] of Object.entries({ servers: "this one", logs: `greeted ${MARKUP}`, audit: `for 7d: ${MARKUP}` })) {
    await go(view);
    await sees(words);
    await look(view);
  }
});

test("a viewer sees every view, and no control that changes anything", async () => {
  const controls = async () => {
    const found = new Set<string>();
    const details = { "modules/greeter": "rolled back", "players/Ann": "Last login" };
    for (const [view, words] of [...VIEWS.map((name) => [name, ""] as const), ...Object.entries(details)]) {
      await go(view);
      await page.locator(`nav [aria-current][href="#/${view.split("/")[0] ?? ""}"]`).waitFor();
      await page.locator("main :is(td, .feed > div)").first().waitFor({ state: "attached" });
      if (words) await sees(words);
      if (view.startsWith("players")) await sees(MARKUP);
      for (const name of await page.getByRole("button", { name: CHANGES }).allTextContents()) found.add(name);
    }
    return [...found].sort();
  };
  await server.hotbay("module", "load", "greeter.wasm"); // with its data this time, so that there is something to roll back
  assert.deepEqual(await controls(), ["Ban", "Ban address", "Ban an address", "Choose files", "Kick", "Roll back", "Send", "Set attribute", "Unban", "Unload"]);
  await press("Sign out", "aside");
  await page.getByLabel("Token").fill(await readFile(join(server.dir, "data", "viewer.token"), "utf8"));
  await press("Sign in", "body");
  await sees("viewer", "aside");
  assert.deepEqual(await controls(), []);
  assert.deepEqual(problems, []);
});
