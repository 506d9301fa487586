import { url } from "./api.js";
import { h, type Child } from "./dom.js";
import { count, duration } from "./format.js";
import { rollbackButton, swapButton } from "./swaps.js";
import { table } from "./table.js";
import type { Canary, Showing } from "./types.js";
import type { Visit } from "./visit.js";
import { card, version } from "./widgets.js";

/** A canary beside the version that it may replace. A share that is higher than that version's stands out. */
export function canaryCard(visit: Visit, { name, scenes, share, old, canary }: Canary): HTMLElement {
  const rate = (s: Showing, figure: "faults" | "refusals") => s[figure] / Math.max(1, s.calls);
  const compared = (figure: "faults" | "refusals", tone: string) => (s: Showing): Child =>
    h("span", rate(s, figure) > rate(old, figure) ? tone : "", `${count(s[figure])} (${(100 * rate(s, figure)).toFixed(2)}%)`);
  const where = `canary in ${scenes.join(", ")}${share < 100 ? `, ${share}% of new instances` : ""}`;
  const body = ["Version ", version(canary.version, canary.hash), " will run in every scene."];
  const tools = visit.may("modules") && [
    swapButton(visit, { verb: "Promote", name, method: "POST", path: url`api/modules/${name}/promote?version=${canary.hash}`, body }),
    rollbackButton(visit, name, old.version, old.hash),
  ];
  return card(`Canary of ${name}`, tools, table<Showing>([
    ["Version", (s) => [version(s.version, s.hash), h("div", "muted", s === canary ? where : "elsewhere")], "text"],
    ["Scenes", (s) => count(s.copies), "number wide"],
    ["Calls", (s) => count(s.calls), "number wide"],
    ["Faults", compared("faults", "bad"), "number wrap"],
    ["Refusals", compared("refusals", "warn"), "number wrap"],
    ["A call", (s) => duration(s.mean_us * 1000), "number"],
  ], [old, canary], ""));
}
