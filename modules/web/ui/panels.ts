import type { App } from "../app.js";
import { isTyping } from "../controls.js";
import { button, h, type Child } from "../dom.js";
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

/** The dock, and the panels of which one is open at a time. */
export class Panels {
  private readonly dock = h("nav", { className: "dock card", ariaLabel: "Panels" });
  private readonly keys = new Map<string, () => void>();
  private current: HTMLElement | undefined;

  constructor(private readonly app: App) {
    app.root.append(this.dock);
    addEventListener("keydown", (event) => {
      if (event.code === "Escape") this.switchTo(undefined);
      else if (!isTyping(event) && !event.repeat) this.keys.get(event.code)?.();
    }, { signal: app.life });
  }

  add(title: string, entry: Entry | undefined, ...children: Child[]): Panel {
    const close = () => isOpen() && this.switchTo(undefined);
    const head = h("header", "", h("h2", "", title), button("×", close, "close", "Close"));
    const element = h("section", { className: "panel card", ariaLabel: title, hidden: true }, head, h("div", "body", ...children));
    const isOpen = () => this.current === element;
    this.app.root.append(element);
    if (entry) {
      const toggle = () => this.switchTo(isOpen() ? undefined : element);
      const badge = this.app.show(h("b", "badge"), () => entry.badge?.() ?? 0, (count) => [count > 0 && String(count)]);
      const opener = h("button", { ariaLabel: title, title: `${title} (${entry.key})`, onclick: toggle }, icon(entry.icon), h("span", "", title), badge);
      this.app.watch(isOpen, (open) => (opener.ariaExpanded = String(open)));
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
    queueMicrotask(() => this.app.refresh());
  }
}
