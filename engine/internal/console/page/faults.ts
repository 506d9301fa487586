import { url } from "./api.js";
import { h, show, type Child } from "./dom.js";
import { dateTime } from "./format.js";
import { table, type Column } from "./table.js";
import type { Fault } from "./types.js";
import type { View } from "./visit.js";
import { card, clip, facts, link, note, version } from "./widgets.js";

const REFRESH_MS = 3000;

/** Each node numbers its own reports. */
const keyOf = ({ number, node }: Fault) => (node ? `${node}:${number}` : String(number));
const messageOf = (f: Fault) => f.message_name ?? (f.message ? `message ${f.message}` : "");
const cause = (f: Fault): Child => (f.player ? link(url`#/players/${f.player}`, f.player_name ?? `player ${f.player}`) : "the module itself");

/** The columns of a list of faults, but for the module. */
export const FAULTS: readonly Column<Fault>[] = [
  ["Fault", (f) => [
    link(url`#/faults/${keyOf(f)}`, clip(`${f.fault.kind}: ${f.fault.message}`)),
    h("div", "muted", [dateTime(f.time), f.scene, messageOf(f), f.player_name].filter(Boolean).join(" · ")),
  ], "text"],
  ["Version", (f) => version(f.version ?? "", f.hash), "text"],
];

/** The address "#/faults/KEY" opens one report. */
export const faults: View = (root, visit) => {
  const [list, detail] = [h("div", ""), h("div", "detail")];
  root.append(h("div", "split", card("Faults", false, list), detail));
  visit.poll(REFRESH_MS, async () => {
    const { api, signal, chosen } = visit;
    const all = await api.get<Fault[]>(`api/faults?brief=${String(chosen === "")}`, signal);
    const module: Column<Fault> = ["Module", (f) => link(url`#/modules/${f.module}`, f.module)];
    show(list, table([module, ...FAULTS], all, "No module has faulted.", { chosen: (f) => keyOf(f) === chosen }),
      all.length > 0 && note("A server keeps the newest 100 faults that players have caused, and as many of modules' own."));
    const f = all.find((each) => keyOf(each) === chosen);
    show(detail, chosen !== "" && card(`Fault ${chosen}`, link("#/faults", "Close"), f ? about(f) : note("This report is no longer kept.")));
  });
};

function about(f: Fault): Child {
  return [
    h("p", "problem", `${f.fault.kind}: ${f.fault.message}`),
    facts(
      ["Module", link(url`#/modules/${f.module}`, f.module)],
      ["Version", version(f.version ?? "", f.hash)],
      ["Time", dateTime(f.time)],
      ["Scene", f.scene],
      ["Node", f.node],
      ["Handling", messageOf(f)],
      ["Caused by", cause(f)],
    ),
    f.fault.stack && h("pre", { tabIndex: 0 }, f.fault.stack),
  ];
}
