package space

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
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
	s.cfg, s.maps, s.finder = cfg, next, newFinder(cfg)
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
		m := newMap(MapID(i+1), t, cfg.ViewRadius)
		next = append(next, m)
		was := s.Map(t.Name)
		if was == nil {
			continue
		}
		ids[was.ID] = m.ID
		for _, c := range was.Doors() {
			blocked := !was.Live.Walkable(c)
			if c.X < t.Grid.Width() && c.Y < t.Grid.Height() && t.Grid.Walkable(c) == blocked {
				m.Live.SetBlocked(c, blocked)
				m.doors[c] = true
			}
		}
		if was.Terrain == t {
			m.DoorNews, m.Flipped, m.shut = was.DoorNews, was.Flipped, was.shut
		}
	}
	return next, ids
}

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
			i = slices.IndexFunc(next.Zones, func(z maps.Zone) bool {
				return z.ID == was.ID && z.Name == was.Name && z.Kind == was.Kind && z.Contains(s.Body(slot).Pos)
			})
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

// resettle fits an entity to its map's new version, which is nil if the map is gone.
func (s *Space) resettle(slot entity.Slot, on *Map) {
	r := s.touch(slot)
	if r.Gait == Flying || on == nil && r.kind != abi.Player {
		s.Remove(slot)
		return
	}
	at := r.Pos
	switch first := s.Map(""); {
	case on == nil:
		s.Halt(slot)
		r.Pos = maps.Point{}
		if first != nil {
			r.Map, r.Pos = first.ID, s.start(first)
		}
		r.Placings++
		return
	case r.kind == abi.Object:
		at = on.Inside(at)
	case !on.Live.Walkable(at.Cell()):
		at = s.landing(on, at)
	}
	if at.Cell() != r.Pos.Cell() {
		r.Pos = at
		r.Placings++
	}
	if len(r.Path) > 0 && (r.Gait == Walking || !on.clear(r.Pos, r.Path)) {
		s.reroute(slot)
	}
}
