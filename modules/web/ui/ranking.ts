import type { App } from "../app.js";
import { control, empty, h } from "../dom.js";
import { RankingAsk, type Ranking, type Standing } from "../messages/index.js";

const REFRESH_MS = 3000;

export function addRanking(app: App): void {
  let lastWeek = false;
  let ranking: Ranking | undefined;
  let problem = "";
  // It asks again and again, so a refusal is shown in the panel and not as a toast.
  const ask = async () => {
    const asked = lastWeek;
    try {
      const answer = await app.client.request(RankingAsk, { lastWeek });
      if (asked === lastWeek) [ranking, problem] = [answer, ""];
    } catch {
      problem = "The ranking cannot be shown just now.";
    }
    app.refresh();
  };
  const tab = (label: string, last: boolean) => control({ ariaPressed: String(last === lastWeek) }, () => {
    [lastWeek, ranking] = [last, undefined];
    return ask();
  }, label);
  const row = ({ rank, player, name, points }: Standing, prize = 0) => h("li", player === app.self?.player ? "row own" : "row",
    h("b", "rank", String(rank)), h("bdi", "grow clip", name), prize > 0 && h("small", "tag", `${prize} gold`), h("span", "points", String(points)),
  );
  const board = ({ week, top, near, players, prizes }: Ranking) => {
    const below = near.filter(({ rank }) => rank > top.length);
    return [
      h("p", "muted", `The week of ${week}. Each monster is a point, and the prizes come by mail on Monday.`),
      top.length === 0 ? empty("Nobody has points.") : h("ol", "standings", ...top.map((s) => row(s, prizes[s.rank - 1]))),
      below.length > 0 && h("h3", "", `Around you, of ${players}`),
      below.length > 0 && h("ol", "standings", ...below.map((s) => row(s, prizes[s.rank - 1]))),
    ];
  };
  const tabs = app.show(h("div", "tabs"), () => lastWeek, () => [tab("This week", false), tab("Last week", true)]);
  const body = app.show(h("div", "stack"), () => ({ ranking, problem }), (state) =>
    state.problem ? [h("p", "problem", state.problem)] : state.ranking ? board(state.ranking) : [],
  );
  const panel = app.panels.add("Ranking", { icon: "ranking", key: "R" }, app.atHome("The ranking is shown when you are back from the battle.", tabs, body));
  const isShown = () => panel.isOpen && !app.away;
  app.watch(isShown, (open) => open && void ask());
  app.every(REFRESH_MS, () => isShown() && void ask());
}
