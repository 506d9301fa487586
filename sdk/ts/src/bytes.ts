import { ProtocolError } from "./errors.js";

/** A 64-bit integer. It is a number wherever that is exact and a bigint only beyond, so `===` always works. */
export type Int = number | bigint;

export type Bytes = Uint8Array<ArrayBuffer>;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export const toUTF8 = (text: string): Bytes => encoder.encode(text);
export const fromUTF8 = (bytes: Uint8Array): string => decoder.decode(bytes);
export const fromBase64 = (text: string): Bytes => Uint8Array.from(atob(text), (c) => c.charCodeAt(0));

export function narrow(n: bigint): Int {
  return Number.isSafeInteger(Number(n)) ? Number(n) : n;
}

export function concat(parts: readonly Uint8Array[]): Bytes {
  const all = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    all.set(part, at);
    at += part.length;
  }
  return all;
}

/** Reads the protocol's encodings, and throws a ProtocolError at the first that is cut short. */
export class Reader {
  at = 0;

  constructor(private readonly data: Uint8Array) {}

  get left(): number {
    return this.data.length - this.at;
  }

  u8(): number {
    const byte = this.data[this.at++];
    if (byte === undefined) throw new ProtocolError("a frame ends in the middle of a field");
    return byte;
  }

  u16(): number {
    return this.u8() | (this.u8() << 8);
  }

  f64(): number {
    const bytes = this.take(8);
    return new DataView(bytes.buffer, bytes.byteOffset, 8).getFloat64(0, true);
  }

  uvarint(): Int {
    // Seven bytes hold 49 bits, which a number keeps exactly.
    let small = 0;
    for (let scale = 1; scale < 2 ** 49; scale *= 128) {
      const byte = this.u8();
      small += (byte & 127) * scale;
      if (byte < 128) return small;
    }
    let large = BigInt(small);
    for (let shift = 49n; shift <= 63n; shift += 7n) {
      const byte = this.u8();
      large |= BigInt(byte & 127) << shift;
      if (byte < 128 && large < 1n << 64n) return narrow(large);
    }
    throw new ProtocolError("a number has more than 64 bits");
  }

  varint(): Int {
    const n = this.uvarint();
    if (typeof n === "bigint") return narrow((n >> 1n) ^ -(n & 1n));
    return n % 2 === 0 ? n / 2 : -(n + 1) / 2;
  }

  /** A uvarint that counts something. */
  count(most = Number.MAX_SAFE_INTEGER): number {
    const n = this.uvarint();
    if (n > most) throw new ProtocolError(`a count is ${n}, and may be at most ${most}`);
    return Number(n);
  }

  /** The result shares the reader's memory. */
  take(size: number): Uint8Array {
    if (size > this.left) throw new ProtocolError("a frame ends in the middle of a field");
    return this.data.subarray(this.at, (this.at += size));
  }

  text(): string {
    return fromUTF8(this.take(this.count()));
  }

  rest(): Uint8Array {
    return this.take(this.left);
  }
}

export function uvarint(value: number): Bytes {
  const bytes: number[] = [];
  for (; value >= 128; value = Math.floor(value / 128)) bytes.push((value % 128) | 128);
  return Uint8Array.of(...bytes, value);
}

export const varint = (value: number): Bytes => uvarint(value < 0 ? -2 * value - 1 : 2 * value);

export function f32(value: number): Bytes {
  const bytes = new Uint8Array(4);
  new DataView(bytes.buffer).setFloat32(0, value, true);
  return bytes;
}

export const u16 = (value: number): Bytes => Uint8Array.of(value & 255, value >> 8);
