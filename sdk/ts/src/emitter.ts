type Listener<T> = (event: T) => void;

/** Calls a listener. Its exception is reported as uncaught, and harms neither the session nor other listeners. */
export function notify<T>(listener: Listener<T>, event: T): void {
  try {
    listener(event);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

export class Emitter<Events> {
  private readonly listeners: { [Name in keyof Events]?: readonly Listener<Events[Name]>[] } = {};

  /** Adds a listener, and returns the function that removes it. */
  on<Name extends keyof Events>(name: Name, listener: Listener<Events[Name]>): () => void {
    this.listeners[name] = [...(this.listeners[name] ?? []), listener];
    return () => {
      this.listeners[name] = this.listeners[name]?.filter((other) => other !== listener);
    };
  }

  protected hasListener(name: keyof Events): boolean {
    return (this.listeners[name]?.length ?? 0) > 0;
  }

  protected emit<Name extends keyof Events>(name: Name, event: Events[Name]): void {
    for (const listener of this.listeners[name] ?? []) notify(listener, event);
  }
}
