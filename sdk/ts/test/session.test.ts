import assert from "node:assert/strict";
import { test } from "node:test";
import type { WebSocket } from "ws";
import { until } from "../../../.web/test/server.js";
import { concat, toUTF8 } from "../src/bytes.js";
import { encode, Type } from "../src/frames.js";
import { json, UnreachableError } from "../src/index.js";
import { frame, join, scripted } from "./scripted.js";

const ALWAYS = { build: 1, meshes: true, remember: true };
const handover = (url: string) => frame(Type.handover, ...toUTF8(JSON.stringify({ url, token: "there", home_token: "back" })));

test("a silent link is replaced, and the new one carries the counts and what was not acknowledged", async (t) => {
  const realm = await scripted({ heartbeatMs: 100 });
  const { client } = await join(t, realm.url);
  assert.equal(client.player, 2n ** 64n - 1n);
  const first = await realm.peer(0);
  client.send(300, "once");
  // A numbered frame of an unknown type counts, and one that is not numbered does not.
  first.socket.send(concat([encode.message(301, new Uint8Array()), frame(99), frame(20)]));
  const second = await realm.peer(1);
  assert.ok(first.frames.some(({ type }) => type === Type.ping));
  assert.ok(second.link > first.link);
  assert.equal(second.received, 2);
  await until("the message again", () => realm.peers.slice(1).some(({ frames }) => frames[0]?.type === Type.message));
});

test("a link that a proxy closes with 1001 is resumed", async (t) => {
  const realm = await scripted();
  const { client } = await join(t, realm.url);
  client.send(300, "once");
  (await realm.peer(0)).socket.close(1001);
  const second = await realm.peer(1);
  await until("the message again", () => second.frames[0]?.type === Type.message);
  assert.deepEqual([client.state, realm.logins.length], ["playing", 1]);
});

test("much output is acknowledged without being asked for", async (t) => {
  const realm = await scripted();
  await join(t, realm.url);
  const peer = await realm.peer(0);
  await until("the first pings, which would carry an ack", () => peer.frames.length === 5);
  peer.socket.send(encode.message(300, new Uint8Array(20_000)));
  const { body } = await until("an ack", () => peer.frames.find(({ type }) => type === Type.ack));
  assert.deepEqual([...body], [1]);
});

test("what a closed session never took is reported, and the client takes no more", async (t) => {
  const realm = await scripted();
  const { client, refusals, closed } = await join(t, realm.url);
  client.send(300);
  client.move(1, 1);
  const flushed = assert.rejects(client.flush(), { code: "kicked" });
  (await realm.peer(0)).socket.send(frame(Type.close, 5, 1, ...toUTF8("enough")));
  const { code, reason } = await closed;
  assert.deepEqual([code, reason], ["kicked", "enough"]);
  assert.deepEqual(refusals.map((r) => [r.number, r.id, r.code]), [[2, 9, "leaving"]]);
  assert.throws(() => client.stop(), { name: "CloseError" });
  await flushed;
});

test("a broken rule, a forgotten session and a long outage each end the client", async (t) => {
  const endings: [string, (socket: WebSocket) => void][] = [
    ["protocol", (socket) => socket.send(Uint8Array.of(0))],
    ["protocol", (socket) => socket.send(encode.ack(5))],
    ["timeout", (socket) => socket.close(4000)],
  ];
  for (const [code, act] of endings) {
    const realm = await scripted();
    const { closed } = await join(t, realm.url);
    act((await realm.peer(0)).socket);
    assert.equal((await closed).code, code);
  }
  const realm = await scripted({ heartbeatMs: 200, resumeMs: 200 });
  const { closed } = await join(t, realm.url);
  realm.stop();
  assert.equal((await closed).code, "timeout");
  await assert.rejects(join(t, realm.url), UnreachableError);
});

