package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

type player = *enginetest.Player

// start returns ann with two potions and bob with a pelt, each with 100 gold in a bag of one slot.
func start(t *testing.T) (g *enginetest.Game, ann, bob player) {
	field := enginetest.Map(enginetest.Field(30, 3), enginetest.Zone{Kind: "start", Width: 1, Height: 1})
	g = enginetest.New(t, enginetest.Options{
		Modules:  []string{".", "../inventory", "../internal/testdata/relay"},
		Settings: `scene = [{name = "town", maps = ["a.tmx"]}, {name = "forest", maps = ["b.tmx"]}]` + "\nmodule.inventory.settings.slots = 1",
		Files:    map[string]string{"maps/a.tmx": field, "maps/b.tmx": field},
	})
	ann, bob = g.Join("ann"), g.Join("bob")
	bob.Set("bag/potion", nil)
	bob.Set("bag/pelt", 1)
	return g, ann, bob
}

// open has ann offer her potions and 10 gold for bob's pelt.
func open(ann, bob player) {
	enginetest.Do(ann, &messages.TradeAsk{Entity: bob.Entity().ID})
	enginetest.Do(bob, &messages.TradeAsk{Entity: ann.Entity().ID})
	enginetest.Do(ann, &messages.TradeOffer{Goods: &messages.Goods{Gold: 10, Items: map[string]int64{"potion": 2}}})
	enginetest.Do(bob, &messages.TradeOffer{Goods: &messages.Goods{Items: map[string]int64{"pelt": 1}}})
}

// deal is what a player's client has been told.
func deal(p player) *messages.Deal {
	self, _ := p.Seen(p.Name)
	return messages.PlayerOf(self).Trade()
}

const before, after = "100 2 0, 100 0 1", "90 0 1, 110 2 0"

func goods(ann, bob player) string {
	of := func(p player) string { return fmt.Sprint(p.Int("gold"), p.Int("bag/potion"), p.Int("bag/pelt")) }
	return of(ann) + ", " + of(bob)
}

func refused(t *testing.T, got enginetest.Received, want string) {
	t.Helper()
	if !strings.Contains(got.Refused(), want) {
		t.Errorf("got %v, want a refusal with %q", got, want)
	}
}

func TestGoodsSwapOnceWhenBothHaveConfirmed(t *testing.T) {
	_, ann, bob := start(t)
	open(ann, bob)
	seen := deal(ann)
	enginetest.Do(ann, &messages.TradeConfirm{Revision: seen.Revision})
	enginetest.Do(ann, &messages.TradeConfirm{Revision: seen.Revision})
	if d := deal(bob); d.Partner.Name != "ann" || d.Theirs.Gold != 10 || !d.TheyConfirmed || d.Confirmed || goods(ann, bob) != before {
		t.Fatalf("after one has confirmed: %+v, and %s", d, goods(ann, bob))
	}
	done := enginetest.Last[messages.TradeDone](enginetest.Do(bob, &messages.TradeConfirm{Revision: seen.Revision}))
	if done == nil || done.Goods.Gold != 10 || enginetest.Last[messages.TradeDone](ann.Take()) == nil {
		t.Error("not both were told")
	}
	refused(t, enginetest.Ask(bob, &messages.TradeConfirm{Revision: seen.Revision}), "not trading")
	if goods(ann, bob) != after || deal(ann).Revision != 0 {
		t.Errorf("they have %s, and ann is shown %+v", goods(ann, bob), deal(ann))
	}
}

func TestAChangedOfferClearsConfirmationsAndThoseOnTheirWay(t *testing.T) {
	_, ann, bob := start(t)
	open(ann, bob)
	seen := deal(ann)
	enginetest.Do(ann, &messages.TradeConfirm{Revision: seen.Revision})
	enginetest.Do(bob, &messages.TradeOffer{})
	refused(t, enginetest.Ask(ann, &messages.TradeConfirm{Revision: seen.Revision}), "have changed")
	if enginetest.Do(bob, &messages.TradeConfirm{Revision: deal(bob).Revision}); goods(ann, bob) != before || deal(ann).Confirmed {
		t.Errorf("they have %s, and ann is shown %+v", goods(ann, bob), deal(ann))
	}
}

func TestAnOfferThatHasJustShrunkCannotBeConfirmed(t *testing.T) {
	for _, less := range []*messages.Goods{{Gold: 1, Items: map[string]int64{"potion": 2}}, {Gold: 11, Items: map[string]int64{"potion": 1}}} {
		g, ann, bob := start(t)
		open(ann, bob)
		enginetest.Do(ann, &messages.TradeOffer{Goods: less})
		enginetest.Do(ann, &messages.TradeOffer{Goods: less}) // an offer that is no smaller does not end the pause
		enginetest.Do(ann, &messages.TradeConfirm{Revision: deal(ann).Revision})
		refused(t, enginetest.Ask(bob, &messages.TradeConfirm{Revision: deal(bob).Revision}), "have changed")
		if !deal(bob).Paused || goods(ann, bob) != before {
			t.Errorf("they have %s, and bob is shown %+v", goods(ann, bob), deal(bob))
		}
		g.Advance(game.TradePause)
		if d := deal(bob); d.Paused || d.Confirmed || !d.TheyConfirmed {
			t.Errorf("after the pause bob is shown %+v", d)
		}
	}
}

