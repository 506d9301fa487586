import { concat, fromUTF8, Reader, u16, uvarint, type Bytes } from "./bytes.js";
import { CLOSE_CODES, ProtocolError, REFUSAL_CODES, type CloseCode, type RefusalCode } from "./errors.js";

/** The largest payload of a message, in bytes. */
export const MAX_PAYLOAD = 65536;
/** The ID that a refusal gives for a move, a steer or a stop. */
export const MOVE_ID = 9;

const MAX_SERVER_FRAME = 1 << 24;
const MAX_UVARINT_BYTES = 10;

export const Type = {
  ack: 1, ping: 2, close: 3, view: 16,
  message: 32, refused: 33, move: 34, steer: 35, stop: 36, status: 37, handover: 38,
} as const;
export const FIRST_NUMBERED = 32;

/** A message or a move that had no effect. */
export interface Refusal {
  /** What `send`, `move`, `steer` or `stop` returned. */
  readonly number: number;
  readonly id: number;
  readonly code: RefusalCode;
  readonly reason: string;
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
}

export type ServerFrame =
  | { kind: "ack"; received: number }
  | { kind: "close"; code: CloseCode; received: number; reason: string }
  | { kind: "view"; body: Uint8Array }
  | { kind: "message"; id: number; payload: Uint8Array }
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

const sixteenths = (cells: number) => u16(Math.min(Math.max(Math.round(finite(cells, "a coordinate") * 16), 0), 65535));

export const encode = {
  ack: (received: number) => frame(Type.ack, uvarint(received)),
  ping: () => frame(Type.ping),
  bye: () => frame(Type.close, Uint8Array.of(1, 0)),
  move: (x: number, y: number) => frame(Type.move, sixteenths(x), sixteenths(y)),
  steer: (radians: number) => frame(Type.steer, Uint8Array.of(Math.round((finite(radians, "a direction") * 128) / Math.PI) & 255)),
  stop: () => frame(Type.stop),
  message(id: number, payload: Uint8Array): Bytes {
    if (!Number.isInteger(id) || id < 0 || id > 65535) throw new RangeError(`a message's ID is ${id}, and must be from 256 to 65535`);
    if (payload.length > MAX_PAYLOAD) {
      throw new RangeError(`message ${id} has ${payload.length} bytes, and may have at most ${MAX_PAYLOAD}; split it`);
    }
    return frame(Type.message, u16(id), payload);
  },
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
    case Type.refused:
      return { kind: "refused", refusal: { number: r.count(), id: r.u16(), code: REFUSAL_CODES[r.u8() - 1] ?? "other", reason: fromUTF8(r.rest()) } };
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
