package host

import (
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/engine/internal/history"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
)

// The methods in this file give a query the scene as it is, or after an OpAsSeen as the sender saw it.

// screen is nil unless the query looks back, on the sender's map.
func (h *Host) screen(on *space.Map) *history.Screen {
	t := h.Tx
	if !t.AsSeen {
		return nil
	}
	if screen := h.History.Screen(t.Subject, t.Moment, t.Trip); screen != nil && screen.On == on {
		return screen
	}
	return nil
}

func (h *Host) position(slot entity.Slot) space.Place {
	if screen := h.screen(h.Space.MapOf(slot)); screen != nil {
		h.Tx.Work += workPerSighting
		if at, drawn := screen.Position(slot); drawn {
			return at
		}
	}
	return h.Space.Body(slot).Place()
}

func (h *Host) ground(on *space.Map) ground.Ground {
	screen := h.screen(on)
	if screen == nil {
		return on.Live
	}
	then, work := screen.Ground()
	h.Tx.Work += work * workPerNode
	if work > 0 && !on.OnMesh() {
		h.Tx.Work += on.Size.X * on.Size.Y / 256 // its cells are copied
	}
	return then
}

const workPerSighting = 8

// sightings lists those on a map whom a query may find, and reports false if that is anyone. A player's
// client is held to its view even with nothing to look back to, or it would find the hidden by not saying what it saw.
func (h *Host) sightings(on *space.Map) ([]space.Sighting, bool) {
	t := h.Tx
	if !t.AsSeen || !t.Client || t.Player == 0 || h.Space.MapOf(t.Subject) != on {
		return nil, false
	}
	screen := h.screen(on)
	sight := func(slot entity.Slot) {
		b := h.Space.Body(slot)
		at, drawn := b.Place(), b.Map == on.ID
		if screen != nil {
			at, drawn = screen.Position(slot)
		}
		if drawn && !b.Gone {
			h.sighted = append(h.sighted, space.Sighting{Neighbour: space.Neighbour{Slot: slot}, At: at})
		}
	}
	h.sighted = h.sighted[:0]
	sight(t.Subject)
	for _, slot := range h.Views.Viewer(t.Subject).Seen {
		sight(slot)
	}
	t.Work += workPerSighting * len(h.sighted)
	return h.sighted, true
}
