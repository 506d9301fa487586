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

/** The admin API. The token goes in a header, so no other site can make the browser send it. */
export class Api {
  constructor(private readonly token: string) {}

  async get<T>(path: string, signal?: AbortSignal): Promise<T> {
    return (await this.request(path, { signal })).json() as Promise<T>;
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

  async change<T>(method: "POST" | "DELETE", path: string, body?: object): Promise<T> {
    try {
      return await ((await this.request(path, { method, body: body instanceof FormData ? body : JSON.stringify(body) })).json() as Promise<T>);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      throw new Error("No answer came. The change may or may not have been made, so look before you try again.", { cause: error });
    }
  }

  /** Yields a stream's lines as they come, after an empty batch that says that it has begun. */
  async *stream<T>(path: string, signal: AbortSignal): AsyncGenerator<T[]> {
    const reader = (await this.request(path, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
    yield [];
    for (let rest = ""; reader; ) {
      const { done, value } = await reader.read();
      if (done) return;
      const lines = (rest + value).split("\n");
      rest = lines.pop() ?? "";
      yield lines.map((line) => JSON.parse(line) as T);
    }
  }

  private async request(path: string, init: RequestInit): Promise<Response> {
    const response = await fetch(path, { ...init, headers: { Authorization: `Bearer ${this.token}` }, credentials: "omit" });
    if (response.ok) return response;
    const { error } = (await response.json().catch(() => ({}))) as { error?: string };
    throw new Refusal(response.status, error ?? `the server answered ${response.status}`);
  }
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
