import { describe, UnreachableError } from "./errors.js";

/** How long a request may take. */
const REQUEST_MS = 30_000;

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

/** Makes a request. `body` is undefined unless the answer is a JSON object. */
export async function request(url: string, init: RequestInit, parent?: AbortSignal): Promise<{ status: number; body: object | undefined }> {
  let status, text;
  try {
    [status, text] = await within(REQUEST_MS, parent, async (signal) => {
      const response = await fetch(url, { ...init, signal });
      return [response.status, await response.text()] as const;
    });
  } catch (error) {
    throw new UnreachableError(`${url} cannot be reached: ${describe(error)}`, { cause: error });
  }
  try {
    const body: unknown = JSON.parse(text);
    return { status, body: typeof body === "object" && body ? body : undefined };
  } catch {
    return { status, body: undefined };
  }
}
