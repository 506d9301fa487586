import type { App } from "../app.js";
import { button, empty, h, type Child } from "../dom.js";
import {
  inWords, listOf, QuestAbandon, QuestAccept, QuestAccepted, QuestDone, QuestHandIn, Talk, Talked, TALK_RANGE,
  type Dialog, type Objective, type Quest,
} from "../game.js";
import { goodsList } from "./goods.js";

const VERBS: Partial<Record<string, string>> = { talk: "Talk to", kill: "Defeat", collect: "Collect", reach: "Reach" };
const MAX_TRACKED = 4;

export function addQuests(app: App): void {
  const active = () => listOf(app.self, "quests") as Quest[];
  const log = app.show(h("div", "stack"), active, (quests) => quests.length === 0
    ? [empty("You have no quests. A villager with a ! above their head has one for you.")]
    : quests.map((quest) => card(quest, button("Abandon", () => app.send(QuestAbandon, { quest: quest.id })))));
  app.panels.add("Quests", { icon: "quests", key: "J", badge: () => active().filter(({ ready }) => ready).length }, log);

  const tracker = h("section", { className: "tracker card", ariaLabel: "Tracked quests" });
  app.root.append(app.show(tracker, active, (quests) => quests.slice(0, MAX_TRACKED).map((quest) => h("div", "", h("strong", "", quest.title), steps(quest)))));
  addDialog(app);
}

function addDialog(app: App): void {
  const { client } = app;
  let dialog: Dialog | undefined;
  /** What the villager said on a hand-in, which stands in place of their greeting. */
  let thanks: string | undefined;
  const body = app.show(h("div", "stack"), () => dialog, (d) => d ? [
    h("h3", "speaker", d.name),
    Boolean(d.text) && h("p", "speech", d.text),
    ...(d.active ?? []).map((quest) => card(quest, quest.ready && button("Hand in", () => app.send(QuestHandIn, { quest: quest.id }), "primary"))),
    ...(d.offers ?? []).map((quest) => card(quest, button("Accept", () => app.send(QuestAccept, { quest: quest.id }), "primary"))),
  ] : []);
  const panel = app.panels.add("Conversation", undefined, body);

  client.onMessage(Talked, (answer) => {
    dialog = { ...answer, text: thanks ?? answer.text };
    thanks = undefined;
    panel.open();
    app.refresh();
  });
  client.onMessage(QuestAccepted, ({ title }) => {
    app.toast(`New quest: ${title}`);
    panel.close();
  });
  client.onMessage(QuestDone, ({ title, text, reward }) => {
    app.toast(`Quest complete: ${title}.${inWords(reward) && ` You get ${inWords(reward)}.`}`, "good");
    thanks = text;
    if (dialog) app.send(Talk, { entity: dialog.entity });
  });
  const inRange = () => {
    const [here, there] = [app.self?.pose(), app.world.entities.get(dialog?.entity ?? 0)?.pose()];
    return here && there && Math.hypot(here.x - there.x, here.y - there.y) <= TALK_RANGE;
  };
  app.watch(inRange, (near) => near || panel.close());
}

function card(quest: Quest, action: Child): HTMLElement {
  const tag = quest.repeat === "daily" ? "Daily" : quest.repeat ? "Repeatable" : quest.choice && "Choose one";
  return h("article", { className: "entry", ariaLabel: quest.title },
    h("div", "row", h("strong", "grow", quest.title), Boolean(tag) && h("small", "tag", tag)),
    Boolean(quest.text) && h("p", "muted", quest.text),
    steps(quest),
    h("div", "row", h("div", "grow", goodsList(quest.reward)), action),
  );
}

function steps(quest: Quest): HTMLElement {
  const step = ({ kind, target, have, need }: Objective) =>
    h("li", have >= need ? "done" : "", h("span", "grow", `${VERBS[kind] ?? kind} ${target}`), need > 1 && `${Math.min(have, need)} / ${need}`);
  return h("ul", "steps", ...(quest.objectives ?? []).map(step), quest.ready && h("li", "next", `Return to ${quest.hand_in}`));
}
