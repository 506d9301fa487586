// Inventory keeps each player's gold and bag. Other modules never write those:
// they call game.Take and game.Give, and a refusal here undoes their whole transaction.
package main

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/modules/internal/crowd"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

// outfitted marks a player who has had their starting goods.
const outfitted = "outfitted"

type settings struct {
	// Slots is how many kinds of item a bag holds.
	Slots        int64 `json:"slots"`
	StartGold    int64 `json:"start_gold"`
	StartPotions int64 `json:"start_potions"`
}

func init() {
	sdk.Register("inventory", "1.0.0", func(m *sdk.Module) {
		s := typed.Settings(m, settings{Slots: 20, StartGold: 100, StartPotions: 2})
		if err := s.start().Check(); err != nil {
			m.Refuse(fmt.Errorf("start_gold or start_potions in hotbay.toml: %w", err))
		}
		if s.Slots < 1 {
			m.Refuse(fmt.Errorf("slots in hotbay.toml must be at least 1, not %d", s.Slots))
		}
		m.Declare(game.Gold, sdk.Owner, sdk.Durable)
		m.Declare(game.Bag, sdk.Owner, sdk.Durable)
		m.Declare(game.BagSlots, sdk.Owner, sdk.Unsaved)

		m.OnSceneEnter(s.outfit)
		m.OnStart(crowd.Sweep(m, "outfit", sdk.Player, s.outfit))

		// A mirror saves nothing, so there these change only the borrowed copy. A reward is posted home instead.
		// A post that finds the bag full waits for room.
		typed.Listen(m, game.Give, func(tx *sdk.Tx, msg sdk.Message, goods game.Goods) error {
			return s.change(tx, msg.Subject, goods, +1)
		}, sdk.OnMirror())
		take := func(tx *sdk.Tx, msg sdk.Message, goods game.Goods) error { return s.change(tx, msg.Subject, goods, -1) }
		typed.Listen(m, game.Take, take, sdk.OnMirror())
		typed.Handle(m, game.Discard, take)
	})
}

func (s settings) start() game.Goods {
	return game.Goods{Gold: s.StartGold, Items: map[string]int64{"potion": s.StartPotions}}
}

// outfit goes by a mark and not by the first login, which may have come before this module did.
func (s settings) outfit(tx *sdk.Tx, player sdk.Entity) error {
	player.SetInt(game.BagSlots, s.Slots)
	if player.Has(outfitted) {
		return nil
	}
	player.SetInt(outfitted, 1)
	s.Slots = game.MaxAmount // the starting goods always fit
	return s.change(tx, player, s.start(), +1)
}

// change adds goods, or removes them if sign is -1.
func (s settings) change(tx *sdk.Tx, player sdk.Entity, goods game.Goods, sign int64) error {
	if player.Player() == 0 {
		return sdk.Veto("only a player has a bag")
	}
	if err := goods.Check(); err != nil {
		return sdk.Veto(err.Error())
	}
	totals, err := s.after(player, goods, sign)
	if err != nil {
		return err
	}
	if goods.Gold != 0 {
		player.SetInt(game.Gold, totals.Gold)
	}
	bag := player.Map(game.Bag)
	for _, item := range totals.Kinds() {
		if n := totals.Items[item]; n == 0 {
			bag.Delete(item)
		} else {
			bag.SetInt(item, n)
		}
	}
	tx.Announce(player, game.BagChanged, nil)
	return nil
}

// after is how much of each of the goods the player would have after the change, or why it cannot be made.
func (s settings) after(player sdk.Entity, goods game.Goods, sign int64) (totals game.Goods, err error) {
	if goods.Gold != 0 {
		if totals.Gold, err = add(player, "gold", player.Int(game.Gold), sign*goods.Gold); err != nil {
			return totals, err
		}
	}
	totals.Items = make(map[string]int64, len(goods.Items))
	bag, fresh := player.Map(game.Bag), 0
	for _, item := range goods.Kinds() {
		had := bag.Int(item)
		if totals.Items[item], err = add(player, item, had, sign*goods.Items[item]); err != nil {
			return totals, err
		}
		if had == 0 && totals.Items[item] != 0 {
			fresh++
		}
	}
	if fresh > 0 && int64(len(bag.Entries())+fresh) > s.Slots {
		return totals, sdk.Veto(fmt.Sprintf("%s's bag is full: it holds %d kinds of item", player.Name(), s.Slots))
	}
	return totals, nil
}

// add names the player in its vetoes, because in a trade it may be the other one who reads them.
func add(player sdk.Entity, what string, had, n int64) (int64, error) {
	switch {
	case had > game.MaxAmount-n:
		return 0, sdk.Veto(fmt.Sprintf("%s cannot carry that much %s", player.Name(), what))
	case had < -n:
		return 0, sdk.Veto(fmt.Sprintf("%s has %d %s, and needs %d", player.Name(), had, what, -n))
	}
	return had + n, nil
}

func main() { sdk.Main() }
