import type { App } from "../app.js";
import { button, empty, h, type Child } from "../dom.js";
import { inWords, sorted, TALK_RANGE } from "../game.js";
import { Player, QuestAbandon, QuestAccept, QuestHandIn, Talk, type Dialog, type Objective, type Quest } from "../messages/index.js";
import { goodsList } from "./goods.js";

const VERBS: Partial<Record<string, string>> = { talk: "Talk to", kill: "Defeat", collect: "Collect", reach: "Reach" };
const MAX_TRACKED = 4;

export function addQuests(app: App): void {
  const active = () => sorted(Player.quests(app.me)).map(([, quest]) => quest);
  const abandon = async ({ id, title }: Quest) =>
    (await app.confirm(`Abandon ${title}? Its progress will be lost.`, "Abandon")) && app.request(QuestAbandon, { quest: id });
  const log = app.show(h("div", "stack"), active, (quests) => quests.length === 0
    ? [empty("You have no quests. A villager with a ! above their head has one for you.")]
    : quests.map((quest) => card(quest, button("Abandon", () => abandon(quest)))));
  app.panels.add("Quests", { icon: "quests", key: "J", badge: () => active().filter(({ ready }) => ready).length }, app.atHome("Your quests wait at home.", log));

  const tracker = h("section", { className: "tracker card", ariaLabel: "Tracked quests" });
  app.root.append(app.show(tracker, active, (quests) => quests.slice(0, MAX_TRACKED).map((quest) => h("div", "", h("strong", "", quest.title), steps(quest)))));
  addDialog(app);
}

function addDialog(app: App): void {
  let dialog: Dialog | undefined;
  /** `thanks` stands in place of the villager's greeting. */
  const talk = async (entity: number, thanks = "") => {
    const answer = await app.request(Talk, { entity });
    if (!answer) return;
    dialog = { ...answer, text: thanks || answer.text };
    panel.open();
    app.refresh();
  };
  const accept = async ({ id, title }: Quest) => {
    if (!(await app.request(QuestAccept, { quest: id }))) return;
    app.toast(`New quest: ${title}`);
    panel.close();
  };
  const handIn = async ({ id, title }: Quest, villager: number) => {
    const done = await app.request(QuestHandIn, { quest: id });
    if (!done) return;
    const reward = inWords(done.quest?.reward);
    app.toast(`Quest complete: ${title}.${reward && ` You get ${reward}.`}`, "good");
    await talk(villager, done.thanks);
  };
  const body = app.show(h("div", "stack"), () => dialog, (d) => d ? [
    h("h3", "speaker", d.name),
    Boolean(d.text) && h("p", "speech", d.text),
    ...d.active.map((quest) => card(quest, quest.ready && button("Hand in", () => handIn(quest, d.entity), "primary"))),
    ...d.offers.map((quest) => card(quest, button("Accept", () => accept(quest), "primary"))),
  ] : []);
  const panel = app.panels.add("Conversation", undefined, body);
  app.talk = (villager) => void talk(villager);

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
  return h("ul", "steps", ...quest.objectives.map(step), quest.ready && h("li", "next", `Return to ${quest.handIn}`));
}
