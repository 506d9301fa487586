// Trade lets two players swap goods. Nothing moves until both have confirmed the
// same offers, and then all of it moves in one transaction, which is saved whole.
package main

import (
	"fmt"
	"slices"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

// asked is the entity that a player has last asked to trade, until that is declined or lapses.
const asked = "trade_asked"

func init() {
	sdk.Register("trade", "1.0.0", func(m *sdk.Module) {
		m.Declare(game.Trade, sdk.Owner, sdk.Unsaved)
		m.Declare(asked, sdk.Server, sdk.Unsaved)
		typed.Handle(m, game.TradeAsk, ask)
		typed.Handle(m, game.TradeDecline, decline)
		m.OnTimer("lapse", func(_ *sdk.Tx, t sdk.Timer) error { t.Owner.Delete(asked); return nil })
		m.OnTimer("resume", resume)
		typed.Handle(m, game.TradeOffer, offer)
		typed.Handle(m, game.TradeConfirm, confirm)
		m.Handle(game.TradeCancel, func(tx *sdk.Tx, msg sdk.Message) error { return cancel(tx, msg.Sender) })
		m.OnSceneLeave(cancel)
	})
}

func ask(tx *sdk.Tx, msg sdk.Message, p game.Partner) error {
	me, other := msg.Sender, tx.Entity(sdk.EntityID(p.Entity))
	if me.Player() == 0 || !slices.Contains(me.Near(game.TradeRange, sdk.Player), other) {
		return sdk.Veto(fmt.Sprintf("you can trade with another player within %d cells", game.TradeRange))
	}
	for _, player := range []sdk.Entity{me, other} {
		if _, err := tradeOf(tx, player); err == nil {
			return sdk.Veto(player.Name() + " is trading already")
		}
	}
	if other.Int(asked) != int64(me.ID()) {
		me.SetInt(asked, int64(other.ID()))
		tx.SetTimer(sdk.Timer{Name: "lapse", Owner: me, After: game.TradePatience})
		other.Send(game.TradeAsked, typed.Encode(partner(me)))
		return nil
	}
	me.Delete(asked)
	other.Delete(asked)
	trade{me, other, game.Deal{With: partner(other), Revision: tx.NewID()}}.save()
	return nil
}

func decline(tx *sdk.Tx, msg sdk.Message, p game.Partner) error {
	if other := tx.Entity(sdk.EntityID(p.Entity)); other.Exists() && other.Int(asked) == int64(msg.Sender.ID()) {
		other.Delete(asked)
		other.Send(game.TradeDeclined, typed.Encode(partner(msg.Sender)))
	}
	return nil
}

func offer(tx *sdk.Tx, msg sdk.Message, goods game.Goods) error {
	t, err := tradeOf(tx, msg.Sender)
	if err != nil {
		return err
	}
	if err := goods.Check(); err != nil {
		return sdk.Veto(err.Error())
	}
	// This only keeps offers honest. What counts is the Take at the end.
	lacks := func(item string) bool { return goods.Items[item] > t.me.Map(game.Bag).Int(item) }
	if goods.Gold > t.me.Int(game.Gold) || slices.ContainsFunc(goods.Kinds(), lacks) {
		return sdk.Veto("you can offer only what you have")
	}
	less := func(item string) bool { return goods.Items[item] < t.Mine.Items[item] }
	if goods.Gold < t.Mine.Gold || slices.ContainsFunc(t.Mine.Kinds(), less) {
		t.TheyPaused = true
		tx.SetTimer(sdk.Timer{Name: "resume", Owner: t.other, After: game.TradePause})
	}
	t.Mine, t.Revision, t.Confirmed, t.TheyConfirmed = goods, tx.NewID(), false, false
	t.save()
	return nil
}

func resume(tx *sdk.Tx, timer sdk.Timer) error {
	if t, err := tradeOf(tx, timer.Owner); err == nil {
		t.Paused = false
		t.save()
	}
	return nil
}

func confirm(tx *sdk.Tx, msg sdk.Message, seen game.Revision) error {
	t, err := tradeOf(tx, msg.Sender)
	if err != nil {
		return err
	}
	if seen.Revision != t.Revision || t.Paused {
		return sdk.Veto("the offers have changed; look again before you confirm")
	}
	t.Confirmed = true
	if !t.TheyConfirmed {
		t.save()
		return nil
	}
	// Taking comes first, so that two full bags can swap.
	mine, theirs := typed.Encode(t.Mine), typed.Encode(t.Theirs)
	tx.Call(t.me, game.Take, mine)
	tx.Call(t.other, game.Take, theirs)
	tx.Call(t.me, game.Give, theirs)
	tx.Call(t.other, game.Give, mine)
	t.end(game.TradeDone)
	return nil
}

func cancel(tx *sdk.Tx, player sdk.Entity) error {
	if t, err := tradeOf(tx, player); err == nil {
		t.end(game.TradeCancelled)
	}
	player.Delete(game.Trade)
	player.Delete(asked)
	return nil
}

// A trade is a Deal from one player's side.
type trade struct {
	me, other sdk.Entity
	game.Deal
}

// tradeOf wants both sides to agree, since one may have left while this module was unloaded.
func tradeOf(tx *sdk.Tx, me sdk.Entity) (trade, error) {
	if mine, err := typed.Decode[game.Deal](me.Bytes(game.Trade)); err == nil && mine.Revision != 0 {
		other := tx.Entity(sdk.EntityID(mine.With.Entity))
		if theirs, err := typed.Decode[game.Deal](other.Bytes(game.Trade)); err == nil && other != me && theirs.Revision == mine.Revision {
			return trade{me, other, mine}, nil
		}
	}
	return trade{}, sdk.Veto("you are not trading")
}

func (t trade) otherSide() trade {
	return trade{t.other, t.me, game.Deal{
		With: partner(t.me), Revision: t.Revision, Mine: t.Theirs, Theirs: t.Mine,
		Confirmed: t.TheyConfirmed, TheyConfirmed: t.Confirmed, Paused: t.TheyPaused, TheyPaused: t.Paused,
	}}
}

func (t trade) save() {
	for _, side := range []trade{t, t.otherSide()} {
		side.me.SetText(game.Trade, string(typed.Encode(side.Deal)))
	}
}

func (t trade) end(message uint16) {
	for _, side := range []trade{t, t.otherSide()} {
		side.me.Delete(game.Trade)
		side.me.Send(message, typed.Encode(side.Deal))
	}
}

func partner(e sdk.Entity) game.Partner { return game.Partner{Entity: uint64(e.ID()), Name: e.Name()} }

func main() { sdk.Main() }
