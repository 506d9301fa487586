import assert from "node:assert/strict";
import { appendFile } from "node:fs/promises";
import { join as joinPath } from "node:path";
import { after, before, test, type TestContext } from "node:test";
import { WebSocket } from "ws";
import { ROOT, startServer, until, type Server } from "../../../.web/test/server.js";
import { BattleJoin, Heard, Say } from "../../../modules/web/messages/index.js";
import { Client, text, type ClientOptions, type CloseError, type Refusal } from "../src/index.js";

let server: Server;

before(async () => {
  const settings = "\n[module.battleground.settings]\nteam_size = 1\nseconds = 5\n";
  server = await startServer({ prepare: (dir) => appendFile(joinPath(dir, "hotbay.toml"), settings) });
});
after(() => server.stop());

async function join(t: TestContext, guest: string, options: Partial<ClientOptions> = {}): Promise<Client> {
  const client = new Client({ url: server.url, login: { guest }, ...options });
  t.after(() => client.close());
  await client.connect();
  return client;
}

test("a player walks on the map that the server gives, and another sees it", async (t) => {
  const [ada, bob] = [await join(t, "ada"), await join(t, "bob")];
  const map = await ada.loadMap();
  const plaza = map.zones.find(({ kind }) => kind === "start");
  assert.ok(plaza && map.blocked(0, 0) && map.blocked(-1, 5) && !map.blocked(plaza.x, plaza.y));
  assert.deepEqual([map.name, map.width], [ada.world.place?.map, ada.world.place?.width]);
  await assert.rejects(ada.loadMap("../login"), /no map/);

  const requests: unknown[] = [];
  ada.world.on("move", ({ entity, request }) => entity === ada.world.self && requests.push(request));
  const goal = { x: plaza.x - 1.5, y: plaza.y + 0.5 };
  const number = ada.move(goal.x, goal.y);
  for (const { world } of [ada, bob]) {
    await until("the arrival", () => {
      const pose = world.entities.get(ada.world.self?.id ?? 0)?.pose();
      return pose?.x === goal.x && pose.y === goal.y && !pose.moving;
    });
  }
  assert.equal(requests[0], number);
  ada.steer(-Math.PI / 2);
  await until("a step north", () => (ada.world.self?.pose().y ?? goal.y) < goal.y - 0.5);
  await ada.close();
  await until("ada to leave bob's view", () => ![...bob.world.entities.values()].some(({ name }) => name === "ada"));
});

test("a refusal names its message, and closing waits for the last answers", async (t) => {
  const client = await join(t, "cy");
  const refusals: Refusal[] = [];
  const heard: string[] = [];
  client.on("refused", (refusal) => refusals.push(refusal));
  client.onMessage(Heard, ({ text }) => heard.push(text));
  const number = client.send(5999, "anyone?");
  await client.flush();
  client.send(Say, { text: "goodbye ✨" });
  await client.close();
  assert.deepEqual(refusals.map((r) => [r.number, r.id, r.code]), [[number, 5999, "unknown"]]);
  assert.deepEqual(heard, ["goodbye ✨"]);
});

test("requests are answered, latest-wins messages are passed on, and the prediction ends where the server does", async (t) => {
  await server.hotbay("build", joinPath(ROOT, "sdk/ts/test/testdata/duel"), "-o", "duel.wasm");
  await server.hotbay("module", "load", "duel.wasm");
  const [Echo, Aim] = [{ ...text(5000), answer: text(5001) }, text(5002)];
  const [hal, ivy] = [await join(t, "hal"), await join(t, "ivy")];
  const me = hal.world.self;
  assert.ok(me);

  assert.deepEqual(await Promise.all([hal.request(Echo, "one"), hal.request(Echo, "two")]), ["one", "two"]);
  await assert.rejects(hal.request(Echo, ""), { name: "RefusedError", code: "by_module", reason: "say something" });
  await until("a round trip", () => hal.roundTripMs > 0);

  let aim: unknown[] | undefined;
  ivy.onLatest(Aim, (where, entity) => (aim = [where, entity]));
  await until("hal's aim", () => {
    hal.sendLatest(Aim, "north");
    return aim;
  });
  assert.deepEqual(aim, ["north", me.id]);

  await until("the map", () => hal.world.cast(me.pose(), 0, 5000) < 5000);
  const start = me.pose();
  hal.steer(Math.PI);
  assert.ok(me.pose().moving, "the player moves before the server can have answered");
  await until("a step west", () => me.pose().x < start.x - 1);
  hal.stop();
  hal.sendDash(5003, "", { angle: 0, distance: 2, speed: 20 });
  await hal.request(Echo, "that has been handled");
  await until("both to draw hal at the dash's end", () => {
    const [drawn, seen] = [me.pose(), ivy.world.entities.get(me.id)?.pose()];
    return seen && !drawn.moving && !seen.moving && Math.hypot(drawn.x - seen.x, drawn.y - seen.y) < 1 / 16;
  });
});

