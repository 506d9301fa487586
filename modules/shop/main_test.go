package main

import (
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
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

func prices(p *enginetest.Player) string {
	self, _ := p.Seen(p.Name)
	return self.Attributes.Text(game.Shop)
}

func TestBuyingAndSellingWorkOnlyInsideAShop(t *testing.T) {
	_, ann := start(t)
	if !strings.Contains(prices(ann), `{"item":"potion","buy":10,"sell":4}`) {
		t.Errorf("ann was shown %q", prices(ann))
	}
	if got := ann.Do(game.Buy, game.Order{Item: "potion", Count: 3}).Text(game.Bought); got != `{"gold":30,"items":{"potion":3}}` {
		t.Errorf("bought %s", got)
	}
	if got := ann.Do(game.Sell, game.Order{Item: "potion"}).Text(game.Sold); got == "" || ann.Int("gold") != 74 || ann.Int("bag/potion") != 4 {
		t.Errorf("sold %s, leaving %v", got, ann.Entity().Attributes)
	}
	ann.Walk(7.5, 1.5)
	for _, id := range []uint16{game.Buy, game.Sell} {
		if got := ann.Ask(id, game.Order{Item: "potion"}); !strings.Contains(got.Refused(), "into a shop") || prices(ann) != "" {
			t.Errorf("outside: %v, and shown %q", got, prices(ann))
		}
	}
}

func TestARefusedOrderCostsNothing(t *testing.T) {
	_, ann := start(t)
	ann.Set("bag/rock", 1)
	for _, c := range []struct {
		id    uint16
		order game.Order
		want  string
	}{
		{game.Buy, game.Order{Item: "sword"}, "bag is full"},
		{game.Buy, game.Order{Item: "potion", Count: 11}, "needs 110"},
		{game.Buy, game.Order{Item: "potion", Count: -1}, "count"},
		{game.Buy, game.Order{Item: "potion", Count: 1 << 62}, "count"},
		{game.Buy, game.Order{Item: "pelt"}, "does not sell"},
		{game.Sell, game.Order{Item: "rock"}, "does not buy"},
		{game.Sell, game.Order{Item: "potion", Count: 3}, "needs 3"},
	} {
		if got := ann.Ask(c.id, c.order); !strings.Contains(got.Refused(), c.want) || len(got) != 1 || ann.Int("gold") != 100 || ann.Int("bag/potion") != 2 {
			t.Errorf("%d %v: %v, leaving %v", c.id, c.order, got, ann.Entity().Attributes)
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
		`[{"item": "pie"}, {"item": "pie"}]`:     "ware 2",
		`[{"item": "pie", "price": 1}]`:          "price",
	} {
		if err := g.LoadData("shop", map[string]string{"stock.json": stock}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", stock, err)
		}
	}
	if ann.Do(game.Buy, game.Order{Item: "pie"}); ann.Int("gold") != 93 || prices(ann) != `[{"item":"pie","buy":7}]` {
		t.Errorf("ann has %d gold and is shown %s", ann.Int("gold"), prices(ann))
	}
}
