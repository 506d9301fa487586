package game

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Discard is sent by a client, with Goods to destroy. A client learns what it
// has from its own attributes: Gold, Bag and BagSlots.
const Discard uint16 = 1100

// BagSlots is the attribute that tells a player how many kinds of item their bag holds.
const BagSlots = "bag_slots"

// The limits of Goods.
const (
	// MaxAmount is the most gold, and the most of one item, that a player can have. JavaScript counts exactly up to here.
	MaxAmount = 1<<53 - 1
	// MaxKinds is how many kinds of item one Goods may name, and MaxItemName a kind's length in bytes.
	MaxKinds    = 64
	MaxItemName = 64
)

// Kinds lists the items in order. Ranging over the map would not, and a replay must take the same steps.
func (g Goods) Kinds() []string { return slices.Sorted(maps.Keys(g.Items)) }

// Check says what is wrong with goods that a client or a module has named.
func (g Goods) Check() error {
	if g.Gold < 0 || g.Gold > MaxAmount {
		return fmt.Errorf("an amount of gold must be from 0 to %d, not %d", int64(MaxAmount), g.Gold)
	}
	if len(g.Items) > MaxKinds {
		return fmt.Errorf("at most %d kinds of item can move at once, not %d", MaxKinds, len(g.Items))
	}
	for _, item := range g.Kinds() {
		if item == "" || len(item) > MaxItemName {
			return fmt.Errorf("an item's name must have from 1 to %d bytes", MaxItemName)
		}
		if n := g.Items[item]; n < 0 || n > MaxAmount {
			return fmt.Errorf("an amount of %q must be from 0 to %d, not %d", item, int64(MaxAmount), n)
		}
	}
	return nil
}

// The messages of the shop. They work only inside a zone of kind "shop".
const (
	// Buy and Sell are sent by a client, with an Order.
	Buy  uint16 = 1200
	Sell uint16 = 1201
	// Bought and Sold answer them with Goods: the items and their whole price.
	Bought uint16 = 1202
	Sold   uint16 = 1203
)

// Shop is the attribute that a player has while they stand in a shop: a JSON list of Ware.
const Shop = "shop"

// MaxOrder is the most of an item that one Order moves.
const MaxOrder = 1000

// A Ware is a line of the shop's stock. A price of 0 means that the shop does not deal that way.
type Ware struct {
	Item string `json:"item"`
	// Buy is what a player pays for one, and Sell what they get.
	Buy  int64 `json:"buy,omitempty"`
	Sell int64 `json:"sell,omitempty"`
}

// An Order is what to buy or sell.
type Order struct {
	Item string `json:"item"`
	// Count is 1 if 0.
	Count int64 `json:"count,omitempty"`
}

// The messages of a trade. It opens when two players have each sent TradeAsk about
// the other within TradePatience, and from then on their Trade attributes show how it stands.
const (
	// TradeAsk is sent by a client, with a Partner that has only an Entity, at most TradeRange away.
	TradeAsk uint16 = 1300
	// TradeAsked is sent to the other client, with the Partner who asks.
	TradeAsked uint16 = 1301
	// TradeOffer is sent by a client, with Goods that replace its offer. It clears both confirmations.
	// If it takes anything back, the other player cannot confirm for TradePause.
	TradeOffer uint16 = 1302
	// TradeConfirm is sent by a client, with the Revision that it has seen. The second one swaps the goods.
	TradeConfirm uint16 = 1303
	// TradeCancel is sent by a client, with no payload. Leaving the scene cancels too.
	TradeCancel uint16 = 1304
	// TradeDone and TradeCancelled are sent to both clients, with their last Deal.
	TradeDone      uint16 = 1305
	TradeCancelled uint16 = 1306
	// TradeDecline is sent by a client, with the Partner who has asked. Their request no longer counts.
	TradeDecline uint16 = 1307
	// TradeDeclined is sent to the client that has asked, with the Partner who declines.
	TradeDeclined uint16 = 1308
)

const (
	// TradePatience is how long a request to trade stands.
	TradePatience = 20 * time.Second
	// TradePause gives a player the time to see that an offer has shrunk, before a click that was meant for the old one counts.
	TradePause = 3 * time.Second
)

// Trade is the attribute that a player has during a trade: a Deal, as JSON.
const Trade = "trade"

// TradeRange is how near two players must be to open a trade, in cells.
const TradeRange = 10

// A Partner is the other player of a trade.
type Partner struct {
	Entity uint64 `json:"entity"`
	Name   string `json:"name,omitempty"`
}

// A Revision names one state of the offers, so that nobody confirms what they have not seen.
type Revision struct {
	Revision uint64 `json:"revision"`
}

// A Deal is a trade as one of its players sees it.
type Deal struct {
	With          Partner `json:"with"`
	Revision      uint64  `json:"revision"`
	Mine          Goods   `json:"mine"`
	Theirs        Goods   `json:"theirs"`
	Confirmed     bool    `json:"confirmed,omitempty"`
	TheyConfirmed bool    `json:"they_confirmed,omitempty"`
	// Paused is set for TradePause after the other player has taken something back. TheyPaused is the reverse.
	Paused     bool `json:"paused,omitempty"`
	TheyPaused bool `json:"they_paused,omitempty"`
}
