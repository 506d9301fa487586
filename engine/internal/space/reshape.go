package space

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Reshape gives the space other maps or settings, in the open transaction, which must commit. A map is known by its
// name. On one that has changed, doors stay as modules have set them, whoever stands in a wall is moved out, and
// paths and zones are worked out again. Players on one that is gone go to the first, and all else on it is removed.
// Reshape returns the new ID of each map by its old one, and the players who need a view that starts from nothing.
func (s *Space) Reshape(cfg Config) (ids []MapID, unsettled []entity.Slot) {
	cfg.Speed = HeldSpeed(cfg.Speed)
	old, usual := s.maps, s.cfg.Speed
	next, ids := s.remake(cfg)
	present := slices.DeleteFunc(slices.Collect(s.entities.All()), func(slot entity.Slot) bool { return s.Body(slot).Gone })
	for _, slot := range present {
		s.carryZones(slot, next[ids[s.zones.At(slot).Zoned]])
	}
	s.cfg, s.maps = cfg, next
	s.newFinders()
	for _, slot := range present {
		r := s.bodies.At(slot)
		from := old[r.Map]
		r.Map, r.filed = ids[r.Map], filing{}
		if r.Speed == usual && usual != cfg.Speed {
			s.touch(slot).Speed = cfg.Speed
		}
		to := s.maps[r.Map]
		moves := from != nil && (to == nil || to.Terrain != from.Terrain) || from == nil && r.kind == abi.Player && len(next) > 1
		if moves {
			s.resettle(slot, to)
		}
		if moves && r.kind == abi.Player {
			unsettled = append(unsettled, slot)
		}
		s.file(slot, r)
		if moves && !r.Gone {
			s.Rezone(slot)
		}
	}
	return ids, unsettled
}

// remake makes the maps of cfg, with the doors of those that there are and with nobody on them.
func (s *Space) remake(cfg Config) (next []*Map, ids []MapID) {
	next, ids = []*Map{nil}, make([]MapID, len(s.maps))
	for i, t := range cfg.Terrains {
		m := s.newMap(MapID(i+1), t, cfg.ViewRadius)
		next = append(next, m)
		was := s.Map(t.Name)
		if was == nil {
			continue
		}
		ids[was.ID] = m.ID
		m.carryDoors(was)
		if was.Terrain == t {
			m.DoorNews, m.Flipped, m.shut = was.DoorNews, was.Flipped, was.shut
		}
	}
	return next, ids
}

// carryDoors sets a new map's doors as those of its last version are.
func (m *Map) carryDoors(was *Map) {
	switch {
	case m.Terrain == was.Terrain:
		m.doors = was.doors
	case m.Mesh == nil && was.Mesh == nil:
		for c := range was.doors {
			if c.X < m.Size.X && c.Y < m.Size.Y && m.wall(c) != was.Live.Blocked(c) {
				m.doors[c] = true
			}
		}
	case len(was.doors) > 0:
		m.carryShutZones(was)
	}
	m.reopen()
}

// carryShutZones blocks the zones that were wholly blocked, since a mesh that is baked again numbers its polygons anew.
func (m *Map) carryShutZones(was *Map) {
	for old := range was.Zones {
		doors, _ := was.DoorsIn(old)
		if len(doors) == 0 || slices.ContainsFunc(doors, func(d ground.Door) bool { return !was.doors[d] || was.wall(d) }) {
			continue
		}
		if zone := slices.IndexFunc(m.Zones, func(z maps.Zone) bool { return sameZone(&z, &was.Zones[old]) }); zone >= 0 {
			doors, _ = m.DoorsIn(zone)
			for _, d := range slices.DeleteFunc(doors, m.wall) {
				m.doors[d] = true
			}
		}
	}
}

func sameZone(a, b *maps.Zone) bool { return a.ID == b.ID && a.Name == b.Name && a.Kind == b.Kind }

// carryZones keeps an entity in those of its zones that the next version of their map still has, which may be nil.
func (s *Space) carryZones(slot entity.Slot, next *Map) {
	in := s.zones.At(slot)
	var kept []int32
	s.keepZones(slot, byPlacing, func(zone int32) bool {
		was := &s.maps[in.Zoned].Zones[zone]
		i := int(zone)
		if next == nil {
			return false
		} else if next.Terrain != s.maps[in.Zoned].Terrain {
			i = next.zoneLike(was, s.Body(slot).Place())
		}
		stays := i >= 0 && !slices.Contains(kept, int32(i))
		if stays {
			kept = append(kept, int32(i))
		}
		return stays
	})
	in.Zones, in.Zoned = kept, 0
	if next != nil {
		in.Zoned = next.ID
	}
}

// zoneLike finds the version of a zone that this map has around a place, or -1.
func (m *Map) zoneLike(was *maps.Zone, p Place) int {
	p.Height = m.Live.Inside(p).Height
	for _, zone := range m.ZonesNear(p.Point) {
		if sameZone(&m.Zones[zone], was) && m.InZone(zone, p) {
			return int(zone)
		}
	}
	return -1
}

// resettle fits an entity to its map's new version, which is nil if the map is gone.
func (s *Space) resettle(slot entity.Slot, on *Map) {
	r := s.touch(slot)
	if r.Gait == Flying || on == nil && r.kind != abi.Player {
		s.Remove(slot)
		return
	}
	if r.onLink() {
		r.put(r.route().Place(0))
		r.Legs = slices.Concat([]protocol.Leg{{Height: r.Height}}, r.Legs[1:])
	}
	at := r.Place()
	switch first := s.Map(""); {
	case on == nil:
		s.Halt(slot)
		r.put(Place{})
		if first != nil {
			r.Map = first.ID
			r.put(s.start(first))
		}
		return
	case r.kind == abi.Object:
		at = on.Live.Inside(at)
	case on.Mesh != nil || !on.Live.Walkable(at):
		at = on.footing(at)
	default:
		at.Height = 0
	}
	if at.Cell() != r.Pos.Cell() || at.Height != r.Height || on.Mesh != nil && at.Point != r.Pos {
		r.put(at)
	}
	if len(r.Path) > 0 && (r.Gait != Pushed || on.Mesh != nil || r.Legs != nil || !on.clear(&r.Body)) {
		s.reroute(slot)
	}
}
