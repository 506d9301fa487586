// The bag, the shop, and how goods are shown and chosen everywhere.
import type { App } from "../app.js";
import { button, control, empty, h } from "../dom.js";
import { bagOf, capital, inWords } from "../game.js";
import { Buy, Discard, Player, Sell, UsePotion, type Goods } from "../messages/index.js";
import { itemIcon } from "./icons.js";

/** The most empty slots that the bag draws. */
const MAX_EMPTY_SLOTS = 40;

export function goodsList(goods: Goods | undefined): HTMLElement {
  const all = [["gold", goods?.gold ?? 0] as const, ...(goods?.items ?? [])].filter(([, count]) => count > 0);
  return h("div", "row wrap", ...all.map(([item, count]) => h("span", "amount", itemIcon(item), `${count} ${item}`)));
}

/** One field of a picker. Gold goes by the empty name, which no item has. */
function amountField(item: string, changed?: () => void) {
  const count = h("input", { type: "number", min: "0", placeholder: "0", ariaLabel: capital(item || "gold"), onchange: () => changed?.() });
  const owned = h("span", "muted");
  return { count, owned, row: h("label", "row", itemIcon(item || "gold"), h("span", "grow clip", capital(item || "gold")), owned, count) };
}

/** Fields for choosing among what the player has. A change of the bag leaves the others where they are, with their text and focus. */
export function goodsPicker(app: App, changed?: () => void): { element: HTMLElement; goods(): Goods; counts(): HTMLInputElement[] } {
  const element = h("div", "picker");
  const fields = new Map<string, ReturnType<typeof amountField>>();
  const chosen = (item: string) => Math.min(Math.max(0, Math.floor(Number(fields.get(item)?.count.value))), Number.MAX_SAFE_INTEGER);
  app.watch(() => new Map([["", Player.gold(app.me)], ...bagOf(app.me)]), (has) => {
    for (const [item, { row }] of fields) if (!has.has(item) && fields.delete(item)) row.remove();
    for (const [item, most] of has) {
      const field = fields.get(item) ?? amountField(item, changed);
      if (!fields.has(item)) element.append(field.row);
      fields.set(item, field);
      field.count.max = String(most);
      field.owned.textContent = `of ${most}`;
    }
  });
  return {
    element,
    goods: () => ({ gold: chosen("") || 0, items: new Map([...fields.keys()].filter((item) => item && chosen(item) > 0).map((item) => [item, chosen(item)])) }),
    counts: () => [...fields.values()].map(({ count }) => count),
  };
}

export function addBag(app: App): void {
  let picked = "";
  const read = () => ({ bag: bagOf(app.me), slots: Player.bagSlots(app.me), gold: Player.gold(app.me), home: !app.away, picked });
  const discard = async (item: string) =>
    (await app.confirm(`Destroy one ${item}?`, "Discard")) && app.request(Discard, { items: new Map([[item, 1]]) });
  const slot = ([item, count]: [string, number]) => {
    const onclick = () => {
      picked = item;
      app.refresh();
    };
    return h("button", { ariaLabel: `${count} × ${item}`, title: capital(item), ariaPressed: String(item === picked), onclick }, itemIcon(item), h("b", "", String(count)));
  };
  const body = app.show(h("div", "stack"), read, ({ bag, slots, gold, home }) => [
    home
      ? h("div", "row", h("span", "amount grow", itemIcon("gold"), `${gold} gold`), h("span", "muted", `${bag.length} of ${slots} slots`))
      : empty("You have only your potions with you. The rest waits at home."),
    h("div", "slots", ...bag.map(slot), ...Array.from({ length: Math.min(MAX_EMPTY_SLOTS, slots - bag.length) }, () => h("i", ""))),
    bag.some(([item]) => item === picked) && h("div", "entry row picked",
      h("strong", "grow clip", capital(picked)),
      picked === "potion" && button("Drink", () => app.request(UsePotion, {}), "primary"),
      home && button("Discard one", () => discard(picked)),
    ),
  ]);
  app.panels.add("Bag", { icon: "bag", key: "I" }, body);
}

export function addShop(app: App): void {
  const stock = () => Player.shop(app.me).wares;
  const read = () => ({ gold: Player.gold(app.me), wares: stock().map((ware) => ({ ...ware, owned: Player.bag(app.me).get(ware.item) ?? 0 })) });
  const deal = (verb: "Buy" | "Sell", item: string, price: number, possible: boolean) => {
    const order = async () => {
      const done = await (verb === "Buy" ? app.request(Buy, { item }) : app.request(Sell, { item }));
      if (done) app.toast(`You ${verb.toLowerCase()} ${inWords({ items: done.items })} for ${done.gold} gold.`);
    };
    return control({ className: "price repeats", ariaLabel: `${verb} ${item}`, disabled: !possible }, order, verb, h("b", "", String(price)));
  };
  const body = app.show(h("div", "stack"), read, ({ gold, wares }) => [
    h("span", "amount", itemIcon("gold"), `You have ${gold} gold`),
    ...wares.map(({ item, buy, sell, about, owned }) => h("div", "row wrap",
      itemIcon(item), h("div", "grow clip", capital(item), owned > 0 && h("span", "muted", ` × ${owned}`)),
      buy ? deal("Buy", item, buy, gold >= buy) : undefined,
      sell ? deal("Sell", item, sell, owned > 0) : undefined,
      h("small", "about muted", about),
    )),
  ]);
  const panel = app.panels.add("Shop", undefined, body);
  const inside = () => stock().length > 0;
  const banner = app.show(h("div", "banner card"), () => inside() && !panel.isOpen, (offered) => offered ? [
    h("span", "", "You are in a shop."), button("Browse", () => panel.open(), "primary"),
  ] : []);
  app.notices.prepend(banner);
  app.watch(inside, (is) => is || panel.close());
}
