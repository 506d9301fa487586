// Prediction and delay on a stepped clock, against view frames that are written by hand.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../../../.web/test/server.js";
import { RoundTrips } from "../src/clock.js";
import { distance, onGrid, Walker, type Input } from "../src/motion.js";
import { OwnFlag, type Point } from "../src/view.js";
import { World } from "../src/world.js";
import { cell, enter, gait, own, path, reset, stand, steer, STEP, view } from "./views.js";

const [RATE, TICK_MS, TRIP_MS, SPEED, FRAME_MS] = [20, 50, 100, 5, 10];
const EAST: Input = { kind: "steer", heading: 0 };
const [ME, OTHER] = [0, 1];

const near = (got: number, want: number, within = 1e-6) => assert.ok(Math.abs(got - want) <= within, `got ${got}, want ${want}`);

/** A player at (5.5, 5.5) in a room with a wall at x = 20. Tick 100 arrives at the time 0, and so the player runs 3 ticks ahead. */
class Room {
  now = 0;
  readonly corrections: number[] = [];
  readonly world: World;

  constructor({ predict = true, mapped = true } = {}) {
    this.world = new World({ predict, onCorrection: (cells) => this.corrections.push(cells) }, () => this.now);
    this.world.apply(view(
      100, reset("room", RATE), enter(ME, 7), gait(ME, SPEED), stand(ME, 5.5, 5.5), own({ x: 5.5, y: 5.5, speed: SPEED }),
      enter(OTHER, 8), gait(OTHER, SPEED), steer(OTHER, 1.5, 9.5, 0),
    ));
    this.world.setRoundTrip(TRIP_MS, true);
    if (predict && mapped) this.map();
  }

  map(): void {
    this.world.setMap({ blocked: (x, y) => x < 0 || y < 0 || x >= 20 || y >= 20 });
  }

  pose(id = 7) {
    const pose = this.world.entities.get(id)?.pose();
    assert.ok(pose);
    return pose;
  }

  /** Draws frames for a time, and returns the longest step that the player made in one. */
  play(ms: number): number {
    let longest = 0;
    for (const end = this.now + ms; this.now < end; ) {
      const before = this.pose();
      this.now += FRAME_MS;
      longest = Math.max(longest, distance(before, this.pose()));
    }
    return longest;
  }

  /** Applies the frame that is due now, and returns how far that has moved the player on the screen. */
  hear(...records: Uint8Array[]): number {
    const before = this.pose();
    this.world.apply(view(100 + this.now / TICK_MS, ...records));
    return distance(before, this.pose());
  }

  /** Steers east, until the server has agreed that this began at tick 103. */
  setOff(): void {
    assert.equal(this.world.moment(1, EAST)?.due, 103);
    this.play(150);
    this.hear(steer(ME, 5.5, 5.5, 0), own({ x: 5.5, y: 5.5, speed: SPEED, taken: 1 }));
  }
}

test("walks are as the vectors say", () => {
  const { map, walks } = JSON.parse(readFileSync(join(ROOT, "docs/motion-vectors.json"), "utf8")) as {
    map: string[];
    walks: (Point & {
      name: string; tick_rate: number; speed: number;
      inputs: (Input & { due: number })[]; positions: (Point & { tick: number; moving: boolean })[];
    })[];
  };
  assert.ok(walks.length > 0);
  for (const walk of walks) {
    const start = new Walker(0, walk, walk.speed, walk.tick_rate);
    for (const want of walk.positions) {
      const { at, moving } = start.ahead(onGrid((x, y) => map[y]?.[x] !== "."), walk.inputs, want.tick);
      assert.ok(distance(at, want) <= 1e-6 && moving === want.moving, `${walk.name}, tick ${want.tick}: ${at.x}, ${at.y}`);
    }
  }
});

test("motion starts in the frame of the input, and a server that agrees corrects nothing", () => {
  const room = new Room();
  room.now = 20;
  assert.equal(room.world.moment(1, EAST)?.due, 103);
  assert.deepEqual(room.pose(), { x: 5.5, y: 5.5, facing: 0, moving: true });
  assert.ok(room.play(FRAME_MS) >= (SPEED * FRAME_MS) / 1000);
  room.play(120);
  near(room.hear(steer(ME, 5.5, 5.5, 0), own({ x: 5.5, y: 5.5, speed: SPEED, taken: 1 })), 0);
  assert.equal(room.corrections.length, 1);
  near(room.corrections[0] ?? NaN, 0);
  room.play(850);
  assert.equal(room.world.moment(2, { kind: "stop" })?.due, 124);
  room.play(300);
  assert.deepEqual(room.pose(), { x: 10.75, y: 5.5, facing: 0, moving: false });
});

test("a veto blends back, and so does an input that the server ignores", () => {
  for (const vetoed of [true, false]) {
    const room = new Room();
    room.world.moment(1, EAST);
    room.play(100);
    if (vetoed) room.world.refuse(1);
    near(room.pose().x, 6);
    assert.deepEqual(room.corrections, vetoed ? [0.5] : []);
    assert.ok(room.play(2000) < (vetoed ? 0.05 : 0.35));
    assert.deepEqual(room.pose(), { x: 5.5, y: 5.5, facing: 0, moving: false });
  }
});

