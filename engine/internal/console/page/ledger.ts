import { LONG_MS, url } from "./api.js";
import { begin, palette } from "./canvas.js";
import { h, show, type Child } from "./dom.js";
import { clock, count, dateTime } from "./format.js";
import { table } from "./table.js";
import type { Change } from "./types.js";
import { route, type View } from "./visit.js";
import { badge, card, clip, link, note, select, version } from "./widgets.js";

/** An owner of saved values. */
export interface Party {
  player: number;
  name?: string;
  account?: number;
  scene?: string;
}

export interface Entry extends Party {
  time: string;
  attribute: string;
  old: unknown;
  new: unknown;
  module: string;
  version: string;
  reason?: string;
  operator?: string;
}

/** What one version has done to one attribute. */
interface Flow {
  module: string;
  version: string;
  hash: string;
  attribute: string;
  created: number;
  destroyed: number;
  transactions: number;
  owners: number;
  top: (Party & { gained: number })[];
  series?: { time: string; created: number; destroyed: number }[];
}

const STEPS = 90;
const SPANS = { 900: "Last 15 minutes", 10_800: "Last 3 hours", 86_400: "Last day", 604_800: "Last 7 days" };
/** A version stands out if it creates so many times as much in a transaction as the one before it. */
const STRIKING = 1.5;
const AXIS = 52;
const MARGIN = 18;

export const party = (p: Party): Child => (p.player ? link(url`#/players/${p.player}`, p.name ?? p.player) : p.account ? `account ${p.account}` : `scene ${p.scene ?? ""}`);
export const rowText = (value: unknown): string => clip(value === null ? "nothing" : JSON.stringify(value));
const each = (f: Flow) => f.created / f.transactions;
const alike = (a: Flow, b: Flow | undefined): b is Flow => a.module === b?.module && a.attribute === b.attribute;

/** The address "#/ledger/MODULE/ATTRIBUTE" draws that attribute. Without one, it draws the one that stands out most. */
export const ledger: View = (root, visit) => {
  const { api, signal } = visit;
  const span = Object.assign(select(SPANS), { ariaLabel: "Span", onchange: () => visit.refresh() });
  const graph = h("canvas", { className: "graph tall", role: "img", ariaLabel: "What was created and destroyed over time, with the swaps marked" });
  const [title, gainers, list] = [h("span", ""), h("div", ""), h("div", "")];
  root.append(card(title, span, graph, gainers), card("What each version did", false, list));

  let [flows, readFor, readAt] = [[] as Flow[], 0, 0];
  visit.poll(3000, async () => {
    const seconds = Number(span.value);
    // A long span is dear to add up, and changes slowly.
    if (seconds !== readFor || Date.now() - readAt > (seconds * 1000) / STEPS / 4) {
      flows = await api.get<Flow[]>(url`api/ledger/summary?since=${seconds}s&step=${seconds / STEPS}s`, signal, LONG_MS);
      [readFor, readAt] = [seconds, Date.now()];
    }
    const ratios = new Map(flows.map((f, i) => {
      const before = flows[i - 1];
      return [f, alike(f, before) && before.created > 0 ? each(f) / each(before) : 0];
    }));
    const ratio = (f: Flow) => ratios.get(f) ?? 0;
    const [, module, attribute] = route();
    const chosen = flows.find((f) => f.module === module && f.attribute === attribute) ?? [...flows].sort((a, b) => ratio(b) - ratio(a) || b.created - a.created)[0];
    const versions = flows.filter((f) => alike(f, chosen));
    const swaps = chosen?.module ? await api.find<Change[]>(url`api/modules/${chosen.module}/history`, signal) : [];
    show(title, chosen ? `${chosen.attribute}, by ${chosen.module || "operators"}` : "Created and destroyed");
    drawFlows(graph, versions, swaps ?? [], seconds * 1000);
    show(gainers, versions.slice(-3).map((f) => note(`Gained most${f.version && ` from ${f.version}`}: `, f.top.map((g, i) => [i > 0 && ", ", party(g), ` ${count(g.gained)}`]))));
    show(list, table<Flow>([
      ["Attribute", (f) => link(url`#/ledger/${f.module}/${f.attribute}`, f.attribute), "text"],
      ["Version", (f) => version(`${f.module || "operators"} ${f.version}`, f.hash), "text"],
      ["Created", (f) => count(f.created), "number"],
      ["Destroyed", (f) => count(f.destroyed), "number wide"],
      ["Transactions", (f) => count(f.transactions), "number wide"],
      ["Owners", (f) => count(f.owners), "number wide"],
      ["Each", (f) => [ratio(f) >= STRIKING && [badge(`${ratio(f).toFixed(1)} times`, "bad"), " "], count(each(f))], "number"],
    ], flows, "No number has changed in this time.", { chosen: (f) => alike(f, chosen) }));
  });
};

