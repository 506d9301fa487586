// Shop buys and sells what data/stock.json lists, to players who stand in a zone of kind "shop".
package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

type stock []*messages.Ware

func init() {
	sdk.Register("shop", "1.0.0", func(m *sdk.Module) {
		wares := typed.File[stock](m, "stock.json")
		if err := wares.check(); err != nil {
			m.Refuse(fmt.Errorf("data/stock.json: %w", err))
		}
		sdk.Answer(m, wares.buy)
		sdk.Answer(m, wares.sell)

		// A client shows the shop for as long as its player has this attribute.
		shown := &messages.Stock{Wares: wares}
		m.OnZoneEnter(func(_ *sdk.Tx, ev sdk.ZoneEvent) error {
			if ev.Zone.Kind == "shop" && ev.Entity.Player() != 0 {
				messages.Player(ev.Entity).SetShop(shown)
			}
			return nil
		})
		m.OnZoneLeave(func(_ *sdk.Tx, ev sdk.ZoneEvent) error {
			if ev.Zone.Kind == "shop" {
				messages.Player(ev.Entity).DeleteShop()
			}
			return nil
		})
		// A swap may have brought new prices.
		m.OnStart(func(tx *sdk.Tx) error {
			tx.StartJob(sdk.Job{Name: "prices", Players: true})
			return nil
		})
		m.OnJob("prices", func(_ *sdk.Tx, item sdk.Item) error {
			if _, inShop := item.Entity.ZoneOfKind("shop"); inShop {
				messages.Player(item.Entity).SetShop(shown)
			}
			return nil
		}, nil)
	})
}

func (s stock) buy(tx *sdk.Tx, msg sdk.Message, order *messages.Buy) (*messages.Bought, error) {
	ware, n, err := s.find(msg.Sender, order.Item, order.Count)
	if err != nil {
		return nil, err
	}
	if ware.Buy == 0 {
		return nil, messages.RefusalNotSold
	}
	// Both calls are part of this transaction: if the bag is full, the gold stays too.
	deal := &messages.Bought{Gold: n * ware.Buy, Items: map[string]int64{ware.Item: n}}
	sdk.Call(tx, msg.Sender, &messages.Take{Gold: deal.Gold})
	sdk.Call(tx, msg.Sender, &messages.Give{Items: deal.Items})
	return deal, nil
}

func (s stock) sell(tx *sdk.Tx, msg sdk.Message, order *messages.Sell) (*messages.Sold, error) {
	ware, n, err := s.find(msg.Sender, order.Item, order.Count)
	if err != nil {
		return nil, err
	}
	if ware.Sell == 0 {
		return nil, messages.RefusalNotBought
	}
	deal := &messages.Sold{Gold: n * ware.Sell, Items: map[string]int64{ware.Item: n}}
	sdk.Call(tx, msg.Sender, &messages.Take{Items: deal.Items})
	sdk.Call(tx, msg.Sender, &messages.Give{Gold: deal.Gold})
	return deal, nil
}

// find checks an order. An item that is not in stock has no prices.
func (s stock) find(player sdk.Entity, item string, count int64) (ware messages.Ware, n int64, err error) {
	if _, inside := player.ZoneOfKind("shop"); !inside {
		return ware, 0, messages.RefusalNotInShop
	}
	if count < 0 || count > game.MaxOrder {
		return ware, 0, sdk.VetoAs(messages.RefusalBadGoods, fmt.Sprintf("the count must be from 1 to %d", game.MaxOrder))
	}
	if i := s.index(item); i >= 0 {
		ware = *s[i]
	}
	return ware, cmp.Or(count, 1), nil
}

func (s stock) index(item string) int {
	return slices.IndexFunc(s, func(w *messages.Ware) bool { return w.Item == item })
}

func (s stock) check() error {
	const maxPrice = game.MaxAmount / game.MaxOrder
	for i, w := range s {
		switch {
		case w == nil || w.Item == "" || len(w.Item) > game.MaxItemName || s.index(w.Item) != i:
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
