import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../../../.web/test/server.js";
import { concat, fromUTF8, Reader, toUTF8, u16, uvarint } from "../src/bytes.js";
import { Type } from "../src/frames.js";
import { json, RefusedError, RequestTimeoutError, text } from "../src/index.js";
import { frame, join, scripted } from "./scripted.js";
import { enter, gait, own, reset, stand, view } from "./views.js";

const [Ask, Told] = [json<number>(300), text(301)];
const answer = (number: number, id: number, words = "") => frame(Type.answer, number, ...u16(id), ...toUTF8(words));
const refusal = (number: number, reason: string) => frame(Type.refused, number, ...u16(Ask.id), 3, ...toUTF8(reason));

test("requests in flight each get their own answer or refusal, in any order", async (t) => {
  const realm = await scripted();
  const { client, refusals } = await join(t, realm.url);
  const peer = await realm.peer(0);
  const messages: number[] = [];
  client.on("message", ({ id }) => messages.push(id));
  const outcomes = Promise.all([
    client.request({ ...Ask, answer: Told }, 1),
    client.request(300, "2").then(({ id, payload }) => [id, fromUTF8(payload)]),
    client.request(Ask, 3).catch((error: unknown) => error),
    client.request(Ask, 4).then(({ id }) => id),
    assert.rejects(client.request({ ...Ask, answer: Told }, 5), /got no reply, not 301/),
  ]);
  await until("the requests", () => peer.frames.filter(({ type }) => type === Type.request).length === 5);
  peer.socket.send(concat([answer(5, 0), answer(4, 0), refusal(3, "no"), answer(2, 301, "two"), answer(1, 301, "one")]));
  assert.deepEqual(await outcomes, ["one", [301, "two"], new RefusedError(300, "by_module", "no"), 0, undefined]);
  assert.deepEqual([messages, refusals], [[], []]);
});

test("after a timeout or an abort, a late answer is a message and a late refusal an event", async (t) => {
  const realm = await scripted();
  const { client, refusals } = await join(t, realm.url);
  const heard: unknown[] = [];
  client.on("message", ({ id, payload }) => heard.push([id, fromUTF8(payload)]));
  await assert.rejects(client.request(Ask, 1, { timeoutMs: 1 }), RequestTimeoutError);
  await assert.rejects(client.request(Ask, 2, { timeoutMs: 1 }), RequestTimeoutError);
  await assert.rejects(client.request(Ask, 0, { signal: AbortSignal.abort() }), { name: "AbortError" });
  await assert.rejects(client.request(Ask, 0, { timeoutMs: NaN }), RangeError);
  const stop = new AbortController();
  const aborted = client.request(Ask, 3, { signal: stop.signal });
  stop.abort(new Error("enough"));
  await assert.rejects(aborted, /enough/);
  (await realm.peer(0)).socket.send(concat([answer(1, 0), answer(2, 301, "late"), refusal(3, "no")]));
  await until("the refusal", () => refusals[0]?.number === 3);
  assert.deepEqual(heard, [[301, "late"]]);
});

test("at a session's end, a request is refused only if the server surely never took it", async (t) => {
  for (const counted of [true, false]) {
    const realm = await scripted();
    const { client, refusals } = await join(t, realm.url);
    const ended = { name: "CloseError", code: counted ? "kicked" : "timeout" };
    const taken = assert.rejects(client.request(Ask, 1), ended);
    const untaken = assert.rejects(client.request(Ask, 2), counted ? { name: "RefusedError", code: "leaving" } : ended);
    const { socket } = await realm.peer(0);
    if (counted) socket.send(frame(Type.close, 5, 1));
    else socket.close(4000);
    await Promise.all([taken, untaken]);
    assert.deepEqual(refusals, []);
    await assert.rejects(client.request(Ask, 3), { name: "CloseError" });
  }
});

test("a pong gives the round trip and the server's clock, and is answered", async (t) => {
  const realm = await scripted();
  const { client } = await join(t, realm.url);
  const peer = await realm.peer(0);
  const { body } = await until("a ping", () => peer.frames.find(({ type }) => type === Type.ping));
  const [year2000, sentAt] = [Date.UTC(2000, 0), performance.now()];
  peer.socket.send(frame(Type.pong, ...body, 0, ...uvarint(year2000 * 1000)));
  await until("the client's pong", () => peer.frames.some(({ type }) => type === Type.pong));
  const since = client.serverTime() - year2000 - client.roundTripMs / 2;
  assert.ok(client.roundTripMs > 0 && since > -1 && since < performance.now() - sentAt + 1);
});

test("latest-wins messages go both ways without numbers, and are dropped in an outage", async (t) => {
  const realm = await scripted();
  const { client } = await join(t, realm.url);
  const heard: unknown[] = [];
  client.onLatest(Told, (words, entity) => heard.push([words, entity]));
  client.on("latest", ({ entity, id, handled }) => heard.push([entity, id, handled]));
  client.on("interrupted", () => client.sendLatest(Told, "lost"));
  client.on("resumed", () => client.send({ ...Told, latest: true }, "new"));
  assert.throws(() => client.sendLatest(300, new Uint8Array(1025)), /at most 1024/);
  const { socket } = await realm.peer(0);
  socket.send(frame(Type.latest, 9, ...u16(301), ...toUTF8("hi")));
  socket.close(1001);
  const second = await realm.peer(1);
  const { body } = await until("a latest frame", () => second.frames.find(({ type }) => type === Type.latest));
  assert.deepEqual([...body], [0, ...u16(301), ...toUTF8("new")]);
  assert.deepEqual([heard, second.received, client.send(300)], [[["hi", 9], [9, 301, true]], 0, 1]);
});

test("the map is fetched until it comes, and then a dash goes with its tick, but not a second time", async (t) => {
  const start = view(100, reset("room", 20), enter(0, 7), gait(0, 5), stand(0, 5.5, 5.5), own({ x: 5.5, y: 5.5, speed: 5 }));
  const realm = await scripted({ view: frame(Type.view, ...start) });
  realm.maps.push(undefined, { name: "room", width: 20, height: 20, blocked: Buffer.alloc(50).toString("base64") });
  const { client } = await join(t, realm.url);
  await until("the map", () => client.world.cast({ x: 5, y: 5 }, 0, 99) === 15);
  assert.throws(() => client.sendDash(Ask, 1, { angle: 0, distance: 3, speed: 0 }), /speed above 0/);
  client.sendDash(Ask, 1, { angle: 0, distance: 3, speed: 1 });
  assert.ok(client.world.self?.pose().moving);

  const { frames, socket } = await realm.peer(0);
  await until("the dash", () => frames.some(({ type }) => type === Type.message));
  const moment = frames[frames.findIndex(({ type }) => type === Type.message) - 1];
  assert.ok(moment?.type === Type.moment && new Reader(moment.body).count() > 100);
  socket.close(1001);
  const second = await realm.peer(1);
  await until("the dash again, with no moment before it", () => second.frames[0]?.type === Type.message);
});
