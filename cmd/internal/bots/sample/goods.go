package sample

import (
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

// maxHaggling is how many beats a bot stays in a trade, which is long enough for a person.
const maxHaggling = 45

// shop does one thing a beat: it sells a kind of loot, or buys a potion.
func (p *player) shop(me client.Entity) {
	bag := messages.PlayerOf(me).Bag()
	for _, item := range loot {
		if n := bag[item]; n > 0 {
			p.send(&messages.Sell{Item: item, Count: min(n, maxOrder)})
			return
		}
	}
	if bag["potion"] < 2 && messages.PlayerOf(me).Gold() >= 30 {
		p.send(&messages.Buy{Item: "potion"})
	}
}

func (p *player) askForTrade(me client.Entity) {
	other, found := p.Client.World().Nearest(tradeRange, func(e client.Entity) bool {
		_, member := p.troupe.members.Load(e.Player)
		return member
	})
	if found {
		p.send(&messages.TradeAsk{Entity: other.ID})
	}
}

// trade offers a few coins to anyone, and takes whatever they give. It reports whether a trade is open.
func (p *player) trade(me client.Entity) bool {
	deal := messages.PlayerOf(me).Trade()
	if deal.Revision == 0 {
		p.haggling = 0
		return false
	}
	p.haggling++
	switch {
	case p.haggling > maxHaggling:
		p.send(&messages.TradeCancel{})
	case deal.GetMine().Gold == 0 && messages.PlayerOf(me).Gold() >= 5:
		p.send(&messages.TradeOffer{Goods: &messages.Goods{Gold: 1 + p.Random.Int64N(5)}})
	case !deal.Confirmed && !deal.Paused:
		p.send(&messages.TradeConfirm{Revision: deal.Revision})
	}
	return true
}
