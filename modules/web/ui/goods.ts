// The bag, the shop, and how goods are shown and chosen everywhere.
import type { App } from "../app.js";
import { button, empty, h } from "../dom.js";
import { bagOf, Bought, Buy, capital, Discard, inWords, Sell, Sold, UsePotion, type Goods, type Ware } from "../game.js";
import { itemIcon } from "./icons.js";

/** The most empty slots that the bag draws. */
const MAX_EMPTY_SLOTS = 40;

export function goodsList(goods: Goods | undefined): HTMLElement {
  const all = [["gold", goods?.gold ?? 0] as const, ...Object.entries(goods?.items ?? {})].filter(([, count]) => count > 0);
  return h("div", "row wrap", ...all.map(([item, count]) => h("span", "amount", itemIcon(item), `${count} ${item}`)));
}

/** Fields for choosing among what the player has. What is chosen outlasts a change of the bag. */
export function goodsPicker(app: App, changed?: () => void): { element: HTMLElement; goods(): Goods; clear(): void } {
  const chosen = new Map<string, number>();
  let clearings = 0;
  // Gold goes by the empty name, which no item has.
  const owned = () => [["", app.self?.number("gold") ?? 0] as const, ...bagOf(app.self)];
  const field = ([item, most]: readonly [string, number]) => {
    const count = h("input", { type: "number", min: "0", max: String(most), placeholder: "0", value: String(chosen.get(item) ?? ""), ariaLabel: capital(item || "gold") });
    count.oninput = () => chosen.set(item, Math.max(0, Math.floor(Number(count.value))));
    count.onchange = () => changed?.();
    return h("label", "row", itemIcon(item || "gold"), h("span", "grow clip", capital(item || "gold")), h("span", "muted", `of ${most}`), count);
  };
  return {
    element: app.show(h("div", "picker"), () => ({ all: owned(), clearings }), ({ all }) => all.map(field)),
    goods: () => ({
      gold: chosen.get(""),
      items: Object.fromEntries(bagOf(app.self).map(([item]) => [item, chosen.get(item) ?? 0] as const).filter(([, count]) => count > 0)),
    }),
    clear() {
      chosen.clear();
      clearings++;
    },
  };
}

export function addBag(app: App): void {
  let picked = "";
  const read = () => ({ bag: bagOf(app.self), slots: app.self?.number("bag_slots") ?? 0, gold: app.self?.number("gold") ?? 0, picked });
  const slot = ([item, count]: [string, number]) => {
    const onclick = () => {
      picked = item;
      app.refresh();
    };
    return h("button", { ariaLabel: `${count} × ${item}`, title: capital(item), ariaPressed: String(item === picked), onclick }, itemIcon(item), h("b", "", String(count)));
  };
  const body = app.show(h("div", "stack"), read, ({ bag, slots, gold }) => [
    h("div", "row", h("span", "amount grow", itemIcon("gold"), `${gold} gold`), h("span", "muted", `${bag.length} of ${slots} slots`)),
    h("div", "slots", ...bag.map(slot), ...Array.from({ length: Math.min(MAX_EMPTY_SLOTS, slots - bag.length) }, () => h("i", ""))),
    bag.some(([item]) => item === picked) && h("div", "entry row",
      h("strong", "grow clip", capital(picked)),
      picked === "potion" && button("Drink", () => app.send(UsePotion), "primary"),
      button("Discard one", () => app.send(Discard, { items: { [picked]: 1 } })),
    ),
  ]);
  app.panels.add("Bag", { icon: "bag", key: "I" }, body);
}

export function addShop(app: App): void {
  const stock = () => app.self?.json("shop") as Ware[] | undefined;
  const read = () => ({ gold: app.self?.number("gold") ?? 0, wares: stock()?.map((ware) => ({ ...ware, owned: app.self?.number("bag", ware.item) ?? 0 })) });
  const deal = (verb: string, item: string, price: number, possible: boolean, onclick: () => void) =>
    h("button", { className: "price", ariaLabel: `${verb} ${item}`, disabled: !possible, onclick }, verb, h("b", "", String(price)));
  const body = app.show(h("div", "stack"), read, ({ gold, wares = [] }) => [
    h("span", "amount", itemIcon("gold"), `You have ${gold} gold`),
    wares.length === 0 && empty("Nothing is for sale."),
    ...wares.map(({ item, buy, sell, owned }) => h("div", "row",
      itemIcon(item), h("span", "grow clip", capital(item), owned > 0 && h("span", "muted", ` × ${owned}`)),
      buy ? deal("Buy", item, buy, gold >= buy, () => app.send(Buy, { item })) : undefined,
      sell ? deal("Sell", item, sell, owned > 0, () => app.send(Sell, { item })) : undefined,
    )),
  ]);
  const panel = app.panels.add("Shop", undefined, body);
  const inside = () => stock() !== undefined;
  const banner = app.show(h("div", "banner card"), () => inside() && !panel.isOpen, (offered) => offered ? [
    h("span", "", "You are in a shop."), button("Browse", () => panel.open(), "primary"),
  ] : []);
  app.notices.prepend(banner);
  app.watch(inside, (is) => is || panel.close());
  app.client.onMessage(Bought, ({ items, gold = 0 }) => app.toast(`You buy ${inWords({ items })} for ${gold} gold.`));
  app.client.onMessage(Sold, ({ items, gold = 0 }) => app.toast(`You sell ${inWords({ items })} for ${gold} gold.`));
}
