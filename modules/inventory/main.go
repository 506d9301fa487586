// Inventory keeps each player's gold and bag. Other modules never write those:
// they call Take and Give, and a refusal here undoes their whole transaction.
package main

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

type settings struct {
	// Slots is how many kinds of item a bag holds.
	Slots        int64 `json:"slots"`
	StartGold    int64 `json:"start_gold"`
	StartPotions int64 `json:"start_potions"`
}

func init() {
	sdk.Register("inventory", "1.0.0", func(m *sdk.Module) {
		s := typed.Settings(m, settings{Slots: 20, StartGold: 100, StartPotions: 2})
		if err := game.CheckGoods(s.start()); err != nil {
			m.Refuse(fmt.Errorf("start_gold or start_potions in hotbay.toml: %w", err))
		}
		if s.Slots < 1 {
			m.Refuse(fmt.Errorf("slots in hotbay.toml must be at least 1, not %d", s.Slots))
		}
		m.OnSceneEnter(s.outfit)
		m.OnStart(func(tx *sdk.Tx) error {
			tx.StartJob(sdk.Job{Name: "outfit", Players: true})
			return nil
		})
		m.OnJob("outfit", func(tx *sdk.Tx, item sdk.Item) error { return s.outfit(tx, item.Entity) }, nil)

		// A mirror saves nothing, so there these change only the borrowed copy. A reward is posted home instead.
		// A post that finds the bag full waits for room.
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, give *messages.Give) error {
			return s.change(tx, msg.Subject, (*messages.Goods)(give), +1)
		}, sdk.OnMirror())
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, take *messages.Take) error {
			return s.change(tx, msg.Subject, (*messages.Goods)(take), -1)
		}, sdk.OnMirror())
		sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, discard *messages.Discard) error {
			return s.change(tx, msg.Sender, (*messages.Goods)(discard), -1)
		})
		s.upgrade(m)
	})
}

func (s settings) start() *messages.Goods {
	return &messages.Goods{Gold: s.StartGold, Items: map[string]int64{game.Potion: s.StartPotions}}
}

// outfit goes by a mark and not by the first login, which may have come before this module did.
func (s settings) outfit(tx *sdk.Tx, e sdk.Entity) error {
	player := messages.Player(e)
	player.SetBagSlots(s.Slots)
	if player.HasOutfitted() {
		return nil
	}
	player.SetOutfitted(true)
	s.Slots = game.MaxAmount // the starting goods always fit
	return s.change(tx, e, s.start(), +1)
}

// change adds goods, or removes them if sign is -1. A veto undoes what it has written so far.
func (s settings) change(tx *sdk.Tx, e sdk.Entity, goods *messages.Goods, sign int64) error {
	if e.Player() == 0 {
		return messages.RefusalNoBag
	}
	if err := game.CheckGoods(goods); err != nil {
		return err
	}
	player := messages.Player(e)
	if goods.Gold != 0 {
		gold, err := add(e, game.Gold, player.Gold(), sign*goods.Gold)
		if err != nil {
			return err
		}
		player.SetGold(gold)
	}
	bag, grown := player.Bag(), false
	for _, item := range game.Kinds(goods.Items) {
		had := bag.Get(item)
		has, err := add(e, item, had, sign*goods.Items[item])
		switch {
		case err != nil:
			return err
		case has == 0:
			bag.Delete(item)
		default:
			bag.Set(item, has)
			grown = grown || had == 0
		}
	}
	if grown && int64(bag.Len()) > s.Slots {
		return sdk.VetoAs(messages.RefusalBagFull, fmt.Sprintf("%s's bag is full: it holds %d kinds of item", e.Name(), s.Slots))
	}
	sdk.Announce(tx, e, &messages.BagChanged{})
	return nil
}

// add names the player in its vetoes, because in a trade it may be the other one who reads them.
func add(player sdk.Entity, what string, had, n int64) (int64, error) {
	switch {
	case had > game.MaxAmount-n:
		return 0, sdk.VetoAs(messages.RefusalTooMuch, fmt.Sprintf("%s cannot carry that much %s", player.Name(), what))
	case had < -n:
		return 0, sdk.VetoAs(messages.RefusalTooLittle, fmt.Sprintf("%s has %d %s, and needs %d", player.Name(), had, what, -n))
	}
	return had + n, nil
}

func main() { sdk.Main() }
