/** The server's answer to a request that it did not carry out. */
export class Refusal extends Error {
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

/** Escapes each part that is put into a path or a query. */
export function url(text: TemplateStringsArray, ...parts: (string | number)[]): string {
  return String.raw(text, ...parts.map((part) => encodeURIComponent(part)));
}

/** The server gives up on a scene or the database after 15 seconds, and on its longest work after 5 minutes. */
const USUAL_MS = 20_000;
export const LONG_MS = 330_000;
/** A browser's tabs share six connections to a server, and a stream holds one. */
const MAX_STREAMS = 3;

/** Whether an error says that the server is gone or hangs. */
export const isSilence = (error: unknown): boolean => error instanceof TypeError || (error instanceof DOMException && error.name === "TimeoutError");

const parseLines = <T>(lines: string[]) => lines.map((line) => JSON.parse(line) as T);

/** The admin API. The token goes in a header, so no other site can make the browser send it. */
export class Api {
  constructor(private readonly token: string) {}

  async get<T>(path: string, signal?: AbortSignal, patienceMs = USUAL_MS): Promise<T> {
    return (await this.request(path, { signal }, patienceMs)).json() as Promise<T>;
  }

  /** Gives undefined for something that is not there, or no longer. */
  async find<T>(path: string, signal: AbortSignal): Promise<T | undefined> {
    try {
      return await this.get<T>(path, signal);
    } catch (error) {
      if (error instanceof Refusal && error.status === 404) return undefined;
      throw error;
    }
  }

  /** Reads a whole answer that has a value on each line. */
  async lines<T>(path: string, signal: AbortSignal): Promise<T[]> {
    const text = await (await this.request(path, { signal }, USUAL_MS)).text();
    return parseLines(text.split("\n").slice(0, -1));
  }

  async file(path: string, patienceMs: number): Promise<Blob> {
    return (await this.request(path, {}, patienceMs)).blob();
  }

  async change<T>(method: "POST" | "DELETE", path: string, body?: object): Promise<T> {
    try {
      const response = await this.request(path, { method, body: body instanceof FormData ? body : JSON.stringify(body) }, LONG_MS);
      return (await response.json()) as T;
    } catch (error) {
      if (error instanceof Refusal) throw error;
      throw new Error("No answer came. The change may or may not have been made, so look before you try again.", { cause: error });
    }
  }

  /** Gives `take` a stream's lines as they come, after an empty batch that says that it has begun. */
  async stream(path: string, signal: AbortSignal, take: (lines: unknown[]) => void): Promise<void> {
    const read = async (place: Lock | null) => {
      if (!place) return false;
      const reader = (await this.send(path, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
      take([]);
      for (let rest = ""; reader; ) {
        const { done, value } = await reader.read();
        if (done) break;
        const lines = (rest + value).split("\n");
        rest = lines.pop() ?? "";
        take(parseLines(lines));
      }
      return true;
    };
    for (let place = 0; place < MAX_STREAMS; place++) {
      if (await navigator.locks.request(`stream ${place}`, { ifAvailable: true }, read)) return;
    }
    throw new Error(`This browser runs ${MAX_STREAMS} traces already. Stop one in another tab, or use hotbay trace.`);
  }

  private request(path: string, init: RequestInit, patienceMs: number): Promise<Response> {
    const timeout = AbortSignal.timeout(patienceMs);
    return this.send(path, { ...init, signal: init.signal ? AbortSignal.any([init.signal, timeout]) : timeout });
  }

  private async send(path: string, init: RequestInit): Promise<Response> {
    const response = await fetch(path, { ...init, headers: { Authorization: `Bearer ${this.token}` }, credentials: "omit" });
    if (response.ok) return response;
    const { error } = (await response.json().catch(() => ({}))) as { error?: string };
    throw new Refusal(response.status, error ?? `the server answered ${response.status}`);
  }
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
