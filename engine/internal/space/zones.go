package space

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The ways into and out of a zone.
const (
	byWalking = 0
	byPlacing = 1
)

// zoning is which zones of a map an entity is in.
type zoning struct {
	Zones []int32
	Zoned MapID
	// Cause is the player whose action last moved this NPC, and so causes the events of its way.
	Cause uint64
}

func (s *Space) zoneEvent(slot entity.Slot, event uint16, zone int32, how int) {
	z := s.zones.At(slot)
	s.observer.Crossed(slot, event, s.maps[z.Zoned].zoneFields[zone][how], z.Cause)
}

// crossZones raises the events of a stride that has ended at the entity's position.
func (s *Space) crossZones(slot entity.Slot, r *record, from Place) {
	m := s.maps[r.Map]
	if len(m.Zones) == 0 || r.kind == abi.Object {
		return
	}
	in := s.zones.At(slot)
	var left []int32
	s.keepZones(slot, byWalking, func(zone int32) bool {
		stays := m.InZone(zone, r.Place())
		if !stays {
			left = append(left, zone)
		}
		return stays
	})
	for _, zone := range m.ZonesNear(r.Pos) {
		if slices.Contains(in.Zones, zone) || slices.Contains(left, zone) || !m.crosses(zone, from, r.Place()) {
			continue
		}
		s.zoneEvent(slot, abi.EventZoneEnter, zone, byWalking)
		if m.InZone(zone, r.Place()) {
			in.Zones = append(in.Zones, zone)
		} else {
			s.zoneEvent(slot, abi.EventZoneLeave, zone, byWalking)
		}
	}
}

// keepZones leaves the entity's zones but for those that keep approves.
func (s *Space) keepZones(slot entity.Slot, how int, keep func(zone int32) bool) {
	in := s.zones.At(slot)
	kept := in.Zones[:0]
	for _, zone := range in.Zones {
		if keep(zone) {
			kept = append(kept, zone)
		} else {
			s.zoneEvent(slot, abi.EventZoneLeave, zone, how)
		}
	}
	in.Zones = kept
}

// LeaveZones raises the events of an entity that is about to go.
func (s *Space) LeaveZones(slot entity.Slot) {
	s.keepZones(slot, byPlacing, func(int32) bool { return false })
}

// Rezone raises the events of an entity that was put where it is.
func (s *Space) Rezone(slot entity.Slot) {
	r, in, m := s.bodies.At(slot), s.zones.At(slot), s.MapOf(slot)
	if r.kind == abi.Object || m == nil {
		return
	}
	s.keepZones(slot, byPlacing, func(zone int32) bool { return in.Zoned == m.ID && m.InZone(zone, r.Place()) })
	in.Zoned = m.ID
	for _, zone := range m.ZonesNear(r.Pos) {
		if m.InZone(zone, r.Place()) && !slices.Contains(in.Zones, zone) {
			in.Zones = append(in.Zones, zone)
			s.zoneEvent(slot, abi.EventZoneEnter, zone, byPlacing)
		}
	}
}
