package sample

import (
	"encoding/json"

	"github.com/hotbay-engine/hotbay/sdk/client"
)

// maxHaggling is how many beats a bot stays in a trade, which is long enough for a person.
const maxHaggling = 45

// shop does one thing a beat: it sells a kind of loot, or buys a potion.
func (p *player) shop(me client.Entity) {
	bag := me.Maps["bag"]
	for _, item := range loot {
		if n := bag[item].Int(); n > 0 {
			p.send(sell, object{"item": item, "count": min(n, maxOrder)})
			return
		}
	}
	if bag["potion"].Int() < 2 && me.Attrs["gold"].Int() >= 30 {
		p.send(buy, object{"item": "potion"})
	}
}

func (p *player) askForTrade(me client.Entity) {
	other, found := p.nearest(me, tradeRange, func(e client.Entity) bool {
		_, member := p.troupe.members.Load(e.Player)
		return member
	})
	if found {
		p.send(tradeAsk, object{"entity": other.ID})
	}
}

// trade offers a few coins to anyone, and takes whatever they give. It reports whether a trade is open.
func (p *player) trade(me client.Entity) bool {
	var deal struct {
		Revision  uint64
		Mine      struct{ Gold int64 }
		Confirmed bool
		Paused    bool
	}
	if json.Unmarshal([]byte(me.Attrs["trade"].Data), &deal) != nil {
		p.haggling = 0
		return false
	}
	p.haggling++
	switch {
	case p.haggling > maxHaggling:
		p.send(tradeCancel, nil)
	case deal.Mine.Gold == 0 && me.Attrs["gold"].Int() >= 5:
		p.send(tradeOffer, object{"gold": 1 + p.Random.IntN(5)})
	case !deal.Confirmed && !deal.Paused:
		p.send(tradeConfirm, object{"revision": deal.Revision})
	}
	return true
}
