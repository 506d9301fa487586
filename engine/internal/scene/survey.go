package scene

import (
	"cmp"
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
	limit := min(cmp.Or(int(r.U32()), maxFound), maxFound)
	if shape == abi.Everywhere && len(mapName) == 0 {
		s.findEverywhere(nil, kinds, limit)
		return
	}
	on := s.mapNamed(mapName)
	if on != nil && shape == abi.Everywhere {
		s.findEverywhere(on, kinds, limit)
		return
	}
	if on == nil || !t.finite(numbers[:]...) {
		return
	}
	area, ok := on.Area(shape, numbers)
	if !ok {
		t.fail("there is no such shape or zone on map %s", on.Name)
		return
	}
	found, work := s.space.Find(on, area, kinds, limit)
	t.work += work
	for _, other := range found {
		s.result().U64(s.entities.ID(other.Slot))
	}
}

// findEverywhere lists the entities of one map, or of all for nil.
func (s *Scene) findEverywhere(on *space.Map, kinds abi.EntityKind, limit int) {
	all, work := s.entities.All(), s.entities.Slots()
	if kinds == abi.Player {
		all, work = slices.Values(s.entities.Players()), len(s.entities.Players())
	}
	s.tx.work += work
	for slot := range all {
		if b := s.space.Body(slot); s.entities.Kind(slot)&kinds != 0 && !b.Gone && (on == nil || b.Map == on.ID) && limit > 0 {
			s.result().U64(s.entities.ID(slot))
			limit--
		}
	}
}
