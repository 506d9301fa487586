import { describe, Refusal, url } from "./api.js";
import { h, show, type Child } from "./dom.js";
import { bytes, count, dateTime, duration } from "./format.js";
import type { Change, Fault, Module, Subscription, Usage } from "./types.js";
import { chosenFiles, droppedFiles, formOf, uploadsOf, type Dropped } from "./upload.js";
import type { View, Visit } from "./visit.js";
import { alarm, badge, button, card, facts, link, note, table, toast } from "./widgets.js";

const REFRESH_MS = 2000;
const SHOWN_CHANGES = 20;
const FIRST_MESSAGE = 256;
const CONFLICT = 409;
const BREAKS = 412;

const told = ({ action, name, version, removed }: Change) => `${action}: ${name} ${version}${removed ? `, without ${removed.join(", ")}` : ""}`;
const stateOf = ({ state }: Module) => badge(state, state === "running" ? "good" : "bad");

/** A module that only drives NPCs, makes matches or serves requests has no copy in a scene, and so no figures. */
const used = (figure: keyof Usage, format: (n: number) => string) => ({ usage }: Module) =>
  usage ? format(usage[figure]) : h("span", { className: "muted", title: "It has no copy in a scene" }, "–");

export const modules: View = (root, visit) => {
  const list = h("div", "");
  const detail = h("div", "detail");
  const name = h("input", { type: "search", placeholder: "Open an unloaded one", ariaLabel: "The name of an unloaded module" });
  name.onchange = () => (location.hash = url`#/modules/${name.value.trim()}`);
  if (visit.may("modules")) root.append(dropZone(visit));
  root.append(h("div", "split", card("Modules", name, list), detail));

  visit.poll(REFRESH_MS, async () => {
    const { api, signal, chosen } = visit;
    const [loaded, history] = await Promise.all([api.get<Module[]>("api/modules", signal), chosen ? api.find<Change[]>(url`api/modules/${chosen}/history`, signal) : undefined]);
    show(list, table<Module>([
      ["Name", (m) => link(url`#/modules/${m.name}`, m.name)],
      ["Version", (m) => m.version, "text"],
      ["State", stateOf],
      ["Runtime", (m) => m.runtime, "wide spare"],
      ["Calls", used("calls", count), "number wide spare"],
      ["Time", used("time_ns", duration), "number wide"],
      ["Fuel", used("fuel", count), "number wide spare"],
      ["Memory", used("memory_bytes", bytes), "number wide"],
      ["Faults", (m) => alarm(m.faults), "number"],
    ], loaded, "No module is loaded.", (m) => m.name === chosen));
    show(detail, chosen !== "" && moduleCard(visit, chosen, loaded.find((m) => m.name === chosen), history ?? []));
  });
};

/** Loads modules, and asks first if that would leave data files behind or break the schema. */
async function upload(visit: Visit, form: FormData): Promise<void> {
  const send = async (otherFiles: string, force = false) =>
    (await visit.api.change<Change[]>("POST", url`api/modules?other_files=${otherFiles}&force=${String(force)}`, form)).map(told).join("; ");
  try {
    toast(await send(""));
  } catch (error) {
    if (error instanceof Refusal && error.status === BREAKS) {
      await visit.ask({ title: "Break the schema?", body: note(error.message), verb: "Load by force", danger: true, act: () => send("keep", true) });
      return;
    }
    if (!(error instanceof Refusal) || error.status !== CONFLICT) throw error;
    const remove = h("input", { type: "checkbox" });
    const cause = error.message.slice(0, error.message.lastIndexOf(";"));
    const body = [note(`${cause}. They stay as they are unless you remove them.`), h("label", "check", remove, "Remove them")];
    await visit.ask({ title: "Keep the other data files?", body, verb: "Load", act: () => send(remove.checked ? "remove" : "keep") });
  }
}

