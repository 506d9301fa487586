/** Turns the values of one type into protobuf and back. */
export interface Codec<T> {
  /** A value with these fields, and the others at their defaults. */
  create(fields?: Partial<T>): T;
  encode(value: Partial<T>): Uint8Array;
  /** Throws if the bytes are malformed. The result shares no memory with them. */
  decode(payload: Uint8Array): T;
}

/** The codec of a message that has an ID. */
export interface Message<T> extends Codec<T> {
  readonly id: number;
}

export function codec<T extends object>(
  blank: () => T,
  write: (w: Writer, m: Partial<T>) => void,
  read: (r: Reader, m: T) => T,
): Codec<T> {
  return {
    create: (fields) => ({ ...blank(), ...fields }),
    encode(value) {
      const w = new Writer();
      write(w, value);
      return w.finish();
    },
    decode: (payload) => read(new Reader(payload), blank()),
  };
}

const VARINT = 0;
const FIXED64 = 1;
const BYTES = 2;
const GROUP = 3;
const FIXED32 = 5;
const MAX_DEPTH = 100;

const encoder = new TextEncoder();
const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const laxDecoder = new TextDecoder("utf-8", { ignoreBOM: true });
const scratch = new DataView(new ArrayBuffer(8));
const scratchBytes = new Uint8Array(scratch.buffer);

const big = (v: bigint | number) => (typeof v === "bigint" ? v : BigInt(Math.trunc(v)));

/** Appends fields. */
export class Writer {
  private buffer = new Uint8Array(64);
  private length = 0;
  /** Where each block that has not ended starts. */
  private readonly open: number[] = [];

  finish(): Uint8Array {
    return this.buffer.slice(0, this.length);
  }

  tag(tag: number): this {
    this.uint32(tag);
    return this;
  }

  /** Starts a message, a packed list or an entry of a map. */
  begin(tag: number): this {
    this.uint32(tag);
    this.open.push(this.length);
    return this;
  }

  end(): void {
    const start = this.open.pop() ?? 0;
    const block = this.buffer.slice(start, this.length);
    this.length = start;
    this.bytes(block);
  }

  uint32(v: number): void {
    this.reserve(5);
    for (v >>>= 0; v >= 0x80; v >>>= 7) this.buffer[this.length++] = v | 0x80;
    this.buffer[this.length++] = v;
  }

  uint64(v: bigint | number): void {
    this.reserve(10);
    let rest = BigInt.asUintN(64, big(v));
    for (; rest >= 0x80n; rest >>= 7n) this.buffer[this.length++] = Number(rest & 0x7fn) | 0x80;
    this.buffer[this.length++] = Number(rest);
  }

  int32(v: number): void {
    if (v < 0) this.uint64(v | 0);
    else this.uint32(v);
  }

  int64(v: bigint | number): void {
    this.uint64(v);
  }

  sint32(v: number): void {
    this.uint32((v << 1) ^ (v >> 31));
  }

  sint64(v: bigint | number): void {
    const n = BigInt.asIntN(64, big(v));
    this.uint64((n << 1n) ^ (n >> 63n));
  }

  bool(v: boolean): void {
    this.uint32(v ? 1 : 0);
  }

  fixed32(v: number): void {
    scratch.setUint32(0, v, true);
    this.raw(scratchBytes.subarray(0, 4));
  }

  sfixed32(v: number): void {
    this.fixed32(v);
  }

  fixed64(v: bigint | number): void {
    scratch.setBigUint64(0, big(v), true);
    this.raw(scratchBytes);
  }

  sfixed64(v: bigint | number): void {
    this.fixed64(v);
  }

  float(v: number): void {
    scratch.setFloat32(0, v, true);
    this.raw(scratchBytes.subarray(0, 4));
  }

  double(v: number): void {
    scratch.setFloat64(0, v, true);
    this.raw(scratchBytes);
  }

  string(v: string): void {
    this.bytes(encoder.encode(v));
  }

  bytes(v: Uint8Array): void {
    this.uint32(v.length);
    this.raw(v);
  }

