package game_test

import (
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// One game takes all inputs, since starting one is slow: a failure may need the inputs before it.
func FuzzNoMessageFaultsAModuleOrMakesGold(f *testing.F) {
	var ids []uint16
	goods := &messages.Goods{Gold: 1, Items: map[string]int64{"potion": 1}}
	for _, seed := range []sdk.Payload{
		&messages.Say{Channel: messages.ChannelWhisper, To: "bob", Text: "hi"},
		&messages.Who{Name: "bob"},
		(*messages.Discard)(goods),
		&messages.TradeAsk{Entity: 2},
		&messages.TradeOffer{Goods: goods},
		&messages.TradeConfirm{Revision: 1},
		&messages.TradeCancel{},
		&messages.TradeDecline{Entity: 2},
		&messages.MailSend{To: "bob", Text: "hi", Goods: goods},
		&messages.MailCollect{ID: 1},
		&messages.PartyInvite{Name: "bob"},
		&messages.PartyAccept{Player: 1},
		&messages.PartyKick{Player: 1},
		&messages.FriendAdd{Name: "bob"},
	} {
		f.Add(uint8(len(ids)), len(ids)%2 == 0, sdk.Marshal(seed))
		f.Add(uint8(len(ids)), len(ids)%2 == 0, []byte{})
		ids = append(ids, seed.MessageID())
	}
	current := &switchable{f}
	g := enginetest.Start(current, "../../chat", "../../inventory", "../../trade", "../../mail", "../../party", "../../friends")
	players := map[bool]*enginetest.Player{true: g.Join("ann"), false: g.Join("bob")}
	gold := func() int64 { return players[true].Int("gold") + players[false].Int("gold") }
	most := gold()
	f.Fuzz(func(t *testing.T, which uint8, byAnn bool, payload []byte) {
		current.TB = t
		defer func() { current.TB = f }()
		p := players[byAnn]
		p.Ask(ids[int(which)%len(ids)], payload[:min(len(payload), 8<<10)])
		players[!byAnn].Take()
		if len(g.Faults()) > 0 || p.Closed() != "" || p.Int("gold") < 0 || gold() > most {
			t.Fatalf("there is %d gold of %d; faults: %q; closed: %q", gold(), most, g.Faults(), p.Closed())
		}
	})
}

// switchable lets a game that outlives an input report to that input's test.
type switchable struct{ testing.TB }
