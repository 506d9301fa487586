import { fromBase64, narrow, type Int } from "./bytes.js";
import { LoginError, UnreachableError } from "./errors.js";
import { request, under } from "./http.js";

/** One proof of who logs in, and optionally which of the account's players to play. */
export type Credentials = { readonly player?: string } & (
  | { readonly guest: string }
  | { readonly name: string; readonly password: string; readonly register?: boolean }
  | { readonly device: string }
  | { readonly jwt: string }
  | { readonly loginToken: string }
);

export type Proof = Credentials | { readonly handover: string };

/** What a login brings. */
export interface Grant {
  /** The server that has the session. */
  readonly url: string;
  readonly token: Uint8Array;
  readonly player: Int;
  readonly name: string;
  readonly loginToken: string;
  readonly heartbeatMs: number;
  readonly resumeMs: number;
  /** These are "" and 0 unless the realm has several nodes. */
  readonly node: string;
  readonly failoverMs: number;
}

/** What a login form should offer. */
export interface LoginOptions {
  readonly guests: boolean;
  readonly registration: boolean;
  readonly devices: boolean;
  readonly renaming: boolean;
  readonly minPasswordLength: number;
  /** The names of the services whose tokens the realm takes. */
  readonly issuers: readonly string[];
}

interface Reply {
  token?: string;
  player?: string;
  name?: string;
  login_token?: string;
  heartbeat_ms?: number;
  resume_ms?: number;
  url?: string;
  node?: string;
  failover_ms?: number;
}

interface Refusal {
  code?: string;
  message?: string;
  retry_after_ms?: number;
  queue_place?: number;
  queue_ticket?: string;
}

const foreign = (url: string, path: string, status: number) =>
  new UnreachableError(`${url} answers /${path} with status ${status}, and not as a Hotbay server does; give the server's --http address`);

/** Posts JSON, and gives the answer or throws its refusal. */
export async function post(url: string, path: string, fields: object, signal?: AbortSignal): Promise<{ body: object; text: string }> {
  const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) };
  const { status, body, text } = await request(under(url, path), init, signal);
  if (status === 200 && body) return { body, text };
  const { code, message, retry_after_ms: retryAfterMs, queue_place: place, queue_ticket: ticket }: Refusal = body ?? {};
  if (typeof code !== "string") throw foreign(url, path, status);
  throw new LoginError(code, message ?? code, retryAfterMs, place && ticket ? { place, ticket } : undefined);
}

/** Reads the answer to a login at a URL, or gives undefined if that is no session. */
export function grantOf(url: string, reply: Reply): Grant | undefined {
  const { token = "", player = "", name = "", heartbeat_ms: heartbeatMs = 0, resume_ms: resumeMs = 0 } = reply;
  const { login_token: loginToken = "", url: own = "", node = "", failover_ms: failoverMs = 0 } = reply;
  if (!/^[\w+/]{43}=$/.test(token) || !/^\d+$/.test(player) || !(heartbeatMs > 0)) return undefined;
  return { url: own || url, token: fromBase64(token), player: narrow(BigInt(player)), name, loginToken, heartbeatMs, resumeMs, node, failoverMs };
}

export async function login(url: string, proof: Proof, build: number, queueTicket: string | undefined, signal: AbortSignal): Promise<Grant> {
  const fields = "loginToken" in proof ? { login_token: proof.loginToken, player: proof.player } : proof;
  const { body } = await post(url, "login", { ...fields, build, url, meshes: true, remember: true, queue_ticket: queueTicket }, signal);
  const grant = grantOf(url, body);
  if (!grant) throw foreign(url, "login", 200);
  return grant;
}

/** Asks a server which ways to log in it takes. */
export async function loginOptions(url: string): Promise<LoginOptions> {
  const { status, body } = await request(under(url, "login"), {});
  if (status !== 200 || !body) throw foreign(url, "login", status);
  const { min_password_length: minPasswordLength, ...rest } = body as Omit<LoginOptions, "minPasswordLength"> & { min_password_length: number };
  return { ...rest, minPasswordLength };
}
