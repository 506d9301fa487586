// The small map in the corner, and the panel that lists where one can go and who is near.
import type { Entity, Zone } from "@hotbay/client";
import type { App } from "../app.js";
import type { Controls } from "../controls.js";
import { button, empty, h } from "../dom.js";
import { centre, type Area, type Land } from "../draw/land.js";
import { isGate } from "../draw/plates.js";
import { Scenery } from "../draw/scenery.js";
import { newPen, oval } from "../draw/shapes.js";
import type { Stage } from "../draw/stage.js";
import { capital, isEnemy, isVillager, nameOf } from "../game.js";
import { Player } from "../messages/index.js";
import { icon } from "./icons.js";

/** The small map's size in cells, and its pixels for one. */
const [COLUMNS, ROWS, SCALE] = [56, 40, 6];
const REDRAW_MS = 250;
const MAX_LISTED = 24;
const DESTINATIONS = ["giver", "shop", "warp", "dungeon", "exit", "base", "place", "plaza", "floor"];

export function addAtlas(app: App, stage: Stage, controls: Controls): void {
  const read = () => {
    const at = app.self?.pose();
    return { scene: app.world.place?.map || app.world.place?.scene, phase: Player.phase(app.me), x: Math.floor(at?.x ?? 0), y: Math.floor(at?.y ?? 0) };
  };
  const caption = app.show(h("div", "row"), read, ({ scene = "", phase, x, y }) => [
    (phase === "day" || phase === "night") && h("span", { className: phase, title: capital(phase) }, icon(phase)),
    h("strong", "grow clip", capital(scene)),
    h("span", { className: "muted", title: "Position" }, `${x}, ${y}`),
  ]);
  app.root.append(h("section", { className: "whereabouts card", ariaLabel: "Whereabouts" }, minimap(app, stage, controls), caption));

  const places = app.show(h("div", "row wrap"), () => destinations(stage.land), (zones) => zones.length === 0 ? [empty("This map names no places.")] : zones.map((zone) =>
    button(capital(zone.name), () => {
      controls.walkTo(centre(zone));
      panel.close();
    }, "chip", `Walk to ${zone.name}`),
  ));
  const others = () => [...app.world.entities.values()].filter((e) => e !== app.self && e.kind !== "object").slice(0, MAX_LISTED);
  const near = app.show(h("div", "row wrap"), () => others().map((e) => [String(e.id), nameOf(e)]), () => others().length === 0 ? [empty("Nobody is near.")] : others().map((e) =>
    button(nameOf(e), () => {
      // After an outage the same ID is another object.
      controls.engage(app.world.entities.get(e.id) ?? e);
      panel.close();
    }, `chip ${app.self && isEnemy(app.self, e) ? "danger" : ""}`),
  ));
  const panel = app.panels.add("Places", { icon: "map", key: "M" },
    h("h3", "", "Walk to"), places, h("h3", "", "In sight"), near,
  );
}

function destinations(land: Land | undefined): Zone[] {
  const named = DESTINATIONS.flatMap((kind) => land?.map.zones.filter((zone) => zone.kind === kind && zone.name) ?? []).slice(0, MAX_LISTED);
  return named.filter((zone, i) => named.findIndex(({ name }) => name === zone.name) === i);
}

function dotColour(self: Entity, e: Entity): string {
  return e === self ? "#ffffff" : isEnemy(self, e) ? "#ff6b5a" : isVillager(e) ? "#f4c463" : "#7cc4ff";
}

function minimap(app: App, stage: Stage, controls: Controls): HTMLCanvasElement {
  const g = newPen(COLUMNS * SCALE, ROWS * SCALE);
  const canvas = Object.assign(g.canvas, { ariaLabel: "The map. Click to walk." });
  let scenery: Scenery | undefined;
  let view: Area = { x: 0, y: 0, width: COLUMNS, height: ROWS };
  // A map that fits is centred, and a larger one scrolls with the player.
  const start = (at: number, shown: number, size: number) => Math.round(size <= shown ? (size - shown) / 2 : Math.min(Math.max(at - shown / 2, 0), size - shown));

  app.world.on("cell", (cell) => scenery?.forget(cell));
  app.every(REDRAW_MS, () => {
    const [{ land }, { self }] = [stage, app];
    if (!land || !self || document.hidden) return;
    if (scenery?.land !== land) scenery = new Scenery(land, SCALE);
    view = { ...view, x: start(self.pose().x, COLUMNS, land.map.width), y: start(self.pose().y, ROWS, land.map.height) };
    g.setTransform(SCALE, 0, 0, SCALE, -view.x * SCALE, -view.y * SCALE);
    scenery.draw(g, view);
    const dot = (colour: string, { x, y }: { x: number; y: number }, radius: number) => {
      oval(g, "#13202b", x, y, radius + 0.35);
      oval(g, colour, x, y, radius);
    };
    for (const zone of land.zonesIn(view)) if (isGate(zone) || zone.kind === "dungeon") dot("#8fe6ff", centre(zone), 1);
    for (const e of [...app.world.entities.values(), self]) if (e.kind !== "object") dot(dotColour(self, e), e.pose(), e === self ? 1 : 0.7);
  });
  canvas.addEventListener("pointerdown", ({ offsetX, offsetY }) => {
    controls.walkTo({ x: view.x + (offsetX / canvas.clientWidth) * COLUMNS, y: view.y + (offsetY / canvas.clientHeight) * ROWS });
  });
  return canvas;
}
