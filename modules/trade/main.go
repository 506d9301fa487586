// Trade lets two players swap goods. Nothing moves until both have confirmed the
// same offers, and then all of it moves in one transaction, which is saved whole.
package main

import (
	"fmt"
	"slices"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

func init() {
	sdk.Register("trade", "1.0.0", func(m *sdk.Module) {
		sdk.Handle(m, ask)
		sdk.Handle(m, decline)
		m.OnTimer("lapse", func(_ *sdk.Tx, t sdk.Timer) error { messages.Player(t.Owner).DeleteTradeAsked(); return nil })
		m.OnTimer("resume", resume)
		sdk.Handle(m, offer)
		sdk.Handle(m, confirm)
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, _ *messages.TradeCancel) error { return cancel(tx, msg.Sender) })
		m.OnSceneLeave(cancel)
		// A deal in JSON, as Hotbay 1.0's sample game wrote it, is over.
		m.Migrate(1, func(_ *sdk.Tx, player sdk.Entity) error {
			if player.ID() != 0 {
				messages.Player(player).DeleteTrade()
			}
			return nil
		}, nil)
	})
}

func ask(tx *sdk.Tx, msg sdk.Message, whom *messages.TradeAsk) error {
	me, other := msg.Sender, tx.Entity(sdk.EntityID(whom.Entity))
	if me.Player() == 0 || !slices.Contains(me.Near(game.TradeRange, sdk.Player), other) {
		return sdk.VetoAs(messages.RefusalOutOfReach, fmt.Sprintf("you can trade with another player within %d cells", game.TradeRange))
	}
	for _, player := range []sdk.Entity{me, other} {
		if _, open := tradeOf(tx, player); open {
			return sdk.VetoAs(messages.RefusalTradingAlready, player.Name()+" is trading already")
		}
	}
	if !hasAsked(other, me) {
		messages.Player(me).SetTradeAsked(whom.Entity)
		tx.SetTimer(sdk.Timer{Name: "lapse", Owner: me, After: game.TradePatience})
		sdk.Send(other, &messages.TradeAsked{By: partner(me)})
		return nil
	}
	messages.Player(me).DeleteTradeAsked()
	messages.Player(other).DeleteTradeAsked()
	trade{me, other, &messages.Deal{Partner: partner(other), Revision: tx.NewID()}}.save()
	return nil
}

func hasAsked(asker, asked sdk.Entity) bool {
	return messages.Player(asker).TradeAsked() == uint64(asked.ID())
}

func decline(tx *sdk.Tx, msg sdk.Message, whom *messages.TradeDecline) error {
	if other := tx.Entity(sdk.EntityID(whom.Entity)); other.Exists() && hasAsked(other, msg.Sender) {
		messages.Player(other).DeleteTradeAsked()
		sdk.Send(other, &messages.TradeDeclined{By: partner(msg.Sender)})
	}
	return nil
}

func offer(tx *sdk.Tx, msg sdk.Message, o *messages.TradeOffer) error {
	t, open := tradeOf(tx, msg.Sender)
	if !open {
		return messages.RefusalNotTrading
	}
	goods, before, me := o.GetGoods(), t.GetMine(), messages.Player(t.me)
	if err := game.CheckGoods(goods); err != nil {
		return err
	}
	// This only keeps offers honest. What counts is the Take at the end.
	lacks := func(item string) bool { return goods.Items[item] > me.Bag().Get(item) }
	if goods.Gold > me.Gold() || slices.ContainsFunc(game.Kinds(goods.Items), lacks) {
		return sdk.VetoAs(messages.RefusalTooLittle, "you can offer only what you have")
	}
	less := func(item string) bool { return goods.Items[item] < before.Items[item] }
	if goods.Gold < before.Gold || slices.ContainsFunc(game.Kinds(before.Items), less) {
		t.TheyPaused = true
		tx.SetTimer(sdk.Timer{Name: "resume", Owner: t.other, After: game.TradePause})
	}
	t.Mine, t.Revision, t.Confirmed, t.TheyConfirmed = goods, tx.NewID(), false, false
	t.save()
	return nil
}

func resume(tx *sdk.Tx, timer sdk.Timer) error {
	if t, open := tradeOf(tx, timer.Owner); open {
		t.Paused = false
		t.save()
	}
	return nil
}

func confirm(tx *sdk.Tx, msg sdk.Message, seen *messages.TradeConfirm) error {
	t, open := tradeOf(tx, msg.Sender)
	if !open {
		return messages.RefusalNotTrading
	}
	if seen.Revision != t.Revision || t.Paused {
		return messages.RefusalOffersChanged
	}
	t.Confirmed = true
	if !t.TheyConfirmed {
		t.save()
		return nil
	}
	// Taking comes first, so that two full bags can swap.
	for _, side := range t.sides() {
		sdk.Call(tx, side.me, (*messages.Take)(side.GetMine()))
	}
	for _, side := range t.sides() {
		sdk.Call(tx, side.me, (*messages.Give)(side.GetTheirs()))
		messages.Player(side.me).DeleteTrade()
		sdk.Send(side.me, &messages.TradeDone{Goods: side.Theirs})
	}
	return nil
}

func cancel(tx *sdk.Tx, player sdk.Entity) error {
	if t, open := tradeOf(tx, player); open {
		messages.Player(t.other).DeleteTrade()
		sdk.Send(t.me, &messages.TradeCancelled{})
		sdk.Send(t.other, &messages.TradeCancelled{})
	}
	messages.Player(player).DeleteTrade()
	messages.Player(player).DeleteTradeAsked()
	return nil
}

// A trade is a Deal from one player's side.
type trade struct {
	me, other sdk.Entity
	*messages.Deal
}

// tradeOf wants both sides to agree, since one may have left while this module was unloaded.
func tradeOf(tx *sdk.Tx, me sdk.Entity) (t trade, open bool) {
	deal := messages.Player(me).Trade()
	other := tx.Entity(sdk.EntityID(deal.GetPartner().Entity))
	return trade{me, other, deal}, deal.Revision != 0 && other != me && messages.Player(other).Trade().Revision == deal.Revision
}

func (t trade) sides() [2]trade {
	return [2]trade{t, {t.other, t.me, &messages.Deal{
		Partner: partner(t.me), Revision: t.Revision, Mine: t.Theirs, Theirs: t.Mine,
		Confirmed: t.TheyConfirmed, TheyConfirmed: t.Confirmed, Paused: t.TheyPaused, TheyPaused: t.Paused,
	}}}
}

func (t trade) save() {
	for _, side := range t.sides() {
		messages.Player(side.me).SetTrade(side.Deal)
	}
}

func partner(e sdk.Entity) *messages.Partner {
	return &messages.Partner{Entity: uint64(e.ID()), Name: e.Name()}
}

func main() { sdk.Main() }
