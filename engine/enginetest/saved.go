package enginetest

import (
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// Saved is what the store has of a player, online or not. Their account's attributes are there as "$account/name".
func (p *Player) Saved() Attributes {
	return saved.Attributes(append(p.g.store.Rows(saved.PlayerOwner(p.ID)), p.g.store.Rows(saved.AccountOwner(p.Account))...))
}

// A Change is an entry of the ledger.
type Change struct {
	// One of Player, Account and Scene says whose it is.
	Player, Account uint64
	Scene           string
	// Attribute is "name" or "name/key". The engine's own, such as timers and modules' events, start with $.
	Attribute string
	// Old and New are nil where there is no value.
	Old, New any
	// Module and Version have made it, for the Message with this ID or for a Reason, such as a timer.
	Module, Version string
	Message         uint16
	Reason          string
}

// Ledger lists the saved changes of an attribute and its keys, or all for "", oldest first.
func (g *Game) Ledger(attribute string) (changes []Change) {
	for _, e := range g.store.Ledger() {
		name, key := e.Names()
		c := Change{
			Attribute: strings.TrimSuffix(name+"/"+key, "/"), Old: e.Old.Any(), New: e.New.Any(),
			Module: e.By.Module, Version: e.By.Version, Message: e.Message, Reason: e.Reason,
		}
		c.Player, _ = e.Owner.Player()
		c.Account, _ = e.Owner.Account()
		if scene, ok := e.Owner.Scene(); ok {
			c.Scene = scene
		}
		if attribute == "" || attribute == name || attribute == c.Attribute {
			changes = append(changes, c)
		}
	}
	return changes
}
