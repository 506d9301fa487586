package main

import (
	"fmt"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/simulation/testdata/game"
	"github.com/hotbay-engine/hotbay/sdk"
)

type values interface {
	Has(name string) bool
	Int(name string) int64
	SetInt(name string, n int64)
	SetText(name, s string)
	Delete(name string)
}

// A holder is a player, or a scene's store.
type holder struct {
	values
	tx      *sdk.Tx
	player  sdk.Entity
	schema  int
	version int
}

func (l ledger) holder(tx *sdk.Tx, e sdk.Entity) holder {
	if e.ID() == 0 {
		return holder{tx.Store(), tx, e, l.Schema, l.Number}
	}
	return holder{e, tx, e, l.Schema, l.Number}
}

// add changes what the holder owns, and tells them.
func (h holder) add(gold int64, item string) {
	if h.Has("layout") && h.Int("layout") != int64(h.schema) {
		h.SetText("harm", fmt.Sprintf("layout %d was handled under schema %d", h.Int("layout"), h.schema))
	}
	h.SetInt("layout", int64(h.schema))
	h.SetInt("gold", h.Int("gold")+gold*game.Unit(h.schema))
	h.SetInt("revision", h.Int("revision")+1)
	if h.player.ID() == 0 {
		if item != "" {
			h.SetInt("bag/"+item, h.Int("bag/"+item)+1)
		}
		return
	}
	if bag := h.player.Map("bag"); item != "" {
		bag.SetInt(item, bag.Int(item)+1)
	}
	h.player.Send(game.ClaimID, h.claim())
}

// takeItem removes the holder's first item, if they have one.
func (h holder) takeItem() string {
	if h.player.ID() == 0 {
		for _, entry := range h.tx.Store().Prefix("bag/", 1) {
			h.Delete(entry.Key)
			return strings.TrimPrefix(entry.Key, "bag/")
		}
		return ""
	}
	for _, entry := range h.player.Map("bag").Entries() {
		h.player.Map("bag").Delete(entry.Key)
		return entry.Key
	}
	return ""
}

// pack takes an order's gold and an item, for a post.
func (h holder) pack(o game.Order) []byte {
	p := game.Parcel{Gold: o.Gold, Item: h.takeItem(), Fate: o.Fate, Version: h.version}
	h.add(-o.Gold, "")
	return game.Encode(p)
}

func (h holder) claim() []byte {
	return game.Encode(game.Claim{Player: uint64(h.player.Player()), Revision: h.Int("revision"), Gold: h.Int("gold")})
}
