import { concat, fromUTF8 } from "./bytes.js";
import { describe, UnreachableError } from "./errors.js";

/** How long a request may take. */
const REQUEST_MS = 30_000;
/** The largest answer, which is a large map's. */
const MAX_ANSWER_BYTES = 64 << 20;

/** The URL of a path under a server's, which may itself have a path. */
export function under(server: string, path: string): string {
  const url = new URL(server);
  url.pathname = url.pathname.replace(/\/*$/, "/") + path;
  url.search = url.hash = "";
  return url.href;
}

/** Runs `work` with a signal that aborts after `ms`, or when `parent` does. */
export async function within<T>(ms: number, parent: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const limit = new AbortController();
  const follow = () => limit.abort(parent?.reason);
  const timer = setTimeout(() => limit.abort(new Error("it did not answer in time")), ms);
  if (parent?.aborted) follow();
  parent?.addEventListener("abort", follow);
  try {
    return await work(limit.signal);
  } finally {
    clearTimeout(timer);
    parent?.removeEventListener("abort", follow);
  }
}

/** Waits for `ms`, or until the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return within(ms, signal, (over) => new Promise((resolve) => {
    if (over.aborted) resolve();
    over.addEventListener("abort", () => resolve());
  }));
}

async function readText({ body }: Response): Promise<string> {
  const reader = body?.getReader();
  const pieces: Uint8Array[] = [];
  for (let size = 0, piece; (piece = (await reader?.read())?.value); pieces.push(piece)) {
    if ((size += piece.length) <= MAX_ANSWER_BYTES) continue;
    await reader?.cancel();
    throw new Error(`its answer is over ${MAX_ANSWER_BYTES >> 20} MiB`);
  }
  return fromUTF8(concat(pieces));
}

/** Makes a request. `body` is undefined unless the answer is a JSON object. */
export async function request(url: string, init: RequestInit, parent?: AbortSignal): Promise<{ status: number; text: string; body: object | undefined }> {
  let status, text;
  try {
    [status, text] = await within(REQUEST_MS, parent, async (signal) => {
      const response = await fetch(url, { ...init, signal });
      return [response.status, await readText(response)] as const;
    });
  } catch (error) {
    throw new UnreachableError(`${url} cannot be reached: ${describe(error)}`, { cause: error });
  }
  try {
    const body: unknown = JSON.parse(text);
    return { status, text, body: typeof body === "object" && body ? body : undefined };
  } catch {
    return { status, text, body: undefined };
  }
}
