import { describe } from "./api.js";
import { h, show, type Child } from "./dom.js";
import { SHORT_HASH, valueText } from "./format.js";
import { table } from "./table.js";
import type { Posts, Value, Values } from "./types.js";

export type Tone = "good" | "warn" | "bad" | "plain";

export const badge = (text: string, tone: Tone = "plain"): HTMLElement => h("span", `badge ${tone}`, text);
export const note = (...text: Child[]): HTMLElement => h("p", "note", text);
export const link = (href: string, ...text: Child[]): HTMLElement => h("a", { href }, text);

/** A label alone may stand for many builds. */
export const version = (label: string, hash: string): Child => [label && `${label} `, h("span", "muted mono hash", hash.slice(0, SHORT_HASH))];

/** A count that stands out unless it is zero. */
export const alarm = (n: number): HTMLElement => h("span", n ? "bad" : "muted", n.toLocaleString("en"));

export function button(label: string, onclick: () => unknown, className = ""): HTMLButtonElement {
  return h("button", { type: "button", className, onclick: () => void onclick() }, label);
}

export function card(title: Child, tools: Child, ...body: Child[]): HTMLElement {
  return h("section", "card", h("header", "", h("h2", "", title), h("div", "tools", tools)), body);
}

/** Lists names and values, but for the values that are missing. */
export function facts(...pairs: (readonly [name: string, value: Child])[]): HTMLElement {
  const given = pairs.filter(([, value]) => value !== undefined && value !== false && value !== "");
  return h("dl", "", given.map(([name, value]) => [h("dt", "", name), h("dd", "", value)]));
}

const SHOWN_CHARACTERS = 600;

export function clip(text: string): string {
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}

export interface Attributes {
  readonly attributes?: Values;
  /** The server has left some out. */
  readonly more?: boolean;
  readonly types?: Record<string, string>;
}

/** Text is in quotes, so that it cannot pass for a number. */
export function values({ attributes = {}, more = false, types = {} }: Attributes, edit?: (name: string, value: Value) => unknown): Child {
  const shown = (value: Value) => clip(typeof value === "string" ? `"${value}"` : valueText(value));
  const entries = Object.entries(attributes);
  return table<[string, Value]>([
    ["Attribute", ([name, value]) => (edit ? button(name, () => edit(name, value), "link") : name), "text mono"],
    ["Value", ([, value]) => shown(value), "text mono"],
    ["", ([name, value]) => (typeof value === "object" && "json" in value ? "schema" : Object.hasOwn(types, name) && types[name]), "number muted"],
  ], entries, "None.", { total: more ? Infinity : entries.length, rest: "The server gives no more." });
}

export function posts(waiting: Posts | undefined): Child {
  return waiting && [
    h("h3", "", `Posts waiting: ${waiting.count}`),
    table([
      ["ID", (p) => `${p.message} ${p.name ?? ""}`.trim()],
      ["From", (p) => (p.returned ? `${p.from}, returned` : p.from || "the realm"), "text"],
      ["Payload", (p) => clip(valueText({ base64: p.payload ?? "", json: p.json })), "text mono"],
    ], waiting.oldest, "None.", { total: waiting.count }),
  ];
}

export function field(label: string, input: HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement, className = ""): HTMLElement {
  input.ariaLabel = label;
  return h("label", className, h("span", "", label), input);
}

export function searchBox(label: string, oninput: () => void): HTMLInputElement {
  return h("input", { type: "search", placeholder: label, ariaLabel: label, oninput });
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

/** Takes back the good news, which a problem that has just come up may have overtaken. */
export function withdrawGoodNews(): void {
  for (const item of toasts.querySelectorAll(".good")) item.remove();
}

export interface Question {
  readonly title: string;
  readonly body: Child;
  readonly verb: string;
  readonly danger?: boolean;
  /** Returns what to tell, if anything. If it throws, the dialog stays open with the cause. */
  readonly act: () => Promise<string> | Promise<void>;
}

/** Asks before a change, and resolves when the dialog has closed. */
export function ask({ title, body, verb, danger, act }: Question): Promise<void> {
  const problem = h("p", { className: "problem", role: "alert" });
  const confirm = h("button", danger ? "danger solid" : "solid", verb);
  const submit = async () => {
    confirm.disabled = true;
    try {
      const news = await act();
      if (typeof news === "string") toast(news);
      dialog.close();
    } catch (error) {
      if (dialog.open) show(problem, describe(error));
      else toast(describe(error), "bad");
    }
    confirm.disabled = false;
  };
  const buttons = h("div", "tools", button("Cancel", () => dialog.close()), confirm);
  const dialog: HTMLDialogElement = openDialog(form("stack", submit, h("h2", "", title), body, problem, buttons));
  dialog.addEventListener("input", () => show(problem)); // it spoke of what was there before
  return new Promise((closed) => dialog.addEventListener("close", () => closed()));
}

/** Shows something until the operator has read it. */
export function tell(title: string, body: Child): void {
  const dialog: HTMLDialogElement = openDialog(h("div", "stack", h("h2", "", title), body, h("div", "tools", button("Close", () => dialog.close()))));
}

function openDialog(content: HTMLElement): HTMLDialogElement {
  const dialog: HTMLDialogElement = h("dialog", { onclose: () => dialog.remove() }, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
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
