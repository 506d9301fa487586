package game_test

import (
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
)

// One game takes all inputs, since starting one is slow: a failure may need the inputs before it.
func FuzzNoMessageFaultsAModuleOrMakesGold(f *testing.F) {
	var ids []uint16
	for _, seed := range []struct {
		id      uint16
		payload string
	}{
		{game.Say, `{"channel":"whisper","to":"bob","text":"hi"}`},
		{game.Who, `{"name":"bob","player":1}`},
		{game.Discard, `{"gold":1,"items":{"potion":1}}`},
		{game.TradeAsk, `{"entity":2}`},
		{game.TradeOffer, `{"gold":5,"items":{"potion":1}}`},
		{game.TradeConfirm, `{"revision":1}`},
		{game.TradeCancel, ``},
		{game.TradeDecline, `{"entity":2}`},
		{game.MailSend, `{"to":"bob","text":"hi","goods":{"gold":1}}`},
		{game.MailCollect, `{"id":1}`},
		{game.PartyInvite, `{"name":"bob"}`},
		{game.PartyAccept, `{"name":"ann"}`},
		{game.PartyKick, `{"player":1}`},
		{game.FriendAdd, `{"name":"bob"}`},
	} {
		f.Add(uint8(len(ids)), len(ids)%2 == 0, []byte(seed.payload))
		ids = append(ids, seed.id)
	}
	current := &switchable{f}
	g := enginetest.Start(current, "../../chat", "../../directory", "../../inventory", "../../trade", "../../mail", "../../party", "../../friends")
	players := map[bool]*enginetest.Player{true: g.Join("ann"), false: g.Join("bob")}
	gold := func() int64 { return players[true].Int(game.Gold) + players[false].Int(game.Gold) }
	most := gold()
	f.Fuzz(func(t *testing.T, which uint8, byAnn bool, payload []byte) {
		current.TB = t
		defer func() { current.TB = f }()
		p := players[byAnn]
		p.Ask(ids[int(which)%len(ids)], payload[:min(len(payload), 8<<10)])
		players[!byAnn].Take()
		if len(g.Faults()) > 0 || p.Closed() != "" || p.Int(game.Gold) < 0 || gold() > most {
			t.Fatalf("there is %d gold of %d; faults: %q; closed: %q", gold(), most, g.Faults(), p.Closed())
		}
	})
}

// switchable lets a game that outlives an input report to that input's test.
type switchable struct{ testing.TB }
