// The console where a realm is more than one plain server.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";
import type { Browser } from "playwright-core";
import { WebSocket } from "ws";
import { BattleJoin } from "../../modules/web/messages/index.js";
import { Client } from "../../sdk/ts/src/index.js";
import { openBrowser } from "./browser.js";
import { Operator } from "./operator.js";
import { edit, launch, run, startServer, until, withSettings, type Server } from "./server.js";
import { buildStalls, BUY, startStall } from "./stall.js";

let browser: Browser;
before(async () => (browser = await openBrowser()));
after(() => browser.close());

const busOf = async (server: Server) => (await until("the bus", () => /nats:\/\/[\d.:]+/.exec(server.log())))[0];

async function play(server: Server, guest: string): Promise<Client> {
  const client = new Client({ url: server.url, login: { guest }, WebSocket });
  await client.connect();
  return client;
}

test("the console works over TLS", async (t) => {
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem";
  const server = await startStall(`[listen]\ncert_file = "cert.pem"\nkey_file = "key.pem"`, {
    prepare: async (cwd) => {
      await run("openssl", request.split(" "), { cwd });
    },
  });
  t.after(() => server.stop());
  await buildStalls(server, "1.0.7");
  const op = await Operator.open(browser, server);
  assert.match(op.page.url(), /^https:/);
  await op.go("messages/id/2");
  await op.sees("tracing");
  await server.hotbay("module", "load", "1.0.7.wasm", "--ca", "cert.pem");
  await op.sees("refused:", ".feed");
  await op.go("modules");
  await op.sees("Drop a module");
  await op.drop("stall.wasm");
  await op.sees("replaced: stall 1.0.0", ".toasts");
  await op.go("logs");
  await op.sees("module faulted");
  assert.deepEqual(op.problems, []);
});

test("a player who is away on a mirror is shown, traced, kicked, logged out and banned, and a dead mirror is down", async (t) => {
  const battle = "[module.battleground.settings]\nteam_size = 1\nseconds = 600\n";
  const home = await startServer({ flags: ["--roles", "realm,match"], prepare: withSettings(`${battle}[nats]\nlisten = "127.0.0.1:0"`) });
  t.after(() => home.stop());
  const bus = await busOf(home);
  const mirror = await startServer({
    flags: ["--roles", "mirror"],
    prepare: (dir) => edit(dir, "hotbay.toml", (text) => `${text.replace(/^name = "hotbay"\nid = 1/m, 'name = "far-away"\nid = 2')}\n${battle}[nats]\nurl = "${bus}"\n`),
  });
  t.after(() => mirror.stop());
  const op = await Operator.open(browser, home);
  await op.go("servers");
  await op.sees("up", op.row("far-away"));
  const fighters = await Promise.all(["Ada", "Bo", "Cy", "Di", "Ed", "Flo"].map((name) => play(home, name)));
  t.after(() => Promise.all(fighters.map((client) => client.close())));
  const [ada, bo, cy, di, ed, flo] = fighters as [Client, Client, Client, Client, Client, Client];
  const endOf = (client: Client) => new Promise((resolve) => client.on("closed", ({ code, reason }) => resolve(`${code}: ${reason}`)));
  const early = await op.openTab("messages/player/Ada");
  await early.sees("tracing");
  for (const pair of [[ada, bo], [cy, di], [ed, flo]]) {
    for (const client of pair) client.send(BattleJoin, {});
    await op.sees("playing", op.row(pair[0]?.name ?? ""));
  }
  await early.sees(/scene enter.*on far-away/, ".feed");
  await op.sees("6 in matches", ".top");
  await op.look("away");
  const there = await Operator.open(browser, mirror);
  await there.go("servers");
  await there.sees("Away from hotbay: 6");

  await op.go("players/Ada");
  await op.sees("in a match", ".detail");
  await op.sees("battleground on far-away", op.row("Ada"));
  await op.look("player-away");
  await op.follow("Trace");
  await op.sees("tracing");
  ada.send(5999, "a word from afar");
  await op.sees("a word from afar", ".feed");
  await op.sees("on far-away", ".feed");

  const ends = [ada, cy, ed].map(endOf);
  for (const [name, verb, told] of [["Ada", "Kick", "Ada is kicked"], ["Cy", "Ban", "Sessions ended: 1"], ["Ed", "Log out", "Ed is logged out"]] as const) {
    await op.go(`players/${name}`);
    await op.sees(name, ".detail h2");
    await op.sees("in a match", ".detail");
    await op.press(verb);
    if (verb === "Kick") await op.fill("Reason, which they are shown", "cool off");
    await op.confirm(verb, told);
  }
  assert.match((await Promise.all(ends)).join("; "), /^kicked: cool off; banned: .*; kicked: /);
  await early.sees(/(scene leave|disconnect).*on far-away/, ".feed");
  await (await play(home, "Ada")).close();

  // A ban of an address finds those who are away by where they came from.
  const pair = await Promise.all(["Gil", "Hal"].map((name) => play(home, name)));
  t.after(() => Promise.all(pair.map((client) => client.close())));
  const banned = Promise.all(pair.map(endOf));
  for (const client of pair) client.send(BattleJoin, {});
  await op.go("players/Gil");
  await op.sees("battleground on far-away", ".detail");
  await op.press("Ban address");
  await op.confirm("Ban", "Sessions ended");
  assert.match((await banned).join(), /^banned: .*,banned: /);
  await op.press("Unban", op.row("127.0.0.1", ".split > .stack > .card:last-child"));
  await op.confirm("Unban", "is lifted");
  for (const name of ["Ida", "Jan"]) {
    const client = await play(home, name);
    t.after(() => client.close());
    client.send(BattleJoin, {});
  }
  await op.go("servers");
  await op.sees("playing", op.row("Ida"));

  mirror.signal("SIGKILL");
  await op.go("servers");
  await op.sees("down", op.row("far-away"));
  await op.sees("mirror is down", op.row("Ida"));
  await op.look("server-down");
  await mirror.restart("SIGKILL");
  await op.sees(/^up$/, op.row("far-away"));
  await op.misses("is down");
});

