/** What the server keeps in an attribute, or under one key of a map attribute. */
export type Value = number | bigint | string | Uint8Array | undefined;

/** An entity of Hotbay's client. */
export interface Entity {
  get(name: string): Value;
  entries(name: string): ReadonlyMap<string, Value>;
}

export function number(v: Value): number {
  return typeof v === "number" || typeof v === "bigint" ? Number(v) : 0;
}

export function int64(v: Value): bigint {
  return typeof v === "bigint" ? v : BigInt(Number.isFinite(v) ? Math.trunc(number(v)) : 0);
}

export function uint64(v: Value): bigint {
  return BigInt.asUintN(64, int64(v));
}

export function bool(v: Value): boolean {
  return number(v) !== 0;
}

export function string(v: Value): string {
  if (v instanceof Uint8Array) return new TextDecoder().decode(v);
  return typeof v === "string" ? v : "";
}

export function bytes(v: Value): Uint8Array {
  return v instanceof Uint8Array ? v : new TextEncoder().encode(string(v));
}

/** A message that is absent, or does not decode, is an empty one. */
export function message<T>(v: Value, codec: { create(): T; decode(payload: Uint8Array): T }): T {
  try {
    return codec.decode(bytes(v));
  } catch {
    return codec.create();
  }
}

export function map<K, V>(entity: Entity, name: string, key: (text: string) => K, value: (v: Value) => V): Map<K, V> {
  return new Map(Array.from(entity.entries(name), ([text, v]) => [key(text), value(v)]));
}
