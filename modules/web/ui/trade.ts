import type { App } from "../app.js";
import { button, empty, h } from "../dom.js";
import { inWords } from "../game.js";
import {
  Partner, Player, TradeAsk, TradeAsked, TradeCancel, TradeCancelled, TradeConfirm, TradeDecline, TradeDeclined, TradeDone, TradeOffer,
  type Goods,
} from "../messages/index.js";
import { goodsList, goodsPicker } from "./goods.js";

export function addTrade(app: App): void {
  const { client } = app;
  const deal = () => Player.trade(app.me);
  /** Whether the last offer stands. Each waits for the one before it. */
  let offered = Promise.resolve(true);
  const picker = goodsPicker(app, () => {
    const goods = picker.goods();
    offered = offered.then(async () => (await app.request(TradeOffer, { goods })) !== undefined);
  });
  // A click that ends the typing of an amount confirms that amount. Of the other side, it confirms only what was on the screen.
  const confirm = button("Confirm", async () => {
    const seen = inWords(deal().theirs);
    if (!(await offered)) app.toast("Change your offer to what you have first.", "bad");
    else if (inWords(deal().theirs) !== seen) app.toast("Their offer has changed. Look again before you confirm.", "bad");
    else await app.request(TradeConfirm, { revision: deal().revision });
  }, "primary");
  const shrunk = h("small", { className: "tag bad", role: "alert" }, "Their offer has shrunk");
  app.watch(deal, ({ confirmed, paused }) => {
    confirm.disabled = confirmed || paused;
    shrunk.hidden = !paused;
  });

  const side = (title: string, goods: Goods | undefined, confirmed: boolean) => h("article", { className: "entry", ariaLabel: title },
    h("div", "row", h("strong", "grow clip", title), confirmed && h("small", "tag good", "Confirmed")),
    inWords(goods) ? goodsList(goods) : empty("Nothing yet"),
  );
  const offers = app.show(h("div", "stack"), deal, (d) => d.partner ? [
    side(`${d.partner.name} gives`, d.theirs, d.theyConfirmed),
    side("You give", d.mine, d.confirmed),
  ] : []);
  const buttons = h("div", "row end", shrunk, button("Cancel", () => app.request(TradeCancel, {})), confirm);
  const panel = app.panels.add("Trade", undefined, offers, buttons, h("h3", "", "Your offer"), picker.element);

  app.watch(() => deal().partner?.entity, (partner) => {
    for (const count of picker.counts()) count.value = "";
    offered = Promise.resolve(true);
    if (partner === undefined) panel.close();
    else panel.open();
  });
  app.notices.prepend(app.show(h("div", "banner card"), () => !panel.isOpen && deal().partner?.name, (name) => name ? [
    h("span", "", `You are trading with ${name}.`), button("Show", () => panel.open(), "primary"),
  ] : []));
  client.onMessage(TradeAsked, ({ by }) => {
    const { entity, name } = Partner.create(by);
    app.ask(`${name} wants to trade.`, () => !deal().partner, () => app.request(TradeAsk, { entity }), () => app.request(TradeDecline, { entity }));
  });
  client.onMessage(TradeDeclined, ({ by }) => app.toast(`${by?.name ?? ""} declines to trade.`));
  client.onMessage(TradeDone, ({ goods }) => app.toast(`The trade is done. You get ${inWords(goods) || "nothing"}.`, "good"));
  client.onMessage(TradeCancelled, () => app.toast("The trade is cancelled."));
}
