import type { Value } from "./types.js";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** The server takes so many digits of a hash for a version. */
export const SHORT_HASH = 8;

export function count(n: number): string {
  return n < 100_000 ? n.toLocaleString("en") : compact.format(n);
}

function scaled(n: number, step: number, units: readonly string[]): string {
  let unit = 0;
  for (; n >= step && unit < units.length - 1; unit++) n /= step;
  return `${n.toFixed(unit === 0 || n >= 100 ? 0 : 1)}\u00a0${units[unit] ?? ""}`;
}

export const bytes = (n: number): string => scaled(n, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
export const duration = (ns: number): string => (ns ? scaled(ns, 1000, ["ns", "µs", "ms", "s"]) : "0\u00a0s");

export function age(seconds: number): string {
  if (seconds < 120) return `${Math.max(0, Math.floor(seconds))}\u00a0s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)}\u00a0min`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)}\u00a0h` : `${Math.floor(seconds / 86_400)}\u00a0days`;
}

export const since = (time: string): string => age((Date.now() - Date.parse(time)) / 1000);
export const clock = (time: string): string => new Date(time).toTimeString().slice(0, 8);

export function dateTime(time: string): string {
  const date = new Date(time);
  return `${[date.getFullYear(), date.getMonth() + 1, date.getDate()].map((n) => String(n).padStart(2, "0")).join("-")} ${clock(time)}`;
}

export const position = (x: number, y: number): string => `${x.toFixed(1)}, ${y.toFixed(1)}`;

export function fromBase64(text: string): Uint8Array {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

export function hex(base64: string): string {
  return Array.from(fromBase64(base64), (byte) => byte.toString(16).padStart(2, "0")).join(" ");
}

/** Bytes as text, if they are text. */
export function textOf(base64: string): string | undefined {
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(fromBase64(base64));
    return /\p{Cc}/u.test(text) ? undefined : text;
  } catch {
    return undefined;
  }
}

export function valueText(value: Value): string {
  if (typeof value !== "object") return String(value);
  if (value.json !== undefined) return JSON.stringify(value.json);
  return value.base64 === undefined ? (value.int ?? value.float ?? "") : (textOf(value.base64) ?? `bytes ${hex(value.base64)}`);
}
