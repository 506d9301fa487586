import type { MessageType } from "@hotbay/client";
import type { App } from "../app.js";
import { button, empty, form, h, input, type Child } from "../dom.js";
import {
  capital, FriendAdd, FriendFailed, FriendRemove, listOf, PartyAccept, PartyDecline, PartyFailed, PartyInvite, PartyInvited, PartyKick, PartyLeave,
  PartyPromote, type Person, type Roster,
} from "../game.js";

export function addParty(app: App): void {
  const { client } = app;
  const act = (label: string, type: MessageType<Person>, person: Person, className = "") => button(label, () => app.send(type, person), className);
  const row = ({ name, online }: Person, ...actions: Child[]) =>
    h("div", "row", h("i", { className: `dot ${online ? "on" : ""}`, title: online ? "Online" : "Offline" }), h("span", "grow clip", name), ...actions);
  const byName = (label: string, verb: string, type: MessageType<Person>) => {
    const name = input(label, { required: true });
    const submit = () => {
      app.send(type, { name: name.value.trim() });
      name.value = "";
    };
    return form("row", submit, name, h("button", "", verb));
  };

  const invitations = () => [...(app.self?.entries("party_invites") ?? [])].map(([player, name]) => ({ player: Number(player), name: String(name), online: true }));
  const invited = app.show(h("div", "stack"), invitations, (all) => all.map((person) =>
    row(person, act("Join", PartyAccept, { player: person.player }, "primary"), act("Decline", PartyDecline, { player: person.player })),
  ));
  const members = app.show(h("div", "stack"), () => app.self?.json("party_roster") as Roster | undefined, (roster) => {
    if (!roster) return [empty("You are alone. A party enters the dungeon and the battleground together.")];
    const leading = roster.leader === app.self?.player;
    return roster.members.map((member) => {
      const { player } = member;
      const tag = player === roster.leader && h("small", "tag", "Leader");
      if (player === app.self?.player) return row(member, tag, button("Leave", () => app.send(PartyLeave)));
      return row(member, tag, leading && act("Promote", PartyPromote, { player }), leading && act("Kick", PartyKick, { player }));
    });
  });
  const friends = app.show(h("div", "stack"), () => listOf(app.self, "friends") as Person[], (all) => all.length === 0 ? [empty("Your list is empty.")] : all.map((friend) =>
    row(friend, friend.online && button("Whisper", () => app.whisper?.(friend.name ?? "")), act("Remove", FriendRemove, { player: friend.player })),
  ));
  app.panels.add("Party", { icon: "party", key: "P", badge: () => invitations().length },
    invited, members, byName("Player to invite", "Invite", PartyInvite),
    h("h3", "", "Friends"), friends, byName("Friend to add", "Add", FriendAdd),
  );

  client.onMessage(PartyInvited, ({ from: { player, name = "" }, to }) => {
    if (player === app.self?.player) app.toast(`You have invited ${to.name ?? ""}.`);
    else app.ask(`${name} invites you to a party.`, () => app.send(PartyAccept, { player }), () => app.send(PartyDecline, { player }));
  });
  for (const type of [PartyFailed, FriendFailed]) client.onMessage(type, ({ reason }) => app.toast(capital(reason), "bad"));
}
