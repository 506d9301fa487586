package scene

import (
	"cmp"
	"log/slog"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The queries in this file ask about maps, and about who stands where on them.

func (s *Scene) listZones(mapName []byte) {
	if len(mapName) == 0 && len(s.space.Maps()) == 0 {
		return
	}
	if on := s.mapNamed(mapName); on != nil {
		for zone := range on.Zones {
			s.result().Raw(on.ZoneFields(zone))
		}
	}
}

func (s *Scene) listZonesOf(slot entity.Slot) {
	on, at := s.space.MapOf(slot), s.space.Body(slot).Pos
	if on == nil {
		return
	}
	for _, zone := range on.ZonesNear(at) {
		s.tx.work++
		if on.Zones[zone].Contains(at) {
			s.result().Raw(on.ZoneFields(int(zone)))
		}
	}
}

// workPerNode is what one node of a path search counts for in a transaction.
const workPerNode = 25

// survey answers an OpPath or an OpSight.
func (s *Scene) survey(r *abi.Reader) {
	t, on := &s.tx, s.mapNamed(r.Bytes())
	from, to := maps.Point{X: r.F64(), Y: r.F64()}, maps.Point{X: r.F64(), Y: r.F64()}
	if on == nil || !t.finite(from.X, from.Y, to.X, to.Y) {
		return
	}
	from = on.Inside(from)
	if r.Op() == abi.OpSight {
		t.work += int(min(math.Abs(to.X-from.X)+math.Abs(to.Y-from.Y), 1e4))
		s.result().Bool(on.Live.LineOfSight(from, on.Inside(to)))
		return
	}
	path, work, err := s.space.Path(on, from, to)
	t.work += work * workPerNode
	if err == nil {
		s.result().F64(from.X).F64(from.Y)
		for _, p := range path {
			s.result().F64(p.X).F64(p.Y)
		}
	}
}

func (s *Scene) nearest(r *abi.Reader) {
	on, p, within := s.mapNamed(r.Bytes()), maps.Point{X: r.F64(), Y: r.F64()}, int(min(r.U32(), space.MaxRange))
	if on == nil || !s.tx.finite(p.X, p.Y) {
		return
	}
	s.tx.work += within * within
	if c, ok := on.Live.Nearest(p.Cell(), within); ok {
		s.result().F64(c.Center().X).F64(c.Center().Y).F64(on.HeightAt(c))
	}
}

// findAll answers an OpFind.
func (s *Scene) findAll(r *abi.Reader) {
	t := &s.tx
	shape, kinds, mapName := abi.Shape(r.U8()), cmp.Or(abi.EntityKind(r.U8()), ^abi.EntityKind(0)), r.Bytes()
	numbers := [5]float64{r.F64(), r.F64(), r.F64(), r.F64(), r.F64()}
	asked, typ := int(r.U32()), borrow(r.Bytes())
	limit, count := min(cmp.Or(asked, maxFound), maxFound), 0
	everywhere := shape == abi.Everywhere || shape == abi.OfType
	var on *space.Map
	if !everywhere || len(mapName) > 0 {
		on = s.mapNamed(mapName)
		if on == nil {
			return
		}
	}
	if everywhere {
		wanted := func(slot entity.Slot) bool { return shape != abi.OfType || s.entities.Info(slot).Type == typ }
		count = s.findEverywhere(on, kinds, limit, wanted)
	} else if t.finite(numbers[:]...) {
		count = s.findIn(on, shape, numbers, kinds, limit)
	}
	if count == maxFound && asked != maxFound {
		s.moduleLog(t.module.name(), slog.LevelWarn, "a search has stopped at its limit; search a smaller area, or by type", "found", count)
	}
}

// findIn lists the entities in a shape, and counts them.
func (s *Scene) findIn(on *space.Map, shape abi.Shape, numbers [5]float64, kinds abi.EntityKind, limit int) int {
	area, ok := on.Area(shape, numbers)
	if !ok {
		s.tx.fail("there is no such shape or zone on map %s", on.Name)
		return 0
	}
	found, work := s.space.Find(on, area, kinds, limit)
	s.tx.work += work
	for _, other := range found {
		s.result().U64(s.entities.ID(other.Slot))
	}
	return len(found)
}

// findEverywhere lists the entities of one map, or of all for nil, and counts them.
func (s *Scene) findEverywhere(on *space.Map, kinds abi.EntityKind, limit int, wanted func(entity.Slot) bool) (count int) {
	all, work := s.entities.All(), s.entities.Slots()
	if kinds == abi.Player {
		all, work = slices.Values(s.entities.Players()), len(s.entities.Players())
	}
	s.tx.work += work
	for slot := range all {
		b := s.space.Body(slot)
		if count < limit && s.entities.Kind(slot)&kinds != 0 && !b.Gone && (on == nil || b.Map == on.ID) && wanted(slot) {
			s.result().U64(s.entities.ID(slot))
			count++
		}
	}
	return count
}
