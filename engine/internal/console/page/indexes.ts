import { describe, url } from "./api.js";
import { h, show } from "./dom.js";
import { count, valueText } from "./format.js";
import { table, type Column } from "./table.js";
import type { Index, IndexEntry, IndexPage } from "./types.js";
import type { View, Visit } from "./visit.js";
import { badge, button, card, clip, field, form, link, note, select } from "./widgets.js";

const REFRESH_MS = 2000;
const PAGE = 50;
const TONES = { ready: "good", building: "warn", damaged: "bad" } as const;

/** The address "#/indexes/NAME" queries that one. */
export const indexes: View = (root, visit) => {
  const list = h("div", "");
  const detail = h("div", "");
  root.append(card("Indexes", false, list), detail);
  let shown = "";
  visit.poll(REFRESH_MS, async () => {
    const all = await visit.api.get<Index[]>("api/indexes", visit.signal);
    show(list, table<Index>([
      ["Name", (i) => link(url`#/indexes/${i.name}`, i.name), "wrap"],
      ["State", (i) => badge(i.state, TONES[i.state])],
      ["Entries", (i) => count(i.entries), "number"],
      ["Module", (i) => link(url`#/modules/${i.module}`, i.module), "wide"],
      ["Covers", (i) => (i.scene ? `${i.prefix ?? ""}* in ${i.scene}` : `attribute ${i.attribute ?? ""}`), "wide"],
      ["By", (i) => i.by.join(", "), "wide"],
    ], all, "No loaded module declares an index.", { chosen: (i) => i.name === visit.chosen }));
    const chosen = all.find((i) => i.name === visit.chosen);
    // The form is kept for as long as its index is the same, and with it what has been typed.
    const identity = JSON.stringify([chosen?.name, chosen?.by]);
    if (identity !== shown) detail.replaceChildren(...(chosen ? [queryCard(visit, chosen)] : []));
    shown = identity;
  });
};

function entryTable({ entries }: IndexPage): HTMLElement {
  const columns: Column<IndexEntry>[] = [];
  if (entries.some((e) => e.rank)) columns.push(["Rank", (e) => count(e.rank ?? 0), "number"]);
  if (entries.some((e) => e.player)) columns.push(["Player", (e) => link(url`#/players/${e.player ?? 0}`, e.name), "wrap"]);
  if (entries.some((e) => e.key)) columns.push(["Key", (e) => e.key, "wrap"]);
  columns.push(["Value", (e) => h("span", "mono", clip(valueText(e.value))), "text"]);
  return table(columns, entries, "No entry matches.");
}

function queryCard(visit: Visit, index: Index): HTMLElement {
  const input = () => h("input", { placeholder: "any", autocomplete: "off" });
  const equal = index.by.map((by) => ({ name: by.replace(/^-/, ""), box: input() }));
  const others = { min: input(), max: input(), prefix: input(), around: input(), around_key: input() };
  const order = select({ false: "the index's", true: "reverse" });
  const results = h("div", "");
  let latest = 0;

  const fetchPage = async (query: URLSearchParams) => {
    const mine = ++latest;
    try {
      const page = await visit.api.get<IndexPage>(`${url`api/indexes/${index.name}`}?${query.toString()}`, visit.signal);
      if (mine !== latest) return;
      const next = new URLSearchParams([...query].filter(([name]) => !/^(after|around)/.test(name)));
      next.set("after", page.next ?? "");
      const more = page.next !== undefined && button("Next page", () => fetchPage(next), "link");
      results.replaceChildren(entryTable(page), note(`${count(page.total ?? 0)} in all. `, more));
    } catch (error) {
      if (mine === latest) results.replaceChildren(h("p", { className: "problem", role: "alert" }, describe(error)));
    }
  };
  const run = () => {
    const query = new URLSearchParams({ ranked: "true", reverse: order.value, limit: String(PAGE) });
    const given = equal.map(({ box }) => box.value);
    while (given.at(-1) === "") given.pop();
    for (const value of given) query.append("equal", value);
    for (const [name, box] of Object.entries(others)) query.set(name, box.value);
    return fetchPage(query);
  };
  void run();
  return card(`Query ${index.name}`, false, form("row", run,
    equal.map(({ name, box }) => field(`${name} is`, box)),
    field("Next field from", others.min), field("Up to", others.max), field("Starts with", others.prefix),
    field(index.scene ? "Around key" : "Around player", others.around), !index.scene && field("Their map key", others.around_key),
    field("Order", order), h("button", "", "Query"),
  ), results);
}
