import { url } from "./api.js";
import { h, show, type Child } from "./dom.js";
import { count, duration, position } from "./format.js";
import { drawTicks, GRAPH_TICKS } from "./graph.js";
import { MapView, titleOf } from "./map.js";
import { table } from "./table.js";
import type { Entity, Scene, Sighting, Terrain, Timing } from "./types.js";
import type { View } from "./visit.js";
import { alarm, badge, button, card, facts, link, note, posts, values } from "./widgets.js";

const LIST_MS = 2000;
const MAP_MS = 200;
const DETAIL_MS = 1000;

export const scenes: View = (root, visit) => {
  const { api, signal } = visit;
  const [tabs, list] = [h("div", "tabs"), h("div", "")];
  const [title, mapTabs, remark] = [h("span", ""), h("div", "tools"), h("div", "")];
  const [side, figures] = [h("div", "stack side"), h("span", "muted")];
  const graph = h("canvas", { className: "graph", role: "img", ariaLabel: "How long the latest ticks took" });
  const pick = (id: number) => {
    map.picked = id;
    map.draw();
    visit.refresh();
  };
  const map = new MapView(pick);
  const zones = h("input", { type: "checkbox", checked: true, onchange: () => (map.zones = zones.checked) });
  const zoom = (text: string, ariaLabel: string, factor: number) => h("button", { className: "repeats", ariaLabel, onclick: () => map.zoomBy(factor) }, text);
  const legend = h("div", "legend", ["player", "npc", "object"].map((kind) => h("span", kind, kind === "npc" ? "NPC" : kind)), h("label", "", zones, "zones"));
  const mapTools = h("div", "tools", mapTabs, legend, zoom("−", "Zoom out", 1 / 1.6), zoom("+", "Zoom in", 1.6));
  root.append(tabs, h("div", "split scene", card(title, mapTools, map.canvas, remark), side, card("Tick time", figures, graph)), card("All scenes", false, list));

  // `scene` is what the other polls ask about. Each drops an answer that comes after it has changed.
  let scene: Scene | undefined;
  let mapName = "";
  let drawn = "";
  let seen: Sighting | undefined;
  let ticks: number[] = [];
  let ticksSeen = 0;
  // A scene's store can be large and is read on its tick, so it is asked for only while it shows.
  let storeShown = false;
  const isCurrent = (name: string) => scene?.name === name;
  const chooseMap = (name: string) => {
    mapName = name;
    pick(0);
  };
  const storeCard = (own: Entity | undefined) => {
    const toggle = () => {
      storeShown = !storeShown;
      visit.refresh();
    };
    return card("Scene store", button(storeShown ? "Hide" : "Show", toggle, "link"), storeShown && own && [values(own), posts(own.posts)]);
  };
  window.addEventListener("resize", () => {
    map.draw();
    drawTicks(graph, ticks, scene?.period_ns ?? 0);
  }, { signal });

  visit.poll(LIST_MS, async () => {
    const all = await api.get<Scene[]>("api/scenes", signal);
    const wanted = visit.chosen || (scene?.name ?? [...all].sort((a, b) => b.players - a.players || b.entities - a.entities)[0]?.name);
    const last = scene?.name;
    scene = all.find(({ name }) => name === wanted);
    if (scene?.name !== last) {
      [mapName, seen, ticks, ticksSeen] = [scene?.maps[0] ?? "", undefined, [], 0];
      map.setTerrain(undefined);
      drawn = "";
      pick(0);
    }
    const shown = all.filter((s) => s === scene || !s.name.includes("#"));
    show(tabs, shown.map((s) => h("a", { href: url`#/scenes/${s.name}`, ariaCurrent: s === scene ? "true" : null }, s.name, h("small", "", s.players))));
    show(title, scene?.name ?? wanted ?? "No scene");
    const chooser = (name: string) => button(name, () => chooseMap(name), name === mapName ? "solid" : "");
    show(mapTabs, scene && scene.maps.length > 1 && scene.maps.map(chooser));
    map.canvas.hidden = mapTools.hidden = !mapName;
    if (!mapName) show(remark, note(scene ? "This scene has no map." : "This scene is not open."));
    show(figures, scene && `median ${duration(scene.tick_p50_ns)} · p99 ${duration(scene.tick_p99_ns)} · of ${duration(scene.period_ns)}`);
    show(list, sceneTable(all, scene));
  });

  visit.poll(MAP_MS, async () => {
    if (!scene) return;
    const [{ name }, asked] = [scene, mapName];
    const [terrain, sighting] = await Promise.all([
      asked && asked !== drawn ? api.find<Terrain>(url`api/scenes/${name}/maps/${asked}`, signal) : undefined,
      api.find<Sighting>(url`api/scenes/${name}/entities?map=${asked}`, signal),
    ]);
    if (!sighting || !isCurrent(name) || asked !== mapName) return;
    if (terrain) {
      drawn = asked;
      map.setTerrain(terrain);
    }
    if (!terrain && sighting.version !== seen?.version) drawn = "";
    const first = !seen;
    map.update((seen = sighting));
    if (asked) show(remark, sighting.more && note(`Only the first ${count(sighting.entities.length)} entities are drawn.`));
    if (first) visit.refresh();
  });

  visit.poll(DETAIL_MS, async () => {
    if (!scene) {
      show(side);
      drawTicks(graph, [], 0);
      return;
    }
    const [{ name, period_ns }, id] = [scene, map.picked];
    const [timing, entity] = await Promise.all([
      api.find<Timing>(url`api/scenes/${name}/timing?ticks=${ticksSeen}`, signal),
      id || storeShown ? api.find<Entity>(url`api/scenes/${name}/entities/${id}`, signal) : undefined,
    ]);
    if (!timing || !isCurrent(name) || id !== map.picked) return;
    [ticks, ticksSeen] = [[...ticks, ...(timing.tick_ns ?? [])].slice(-GRAPH_TICKS), timing.ticks];
    drawTicks(graph, ticks, period_ns);
    const close = button("Close", () => pick(0), "link");
    if (id) show(side, card(entity ? titleOf(entity) : `Entity ${id}`, close, entity ? about(entity, pick) : note("It has left the scene.")));
    else show(side, entityList(seen, pick), storeCard(entity));
  });
};

