// Auction is an auction house for the whole realm. This file runs where the players are, and house.go in the World
// scene, which keeps the lots. Goods move between the two only by posts, so that no crash can lose or double them.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

// A search that must sift its page by price reads a larger one.
const pageSize, siftedPageSize = 20, 100

type settings struct {
	// Minutes is how long a lot is up for auction.
	Minutes int64 `json:"minutes"`
	// Lots is how many one player can have up at once.
	Lots int64 `json:"lots"`
}

func init() {
	sdk.Register("auction", "1.0.0", func(m *sdk.Module) {
		s := typed.Settings(m, settings{Minutes: 24 * 60, Lots: 20})
		if s.Minutes < 1 || s.Minutes > 365*24*60 || s.Lots < 1 {
			m.Refuse(errors.New("minutes in hotbay.toml must be from 1 to those of a year, and lots at least 1"))
		}
		lots := func(name string, by ...string) {
			m.Index(sdk.Index{Name: name, Scene: game.World, Prefix: lotPrefix, Type: "Lot", By: by})
		}
		lots("lots", "item", "buyout")
		lots("lots_by_price", "buyout")
		lots("lots_by_seller", "seller", "ends_ms")

		sdk.Answer(m, search)
		sdk.Handle(m, s.sell)
		sdk.Handle(m, bid)
		sdk.OnReturn(m, func(tx *sdk.Tx, msg sdk.Message, p *messages.PlaceLot) error {
			return game.TakeBack(tx, msg, itemsOf(p.GetLot()))
		})
		sdk.OnReturn(m, func(tx *sdk.Tx, msg sdk.Message, p *messages.PlaceBid) error {
			return game.TakeBack(tx, msg, &messages.Goods{Gold: p.Gold})
		})
		s.keepHouse(m)
	})
}

func itemsOf(lot *messages.Lot) *messages.Goods {
	return &messages.Goods{Items: map[string]int64{lot.Item: lot.Count}}
}

func search(tx *sdk.Tx, msg sdk.Message, s *messages.AuctionSearch) (*messages.Lots, error) {
	most := cmp.Or(s.MaxBuyout, game.MaxAmount)
	q := sdk.Query{Limit: pageSize, After: s.After}
	switch {
	case s.Mine:
		q.Index, q.Equal, most = "lots_by_seller", []any{msg.Sender.Player()}, game.MaxAmount
	case s.Item == "":
		q.Index, q.Max = "lots_by_price", most
	case s.MaxBuyout == 0:
		q.Index, q.Prefix = "lots", s.Item
	default: // a query bounds only one field
		q.Index, q.Prefix, q.Limit = "lots", s.Item, siftedPageSize
	}
	page := tx.Query(q)
	found := &messages.Lots{Next: page.Next}
	for _, e := range page.Entries {
		if lot, err := sdk.Unmarshal[messages.Lot](e.Bytes()); err == nil && lot.Buyout <= most {
			found.Lots = append(found.Lots, lot)
		}
	}
	return found, nil
}

func (s settings) sell(tx *sdk.Tx, msg sdk.Message, offer *messages.AuctionSell) error {
	lot := &messages.Lot{
		ID: tx.NewID(), Item: offer.Item, Count: offer.Count, Seller: uint64(msg.Sender.Player()), SellerName: msg.Sender.Name(),
		Bid: cmp.Or(offer.Bid, offer.Buyout), Buyout: offer.Buyout,
		EndsMs: tx.Now().Add(time.Duration(s.Minutes) * time.Minute).UnixMilli(),
	}
	if lot.Count < 1 || lot.Bid < 1 || lot.Bid > lot.Buyout || lot.Buyout > game.MaxAmount {
		return sdk.VetoAs(messages.RefusalBadLot, "a lot needs at least one item, and a first bid from 1 gold up to its buyout")
	}
	sdk.Call(tx, msg.Sender, (*messages.Take)(itemsOf(lot)))
	sdk.PostToScene(tx, game.World, &messages.PlaceLot{Lot: lot})
	return nil
}

func bid(tx *sdk.Tx, msg sdk.Message, b *messages.AuctionBid) error {
	if b.Gold < 1 {
		return sdk.VetoAs(messages.RefusalBadBid, fmt.Sprintf("a bid is at least 1 gold, not %d", b.Gold))
	}
	sdk.Call(tx, msg.Sender, &messages.Take{Gold: b.Gold})
	sdk.PostToScene(tx, game.World, &messages.PlaceBid{Lot: b.Lot, Gold: b.Gold})
	return nil
}

func main() { sdk.Main() }
