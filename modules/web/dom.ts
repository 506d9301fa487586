// The page is built from nodes and never from markup, so what players write stays text.

export type Child = Node | string | false | undefined;

type Element<Tag extends keyof HTMLElementTagNameMap> = HTMLElementTagNameMap[Tag];

const present = (children: Child[]) => children.filter((child) => child !== false && child !== undefined);

/** Makes an element. A string in place of its properties is its class. */
export function h<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, properties: string | Partial<Element<Tag>>, ...children: Child[]): Element<Tag> {
  const element = Object.assign(document.createElement(tag), typeof properties === "string" ? { className: properties } : properties);
  element.append(...present(children));
  return element;
}

/** What a control does. While a promise that it has returned is pending, the control takes no further click. */
export type Action = () => unknown;

async function act(control: HTMLElement, action: Action): Promise<void> {
  if (control.ariaBusy) return;
  const outcome = action();
  if (!(outcome instanceof Promise)) return;
  control.ariaBusy = "true";
  await outcome.finally(() => (control.ariaBusy = null));
}

/** A button with any properties and content. */
export function control(properties: Partial<HTMLButtonElement>, action: Action, ...children: Child[]): HTMLButtonElement {
  const element = h("button", { type: "button", ...properties, onclick: () => act(element, action) }, ...children);
  return element;
}

export function button(label: string, action: Action, className = "", ariaLabel: string | null = null): HTMLButtonElement {
  return control({ className, ariaLabel }, action, label);
}

/** Two clicks that are this close in time and place make a double click. */
const [DOUBLE_MS, DOUBLE_PIXELS] = [500, 8];

/**
 * Drops the second half of a double click, which may land on whatever the first has brought under the pointer. A button
 * of the class "repeats" takes it. A button that a pointer has pressed also gives up the focus, or Enter would press it again.
 */
export function guardClicks(root: HTMLElement): void {
  let last: MouseEvent | undefined;
  root.addEventListener("click", (event) => {
    const pressed = event.target instanceof Element ? event.target.closest("button") : null;
    if (!pressed || event.detail === 0) return;
    pressed.blur();
    last = event;
    if (event.detail === 1 || pressed.matches(".repeats")) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
  // The world and the small map act on a press, which does not say that it is a second one.
  root.addEventListener("pointerdown", (event) => {
    if (!last || event.timeStamp - last.timeStamp > DOUBLE_MS) return;
    if (Math.hypot(event.x - last.x, event.y - last.y) <= DOUBLE_PIXELS) event.stopPropagation();
  }, { capture: true });
}

/** Notes what some fields hold. The function that it returns empties those in which nothing has been typed since. */
export function eraserOf(...fields: (HTMLInputElement | HTMLTextAreaElement)[]): () => void {
  const sent = fields.map(({ value }) => value);
  return () => {
    for (const [i, field] of fields.entries()) if (field.value === sent[i]) field.value = "";
  };
}

export function input(label: string, properties: Partial<HTMLInputElement> = {}): HTMLInputElement {
  return h("input", { ariaLabel: label, placeholder: label, autocomplete: "off", ...properties });
}

/** A field of a list that is being built anew. The one of that name which the list has already is used again, with what is typed in it. */
export function keptInput(list: HTMLElement, name: string, label: string, properties: Partial<HTMLInputElement>): HTMLInputElement {
  const field = [...list.querySelectorAll("input")].find((kept) => kept.name === name) ?? input(label, { name });
  Object.assign(field, properties);
  return field;
}

export function form(className: string, submit: Action, ...children: Child[]): HTMLFormElement {
  const element = h("form", className, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    // The browser takes spaces for an answer.
    for (const field of element.querySelectorAll<HTMLInputElement>("input[required]:not([type])")) if (!field.value.trim()) field.value = "";
    if (element.reportValidity()) void act(element, submit);
  });
  return element;
}

export const empty = (text: string) => h("p", "muted", text);

/** A bar that is filled to `value` of `most`. */
export function meter(className: string, label: string, value: number, most: number): HTMLElement {
  const fill = h("i", "");
  fill.style.width = `${Math.min(100, Math.max(0, (100 * value) / (most || 1)))}%`;
  const properties = { className: `meter ${className}`, role: "meter", ariaLabel: label, ariaValueNow: String(value), ariaValueMax: String(most) };
  return h("div", properties, fill, h("span", "", `${value} / ${most}`));
}

/** Adds a line to a log of at most `limit`, which follows its end unless the reader has scrolled up. */
export function appendLine(log: HTMLElement, line: HTMLElement, limit: number): void {
  const following = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
  log.append(line);
  if (log.children.length > limit) log.firstElementChild?.remove();
  if (following) log.scrollTop = log.scrollHeight;
}

export function fill(element: HTMLElement, children: Child[]): void {
  element.replaceChildren(...present(children));
}

/** Whether a key is meant for a field or for the browser, and not for the game. */
export function isTyping(event: KeyboardEvent): boolean {
  return event.ctrlKey || event.metaKey || event.altKey || (event.target instanceof HTMLElement && event.target.matches("input, textarea, select, dialog *"));
}
