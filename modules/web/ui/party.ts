import type { Outgoing } from "@hotbay/client";
import type { App } from "../app.js";
import { button, empty, eraserOf, form, h, input, type Child } from "../dom.js";
import { sorted } from "../game.js";
import {
  DungeonCall, DungeonFollow, FriendAdd, FriendRemove, PartyAccept, PartyDecline, PartyDeclined, PartyInvite, PartyInvited, PartyKick,
  PartyLeave, PartyLost, PartyPromote, Person, Player,
} from "../messages/index.js";

export function addParty(app: App): void {
  const { client } = app;
  const act = (label: string, type: Outgoing<{ player: number }>, { player }: Person, className = "") =>
    button(label, () => app.request(type, { player }), className);
  const row = ({ name, online, away }: Person, ...actions: Child[]) =>
    h("div", "row", h("i", { className: `dot ${online ? "on" : ""}`, title: online ? "Online" : away ? "Left for a battle" : "Offline" }), h("span", "grow clip", name), ...actions);
  const byName = (label: string, verb: string, type: Outgoing<{ name: string }>) => {
    const name = input(label, { required: true });
    const submit = async () => {
      const erase = eraserOf(name);
      if (await app.request(type, { name: name.value.trim() })) erase();
    };
    return form("row", submit, name, h("button", "", verb));
  };
  const leave = async () => (await app.confirm("Leave the party?", "Leave")) && app.request(PartyLeave, {});
  const kick = async ({ player, name }: Person) => (await app.confirm(`Remove ${name} from the party?`, "Kick")) && app.request(PartyKick, { player });
  const promote = async ({ player, name }: Person) =>
    (await app.confirm(`Make ${name} the leader in your place?`, "Hand over")) && app.request(PartyPromote, { player });

  const invitations = () => [...Player.partyInvites(app.me)].map(([player, name]) => Person.create({ player, name, online: true }));
  const invited = app.show(h("div", "stack"), invitations, (all) => all.map((host) =>
    row(host, act("Join", PartyAccept, host, "primary"), act("Decline", PartyDecline, host)),
  ));
  const members = app.show(h("div", "stack"), () => Player.partyRoster(app.me), (roster) => {
    if (roster.id === 0) return [empty("You are alone. A party enters the dungeon and the battleground together.")];
    const leading = roster.leader === app.self?.player;
    return roster.members.map((member) => {
      const tag = member.player === roster.leader && h("small", "tag", "Leader");
      if (member.player === app.self?.player) return row(member, tag, button("Leave", leave));
      return row(member, tag, leading && button("Promote", () => promote(member)), leading && button("Kick", () => kick(member)));
    });
  });
  const friends = app.show(h("div", "stack"), () => sorted(Player.friends(app.me)), (all) => all.length === 0 ? [empty("Your list is empty.")] : all.map(([, friend]) =>
    row(friend, friend.online && button("Whisper", () => app.whisper?.(friend.name)), act("Remove", FriendRemove, friend)),
  ));
  app.panels.add("Party", { icon: "party", key: "P", badge: () => invitations().length },
    invited, members, app.atHome("Invitations and friends wait at home.",
      byName("Player to invite", "Invite", PartyInvite), h("h3", "", "Friends"), friends, byName("Friend to add", "Add", FriendAdd),
    ),
  );

  client.onMessage(PartyInvited, ({ from, to }) => {
    const { player, name } = Person.create(from);
    const stands = () => Player.partyInvites(app.me).has(player);
    if (player === app.self?.player) app.toast(`You have invited ${to?.name ?? ""}.`);
    else app.ask(`${name} invites you to a party.`, stands, () => app.request(PartyAccept, { player }), () => app.request(PartyDecline, { player }));
  });
  client.onMessage(PartyDeclined, ({ name }) => app.toast(`${name} declines your invitation.`));
  client.onMessage(PartyLost, ({ kicked }) => app.toast(kicked ? "The leader has removed you from the party." : "Your party has ended, since nobody else is left."));
  client.onMessage(DungeonCall, ({ by }) => {
    app.ask(`${by} has entered the dungeon. Will you follow?`, () => !Player.dungeon(app.me).stage, () => app.request(DungeonFollow, {}));
  });
}
