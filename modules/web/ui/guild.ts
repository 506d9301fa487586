import type { Group, Value } from "@hotbay/client";
import type { App } from "../app.js";
import { button, empty, eraserOf, form, h, input, keptInput } from "../dom.js";
import { inWords } from "../game.js";
import {
  Fighter, Goods, GuildAnswer, GuildDeclined, GuildDeposit, GuildFound, GuildInvite, GuildKick, GuildKicked, GuildLeave, GuildMember,
  GuildSetRank, GuildWithdraw, Rank,
} from "../messages/index.js";
import { goodsPicker } from "./goods.js";
import { itemIcon } from "./icons.js";

const MAX_NAME = 24;
const TITLES = new Map<Rank, string>([[Rank.Officer, "Officer"], [Rank.Leader, "Leader"]]);

const bytesOf = (value: Value | undefined) => (value instanceof Uint8Array ? value : new Uint8Array());
const nameOf = (group: Group) => group.values.get("name")?.toString() ?? "";

/** Reads a guild's group, whose values messages/guilds.proto lists. */
function readGuild(group: Group, self: number) {
  const members = [...group.values].filter(([key]) => key.startsWith("member/")).map(([, value]) => {
    const member = GuildMember.decode(bytesOf(value));
    const online = group.online.get(member.player);
    return { ...member, online: online !== undefined, level: online ? Fighter.level(online) : 0 };
  });
  members.sort((a, b) => b.rank - a.rank || a.name.localeCompare(b.name));
  return { name: nameOf(group), members, rank: members.find(({ player }) => player === self)?.rank ?? Rank.Member };
}

function bankSection(app: App, group: () => Group | undefined, mayWithdraw: () => boolean): HTMLElement[] {
  const list = h("div", "stack");
  const row = (label: string, icon: string, held: number, goods: (count: number) => Partial<Goods>) => {
    const count = keptInput(list, label, `${label} to take`, { type: "number", min: "1", max: String(held), placeholder: "all" });
    const take = async () => {
      const erase = eraserOf(count);
      if (await app.request(GuildWithdraw, { goods: Goods.create(goods(Number(count.value) || held)) })) erase();
    };
    return form("row", take, itemIcon(icon), h("span", "grow clip", `${held} ${label}`),
      mayWithdraw() && count, mayWithdraw() && h("button", { ariaLabel: `Take ${label}` }, "Take"),
    );
  };
  const read = () => ({ bank: Goods.decode(bytesOf(group()?.values.get("bank"))), open: mayWithdraw() });
  const held = app.show(list, read, ({ bank }) => [
    !inWords(bank) && empty("The bank is empty."),
    bank.gold > 0 && row("gold", "gold", bank.gold, (gold) => ({ gold })),
    ...[...bank.items].map(([item, count]) => row(item, item, count, (n) => ({ items: new Map([[item, n]]) }))),
  ]);
  const picker = goodsPicker(app);
  const deposit = async () => {
    const erase = eraserOf(...picker.counts());
    if (await app.request(GuildDeposit, { goods: picker.goods() })) erase();
  };
  return [
    h("h3", "", "Bank"), held,
    h("h3", "", "From your bag"), form("stack", deposit, picker.element, h("div", "row end", h("button", "primary", "Deposit"))),
  ];
}

export function addGuild(app: App): void {
  const groups = (prefix: string) => app.world.groups().filter(({ name }) => name.startsWith(prefix));
  const group = () => groups("guild/")[0];
  const guild = () => groups("guild/").map((own) => readGuild(own, Number(app.self?.player)))[0];
  const isOfficer = () => (guild()?.rank ?? Rank.Member) !== Rank.Member;
  const invitations = () => groups("invited/").map((from) => ({ guild: Number(from.name.slice("invited/".length)), name: nameOf(from) }));
  const byName = (label: string, verb: string, send: (name: string) => Promise<unknown>, maxLength = 32) => {
    const name = input(label, { required: true, maxLength });
    return form("row", async () => {
      const erase = eraserOf(name);
      if (await send(name.value.trim())) erase();
    }, name, h("button", "", verb));
  };

  const invited = app.show(h("div", "stack"), invitations, (all) => all.map(({ guild: id, name }) => h("div", "entry row",
    h("bdi", "grow clip", name),
    button("Join", () => app.request(GuildAnswer, { guild: id, accept: true }), "primary"),
    button("Decline", () => app.request(GuildAnswer, { guild: id })),
  )));
  const outside = h("div", "stack",
    empty("You are in no guild. Found one, or have an officer invite you."),
    byName("Guild's name", "Found", (name) => app.request(GuildFound, { name }), MAX_NAME),
  );

  const leave = async () => (await app.confirm("Leave the guild?", "Leave")) && app.request(GuildLeave, {});
  const kick = async ({ player, name }: GuildMember) =>
    (await app.confirm(`Remove ${name} from the guild?`, "Kick")) && app.request(GuildKick, { player });
  const promote = async ({ player, name, rank }: GuildMember) => rank === Rank.Member
    ? app.request(GuildSetRank, { player, rank: Rank.Officer })
    : (await app.confirm(`Make ${name} the leader in your place?`, "Hand over")) && app.request(GuildSetRank, { player, rank: Rank.Leader });
  const roster = app.show(h("div", "stack"), guild, (own) => !own ? [] : [
    h("div", "row", h("h3", "speaker grow clip", own.name), button("Leave", leave)),
    ...own.members.map((member) => h("div", "entry",
      h("div", "row",
        h("i", { className: `dot ${member.online ? "on" : ""}`, title: member.online ? "Online" : "Offline" }),
        h("bdi", "grow clip", member.name),
        member.level > 0 && h("small", "muted", `Level ${member.level}`),
        TITLES.has(member.rank) && h("small", "tag", TITLES.get(member.rank)),
      ),
      member.rank < own.rank && h("div", "row end",
        own.rank === Rank.Leader && button("Promote", () => promote(member)),
        member.rank === Rank.Officer && button("Demote", () => app.request(GuildSetRank, { player: member.player, rank: Rank.Member })),
        button("Kick", () => kick(member)),
      ),
    )),
  ]);
  const invite = byName("Player to invite to the guild", "Invite", async (name) => {
    const sent = await app.request(GuildInvite, { name });
    if (sent) app.toast(`You have invited ${name} to the guild.`);
    return sent;
  });
  const inside = h("div", "stack", roster, invite, ...bankSection(app, group, isOfficer));
  app.watch(() => [group() !== undefined, isOfficer()], ([member, officer]) => {
    [outside.hidden, inside.hidden, invite.hidden] = [Boolean(member), !member, !officer];
  });
  app.panels.add("Guild", { icon: "guild", key: "G", badge: () => invitations().length },
    app.atHome("Your guild is shown when you are back from the battle.", invited, outside, inside),
  );

  let asked: number[] = [];
  app.watch(invitations, (all) => {
    for (const { guild: id, name } of all.filter((each) => !asked.includes(each.guild))) {
      const stands = () => invitations().some((each) => each.guild === id);
      const answer = (accept: boolean) => () => app.request(GuildAnswer, { guild: id, accept });
      app.ask(`The guild ${name} invites you.`, stands, answer(true), answer(false));
    }
    asked = all.map((each) => each.guild);
  });
  app.client.onMessage(GuildDeclined, ({ name }) => app.toast(`${name} declines to join the guild.`));
  app.client.onMessage(GuildKicked, ({ by }) => app.toast(`${by} has removed you from the guild.`));
}
