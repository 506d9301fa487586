const SVG = "http://www.w3.org/2000/svg";

// Each is one path, stroked on a grid of 24.
const PATHS = {
  map: "M3 6l6-2 6 2 6-2v14l-6 2-6-2-6 2zM9 4v14M15 6v14",
  quests: "M7 3h11a2 2 0 0 1 2 2v14a2 2 0 0 1-2 2H7a3 3 0 0 1-3-3V6a3 3 0 0 1 3-3zM9 8h7M9 12h7M9 16h4",
  bag: "M6 8h12l2 12H4zM9 11V7a3 3 0 0 1 6 0v4",
  mail: "M3 6h18v13H3zM3 7l9 7 9-7",
  party: "M9 5a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM3 20a6 6 0 0 1 12 0M16 5a3 3 0 0 1 0 6M18 15a6 6 0 0 1 3 5",
  guild: "M6 3h12v18l-6-4-6 4zM12 7l2.5 3-2.5 3-2.5-3z",
  auction: "M13 3l7 7-3 3-7-7zM13.5 9.5L4 19M12 21h9",
  ranking: "M7 4h10v5a5 5 0 0 1-10 0zM7 6H4a3.5 3.5 0 0 0 3.5 4.5M17 6h3a3.5 3.5 0 0 1-3.5 4.5M12 14v6M8 20h8",
  battle: "M5 21V3M5 4h14l-3 4.5 3 4.5H5",
  account: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM5 21a7 7 0 0 1 14 0",
  exit: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  code: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  talk: "M4 5h16v11h-9l-4 4v-4H4z",
  day: "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.5 1.5M17.5 17.5L19 19M5 19l1.5-1.5M17.5 6.5L19 5",
  night: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  gold: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 8l3 4-3 4-3-4z",
  potion: "M9 3h6M10 3v6l-4.5 8a2.6 2.6 0 0 0 2.3 4h8.4a2.6 2.6 0 0 0 2.3-4L14 9V3M7 15h10",
  sword: "M20 4v4L10 17l-3-3 9-10zM5 12l7 7M8 16l-4 4",
  shield: "M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6zM12 3v18",
  torch: "M12 2c3 3 4 4.5 4 6.5a4 4 0 0 1-8 0C8 6.5 11 5 12 2zM9 13h6l-2 9h-2z",
  pelt: "M9 3h6l1 3 4-1-2 6 2 7-5-1-3 4-3-4-5 1 2-7-2-6 4 1z",
  tusk: "M4 15c8 1 13-3 15-12 3 11-3 19-13 18z",
  essence: "M12 2l2.5 7.5L22 12l-7.5 2.5L12 22l-2.5-7.5L2 12l7.5-2.5z",
  item: "M4 7l8-4 8 4v10l-8 4-8-4zM4 7l8 4 8-4M12 11v10",
};

export type IconName = keyof typeof PATHS;

const GOODS: string[] = ["gold", "potion", "sword", "shield", "torch", "pelt", "tusk", "essence"] satisfies IconName[];

export function icon(name: IconName, className = ""): SVGElement {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", `icon ${className}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

/** An item's icon in its colour, or a box for an item that the page does not know. */
export function itemIcon(item: string): SVGElement {
  const name = GOODS.includes(item) ? (item as IconName) : "item";
  return icon(name, `ware ware-${name}`);
}
