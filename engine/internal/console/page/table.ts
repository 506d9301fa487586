import { h, show, type Child } from "./dom.js";
import { count } from "./format.js";

/** A title, a cell for each row, and classes: "number" aligns right, and "wide" is left out on a phone. */
export type Column<T> = readonly [title: string, cell: (row: T) => Child, classes?: string];

export interface Listing<T> {
  readonly chosen?: (row: T) => boolean;
  /** How many rows there are, where the server has given only the first. Infinity stands for an unknown number. */
  readonly total?: number;
  /** Says how to find those that the server has left out. */
  readonly rest?: string;
}

const PAGE = 100;

/** How many rows the reader has asked each table for, by its titles. It outlives the table, which each refresh makes anew. */
const opened = new Map<string, number>();
const titlesOf = <T>(columns: readonly Column<T>[]) => columns.map(([title]) => title).join();
const limitOf = <T>(columns: readonly Column<T>[]) => opened.get(titlesOf(columns)) ?? PAGE;

/** How many rows to ask the server for: those that show, and a page to have ready. */
export const rowsWanted = <T>(columns: readonly Column<T>[]): number => limitOf(columns) + PAGE;

/** Shows a page of rows more at each request, and always says when some are left out. */
export function table<T>(columns: readonly Column<T>[], rows: readonly T[], empty: string, listing: Listing<T> = {}): HTMLElement {
  if (rows.length === 0) return h("p", "note", empty);
  const { chosen, total = rows.length, rest = "" } = listing;
  const shown = rows.slice(0, limitOf(columns));
  const line = (row: T) => h("tr", chosen?.(row) ? "chosen" : "", columns.map(([, cell, classes = ""]) => h("td", classes, cell(row))));
  const head = h("tr", "", columns.map(([title, , classes = ""]) => h("th", classes, title)));
  const onclick = ({ currentTarget }: Event) => {
    opened.set(titlesOf(columns), shown.length + PAGE);
    const own = (currentTarget as HTMLElement).closest(".listing");
    if (own) show(own, [...table(columns, rows, empty, listing).childNodes]);
  };
  const more = shown.length < rows.length ? h("button", { type: "button", className: "link", onclick }, "Show more") : rest;
  return h("div", "listing",
    h("div", "scroll", h("table", "", h("thead", "", head), h("tbody", "", shown.map(line)))),
    total > shown.length && h("p", "note", `These are the first ${count(shown.length)}${total < Infinity ? ` of ${count(total)}` : ""}. `, more),
  );
}
