package host

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// arm obeys the commands about bodies and projectiles.
func (h *Host) arm(slot entity.Slot, r *abi.Reader) {
	switch r.Op() {
	case abi.OpSetRadius:
		if radius := r.F64(); h.radiusFits(radius) {
			h.Space.SetRadius(slot, radius)
		}
	case abi.OpSetTeam:
		h.Space.SetTeam(slot, r.U16())
	case abi.OpLaunch:
		h.launch(slot, r)
	}
}

func (h *Host) radiusFits(radius float64) bool {
	fits := radius >= 0 && radius <= space.MaxRadius
	if !fits {
		h.Tx.Fail("a radius is from 0 to %d cells, and this is %v", space.MaxRadius, radius)
	}
	return fits
}

// shotRange is a shot's range, cut to what any map needs. It is 0 if that has doomed the transaction.
func (h *Host) shotRange(cells float64) float64 {
	if !(cells > 0) {
		h.Tx.Fail("a shot needs a range above 0, and this has %v", cells)
		return 0
	}
	cells = min(cells, 2*protocol.MaxMapSide)
	h.Tx.Work += int(cells)
	return cells
}

func (h *Host) launch(slot entity.Slot, r *abi.Reader) {
	t, angle, distance := h.Tx, r.F64(), h.shotRange(r.F64())
	f := space.Flight{Radius: r.F64(), Spared: space.Spared{Owner: r.U64(), Team: r.U16()}, Data: slices.Clone(r.Bytes()), Cause: t.Cause}
	switch {
	case h.Entities.Kind(slot) != abi.Object || !h.Space.Fresh(slot):
		t.Fail("only an object that this transaction has spawned can be launched")
	case h.Space.Body(slot).Speed == 0:
		t.Fail("a projectile needs a speed above 0")
	case t.Finite(angle) && h.radiusFits(f.Radius) && t.Fits("a projectile's data", len(f.Data), maxFlightBytes):
		h.Space.Launch(slot, angle, distance, f)
	}
}

// ray answers an OpRay.
func (h *Host) ray(r *abi.Reader) {
	on, from, angle := h.mapNamed(r.Bytes()), readPoint(r), r.F64()
	ray := space.Ray{From: from, Way: space.Towards(angle), Range: h.shotRange(r.F64()), Spared: space.Spared{Owner: r.U64(), Team: r.U16()}}
	from.Height = r.F64()
	if on == nil || !h.Tx.Finite(from.X, from.Y, from.Height, angle) {
		return
	}
	if on.OnMesh() {
		ray.From.Height = on.Live.Inside(from).Height
	}
	radiusOf := h.Space.Radius
	if screen := h.screen(on); screen != nil {
		radiusOf = screen.Radius
	}
	sighted, inView := h.sightings(on)
	if !inView {
		h.sighted = h.Space.Along(on, h.sighted[:0], ray)
		sighted = h.sighted
		h.Tx.Work += 4 * len(sighted)
	}
	hit := h.Space.Cast(h.ground(on), ray, sighted, radiusOf)
	on.WriteHeight(h.result().U64(h.Entities.ID(hit.Target)).Bool(hit.Wall).F64(hit.At.X).F64(hit.At.Y), hit.At.Height)
}
