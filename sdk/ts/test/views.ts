// Writes view frames, as a server would.
import { concat, toUTF8, u16, uvarint } from "../src/bytes.js";
import type { Point } from "../src/view.js";

const u8 = (...bytes: number[]) => Uint8Array.of(...bytes);
const f64 = (...values: number[]) => new Uint8Array(Float64Array.from(values).buffer);
const text = (words: string) => concat([uvarint(words.length), toUTF8(words)]);
const record = (slot: number, op: number, ...fields: Uint8Array[]) => concat([uvarint((slot << 3) | op), ...fields]);
const position = (x: number, y: number) => concat([u16(x * 16), u16(y * 16)]);

function sized(slot: number, subOp: number, ...fields: Uint8Array[]): Uint8Array {
  const body = concat(fields);
  return record(slot, 0, u8(subOp), uvarint(body.length), body);
}

export const view = (tick: number, ...records: Uint8Array[]) => concat([uvarint(tick), ...records]);

/** The player has the slot 0. */
export const reset = (map: string, rate: number) => sized(0, 0, text("scene"), text(map), u8(rate, 20, 20, 0));
export const enter = (slot: number, id: number) => sized(slot, 1, u8(id, 1, id, 0, 0, 0));
export const cell = (x: number, y: number, blocked: boolean) => sized(0, 2, u8(x, y, Number(blocked)));
/** Sets an attribute to a text, or deletes it. */
export const attribute = (slot: number, name: string, key: string, value?: string) =>
  record(slot, 6, text(name), text(key), value === undefined ? u8(0) : concat([u8(3), text(value)]));
export const STEP = sized(0, 5);
export const gait = (slot: number, speed: number) => record(slot, 5, uvarint(speed * 256), u8(0, 0, 0));
export const stand = (slot: number, x: number, y: number) => record(slot, 2, position(x, y), u8(0));
export const steer = (slot: number, x: number, y: number, heading: number) => record(slot, 4, position(x, y), u8(heading));

/** One line, to the right and down. */
export const path = (slot: number, x: number, y: number, dx: number, dy: number) =>
  record(slot, 3, position(x, y), u8(1), uvarint(dx * 32), uvarint(dy * 32));

export function own(o: Point & { speed: number; flags?: number; taken?: number; end?: Point }): Uint8Array {
  const end = o.end ? [f64(o.end.x, o.end.y)] : [];
  return sized(0, 3, f64(o.x, o.y), u8(0, o.flags ?? 0), uvarint(o.speed * 256), uvarint(o.taken ?? 0), ...end);
}
