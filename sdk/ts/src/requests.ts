import { RequestTimeoutError } from "./errors.js";
import type { Incoming } from "./messages.js";

const TIMEOUT_MS = 10_000;
/** The longest delay that a timer can have. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** What a request's handler has replied. The ID is 0 if it succeeded without a reply. */
export interface Answer {
  readonly id: number;
  readonly payload: Uint8Array;
}

export interface RequestOptions {
  /** How long to wait; 10,000 by default. */
  readonly timeoutMs?: number;
  /** Ends the wait with its reason. The request may still take effect. */
  readonly signal?: AbortSignal;
}

/** The value of an answer that must be of one type. */
export function readAnswer<T>(request: number, { id, payload }: Answer, type: Incoming<T>): T {
  if (id === type.id) return type.decode(payload);
  const got = id === 0 ? "no reply" : `the reply ${id}`;
  throw new TypeError(`message ${request} got ${got}, not ${type.id}; have its handler reply, or take "answer" out of its type`);
}

/** The requests that await their answers, by the numbers of their frames. */
export class Requests {
  private readonly waiting = new Map<number, (outcome: Answer | Error) => void>();

  /** `send` queues the request, and returns its number. */
  async make(id: number, { timeoutMs = TIMEOUT_MS, signal }: RequestOptions, send: () => number): Promise<Answer> {
    if (!(timeoutMs > 0)) throw new RangeError(`timeoutMs is ${timeoutMs}, and must be above 0`);
    signal?.throwIfAborted();
    const number = send();
    return new Promise((resolve, reject) => {
      const finish = () => {
        this.waiting.delete(number);
        clearTimeout(timer);
        signal?.removeEventListener("abort", abort);
      };
      const fail = (error: Error) => {
        finish();
        reject(error);
      };
      const abort = () => fail(signal?.reason as Error);
      const expire = () => fail(new RequestTimeoutError(id, timeoutMs));
      const timer = setTimeout(expire, Math.min(timeoutMs, MAX_TIMEOUT_MS));
      signal?.addEventListener("abort", abort);
      this.waiting.set(number, (outcome) => {
        finish();
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      });
    });
  }

  /** Ends a request, and returns whether anyone waited for it. */
  settle(number: number, outcome: Answer | Error): boolean {
    const settle = this.waiting.get(number);
    settle?.(outcome);
    return settle !== undefined;
  }

  failAll(error: Error): void {
    for (const settle of this.waiting.values()) settle(error);
  }
}
