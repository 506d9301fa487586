import type { App } from "../app.js";
import { button, empty, h } from "../dom.js";
import {
  inWords, TradeAsk, TradeAsked, TradeCancel, TradeCancelled, TradeConfirm, TradeDecline, TradeDeclined, TradeDone, TradeOffer,
  type Deal, type Goods,
} from "../game.js";
import { goodsList, goodsPicker } from "./goods.js";

export function addTrade(app: App): void {
  const { client } = app;
  const deal = () => app.self?.json("trade") as Deal | undefined;
  const picker = goodsPicker(app, () => app.send(TradeOffer, picker.goods()));
  const side = (title: string, goods: Goods, confirmed = false) => h("article", { className: "entry", ariaLabel: title },
    h("div", "row", h("strong", "grow clip", title), confirmed && h("small", "tag good", "Confirmed")),
    inWords(goods) ? goodsList(goods) : empty("Nothing yet"),
  );
  const offers = app.show(h("div", "stack"), deal, (d) => d ? [
    side(`${d.with.name ?? ""} gives`, d.theirs, d.they_confirmed),
    side("You give", d.mine, d.confirmed),
    h("div", "row end",
      d.paused && h("small", { className: "tag bad", role: "alert" }, "Their offer has shrunk"),
      button("Cancel", () => app.send(TradeCancel)),
      // It confirms the revision that is on the screen, and no later one.
      h("button", {
        className: "primary", disabled: d.confirmed === true || d.paused === true,
        onclick: () => app.send(TradeConfirm, { revision: d.revision }),
      }, "Confirm"),
    ),
  ] : []);
  const panel = app.panels.add("Trade", undefined, offers, h("h3", "", "Your offer"), picker.element);

  app.watch(() => deal()?.with.entity, (partner) => {
    picker.clear();
    if (partner === undefined) panel.close();
    else panel.open();
  });
  app.notices.prepend(app.show(h("div", "banner card"), () => !panel.isOpen && deal()?.with.name, (name) => name ? [
    h("span", "", `You are trading with ${name}.`), button("Show", () => panel.open(), "primary"),
  ] : []));
  client.onMessage(TradeAsked, ({ entity, name = "" }) =>
    app.ask(`${name} wants to trade.`, () => app.send(TradeAsk, { entity }), () => app.send(TradeDecline, { entity })));
  client.onMessage(TradeDeclined, ({ name = "" }) => app.toast(`${name} declines to trade.`));
  client.onMessage(TradeDone, ({ theirs }) => app.toast(`The trade is done. You get ${inWords(theirs) || "nothing"}.`, "good"));
  client.onMessage(TradeCancelled, () => app.toast("The trade is cancelled."));
}
