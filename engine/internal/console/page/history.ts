import { describe, url } from "./api.js";
import { h, show, type Child } from "./dom.js";
import { dateTime } from "./format.js";
import { party, rowText, type Entry, type Party } from "./ledger.js";
import { table } from "./table.js";
import type { Player, PlayerDetail } from "./types.js";
import type { Visit } from "./visit.js";
import { button, note } from "./widgets.js";

const SHOWN_ENTRIES = 30;

interface Restored {
  changes: { attribute: string; old: unknown; new: unknown }[];
  partners?: (Party & { transactions: number })[];
}

export function timers({ timers }: PlayerDetail): Child {
  return timers && [
    h("h3", "", "Timers"),
    table([["Timer", (t) => `${t.module}/${t.name}`, "text"], ["Due", (t) => dateTime(t.due)], ["Repeats", (t) => t.repeats]], timers, "None."),
  ];
}

/** A player's latest entries in the ledger, each with a way back to just after it. */
export async function history(visit: Visit, p: Player, mayRestore: boolean): Promise<Child> {
  const entries = await visit.api.lines<Entry>(url`api/ledger?player=${p.id}&newest=true&limit=${SHOWN_ENTRIES}`, visit.signal);
  return [
    h("h3", "", "History"),
    table<Entry>([
      ["Change", (e) => [
        h("div", "mono", `${e.attribute}: ${rowText(e.old)} → ${rowText(e.new)}`),
        h("div", "muted", [dateTime(e.time), `${e.module} ${e.version}`.trim(), e.reason, e.operator].filter(Boolean).join(" · ")),
      ], "text"],
      ["", (e) => mayRestore && button("Restore", () => restore(visit, p, e.time), "link"), "number"],
    ], entries, "Nothing durable has changed."),
    entries.length === SHOWN_ENTRIES && note(`These are the newest ${SHOWN_ENTRIES}; hotbay ledger shows all.`),
  ];
}

function restore(visit: Visit, p: Player, to: string): Promise<void> {
  const path = url`api/players/${p.id}/restore`;
  const body = h("div", "stack", note("Working out the changes…"));
  const preview = visit.api.change<Restored>("POST", path, { to });
  preview.then(({ changes, partners }) => {
    show(body, table([["Attribute", (c) => c.attribute, "text"], ["Now", (c) => rowText(c.old), "text"], ["Then", (c) => rowText(c.new), "text"]], changes, "Nothing has changed since."),
      partners && note("They have traded since with ", partners.map((other, i) => [i > 0 && ", ", party(other)]), ", who will keep what they got."));
  }, (error: unknown) => show(body, note(describe(error))));
  const act = async () => {
    await preview;
    const { changes } = await visit.api.change<Restored>("POST", path, { to, apply: true });
    return `${p.name} is restored. Changes: ${changes.length}.`;
  };
  return visit.ask({ title: `Restore ${p.name} to ${dateTime(to)}?`, body, verb: "Restore", danger: true, act });
}
