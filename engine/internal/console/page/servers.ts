import { url } from "./api.js";
import { h, show, type Child } from "./dom.js";
import { age, count, since } from "./format.js";
import { table } from "./table.js";
import type { AI, Cluster, Loan, Server } from "./types.js";
import type { View } from "./visit.js";
import { badge, card, link, note } from "./widgets.js";

const REFRESH_MS = 2000;

export const servers: View = (root, visit) => {
  visit.poll(REFRESH_MS, async () => {
    const [c, ai] = await Promise.all([visit.api.get<Cluster>("api/cluster", visit.signal), visit.api.get<AI>("api/ai", visit.signal)]);
    const regions = new Map(Object.entries(c.regions ?? {}));
    const all: Server[] = [...(c.down ?? []), ...(c.servers ?? [])];
    const figure = (key: "players" | "tickets" | "lent" | "matches") => (s: Server) => (s.last_heard ? "" : count(s[key]));
    show(root,
      card("Servers", badge(`NATS ${c.nats}`, c.nats === "down" ? "bad" : "plain"),
        c.problems?.map((problem) => h("p", "problem", problem)),
        table([
          ["Name", (s) => h("span", "badges", s.name, s.node && `(${s.node})`, s.instance === c.instance && badge("this one"), s.instance === c.service && badge("match service", "good")), "text"],
          ["State", (s) => (s.last_heard ? [badge("down", "bad"), ` for ${since(s.last_heard)}`] : [badge("up", "good"), ` for ${since(s.started)}`]), "wrap"],
          ["Roles", (s) => s.roles.join(", "), "wrap"],
          ["Region", (s) => regions.get(s.name), "wide text"],
          ["Address", (s) => s.url, "wide text"],
          ["Players", figure("players"), "number"],
          ["Tickets", figure("tickets"), "number wide"],
          ["Lent", figure("lent"), "number wide"],
          ["Matches", figure("matches"), "number wide"],
        ], all, "No server has been heard of."),
      ),
      card("Queues", false, table([
        ["Activity", (q) => q.activity, "text"],
        ["Region", (q) => q.region, "wide text"],
        ["Rule", (q) => (q.rule ? link(url`#/modules/${q.rule}`, q.rule) : badge("none", "warn")), "wide"],
        ["Tickets", (q) => count(q.tickets), "number"],
        ["Players", (q) => count(q.players), "number"],
        ["Oldest", (q) => age(q.oldest_seconds), "number"],
      ], c.queues ?? [], "Nobody waits for a match.")),
      card("Players away in matches", false, table([
        ["Player", (l) => link(url`#/players/${l.player}`, l.name), "text"],
        ["Activity", (l) => l.activity, "text"],
        ["Mirror", (l) => l.mirror, "wide text"],
        ["State", (l) => loanState(l, c)],
        ["For", (l) => since(l.since), "number wide"],
      ], c.loans ?? [], "None of this server's own players is away."), otherLoans(c)),
      aiServers(ai),
    );
  });
};

function aiServers({ servers, down }: AI): Child {
  const all = [...down.map((s) => ({ ...s, modules: [], refused: {} })), ...(servers ?? []).map((s) => ({ ...s, since: "" }))];
  const refusals = (refused: Record<string, string> = {}) => Object.entries(refused).map(([name, why]) => h("div", "bad", `${name}: ${why}`));
  return card("AI servers", false, table([
    ["Name", (s) => s.name, "text"],
    ["State", (s) => (s.since ? [badge("down", "bad"), ` for ${since(s.since)}`] : badge("up", "good")), "wrap"],
    ["Maps", (s) => s.maps?.join(", ") ?? "all", "text"],
    ["Modules", (s) => [s.modules?.map(({ module }) => module).join(", "), refusals(s.refused)], "text"],
  ], all, "None is connected, so this server runs its own NPCs."));
}

function loanState({ mirror, arrived }: Loan, { servers }: Cluster): Child {
  if (!servers?.some((s) => s.name === mirror)) return badge("mirror is down", "bad");
  return arrived ? badge("playing", "good") : badge("on the way");
}

/** A loan is known only to its realm, and the other servers know how many there are. */
function otherLoans({ servers, instance }: Cluster): Child {
  const own = servers?.find((s) => s.instance === instance)?.name;
  const lenders = (servers ?? []).filter((s) => s.lent > 0 && s.name !== own);
  return lenders.map((s) => note(`Away from ${s.name}: ${count(s.lent)}. That realm's console lists them.`));
}