  private raw(v: Uint8Array): void {
    this.reserve(v.length);
    this.buffer.set(v, this.length);
    this.length += v.length;
  }

  private reserve(size: number): void {
    if (this.length + size <= this.buffer.length) return;
    const larger = new Uint8Array(2 * (this.length + size));
    larger.set(this.buffer);
    this.buffer = larger;
  }
}

/** Takes the fields of one block, and throws if they are malformed. */
export class Reader {
  private at = 0;
  /** The upper half of the last varint. */
  private high = 0;

  constructor(
    private readonly block: Uint8Array,
    private readonly depth = 0,
  ) {
    if (depth > MAX_DEPTH) this.fail("it is nested too deeply");
  }

  fail(cause: string): never {
    throw new Error(`the payload does not decode: ${cause}`);
  }

  more(): boolean {
    return this.at < this.block.length;
  }

  /** Reads a message, a packed list or an entry of a map. */
  enter(): Reader {
    return new Reader(this.sized(), this.depth + 1);
  }

  tag(): number {
    const tag = this.uint32();
    if (tag < 8 || this.high !== 0) this.fail("a field's number is out of range");
    return tag;
  }

  /** Passes over a field that the schema lacks. */
  skip(tag: number, depth = this.depth): void {
    const kind = tag & 7;
    if (kind === VARINT) this.uint32();
    else if (kind === FIXED64) this.take(8);
    else if (kind === BYTES) this.sized();
    else if (kind === FIXED32) this.take(4);
    else if (kind !== GROUP) this.fail("it is not protobuf");
    else if (depth >= MAX_DEPTH) this.fail("it is nested too deeply");
    else for (let inner = this.tag(); inner !== tag + 1; inner = this.tag()) this.skip(inner, depth + 1);
  }

  uint32(): number {
    let low = 0;
    this.high = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.block[this.at++] ?? this.fail("it ends inside a field");
      if (shift === 63 && byte > 1) this.fail("a number is too long");
      const bits = byte & 0x7f;
      if (shift < 32) low |= bits << shift;
      if (shift === 28) this.high = bits >> 4;
      if (shift > 32) this.high |= bits << (shift - 32);
      if (byte < 0x80) return low >>> 0;
    }
  }

  uint64(): bigint {
    const low = this.uint32();
    return (BigInt(this.high >>> 0) << 32n) | BigInt(low);
  }

  int32(): number {
    return this.uint32() | 0;
  }

  int64(): bigint {
    return BigInt.asIntN(64, this.uint64());
  }

  sint32(): number {
    const v = this.uint32();
    return (v >>> 1) ^ -(v & 1);
  }

  sint64(): bigint {
    const v = this.uint64();
    return (v >> 1n) ^ -(v & 1n);
  }

  bool(): boolean {
    return this.uint32() !== 0 || this.high !== 0;
  }

  fixed32(): number {
    return this.fixed(4).getUint32(0, true);
  }

  sfixed32(): number {
    return this.fixed(4).getInt32(0, true);
  }

  fixed64(): bigint {
    return this.fixed(8).getBigUint64(0, true);
  }

  sfixed64(): bigint {
    return this.fixed(8).getBigInt64(0, true);
  }

  float(): number {
    return this.fixed(4).getFloat32(0, true);
  }

  double(): number {
    return this.fixed(8).getFloat64(0, true);
  }

  string(): string {
    const bytes = this.sized();
    try {
      return strictDecoder.decode(bytes);
    } catch {
      return this.fail("a string is not UTF-8");
    }
  }

  laxString(): string {
    return laxDecoder.decode(this.sized());
  }

  bytes(): Uint8Array {
    return new Uint8Array(this.sized());
  }

  private fixed(size: number): DataView {
    scratchBytes.set(this.take(size));
    return scratch;
  }

  private sized(): Uint8Array {
    const size = this.uint32();
    return this.take(this.high === 0 ? size : Infinity);
  }

  private take(size: number): Uint8Array {
    if (size > this.block.length - this.at) this.fail("it ends inside a field");
    this.at += size;
    return this.block.subarray(this.at - size, this.at);
  }
}
