package scene

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// A Rehearsal is a copy of a scene's store and players, to try a migration on.
type Rehearsal struct {
	cfg        Config
	now        time.Time
	attributes attr.Snapshot
	// players holds their arrivals, without attributes, and slots where each was.
	players []*Admit
	slots   []entity.Slot

	// The rehearsal is the realm of its scene, and keeps nothing but a fault.
	Nowhere
	lastID uint64
	fault  *module.Fault
}

// Rehearsal copies the state that a migration would rewrite, leaving out whoever is already stuck. That takes some ticks if it is large.
func (s *Scene) Rehearsal(ctx context.Context) (*Rehearsal, error) {
	var copying *attr.Copy
	rehearsal, err := ask(context.WithoutCancel(ctx), s, func() *Rehearsal {
		rehearsal := &Rehearsal{cfg: s.cfg, now: s.now}
		copying = s.attrs.StartCopy()
		for _, r := range s.everyone()[1:] {
			if len(r.behind) == 0 {
				c := Character{Place: saved.Place{At: s.spotOf(r.slot)}, Arrived: true}
				rehearsal.players = append(rehearsal.players, &Admit{Identity: r.player.Identity, Character: c})
				rehearsal.slots = append(rehearsal.slots, r.slot)
			}
		}
		return rehearsal
	})
	if err != nil {
		return nil, err
	}
	s.driveCopy()
	rehearsal.attributes = copying.Snapshot()
	return rehearsal, ctx.Err()
}

// Run migrates with copies that the caller then throws away, and returns the first failure. It uses the rehearsal up.
func (h *Rehearsal) Run(l module.Lineup) error {
	cfg := h.cfg
	cfg.Store, cfg.Realm, cfg.Log = Nowhere{}, h, slog.New(slog.DiscardHandler)
	s := assemble(cfg)
	sets := map[entity.Slot]attr.Set{}
	for _, set := range h.attributes.Sets {
		sets[set.Slot] = set
	}
	s.open(sets[entity.Scene].Entries)
	s.residents.scene.fresh = false
	s.tick++
	s.takeConditions(h.now)
	for i, p := range h.players {
		p.Character.Attributes = sets[h.slots[i]].Values()
		s.admit(p.who(), p.Character)
	}
	s.switchTo(l)
	s.migrateSome(math.MaxInt)
	if h.fault != nil {
		return fmt.Errorf("its migration faulted in a rehearsal on scene %s: %w\n%s", cfg.Name, h.fault, h.fault.Stack)
	}
	for _, r := range s.everyone() {
		for _, why := range r.behind {
			return errors.New("a rehearsal failed: " + why.Reason)
		}
	}
	return nil
}

// NextID implements Realm.
func (h *Rehearsal) NextID() (uint64, bool) {
	h.lastID++
	return h.lastID, true
}

// Fault implements Realm.
func (h *Rehearsal) Fault(f module.Fault) { h.fault = &f }
