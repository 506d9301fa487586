import { describe } from "./api.js";
import { h, show, type Child } from "./dom.js";
import { valueText } from "./format.js";
import type { Posts, Value, Values } from "./types.js";

export type Tone = "good" | "warn" | "bad" | "plain";

export const badge = (text: string, tone: Tone = "plain"): HTMLElement => h("span", `badge ${tone}`, text);
export const note = (...text: Child[]): HTMLElement => h("p", "note", text);
export const link = (href: string, ...text: Child[]): HTMLElement => h("a", { href }, text);

/** A count that stands out unless it is zero. */
export const alarm = (n: number): HTMLElement => h("span", n ? "bad" : "muted", n.toLocaleString("en"));

export function button(label: string, onclick: () => unknown, className = ""): HTMLButtonElement {
  return h("button", { type: "button", className, onclick: () => void onclick() }, label);
}

export function card(title: Child, tools: Child, ...body: Child[]): HTMLElement {
  return h("section", "card", h("header", "", h("h2", "", title), h("div", "tools", tools)), body);
}

/** A title, a cell for each row, and classes: "number" aligns right, and "wide" is left out on a phone. */
export type Column<T> = readonly [title: string, cell: (row: T) => Child, classes?: string];

export function table<T>(columns: readonly Column<T>[], rows: readonly T[], empty: string, chosen?: (row: T) => boolean): HTMLElement {
  if (rows.length === 0) return note(empty);
  const line = (row: T) => h("tr", chosen?.(row) ? "chosen" : "", columns.map(([, cell, classes = ""]) => h("td", classes, cell(row))));
  const head = h("tr", "", columns.map(([title, , classes = ""]) => h("th", classes, title)));
  return h("div", "scroll", h("table", "", h("thead", "", head), h("tbody", "", rows.map(line))));
}

/** Lists names and values, but for the values that are missing. */
export function facts(...pairs: (readonly [name: string, value: Child])[]): HTMLElement {
  const given = pairs.filter(([, value]) => value !== undefined && value !== false && value !== "");
  return h("dl", "", given.map(([name, value]) => [h("dt", "", name), h("dd", "", value)]));
}

const SHOWN_VALUES = 300;
const SHOWN_CHARACTERS = 600;

export function clip(text: string): string {
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}

export function values(all: Values = {}, more = false, edit?: (name: string, value: Value) => unknown): Child {
  const entries = Object.entries(all);
  if (entries.length === 0) return note("None.");
  const rows = entries.slice(0, SHOWN_VALUES).map(([name, value]) => [
    h("dt", "", edit ? button(name, () => edit(name, value), "link") : name),
    h("dd", "", clip(valueText(value))),
  ]);
  return [h("dl", "mono", rows), (more || entries.length > SHOWN_VALUES) && note(`These are the first ${rows.length}. The command line shows more.`)];
}

export function posts(waiting: Posts | undefined): Child {
  return waiting && [
    h("h3", "", `Posts waiting: ${waiting.count}`),
    table([
      ["ID", (p) => `${p.message} ${p.name ?? ""}`.trim()],
      ["From", (p) => (p.returned ? `${p.from}, returned` : p.from || "the realm"), "text"],
      ["Payload", (p) => clip(valueText({ base64: p.payload ?? "", json: p.json })), "text mono"],
    ], waiting.oldest, "None."),
  ];
}

export function field(label: string, input: HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement, className = ""): HTMLElement {
  input.ariaLabel = label;
  return h("label", className, h("span", "", label), input);
}

export function select(options: Record<string, string>): HTMLSelectElement {
  return h("select", "", Object.entries(options).map(([value, label]) => h("option", { value }, label)));
}

export function form(className: string, submit: () => unknown, ...children: Child[]): HTMLFormElement {
  const onsubmit = (event: Event) => {
    event.preventDefault();
    void submit();
  };
  return h("form", { className, onsubmit }, children);
}

const TOAST_MS = 6000;
const MAX_TOASTS = 3;
export const toasts = h("div", { className: "toasts", role: "status" });

/** Tells how something went. Bad news stays until it is dismissed. */
export function toast(text: string, tone: Tone = "good"): void {
  const item: HTMLElement = h("div", `toast ${tone}`, h("span", "", text), button("Dismiss", () => item.remove(), "link"));
  toasts.append(item);
  if (toasts.childElementCount > MAX_TOASTS) toasts.firstChild?.remove();
  if (tone !== "bad") setTimeout(() => item.remove(), TOAST_MS);
}

export interface Question {
  readonly title: string;
  readonly body: Child;
  readonly verb: string;
  readonly danger?: boolean;
  /** Returns what to tell. If it throws, the dialog stays open with the cause. */
  readonly act: () => Promise<string>;
}

/** Asks before a change, and resolves when the dialog has closed. */
export function ask({ title, body, verb, danger, act }: Question): Promise<void> {
  const problem = h("p", { className: "problem", role: "alert" });
  const confirm = h("button", danger ? "danger solid" : "solid", verb);
  const submit = async () => {
    confirm.disabled = true;
    try {
      toast(await act());
      dialog.close();
    } catch (error) {
      if (dialog.open) show(problem, describe(error));
      else toast(describe(error), "bad");
    }
    confirm.disabled = false;
  };
  const buttons = h("div", "tools", button("Cancel", () => dialog.close()), confirm);
  const dialog: HTMLDialogElement = h("dialog", "", form("stack", submit, h("h2", "", title), body, problem, buttons));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((closed) => {
    dialog.onclose = () => {
      dialog.remove();
      closed();
    };
  });
}

const KEPT_LINES = 1000;

/** A list that grows at its end, and follows it unless the reader has scrolled away. */
export class Feed {
  readonly element = h("div", { className: "feed mono", role: "log", tabIndex: 0 });

  add<T>(items: readonly T[], line: (item: T) => HTMLElement): void {
    const { element } = this;
    const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 24;
    element.append(...items.slice(-KEPT_LINES).map(line));
    for (let extra = element.childElementCount - KEPT_LINES; extra > 0; extra--) element.firstChild?.remove();
    if (atEnd) element.scrollTop = element.scrollHeight;
  }

  clear(): void {
    this.element.replaceChildren();
  }
}
