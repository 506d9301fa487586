import { CloseError, describe, LoginError, UnreachableError } from "./errors.js";
import type { Handover } from "./frames.js";
import { pause, within } from "./http.js";
import { login, type Credentials, type Grant, type Proof } from "./login.js";

/** How long a mirror may keep the player out before the client goes home. */
const MIRROR_MS = 10_000;
/** How long the client keeps trying to log in at home, and its pause when the server names none. */
const HOME_MS = 120_000;
const RETRY_MS = 500;

/** The way to a mirror, or home. */
export interface Journey {
  url: string;
  home: boolean;
  why: CloseError;
}

/** Logs in where a hand-over leads, and at home again. */
export class Traveller {
  onMirror = false;
  private homeToken = "";

  constructor(
    private readonly home: { readonly url: string; readonly login: Credentials; readonly build?: number },
    private readonly life: AbortSignal,
    private readonly announce: (journey: Journey) => void,
  ) {}

  async goToMirror({ url, token, home_token }: Handover, why: CloseError): Promise<Grant> {
    this.homeToken = home_token;
    this.announce({ url, home: false, why });
    try {
      const grant = await within(MIRROR_MS, this.life, (signal) => this.loginPatiently(url, { handover: token }, signal));
      this.onMirror = true;
      return grant;
    } catch (error) {
      if (this.life.aborted) throw error;
      return this.goHome(new CloseError("return", describe(error)));
    }
  }

  goHome(why: CloseError): Promise<Grant> {
    const { url, login: first } = this.home;
    this.onMirror = false;
    this.announce({ url, home: true, why });
    return within(HOME_MS, this.life, async (signal) => {
      try {
        return await this.loginPatiently(url, { handover: this.homeToken }, signal);
      } catch (error) {
        if (signal.aborted) throw error;
        return this.loginPatiently(url, "register" in first ? { ...first, register: false } : first, signal);
      }
    });
  }

  /** Tries again while the server is unreachable or asks for that, and throws the last such error when the signal aborts. */
  private async loginPatiently(url: string, proof: Proof, signal: AbortSignal): Promise<Grant> {
    for (;;) {
      try {
        return await login(url, proof, this.home.build ?? 1, signal);
      } catch (error) {
        const waitMs = error instanceof UnreachableError ? RETRY_MS : error instanceof LoginError ? error.retryAfterMs : undefined;
        if (waitMs === undefined) throw error;
        await pause(waitMs, signal);
        if (signal.aborted) throw error;
      }
    }
  }
}