/** Takes files that are dropped anywhere on the page, or chosen. */
function dropZone(visit: Visit): HTMLElement {
  const input = h("input", { type: "file", multiple: true, hidden: true });
  const zone = h("div", "drop", h("span", "", h("b", "", "Drop a module here to load it."), " Drop its folder too, if it has data files."), button("Choose files", () => input.click()), input);
  const take = async (files: Promise<Dropped[]> | Dropped[]) => {
    zone.classList.add("busy");
    try {
      await upload(visit, formOf(uploadsOf(await files)));
    } catch (error) {
      toast(describe(error), "bad");
    }
    zone.classList.remove("busy");
    visit.refresh();
  };
  input.onchange = () => {
    if (input.files?.length) void take(chosenFiles(input.files));
    input.value = "";
  };
  const { signal } = visit;
  window.addEventListener("dragover", (event) => zone.classList.toggle("over", event.dataTransfer?.types.includes("Files") ?? false), { signal });
  window.addEventListener("dragleave", () => zone.classList.remove("over"), { signal });
  window.addEventListener("drop", ({ dataTransfer }) => {
    zone.classList.remove("over");
    if (dataTransfer?.types.includes("Files")) void take(droppedFiles(dataTransfer));
  }, { signal });
  return zone;
}

function moduleCard(visit: Visit, name: string, m: Module | undefined, history: Change[]): HTMLElement {
  const change = (verb: string, method: "POST" | "DELETE", path: string, text: string) => {
    const danger = method === "DELETE";
    const act = async () => told(await visit.api.change<Change>(method, path));
    return button(verb, () => visit.ask({ title: `${verb} ${name}?`, body: note(text), verb, danger, act }), danger ? "danger" : "");
  };
  const previous = m ? m.previous : history[0]?.version;
  const expected = (m ? m.previous_hash : history[0]?.hash) ?? "";
  const tools = visit.may("modules") && [
    previous !== undefined && change("Roll back", "POST", url`api/modules/${name}/rollback?to=${expected}`, `Version ${previous} will run again. Players stay connected.`),
    m && change("Unload", "DELETE", url`api/modules/${name}`, "Its messages will be refused. Its saved data stays, and a rollback brings it back."),
  ];
  return card(name, [tools, link("#/modules", "Close")],
    m ? about(m) : note(history.length ? "It is not loaded." : "No module of this name has been loaded."),
    h("h3", "", "History"),
    table<Change>([["Time", (c) => dateTime(c.time)], ["Action", (c) => c.action], ["Version", (c) => c.version, "text"], ["By", (c) => c.by, "wide"]], history.slice(0, SHOWN_CHANGES), "None."),
  );
}

function senders(s: Subscription): string {
  if (s.id < FIRST_MESSAGE) return "the engine";
  return [s.from_clients && "clients", s.from_modules && "modules"].filter(Boolean).join(", ");
}

function about(m: Module): Child {
  const { usage: u } = m;
  return [
    m.problem && h("p", "problem", m.problem),
    facts(
      ["State", stateOf(m)],
      ["Version", `${m.version} (${m.runtime}, schema ${m.schema})`],
      ["Hash", h("span", "mono", m.hash.slice(0, 16))],
      ["From", m.origin],
      ["Since", dateTime(m.since)],
      ["Used", u && `${count(u.calls)} calls, ${duration(u.time_ns)}, ${count(u.fuel)} fuel`],
      ["Memory", u && `${bytes(u.memory_bytes)} in ${u.copies} ${u.copies === 1 ? "copy" : "copies"}`],
      ["Attributes", m.attributes?.join(", ")],
      ["Provides", m.provides?.join(", ")],
      ["Data files", m.data_files?.join(", ")],
    ),
    m.last_fault && lastFault(m.last_fault),
    h("h3", "", "Subscriptions"),
    table<Subscription>([["ID", (s) => s.id], ["From", senders], ["On mirrors", (s) => (s.on_mirror ? "yes" : "no")], ["Priority", (s) => s.priority, "number"]], m.subscriptions ?? [], "None."),
  ];
}

function lastFault({ time, scene, message, player, fault }: Fault): Child {
  return [
    h("h3", "", "Last fault"),
    h("p", "problem", `${fault.kind}: ${fault.message}`),
    facts(["Time", dateTime(time)], ["Scene", scene], ["On ID", message], ["Caused by", player ? link(url`#/players/${player}`, `player ${player}`) : "the module itself"]),
    fault.stack && h("pre", { tabIndex: 0 }, fault.stack),
  ];
}
