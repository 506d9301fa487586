import { LoginError, UnreachableError } from "./errors.js";
import { pause, request, under, within } from "./http.js";
import type { Grant } from "./login.js";

/** How long a question may take that a server answers at once unless it hangs. */
const ASK_MS = 2000;
/** The pause before each check of a server that owes an answer. */
const CHECK_GAP_MS = 500;

/** The addresses of the player's home, and the token that logs in there. */
export class Realm {
  loginToken = "";
  private answering = 0;

  constructor(private readonly given: readonly string[]) {}

  /** The addresses, from the one that has answered last. */
  get urls(): string[] {
    return [...this.given.slice(this.answering), ...this.given.slice(0, this.answering)];
  }

  /** Tries each address once, until one can be reached. */
  async atAny<T>(work: (url: string) => Promise<T>): Promise<T> {
    let last: unknown;
    for (const url of this.urls) {
      try {
        return await work(url);
      } catch (error) {
        if (!(error instanceof UnreachableError)) throw error;
        last = error;
      }
    }
    throw last;
  }

  /** Makes a request of a server. One of the realm's counts as unreachable as soon as it hangs while another answers. */
  async at<T>(url: string, parent: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const wait = new AbortController();
    const follow = () => wait.abort(parent?.reason);
    if (parent?.aborted) follow();
    parent?.addEventListener("abort", follow);
    void this.watch(url, wait);
    try {
      const answer = await work(wait.signal);
      this.prefer(url);
      return answer;
    } catch (error) {
      if (error instanceof LoginError) this.prefer(url);
      throw error;
    } finally {
      parent?.removeEventListener("abort", follow);
      wait.abort();
    }
  }

  /** Whether a session is known to be gone. All servers are asked at once, since its own may hang. */
  async hasLost({ url: own, token, node }: Grant, onMirror: boolean, signal: AbortSignal): Promise<boolean> {
    // Without a Content-Type, a browser sends this to any origin with no preflight.
    const init = { method: "POST", body: JSON.stringify({ token: btoa(String.fromCharCode(...token)), node }) };
    const word = await firstWord([...new Set(onMirror ? [own] : [own, ...this.urls])], "session", init, signal);
    if (word) this.prefer(word.url);
    return word?.status === 410;
  }

  private prefer(url: string): void {
    if (this.given.includes(url)) this.answering = this.given.indexOf(url);
  }

  /** A server that is only slow with a request, as when it hashes many passwords, still says at once which logins it takes. */
  private async watch(url: string, wait: AbortController): Promise<void> {
    const others = this.given.filter((other) => other !== url);
    if (others.length === 0 || !this.given.includes(url)) return;
    const ask = (urls: string[]) => firstWord(urls, "login", {}, wait.signal);
    while (!wait.signal.aborted) {
      await pause(CHECK_GAP_MS, wait.signal);
      const [own, other] = await Promise.all([ask([url]), ask(others)]);
      if (other && !own) wait.abort(new Error("it hangs, while another address of the realm answers"));
    }
  }
}

/** Asks the servers at once, and gives the first that answers in time. */
function firstWord(urls: string[], path: string, init: RequestInit, signal: AbortSignal): Promise<{ url: string; status: number } | undefined> {
  const ask = (url: string) => within(ASK_MS, signal, async (limit) => {
    const { status } = await request(under(url, path), init, limit);
    if (status >= 500) throw new UnreachableError(`${url} answers with status ${status}`);
    return { url, status };
  });
  return Promise.any(urls.map(ask)).catch(() => undefined);
}