func TestARequestThatWasDeclinedOrHasLapsedOpensNoTrade(t *testing.T) {
	g, ann, bob := start(t)
	for _, end := range []func(){
		func() {
			enginetest.Do(bob, &messages.TradeDecline{Entity: ann.Entity().ID})
			if told := enginetest.Last[messages.TradeDeclined](ann.Take()); told == nil || told.By.Name != "bob" {
				t.Error("ann was not told")
			}
		},
		func() { g.Advance(game.TradePatience) },
	} {
		enginetest.Do(ann, &messages.TradeAsk{Entity: bob.Entity().ID})
		end()
		enginetest.Do(bob, &messages.TradeAsk{Entity: ann.Entity().ID})
		if deal(bob).Revision != 0 || enginetest.Last[messages.TradeAsked](ann.Take()) == nil {
			t.Errorf("ann was not asked, and bob is shown %+v", deal(bob))
		}
		enginetest.Do(bob, &messages.TradeCancel{})
	}
}

func TestASwapThatCannotBeWholeMovesNothing(t *testing.T) {
	g, ann, bob := start(t)
	open(ann, bob)
	refused(t, enginetest.Ask(ann, &messages.TradeOffer{Goods: &messages.Goods{Gold: -5}}), "from 0")
	refused(t, enginetest.Ask(ann, &messages.TradeOffer{Goods: &messages.Goods{Items: map[string]int64{"potion": 3}}}), "only what you have")
	enginetest.Do(ann, &messages.TradeConfirm{Revision: deal(ann).Revision})
	ann.Set("gold", 9)
	refused(t, enginetest.Ask(bob, &messages.TradeConfirm{Revision: deal(bob).Revision}), "ann has 9 gold")
	ann.Set("gold", 100)

	enginetest.Do(ann, &messages.TradeOffer{Goods: &messages.Goods{Items: map[string]int64{"potion": 1}}})
	g.Advance(game.TradePause)
	enginetest.Do(ann, &messages.TradeConfirm{Revision: deal(ann).Revision})
	refused(t, enginetest.Ask(bob, &messages.TradeConfirm{Revision: deal(bob).Revision}), "ann's bag is full")
	if goods(ann, bob) != before {
		t.Errorf("they have %s", goods(ann, bob))
	}
}

func TestNobodyIsToldOfASwapThatACrashUndoes(t *testing.T) {
	g, ann, bob := start(t)
	open(ann, bob)
	enginetest.Do(ann, &messages.TradeConfirm{Revision: deal(ann).Revision})
	g.HoldStore()
	if got := append(enginetest.Ask(bob, &messages.TradeConfirm{Revision: deal(bob).Revision}), ann.Take()...); len(got) > 0 || goods(ann, bob) != after {
		t.Errorf("before the commit they were told %v, and have %s", got, goods(ann, bob))
	}
	g.Crash()
	if got := goods(g.Join("ann"), g.Join("bob")); got != before {
		t.Errorf("they have %s", got)
	}
}

func TestCancellingOrLeavingEndsATrade(t *testing.T) {
	g, ann, bob := start(t)
	for _, leave := range []func(){
		func() { enginetest.Do(bob, &messages.TradeCancel{}) },
		func() { bob.Do(5001, "forest"); bob.Do(5001, "town") },
		func() { bob.Leave(); bob = g.Join("bob") },
	} {
		open(ann, bob)
		seen := deal(bob)
		enginetest.Do(bob, &messages.TradeConfirm{Revision: seen.Revision})
		if leave(); enginetest.Last[messages.TradeCancelled](ann.Take()) == nil || deal(ann).Revision != 0 || deal(bob).Revision != 0 {
			t.Errorf("they are shown %+v and %+v", deal(ann), deal(bob))
		}
		refused(t, enginetest.Ask(ann, &messages.TradeConfirm{Revision: seen.Revision}), "not trading")
	}
}

func TestATradeNeedsTwoFreePlayersWhoAreNearAndBothAsk(t *testing.T) {
	g, ann, bob := start(t)
	cy := g.Join("cy")
	refused(t, enginetest.Ask(ann, &messages.TradeAsk{Entity: ann.Entity().ID}), "another player")
	refused(t, enginetest.Ask(ann, &messages.TradeAsk{}), "another player")
	enginetest.Do(cy, &messages.TradeAsk{Entity: ann.Entity().ID})
	if told := enginetest.Last[messages.TradeAsked](ann.Take()); told == nil || told.By.Name != "cy" {
		t.Error("ann was not asked")
	}
	refused(t, enginetest.Ask(cy, &messages.TradeOffer{}), "not trading")
	open(ann, bob)
	refused(t, enginetest.Ask(ann, &messages.TradeAsk{Entity: cy.Entity().ID}), "ann is trading already")
	cy.Walk(29.5, 1.5)
	refused(t, enginetest.Ask(cy, &messages.TradeAsk{Entity: bob.Entity().ID}), "within 10 cells")
}
