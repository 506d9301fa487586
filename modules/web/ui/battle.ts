import type { App } from "../app.js";
import { button, empty, h } from "../dom.js";
import { BattleCancel, BattleFailed, BattleJoin, BattleOver, capital, inWords, type Score } from "../game.js";

const WAITS: Partial<Record<string, string>> = { requested: "Signing up…", matching: "Looking for opponents…", matched: "A match is found!" };

export function addBattle(app: App): void {
  const { client } = app;
  let status = "idle";
  let lastResult = "";
  const score = () => app.self?.json("battle") as Score | undefined;
  const cancel = () => app.send(BattleCancel);

  const body = app.show(h("div", "stack"), () => ({ wait: WAITS[status], fighting: score() !== undefined, lastResult }), ({ wait, fighting }) => [
    empty("Red against blue, with players of any realm. Each kill is a point, and both teams earn gold. A party's leader signs up for all."),
    lastResult !== "" && h("p", "entry", `Last battle: ${lastResult}`),
    h("div", "row end", fighting ? button("Desert", cancel, "danger") : wait ? button("Leave the queue", cancel) : button("Join the queue", () => {
      app.send(BattleJoin);
      panel.close();
    }, "primary")),
  ]);
  const panel = app.panels.add("Battle", { icon: "battle", key: "B" }, body);

  const queue = app.show(h("section", { className: "banner card", ariaLabel: "Queue" }), () => WAITS[status], (wait) => wait ? [
    h("i", "spinner"), h("span", "", wait), status !== "matched" && button("Cancel", cancel),
  ] : []);
  const board = app.show(h("section", { className: "score card", ariaLabel: "Score" }), () => ({ s: score(), team: app.self?.text("team") }), ({ s, team }) => {
    if (!s) return [];
    const side = (name: "red" | "blue") => h("div", name, h("b", "", String(s[name])), h("small", "", name === team ? `${name} (you)` : name));
    const clock = `${Math.floor(s.seconds_left / 60)}:${String(s.seconds_left % 60).padStart(2, "0")}`;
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
  client.onMessage(BattleFailed, ({ reason }) => app.toast(capital(reason), "bad"));
  client.onMessage(BattleOver, ({ winner = "draw", team, red, blue, reward }) => {
    lastResult = `${verdict(winner, team)}, ${red} : ${blue}.${inWords(reward) && ` You get ${inWords(reward)}.`}`;
    app.toast(lastResult, winner === team ? "good" : "");
  });
}

const verdict = (winner: string, team: string | undefined) => (winner === "draw" ? "Draw" : winner === team ? "Victory" : "Defeat");
