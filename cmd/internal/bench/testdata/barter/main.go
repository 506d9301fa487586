// Barter is the module of the benchmarks that save: a player buys an item from another, in one durable transaction of
// five rows. Nothing is made or destroyed after a player's first login, so the totals tell of a trade that is half saved.
package main

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/hotbay-engine/hotbay/sdk"
)

const (
	// buy names a seller, as a u64. Its answer is how many times the sender has bought.
	buy, bought = 5100, 5101
	// audit's answer is that number, and by how much the sender's gold and items differ from their first.
	audit, audited = 5102, 5103

	kinds = 20
	stock = 1_000_000
)

func item(kind int) string { return "item" + strconv.Itoa(kind) }

func init() {
	sdk.Register("barter", "1.0.0", func(m *sdk.Module) {
		for _, name := range []string{"gold", "bag", "purchases"} {
			m.Declare(name, sdk.Owner, sdk.Durable)
		}
		m.OnSceneEnter(func(_ *sdk.Tx, player sdk.Entity) error {
			if !player.Has("gold") {
				player.SetInt("gold", stock)
				for kind := range kinds {
					player.Map("bag").SetInt(item(kind), stock)
				}
			}
			return nil
		})
		m.Handle(buy, trade)
		m.Handle(audit, func(_ *sdk.Tx, msg sdk.Message) error {
			items := int64(-kinds * stock)
			for _, entry := range msg.Sender.Map("bag").Entries() {
				items += entry.Int()
			}
			msg.Reply(audited, fmt.Append(nil, msg.Sender.Int("purchases"), msg.Sender.Int("gold")-stock, items))
			return nil
		})
	})
}

func trade(tx *sdk.Tx, msg sdk.Message) error {
	buyer := msg.Sender
	seller, here := tx.Player(sdk.PlayerID(binary.LittleEndian.Uint64(msg.Payload)))
	if !here {
		return sdk.Veto("the seller is not here")
	}
	what, price := item(tx.Rand().IntN(kinds)), 1+tx.Rand().Int64N(9)
	gold, offered := buyer.Int("gold"), seller.Map("bag").Int(what)
	if gold < price || offered == 0 {
		return sdk.Veto("one of you has too little")
	}
	buyer.SetInt("gold", gold-price)
	seller.SetInt("gold", seller.Int("gold")+price)
	seller.Map("bag").SetInt(what, offered-1)
	buyer.Map("bag").SetInt(what, buyer.Map("bag").Int(what)+1)
	n := buyer.Int("purchases") + 1
	buyer.SetInt("purchases", n)
	msg.Reply(bought, strconv.AppendInt(nil, n, 10))
	return nil
}

func main() { sdk.Main() }
