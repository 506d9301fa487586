import { concat, type Bytes } from "./bytes.js";
import { Splitter } from "./frames.js";

/** The part of the standard WebSocket that the client uses. */
interface Socket {
  binaryType: string;
  readonly bufferedAmount?: number;
  addEventListener(type: "open" | "error", listener: () => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close", listener: (event: { code: number }) => void): void;
  send(data: Bytes): void;
  close(code: number): void;
  /** Only the ws package has this. */
  terminate?(): void;
}

export type SocketConstructor = new (url: string) => Socket;

/** The platform's WebSocket. Node 20 has none, and needs the ws package. */
export async function defaultSocket(): Promise<SocketConstructor> {
  if (typeof WebSocket !== "undefined") return WebSocket;
  try {
    // A name that is computed keeps bundlers from looking for the package.
    return ((await import(/* @vite-ignore */ /* webpackIgnore: true */ ["w", "s"].join(""))) as { default: SocketConstructor }).default;
  } catch (cause) {
    throw new Error('there is no WebSocket here: run "npm install ws", use Node 22 or later, or pass the WebSocket option', { cause });
  }
}

/** Below the server's limit for one WebSocket message. */
const PIECE_BYTES = 96 << 10;

/** The statuses with which a client closes a WebSocket: the first ends the session, and the second keeps it. */
export const LEAVE = 1000;
export const DROP = 3000;

interface LinkListener {
  heard(): void;
  /** May throw, which is passed to `failed`. */
  frame(type: number, body: Uint8Array): void;
  failed(error: unknown): void;
  broken(status: number): void;
}

/** One WebSocket, as a stream of frames each way. */
export class Link {
  private readonly socket: Socket;
  private listener: LinkListener | undefined;

  constructor(Socket: SocketConstructor, url: string, hello: Bytes, listener: LinkListener) {
    const splitter = new Splitter();
    this.listener = listener;
    this.socket = new Socket(url);
    this.socket.binaryType = "arraybuffer";
    this.socket.addEventListener("open", () => this.listener && this.socket.send(hello));
    // A close always follows. Without a listener, ws would throw.
    this.socket.addEventListener("error", () => undefined);
    this.socket.addEventListener("close", ({ code }) => this.listener?.broken(code));
    this.socket.addEventListener("message", ({ data }) => {
      this.listener?.heard();
      try {
        for (const { type, body } of splitter.push(new Uint8Array(data as ArrayBuffer))) this.listener?.frame(type, body);
      } catch (error) {
        this.listener?.failed(error);
      }
    });
  }

  /** The bytes that wait for the network. */
  get backlog(): number {
    return this.socket.bufferedAmount ?? 0;
  }

  send(frames: readonly Uint8Array[]): void {
    const stream = concat(frames);
    for (let at = 0; at < stream.length; at += PIECE_BYTES) this.socket.send(stream.subarray(at, at + PIECE_BYTES));
  }

  /** The listener hears nothing after this. */
  close(status: typeof LEAVE | typeof DROP): void {
    this.listener = undefined;
    this.socket.close(status);
    // On a dead connection ws would wait 30 s for the peer's close, and keep the process alive.
    if (status === DROP) this.socket.terminate?.();
  }
}
