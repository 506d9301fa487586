package view

import (
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Snapshot is the views between two ticks.
type Snapshot struct {
	Viewers map[entity.Slot]Viewer
	Hidden  map[entity.Slot]map[uint64]bool
	WasThin bool
}

// Snapshot copies the views.
func (v *Views) Snapshot() Snapshot {
	s := Snapshot{map[entity.Slot]Viewer{}, map[entity.Slot]map[uint64]bool{}, v.wasThin}
	for _, player := range v.Entities.Players() {
		s.Viewers[player] = v.Viewer(player).clone()
	}
	for slot, from := range v.hidden {
		s.Hidden[slot] = maps.Clone(from)
	}
	return s
}

func (viewer Viewer) clone() Viewer {
	viewer.Seen, viewer.Lags = slices.Clone(viewer.Seen), slices.Clone(viewer.Lags)
	return viewer
}

// Restore fills new views, to which the entities have been added.
func (v *Views) Restore(s Snapshot) {
	v.wasThin = s.WasThin
	for player, viewer := range s.Viewers {
		*v.Viewer(player) = viewer.clone()
		for _, slot := range viewer.Seen {
			if v.Entities.Kind(slot) != abi.Player {
				v.targets[slot].watchers++
			}
		}
	}
	for slot, from := range s.Hidden {
		v.hidden[slot], v.targets[slot].hiding = maps.Clone(from), true
	}
}
