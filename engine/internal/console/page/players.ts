import { url } from "./api.js";
import { h, show, type Child } from "./dom.js";
import { count, dateTime, position, textOf, valueText } from "./format.js";
import { history, timers } from "./history.js";
import type { Ban, Player, PlayerDetail, Value } from "./types.js";
import type { View, Visit } from "./visit.js";
import { badge, button, card, facts, field, link, note, posts, select, table, values } from "./widgets.js";

const REFRESH_MS = 2000;
/** Bans are read from the database, so they are asked for less often. */
const BANS_MS = 15_000;
const SHOWN_BANS = 200;
const REASON_LENGTH = 500;

export const players: View = (root, visit) => {
  const { api, signal } = visit;
  const [title, list, bans, detail] = [h("span", ""), h("div", ""), h("div", ""), h("div", "detail")];
  const search = h("input", { type: "search", placeholder: "Find by name or ID", ariaLabel: "Find by name or ID", oninput: () => visit.refresh() });
  const add = visit.may("players") && button("Ban an address", () => banAddress(visit, ""));
  root.append(h("div", "split", h("div", "stack", card(title, search, list), card("Bans", add, bans)), detail));

  visit.poll(REFRESH_MS, async () => {
    const wanted = search.value.trim();
    const found = await api.get<{ online: number; players: Player[] }>(url`api/players?search=${wanted}`, signal);
    show(title, wanted ? "Found" : `Online (${count(found.online)})`);
    show(list, table<Player>([
      ["Name", (p) => link(url`#/players/${p.id}`, p.name), "text"],
      ["ID", (p) => p.id, "wide spare"],
      ["State", badges],
      ["Scene", (p) => p.scene && link(url`#/scenes/${p.scene}`, p.scene)],
      ["Address", (p) => p.address, "wide"],
    ], found.players, wanted ? "No name starts with that." : "Nobody is online. A search also finds those who are not.", (p) => String(p.id) === visit.chosen),
    !wanted && found.online > found.players.length && note(`These are the first ${found.players.length}; a search finds the others.`));
  });

  visit.poll(REFRESH_MS, async () => {
    const { chosen } = visit;
    const p = chosen ? await api.find<PlayerDetail>(url`api/players/${chosen}`, signal) : undefined;
    const body = p ? [about(visit, p), !p.realm && (await history(visit, p, visit.may("economy")))] : note("This realm has no such player.");
    show(detail, chosen !== "" && card(p?.name ?? chosen, link("#/players", "Close"), body));
  });

  visit.poll(BANS_MS, async () => {
    const all = await api.get<Ban[]>("api/bans", signal);
    show(bans, table<Ban>([
      ["Who", banned, "text"],
      ["Until", (b) => (b.until ? dateTime(b.until) : "for ever")],
      ["Reason", (b) => b.reason, "wide text"],
      ["", (b) => visit.may("players") && button("Unban", () => unban(visit, b), "link"), "number"],
    ], all.slice(0, SHOWN_BANS), "Nobody is banned."), all.length > SHOWN_BANS && note(`These are the newest ${SHOWN_BANS}; hotbay player bans lists all.`));
  });
};

const banned = (b: Ban) => b.address ?? b.players?.join(", ") ?? `account ${b.account ?? 0}`;

function badges(p: Player): Child {
  return h("span", "badges", p.online ? badge("online", "good") : badge("offline"), p.guest && badge("guest"), p.realm && badge(`from ${p.realm}`), p.banned && badge("banned", "bad"));
}

function about(visit: Visit, p: PlayerDetail): Child {
  const { address } = p;
  const own = visit.may("economy") && !p.realm;
  return [
    h("div", "actions",
      h("a", { className: "button", href: url`#/messages/player/${p.id}` }, "Trace"),
      own && button("Set attribute", () => setAttribute(visit, p, "", "")),
      visit.may("players") && p.online && button("Kick", () => kick(visit, p), "danger"),
      visit.may("players") && !p.realm && (p.banned ? button("Unban", () => unban(visit, { account: p.account, players: [p.name] })) : button("Ban", () => banAccount(visit, p), "danger")),
    ),
    facts(
      ["State", badges(p)],
      ["Ban", p.banned],
      ["ID", p.id],
      ["Account", p.account],
      ["Scene", p.scene && link(url`#/scenes/${p.scene}`, p.scene)],
      ["Position", p.map && `${position(p.x, p.y)} on ${p.map}`],
      ["Address", address && [address, " ", visit.may("players") && button("Ban address", () => banAddress(visit, address), "link")]],
      ["Created", p.created && dateTime(p.created)],
      ["Last login", p.last_login && dateTime(p.last_login)],
    ),
    h("h3", "", "Attributes"),
    values(p.attributes, p.more, own ? (name, value) => setAttribute(visit, p, name, value) : undefined),
    timers(p),
    posts(p.posts),
  ];
}

function setAttribute(visit: Visit, p: Player, name: string, old: Value): Promise<void> {
  const raw = typeof old === "object" && old.base64 !== undefined && textOf(old.base64) === undefined ? old.base64 : undefined;
  const attribute = h("input", { value: name, required: true, placeholder: "gold, or bag/potion" });
  const value = h("textarea", { value: raw ?? valueText(old), rows: 2, className: "mono", spellcheck: false });
  const type = select({ "": "as it is, or as it looks", int: "integer", float: "float", text: "text", base64: "bytes, written in base64", delete: "delete the attribute" });
  type.value = raw === undefined ? "" : "base64";
  type.onchange = () => (value.disabled = type.value === "delete");
  const act = async () => {
    const write = value.disabled ? { delete: true } : { value: value.value, type: type.value };
    await visit.api.change("POST", url`api/players/${p.id}/attributes`, { attribute: attribute.value, ...write });
    return `${attribute.value} of ${p.name} is ${value.disabled ? "deleted" : "saved"}.`;
  };
  return visit.ask({ title: `Set an attribute of ${p.name}`, body: [field("Attribute", attribute), field("Value", value), field("Type", type)], verb: "Save", act });
}

function kick(visit: Visit, p: Player): Promise<void> {
  const reason = h("input", { maxLength: REASON_LENGTH });
  const act = async () => {
    await visit.api.change("POST", url`api/players/${p.id}/kick`, { reason: reason.value });
    return `${p.name} is kicked.`;
  };
  return visit.ask({ title: `Kick ${p.name}?`, body: [note("They may log in again."), field("Reason, which they are shown", reason)], verb: "Kick", danger: true, act });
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
