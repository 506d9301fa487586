import { url } from "./api.js";
import { h, show, type Child } from "./dom.js";
import { dateTime, SHORT_HASH } from "./format.js";
import { table, type Column } from "./table.js";
import type { Change, Design } from "./types.js";
import type { View, Visit } from "./visit.js";
import { badge, button, card, link, note, version } from "./widgets.js";

const REFRESH_MS = 3000;
const AUTHORS: Record<string, string> = { folder: "a saved file", faults: "the engine, after faults" };

const isDesign = ({ runtime }: Change) => runtime === "settings" || runtime === "map";
const versionOf = (c: Change) => version(isDesign(c) ? "" : c.version, c.hash);
const author = (c: Change) => c.operator ?? AUTHORS[c.by] ?? c.by;

export function told(c: Change): string {
  const label = isDesign(c) ? "" : ` ${c.version}`;
  const where = c.scenes ? `, in ${c.scenes.join(", ")}` : "";
  return `${c.action}: ${c.name}${label} (${c.hash.slice(0, SHORT_HASH)})${where}${c.removed ? `, without ${c.removed.join(", ")}` : ""}`;
}

/** The columns of a history, but for the name. */
export const CHANGES: readonly Column<Change>[] = [
  ["Change", (c) => [
    h("div", "", c.by === "faults" ? badge(c.action, "bad") : c.action, c.scenes && ` in ${c.scenes.join(", ")}`),
    h("div", "muted", `${dateTime(c.time)} · ${author(c)}`),
    c.keys && h("div", "muted mono", c.keys.join(", ")),
  ], "text"],
  ["Version", versionOf, "text"],
];

export interface Swap {
  readonly verb: string;
  readonly name: string;
  readonly method: "POST" | "DELETE";
  readonly path: string;
  readonly body: Child;
}

export function swapButton(visit: Visit, { verb, name, method, path, body }: Swap): HTMLElement {
  const danger = method === "DELETE";
  const act = async () => told(await visit.api.change<Change>(method, path));
  return button(verb, () => visit.ask({ title: `${verb} ${name}?`, body: note(body), verb, danger, act }), danger ? "danger" : "");
}

/** The rollback names the version that the operator has seen, so the server refuses it if another change came first. */
export function rollbackButton(visit: Visit, name: string, label: string, hash: string): HTMLElement {
  const body = ["Version ", version(label, hash), " will be in use again. Players stay connected."];
  return swapButton(visit, { verb: "Roll back", name, method: "POST", path: url`api/history/${name}/rollback?to=${hash}`, body });
}

/** The address "#/swaps/NAME" keeps the history to one thing. */
export const swaps: View = (root, visit) => {
  visit.poll(REFRESH_MS, async () => {
    const { api, signal, chosen } = visit;
    const [design, all] = await Promise.all([api.get<Design[]>("api/design", signal), api.get<Change[]>("api/history", signal)]);
    const name: Column<Change> = ["Name", (c) => link(isDesign(c) ? url`#/swaps/${c.name}` : url`#/modules/${c.name}`, c.name), "wrap"];
    show(root,
      card("Settings and maps in use", false, table<Design>([
        name,
        ["Version", versionOf],
        ["Since", (d) => dateTime(d.time), "wide"],
        ["By", author, "wide"],
        ["", (d) => visit.may("modules") && d.previous_hash && rollbackButton(visit, d.name, "", d.previous_hash), "number"],
      ], design, "None.", { chosen: (d) => d.name === chosen })),
      card(chosen ? `History of ${chosen}` : "History", chosen && link("#/swaps", "Show all"),
        table([name, ...CHANGES], all.filter((c) => !chosen || c.name === chosen), "Nothing has changed.")),
    );
  });
};