function sceneTable(all: Scene[], chosen: Scene | undefined): HTMLElement {
  return table<Scene>([
    ["Name", (s) => [link(url`#/scenes/${s.name}`, s.name), s.node && h("span", "muted", ` on ${s.node}`)]],
    ["Maps", (s) => s.maps.join(", "), "wide text"],
    ["Players", (s) => count(s.players), "number"],
    ["Entities", (s) => count(s.entities), "number"],
    ["Median tick", (s) => duration(s.tick_p50_ns), "number wide"],
    ["p99 tick", (s) => h("span", s.tick_p99_ns > s.period_ns ? "bad" : "", duration(s.tick_p99_ns)), "number"],
    ["Refused", (s) => count(s.refused), "number wide"],
    ["Faults", (s) => alarm(s.faults), "number wide"],
  ], all, "No scene is open.", { chosen: (s) => s === chosen });
}

function entityList(seen: Sighting | undefined, pick: (id: number) => void): HTMLElement {
  const { entities = [], more = false } = seen ?? {};
  const rows = table<Entity>([
    ["Name", (e) => button(titleOf(e), () => pick(e.id), "link"), "text"],
    ["Kind", (e) => e.kind],
    ["At", (e) => position(e.x, e.y), "number"],
  ], entities, "Nobody and nothing is here.", { total: more ? Infinity : entities.length, rest: "hotbay scene entities lists more." });
  return card("Entities", h("span", "muted", `${more ? "over " : ""}${count(entities.length)}`), h("div", "short", rows));
}

function about(e: Entity, pick: (id: number) => void): Child {
  const { ai } = e;
  const target = ai?.target;
  return [
    facts(
      ["Entity", `${e.kind} ${e.id}`],
      ["Type", e.type],
      ["Player", e.player !== undefined && link(url`#/players/${e.player}`, e.name ?? e.player)],
      ["Position", e.map && position(e.x, e.y)],
      ["Path", e.path?.map((point) => position(...point)).join(" → ")],
    ),
    ai && [
      h("h3", "", "AI"),
      facts(
        ["Behaviour", ai.behaviour],
        ["Status", badge(ai.status, ai.status === "running" ? "good" : ai.status === "undriven" ? "warn" : "plain")],
        ["State", ai.state],
        ["Target", target !== undefined && button(`entity ${target}`, () => pick(target), "link")],
        ["Group", ai.group],
        ["Home", position(...ai.home)],
        ["Runs in", ai.module && `${ai.module} (${ai.where ?? ""})`],
        ["Starts", `${ai.runs}, with ${ai.crashes} recent crashes`],
      ),
      ai.notes && [h("h3", "", "AI notes"), values({ attributes: ai.notes })],
    ],
    h("h3", "", "Attributes"),
    values(e),
    posts(e.posts),
  ];
}
