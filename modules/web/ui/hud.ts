// What is always on the screen: the player, their target, the actions, and how things stand.
import type { App } from "../app.js";
import type { Controls } from "../controls.js";
import { button, control, h, meter, type Action } from "../dom.js";
import { capital, inWords, isDead, isEnemy, nameOf, XP_PER_LEVEL } from "../game.js";
import {
  Announced, DungeonCleared, DungeonLeave, Fighter, FriendAdd, PartyInvite, Player, Setback, TradeAsk, UsePotion, type Delve,
} from "../messages/index.js";
import { icon, itemIcon, type IconName } from "./icons.js";

/** What the player reads while the client logs in again, by why its session has ended. */
const COMEBACKS: Partial<Record<string, string>> = {
  timeout: "The connection was lost. Coming back…",
  shutdown: "The server has stopped. You will be back when it is.",
  backlog: "The connection was too slow. Coming back…",
  refused: "The server cannot let you in just now. Trying again…",
  rejoin: "One moment…",
};

export function addHud(app: App, controls: Controls, accountButton: HTMLElement): void {
  const { client } = app;
  const frames = h("div", "frames", vitals(app, accountButton), comrades(app), target(app, controls));
  app.root.append(h("div", "top", frames, app.notices), actions(app, controls));
  app.notices.prepend(standing(app), dungeon(app));
  client.onMessage(Announced, ({ text }) => app.toast(text));
  client.onMessage(DungeonCleared, ({ reward }) => app.toast(`The dungeon is cleared! You win ${inWords(reward) || "glory"}.`, "good"));
  client.onMessage(Setback, ({ reason }) => app.toast(capital(reason), "bad"));
}

function vitals(app: App, accountButton: HTMLElement): HTMLElement {
  const read = () => [Fighter.level, Fighter.health, Fighter.maxHealth, Fighter.experience, Player.gold].map((attribute) => attribute(app.me));
  const logOut = async () => {
    const question = app.away ? "Log out? That deserts the battle." : "Log out?";
    if (!(await app.confirm(question, "Log out"))) return;
    // The tab forgets its token also if the server cannot be told.
    await Promise.allSettled([app.client.account.logOut(), app.client.close()]);
  };
  const exit = control({ className: "close", ariaLabel: "Log out", title: "Log out" }, logOut, icon("exit"));
  const figures = app.show(h("div", "row grow"), () => ({ name: app.client.name, home: !app.away, numbers: read() }), ({ name, home, numbers }) => {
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
  return h("section", { className: "vitals card", ariaLabel: "You" }, figures, h("div", "tools", accountButton, exit));
}

function comrades(app: App): HTMLElement {
  const read = () => {
    const { members } = Player.partyRoster(app.me);
    return members.filter(({ player }) => player !== app.self?.player).map(({ player, name }) => {
      const seen = [...app.world.entities.values()].find((e) => e.player === player);
      return { name, health: seen ? Fighter.health(seen) : 0, most: seen ? Fighter.maxHealth(seen) : 0 };
    });
  };
  return app.show(h("div", "comrades card"), read, (members) => members.map(({ name, health, most }) =>
    h("div", most ? "" : "muted", h("div", "clip", name), meter("thin health", `Health of ${name}`, health, most)),
  ));
}

function target(app: App, controls: Controls): HTMLElement {
  const read = () => {
    const { self, target: e } = app;
    return self && e && { id: Number(e.id), name: nameOf(e), level: Fighter.level(e), enemy: isEnemy(self, e), player: e.kind === "player" && !app.away };
  };
  const health = app.show(h("div", ""), () => (app.target ? [Fighter.health(app.target), Fighter.maxHealth(app.target)] : []), ([value = 0, most = 0]) => [
    most > 0 && meter("health", "Target's health", value, most),
  ]);
  return app.show(h("section", { className: "target card", ariaLabel: "Target" }), read, (e) => e ? [
    h("div", "row", h("strong", "grow clip", e.name), e.level > 0 && h("span", "muted", `Level ${e.level}`), button("×", () => controls.release(), "close", "Drop the target")),
    h("div", e.enemy ? "enemy" : "", health),
    e.player && !e.enemy && h("div", "row wrap",
      button("Trade", async () => (await app.request(TradeAsk, { entity: e.id })) && app.toast(`You ask ${e.name} to trade.`)),
      button("Invite", () => app.request(PartyInvite, { name: e.name })),
      button("Whisper", () => app.whisper?.(e.name)),
      button("Befriend", async () => (await app.request(FriendAdd, { name: e.name })) && app.toast(`${e.name} is on your list of friends.`)),
    ),
  ] : []);
}

function actions(app: App, controls: Controls): HTMLElement {
  const action = (name: string, picture: IconName, key: string, work: Action, ...more: HTMLElement[]) =>
    control({ className: `card ${picture}`, ariaLabel: name, title: `${name} (${key})` }, work, icon(picture), h("kbd", "", key), ...more);
  const potions = app.show(h("b", "badge"), () => Player.bag(app.me).get("potion") ?? 0, (count) => [count > 0 && String(count)]);
  return h("div", "actions",
    action("Drink a potion", "potion", "Q", () => app.request(UsePotion, {}), potions),
    action("Attack", "sword", "F", () => controls.attack()),
    action("Talk", "talk", "E", () => controls.talk()),
  );
}

function standing(app: App): HTMLElement {
  let way = "";
  app.client.on("travelling", ({ home, why }) => (way = (home && COMEBACKS[why.code]) || "Travelling…"));
  app.client.on("queued", ({ place }) => (way = `The server is full. You are number ${place} in the queue.`));
  const read = () => {
    if (app.client.state === "interrupted") return "The connection broke. Resuming…";
    if (app.client.state === "travelling") return way;
    return app.self && isDead(app.self) ? "You have fallen, and will rise again in a moment." : "";
  };
  return app.show(h("div", { className: "banner card", role: "alert" }), read, (text) => [text || false]);
}

function dungeon(app: App): HTMLElement {
  const element = h("section", { className: "banner card", ariaLabel: "Dungeon" });
  const goal = ({ stage, left }: Delve) =>
    stage === "guards" ? `Defeat the guards to open the door: ${left} left` : stage === "boss" ? "The door is open. Defeat the boss!" : "Dungeon cleared";
  const leave = async ({ stage }: Delve) =>
    (stage === "cleared" || (await app.confirm("Leave the dungeon? It is not cleared yet.", "Leave"))) && app.request(DungeonLeave, {});
  return app.show(element, () => Player.dungeon(app.me), (delve) => delve.stage ? [
    h("span", "", goal(delve)),
    button("Leave", () => leave(delve), delve.stage === "cleared" ? "primary" : ""),
  ] : []);
}
