// The vectors of docs/protocol.md, apart from those of datagrams and KCP, which a WebSocket client has no use for.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../../../.web/test/server.js";
import { concat, Reader, uvarint } from "../src/bytes.js";
import { CLOSE_CODES, ProtocolError, REFUSAL_CODES } from "../src/errors.js";
import { decode, encode, hello, Splitter, Type } from "../src/frames.js";
import { decodeView } from "../src/view.js";
import { World } from "../src/world.js";

interface FrameVector {
  type: number; hex: string; received: number; code: number; reason: string; id: number; payload: string;
  number: number; x: number; y: number; heading: number; json: object;
  stamp?: number; held: number; time: number; due: number; seen: number; entity: number;
}

const page = readFileSync(join(ROOT, "docs/protocol.md"), "utf8");
const vectors = JSON.parse(/```json\n([^`]+)```/.exec(page)?.[1] ?? "") as {
  uvarints: { value: number; hex: string }[];
  varints: { value: number; hex: string }[];
  hello: { link: number; received: number; token: string; cookie: string; hex: string };
  frames: FrameVector[];
  bad_frames: string[];
  bad_views: string[];
  views: {
    tick: number; hex: string; records: Record<string, unknown>[];
    world: { at: number; entity: number; x: number; y: number; facing: number; moving: boolean }[];
  }[];
};

const bytes = (text: string) => Uint8Array.from(Buffer.from(text, "hex"));
const hex = (data: Uint8Array) => Buffer.from(data).toString("hex");
const view = (i: number) => bytes(vectors.views[i]?.hex ?? "");

test("numbers and the hello are as the page says", () => {
  for (const v of vectors.uvarints) {
    assert.equal(hex(uvarint(v.value)), v.hex);
    assert.equal(new Reader(bytes(v.hex)).uvarint(), v.value);
  }
  for (const v of vectors.varints) assert.equal(new Reader(bytes(v.hex)).varint(), v.value);
  const h = vectors.hello;
  assert.equal(hex(hello(h.link, h.received, bytes(h.token))), h.hex.replace(h.cookie, "00".repeat(8)));
});

test("all 64 bits are kept, as a number wherever that is exact", () => {
  const read = (text: string) => new Reader(bytes(text));
  assert.equal(read("ffffffffffffff0f").uvarint(), Number.MAX_SAFE_INTEGER);
  assert.equal(read("8080808080808010").uvarint(), 2n ** 53n);
  assert.equal(read("ffffffffffffffffff01").uvarint(), 2n ** 64n - 1n);
  assert.equal(read("ffffffffffffffffff01").varint(), -(2n ** 63n));
  assert.equal(read("8080808080808010").varint(), 2 ** 52);
  assert.throws(() => read("ffffffffffffffffff02").uvarint(), ProtocolError);
});

test("frames encode and decode as the page says", () => {
  const written: Partial<Record<number, (v: FrameVector) => Uint8Array>> = {
    [Type.ack]: (v) => encode.ack(v.received),
    [Type.ping]: (v) => encode.ping(v.stamp && v.stamp / 1000),
    [Type.moment]: encode.moment,
    [Type.request]: (v) => encode.request(v.id, bytes(v.payload)),
    [Type.message]: (v) => encode.message(v.id, bytes(v.payload)),
    [Type.move]: (v) => encode.move(v.x, v.y),
    [Type.steer]: (v) => encode.steer((v.heading * Math.PI) / 128),
    [Type.stop]: encode.stop,
  };
  const read: Partial<Record<number, (v: FrameVector) => object>> = {
    [Type.ack]: (v) => ({ kind: "ack", received: v.received }),
    [Type.close]: (v) => ({ kind: "close", code: CLOSE_CODES[v.code - 1], received: v.received, reason: v.reason }),
    [Type.message]: (v) => ({ kind: "message", id: v.id, payload: bytes(v.payload) }),
    [Type.pong]: (v) => ({ kind: "pong", pong: { stampMs: Number(v.stamp) / 1000, heldMs: v.held / 1000, timeMs: v.time / 1000 } }),
    [Type.latest]: (v) => ({ kind: "latest", entity: v.entity, id: v.id, payload: bytes(v.payload) }),
    [Type.answer]: (v) => ({ kind: "answer", number: v.number, id: v.id, payload: bytes(v.payload) }),
    [Type.refused]: (v) => ({ kind: "refused", refusal: { number: v.number, id: v.id, code: REFUSAL_CODES[v.code - 1], reason: v.reason, gameCode: 0 } }),
    [Type.status]: (v) => ({ kind: "status", status: v.json }),
    [Type.handover]: (v) => ({ kind: "handover", handover: v.json }),
  };
  for (const v of vectors.frames) {
    const [write, expected] = [written[v.type], read[v.type]];
    assert.ok(write ?? expected, `type ${v.type} is not covered`);
    if (write) assert.equal(hex(write(v)), v.hex);
    if (expected) assert.deepEqual([...new Splitter().push(bytes(v.hex))].map(({ type, body }) => decode(type, body)), [expected(v)]);
  }
});

test("the codes have the names of the page's table", () => {
  REFUSAL_CODES.forEach((name, i) => assert.ok(page.includes(`\n| ${i + 1} | \`${name}\` |`), name));
  CLOSE_CODES.forEach((name, i) => assert.ok(page.includes(`| | ${i + 1} | \`${name}\` |`), name));
});

