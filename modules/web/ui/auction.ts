import type { App } from "../app.js";
import { button, control, empty, eraserOf, fill, form, h, input, keptInput } from "../dom.js";
import { bagOf, capital } from "../game.js";
import { AuctionBid, AuctionSearch, AuctionSell, Lot, LotChanged, Setback } from "../messages/index.js";
import { itemIcon } from "./icons.js";

const TABS = ["Buy", "Sell"] as const;

const amount = (label: string, properties: Partial<HTMLInputElement> = {}) =>
  input(label, { type: "number", min: "1", max: String(Number.MAX_SAFE_INTEGER), ...properties });
const goodsOf = ({ count, item }: Lot) => `${count} × ${item}`;

function timeLeft({ endsMs }: Lot): string {
  const minutes = Math.max(1, Math.round((endsMs - Date.now()) / 60_000));
  return minutes < 90 ? `${minutes} min left` : `${Math.round(minutes / 60)} h left`;
}

function sellForm(app: App): HTMLElement {
  const item = h("select", { ariaLabel: "Item to sell", required: true, className: "grow" });
  app.watch(() => bagOf(app.me), (bag) => {
    const chosen = item.value;
    fill(item, bag.map(([name, count]) => h("option", { value: name, selected: name === chosen }, `${capital(name)} (${count})`)));
  });
  const [count, bid, buyout] = [amount("Count", { required: true, defaultValue: "1" }), amount("First bid"), amount("Buyout", { required: true })];
  const sell = async () => {
    const offer = { item: item.value, count: Number(count.value), bid: Number(bid.value), buyout: Number(buyout.value) };
    const erase = eraserOf(bid, buyout);
    if (await app.request(AuctionSell, offer)) erase();
  };
  return form("stack", sell, h("div", "row", item, count), h("div", "row prices", bid, buyout, h("button", "primary", "List")));
}

export function addAuction(app: App): void {
  let tab: (typeof TABS)[number] = "Buy";
  let search: Partial<AuctionSearch> = {};
  let found: { lots: Lot[]; next: Uint8Array } | undefined;
  const list = h("div", "stack");

  /** Starts the list afresh, or with `after` adds a page to it. */
  const load = async (after?: Uint8Array) => {
    const asked = { tab, search };
    const page = await app.request(AuctionSearch, { ...(tab === "Sell" ? { mine: true } : search), after });
    if (!page || asked.tab !== tab || asked.search !== search && tab === "Buy") return;
    found = { lots: [...(after ? (found?.lots ?? []) : []), ...page.lots], next: page.next };
    app.refresh();
  };
  const buy = async (lot: Lot) =>
    (await app.confirm(`Buy ${goodsOf(lot)} for ${lot.buyout} gold?`, "Buy")) && app.request(AuctionBid, { lot: lot.id, gold: lot.buyout });
  const bidForm = (lot: Lot) => {
    const least = lot.bid + Number(lot.bidder !== 0);
    const range = { min: String(least), max: String(lot.buyout - 1), defaultValue: String(least) };
    const gold = keptInput(list, String(lot.id), "Your bid", { type: "number", required: true, ...range });
    const bid = async () => {
      const offer = { lot: lot.id, gold: Number(gold.value) };
      if (!(await app.confirm(`Bid ${offer.gold} gold for ${goodsOf(lot)}? A bid cannot be taken back.`, "Bid"))) return;
      if (await app.request(AuctionBid, offer)) gold.form?.reset();
    };
    return least < lot.buyout && form("row", bid, gold, h("button", "", "Bid"));
  };
  const entry = (lot: Lot) => {
    const me = app.self?.player;
    const bid = lot.bidder === 0 ? "No bid" : `${lot.bidder === me ? "Your" : "Highest"} bid is ${lot.bid}`;
    return h("article", "entry",
      h("div", "row", itemIcon(lot.item), h("strong", "grow clip", goodsOf(lot)), h("small", "muted", timeLeft(lot))),
      h("div", "row", h("bdi", "grow clip muted", lot.sellerName), h("small", lot.bidder === me ? "tag good" : "muted", bid)),
      lot.seller === me ? h("small", "muted", `Buyout ${lot.buyout}`) : h("div", "row",
        bidForm(lot), h("span", "grow"),
        control({ className: "price", ariaLabel: `Buy for ${lot.buyout}` }, () => buy(lot), "Buy", h("b", "", String(lot.buyout))),
      ),
    );
  };

  const [item, most] = [input("Item", { type: "search" }), amount("Max price")];
  const searchForm = form("row", () => {
    const wanted = { item: item.value.trim(), maxBuyout: Number(most.value) };
    if (JSON.stringify(wanted) !== JSON.stringify(search)) search = wanted;
    return load();
  }, item, most, h("button", "", "Search"));
  const selling = sellForm(app);
  const tabs = app.show(h("div", "tabs"), () => tab, () => {
    [searchForm.hidden, selling.hidden] = [tab !== "Buy", tab !== "Sell"];
    return TABS.map((name) => control({ ariaPressed: String(name === tab) }, () => {
      [tab, found] = [name, undefined];
      return load();
    }, name));
  });
  app.show(list, () => found, (page) => !page ? [] : [
    ...page.lots.map(entry),
    page.next.length > 0 && button("More", () => load(page.next)),
    page.lots.length + page.next.length === 0 && empty(tab === "Buy" ? "No lot matches." : "You have nothing up for auction."),
  ]);
  const panel = app.panels.add("Auction", { icon: "auction", key: "H" },
    app.atHome("The auction house is open to you when you are back from the battle.", tabs, searchForm, selling, list),
  );
  app.watch(() => panel.isOpen && !app.away, (open) => open && void load());

  app.client.onMessage(Setback, () => panel.isOpen && void load());
  app.client.onMessage(LotChanged, (changed) => {
    const lot = Lot.create(changed.lot);
    if (lot.bidder === 0) app.toast(`You have listed ${goodsOf(lot)}.`);
    else if (lot.bid < lot.buyout) app.toast(`Your bid of ${lot.bid} gold stands.`);
    else app.toast(`You have bought ${goodsOf(lot)}. It comes by mail.`, "good");
    if (panel.isOpen) void load();
  });
}