test("a dead match service and a dead AI server are down until they are replaced, and one that is stopped is not", async (t) => {
  const home = await startStall(`[nats]\nlisten = "127.0.0.1:0"`, { flags: ["--roles", "realm"] });
  t.after(() => home.stop());
  const bus = await busOf(home);
  // The two share a name, as they do when they are started from one folder.
  const startHub = async (role: string) => {
    const server = await startStall(`[realm]\nname = "hub"\nid = 2\n[nats]\nurl = "${bus}"`, { flags: ["--roles", role] });
    t.after(() => server.stop());
    return server;
  };
  const startAI = (name: string) => {
    const ai = launch(["ai", home.dir, "--name", name, "--nats", bus, "--cache", join(home.dir, "ai-cache")]);
    t.after(() => ai.end("SIGKILL"));
    return ai;
  };
  const [service, first] = [await startHub("match"), startAI("first")];
  const op = await Operator.open(browser, home);
  const serviceRow = op.row(/^hub.*match/);
  await op.go("servers");
  await op.sees(/^up$/, serviceRow);
  await op.sees(/^up$/, op.row("first"));

  service.signal("SIGKILL");
  await first.end("SIGKILL");
  await op.sees("down", op.row("first"));
  await op.sees("AI server first is down", ".banners");
  assert.match(await home.hotbay("scene", "ai"), /first +all +down/);
  await startHub("mirror");
  await op.sees(/^up$/, op.row(/^hub.*mirror/));
  await op.sees("down", serviceRow);
  await op.look("ai-down");

  const second = startAI("second");
  await op.sees(/^up$/, op.row("second"));
  await op.misses("first", "body");
  await second.end("SIGTERM");
  await op.sees("None is connected");
});

test("on PostgreSQL, one node's console shows and operates all, and marks a dead one as down", async (t) => {
  const database = process.env.HOTBAY_TEST_POSTGRES;
  assert.ok(database, "HOTBAY_TEST_POSTGRES must name a database; .ci/web starts one");
  const schema = `console_${Date.now()}`;
  await run("psql", [database, "-c", `CREATE SCHEMA ${schema}`]);
  const servers: Server[] = [];
  t.after(async () => {
    for (const server of servers.reverse()) await server.stop();
    await run("psql", [database, "-c", `DROP SCHEMA ${schema} CASCADE`]);
  });
  const start = async (name: string, nats: string) => {
    const server = await startStall(`[store]\nurl = "${database}&search_path=${schema}"\n[nats]\n${nats}\n[nodes]\nbalance = false`, { flags: ["--node", name] });
    servers.push(server);
    return server;
  };
  const a = await start("a", `listen = "127.0.0.1:0"`);
  await buildStalls(a, "1.0.6");
  await a.hotbay("module", "load", "stall.wasm");
  await start("b", `url = "${await busOf(a)}"`);
  const c = await start("c", `url = "${await busOf(a)}"`);
  const op = await Operator.open(browser, a);
  const node = (name: string) => op.row(new RegExp(`^${name}`));
  await op.go("nodes");
  await op.sees(/^up$/, node("c"));
  await op.press("Move a scene");
  await op.page.getByLabel("Scene", { exact: true }).selectOption("town");
  await op.page.getByLabel("To node").selectOption("b");
  await op.confirm("Move", "town runs on node b");
  const ann = await play(a, "Ann");
  t.after(() => ann.close());
  await ann.request(BUY);
  await op.sees("town", node("b"));
  await op.sees(/^1$/, node("b"));

  await a.hotbay("module", "load", "1.0.6.wasm", "--canary", "town");
  await assert.rejects(ann.request(BUY));
  await op.sees("node b: module stall is faulting", ".banners");
  await op.go("modules");
  await op.sees("1 (100.00%)", op.row("canary in town"));
  await op.press("Roll back");
  await op.confirm("Roll back", "rolled back: stall");
  await op.go("faults");
  await op.follow("panic: the till is jammed");
  await op.sees(/^b$/, ".detail");
  await op.go("logs/Ann");
  await op.sees(/\d b ERROR module faulted/);
  await op.go("players/Ann");
  await op.sees("town on b", ".detail");
  await op.press("bought");
  await op.fill("Value", "40");
  await op.confirm("Save", "is saved");
  await op.go("scenes/town");
  await op.sees("Ann", ".side");

  await op.go("nodes");
  await op.press("Drain", node("b"));
  await op.confirm("Drain", "Node b is drained");
  await op.sees("drained", node("b"));
  assert.match(new TextDecoder().decode((await ann.request(BUY)).payload), /^41 /);
  c.signal("SIGKILL");
  await op.sees("down", node("c"));
  await op.sees("node c is down", ".banners");
  await until("the others to give c up", () => servers.some((server) => server.log().includes("a node has left the realm")));
  await op.look("nodes");
  await op.press("Resume", node("b"));
  await op.confirm("Resume", "takes scenes again");
  await op.sees(/^up$/, node("b"));
  await op.sees("down", node("c"));
  await c.restart("SIGKILL");
  await op.sees(/^up$/, node("c"));
  await op.misses("is down", ".banners");
});
