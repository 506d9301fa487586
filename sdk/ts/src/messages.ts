import { fromUTF8, toUTF8 } from "./bytes.js";

/** A message's ID with the form of its payload. Write one yourself for protobuf or any other format. */
export interface MessageType<T> {
  readonly id: number;
  encode(value: T): Uint8Array;
  decode(payload: Uint8Array): T;
}

/** A message whose payload is JSON. `check` may verify what arrives, and throw; without it the server is believed. */
export function json<T>(id: number, check = (value: unknown) => value as T): MessageType<T> {
  return { id, encode: (value) => toUTF8(JSON.stringify(value)), decode: (payload) => check(JSON.parse(fromUTF8(payload))) };
}

/** A message whose payload is UTF-8. */
export function text(id: number): MessageType<string> {
  return { id, encode: toUTF8, decode: fromUTF8 };
}

/** A message whose payload is left as it is. */
export function bytes(id: number): MessageType<Uint8Array> {
  return { id, encode: (value) => value, decode: (payload) => payload };
}

/** A message with no payload. */
export function signal(id: number): MessageType<undefined> {
  return { id, encode: () => new Uint8Array(), decode: () => undefined };
}
