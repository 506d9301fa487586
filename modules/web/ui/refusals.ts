// What a player is told when the server says no to a login, or ends a session.
import { CloseError, LoginError } from "@hotbay/client";
import { capital } from "../game.js";

const ENDINGS: Partial<Record<string, string>> = {
  bye: "",
  timeout: "The connection was lost.",
  replaced: "You have logged in somewhere else.",
  shutdown: "The server has stopped.",
};

/** These are followed by the server's own words. */
const VERDICTS: Partial<Record<string, string>> = {
  refused: "The server cannot let you in.",
  kicked: "You were removed from the game.",
  banned: "You are banned.",
};

/** The server's own words are for the rest, such as a ban's reason. */
const REFUSALS: Partial<Record<string, string>> = {
  bad_build: "The game has been updated. Reload this page.",
  name_taken: "That name is taken.",
  disabled: "This server does not allow that.",
  away: "You are still in a battle. Try again in a moment.",
  rate_limited: "There have been too many tries from here. Wait a minute.",
  full: "The server is full. Try again later.",
  unavailable: "The server cannot let you in just now. Try again in a moment.",
};

export const LOGIN_ENDED = "Your login has ended. Log in again.";

/** `badProof` is for a password or a token that the server does not take. */
export function explain(error: unknown, badProof = LOGIN_ENDED): string {
  if (error instanceof LoginError) return error.code === "bad_credentials" ? badProof : REFUSALS[error.code] ?? capital(error.message);
  if (!(error instanceof CloseError)) return "The server does not answer.";
  if (error.cause instanceof LoginError) return explain(error.cause);
  return ENDINGS[error.code] ?? `${VERDICTS[error.code] ?? "The session has ended."} ${capital(error.reason)}`.trim();
}