test("limits and undecodable payloads are named, and the session goes on", async (t) => {
  const realm = await scripted();
  const { client } = await join(t, realm.url);
  assert.throws(() => client.send(300, new Uint8Array(65537)), /at most 65536/);
  assert.throws(() => client.send(70000), /ID is 70000/);
  assert.throws(() => client.move(NaN, 0), /finite/);
  assert.throws(() => {
    for (let i = 0; i < 65; i++) client.send(300, new Uint8Array(65536));
  }, /4 MiB/);
  const got: unknown[] = [];
  client.onMessage(json<number>(400), (n) => got.push(n));
  client.on("undecodable", ({ id }) => got.push(`bad ${id}`));
  (await realm.peer(0)).socket.send(concat([encode.message(400, toUTF8("{")), encode.message(400, toUTF8("7"))]));
  await until("both messages", () => got.length === 2);
  assert.deepEqual(got, ["bad 400", 7]);
});

test("an answer that is too large counts as an unreachable server", async (t) => {
  const realm = await scripted();
  realm.refuse = () => ({ code: "banned", message: " ".repeat(64 << 20) });
  await assert.rejects(join(t, realm.url), { name: "UnreachableError", message: /over 64 MiB/ });
});

test("a hand-over stands without its close, and any end on the mirror leads home", async (t) => {
  const [home, mirror] = [await scripted(), await scripted()];
  mirror.refuse = () => (mirror.logins.length < 2 ? { code: "unavailable", retry_after_ms: 1 } : undefined);
  const { client } = await join(t, home.url);
  client.on("travelling", ({ home: homeward }) => homeward || client.send(300, "on the way"));
  const { socket } = await home.peer(0);
  socket.send(handover(mirror.url));
  socket.close(4000);

  const there = await mirror.peer(0);
  assert.deepEqual([mirror.logins[1], there.link, there.received], [{ handover: "there", ...ALWAYS, url: mirror.url }, 1, 0]);
  await until("what was sent on the way", () => there.frames[0]?.type === Type.message);
  assert.deepEqual([client.onMirror, client.url], [true, mirror.url]);
  there.socket.send(frame(Type.close, 6, 1));
  await home.peer(1);
  assert.deepEqual([home.logins[1], client.onMirror], [{ handover: "back", ...ALWAYS, url: home.url }, false]);
});

test("refused by the mirror and then by home, the client logs in as at first, without registering", async (t) => {
  const [home, mirror] = [await scripted(), await scripted()];
  home.refuse = mirror.refuse = ({ handover: token }) => (token ? { code: "bad_credentials" } : undefined);
  await join(t, home.url, { name: "ada", password: "secret", register: true });
  (await home.peer(0)).socket.send(concat([handover(mirror.url), frame(Type.close, 9, 0)]));
  await home.peer(1);
  const always = { ...ALWAYS, url: home.url };
  assert.deepEqual(home.logins.slice(1), [{ handover: "back", ...always }, { name: "ada", password: "secret", register: false, ...always }]);
});

test("what was sent on the way goes home if no link to the mirror comes up, and is refused if the mirror ends the session", async (t) => {
  for (const ends of [false, true]) {
    const [home, mirror] = [await scripted(), await scripted()];
    mirror.greet = (socket) => (ends ? socket.send(frame(Type.close, 8, 0)) : socket.close(4000));
    const { client, refusals } = await join(t, home.url);
    client.on("travelling", ({ home: homeward }) => client.send(homeward ? 301 : 300));
    (await home.peer(0)).socket.send(concat([handover(mirror.url), frame(Type.close, 9, 0)]));
    const back = await home.peer(1);
    const ids = () => back.frames.filter(({ type }) => type === Type.message).map(({ body }) => Buffer.from(body).readUInt16LE());
    await until("what was sent on the way home", () => ids().includes(301));
    assert.deepEqual([ids(), refusals.map(({ id }) => id)], ends ? [[301], [300]] : [[300, 301], []]);
  }
});
