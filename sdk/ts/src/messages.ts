import { fromUTF8, toUTF8 } from "./bytes.js";
import { notify } from "./emitter.js";

/** A message's ID with the form of its payload. Write one yourself for protobuf or any other format. */
export interface MessageType<T> {
  readonly id: number;
  encode(value: T): Uint8Array;
  decode(payload: Uint8Array): T;
}

/** What sending needs of a message type. A schema's types say whether clients may send them, and how. */
export interface Outgoing<T> extends Pick<MessageType<T>, "id" | "encode"> {
  readonly fromClients?: true;
  readonly latest?: boolean;
}

/** What receiving needs of a message type. */
export type Incoming<T> = Pick<MessageType<T>, "id" | "decode">;

/** The ID and the payload of what a client is given to send: a type with its value, or an ID with bytes or text. */
export function pack(type: Outgoing<unknown> | number, value: unknown): [id: number, payload: Uint8Array] {
  if (typeof type !== "number") return [type.id, type.encode(value)];
  return [type, value instanceof Uint8Array ? value : toUTF8((value as string | undefined) ?? "")];
}

/** Listeners by the type of their message. Each gets the decoded value, and what else came with it. */
export class Listeners<More extends unknown[]> {
  private readonly byID = new Map<number, readonly ((payload: Uint8Array, ...more: More) => void)[]>();

  constructor(private readonly undecodable: (event: { id: number; payload: Uint8Array; error: unknown }) => void) {}

  /** Returns the function that removes the listener. */
  add<T>(type: Incoming<T>, listener: (value: T, ...more: More) => void): () => void {
    const { id } = type;
    const handler = (payload: Uint8Array, ...more: More) => {
      let value;
      try {
        value = type.decode(payload);
      } catch (error) {
        this.undecodable({ id, payload, error });
        return;
      }
      notify((decoded: T) => listener(decoded, ...more), value);
    };
    this.byID.set(id, [...(this.byID.get(id) ?? []), handler]);
    return () => this.byID.set(id, this.byID.get(id)?.filter((other) => other !== handler) ?? []);
  }

  /** Returns whether anyone listened. */
  call(id: number, payload: Uint8Array, ...more: More): boolean {
    const handlers = this.byID.get(id) ?? [];
    for (const handler of handlers) handler(payload, ...more);
    return handlers.length > 0;
  }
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

/** The server's countdown to a maintenance, or its word that this is `over`. */
export const Maintenance: Incoming<{ seconds: number; message?: string; over?: boolean }> = json(200);