test("a stream gives the same frames however it is cut", () => {
  const frames = [...vectors.frames.map((v) => bytes(v.hex)), encode.message(300, new Uint8Array(300))];
  const stream = concat(frames);
  for (let size = 1; size <= stream.length; size++) {
    const splitter = new Splitter();
    const got = [];
    for (let at = 0; at < stream.length; at += size) got.push(...splitter.push(stream.subarray(at, at + size)));
    assert.deepEqual(got.map(({ type, body }) => concat([uvarint(body.length + 1), Uint8Array.of(type), body])), frames);
  }
});

test("bad frames and views are errors", () => {
  for (const bad of vectors.bad_frames) assert.throws(() => [...new Splitter().push(bytes(bad))], ProtocolError, bad);
  for (const bad of vectors.bad_views) assert.throws(() => decodeView(bytes(bad)), ProtocolError, bad);
});

test("views decode to the page's records, and move entities as it says", () => {
  const asOnPage = (record: object) => Object.fromEntries(Object.entries(record).flatMap(([key, value]: [string, unknown]): [string, unknown][] => {
    if (key === "points") return [[key, (value as { x: number; y: number }[]).map(({ x, y }) => [x, y])]];
    return value === undefined ? [] : [[key.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`), value instanceof Uint8Array ? hex(value) : value]];
  }));
  const world = new World();
  for (const v of vectors.views) {
    const { tick, records } = decodeView(bytes(v.hex));
    assert.equal(tick, v.tick);
    // An attribute's kind shows in its value's type.
    const expected = v.records.map(({ kind, ...rest }) => (rest.record === "enter" ? { kind, ...rest } : rest));
    assert.deepEqual(records.map(asOnPage), expected);

    world.apply(bytes(v.hex));
    for (const { at, entity, ...want } of v.world) {
      const pose = world.entities.get(entity)?.pose(at);
      assert.ok(pose);
      const round = (n: number) => Math.round(n * 1e6) / 1e6;
      assert.deepEqual({ x: round(pose.x), y: round(pose.y), facing: Math.round((pose.facing * 128) / Math.PI) & 255, moving: pose.moving }, want);
    }
  }
  assert.equal(world.self?.radius, 0.5);
});

test("events come after their whole frame, and the clock follows the earliest arrival", () => {
  const world = new World();
  const seen: unknown[] = [];
  world.on("reset", ({ moved }) => seen.push(["reset", moved, world.self?.number("gold")]));
  world.on("enter", (e) => seen.push(["enter", e.name, e.kind]));
  world.on("move", ({ request }) => seen.push(["move", request]));
  world.on("attribute", ({ name, key, value, previous }) => seen.push([name, key, value, previous]));
  world.on("leave", (e) => seen.push(["leave", e.name]));

  world.apply(view(0), 10_000);
  assert.deepEqual([world.tick(10_500), world.tick(0), world.time(10_500), world.cell(130.5, 4)], [110, 100, 1767225600500, true]);
  world.apply(view(1), 11_500 + 160);
  assert.equal(world.tick(12_010), 140);
  assert.equal(world.self?.attributes.has("bag"), false);
  assert.deepEqual(seen, [
    ["reset", true, -300], ["enter", "Zoë", "player"], ["enter", "Wolf", "npc"], ["move", 1], ["bag", "potion", undefined, "red"], ["leave", "Wolf"],
  ]);
  world.apply(view(1), 11_000);
  assert.equal(world.tick(12_000), 150);

  seen.length = 0;
  world.apply(view(0));
  assert.deepEqual(seen[0], ["reset", false, -300]);
});

test("a damaged stream is a ProtocolError or is understood, and never anything else", () => {
  let seed = 1;
  const random = (below: number) => (seed = (seed * 48271) % 2147483647) % below;
  const views = vectors.views.map((v) => concat([uvarint(v.hex.length / 2 + 1), Uint8Array.of(Type.view), bytes(v.hex)]));
  const stream = concat([...views, ...vectors.frames.map((v) => bytes(v.hex))]);
  let errors = 0;
  for (let round = 0; round < 5000; round++) {
    const [damaged, world] = [stream.slice(), new World()];
    for (let i = 0; i <= round % 3; i++) damaged[random(damaged.length)] = random(256);
    try {
      for (const { type, body } of new Splitter().push(damaged)) if (decode(type, body).kind === "view") world.apply(body);
    } catch (error) {
      assert.ok(error instanceof ProtocolError, `${hex(damaged)}: ${String(error)}`);
      errors++;
    }
    for (const entity of world.entities.values()) assert.ok(Number.isFinite(entity.pose().x));
  }
  assert.ok(errors > 0);
});
