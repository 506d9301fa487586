package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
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

func with(p player) game.Partner { return game.Partner{Entity: p.Entity().ID} }

// open has ann offer her potions and 10 gold for bob's pelt.
func open(ann, bob player) {
	ann.Do(game.TradeAsk, with(bob))
	bob.Do(game.TradeAsk, with(ann))
	ann.Do(game.TradeOffer, `{"gold": 10, "items": {"potion": 2}}`)
	bob.Do(game.TradeOffer, `{"items": {"pelt": 1}}`)
}

// deal is what a player's client has been told. It is also the payload that confirms it.
func deal(p player) (d game.Deal) {
	self, _ := p.Seen(p.Name)
	_ = json.Unmarshal([]byte(self.Attributes.Text(game.Trade)), &d)
	return d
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
	ann.Do(game.TradeConfirm, seen)
	ann.Do(game.TradeConfirm, seen)
	if d := deal(bob); d.With.Name != "ann" || d.Theirs.Gold != 10 || !d.TheyConfirmed || d.Confirmed || goods(ann, bob) != before {
		t.Fatalf("after one has confirmed: %+v, and %s", d, goods(ann, bob))
	}
	if bob.Do(game.TradeConfirm, seen).Text(game.TradeDone) == "" || ann.Take().Text(game.TradeDone) == "" {
		t.Error("not both were told")
	}
	refused(t, bob.Ask(game.TradeConfirm, seen), "not trading")
	if goods(ann, bob) != after || deal(ann).Revision != 0 {
		t.Errorf("they have %s, and ann is shown %+v", goods(ann, bob), deal(ann))
	}
}

func TestAChangedOfferClearsConfirmationsAndThoseOnTheirWay(t *testing.T) {
	_, ann, bob := start(t)
	open(ann, bob)
	seen := deal(ann)
	ann.Do(game.TradeConfirm, seen)
	bob.Do(game.TradeOffer, nil)
	refused(t, ann.Ask(game.TradeConfirm, seen), "have changed")
	if bob.Do(game.TradeConfirm, deal(bob)); goods(ann, bob) != before || deal(ann).Confirmed {
		t.Errorf("they have %s, and ann is shown %+v", goods(ann, bob), deal(ann))
	}
}

func TestAnOfferThatHasJustShrunkCannotBeConfirmed(t *testing.T) {
	for _, less := range []string{`{"gold": 1, "items": {"potion": 2}}`, `{"gold": 11, "items": {"potion": 1}}`} {
		g, ann, bob := start(t)
		open(ann, bob)
		ann.Do(game.TradeOffer, less)
		ann.Do(game.TradeOffer, less) // an offer that is no smaller does not end the pause
		ann.Do(game.TradeConfirm, deal(ann))
		refused(t, bob.Ask(game.TradeConfirm, deal(bob)), "have changed")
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
			bob.Do(game.TradeDecline, with(ann))
			if !strings.Contains(ann.Take().Text(game.TradeDeclined), `"bob"`) {
				t.Error("ann was not told")
			}
		},
		func() { g.Advance(game.TradePatience) },
	} {
		ann.Do(game.TradeAsk, with(bob))
		end()
		bob.Do(game.TradeAsk, with(ann))
		if deal(bob).Revision != 0 || ann.Take().Text(game.TradeAsked) == "" {
			t.Errorf("ann was not asked, and bob is shown %+v", deal(bob))
		}
		bob.Do(game.TradeCancel, nil)
	}
}

func TestASwapThatCannotBeWholeMovesNothing(t *testing.T) {
	g, ann, bob := start(t)
	open(ann, bob)
	refused(t, ann.Ask(game.TradeOffer, `{"gold": -5}`), "from 0")
	refused(t, ann.Ask(game.TradeOffer, `{"items": {"potion": 3}}`), "only what you have")
	ann.Do(game.TradeConfirm, deal(ann))
	ann.Set("gold", 9)
	refused(t, bob.Ask(game.TradeConfirm, deal(bob)), "ann has 9 gold")
	ann.Set("gold", 100)

	ann.Do(game.TradeOffer, `{"items": {"potion": 1}}`)
	g.Advance(game.TradePause)
	ann.Do(game.TradeConfirm, deal(ann))
	refused(t, bob.Ask(game.TradeConfirm, deal(bob)), "ann's bag is full")
	if goods(ann, bob) != before {
		t.Errorf("they have %s", goods(ann, bob))
	}
}

func TestNobodyIsToldOfASwapThatACrashUndoes(t *testing.T) {
	g, ann, bob := start(t)
	open(ann, bob)
	ann.Do(game.TradeConfirm, deal(ann))
	g.HoldStore()
	if got := append(bob.Ask(game.TradeConfirm, deal(bob)), ann.Take()...); len(got) > 0 || goods(ann, bob) != after {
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
		func() { bob.Do(game.TradeCancel, nil) },
		func() { bob.Do(5001, "forest"); bob.Do(5001, "town") },
		func() { bob.Leave(); bob = g.Join("bob") },
	} {
		open(ann, bob)
		seen := deal(bob)
		bob.Do(game.TradeConfirm, seen)
		if leave(); ann.Take().Text(game.TradeCancelled) == "" || deal(ann).Revision != 0 || deal(bob).Revision != 0 {
			t.Errorf("they are shown %+v and %+v", deal(ann), deal(bob))
		}
		refused(t, ann.Ask(game.TradeConfirm, seen), "not trading")
	}
}

func TestATradeNeedsTwoFreePlayersWhoAreNearAndBothAsk(t *testing.T) {
	g, ann, bob := start(t)
	cy := g.Join("cy")
	refused(t, ann.Ask(game.TradeAsk, with(ann)), "another player")
	refused(t, ann.Ask(game.TradeAsk, nil), "another player")
	if cy.Do(game.TradeAsk, with(ann)); !strings.Contains(ann.Take().Text(game.TradeAsked), `"cy"`) {
		t.Error("ann was not asked")
	}
	refused(t, cy.Ask(game.TradeOffer, nil), "not trading")
	open(ann, bob)
	refused(t, ann.Ask(game.TradeAsk, with(cy)), "ann is trading already")
	cy.Walk(29.5, 1.5)
	refused(t, cy.Ask(game.TradeAsk, with(bob)), "within 10 cells")
}
