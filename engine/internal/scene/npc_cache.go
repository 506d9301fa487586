package scene

import "github.com/hotbay-engine/hotbay/sdk/abi"

// With tens of thousands of NPCs, a tick's time goes to waiting for memory. What
// is here changes no result: it makes the loads fewer, or lets them overlap.

// warmRun is how many NPCs are fetched together.
const warmRun = 32

// warm reads each cache line that a turn will use, in loops whose loads do not wait for each other.
func (all *minds) warm(list []*mind) {
	var sum uint64
	for _, m := range list {
		sum += uint64(m.run) + uint64(m.eventMS) + uint64(len(m.refusal)+cap(m.letters))
	}
	for _, m := range list {
		e := m.e
		sum += uint64(e.gait) + uint64(e.turns) + e.wish.number + e.id + uint64(e.watchers) + e.touched + uint64(e.index)
		if other := m.other; other != nil {
			sum += uint64(other.gait) + uint64(other.mode) + uint64(other.slot)
		}
	}
	all.sink += sum
}

// warmBuckets is warm for the parts of the spatial index that some NPCs are about to search.
func (all *minds) warmBuckets(list []*mind) {
	near := make([]*bucket, 0, 4*warmRun)
	for _, m := range list {
		if sp := m.e.space; sp != nil && m.senses != nil && m.senses.kinds != abi.Player {
			x0, y0, x1, y1 := sp.span(m.e.pos, m.senses.radius)
			near = append(near, &sp.buckets[y0*sp.cols+x0], &sp.buckets[y0*sp.cols+x1], &sp.buckets[y1*sp.cols+x0], &sp.buckets[y1*sp.cols+x1])
		}
	}
	var sum uint32
	for _, b := range near {
		if n := len(b.items); n > 0 {
			sum += b.items[0].slot + b.items[n/2].slot + b.items[n-1].slot
		}
	}
	all.sink += uint64(sum)
}

func (all *minds) warmLikenesses(list []sighted) {
	var sum uint64
	for _, other := range list {
		if int(other.slot) < len(all.likenesses) {
			sum += all.likenesses[other.slot].id
		}
	}
	all.sink += sum
}

// warmTurns is warm for the first turns among some records. It returns how many it has covered.
func (s *Scene) warmTurns(first uint64, rest abi.Reader) int {
	all := &s.minds
	ids := append(make([]uint64, 0, warmRun), first)
	for len(ids) < warmRun && rest.Next() {
		if rest.Op() == abi.OpTurn {
			ids = append(ids, rest.U64())
		}
	}
	list := make([]*mind, 0, warmRun)
	for _, id := range ids {
		if len(all.byID) > 0 {
			if m := all.byID[id&uint64(len(all.byID)-1)]; m != nil {
				list = append(list, m)
			}
		}
	}
	all.warm(list)
	return len(ids)
}

// indexMind puts a new mind into byID, where it may take another's place.
func (s *Scene) indexMind(m *mind) {
	all := &s.minds
	if old := all.byID; len(old) < 2*all.stats.NPCs {
		all.byID = make([]*mind, max(2*len(old), 16))
		for _, other := range old {
			if other != nil {
				*all.place(other.e.id) = other
			}
		}
	}
	*all.place(m.e.id) = m
}

func (all *minds) place(id uint64) **mind { return &all.byID[id&uint64(len(all.byID)-1)] }

// findQuickly is find, and quicker for an NPC.
func (s *Scene) findQuickly(id uint64) *entity {
	if all := &s.minds; len(all.byID) > 0 {
		if m := *all.place(id); m != nil && m.e.id == id {
			return m.e
		}
	}
	return s.find(id)
}

// A likeness is an entity's sighting but for its position, in one cache line.
type likeness struct {
	id     uint64  // 0 when stale
	senses *senses // that fields were written for, or nil
	kind   abi.EntityKind
	// The position goes in at cut.
	cut, size uint8
	fields    [45]byte
}

func (s *Scene) likeness(slot uint32) *likeness {
	all := &s.minds
	if missing := len(s.slots) - len(all.likenesses); missing > 0 {
		all.likenesses = append(all.likenesses, make([]likeness, missing)...)
	}
	l := &all.likenesses[slot]
	if l.id == 0 {
		l.id, l.kind, l.senses = s.slots[slot].id, s.slots[slot].kind, nil
	}
	return l
}

func (all *minds) forgetLikeness(e *entity) {
	if int(e.slot) < len(all.likenesses) {
		all.likenesses[e.slot].id = 0
	}
}
