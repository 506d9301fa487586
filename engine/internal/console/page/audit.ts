import { url } from "./api.js";
import { h, show } from "./dom.js";
import { dateTime } from "./format.js";
import { table } from "./table.js";
import type { AuditEntry } from "./types.js";
import type { View } from "./visit.js";
import { badge, card, link } from "./widgets.js";

const REFRESH_MS = 3000;
const PAGE = 100;

/** The address "#/audit/N" shows the entries before N. */
export const audit: View = (root, visit) => {
  visit.poll(REFRESH_MS, async () => {
    const entries = await visit.api.get<AuditEntry[]>(url`api/audit?limit=${PAGE}&before=${visit.chosen}`, visit.signal);
    const last = entries[PAGE - 1];
    const pages = [visit.chosen !== "" && link("#/audit", "Newest"), last && link(url`#/audit/${last.id}`, "Older")];
    show(root, card("Audit log", pages, table<AuditEntry>([
      ["When and who", (e) => [dateTime(e.time), h("div", "", e.actor)], "wrap"],
      ["From", (e) => e.address, "wide"],
      ["What", (e) => [h("div", "mono", `${e.action} ${e.target ?? ""}`), h("div", "muted", e.detail), e.error && h("div", "bad", e.error)], "text"],
      ["Outcome", (e) => (e.error ? badge("failed", "bad") : badge("done", "good")), "wide"],
    ], entries, "Nothing has been changed yet.")));
  });
};
