package host

import (
	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// maxCosts is how many areas one walker may name.
const maxCosts = 64

// setWalker obeys an OpSetWalker.
func (h *Host) setWalker(slot entity.Slot, r *abi.Reader) {
	t, w := h.Tx, &ground.Walker{Width: int(r.U8())}
	count := r.Count(12)
	if w.Width > maps.MaxWidth || count > maxCosts {
		t.Fail("a walker is at most %d cells wide and has at most %d costs, and this one has %d and %d", maps.MaxWidth, maxCosts, w.Width, count)
		return
	}
	for range count {
		area, cost := r.Text(), r.F64()
		if !(cost >= 1.0/maps.MaxCost) {
			t.Fail("the area %q costs %v; give at least %v", txn.Clip(area, attr.MaxNameBytes), cost, 1.0/maps.MaxCost)
		}
		if w.Costs == nil {
			w.Costs = make(map[string]float64, count)
		}
		if t.Fits("an area's name", len(area), attr.MaxNameBytes) {
			w.Costs[area] = cost
		}
	}
	t.Work += 10 * count
	if w.Width <= 1 && count == 0 {
		w = nil
	}
	if slot != entity.Nobody {
		h.Space.SetWalker(slot, w)
	}
}
