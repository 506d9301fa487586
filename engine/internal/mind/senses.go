package mind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Senses say what an NPC is told of its surroundings. They never change.
type Senses struct {
	Radius     float64
	Kinds      abi.EntityKind
	Limit      int
	Attributes []string
}

var defaultSenses = &Senses{Radius: 10, Kinds: abi.Player, Limit: 8}

var errSenses = fmt.Errorf("senses take a radius up to %d, a limit up to %d and up to %d attributes' names",
	space.MaxRange, maxSightings, maxSensed)

const maxSharedSenses = 256

// sense obeys an OpSense.
func (all *Minds) sense(m *mind, r *abi.Reader) error {
	record := r.Rest()
	if known := all.senses[string(record)]; known != nil {
		m.Senses = known
		return nil
	}
	n := &Senses{Radius: r.F64()}
	n.Kinds = cmp.Or(abi.EntityKind(r.U8()), defaultSenses.Kinds)
	n.Limit = cmp.Or(int(r.U8()), defaultSenses.Limit)
	count := r.Count(4)
	if !(n.Radius >= 0 && n.Radius <= space.MaxRange) || n.Limit > maxSightings || count > maxSensed {
		return errSenses
	}
	for i := range count {
		n.Attributes = append(n.Attributes, r.Text())
		if attr.Check(n.Attributes[i], "", abi.Value{}) != nil {
			return errSenses
		}
	}
	if len(all.senses) == maxSharedSenses {
		clear(all.senses)
	}
	if len(r.Rest()) == 0 {
		all.senses[string(record)] = n
	}
	m.Senses = n
	return nil
}

// wake adds an NPC's record to its worker's batch.
func (all *Minds) wake(m *mind, around *survey) {
	slot, w := m.NPC.Slot, &m.worker.batch
	b := all.Space.Body(slot)
	if b.Map != m.Map {
		all.restart(m, abi.Lost) // another map may have another driver
		return
	}
	if m.Senses == nil {
		all.writeBeginning(m)
	} else {
		w.Begin(abi.OpWake).U64(all.Entities.ID(slot)).U32(m.Run)
	}
	events, onMesh := m.Events, all.Space.MapOf(slot).OnMesh()
	if onMesh {
		events |= abi.OnMesh
	}
	w.I64(all.nowMS).U8(uint8(events)).F64(b.Pos.X).F64(b.Pos.Y).F64(b.Facing.Angle())
	w.U8(uint8(m.Outcome)).Text(m.Refusal).Bool(m.Retry).U32(uint32(len(m.Changed)))
	for _, changed := range m.Changed {
		name, key, _ := strings.Cut(changed, "\x00")
		w.Text(name).Text(key).Value(all.Attributes.Value(slot, name, key))
	}
	all.loseLetters(m, int(m.Unread)+len(m.Letters)-maxLetters, "their mailboxes are full; read them with Receive")
	w.U32(uint32(len(m.Letters)))
	for _, l := range m.Letters {
		w.U64(l.From).U16(l.ID).Text(l.Payload)
	}
	if around.senses != m.Senses {
		*around = all.scouts[0].survey(all, 0, m)
	}
	target, near := all.sensible(m, m.Target), around.near
	w.U64(m.Target).Bool(target != entity.Nobody).U32(uint32(len(near)))
	if target != entity.Nobody {
		all.writeSighting(w, m.Senses, target, all.Space.Body(target).Pos)
	}
	for _, other := range near {
		all.sink += all.looks[other.Slot].id // a prefetch
	}
	for _, other := range near {
		all.writeSighting(w, m.Senses, other.Slot, other.At.Point)
	}
	if onMesh {
		all.writeHeights(m, target, near)
	}
	m.Phase, m.WokeAt, m.Events, m.Refusal = thinking, all.tick, 0, ""
	m.Changed, m.Letters = m.Changed[:0], slices.Delete(m.Letters, 0, len(m.Letters))
	m.worker.unanswered++
}

func (all *Minds) writeHeights(m *mind, target entity.Slot, near []space.Sighting) {
	w := m.worker.batch.F64(all.Space.Body(m.NPC.Slot).Height).F64(m.Home.Height)
	if target != entity.Nobody {
		w.F64(all.Space.Body(target).Height)
	}
	for _, other := range near {
		w.F64(other.At.Height)
	}
}

func (all *Minds) writeBeginning(m *mind) {
	slot := m.NPC.Slot
	info := all.Entities.Info(slot)
	w := m.worker.batch.Begin(abi.OpBegin).U64(all.Entities.ID(slot)).U32(m.Run)
	w.Text(m.Behaviour).Text(info.Type).Text(info.Name).Text(all.Space.MapName(slot)).Text(m.Group)
	w.F64(m.Home.X).F64(m.Home.Y).U64(all.Seed + uint64(m.Run)).Text(m.State).U32(uint32(len(m.Notes)))
	for key, v := range m.Notes {
		w.Text(key).Value(v)
	}
	m.Senses, m.Changed = defaultSenses, nil
	for e := range all.Attributes.Each(slot, "") {
		if e.Key[0] != '$' {
			m.Changed = append(m.Changed, e.Key)
		}
	}
}

// A look caches an entity's sighting, but for its position, in one cache line.
type look struct {
	id     uint64
	senses *Senses // that fields were written for, or nil if it is stale
	// The position goes in at cut.
	cut, size uint8
	fields    [46]byte
}

func (all *Minds) forgetLook(slot entity.Slot) {
	if int(slot) < len(all.looks) {
		all.looks[slot].senses = nil
	}
}

func (all *Minds) writeSighting(w *abi.Writer, n *Senses, slot entity.Slot, at maps.Point) {
	l := &all.looks[slot]
	fields, cut := l.fields[:l.size], int(l.cut)
	if l.senses != n {
		info := all.Entities.Info(slot)
		all.fields.Reset()
		cut = all.fields.U8(uint8(info.Kind)).Text(info.Type).Len()
		for _, name := range n.Attributes {
			v := all.Attributes.Value(slot, name, "")
			if len(v.Data) > maxSensedBytes {
				v = abi.Value{}
				all.warn("", fmt.Sprintf("the attribute %q is longer than %d bytes, so NPCs sense it as absent", name, maxSensedBytes))
			}
			all.fields.Value(v)
		}
		l.id, fields = all.Entities.ID(slot), all.fields.Done()
		if len(fields) <= len(l.fields) {
			l.senses, l.cut, l.size = n, uint8(cut), uint8(copy(l.fields[:], fields))
		}
	}
	w.U64(l.id).Raw(fields[:cut]).F64(at.X).F64(at.Y).Raw(fields[cut:])
}

// sensible finds an entity, unless the NPC could not sense it at any distance.
func (all *Minds) sensible(m *mind, id uint64) entity.Slot {
	other := all.Entities.Find(id)
	if other < entity.First || all.Space.Body(other).Map != all.Space.Body(m.NPC.Slot).Map || all.Views.Hidden(other, m.NPC.Slot) {
		return entity.Nobody
	}
	return other
}
