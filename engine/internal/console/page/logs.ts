import { url } from "./api.js";
import { h } from "./dom.js";
import { dateTime } from "./format.js";
import type { LogEntry } from "./types.js";
import type { View } from "./visit.js";
import { card, Feed, searchBox, select } from "./widgets.js";

const REFRESH_MS = 1000;
const LINES = 500;
const TONES: Record<string, string> = { WARN: "warn", ERROR: "bad" };

/** A line break in a text is shown as a sign, so that no text can pass for an entry of its own. */
const oneLine = (text: string | number | boolean) => h("bdi", "", String(text).replaceAll("\n", "↵ "));

function line({ time, node, level, message, attrs = [] }: LogEntry): HTMLElement {
  return h("div", "",
    h("span", "muted", dateTime(time), node && ` ${node}`), " ", h("b", `level ${TONES[level] ?? "muted"}`, level), " ", oneLine(message),
    attrs.map(({ key, value }) => [" ", h("span", "muted", oneLine(key), "="), oneLine(value)]),
  );
}

/**
 * The address "#/logs/PLAYER" starts with one player's entries. The view polls, since a stream would hold
 * one of the six connections that a browser's tabs share.
 */
export const logs: View = (root, visit) => {
  const refresh = () => visit.refresh();
  const levels = select({ debug: "All levels", info: "Info and above", warn: "Warnings and errors", error: "Errors" });
  const level = Object.assign(levels, { ariaLabel: "Level", onchange: refresh });
  const [search, player, module] = [searchBox("Text", refresh), searchBox("Player", refresh), searchBox("Module", refresh)];
  player.value = visit.chosen;
  const feed = new Feed();
  feed.element.classList.add("tall");
  root.append(card("Logs", [search, player, module, level], feed.element));

  let shown = "";
  // The last entry that each node has given.
  const cursors = new Map<string | undefined, string>();
  visit.poll(REFRESH_MS, async () => {
    const filter = url`level=${level.value}&search=${search.value.trim()}&player=${player.value.trim()}&module=${module.value.trim()}`;
    const fresh = filter !== shown;
    const after = fresh ? "" : url`&after=${[...cursors.values()].join()}`;
    const entries = await visit.api.lines<LogEntry>(`api/logs?lines=${LINES}&${filter}${after}`, visit.signal);
    if (fresh) {
      cursors.clear();
      feed.clear();
    }
    shown = filter;
    if (entries.length === LINES) feed.add([`Entries before the next ${LINES} may be left out; a search finds them.`], (text) => h("div", "warn", text));
    for (const { node, cursor } of entries) cursors.set(node, cursor);
    feed.add(entries, line);
  });
};
