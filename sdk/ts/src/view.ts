import { Reader, type Int } from "./bytes.js";
import { ProtocolError } from "./errors.js";

/** A position in cells. A cell's centre is at +0.5, and y grows downwards. */
export interface Point {
  readonly x: number;
  readonly y: number;
  /** Only on a navigation mesh, where x and y are the editor's X and Z, and this is its Y. */
  readonly height?: number;
  /** Of a path's point that a link leads to, and of one who is taking it: its number in `GameMap.links`, counted from 1. */
  readonly link?: number;
}

/** The value of an attribute, or of one entry of a map attribute. */
export type Value = Int | string | Uint8Array;

export type ViewRecord = { slot: number } & (
  | { record: "reset"; scene: string; map: string; mapVersion: string; tickRate: number; width: number; height: number; timeMs: number; mesh?: true }
  | { record: "enter"; entity: Int; kind: number; player: Int; name: string; type: string; realm: string }
  | { record: "cell"; x: number; y: number; blocked: boolean }
  | { record: "leave" }
  | { record: "stand" | "steer"; x: number; y: number; height?: number; heading: number; slope?: number }
  | { record: "path"; x: number; y: number; height?: number; points: Point[] }
  | { record: "gait"; speed: number; mode: number; keepsFacing: boolean; heading: number }
  | { record: "attr"; name: string; key: string; value: Value | undefined }
  | { record: "request"; number: number }
  /** `heading` is the wanted one, `number` that of the last frame taken, and `points` holds the end of a push. */
  | ({ record: "own"; heading: number; flags: number; speed: number; number: number; points: Point[] } & Point)
  | { record: "body"; radius: number }
  | { record: "step" }
);

export const OwnFlag = { pushed: 1, dashes: 2, steers: 4, placed: 8, onMesh: 16 } as const;

/** On a mesh, places are told in so many steps to a unit, and lie within so far of zero. */
export const PLACE_STEPS = 32;
export const MAX_COORDINATE = 2 ** 21;

const MAX_HEAD = 2 ** 23 - 1;
const MAX_MAP_SIDE = 4096;

export function decodeView(body: Uint8Array): { tick: number; records: ViewRecord[] } {
  const r = new Reader(body);
  const tick = r.count();
  const records: ViewRecord[] = [];
  while (r.left > 0) {
    const head = r.count(MAX_HEAD);
    const record = readRecord(r, head >> 3, head & 7);
    if (record) records.push(record);
  }
  return { tick, records };
}

const position = (r: Reader): Point => ({ x: r.u16() / 16, y: r.u16() / 16 });

function within(value: number, low = -MAX_COORDINATE, high = MAX_COORDINATE): number {
  if (!(value >= low && value <= high)) throw new ProtocolError(`${value} is on no map`);
  return value;
}

function readOwn(r: Reader, slot: number): ViewRecord {
  const own = { x: r.f64(), y: r.f64(), heading: r.u8(), flags: r.u8(), speed: r.count() / 256, number: r.count() };
  const points = own.flags & OwnFlag.pushed ? [{ x: r.f64(), y: r.f64() }] : [];
  const range: [number?, number?] = own.flags & OwnFlag.onMesh ? [] : [0, MAX_MAP_SIDE];
  for (const value of [own, ...points].flatMap(({ x, y }) => [x, y])) within(value, ...range);
  return { record: "own", slot, ...own, points, ...(own.flags & OwnFlag.onMesh ? { height: within(r.f64()) } : {}) };
}

/** A place on a mesh, which is told as the way from another. */
function place(r: Reader, from = { x: 0, y: 0, height: 0 }) {
  const next = (value: number) => within(value + Number(r.varint()) / PLACE_STEPS);
  return { x: next(from.x), y: next(from.y), height: next(from.height) };
}

function readMeshCourse(r: Reader, slot: number): ViewRecord | undefined {
  const op = r.u8();
  if (op < 2 || op > 4) return undefined;
  const start = place(r);
  if (op === 2) return { record: "stand", slot, ...start, heading: r.u8() };
  if (op === 4) return { record: "steer", slot, ...start, heading: r.u8(), slope: Number(r.varint()) / 1024 };
  const points: Point[] = [];
  for (let left = r.count(r.left), last = start; left > 0; left--) {
    last = place(r, last);
    const link = r.count();
    points.push(link ? { ...last, link } : last);
  }
  return { record: "path", slot, ...start, points };
}

function readRecord(r: Reader, slot: number, op: number): ViewRecord | undefined {
  switch (op) {
    case 0: {
      const subOp = r.u8();
      return readSized(new Reader(r.take(r.count())), slot, subOp);
    }
    case 1:
      return { record: "leave", slot };
    case 2:
      return { record: "stand", slot, ...position(r), heading: r.u8() };
    case 3: {
      const start = position(r);
      const points: Point[] = [];
      for (let left = r.count(r.left), last = start; left > 0; left--) {
        last = { x: last.x + Number(r.varint()) / 16, y: last.y + Number(r.varint()) / 16 };
        points.push(last);
      }
      return { record: "path", slot, ...start, points };
    }
    case 4:
      return { record: "steer", slot, ...position(r), heading: r.u8() };
    case 5:
      return { record: "gait", slot, speed: r.count() / 256, mode: r.u8(), keepsFacing: (r.u8() & 1) === 1, heading: r.u8() };
    case 6:
      return { record: "attr", slot, name: r.text(), key: r.text(), value: readValue(r) };
    default:
      return { record: "request", slot, number: r.count() };
  }
}

function readSized(r: Reader, slot: number, subOp: number): ViewRecord | undefined {
  switch (subOp) {
    case 0: {
      const reset = { scene: r.text(), map: r.text(), tickRate: r.count(), width: r.count(), height: r.count(), timeMs: r.count() };
      if (reset.tickRate === 0) throw new ProtocolError("a scene has no ticks");
      const mesh = r.left > 0 && r.u8() & 1;
      return { record: "reset", slot, ...reset, mapVersion: r.left > 0 ? r.text() : "", ...(mesh ? { mesh: true } : {}) };
    }
    case 1:
      return { record: "enter", slot, entity: r.uvarint(), kind: r.u8(), player: r.uvarint(), name: r.text(), type: r.text(), realm: r.text() };
    case 2:
      return { record: "cell", slot, x: r.count(), y: r.count(), blocked: r.u8() !== 0 };
    case 3:
      return readOwn(r, slot);
    case 4:
      return { record: "body", slot, radius: r.count() / 256 };
    case 5:
      return { record: "step", slot };
    case 6:
      return readMeshCourse(r, slot);
    default:
      return undefined;
  }
}

function readValue(r: Reader): Value | undefined {
  const kind = r.u8();
  switch (kind) {
    case 0:
      return undefined;
    case 1:
      return r.varint();
    case 2:
      return r.f64();
    case 3:
      return r.text();
    case 4:
      return r.take(r.count()).slice();
    default:
      throw new ProtocolError(`an attribute is of the unknown kind ${kind}`);
  }
}
