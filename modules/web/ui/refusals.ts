// What a player is told when the server says no to a login or a request, or ends a session.
import { CloseError, LoginError, RefusedError } from "@hotbay/client";
import { capital } from "../game.js";
import { Refusal } from "../messages/index.js";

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
};

export const LOGIN_ENDED = "Your login has ended. Log in again.";

/** `badProof` is for a password or a token that the server does not take. */
export function explain(error: unknown, badProof = LOGIN_ENDED): string {
  if (error instanceof LoginError && error.code === "unavailable") {
    // A reason that will pass is meant for players, as an operator's word on a maintenance is.
    return `The server cannot let you in just now. ${error.retryAfterMs === undefined ? "" : capital(error.message)}`.trim();
  }
  if (error instanceof LoginError) return error.code === "bad_credentials" ? badProof : REFUSALS[error.code] ?? capital(error.message);
  if (!(error instanceof CloseError)) return "The server does not answer.";
  if (error.cause instanceof LoginError) return explain(error.cause);
  return ENDINGS[error.code] ?? `${VERDICTS[error.code] ?? "The session has ended."} ${capital(error.reason)}`.trim();
}

/** Only a module's own reasons are written for players. The engine's name modules and IDs. */
export function whyNot(error: unknown): string {
  if (!(error instanceof RefusedError)) return "The connection broke. See whether that took effect before you try again.";
  if (error.code === "home_only" || error.gameCode === Refusal.OnMirror) return "That has to wait until you are back from the battle.";
  return error.code === "by_module" ? capital(error.reason) : "That does not work just now. Try again in a moment.";
}
