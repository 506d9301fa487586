import { button, h, isTyping, type Child } from "../dom.js";
import { icon, type IconName } from "./icons.js";

export interface Panel {
  readonly isOpen: boolean;
  open(): void;
  close(): void;
}

/** A panel's button in the dock. */
interface Entry {
  readonly icon: IconName;
  /** The letter that opens it. */
  readonly key: string;
  /** How many things wait there. */
  readonly badge?: () => number;
}

/** What the panels need of the page that they are on. */
interface Page {
  readonly root: HTMLElement;
  readonly life: AbortSignal;
  watch<T>(read: () => T, react: (state: T) => void): void;
  show<T>(element: HTMLElement, read: () => T, build: (state: T) => Child[]): HTMLElement;
  refresh(): void;
}

/** The dock, and the panels of which one is open at a time. */
export class Panels {
  private readonly dock = h("nav", { className: "dock card", ariaLabel: "Panels" });
  private readonly keys = new Map<string, () => void>();
  private current: HTMLElement | undefined;

  constructor(private readonly page: Page) {
    page.root.append(this.dock);
    addEventListener("keydown", (event) => {
      if (event.code === "Escape" && !page.root.querySelector("dialog")) this.switchTo(undefined);
      else if (!isTyping(event) && !event.repeat) this.keys.get(event.code)?.();
    }, { signal: page.life });
  }

  add(title: string, entry: Entry | undefined, ...children: Child[]): Panel {
    const close = () => isOpen() && this.switchTo(undefined);
    const head = h("header", "", h("h2", "", title), button("×", close, "close", "Close"));
    const element = h("section", { className: "panel card", ariaLabel: title, hidden: true }, head, h("div", "body", ...children));
    const isOpen = (): boolean => this.current === element;
    this.page.root.append(element);
    if (entry) {
      const toggle = () => this.switchTo(isOpen() ? undefined : element);
      const badge = this.page.show(h("b", "badge"), () => entry.badge?.() ?? 0, (count) => [count > 0 && String(count)]);
      const opener = h("button", { ariaLabel: title, title: `${title} (${entry.key})`, onclick: toggle }, icon(entry.icon), h("span", "", title), badge);
      this.page.watch(isOpen, (open) => (opener.ariaExpanded = String(open)));
      this.keys.set(`Key${entry.key}`, toggle);
      this.dock.append(opener);
    }
    return {
      get isOpen() {
        return isOpen();
      },
      open: () => isOpen() || this.switchTo(element),
      close,
    };
  }

  private switchTo(element: HTMLElement | undefined): void {
    if (this.current) this.current.hidden = true;
    if (element) element.hidden = false;
    this.current = element;
    // Later, since a watcher may be the caller.
    queueMicrotask(() => this.page.refresh());
  }
}
