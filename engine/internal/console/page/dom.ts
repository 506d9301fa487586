export type Child = Node | string | number | false | undefined | readonly Child[];
type Props<E> = Partial<Omit<E, "children" | "style" | `${"inner" | "outer"}HTML`>>;

/** Control characters but tabs and line breaks, and those that turn the direction of the text after them. */
const UNSEEN = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Spells out the characters with which a text could pass for another. */
export function plain(text: string): string {
  return text.replace(UNSEEN, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function nodesOf(child: Child): Node[] {
  if (child === false || child === undefined) return [];
  if (child instanceof Node) return [child];
  return typeof child === "object" ? child.flatMap(nodesOf) : [new Text(plain(String(child)))];
}

/** Makes an element. A string among its children is always text, never markup. */
export function h<K extends keyof HTMLElementTagNameMap>(tag: K, props: string | Props<HTMLElementTagNameMap[K]>, ...children: Child[]): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  element.append(...nodesOf(children));
  if (typeof props !== "string") Object.assign(element, props);
  else if (props) element.className = props;
  return element;
}

/**
 * Makes a parent show these children, and keeps the nodes that it can, so that a refresh
 * disturbs no selection, focus, scrolling or click. It carries over attributes and onclick alone.
 */
export function show(parent: Element, ...children: Child[]): void {
  const wanted = nodesOf(children);
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
  wanted.forEach((next, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(next);
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (old instanceof HTMLElement && next instanceof HTMLElement) patch(old, next);
    else if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
  });
}

function patch(old: HTMLElement, next: HTMLElement): void {
  for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  old.onclick = next.onclick;
  show(old, [...next.childNodes]);
}
