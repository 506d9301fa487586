package scene

import (
	"slices"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	byWalking = 0
	byPlacing = 1
)

func (s *Scene) zoneEvent(id uint16, e *entity, zone int32, how int) {
	s.raise(event{id: id, entity: e, payload: e.zoned.zoneFields[zone][how], cause: e.mover})
}

// crossZones raises the events of a stride, of at most one cell, that has ended at the entity's position.
func (s *Scene) crossZones(e *entity, from maps.Point) {
	if len(e.space.Zones) == 0 || e.kind == abi.Object {
		return
	}
	near := e.space.zonesNear(e.pos)
	var left []int32
	s.keepZones(e, byWalking, func(zone int32) bool {
		stays := e.space.Zones[zone].Contains(e.pos)
		if !stays {
			left = append(left, zone)
		}
		return stays
	})
	for _, zone := range near {
		z := &e.space.Zones[zone]
		if slices.Contains(e.zones, zone) || slices.Contains(left, zone) || !z.Crosses(from, e.pos) {
			continue
		}
		s.zoneEvent(abi.EventZoneEnter, e, zone, byWalking)
		if z.Contains(e.pos) {
			e.zones = append(e.zones, zone)
		} else {
			s.zoneEvent(abi.EventZoneLeave, e, zone, byWalking)
		}
	}
}

// keepZones leaves the entity's zones but for those that keep approves.
func (s *Scene) keepZones(e *entity, how int, keep func(zone int32) bool) {
	kept := e.zones[:0]
	for _, zone := range e.zones {
		if keep(zone) {
			kept = append(kept, zone)
		} else {
			s.zoneEvent(abi.EventZoneLeave, e, zone, how)
		}
	}
	e.zones = kept
}

func (s *Scene) leaveZones(e *entity) { s.keepZones(e, byPlacing, func(int32) bool { return false }) }

// rezone raises the events of an entity that was put where it is.
func (s *Scene) rezone(e *entity) {
	if e.kind == abi.Object {
		return
	}
	s.keepZones(e, byPlacing, func(zone int32) bool { return e.zoned == e.space && e.space.Zones[zone].Contains(e.pos) })
	if e.zoned = e.space; e.space == nil {
		return
	}
	for _, zone := range e.space.zonesNear(e.pos) {
		if e.space.Zones[zone].Contains(e.pos) && !slices.Contains(e.zones, zone) {
			e.zones = append(e.zones, zone)
			s.zoneEvent(abi.EventZoneEnter, e, zone, byPlacing)
		}
	}
}
