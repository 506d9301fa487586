package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

func start(t *testing.T, lots int) *enginetest.Game {
	return enginetest.New(t, enginetest.Options{
		Modules:  []string{".", "../inventory", "../mail"},
		Settings: fmt.Sprintf("scene = [{name = 'town'}, {name = 'world'}]\nmodule.auction.settings = {lots = %d}", lots),
	})
}

func list(p *enginetest.Player, item string, bid, buyout int64) uint64 {
	p.Set("bag/"+item, 1)
	got := enginetest.Do(p, &messages.AuctionSell{Item: item, Count: 1, Bid: bid, Buyout: buyout})
	return enginetest.Last[messages.LotChanged](got).GetLot().ID
}

// worth is a player's gold and axes, with what is in their mailbox.
func worth(p *enginetest.Player) [2]int64 {
	has := [2]int64{p.Int("gold"), p.Int("bag/axe")}
	for _, letter := range messages.PlayerOf(p).Mail() {
		has[0] += letter.GetGoods().Gold
		has[1] += letter.GetGoods().Items["axe"]
	}
	return has
}

func expect(t *testing.T, p *enginetest.Player, gold, axes int64) {
	t.Helper()
	if got := worth(p); got != [2]int64{gold, axes} {
		t.Errorf("%s has %v, want %d gold and %d axes", p.Name, got, gold, axes)
	}
}

func TestTheHighestBidWinsAtTheEndAndAnOfflineSellerIsPaid(t *testing.T) {
	g := start(t, 2)
	ann, bob, cat := g.Join("ann"), g.Join("bob"), g.Join("cat")
	lot := list(ann, "axe", 10, 50)
	list(ann, "axe", 10, 50) // nobody bids on this one
	enginetest.Do(bob, &messages.AuctionBid{Lot: lot, Gold: 10})
	enginetest.Do(cat, &messages.AuctionBid{Lot: lot, Gold: 11})
	for _, c := range []struct {
		by   *enginetest.Player
		what enginetest.Payload
		want messages.Refusal
	}{
		{bob, &messages.AuctionBid{Lot: lot, Gold: 11}, messages.RefusalBadBid},
		{bob, &messages.AuctionBid{Lot: lot, Gold: 51}, messages.RefusalBadBid},
		{bob, &messages.AuctionBid{Lot: lot, Gold: -1}, messages.RefusalBadBid},
		{bob, &messages.AuctionBid{Lot: lot, Gold: 101}, messages.RefusalTooLittle},
		{bob, &messages.AuctionBid{Lot: 7, Gold: 20}, messages.RefusalLotGone},
		{ann, &messages.AuctionBid{Lot: lot, Gold: 20}, messages.RefusalOwnLot},
		{ann, &messages.AuctionSell{Item: "potion", Count: 2, Buyout: 5}, messages.RefusalTooManyLots},
		{bob, &messages.AuctionSell{Item: "potion", Count: 3, Buyout: 5}, messages.RefusalTooLittle},
		{bob, &messages.AuctionSell{Item: "potion", Buyout: 5}, messages.RefusalBadLot},
		{bob, &messages.AuctionSell{Item: "potion", Count: 1, Bid: 6, Buyout: 5}, messages.RefusalBadLot},
	} {
		got := enginetest.Ask(c.by, c.what)
		setback := enginetest.Last[messages.Setback](got)
		if !got.RefusedAs(c.want) && (setback == nil || setback.Code != c.want) || c.by.Int("bag/potion") != 2 {
			t.Errorf("%+v got %v, want %v", c.what, got, c.want)
		}
	}
	expect(t, bob, 100, 0)
	expect(t, cat, 89, 0)
	ann.Leave()
	g.Skip(24 * time.Hour)
	g.Step(5)
	expect(t, cat, 89, 1)
	ann = g.Join("ann")
	g.Step(5)
	expect(t, ann, 111, 1)
	if left := g.Store(game.World); len(left) > 0 {
		t.Errorf("the store keeps %v", left)
	}
}

func TestOfTwoBuyersOneGetsTheLotThroughACrashAtEveryStep(t *testing.T) {
	g := start(t, 2)
	for ticks := range 5 {
		names := []string{fmt.Sprint("ann", ticks), fmt.Sprint("bob", ticks), fmt.Sprint("cat", ticks)}
		players := g.JoinAll(names...)
		buy := &messages.AuctionBid{Lot: list(players[0], "axe", 0, 30), Gold: 30}
		enginetest.Send(players[1], buy)
		enginetest.Send(players[2], buy)
		g.Step(ticks)
		g.Crash()
		players = g.JoinAll(names...)
		enginetest.Do(players[2], buy) // it may have been lost with the server
		g.Step(10)
		expect(t, players[0], 130, 0)
		if got := [2][2]int64{worth(players[1]), worth(players[2])}; got != [2][2]int64{{70, 1}, {100, 0}} && got != [2][2]int64{{100, 0}, {70, 1}} {
			t.Errorf("after %d ticks the buyers have %v", ticks, got)
		}
	}
}

func TestASearchGoesByItemAndPriceInPages(t *testing.T) {
	g := start(t, 100)
	ann, bob := g.Join("ann"), g.Join("bob")
	for price := int64(22); price > 0; price-- {
		list(ann, "Axe", 0, price)
	}
	list(bob, "axle", 0, 2)
	list(bob, "bow", 0, 1)
	find := func(s messages.AuctionSearch) (found []string, pages int) {
		for ; pages == 0 || len(s.After) > 0; pages++ {
			page := enginetest.Answer(bob, &s)
			for _, lot := range page.Lots {
				found = append(found, fmt.Sprint(lot.Item, lot.Buyout))
			}
			s.After = page.Next
		}
		return found, pages
	}
	if found, pages := find(messages.AuctionSearch{Item: "aX"}); len(found) != 23 || pages != 2 || !slices.Equal(found[21:], []string{"Axe22", "axle2"}) {
		t.Errorf("%d pages hold %v", pages, found)
	}
	for want, s := range map[string]messages.AuctionSearch{
		"[Axe1 Axe2 axle2]": {Item: "ax", MaxBuyout: 2}, "[Axe1 bow1]": {MaxBuyout: 1}, "[axle2 bow1]": {Mine: true}, "[]": {Item: "z"},
	} {
		if found, _ := find(s); fmt.Sprint(found) != want {
			t.Errorf("%+v finds %v, want %s", s, found, want)
		}
	}
}
