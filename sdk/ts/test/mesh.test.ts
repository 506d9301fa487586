import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../../../.web/test/server.js";
import { encode } from "../src/frames.js";
import { Floors, Mesh, type MeshJSON } from "../src/mesh.js";
import { distance, Walker, whereIs, type Input } from "../src/motion.js";
import type { Point } from "../src/view.js";
import { World } from "../src/world.js";

type Want = Point & { tick: number; height: number; moving: boolean };

const vectors = JSON.parse(readFileSync(join(ROOT, "docs/mesh-vectors.json"), "utf8")) as {
  map: { mesh: MeshJSON };
  walks: (Point & {
    name: string; tick_rate: number; speed: number; blocked?: number[];
    inputs: (Input & { due: number; height?: number })[]; positions: Want[];
  })[];
  move: Want & { hex: string };
  view: { hex: string; poses: (Want & { entity: number })[] };
};
const mesh = new Mesh(vectors.map.mesh);

function check(got: Point, moving: boolean, want: Want, what: string): void {
  const near = distance(got, want) <= 1e-6 && Math.abs((got.height ?? NaN) - want.height) <= 1e-6;
  assert.ok(near && moving === want.moving && got.link === want.link, `${what}, tick ${want.tick}: ${JSON.stringify(got)}`);
}

test("walks on a mesh are as the vectors say", () => {
  assert.ok(vectors.walks.length > 0);
  for (const walk of vectors.walks) {
    const floors = new Floors(mesh, (polygon) => walk.blocked?.includes(polygon) ?? false);
    const inputs = walk.inputs.map((input) => (input.kind === "move" ? { ...input, to: { ...input.to, height: input.height ?? 0 } } : input));
    for (const want of walk.positions) {
      const { at, moving } = new Walker(0, whereIs(walk), walk.speed, walk.tick_rate).ahead(floors, inputs, want.tick);
      check(at, moving, want, walk.name);
    }
  }
  assert.deepEqual(mesh.heightsAt({ x: 0.5, y: 1 }), [0, 4]);
});

test("a move and a view on a mesh are as the vectors say, and the player is predicted along a link", () => {
  const { move, view } = vectors;
  assert.equal(Buffer.from(encode.moveTo(move.x, move.y, move.height)).toString("hex"), move.hex);
  let now = 0;
  const world = new World({}, () => now);
  world.apply(Buffer.from(view.hex, "hex"));
  assert.ok(world.place?.mesh);
  for (const want of view.poses) {
    const pose = world.entities.get(want.entity)?.pose(want.tick);
    assert.ok(pose);
    check(pose, pose.moving, want, `entity ${want.entity}`);
  }
  world.setMap({ mesh, blocked: () => true });
  now = 600;
  assert.equal(world.self?.pose().link, 1);
});
