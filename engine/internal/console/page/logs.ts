import { url } from "./api.js";
import { h } from "./dom.js";
import { clock } from "./format.js";
import type { LogEntry } from "./types.js";
import type { View } from "./visit.js";
import { card, Feed, select } from "./widgets.js";

const RETRY_MS = 2000;
const PAST_LINES = 500;
const TONES: Record<string, string> = { WARN: "warn", ERROR: "bad" };

/** A line break in a text is shown as a sign, so that no text can pass for an entry of its own. */
const oneLine = (text: string | number | boolean) => h("bdi", "", String(text).replaceAll("\n", "↵ "));

function line({ time, level, message, attrs = [] }: LogEntry): HTMLElement {
  return h("div", "",
    h("span", "muted", clock(time)), " ", h("b", `level ${TONES[level] ?? "muted"}`, level), " ", oneLine(message),
    attrs.map(({ key, value }) => [" ", h("span", "muted", oneLine(key), "="), oneLine(value)]),
  );
}

export const logs: View = (root, visit) => {
  const level = Object.assign(select({ debug: "All levels", info: "Info and above", warn: "Warnings and errors", error: "Errors" }), { ariaLabel: "Level" });
  const module = h("input", { type: "search", placeholder: "Only this module", ariaLabel: "Only this module" });
  const feed = new Feed();
  feed.element.classList.add("tall");
  root.append(card("Logs", [module, level], feed.element));

  let following = new AbortController();
  visit.signal.addEventListener("abort", () => following.abort());
  level.onchange = module.onchange = () => {
    following.abort();
    visit.refresh();
  };
  // One round of this poll opens the stream, and the later ones open it again if it has ended.
  following.abort();
  visit.poll(RETRY_MS, async () => {
    if (!following.signal.aborted) return;
    const mine = (following = new AbortController());
    const stream = visit.api.stream<LogEntry>(url`api/logs?follow=true&lines=${PAST_LINES}&level=${level.value}&module=${module.value.trim()}`, mine.signal);
    try {
      await stream.next();
    } catch (error) {
      if (mine.signal.aborted) return;
      mine.abort();
      throw error;
    }
    feed.clear();
    const read = async () => {
      for await (const entries of stream) feed.add(entries, line);
    };
    const end = () => mine.abort();
    void read().then(end, end);
  });
};
