import { url } from "./api.js";
import { h, show, type Child } from "./dom.js";
import { count, since } from "./format.js";
import { table } from "./table.js";
import type { RealmNode } from "./types.js";
import type { View, Visit } from "./visit.js";
import { badge, button, card, field, link, note, select, type Tone } from "./widgets.js";

const REFRESH_MS = 2000;
const TONES: Record<string, Tone> = { up: "good", down: "bad" };

export const nodes: View = (root, visit) => {
  visit.poll(REFRESH_MS, async () => {
    const all = await visit.api.get<RealmNode[]>("api/nodes", visit.signal);
    const operable = visit.may("realm") && all.length > 1;
    show(root, card("Nodes", operable && button("Move a scene", () => moveScene(visit, all)), table<RealmNode>([
      ["Name", (n) => h("span", "badges", n.name, n.self && badge("this one"), n.leads && all.length > 1 && badge("leader")), "text"],
      ["State", (n) => [badge(n.state, TONES[n.state] ?? "warn"), n.last_heard && h("div", "muted", `for ${since(n.last_heard)}`)]],
      ["Players", (n) => count(n.players), "number"],
      ["Scenes", scenesOf, "text"],
      ["Release", (n) => n.release, "wide"],
      ["Address", (n) => n.url, "wide text"],
      ["", (n) => operable && drainButton(visit, n), "number"],
    ], all, ""), all.length === 1 && note("The realm runs on this server alone.")));
  });
};

function scenesOf({ scenes }: RealmNode): Child {
  const permanent = scenes.filter((name) => !name.includes("#"));
  const others = scenes.length - permanent.length;
  return [permanent.map((name, i) => [i > 0 && ", ", link(url`#/scenes/${name}`, name)]), others > 0 && h("div", "muted", `instances: ${count(others)}`)];
}

function drainButton(visit: Visit, { name, state }: RealmNode): Child {
  const order = (verb: string, method: "POST" | "DELETE", text: string, outcome: string) => {
    const act = async () => {
      await visit.api.change(method, url`api/nodes/${name}/drain`);
      return `Node ${name} ${outcome}.`;
    };
    return button(verb, () => visit.ask({ title: `${verb} node ${name}?`, body: note(text), verb, act }), "link");
  };
  if (state === "up") return order("Drain", "POST", "Its scenes and players move to the other nodes, and stay connected.", "is drained");
  return state.startsWith("drain") && order("Resume", "DELETE", "It will take scenes and players again.", "takes scenes again");
}

function moveScene(visit: Visit, all: RealmNode[]): Promise<void> {
  const choice = (names: string[]) => select(Object.fromEntries(names.map((name) => [name, name])));
  const scene = choice(all.flatMap((n) => n.scenes).sort());
  const node = choice(all.filter((n) => n.state === "up").map((n) => n.name));
  const act = async () => {
    await visit.api.change("POST", url`api/scenes/${scene.value}/move`, { node: node.value });
    return `${scene.value} runs on node ${node.value}.`;
  };
  const body = [note("It moves with its NPCs, timers and players."), field("Scene", scene), field("To node", node)];
  return visit.ask({ title: "Move a scene", body, verb: "Move", act });
}