/** Draws what was created above a line and what was destroyed below it, with a colour for each version. */
function drawFlows(canvas: HTMLCanvasElement, versions: readonly Flow[], swaps: readonly Change[], spanMs: number): void {
  const g = begin(canvas);
  if (!g) return;
  const colour = palette();
  const [width, height, stepMs] = [canvas.clientWidth - AXIS, canvas.clientHeight - 2 * MARGIN, spanMs / STEPS];
  const startMs = Date.now() + stepMs - spanMs;
  const x = (time: string) => AXIS + (width * (Date.parse(time) - startMs)) / spanMs;
  const stacks = new Map<string, { up: number; down: number }>();
  const bars = versions.flatMap((f, order) => (f.series ?? []).map((step) => {
    const below = stacks.get(step.time) ?? { up: 0, down: 0 };
    stacks.set(step.time, { up: below.up + step.created, down: below.down + step.destroyed });
    return { ...step, below, order };
  }));
  const top = Math.max(1, ...[...stacks.values()].map((s) => s.up));
  const bottom = Math.max(0, ...[...stacks.values()].map((s) => s.down));
  const scale = height / (top + bottom);
  const zero = MARGIN + top * scale;
  g.textAlign = "right";
  g.textBaseline = "middle";
  for (const amount of [top, 0, -bottom].filter((n) => n === 0 || Math.abs(n) * scale > 12)) {
    g.fillStyle = colour("line");
    g.fillRect(AXIS, Math.round(zero - amount * scale), width, 1);
    g.fillStyle = colour("muted");
    g.fillText(count(amount + 0), AXIS - 8, zero - amount * scale);
  }
  g.fillText("now", AXIS + width, MARGIN * 1.6 + height);
  g.textAlign = "left";
  g.fillText((spanMs < 86_400_000 ? clock : dateTime)(new Date(startMs).toISOString()), AXIS, MARGIN * 1.6 + height);
  for (const { time, created, destroyed, below, order } of bars.filter((bar) => x(bar.time) >= AXIS)) {
    g.fillStyle = colour(["player", "npc", "zone", "object"][order % 4] ?? "player");
    g.fillRect(x(time), zero - (below.up + created) * scale, Math.max(1, width / STEPS - 1), created * scale);
    g.fillRect(x(time), zero + below.down * scale, Math.max(1, width / STEPS - 1), destroyed * scale);
  }
  g.textAlign = "right";
  g.fillStyle = colour("text");
  // The newest come first, and a label gives way to the one after it.
  let free = Infinity;
  for (const swap of swaps.filter((s) => x(s.time) >= AXIS)) {
    g.fillRect(Math.round(x(swap.time)), MARGIN - 4, 1, height + 4);
    const right = Math.min(x(swap.time), free);
    free = right - g.measureText(swap.version).width - 8;
    if (free > AXIS) g.fillText(swap.version, right, MARGIN / 2 - 2);
  }
}
