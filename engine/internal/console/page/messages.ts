import { describe, url } from "./api.js";
import { h, show } from "./dom.js";
import { bytes, clock, count, duration, hex } from "./format.js";
import { table } from "./table.js";
import type { Message, Trace } from "./types.js";
import { route, type View, type Visit } from "./visit.js";
import { alarm, badge, button, card, clip, Feed, field, form, link, select, toast } from "./widgets.js";

const REFRESH_MS = 2000;

const idText = ({ id, event, message }: Message | Trace) => `${id} ${event ?? message ?? ""}`.trim();

/** The address "#/messages/player/NAME" or "#/messages/id/N" starts a trace. */
export const messages: View = (root, visit) => {
  const list = h("div", "");
  const filter = h("input", { type: "search", placeholder: "ID, name or module", ariaLabel: "Filter by ID or module", oninput: () => visit.refresh() });
  const tracer = traceCard(visit);
  let all: Message[] = [];
  root.append(h("div", "split", card("Messages", filter, list), h("div", "stack detail", tracer.element, visit.may("modules") && sendCard(visit, () => all))));

  let followed = "";
  visit.poll(REFRESH_MS, async () => {
    if (followed !== location.hash) {
      followed = location.hash;
      const [, what, which = ""] = route();
      if (which) tracer.start(what === "player" ? which : "", what === "id" ? which : "");
    }
    all = await visit.api.get<Message[]>("api/messages", visit.signal);
    const wanted = filter.value.trim().toLowerCase();
    const rows = all.filter((m) => [idText(m), ...m.subscribers.map((s) => s.module)].some((text) => text.toLowerCase().includes(wanted)));
    show(list, table<Message>([
      ["ID", (m) => h("a", { href: url`#/messages/id/${m.id}`, title: "Trace this ID" }, idText(m))],
      ["Subscribers", (m) => (m.subscribers.length ? m.subscribers.map((s, i) => [i > 0 && ", ", h("a", { className: "quiet", href: url`#/modules/${s.module}` }, s.module)]) : h("span", "muted", "none now")), "wrap"],
      ["Count", (m) => count(m.count), "number"],
      ["Bytes", (m) => bytes(m.bytes), "number wide"],
      ["Time", (m) => duration(m.time_ns), "number wide"],
      ["Errors", (m) => alarm(m.errors), "number"],
    ], rows, wanted ? "No ID matches." : "No module takes any message."));
  });
};

function traceLine(t: Trace): HTMLElement {
  const payload = t.json === undefined ? (t.text ?? hex(t.base64 ?? "")) : JSON.stringify(t.json);
  return h("div", "",
    h("span", "muted", clock(t.time)), " ", h("span", "muted", t.kind), " ", h("b", "", idText(t)), " ",
    t.player !== undefined && [link(url`#/players/${t.player}`, t.name ?? t.player), " "],
    h("span", "muted", `${t.scene}${t.mirror ? ` on ${t.mirror}` : ""} · ${bytes(t.bytes)}${t.time_ns ? ` · ${duration(t.time_ns)}` : ""}`), " ",
    h("bdi", "", clip(payload)),
    t.refusal && h("div", "bad", `refused: ${t.refusal}`),
    t.missed !== undefined && h("div", "warn", `${count(t.missed)} lines came too fast, and were missed`),
  );
}

function traceCard(visit: Visit): { element: HTMLElement; start: (player: string, id: string) => void } {
  const player = h("input", { placeholder: "any" });
  const id = h("input", { placeholder: "any; or a name" });
  const state = h("div", "tools");
  const problem = h("p", { className: "problem", role: "alert" });
  const feed = new Feed();
  let running: AbortController | undefined;
  let stream = Promise.resolve();
  visit.signal.addEventListener("abort", () => running?.abort());

  const follow = async () => {
    running?.abort();
    const mine = (running = new AbortController());
    feed.clear();
    show(problem);
    try {
      await stream.catch(() => undefined); // the last trace must give its connection back
      stream = visit.api.stream(url`api/trace?player=${player.value.trim()}&id=${id.value.trim()}`, mine.signal, (lines) => {
        show(state, badge("tracing", "good"), button("Stop", () => mine.abort(), "link"));
        feed.add(lines as Trace[], traceLine);
      });
      await stream;
      show(problem, "The server has ended the trace.");
    } catch (error) {
      if (!mine.signal.aborted) show(problem, describe(error));
    }
    if (running === mine) show(state);
  };
  const start = (who: string, which: string) => {
    [player.value, id.value] = [who, which];
    void follow();
  };
  return { start, element: card("Trace", state, form("row", follow, field("Player", player), field("Traced ID", id), h("button", "", "Trace")), problem, feed.element) };
}

function sendCard(visit: Visit, known: () => Message[]): HTMLElement {
  const id = h("input", { required: true, placeholder: "or its name" });
  const names = h("datalist", { id: "message-names" });
  id.setAttribute("list", names.id);
  const way = select({ as_player: "as a player's client", to_player: "to a player's client", to_all: "to every client", to_scene: "to a scene's modules" });
  const who = h("input", { required: true });
  const payload = h("textarea", { rows: 3, className: "mono", spellcheck: false });
  const encoding = select({ text: "text", base64: "base64" });
  const submit = h("button", "solid", "Send");
  let example = "";
  id.onfocus = () => show(names, known().map((m) => m.message && h("option", { value: m.message })));
  // A message of the schema brings its fields along, unless the operator has written something.
  id.oninput = () => {
    const chosen = known().find((m) => m.message === id.value || String(m.id) === id.value);
    if (payload.value !== example) return;
    example = chosen?.example === undefined ? "" : JSON.stringify(chosen.example);
    payload.value = example;
  };
  way.onchange = () => (who.disabled = way.value === "to_all");
  const send = async () => {
    submit.disabled = true;
    try {
      const which = id.value.trim();
      const address = /^\d+$/.test(which) ? { id: Number(which) } : { message: which };
      const request = { ...address, [encoding.value]: payload.value, [way.value]: who.disabled || who.value.trim() };
      const { outcome, clients } = await visit.api.change<{ outcome: string; clients: number }>("POST", "api/messages", request);
      toast(outcome === "queued" ? `Message ${which} is on its way to ${clients} ${clients === 1 ? "client" : "clients"}.` : `Message ${which} was handled.`);
    } catch (error) {
      toast(describe(error), "bad");
    }
    submit.disabled = false;
    visit.refresh();
  };
  return card("Send by hand", false, form("row", send,
    field("Message ID", id), names, field("Goes", way, "broad"), field("Player or scene", who), field("Payload", payload, "full"), field("Written as", encoding), submit,
  ));
}
