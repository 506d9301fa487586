import { CloseError, describe, LoginError, UnreachableError, type CloseCode } from "./errors.js";
import type { Handover } from "./frames.js";
import { pause, within } from "./http.js";
import { login, type Credentials, type Grant, type Proof } from "./login.js";
import type { Realm } from "./realm.js";

/** How long a mirror may keep the player out before the client goes home, and how long home then may. */
const MIRROR_MS = 10_000;
const HOME_MS = 120_000;
const COMEBACK_MS = 300_000;
/** How long a login by token may take, which hashes no password. A load balancer may have given it to a paused node. */
const TOKEN_MS = 8000;
/** The least pause between logins when the server names none. */
const RETRY_MS = 500;
/** The ends of a session that were nobody's wish. */
const UNWISHED: readonly CloseCode[] = ["timeout", "shutdown", "backlog", "rejoin"];

/** The way to a mirror, or home. A comeback leads home too. */
export interface Journey {
  url: string;
  home: boolean;
  why: CloseError;
}

/** How a session has ended. */
export interface Ending {
  readonly why: CloseError;
  /** Whether a link was ever up. */
  readonly reached: boolean;
  readonly handover: Handover | undefined;
}

interface TravelListener {
  journey(journey: Journey): void;
  queued(place: number): void;
}

/** Makes every login of a client: the first, those that follow a hand-over, and comebacks. */
export class Traveller {
  onMirror = false;
  private homeToken = "";
  private leg: "first" | "comeback" | "other" = "first";
  /** When the logins under way are given up. Time in a queue does not count. */
  private deadline = 0;
  private readonly comebackMs: number;

  constructor(
    private readonly options: { readonly url: string; readonly login: Credentials; readonly build?: number; readonly comebackMs?: number },
    private readonly realm: Realm,
    private readonly life: AbortSignal,
    private readonly listener: TravelListener,
  ) {
    this.comebackMs = options.comebackMs ?? COMEBACK_MS;
  }

  /** Tries each address once. It waits only in a queue, or for a player who is on their way home from a match. */
  logInFirst(mayQueue: boolean): Promise<Grant> {
    const proof = this.options.login;
    return this.realm.atAny((url) => this.logIn(url, proof, undefined, this.life).catch((error: unknown) => {
      const waits = error instanceof LoginError && (error.queue ? mayQueue : error.code === "away" && "loginToken" in proof);
      if (!waits) throw error;
      return this.logInPatiently(this.realm.urls, proof, HOME_MS, error);
    }));
  }

  /** Whether another session is to follow one that has ended. */
  goesOn({ why: { code }, reached, handover }: Ending): boolean {
    if (handover || this.onMirror || code === "handover") return true;
    if (!(this.comebackMs > 0) || !this.realm.loginToken) return false;
    // A server that takes logins and no links is tried only until the comeback's time is up.
    if (code === "timeout" && !reached) return this.leg === "other" || (this.leg === "comeback" && performance.now() < this.deadline);
    return UNWISHED.includes(code) || (code === "refused" && this.leg === "comeback");
  }

  /** Logs in where the end of a session leads, or throws why that is given up. */
  follow(ending: Ending): Promise<Grant> {
    const { why, handover } = ending;
    if (!handover && !this.onMirror && why.code !== "handover") return this.comeBack(ending);
    this.leg = "other";
    return handover ? this.goToMirror(handover, why) : this.goHome(why);
  }

  /** A hand-over without a way home leads to another address of the same realm. */
  private async goToMirror({ url, token, home_token }: Handover, why: CloseError): Promise<Grant> {
    this.homeToken = home_token;
    this.listener.journey({ url, home: false, why });
    try {
      const grant = await this.logInPatiently([url], { handover: token }, MIRROR_MS);
      this.onMirror = home_token !== "";
      return grant;
    } catch (error) {
      if (this.life.aborted) throw error;
      return this.goHome(new CloseError("return", describe(error)));
    }
  }

  private async goHome(why: CloseError): Promise<Grant> {
    const handover = this.homeToken;
    [this.onMirror, this.homeToken] = [false, ""];
    this.listener.journey({ url: this.options.url, home: true, why });
    try {
      if (handover) return await this.logInPatiently(this.realm.urls, { handover }, HOME_MS);
    } catch (error) {
      if (!(error instanceof LoginError) || error.retryAfterMs !== undefined) throw error;
    }
    return this.logInPatiently(this.realm.urls, this.lastingProof(), HOME_MS);
  }

  private async comeBack({ why, reached }: Ending): Promise<Grant> {
    const deadline = this.leg === "comeback" && !reached ? this.deadline : performance.now() + this.comebackMs;
    this.leg = "comeback";
    this.listener.journey({ url: this.options.url, home: true, why });
    if (why.code === "refused" || !reached) await pause(2 * RETRY_MS, this.life);
    try {
      return await this.logInPatiently(this.realm.urls, this.lastingProof(), deadline - performance.now());
    } catch (error) {
      throw error instanceof UnreachableError ? why : error;
    }
  }

  /** The login token, or the first proof if the server gave none. */
  private lastingProof(): Credentials {
    const [{ loginToken }, first] = [this.realm, this.options.login];
    if (loginToken) return { loginToken };
    return "register" in first ? { ...first, register: false } : first;
  }

  private async logIn(url: string, proof: Proof, ticket: string | undefined, signal: AbortSignal): Promise<Grant> {
    const send = (limit: AbortSignal) => login(url, proof, this.options.build ?? 1, ticket, limit);
    const grant = await this.realm.at(url, signal, (limit) => ("loginToken" in proof ? within(TOKEN_MS, limit, send) : send(limit)));
    this.realm.loginToken = grant.loginToken || this.realm.loginToken;
    return grant;
  }

  /** Tries the addresses in turn while they are unreachable or ask for that. `failure` is that of a try which has been made. */
  private async logInPatiently(urls: readonly string[], proof: Proof, waitMs: number, failure?: unknown): Promise<Grant> {
    this.deadline = performance.now() + waitMs;
    for (let turn = 0, ticket: string | undefined; ; ) {
      if (failure instanceof LoginError && failure.queue) {
        ticket = failure.queue.ticket;
        this.listener.queued(failure.queue.place);
        await pause(failure.retryAfterMs ?? RETRY_MS, this.life);
        this.deadline = performance.now() + waitMs;
      } else if (failure instanceof Error) {
        turn++;
        const pauseMs = pauseAfter(failure, turn % urls.length === 0);
        if (pauseMs === undefined || performance.now() + pauseMs >= this.deadline) throw failure;
        await pause(pauseMs, this.life);
      }
      this.life.throwIfAborted();
      try {
        const limitMs = Math.min(Math.max(waitMs, RETRY_MS), HOME_MS);
        return await within(limitMs, this.life, (signal) => this.logIn(urls[turn % urls.length] ?? "", proof, ticket, signal));
      } catch (error) {
        if (!(error instanceof Error)) throw error;
        failure = error;
      }
    }
  }
}

/** How long to wait after a login has failed, or undefined if that is final. */
function pauseAfter(failure: Error, triedAll: boolean): number | undefined {
  if (failure instanceof LoginError) return failure.code === "banned" ? undefined : failure.retryAfterMs;
  if (!(failure instanceof UnreachableError)) return undefined;
  // A realm's clients must not all come at once.
  return triedAll ? RETRY_MS * (1 + Math.random()) : 0;
}
