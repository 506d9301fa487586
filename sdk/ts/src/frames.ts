import { concat, f32, fromUTF8, Reader, u16, uvarint, varint, type Bytes, type Int } from "./bytes.js";
import type { Pong } from "./clock.js";
import { CLOSE_CODES, ProtocolError, REFUSAL_CODES, type CloseCode, type RefusalCode } from "./errors.js";
import { headingOf, sixteenths, type Dash } from "./motion.js";
import { MAX_COORDINATE, PLACE_STEPS } from "./view.js";

/** The largest payload of a message, in bytes. */
export const MAX_PAYLOAD = 65536;
/** The largest payload of a latest-wins message. */
export const MAX_LATEST_PAYLOAD = 1024;
/** The ID that a refusal gives for a move, a steer or a stop. */
export const MOVE_ID = 9;

const MAX_SERVER_FRAME = 1 << 24;
const MAX_UVARINT_BYTES = 10;

export const Type = {
  ack: 1, ping: 2, close: 3, pong: 4, moment: 5, view: 16, latest: 17,
  message: 32, refused: 33, move: 34, steer: 35, stop: 36, status: 37, handover: 38, request: 39, answer: 40,
  moveTo: 41,
} as const;
export const FIRST_NUMBERED = 32;

/** A message or a move that had no effect. */
export interface Refusal {
  /** What `send`, `sendDash`, `move`, `steer` or `stop` returned. */
  readonly number: number;
  readonly id: number;
  readonly code: RefusalCode;
  readonly reason: string;
  /** A value of the schema's refusals, or 0. */
  readonly gameCode: number;
}

/** Takes a game's code from the front of a reason. */
function splitReason(text: string): Pick<Refusal, "reason" | "gameCode"> {
  const match = /^\[code (\d{1,10})\] /.exec(text);
  return { reason: text.slice(match?.[0].length ?? 0), gameCode: Number(match?.[1] ?? 0) };
}

/** The player's standing with matches. */
export interface MatchStatus {
  readonly status: "idle" | "requested" | "matching" | "matched" | "away" | "returning";
  readonly activity?: string;
  /** Why a ticket ended with no match. */
  readonly code?: string;
}

export interface Handover {
  readonly url: string;
  readonly token: string;
  readonly home_token: string;
  /** For a move to another node: a login's answer, for a session that waits there. */
  readonly session?: object;
}

/** Ties a frame to what the player saw: the tick of its predicted effect or 0, that of the others, and the player's place. */
export interface Moment {
  readonly due: number;
  readonly seen: number;
  readonly x: number;
  readonly y: number;
}

export type ServerFrame =
  | { kind: "ack"; received: number }
  | { kind: "close"; code: CloseCode; received: number; reason: string }
  | { kind: "view"; body: Uint8Array }
  | { kind: "message"; id: number; payload: Uint8Array }
  | { kind: "pong"; pong: Pong }
  | { kind: "latest"; entity: Int; id: number; payload: Uint8Array }
  | { kind: "answer"; number: number; id: number; payload: Uint8Array }
  | { kind: "refused"; refusal: Refusal }
  | { kind: "status"; status: MatchStatus }
  | { kind: "handover"; handover: Handover }
  | { kind: "unknown" };

export function hello(link: number, received: number, token: Uint8Array): Bytes {
  const bytes = new Uint8Array(52);
  const view = new DataView(bytes.buffer);
  view.setUint32(0, link, true);
  view.setBigUint64(4, BigInt(received), true);
  bytes.set(token, 12);
  return bytes;
}

function frame(type: number, ...fields: Uint8Array[]): Bytes {
  return concat([uvarint(fields.reduce((size, field) => size + field.length, 1)), Uint8Array.of(type), ...fields]);
}

function finite(value: number, what: string): number {
  if (!Number.isFinite(value)) throw new RangeError(`${what} is ${value}, and must be a finite number`);
  return value;
}

const coordinate = (cells: number) => u16(sixteenths(finite(cells, "a coordinate")));

function onMesh(value: number): Uint8Array {
  if (!(Math.abs(value) <= MAX_COORDINATE)) throw new RangeError(`a coordinate is ${value}, and must be within ${MAX_COORDINATE} of zero`);
  return varint(Math.round(value * PLACE_STEPS));
}

function idAndPayload(id: number, payload: Uint8Array, most: number): Uint8Array[] {
  if (!Number.isInteger(id) || id < 0 || id > 65535) throw new RangeError(`a message's ID is ${id}, and must be from 256 to 65535`);
  if (payload.length > most) {
    throw new RangeError(`message ${id} has ${payload.length} bytes, and may have at most ${most}; split it`);
  }
  return [u16(id), payload];
}

