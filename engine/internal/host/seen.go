package host

import (
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/history"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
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

func (h *Host) position(slot entity.Slot) maps.Point {
	if screen := h.screen(h.Space.MapOf(slot)); screen != nil {
		h.Tx.Work += workPerSighting
		if at, drawn := screen.Position(slot); drawn {
			return at
		}
	}
	return h.Space.Body(slot).Pos
}

func (h *Host) grid(on *space.Map) *maps.Grid {
	screen := h.screen(on)
	if screen == nil {
		return on.Live
	}
	grid, changed := screen.Grid()
	if changed > 0 {
		h.Tx.Work += changed*blockWork + grid.Width()*grid.Height()/256
	}
	return grid
}

const workPerSighting = 8

func (h *Host) sightings(screen *history.Screen) []space.Sighting {
	h.sighted = screen.AppendSightings(h.sighted[:0], h.Views.Viewer(h.Tx.Subject).Seen)
	h.Tx.Work += workPerSighting * len(h.sighted)
	return h.sighted
}