test("a login's refusal has its code, and a second login replaces the first", async (t) => {
  const login = { name: "dee", password: "a long password" };
  const first = await join(t, "", { login: { ...login, register: true } });
  const closed = new Promise<CloseError>((resolve) => first.on("closed", resolve));
  await assert.rejects(join(t, "", { login: { ...login, password: "a wrong password" } }), { name: "LoginError", code: "bad_credentials" });
  const second = await join(t, "", { login });
  assert.equal((await closed).code, "replaced");
  assert.equal(second.player, first.player);
});

test("a guest becomes an account, which is changed and logged out", async (t) => {
  const client = await join(t, "jo");
  const { account, player } = client;
  assert.equal((await account.show()).guest, true);
  assert.equal((await account.link({ name: "Joan", password: "a long password" })).guest, false);
  await until("the comeback", () => client.world.self?.name === "Joan");
  await assert.rejects(account.changePassword("a wrong password", "the next password"), { name: "LoginError", code: "bad_credentials" });
  await account.changePassword("a long password", "the next password");
  const { credentials } = await account.link({ device: crypto.randomUUID() }, "the next password");
  const device = credentials.find(({ kind }) => kind === "device")?.id ?? "";
  assert.equal((await account.unlink(device, "the next password")).credentials.length, 1);
  assert.deepEqual((await account.rename("Joanna")).players, [{ id: player, name: "Joanna" }]);
  await until("the comeback", () => client.world.self?.name === "Joanna");

  const login = { loginToken: client.loginToken };
  assert.equal((await join(t, "", { login })).player, player);
  await account.logOut();
  await assert.rejects(join(t, "", { login }), { code: "bad_credentials" });
});

test("no message is lost or repeated while links keep breaking", async (t) => {
  const sockets: WebSocket[] = [];
  class Noted extends WebSocket {
    constructor(url: string) {
      super(url);
      sockets.push(this);
    }
  }
  const client = await join(t, "eve", { WebSocket: Noted });
  const heard: string[] = [];
  let resumes = 0;
  client.on("resumed", () => resumes++);
  client.onMessage(Heard, ({ from, text }) => from === "eve" && heard.push(text));
  const said = Array.from({ length: 60 }, (_, i) => `line ${i}`);
  for (const [i, text] of said.entries()) {
    client.send(Say, { text });
    if (i % 10 === 4) sockets.at(-1)?.terminate();
    if (i % 10 === 9) await until("the next link", () => resumes > i / 10);
  }
  await until("the last line", () => heard.includes("line 59"));
  assert.deepEqual(heard, said);
  assert.equal(client.world.self?.name, "eve");
});

test("two players follow a hand-over to the mirror, and come home paid", async (t) => {
  await Promise.all(["fay", "gil"].map(async (name) => {
    const client = await join(t, name);
    const places: string[] = [];
    const gold = client.world.self?.number("gold") ?? 0;
    client.world.on("reset", ({ place, moved }) => moved && places.push(`${place.map}${client.onMirror ? " on a mirror" : ""}`));
    client.send(BattleJoin, {});
    await until("the way there and back", () => places.length >= 2);
    assert.deepEqual(places, ["battleground on a mirror", "town"]);
    await until("the reward", () => (client.world.self?.number("gold") ?? 0) > gold);
  }));
});