export function checkDash({ angle, distance, speed }: Dash): Dash {
  if (Number.isFinite(angle + distance + speed) && distance >= 0 && speed > 0) return { angle, distance, speed };
  const given = `the angle ${angle}, the distance ${distance} and the speed ${speed}`;
  throw new RangeError(`a dash has ${given}; give an angle, a distance and a speed above 0`);
}

export const encode = {
  ack: (received: number) => frame(Type.ack, uvarint(received)),
  ping: (stampMs?: number) => (stampMs === undefined ? frame(Type.ping) : frame(Type.ping, uvarint(Math.round(stampMs * 1000)))),
  pong: () => frame(Type.pong),
  bye: () => frame(Type.close, Uint8Array.of(1, 0)),
  moment: ({ due, seen, x, y }: Moment) =>
    frame(Type.moment, uvarint(due), uvarint(Math.round(Math.max(seen, 0) * 256)), f32(x), f32(y)),
  move: (x: number, y: number) => frame(Type.move, coordinate(x), coordinate(y)),
  moveTo: (x: number, y: number, height: number) => frame(Type.moveTo, onMesh(x), onMesh(y), onMesh(height)),
  steer: (radians: number) => frame(Type.steer, Uint8Array.of(headingOf(finite(radians, "a direction")))),
  stop: () => frame(Type.stop),
  message: (id: number, payload: Uint8Array) => frame(Type.message, ...idAndPayload(id, payload, MAX_PAYLOAD)),
  request: (id: number, payload: Uint8Array) => frame(Type.request, ...idAndPayload(id, payload, MAX_PAYLOAD)),
  latest: (id: number, payload: Uint8Array) => frame(Type.latest, uvarint(0), ...idAndPayload(id, payload, MAX_LATEST_PAYLOAD)),
};

export function decode(type: number, body: Uint8Array): ServerFrame {
  const r = new Reader(body);
  switch (type) {
    case Type.ack:
      return { kind: "ack", received: r.count() };
    case Type.close:
      return { kind: "close", code: CLOSE_CODES[r.u8() - 1] ?? "other", received: r.count(), reason: fromUTF8(r.rest()) };
    case Type.view:
      return { kind: "view", body };
    case Type.message:
      return { kind: "message", id: r.u16(), payload: r.rest().slice() };
    case Type.pong:
      return { kind: "pong", pong: { stampMs: r.count() / 1000, heldMs: r.count() / 1000, timeMs: r.count() / 1000 } };
    case Type.latest:
      return { kind: "latest", entity: r.uvarint(), id: r.u16(), payload: r.rest().slice() };
    case Type.answer:
      return { kind: "answer", number: r.count(), id: r.u16(), payload: r.rest().slice() };
    case Type.refused:
      return { kind: "refused", refusal: { number: r.count(), id: r.u16(), code: REFUSAL_CODES[r.u8() - 1] ?? "other", ...splitReason(fromUTF8(r.rest())) } };
    case Type.status:
      return { kind: "status", status: object(body, "status") as MatchStatus };
    case Type.handover:
      return { kind: "handover", handover: object(body, "url", "token", "home_token") as Handover };
    default:
      return { kind: "unknown" };
  }
}

/** Parses a JSON object that has a string under each of the keys. */
function object(body: Uint8Array, ...keys: string[]): unknown {
  let value: Record<string, unknown> | null;
  try {
    value = JSON.parse(fromUTF8(body)) as typeof value;
  } catch {
    throw new ProtocolError("a frame's body is not JSON");
  }
  const missing = keys.find((key) => typeof value?.[key] !== "string");
  if (missing !== undefined) throw new ProtocolError(`a frame's JSON lacks "${missing}"`);
  return value;
}

/** Cuts the pieces of the server's stream into frames. */
export class Splitter {
  private pieces: Uint8Array[] = [];
  private held = 0;
  // Pieces are joined only once a whole frame is there, so that a large one is copied once.
  private wanted = 1;

  *push(piece: Uint8Array): Generator<{ type: number; body: Uint8Array }> {
    this.pieces.push(piece);
    this.held += piece.length;
    if (this.held < this.wanted) return;
    let data = this.pieces.length === 1 ? piece : concat(this.pieces);
    for (;;) {
      if (data.length < MAX_UVARINT_BYTES && data.every((byte) => byte >= 128)) {
        this.wanted = data.length + 1;
        break;
      }
      const r = new Reader(data);
      const size = r.count(MAX_SERVER_FRAME);
      if (size === 0) throw new ProtocolError("a frame has no type");
      if (size > r.left) {
        this.wanted = r.at + size;
        break;
      }
      yield { type: r.u8(), body: r.take(size - 1) };
      data = r.rest();
    }
    this.pieces = data.length > 0 ? [data] : [];
    this.held = data.length;
  }
}
