package view

import (
	"encoding/binary"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Expect notes that a player is about to get a message from an entity, which must be in their view by then.
func (v *Views) Expect(player, slot entity.Slot) {
	viewer := v.viewers.At(player)
	viewer.expecting = viewer.expecting || !slices.Contains(viewer.Seen, slot)
}

// SendEarly gives a player, between two ticks, their own attributes and the frames that no longer wait.
// A client gets no message before the changes that it may tell of, so this does nothing while only the tick's view can show those.
func (v *Views) SendEarly(player entity.Slot, lastTick uint64) {
	viewer := v.viewers.At(player)
	if v.outdated(player, viewer) {
		return
	}
	out := protocol.AppendStep(binary.AppendUvarint(v.lookers[0].out[:0], lastTick))
	empty := len(out)
	out = v.appendOwnAttributes(out, player)
	v.lookers[0].out = out
	if len(out) > empty && !viewer.Paused {
		viewer.outbox.Flush(v.Gate, seat.Output{View: out})
	} else {
		viewer.outbox.Flush(v.Gate, seat.Output{})
	}
}

func (v *Views) appendOwnAttributes(out []byte, player entity.Slot) []byte {
	v.Attributes.News(player).TellOwner(func(e *attr.Entry) { out = appendEntry(out, player, e) })
	return out
}

// outdated reports that more has changed in a player's view than courses and their own attributes.
func (v *Views) outdated(player entity.Slot, viewer *viewer) bool {
	on := v.Space.MapOf(player)
	if viewer.Fresh || viewer.expecting || on != nil && len(on.DoorNews) > 0 {
		return true
	}
	if on == nil {
		return false
	}
	if len(v.Attributes.Changed())+len(v.Entities.Removed())+len(v.Space.Placed())+len(v.encoded) == 0 {
		return false
	}
	changed := func(slot entity.Slot) bool {
		return !v.Entities.Present(slot) || v.targets[slot].withdrawn || v.Space.News(slot)&space.NewPlace != 0 || v.Attributes.News(slot).Public()
	}
	near := func(slot entity.Slot) bool {
		b := v.Space.Body(slot)
		return b.Map == on.ID && space.Distance(b.Pos, v.Space.Body(player).Pos) <= v.Radius
	}
	// Between ticks, encoded lists those who have been hidden or shown.
	return slices.ContainsFunc(viewer.Seen, changed) || slices.ContainsFunc(v.Space.Placed(), near) || slices.ContainsFunc(v.encoded, near)
}
