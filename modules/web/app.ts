import type { Client, Entity, MessageType, World } from "@hotbay/client";
import { button, fill, h, type Child } from "./dom.js";
import { Panels } from "./ui/panels.js";

const REFRESH_MS = 200;
const TOAST_MS = 4500;
const QUESTION_MS = 20_000;
const MAX_TOASTS = 4;

/** What all parts of the page share, for as long as one client lives. */
export class App {
  readonly world: World;
  readonly root = h("main", "game");
  /** The column at the top's middle, for what matters right now. */
  readonly notices = h("div", "notices");
  readonly panels: Panels;
  /** Aborts when the client has closed. */
  readonly life: AbortSignal;
  /** The entity that the player has picked. */
  target: Entity | undefined;
  /** Set by the chat. */
  whisper: ((name: string) => void) | undefined;

  private readonly toasts = h("div", { className: "toasts", role: "status" });
  private readonly watchers: (() => void)[] = [];

  constructor(readonly client: Client) {
    const life = new AbortController();
    this.life = life.signal;
    this.world = client.world;
    this.panels = new Panels(this);
    this.notices.append(this.toasts);
    client.on("state", (state) => state === "closed" && life.abort());
    this.world.on("attribute", ({ entity }) => entity === this.self && this.refresh());
    this.world.on("reset", () => this.refresh());
    this.every(REFRESH_MS, () => this.refresh());
  }

  get self(): Entity | undefined {
    return this.world.self;
  }

  send(type: MessageType<undefined>): void;
  send<T>(type: MessageType<T>, value: NoInfer<T>): void;
  send(type: MessageType<unknown>, value?: unknown): void {
    try {
      this.client.send(type, value);
    } catch (error) {
      this.toast((error as Error).message, "bad");
    }
  }

  every(ms: number, work: () => void): void {
    const timer = setInterval(work, ms);
    this.life.addEventListener("abort", () => clearInterval(timer));
  }

  /** Calls `react` whenever what `read` returns has changed, as JSON. */
  watch<T>(read: () => T, react: (state: T) => void): void {
    let last: string | undefined;
    this.watchers.push(() => {
      const state = read();
      const key = JSON.stringify([state]);
      if (key === last) return;
      last = key;
      react(state);
    });
  }

  /** Keeps an element's children built from a state. Fields that a player types in belong outside of it. */
  show<T>(element: HTMLElement, read: () => T, build: (state: T) => Child[]): HTMLElement {
    this.watch(read, (state) => fill(element, build(state)));
    return element;
  }

  refresh(): void {
    for (const watcher of this.watchers) watcher();
  }

  toast(text: string, tone: "" | "good" | "bad" = ""): void {
    [...this.toasts.children].find((other) => other.textContent === text)?.remove();
    this.pop(h("div", `toast ${tone}`, h("span", "", text)), TOAST_MS);
  }

  ask(question: string, accept: () => void, decline?: () => void): void {
    const answer = (action?: () => void) => () => {
      toast.remove();
      action?.();
    };
    const toast = h("div", "toast question", h("span", "", question), button("Accept", answer(accept), "primary"), button("Decline", answer(decline)));
    this.pop(toast, QUESTION_MS);
  }

  private pop(toast: HTMLElement, ms: number): void {
    if (this.toasts.children.length >= MAX_TOASTS) (this.toasts.querySelector(".toast:not(.question)") ?? this.toasts.firstElementChild)?.remove();
    this.toasts.append(toast);
    setTimeout(() => toast.remove(), ms);
  }
}
