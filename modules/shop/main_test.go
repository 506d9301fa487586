package main

import (
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// start returns a player in a shop, with 100 gold and two potions in a bag of two slots.
func start(t *testing.T) (*enginetest.Game, *enginetest.Player) {
	g := enginetest.New(t, enginetest.Options{
		Modules:  []string{".", "../inventory"},
		Settings: `scene = [{name = "town", maps = ["a.tmx"]}]` + "\nmodule.inventory.settings.slots = 2",
		Files:    map[string]string{"maps/a.tmx": enginetest.Map(enginetest.Field(10, 3), enginetest.Zone{Kind: "shop", X: 8, Width: 2, Height: 3})},
	})
	ann := g.Join("ann")
	ann.Walk(9.5, 1.5)
	return g, ann
}

func prices(p *enginetest.Player) []*messages.Ware {
	self, _ := p.Seen(p.Name)
	return messages.PlayerOf(self).Shop().Wares
}

func TestBuyingAndSellingWorkOnlyInsideAShop(t *testing.T) {
	_, ann := start(t)
	if ware := prices(ann)[0]; ware.Item != "potion" || ware.Buy != 10 || ware.Sell != 4 {
		t.Errorf("ann was shown %v", prices(ann))
	}
	if got := enginetest.Answer(ann, &messages.Buy{Item: "potion", Count: 3}); got.Gold != 30 || got.Items["potion"] != 3 {
		t.Errorf("bought %v", got)
	}
	if got := enginetest.Answer(ann, &messages.Sell{Item: "potion"}); got.Gold != 4 || ann.Int("gold") != 74 || ann.Int("bag/potion") != 4 {
		t.Errorf("sold %v, leaving %v", got, ann.Entity().Attributes)
	}
	ann.Walk(7.5, 1.5)
	for _, order := range []sdk.Payload{&messages.Buy{Item: "potion"}, &messages.Sell{Item: "potion"}} {
		if got := enginetest.Ask(ann, order); !got.RefusedAs(messages.RefusalNotInShop) || prices(ann) != nil {
			t.Errorf("outside: %v, and shown %v", got, prices(ann))
		}
	}
}

func TestARefusedOrderCostsNothing(t *testing.T) {
	_, ann := start(t)
	ann.Set("bag/rock", 1)
	for _, c := range []struct {
		order sdk.Payload
		want  string
	}{
		{&messages.Buy{Item: "sword"}, "bag is full"},
		{&messages.Buy{Item: "potion", Count: 11}, "needs 110"},
		{&messages.Buy{Item: "potion", Count: -1}, "count"},
		{&messages.Buy{Item: "potion", Count: 1 << 62}, "count"},
		{&messages.Buy{Item: "pelt"}, "does not sell"},
		{&messages.Sell{Item: "rock"}, "does not buy"},
		{&messages.Sell{Item: "potion", Count: 3}, "needs 3"},
	} {
		if got := enginetest.Ask(ann, c.order); !strings.Contains(got.Refused(), c.want) || len(got) != 1 || ann.Int("gold") != 100 || ann.Int("bag/potion") != 2 {
			t.Errorf("%#v: %v, leaving %v", c.order, got, ann.Entity().Attributes)
		}
	}
}

func TestNewStockShowsAtOnceAndBadStockChangesNothing(t *testing.T) {
	g, ann := start(t)
	if err := g.LoadData("shop", map[string]string{"stock.json": `[{"item": "pie", "buy": 7}]`}); err != nil {
		t.Fatal(err)
	}
	for stock, want := range map[string]string{
		`[{"item": "pie", "buy": 1, "sell": 2}]`: "endless gold",
		`[{"item": "pie", "buy": -1}]`:           "from 0",
		`[null]`:                                 "ware 1",
		`[{"item": "pie"}, {"item": "pie"}]`:     "ware 2",
		`[{"item": "pie", "price": 1}]`:          "price",
	} {
		if err := g.LoadData("shop", map[string]string{"stock.json": stock}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", stock, err)
		}
	}
	if enginetest.Do(ann, &messages.Buy{Item: "pie"}); ann.Int("gold") != 93 || len(prices(ann)) != 1 || prices(ann)[0].Buy != 7 {
		t.Errorf("ann has %d gold and is shown %v", ann.Int("gold"), prices(ann))
	}
}
