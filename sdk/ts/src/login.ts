import { fromBase64, narrow, type Int } from "./bytes.js";
import { LoginError, UnreachableError } from "./errors.js";
import { request, under } from "./http.js";

/** One proof of who logs in, and optionally which of the account's players to play. */
export type Credentials = { readonly player?: string } & (
  | { readonly guest: string }
  | { readonly name: string; readonly password: string; readonly register?: boolean }
  | { readonly device: string }
  | { readonly jwt: string }
);

export type Proof = Credentials | { readonly handover: string };

/** What a login brings. */
export interface Grant {
  readonly url: string;
  readonly token: Uint8Array;
  readonly player: Int;
  readonly name: string;
  readonly heartbeatMs: number;
  readonly resumeMs: number;
}

interface Answer {
  token?: string;
  player?: string;
  name?: string;
  heartbeat_ms?: number;
  resume_ms?: number;
  code?: string;
  message?: string;
  retry_after_ms?: number;
}

export async function login(url: string, proof: Proof, build: number, signal: AbortSignal): Promise<Grant> {
  const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ ...proof, build, url, meshes: true }) };
  const { status, body } = await request(under(url, "login"), init, signal);
  const answer: Answer = body ?? {};
  if (status !== 200 && typeof answer.code === "string") {
    throw new LoginError(answer.code, answer.message ?? answer.code, answer.retry_after_ms);
  }
  const { token = "", player = "", name = "", heartbeat_ms: heartbeatMs = 0, resume_ms: resumeMs = 0 } = answer;
  if (status !== 200 || !/^[\w+/]{43}=$/.test(token) || !/^\d+$/.test(player) || !(heartbeatMs > 0)) {
    throw new UnreachableError(`${url} answers a login with status ${status} and no session; give the server's --http address`);
  }
  return { url, token: fromBase64(token), player: narrow(BigInt(player)), name, heartbeatMs, resumeMs };
}