test("a push blends in, and no steering resists it", () => {
  const room = new Room();
  room.play(100);
  const push = own({ x: 5.5, y: 5.5, speed: SPEED, flags: OwnFlag.pushed, end: { x: 5.5, y: 9.5 } });
  near(room.hear(gait(ME, 10), path(ME, 5.5, 5.5, 0, 4), push), 0);
  near(room.corrections[0] ?? NaN, 1.5);
  room.world.moment(1, EAST);
  assert.ok(room.play(1500) < 0.25);
  assert.deepEqual([room.pose().x, room.pose().y], [5.5, 9.5]);
});

test("a change of speed blends in", () => {
  const room = new Room();
  room.setOff();
  room.play(200);
  near(room.hear(gait(ME, 2), steer(ME, 6.5, 5.5, 0), own({ x: 6.5, y: 5.5, speed: 2, taken: 1 })), 0);
  near(room.corrections.at(-1) ?? NaN, 0.45);
  assert.ok(room.play(850) < 0.05);
  near(room.pose().x, 8.5);
});

test("a teleport snaps, even within a marked frame, and is no correction", () => {
  const room = new Room();
  room.play(100);
  room.world.beginFrame();
  near(room.hear(stand(ME, 15.5, 5.5), own({ x: 15.5, y: 5.5, speed: SPEED, flags: OwnFlag.placed })), 10);
  assert.deepEqual(room.corrections, []);
});

test("a closed door stops the player, and an open one lets them on to the wall", () => {
  const room = new Room();
  room.hear(cell(8, 5, true));
  room.setOff();
  room.play(850);
  assert.deepEqual([room.pose().x, room.pose().moving], [7.875, false]);
  near(room.world.cast({ x: 5.5, y: 5.5 }, 0, 30), 2.5);
  room.hear(cell(8, 5, false));
  room.play(50);
  assert.equal(room.pose().x, 7.875);
  room.world.moment(2, EAST);
  room.play(150);
  room.hear(steer(ME, 7.875, 5.5, 0), own({ x: 7.875, y: 5.5, speed: SPEED, taken: 2 }));
  room.play(3000);
  near(room.pose().x, 19.875);
});

test("a dash and a clear walk are drawn at once, and a walk around a wall waits for the server", () => {
  const room = new Room();
  room.hear(cell(8, 5, true));
  room.world.moment(1, { kind: "move", to: { x: 10.5, y: 5.5 } });
  assert.equal(room.play(100), 0);
  room.world.moment(2, { kind: "dash", angle: Math.PI / 2, distance: 3, speed: 20 });
  near(room.play(200), 0.2);
  near(room.pose().y, 8.5);
  room.world.moment(3, { kind: "move", to: { x: 6.5, y: 8.5 } });
  room.play(250);
  assert.deepEqual(room.pose(), { x: 6.5, y: 8.5, facing: 0, moving: false });
});

test("nothing is predicted without the option or the map, and a map that comes late blends in", () => {
  const [plain, waiting] = [new Room({ predict: false }), new Room({ mapped: false })];
  for (const room of [plain, waiting]) {
    assert.equal(room.world.moment(1, EAST)?.due, 0);
    assert.equal(room.play(100), 0);
    room.hear(steer(ME, 5.5, 5.5, 0), own({ x: 5.5, y: 5.5, speed: SPEED, taken: 1 }));
    room.play(100);
    near(room.pose().x, 6);
  }
  waiting.map();
  assert.ok(waiting.play(1000) < 0.125);
  near(waiting.pose().x, 11.75);
});

test("others are drawn behind by the jitter, so that a late turn does not jump", () => {
  const room = new Room();
  for (let tick = 101; tick <= 200; tick++) {
    room.now = (tick - 100) * TICK_MS + (tick % 2) * 40;
    room.world.apply(view(tick));
  }
  const { delayMs } = room.world;
  assert.ok(delayMs > 40 && delayMs < 70, `the delay is ${delayMs}`);
  room.now += 40;
  room.world.apply(view(200, STEP));
  assert.equal(room.world.delayMs, delayMs);

  room.now = 101 * TICK_MS + 40;
  const before = room.pose(8);
  const told: unknown[] = [];
  room.world.on("move", ({ entity }) => told.push(entity.pose().facing));
  room.world.apply(view(201, steer(OTHER, 26.75, 9.5, 64)));
  assert.deepEqual(room.pose(8), before);
  assert.deepEqual(told, [Math.PI / 2]);
  room.play(100);
  near(room.pose(8).x, 26.75);
});

test("a message tells of the frame that was drawn, whatever has been read since", () => {
  const room = new Room();
  room.setOff();
  room.world.beginFrame();
  const [me, other] = [room.pose(), room.pose(8)];
  room.now += 30;
  assert.deepEqual([room.pose(), room.pose(8)], [me, other]);
  assert.deepEqual(room.world.moment(2), { due: 0, seen: 103, x: me.x, y: me.y });
  assert.deepEqual(room.world.entities.get(8)?.pose(103), other);

  room.now += 70;
  assert.equal(room.world.moment(3)?.seen, 105, "a frame that is 100 ms old is no longer believed");
  room.now += 50;
  room.pose(8);
  room.now += 30;
  assert.equal(room.world.moment(4)?.seen, 106, "without a marked frame, the last reading counts");
});

test("a slow pong moves neither the round trip nor the server's clock", () => {
  const trips = new RoundTrips();
  trips.add(1130, { stampMs: 1000, heldMs: 30, timeMs: 9080 });
  trips.add(2900, { stampMs: 2000, heldMs: 0, timeMs: 10_050 });
  assert.deepEqual([trips.median, trips.epoch], [100, 8000]);
});
