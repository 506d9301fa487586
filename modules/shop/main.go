// Shop buys and sells what data/stock.json lists, to players who stand in a zone of kind "shop".
package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hotbay-engine/hotbay/modules/internal/crowd"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

type stock []game.Ware

func init() {
	sdk.Register("shop", "1.0.0", func(m *sdk.Module) {
		wares := typed.File[stock](m, "stock.json")
		if err := wares.check(); err != nil {
			m.Refuse(fmt.Errorf("data/stock.json: %w", err))
		}
		typed.Handle(m, game.Buy, wares.buy)
		typed.Handle(m, game.Sell, wares.sell)

		// A client shows the shop for as long as its player has this attribute.
		m.Declare(game.Shop, sdk.Owner, sdk.Unsaved)
		prices := string(typed.Encode(wares))
		m.OnZoneEnter(func(_ *sdk.Tx, ev sdk.ZoneEvent) error {
			if ev.Zone.Kind == "shop" && ev.Entity.Player() != 0 {
				ev.Entity.SetText(game.Shop, prices)
			}
			return nil
		})
		m.OnZoneLeave(func(_ *sdk.Tx, ev sdk.ZoneEvent) error {
			if ev.Zone.Kind == "shop" {
				ev.Entity.Delete(game.Shop)
			}
			return nil
		})
		// A swap may have brought new prices.
		m.OnStart(crowd.Sweep(m, "prices", sdk.Player, func(_ *sdk.Tx, player sdk.Entity) error {
			if _, inShop := player.ZoneOfKind("shop"); inShop {
				player.SetText(game.Shop, prices)
			}
			return nil
		}))
	})
}

func (s stock) buy(tx *sdk.Tx, msg sdk.Message, order game.Order) error {
	ware, n, err := s.find(msg.Sender, order)
	if err != nil {
		return err
	}
	if ware.Buy == 0 {
		return sdk.Veto("the shop does not sell that")
	}
	// Both calls are part of this transaction: if the bag is full, the gold stays too.
	deal := game.Goods{Gold: n * ware.Buy, Items: map[string]int64{ware.Item: n}}
	tx.Call(msg.Sender, game.Take, typed.Encode(game.Goods{Gold: deal.Gold}))
	tx.Call(msg.Sender, game.Give, typed.Encode(game.Goods{Items: deal.Items}))
	msg.Reply(game.Bought, typed.Encode(deal))
	return nil
}

func (s stock) sell(tx *sdk.Tx, msg sdk.Message, order game.Order) error {
	ware, n, err := s.find(msg.Sender, order)
	if err != nil {
		return err
	}
	if ware.Sell == 0 {
		return sdk.Veto("the shop does not buy that")
	}
	deal := game.Goods{Gold: n * ware.Sell, Items: map[string]int64{ware.Item: n}}
	tx.Call(msg.Sender, game.Take, typed.Encode(game.Goods{Items: deal.Items}))
	tx.Call(msg.Sender, game.Give, typed.Encode(game.Goods{Gold: deal.Gold}))
	msg.Reply(game.Sold, typed.Encode(deal))
	return nil
}

// find checks an order. An item that is not in stock has no prices.
func (s stock) find(player sdk.Entity, order game.Order) (ware game.Ware, count int64, err error) {
	if _, inside := player.ZoneOfKind("shop"); !inside {
		return ware, 0, sdk.Veto("walk into a shop first")
	}
	if order.Count < 0 || order.Count > game.MaxOrder {
		return ware, 0, sdk.Veto(fmt.Sprintf("the count must be from 1 to %d", game.MaxOrder))
	}
	if i := s.index(order.Item); i >= 0 {
		ware = s[i]
	}
	return ware, cmp.Or(order.Count, 1), nil
}

func (s stock) index(item string) int {
	return slices.IndexFunc(s, func(w game.Ware) bool { return w.Item == item })
}

func (s stock) check() error {
	const maxPrice = game.MaxAmount / game.MaxOrder
	for i, w := range s {
		switch {
		case w.Item == "" || len(w.Item) > game.MaxItemName || s.index(w.Item) != i:
			return fmt.Errorf("ware %d needs an item of its own, of at most %d bytes", i+1, game.MaxItemName)
		case min(w.Buy, w.Sell) < 0 || max(w.Buy, w.Sell) > maxPrice:
			return fmt.Errorf("the prices of %s must be from 0 to %d", w.Item, int64(maxPrice))
		case w.Buy != 0 && w.Sell > w.Buy:
			return fmt.Errorf("%s sells for more than it costs, which would make endless gold", w.Item)
		}
	}
	return nil
}

func main() { sdk.Main() }
