import type { Api } from "./api.js";
import type { Scope } from "./types.js";
import { ask, type Question } from "./widgets.js";

/** A view fills its root, and goes on until the visit ends. */
export type View = (root: HTMLElement, visit: Visit) => void;

/** The parts of the address after "#/". */
export function route(): string[] {
  try {
    return location.hash.slice(2).split("/").map(decodeURIComponent);
  } catch {
    return [];
  }
}

/** One stay in a view. Ending it ends the view's requests. */
export class Visit {
  private readonly life = new AbortController();
  private readonly wakers = new Set<() => void>();
  private refreshes = 0;

  constructor(
    readonly api: Api,
    private readonly scopes: Scope[],
    /** Hears of each poll's failure, and with undefined of its success. */
    private readonly report: (poll: object, error: unknown) => void,
  ) {}

  may(scope: Scope): boolean {
    return this.scopes.includes(scope);
  }

  get signal(): AbortSignal {
    return this.life.signal;
  }

  /** What the address names within the view, or "". */
  get chosen(): string {
    return route()[1] ?? "";
  }

  /** Runs `update` now, and again after each pause, but not while the page is hidden. */
  poll(pauseMs: number, update: () => Promise<void>): void {
    const loop = async () => {
      for (let first = true; !this.signal.aborted; first = false) {
        const refreshes = this.refreshes;
        try {
          if (first || !document.hidden) await update();
          this.report(update, undefined);
        } catch (error) {
          if (!this.life.signal.aborted) this.report(update, error);
        }
        if (refreshes === this.refreshes) await this.pause(pauseMs);
      }
      this.report(update, undefined);
    };
    void loop();
  }

  /** Cuts every poll's pause short. */
  refresh(): void {
    this.refreshes++;
    for (const wake of this.wakers) wake();
  }

  async ask(question: Question): Promise<void> {
    await ask(question);
    this.refresh();
  }

  end(): void {
    this.life.abort();
    this.refresh();
  }

  private pause(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.wakers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, ms);
      this.wakers.add(wake);
    });
  }
}
