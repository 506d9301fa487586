// What a real server cannot be made to do on demand, played by a scripted one.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json as readJSON } from "node:stream/consumers";
import { after, test, type TestContext } from "node:test";
import { WebSocketServer, type WebSocket } from "ws";
import { until } from "../../../.web/test/server.js";
import { concat, toUTF8, uvarint } from "../src/bytes.js";
import { encode, Splitter, Type } from "../src/frames.js";
import { Client, json, UnreachableError, type CloseError, type Credentials, type Refusal } from "../src/index.js";

const frame = (type: number, ...body: number[]) => concat([uvarint(body.length + 1), Uint8Array.of(type, ...body)]);
// Tick 1: a reset to scene "s" at 20 Hz, and entity 7 as the player.
const VIEW = frame(Type.view, 1, 0, 0, 7, 1, 115, 0, 20, 0, 0, 0, 0, 1, 6, 7, 1, 1, 0, 0, 0);
const handover = (url: string) => frame(Type.handover, ...toUTF8(JSON.stringify({ url, token: "there", home_token: "back" })));

interface Peer {
  readonly socket: WebSocket;
  readonly link: number;
  readonly received: number;
  readonly frames: { type: number; body: Uint8Array }[];
}

// They outlive each test's clients, whose goodbyes they answer.
const realms: { stop(): void }[] = [];
after(() => realms.forEach((realm) => realm.stop()));

/** Takes any login that `refuse` lets through, brings each link up, answers a goodbye, and says nothing else. */
async function scripted({ heartbeatMs = 60_000, resumeMs = 120_000 } = {}) {
  const realm = {
    url: "",
    logins: [] as Record<string, unknown>[],
    peers: [] as Peer[],
    refuse: (() => undefined) as (login: Record<string, unknown>) => object | undefined,
    /** Replaces the start of a link. */
    greet: undefined as ((socket: WebSocket) => void) | undefined,
    peer: (i: number) => until(`link ${i}`, () => realm.peers[i]),
    stop() {
      for (const socket of sockets.clients) socket.terminate();
      http.close().closeAllConnections();
    },
  };
  const http = createServer((request, response) => void readJSON(request).then((body) => {
    realm.logins.push(body as Record<string, unknown>);
    const refusal = realm.refuse(body as Record<string, unknown>);
    const grant = { token: Buffer.alloc(32).toString("base64"), player: "18446744073709551615", name: "ada", heartbeat_ms: heartbeatMs, resume_ms: resumeMs };
    response.writeHead(refusal ? 403 : 200).end(JSON.stringify(refusal ?? grant));
  }));
  const sockets = new WebSocketServer({ server: http }).on("connection", (socket) => socket.once("message", (hello: Buffer) => {
    if (realm.greet) {
      realm.greet(socket);
      return;
    }
    const peer: Peer = { socket, link: hello.readUInt32LE(0), received: Number(hello.readBigUInt64LE(4)), frames: [] };
    const splitter = new Splitter();
    socket.on("message", (piece: Buffer) => {
      peer.frames.push(...splitter.push(piece));
      if (peer.frames.at(-1)?.type === Type.close) socket.close(4000);
    });
    socket.send(concat([encode.ack(0), VIEW]));
    realm.peers.push(peer);
  }));
  await once(http.listen(0, "127.0.0.1"), "listening");
  realm.url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  realms.push(realm);
  return realm;
}

async function join(t: TestContext, url: string, login: Credentials = { guest: "ada" }) {
  const client = new Client({ url, login });
  const refusals: Refusal[] = [];
  client.on("refused", (refusal) => refusals.push(refusal));
  const closed = new Promise<CloseError>((resolve) => client.on("closed", resolve));
  t.after(() => client.close());
  await client.connect();
  return { client, refusals, closed };
}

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
  peer.socket.send(encode.message(300, new Uint8Array(20_000)));
  const { type, body } = await until("an ack", () => peer.frames[0]);
  assert.deepEqual([type, ...body], [Type.ack, 1]);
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
  assert.deepEqual([mirror.logins[1], there.link, there.received], [{ handover: "there", build: 1, url: mirror.url }, 1, 0]);
  await until("what was sent on the way", () => there.frames[0]?.type === Type.message);
  assert.deepEqual([client.onMirror, client.url], [true, mirror.url]);
  there.socket.send(frame(Type.close, 6, 1));
  await home.peer(1);
  assert.deepEqual([home.logins[1], client.onMirror], [{ handover: "back", build: 1, url: home.url }, false]);
});

test("refused by the mirror and then by home, the client logs in as at first, without registering", async (t) => {
  const [home, mirror] = [await scripted(), await scripted()];
  home.refuse = mirror.refuse = ({ handover: token }) => (token ? { code: "bad_credentials" } : undefined);
  await join(t, home.url, { name: "ada", password: "secret", register: true });
  (await home.peer(0)).socket.send(concat([handover(mirror.url), frame(Type.close, 9, 0)]));
  await home.peer(1);
  const always = { build: 1, url: home.url };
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
