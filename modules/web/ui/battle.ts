import type { App } from "../app.js";
import { button, empty, h } from "../dom.js";
import { inWords } from "../game.js";
import { BattleCancel, BattleJoin, BattleOver, Fighter, Player, Score } from "../messages/index.js";

const WAITS: Partial<Record<string, string>> = { requested: "Signing up…", matching: "Looking for opponents…", matched: "A match is found!" };

export function addBattle(app: App): void {
  const { client } = app;
  let status = "idle";
  let lastResult = "";
  const score = () => Player.battle(app.me);
  const cancel = () => app.request(BattleCancel, {});
  const desert = async () => (await app.confirm("Desert the battle? You will get no reward.", "Desert")) && cancel();
  const join = async () => (await app.request(BattleJoin, {})) && panel.close();

  const body = app.show(h("div", "stack"), () => ({ wait: WAITS[status], fighting: score().goal > 0, lastResult }), ({ wait, fighting }) => [
    empty("Red against blue, with players of any realm. Each kill is a point, and both teams earn gold. A party's leader signs up for all."),
    lastResult !== "" && h("p", "entry", `Last battle: ${lastResult}`),
    h("div", "row end", fighting ? button("Desert", desert, "danger") : wait ? button("Leave the queue", cancel) : button("Join the queue", join, "primary")),
  ]);
  const panel = app.panels.add("Battle", { icon: "battle", key: "B" }, body);

  const queue = app.show(h("section", { className: "banner card", ariaLabel: "Queue" }), () => WAITS[status], (wait) => wait ? [
    h("i", "spinner"), h("span", "", wait), status !== "matched" && button("Cancel", cancel),
  ] : []);
  const board = app.show(h("section", { className: "score card", ariaLabel: "Score" }), () => ({ s: score(), team: Fighter.team(app.me) }), ({ s, team }) => {
    if (s.goal === 0) return [];
    const side = (name: "red" | "blue") => h("div", name, h("b", "", String(s[name])), h("small", "", name === team ? `${name} (you)` : name));
    const clock = `${Math.floor(s.secondsLeft / 60)}:${String(s.secondsLeft % 60).padStart(2, "0")}`;
    const middle = s.winner ? verdict(s.winner, team) : clock;
    return [side("red"), h("div", "", h("strong", "", middle), h("small", "", `first to ${s.goal}`)), side("blue")];
  });
  app.notices.prepend(board, queue);

  client.on("status", (news) => {
    status = news.status;
    if (news.code && news.code !== "cancelled") app.toast(`There is no match: ${news.code.replaceAll("_", " ")}.`, "bad");
  });
  // A new session tells its status only when that changes.
  client.on("travelling", () => (status = "idle"));
  client.onMessage(BattleOver, ({ score: last, team, reward }) => {
    const { winner, red, blue } = Score.create(last);
    lastResult = `${verdict(winner, team)}, ${red} : ${blue}.${inWords(reward) && ` You get ${inWords(reward)}.`}`;
    app.toast(lastResult, winner === team ? "good" : "");
  });
}

const verdict = (winner: string, team: string) => (winner === "draw" ? "Draw" : winner === team ? "Victory" : "Defeat");
