import { describe, Refusal, url } from "./api.js";
import { canaryCard } from "./canaries.js";
import { h, show, type Child } from "./dom.js";
import { FAULTS } from "./faults.js";
import { bytes, count, dateTime, duration } from "./format.js";
import { CHANGES, rollbackButton, swapButton, told } from "./swaps.js";
import { table } from "./table.js";
import type { Canary, Change, Fault, Module, Subscription, Usage } from "./types.js";
import { chosenFiles, droppedFiles, formOf, uploadsOf, type Dropped } from "./upload.js";
import type { View, Visit } from "./visit.js";
import { alarm, badge, button, card, facts, link, note, toast, version, type Tone } from "./widgets.js";

const REFRESH_MS = 2000;
const FIRST_MESSAGE = 256;
const CONFLICT = 409;
const BREAKS = 412;
const TONES: Record<string, Tone> = { running: "good", unloaded: "plain" };

function stateOf({ state, problem, canary }: Module): Child {
  const troubled = state === "running" && problem !== undefined;
  return h("span", "badges", troubled ? badge("has a problem", "warn") : badge(state, TONES[state] ?? "bad"), canary && badge("canary"));
}

/** The module's own count is one node's, and the reports of all nodes may be cut. So the higher one is nearer. */
function faultsOf(m: Module, reports: Fault[]): Child {
  const own = reports.filter((f) => f.module === m.name);
  const others = own.filter((f) => f.hash !== m.hash).length;
  return [alarm(Math.max(m.faults, own.length - others)), others > 0 && h("div", "warn", `${count(others)} of other versions`)];
}

/** A module that only drives NPCs, makes matches or serves requests has no copy in a scene, and so no figures. */
const used = (figure: keyof Usage, format: (n: number) => string) => ({ usage }: Module) =>
  usage ? format(usage[figure]) : h("span", { className: "muted", title: "It has no copy in a scene" }, "–");

export const modules: View = (root, visit) => {
  const [trials, list, detail] = [h("div", "stack"), h("div", ""), h("div", "detail")];
  if (visit.may("modules")) root.append(dropZone(visit));
  root.append(trials, h("div", "split", card("Modules", false, list), detail));

  visit.poll(REFRESH_MS, async () => {
    const { api, signal, chosen } = visit;
    const [all, reports, history] = await Promise.all([
      api.get<Module[]>("api/modules?unloaded=true", signal),
      api.get<Fault[]>("api/faults?brief=true", signal),
      chosen ? api.find<Change[]>(url`api/modules/${chosen}/history`, signal) : undefined,
    ]);
    const canaries = all.some((m) => m.canary) ? await api.get<Canary[]>("api/canaries", signal) : [];
    show(trials, canaries.map((c) => canaryCard(visit, c)));
    show(list, table<Module>([
      ["Name", (m) => link(url`#/modules/${m.name}`, m.name)],
      ["Version", (m) => version(m.version, m.hash), "text"],
      ["State", stateOf],
      ["Runtime", (m) => m.runtime, "wide spare"],
      ["Calls", used("calls", count), "number wide spare"],
      ["Time", used("time_ns", duration), "number wide spare"],
      ["Fuel", used("fuel", count), "number wide spare"],
      ["Memory", used("memory_bytes", bytes), "number wide spare"],
      ["Faults", (m) => faultsOf(m, reports), "number wrap"],
    ], all, "No module is loaded.", { chosen: (m) => m.name === chosen }));
    const m = all.find(({ name }) => name === chosen);
    const close = link("#/modules", "Close");
    show(detail, chosen !== "" && (m ? card(chosen, [tools(visit, m), close], about(m, reports, history ?? [])) : card(chosen, close, note("No module of this name has been loaded."))));
  });
};

/** Loads modules, and asks first if that would leave data files behind or break the schema. */
async function upload(visit: Visit, form: FormData, canary: string, otherFiles = ""): Promise<void> {
  const send = async (force: boolean) => {
    const changes = await visit.api.change<Change[]>("POST", url`api/modules?other_files=${otherFiles}&force=${String(force)}&canary=${canary}`, form);
    return changes.map(told).join("; ");
  };
  try {
    toast(await send(false));
  } catch (error) {
    if (!(error instanceof Refusal) || ![BREAKS, CONFLICT].includes(error.status)) throw error;
    const cause = error.message.slice(0, error.message.lastIndexOf(";")); // the rest names a flag
    if (error.status === BREAKS) {
      return visit.ask({ title: "Break the schema?", body: note(`${cause}.`), verb: "Load by force", danger: true, act: () => send(true) });
    }
    const remove = h("input", { type: "checkbox" });
    const body = [note(`${cause}. They stay as they are unless you remove them.`), h("label", "check", remove, "Remove them")];
    const act = () => upload(visit, form, canary, remove.checked ? "remove" : "keep");
    await visit.ask({ title: "Keep the other data files?", body, verb: "Load", act });
  }
}

/** Takes files that are dropped anywhere on the page, or chosen. */
function dropZone(visit: Visit): HTMLElement {
  const input = h("input", { type: "file", multiple: true, hidden: true });
  const canary = h("input", { placeholder: "Canary in scenes…", ariaLabel: "As a canary in these scenes", size: 16 });
  const hint = h("span", "", h("b", "", "Drop a module here to load it."), " Drop its folder too, if it has data files.");
  const zone = h("div", "drop", hint, h("div", "tools", canary, button("Choose files", () => input.click())), input);
  const take = async (files: Promise<Dropped[]> | Dropped[]) => {
    zone.classList.add("busy");
    try {
      await upload(visit, formOf(uploadsOf(await files)), canary.value.trim());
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

function tools(visit: Visit, { name, state, previous = "", previous_hash }: Module): Child {
  const body = "Its messages will be refused. Its saved data stays, and a rollback brings it back.";
  return visit.may("modules") && [
    previous_hash && rollbackButton(visit, name, previous, previous_hash),
    state !== "unloaded" && swapButton(visit, { verb: "Unload", name, method: "DELETE", path: url`api/modules/${name}`, body }),
  ];
}

function senders(s: Subscription): string {
  if (s.id < FIRST_MESSAGE) return "the engine";
  return [s.from_clients && "clients", s.from_modules && "modules"].filter(Boolean).join(", ");
}

function about(m: Module, reports: Fault[], history: Change[]): Child {
  const { usage: u } = m;
  return [
    m.problem && h("p", "problem", m.problem),
    facts(
      ["State", stateOf(m)],
      ["Version", [version(m.version, m.hash), ` (${m.runtime}, schema ${m.schema})`]],
      ["From", m.origin],
      ["Since", dateTime(m.since)],
      ["Used", u && `${count(u.calls)} calls in ${duration(u.time_ns)}, and ${count(u.fuel)} fuel`],
      ["Memory", u && `${bytes(u.memory_bytes)} in ${u.copies} ${u.copies === 1 ? "copy" : "copies"}`],
      ["Attributes", m.attributes?.join(", ")],
      ["Provides", m.provides?.join(", ")],
      ["Data files", m.data_files?.join(", ")],
    ),
    h("h3", "", "History"),
    h("div", "short", table(CHANGES, history, "None.")),
    h("h3", "", "Faults"),
    h("div", "short", table(FAULTS, reports.filter((f) => f.module === m.name), "None.")),
    h("h3", "", "Subscriptions"),
    table<Subscription>([["ID", (s) => s.id], ["From", senders], ["On mirrors", (s) => (s.on_mirror ? "yes" : "no")], ["Priority", (s) => s.priority, "number"]], m.subscriptions ?? [], "None."),
  ];
}
