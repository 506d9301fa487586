import { account } from "./account.js";
import { url } from "./api.js";
import { setAttribute } from "./attributes.js";
import { h, show, type Child } from "./dom.js";
import { count, dateTime, position, since } from "./format.js";
import { history, timers } from "./history.js";
import { rowsWanted, table, type Column } from "./table.js";
import type { Ban, Player, PlayerDetail } from "./types.js";
import type { View, Visit } from "./visit.js";
import { badge, button, card, facts, field, link, note, posts, searchBox, values } from "./widgets.js";

const REFRESH_MS = 2000;
/** Bans are read from the database, so they are asked for less often. */
const BANS_MS = 15_000;
const MAX_PLAYERS = 1000;
const REASON_LENGTH = 500;

const PLAYERS: readonly Column<Player>[] = [
  ["Name", (p) => link(url`#/players/${p.id}`, p.name), "text"],
  ["ID", (p) => p.id, "wide spare"],
  ["State", badges],
  ["Where", whereabouts, "text"],
  ["Address", (p) => p.address, "wide spare"],
];

export const players: View = (root, visit) => {
  const { api, signal } = visit;
  const [title, list, bans, detail] = [h("span", ""), h("div", ""), h("div", ""), h("div", "detail")];
  const search = searchBox("Find by name or ID", () => visit.refresh());
  const add = visit.may("players") && button("Ban an address", () => banAddress(visit, ""));
  root.append(h("div", "split", h("div", "stack", card(title, search, list), card("Bans", add, bans)), detail));

  visit.poll(REFRESH_MS, async () => {
    const [wanted, limit] = [search.value.trim(), Math.min(MAX_PLAYERS, rowsWanted(PLAYERS))];
    const { online, players: found } = await api.get<{ online: number; players: Player[] }>(url`api/players?search=${wanted}&limit=${limit}`, signal);
    const matches = found.length < limit ? found.length : Infinity;
    show(title, wanted ? "Found" : `Online (${count(online)})`);
    show(list, table(PLAYERS, found, wanted ? "No name starts with that." : "Nobody is online. A search also finds those who are not.", {
      chosen: (p) => String(p.id) === visit.chosen, total: wanted ? matches : online, rest: "A search finds the others.",
    }));
  });

  visit.poll(REFRESH_MS, async () => {
    const { chosen } = visit;
    const p = chosen ? await api.find<PlayerDetail>(url`api/players/${chosen}`, signal) : undefined;
    const records = p && !p.realm && (await Promise.all([account(visit, p), history(visit, p, visit.may("economy"))]));
    const body = p ? [about(visit, p), records] : note("This realm has no such player.");
    show(detail, chosen !== "" && card(p?.name ?? chosen, link("#/players", "Close"), body));
  });

  visit.poll(BANS_MS, async () => {
    show(bans, table<Ban>([
      ["Who", banned, "text"],
      ["Until", (b) => (b.until ? dateTime(b.until) : "for ever")],
      ["Reason", (b) => b.reason, "wide text"],
      ["", (b) => visit.may("players") && button("Unban", () => unban(visit, b), "link"), "number"],
    ], await api.get<Ban[]>("api/bans", signal), "Nobody is banned."));
  });
};

const banned = (b: Ban) => b.address ?? b.players?.join(", ") ?? `account ${b.account ?? 0}`;

function badges(p: Player): Child {
  const presence = p.online ? badge("online", "good") : badge("offline");
  return h("span", "badges", p.away ? badge("in a match", "good") : presence, p.guest && badge("guest"), p.realm && badge(`from ${p.realm}`), p.banned && badge("banned", "bad"));
}

function whereabouts({ away, scene, node }: Player): Child {
  if (away) return `${away.activity} on ${away.mirror}, for ${since(away.since)}`;
  return [scene && link(url`#/scenes/${scene}`, scene), node && h("span", "muted", ` on ${node}`)];
}

function about(visit: Visit, p: PlayerDetail): Child {
  const { address } = p;
  const own = visit.may("economy") && !p.realm;
  return [
    h("div", "actions",
      h("a", { className: "button", href: url`#/messages/player/${p.id}` }, "Trace"),
      h("a", { className: "button", href: url`#/logs/${p.id}` }, "Logs"),
      own && button("Set attribute", () => setAttribute(visit, p)),
      visit.may("players") && (p.online || p.away) && button("Kick", () => kick(visit, p), "danger"),
      visit.may("players") && !p.realm && (p.banned ? button("Unban", () => unban(visit, { account: p.account, players: [p.name] })) : button("Ban", () => banAccount(visit, p), "danger")),
    ),
    facts(
      ["State", badges(p)],
      ["Ban", p.banned],
      ["ID", p.id],
      ["Account", p.account],
      [p.online || p.away ? "Where" : "Last in", p.scene || p.away ? whereabouts(p) : false],
      ["Position", p.map && `${position(p.x, p.y)} on ${p.map}`],
      ["Address", address && [address, " ", visit.may("players") && button("Ban address", () => banAddress(visit, address), "link")]],
      ["Created", p.created && dateTime(p.created)],
      ["Last login", p.last_login && dateTime(p.last_login)],
    ),
    h("h3", "", "Attributes"),
    values(p, own ? (name, value) => setAttribute(visit, p, name, value) : undefined),
    timers(p),
    posts(p.posts),
  ];
}

function kick(visit: Visit, p: Player): Promise<void> {
  const reason = h("input", { maxLength: REASON_LENGTH });
  const act = async () => {
    await visit.api.change("POST", url`api/players/${p.id}/kick`, { reason: reason.value });
    return `${p.name} is kicked.`;
  };
  const body = [note(p.away && "This takes them out of their match. ", "They may log in again."), field("Reason, which they are shown", reason)];
  return visit.ask({ title: `Kick ${p.name}?`, body, verb: "Kick", danger: true, act });
}

function ban(visit: Visit, title: string, body: Child, target: () => object): Promise<void> {
  const term = h("input", { placeholder: "30m, 12h or 7d; empty is for ever" });
  const reason = h("input", { maxLength: REASON_LENGTH });
  const act = async () => {
    const made = await visit.api.change<Ban & { ended: number }>("POST", "api/bans", { ...target(), for: term.value.trim(), reason: reason.value });
    return `${banned(made)} is banned ${made.until ? `until ${dateTime(made.until)}` : "for ever"}. Sessions ended: ${made.ended}.`;
  };
  return visit.ask({ title, body: [body, field("For how long", term), field("Reason, which they are shown", reason)], verb: "Ban", danger: true, act });
}

function banAccount(visit: Visit, p: Player): Promise<void> {
  return ban(visit, `Ban ${p.name}?`, note("This shuts out the whole account, and ends its session."), () => ({ account: p.account }));
}

function banAddress(visit: Visit, value: string): Promise<void> {
  const address = h("input", { value, required: true, placeholder: "203.0.113.7 or 203.0.113.0/24" });
  return ban(visit, "Ban an address", [note("This ends every session that comes from it."), field("Address or range", address)], () => ({ address: address.value.trim() }));
}

function unban(visit: Visit, b: Ban): Promise<void> {
  const act = async () => {
    await visit.api.change("DELETE", url`api/bans?account=${b.account ?? ""}&address=${b.address ?? ""}`);
    return `The ban of ${banned(b)} is lifted.`;
  };
  return visit.ask({ title: `Unban ${banned(b)}?`, body: note("They may log in again at once, unless another ban covers them."), verb: "Unban", act });
}
