import { url } from "./api.js";
import { h, show } from "./dom.js";
import { age, count, since } from "./format.js";
import type { AI, Cluster } from "./types.js";
import type { View } from "./visit.js";
import { badge, card, link, table } from "./widgets.js";

const REFRESH_MS = 2000;
const SHOWN_LOANS = 200;

export const servers: View = (root, visit) => {
  visit.poll(REFRESH_MS, async () => {
    const [c, ai] = await Promise.all([visit.api.get<Cluster>("api/cluster", visit.signal), visit.api.get<AI>("api/ai", visit.signal)]);
    const regions = new Map(Object.entries(c.regions ?? {}));
    const loans = c.loans ?? [];
    show(root,
      card("Servers", badge(`NATS ${c.nats}`, c.nats === "down" ? "bad" : "plain"),
        c.problems?.map((problem) => h("p", "problem", problem)),
        table([
          ["Name", (s) => h("span", "badges", s.name, s.instance === c.instance && badge("this one"), s.instance === c.service && badge("match service", "good")), "text"],
          ["Roles", (s) => s.roles.join(", "), "wrap"],
          ["Region", (s) => regions.get(s.name), "wide text"],
          ["Address", (s) => s.url, "wide text"],
          ["Up", (s) => since(s.started), "number wide"],
          ["Players", (s) => count(s.players), "number"],
          ["Tickets", (s) => count(s.tickets), "number wide"],
          ["Lent", (s) => count(s.lent), "number wide"],
          ["Matches", (s) => count(s.matches), "number wide"],
        ], c.servers ?? [], "No server has been heard of."),
      ),
      card("Queues", false, table([
        ["Activity", (q) => q.activity, "text"],
        ["Region", (q) => q.region, "wide text"],
        ["Rule", (q) => (q.rule ? link(url`#/modules/${q.rule}`, q.rule) : badge("none", "warn")), "wide"],
        ["Tickets", (q) => count(q.tickets), "number"],
        ["Players", (q) => count(q.players), "number"],
        ["Oldest", (q) => age(q.oldest_seconds), "number"],
      ], c.queues ?? [], "Nobody waits for a match.")),
      card("Players away in matches", h("span", "muted", loans.length > SHOWN_LOANS && `the first ${SHOWN_LOANS} of ${loans.length}`), table([
        ["Player", (l) => link(url`#/players/${l.player}`, l.name), "text"],
        ["Activity", (l) => l.activity, "text"],
        ["Mirror", (l) => l.mirror, "wide text"],
        ["State", (l) => (l.arrived ? badge("playing", "good") : badge("on the way"))],
        ["For", (l) => since(l.since), "number wide"],
      ], loans.slice(0, SHOWN_LOANS), "Nobody is away.")),
      card("AI servers", false, table([
        ["Name", (s) => s.name, "text"],
        ["Maps", (s) => s.maps?.join(", ") ?? "all", "text"],
        ["Modules", (s) => [s.modules?.map(({ module }) => module).join(", "), Object.entries(s.refused ?? {}).map(([name, why]) => h("div", "bad", `${name}: ${why}`))], "text"],
      ], ai.servers ?? [], "None is connected, so this server runs its own NPCs.")),
    );
  });
};
