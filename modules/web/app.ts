import type { Answer, Client, Entity, Incoming, Outgoing, World } from "@hotbay/client";
import { button, empty, fill, guardClicks, h, type Action, type Child } from "./dom.js";
import { Panels } from "./ui/panels.js";
import { whyNot } from "./ui/refusals.js";

const REFRESH_MS = 200;
const TOAST_MS = 4500;
const QUESTION_MS = 20_000;
const MAX_TOASTS = 4;
const NOBODY = { get: () => undefined, entries: () => new Map<string, never>() };

/** What all parts of the page share, for as long as one client lives. */
export class App {
  readonly world: World;
  readonly root = h("main", "game");
  /** The column at the top's middle, for what matters right now. */
  readonly notices = h("div", "notices");
  readonly panels: Panels;
  /** Aborts when the client has closed. */
  readonly life: AbortSignal;
  /** Whether `world` shows a mirror. It still does while the client is on its way home. */
  away = false;
  /** The entity that the player has picked. */
  target: Entity | undefined;
  /** Set by the chat. */
  whisper: ((name: string) => void) | undefined;
  /** Set by the quests. */
  talk: ((villager: number) => void) | undefined;

  private readonly toasts = h("div", { className: "toasts", role: "status" });
  private readonly watchers: (() => void)[] = [];
  /** The requests that await their answers, each as its ID and payload. */
  private readonly pending = new Set<string>();

  constructor(readonly client: Client) {
    const life = new AbortController();
    this.life = life.signal;
    this.world = client.world;
    this.panels = new Panels(this);
    this.notices.append(this.toasts);
    guardClicks(this.root);
    client.on("state", (state) => state === "closed" && life.abort());
    this.world.on("attribute", ({ entity }) => entity === this.self && this.refresh());
    this.world.on("reset", () => {
      this.away = client.onMirror;
      this.refresh();
    });
    this.every(REFRESH_MS, () => this.refresh());
  }

  get self(): Entity | undefined {
    return this.world.self;
  }

  /** The player for the readers of attributes, which find none while the player is between two places. */
  get me(): Pick<Entity, "get" | "entries"> {
    return this.self ?? NOBODY;
  }

  /**
   * Sends a message and gives its answer. If none comes, it tells the player why and gives undefined.
   * It also gives that, and sends nothing, while the same message is still on its way.
   */
  request<T, R>(type: Outgoing<T> & { answer: Incoming<R> }, value: NoInfer<T>): Promise<R | undefined>;
  request<T>(type: Outgoing<T>, value: NoInfer<T>): Promise<Answer | undefined>;
  async request(type: Outgoing<unknown>, value: unknown): Promise<unknown> {
    const key = `${type.id} ${type.encode(value).join()}`;
    if (this.pending.has(key)) return undefined;
    this.pending.add(key);
    try {
      // The client keeps a message through an outage, so its control waits as long.
      return await this.client.request(type, value, { timeoutMs: Infinity });
    } catch (error) {
      this.toast(whyNot(error), "bad");
      return undefined;
    } finally {
      this.pending.delete(key);
    }
  }

  /** A panel's content that a mirror knows nothing of. There the player reads a note in its place. */
  atHome(note: string, ...children: Child[]): HTMLElement {
    const [content, away] = [h("div", "stack", ...children), empty(note)];
    this.watch(() => this.away, (is) => ([content.hidden, away.hidden] = [is, !is]));
    return h("div", "", content, away);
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
      const key = JSON.stringify([state], (_, value: unknown) => (value instanceof Map ? [...value] : value));
      if (key === last) return;
      last = key;
      react(state);
    });
  }

  /** Keeps an element's children built from a state. Fields that a player types in belong outside of it, or come from `keptInput`. */
  show<T>(element: HTMLElement, read: () => T, build: (state: T) => Child[]): HTMLElement {
    this.watch(read, (state) => {
      const focused = document.activeElement;
      fill(element, build(state));
      if (focused instanceof HTMLElement && element.contains(focused)) focused.focus({ preventScroll: true });
    });
    return element;
  }

  refresh(): void {
    for (const watcher of this.watchers) watcher();
  }

  toast(text: string, tone: "" | "good" | "bad" = ""): void {
    [...this.toasts.children].find((other) => other.textContent === text)?.remove();
    this.pop(h("div", `toast ${tone}`, h("span", "", text)), TOAST_MS);
  }

  /** The question goes away once `stands` has turned false, as when it was answered in a panel. */
  ask(question: string, stands: () => boolean, accept: Action, decline?: Action): void {
    const answer = (action?: Action) => () => {
      toast.remove();
      action?.();
    };
    const toast = h("div", "toast question", h("span", "", question), button("Accept", answer(accept), "primary"), button("Decline", answer(decline)));
    this.pop(toast, QUESTION_MS);
    let stood = stands();
    const timer = setInterval(() => {
      if (stands()) stood = true;
      else if (stood) toast.remove();
      if (!toast.isConnected) clearInterval(timer);
    }, REFRESH_MS);
  }

  /** Asks before something that cannot be undone. */
  confirm(question: string, verb: string): Promise<boolean> {
    const buttons = h("div", "row end", button("Cancel", () => dialog.close()), button(verb, () => dialog.close("yes"), "danger"));
    const dialog: HTMLDialogElement = h("dialog", { className: "card stack", ariaLabel: question }, h("p", "", question), buttons);
    this.root.append(dialog);
    dialog.showModal();
    return new Promise((resolve) => dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }));
  }

  private pop(toast: HTMLElement, ms: number): void {
    if (this.toasts.children.length >= MAX_TOASTS) (this.toasts.querySelector(".toast:not(.question)") ?? this.toasts.firstElementChild)?.remove();
    this.toasts.append(toast);
    setTimeout(() => toast.remove(), ms);
  }
}
