export const CLOSE_CODES = [
  "bye", "timeout", "replaced", "backlog", "kicked", "shutdown", "protocol", "refused", "handover", "return", "banned", "rejoin",
] as const;

export const REFUSAL_CODES = [
  "unknown", "forbidden", "by_module", "fault", "unavailable", "rate", "store", "home_only", "no_path", "leaving",
] as const;

/** Why a session ended. "other" is a code of a newer server. */
export type CloseCode = (typeof CLOSE_CODES)[number] | "other";

/** Why a message or a move had no effect. "other" is a code of a newer server. */
export type RefusalCode = (typeof REFUSAL_CODES)[number] | "other";

/** The server refused a login, or a request about the account. */
export class LoginError extends Error {
  override readonly name = "LoginError";

  constructor(
    /** Such as "bad_credentials", "bad_build" or "banned". */
    readonly code: string,
    message: string,
    /** Set only if the same request may succeed later. */
    readonly retryAfterMs?: number,
    /** Set if the login has a place in a full realm's queue, counted from 1. */
    readonly queue?: { readonly place: number; readonly ticket: string },
  ) {
    super(message);
  }
}

/** The server did not answer, or not as a Hotbay server does. */
export class UnreachableError extends Error {
  override readonly name = "UnreachableError";
}

/** The session has ended. */
export class CloseError extends Error {
  override readonly name = "CloseError";

  constructor(
    readonly code: CloseCode,
    readonly reason = "",
  ) {
    super(`the session has ended (${code})${reason && `: ${reason}`}`);
  }
}

/** A request had no effect. */
export class RefusedError extends Error {
  override readonly name = "RefusedError";

  constructor(
    readonly id: number,
    readonly code: RefusalCode,
    readonly reason: string,
    /** A value of the schema's refusals, or 0. */
    readonly gameCode = 0,
  ) {
    super(`message ${id} was refused (${code})${reason && `: ${reason}`}`);
  }
}

/** A request's answer has not come in time. It may still take effect. */
export class RequestTimeoutError extends Error {
  override readonly name = "RequestTimeoutError";

  constructor(
    readonly id: number,
    timeoutMs: number,
  ) {
    super(`message ${id} has had no answer for ${timeoutMs} ms; it may still take effect`);
  }
}

/** The server sent bytes that the protocol does not allow. */
export class ProtocolError extends Error {
  override readonly name = "ProtocolError";
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
