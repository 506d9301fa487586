export function find<Tag extends keyof HTMLElementTagNameMap>(tag: Tag): HTMLElementTagNameMap[Tag] {
  const element = document.querySelector(tag);
  if (!element) throw new Error(`index.html has no <${tag}>`);
  return element;
}

/** Makes an element that holds texts or other elements. */
export function make(tag: keyof HTMLElementTagNameMap, ...children: (Node | string)[]): HTMLElement {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}
