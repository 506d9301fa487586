package host

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The queries in this file ask about maps, and about who stands where on them.

func (h *Host) listZones(mapName []byte) {
	if len(mapName) == 0 && len(h.Space.Maps()) == 0 {
		return
	}
	if on := h.mapNamed(mapName); on != nil {
		for zone := range on.Zones {
			h.result().Raw(on.ZoneFields(zone))
		}
	}
}

func (h *Host) listZonesOf(slot entity.Slot) {
	on, at := h.Space.MapOf(slot), h.Space.Body(slot).Place()
	if on == nil {
		return
	}
	for _, zone := range on.ZonesNear(at.Point) {
		h.Tx.Work++
		if on.InZone(zone, at) {
			h.result().Raw(on.ZoneFields(int(zone)))
		}
	}
}

// workPerNode is what one node of a path search counts for in a transaction.
const workPerNode = 25

// readPoint reads x and y. A point's height stands at the end of its record.
func readPoint(r *abi.Reader) space.Place {
	return space.Place{Point: maps.Point{X: r.F64(), Y: r.F64()}}
}

// pathOrSight answers an OpPath or an OpSight.
func (h *Host) pathOrSight(r *abi.Reader) {
	t, on := h.Tx, h.mapNamed(r.Bytes())
	from, to := readPoint(r), readPoint(r)
	from.Height, to.Height = r.F64(), r.F64()
	if on == nil || !t.Finite(from.X, from.Y, from.Height, to.X, to.Y, to.Height) {
		return
	}
	from = on.Live.Inside(from)
	if r.Op() == abi.OpSight {
		t.Work += int(min(math.Abs(to.X-from.X)+math.Abs(to.Y-from.Y), 1e4))
		h.result().Bool(ground.Sees(h.ground(on), from, on.Live.Inside(to), nil))
		return
	}
	var walker *ground.Walker
	if slot := h.find(r.U64()); slot >= entity.First {
		walker = h.Space.Body(slot).Walker
	}
	route, work, err := h.Space.Path(on, from, to, walker)
	t.Work += work * workPerNode
	if err != nil {
		return
	}
	on.WriteHeight(h.result().F64(from.X).F64(from.Y), from.Height)
	for i, p := range route.Points {
		on.WriteHeight(h.result().F64(p.X).F64(p.Y), route.Place(i).Height)
	}
}

func (h *Host) nearest(r *abi.Reader) {
	on, p, within := h.mapNamed(r.Bytes()), readPoint(r), int(min(r.U32(), space.MaxRange))
	p.Height = r.F64()
	if on == nil || !h.Tx.Finite(p.X, p.Y, p.Height) {
		return
	}
	h.Tx.Work += within * within
	if near, ok := on.Live.Nearest(p, within); ok {
		on.WriteHeight(h.result().F64(near.X).F64(near.Y).F64(on.HeightOf(near)), near.Height)
	}
}

// findAll answers an OpFind.
func (h *Host) findAll(r *abi.Reader) {
	t := h.Tx
	shape, kinds, mapName := abi.Shape(r.U8()), cmp.Or(abi.EntityKind(r.U8()), ^abi.EntityKind(0)), r.Bytes()
	numbers := [5]float64{r.F64(), r.F64(), r.F64(), r.F64(), r.F64()}
	asked, typ, height := int(r.U32()), borrow(r.Bytes()), r.F64()
	limit, count := min(cmp.Or(asked, maxFound), maxFound), 0
	everywhere := shape == abi.Everywhere || shape == abi.OfType
	var on *space.Map
	if !everywhere || len(mapName) > 0 {
		on = h.mapNamed(mapName)
		if on == nil {
			return
		}
	}
	if everywhere {
		wanted := func(slot entity.Slot) bool { return shape != abi.OfType || h.Entities.Info(slot).Type == typ }
		count = h.findEverywhere(on, kinds, limit, wanted)
	} else if t.Finite(numbers[:]...) && t.Finite(height) {
		count = h.findIn(on, shape, numbers, height, kinds, limit)
	}
	if count == maxFound && asked != maxFound {
		h.Scene.Log(t.Module, slog.LevelWarn, fmt.Sprintf("a search has stopped at its limit of %d; search a smaller area, or by type", count))
	}
}

// findIn lists the entities in a shape, and counts them.
func (h *Host) findIn(on *space.Map, shape abi.Shape, numbers [5]float64, height float64, kinds abi.EntityKind, limit int) int {
	area, ok := on.Area(shape, numbers, height)
	if !ok {
		h.Tx.Fail("there is no such shape or zone on map %s", on.Name)
		return 0
	}
	var found []space.Neighbour
	if sighted, inView := h.sightings(on); inView {
		found = h.Space.FindAmong(sighted, area, kinds, limit)
	} else {
		var work int
		found, work = h.Space.Find(on, area, kinds, limit)
		h.Tx.Work += work
	}
	for _, other := range found {
		h.result().U64(h.Entities.ID(other.Slot))
	}
	return len(found)
}

// findEverywhere lists the entities of one map, or of all for nil, and counts them.
func (h *Host) findEverywhere(on *space.Map, kinds abi.EntityKind, limit int, wanted func(entity.Slot) bool) (count int) {
	all, work := h.Entities.All(), h.Entities.Slots()
	if kinds == abi.Player {
		all, work = slices.Values(h.Entities.Players()), len(h.Entities.Players())
	}
	h.Tx.Work += work
	for slot := range all {
		b := h.Space.Body(slot)
		if count < limit && h.Entities.Kind(slot)&kinds != 0 && !b.Gone && (on == nil || b.Map == on.ID) && wanted(slot) {
			h.result().U64(h.Entities.ID(slot))
			count++
		}
	}
	return count
}
