package main

import (
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

const (
	lotPrefix = "auction/lot/" // a Lot, by its ID
	endPrefix = "auction/end/" // a lot's ID, in the order of the lots' ends

	// endsAtOnce is how many lots can end in a second. The others follow, and take no bid meanwhile.
	endsAtOnce = 100
)

func lotKey(id uint64) string           { return fmt.Sprint(lotPrefix, id) }
func endKey(ms int64, id uint64) string { return fmt.Sprintf("%s%015d/%d", endPrefix, ms, id) }
func countKey(seller uint64) string     { return fmt.Sprint("auction/count/", seller) }

// keepHouse subscribes to what happens in the World scene. A veto there sends the post back, with its goods.
func (s settings) keepHouse(m *sdk.Module) {
	sdk.Handle(m, s.placeLot)
	sdk.Handle(m, placeBid)
	m.OnStart(func(tx *sdk.Tx) error {
		if tx.Scene().Name == game.World {
			tx.SetTimer(sdk.Timer{Name: "end", Every: time.Second})
		}
		return nil
	})
	m.OnTimer("end", func(tx *sdk.Tx, _ sdk.Timer) error {
		for _, due := range tx.Store().Scan(endPrefix, endKey(tx.Now().UnixMilli()+1, 0), endsAtOnce) {
			tx.Store().Delete(due.Key)
			if lot := load(tx, uint64(due.Int())); lot != nil {
				settle(tx, lot)
			}
		}
		return nil
	})
}

// load gives nil for a lot that is gone.
func load(tx *sdk.Tx, id uint64) *messages.Lot {
	lot, err := sdk.Unmarshal[messages.Lot](tx.Store().Bytes(lotKey(id)))
	if err != nil || lot.ID == 0 {
		return nil
	}
	return lot
}

func (s settings) placeLot(tx *sdk.Tx, _ sdk.Message, p *messages.PlaceLot) error {
	store, lot := tx.Store(), p.GetLot()
	listed := store.Int(countKey(lot.Seller))
	if listed >= s.Lots {
		return sdk.VetoAs(messages.RefusalTooManyLots, fmt.Sprintf("you can have %d lots up at once", s.Lots))
	}
	store.SetInt(countKey(lot.Seller), listed+1)
	store.SetInt(endKey(lot.EndsMs, lot.ID), int64(lot.ID))
	store.SetBytes(lotKey(lot.ID), sdk.Marshal(lot))
	sdk.SendToPlayer(tx, sdk.PlayerID(lot.Seller), &messages.LotChanged{Lot: lot})
	return nil
}

func placeBid(tx *sdk.Tx, msg sdk.Message, b *messages.PlaceBid) error {
	lot := load(tx, b.Lot)
	if lot == nil || lot.EndsMs <= tx.Now().UnixMilli() {
		return messages.RefusalLotGone
	}
	least := lot.Bid
	if lot.Bidder != 0 {
		least++
	}
	switch {
	case lot.Seller == uint64(msg.FromPlayer):
		return messages.RefusalOwnLot
	case b.Gold < least || b.Gold > lot.Buyout:
		return sdk.VetoAs(messages.RefusalBadBid, fmt.Sprintf("a bid on that lot must now be from %d to %d gold", least, lot.Buyout))
	case lot.Bidder != 0:
		mail(tx, lot.Bidder, "There is a higher bid on", lot, &messages.Goods{Gold: lot.Bid})
	}
	lot.Bid, lot.Bidder = b.Gold, uint64(msg.FromPlayer)
	if lot.Bid == lot.Buyout {
		settle(tx, lot)
	} else {
		tx.Store().SetBytes(lotKey(lot.ID), sdk.Marshal(lot))
	}
	sdk.SendToPlayer(tx, msg.FromPlayer, &messages.LotChanged{Lot: lot})
	return nil
}

// settle ends a lot, and sends its items and its highest bid to those who get them.
func settle(tx *sdk.Tx, lot *messages.Lot) {
	store := tx.Store()
	store.Delete(lotKey(lot.ID))
	store.Delete(endKey(lot.EndsMs, lot.ID))
	if left := store.Int(countKey(lot.Seller)) - 1; left > 0 {
		store.SetInt(countKey(lot.Seller), left)
	} else {
		store.Delete(countKey(lot.Seller))
	}
	if lot.Bidder == 0 {
		mail(tx, lot.Seller, "Nobody has bid on", lot, itemsOf(lot))
		return
	}
	mail(tx, lot.Bidder, "You have bought", lot, itemsOf(lot))
	mail(tx, lot.Seller, "You have sold", lot, &messages.Goods{Gold: lot.Bid})
}

func mail(tx *sdk.Tx, to uint64, news string, lot *messages.Lot, goods *messages.Goods) {
	text := fmt.Sprintf("%s %d × %s.", news, lot.Count, lot.Item)
	sdk.PostToPlayer(tx, sdk.PlayerID(to), &messages.GiveLetter{From: "The Auction House", Text: text, Goods: goods})
}
