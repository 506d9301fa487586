// What is always on the screen: the player, their target, the actions, and how things stand.
import type { App } from "../app.js";
import type { Controls } from "../controls.js";
import { button, h, meter } from "../dom.js";
import {
  Announced, DungeonCleared, DungeonLeave, FriendAdd, inWords, isDead, isEnemy, nameOf, PartyInvite, TradeAsk, UsePotion, XP_PER_LEVEL,
  type Delve, type Roster,
} from "../game.js";
import { icon, itemIcon, type IconName } from "./icons.js";

export function addHud(app: App, controls: Controls): void {
  const { client } = app;
  const frames = h("div", "frames", vitals(app), comrades(app), target(app, controls));
  app.root.append(h("div", "top", frames, app.notices), actions(app, controls));
  app.notices.prepend(standing(app), dungeon(app));
  client.onMessage(Announced, ({ text }) => app.toast(text));
  client.onMessage(DungeonCleared, (goods) => app.toast(`The dungeon is cleared! You win ${inWords(goods) || "glory"}.`, "good"));
}

function vitals(app: App): HTMLElement {
  const read = () => ["level", "hp", "max_hp", "xp", "gold"].map((name) => app.self?.number(name) ?? 0);
  return app.show(h("section", { className: "vitals card", ariaLabel: "You" }), () => ({ name: app.client.name, home: !app.client.onMirror, numbers: read() }), ({ name, home, numbers }) => {
    const [level = 0, health = 0, most = 0, xp = 0, gold = 0] = numbers;
    return [
      level > 0 && h("b", { className: "level", title: "Level" }, String(level)),
      h("div", "grow",
        h("div", "row", h("strong", "grow clip", name), home && h("span", { className: "amount", title: "Gold" }, itemIcon("gold"), String(gold))),
        most > 0 && meter("health", "Health", health, most),
        level > 0 && home && meter("thin experience", "Experience", xp, level * XP_PER_LEVEL),
      ),
    ];
  });
}

function comrades(app: App): HTMLElement {
  const read = () => {
    const members = (app.self?.json("party_roster") as Roster | undefined)?.members ?? [];
    return members.filter(({ player }) => player !== app.self?.player).map(({ player, name }) => {
      const seen = [...app.world.entities.values()].find((e) => e.player === player);
      return { name, health: seen?.number("hp") ?? 0, most: seen?.number("max_hp") ?? 0 };
    });
  };
  return app.show(h("div", "comrades card"), read, (members) => members.map(({ name, health, most }) =>
    h("div", most ? "" : "muted", h("div", "clip", name), meter("thin health", `Health of ${name ?? ""}`, health, most)),
  ));
}

function target(app: App, controls: Controls): HTMLElement {
  const read = () => {
    const { self, target: e } = app;
    return self && e && { id: Number(e.id), name: nameOf(e), level: e.number("level"), enemy: isEnemy(self, e), player: e.kind === "player" };
  };
  const health = app.show(h("div", ""), () => [app.target?.number("hp") ?? 0, app.target?.number("max_hp") ?? 0] as const, ([value, most]) => [
    most > 0 && meter("health", "Target's health", value, most),
  ]);
  return app.show(h("section", { className: "target card", ariaLabel: "Target" }), read, (e) => e ? [
    h("div", "row", h("strong", "grow clip", e.name), e.level > 0 && h("span", "muted", `Level ${e.level}`), button("×", () => controls.release(), "close", "Drop the target")),
    h("div", e.enemy ? "enemy" : "", health),
    e.player && !e.enemy && h("div", "row wrap",
      button("Trade", () => {
        app.send(TradeAsk, { entity: e.id });
        app.toast(`You ask ${e.name} to trade.`);
      }),
      button("Invite", () => app.send(PartyInvite, { name: e.name })),
      button("Whisper", () => app.whisper?.(e.name)),
      button("Befriend", () => app.send(FriendAdd, { name: e.name })),
    ),
  ] : []);
}

function actions(app: App, controls: Controls): HTMLElement {
  const action = (name: string, picture: IconName, key: string, onclick: () => void, ...more: HTMLElement[]) =>
    h("button", { className: `card ${picture}`, ariaLabel: name, title: `${name} (${key})`, onclick }, icon(picture), h("kbd", "", key), ...more);
  const potions = app.show(h("b", "badge"), () => app.self?.number("bag", "potion") ?? 0, (count) => [count > 0 && String(count)]);
  return h("div", "actions",
    action("Drink a potion", "potion", "Q", () => app.send(UsePotion), potions),
    action("Attack", "sword", "F", () => controls.attack()),
    action("Talk", "talk", "E", () => controls.talk()),
  );
}

function standing(app: App): HTMLElement {
  const read = () => {
    if (app.client.state === "interrupted") return "The connection broke. Resuming…";
    if (app.client.state === "travelling") return "Travelling…";
    return app.self && isDead(app.self) ? "You have fallen, and will rise again in a moment." : "";
  };
  return app.show(h("div", { className: "banner card", role: "alert" }), read, (text) => [text || false]);
}

function dungeon(app: App): HTMLElement {
  const element = h("section", { className: "banner card", ariaLabel: "Dungeon" });
  const goal = ({ stage, left }: Delve) =>
    stage === "guards" ? `Defeat the guards to open the door: ${left} left` : stage === "boss" ? "The door is open. Defeat the boss!" : "Dungeon cleared";
  return app.show(element, () => app.self?.json("dungeon") as Delve | undefined, (delve) => delve ? [
    h("span", "", goal(delve)),
    button("Leave", () => app.send(DungeonLeave), delve.stage === "cleared" ? "primary" : ""),
  ] : []);
}
