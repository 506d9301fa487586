package scene

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// senses say what an NPC is told of its surroundings. They never change.
type senses struct {
	radius float64
	kinds  abi.EntityKind
	limit  int
	keys   []string // of cells
}

var defaultSenses = &senses{radius: 10, kinds: abi.Player, limit: 8}

const (
	maxSharedSenses = 256
	// fewPlayers is how many are quicker to go through than the spatial index.
	fewPlayers = 16
	// noticeTicks is how often each player looks for NPCs that would notice them.
	noticeTicks = 4
)

// readSenses returns nil for an OpSense that is past a limit.
func (s *Scene) readSenses(r *abi.Reader) *senses {
	all, record := &s.minds, r.Rest()
	if known := all.senses[string(record)]; known != nil {
		return known
	}
	n := &senses{radius: r.F64(), kinds: cmp.Or(abi.EntityKind(r.U8()), defaultSenses.kinds), limit: cmp.Or(int(r.U8()), defaultSenses.limit)}
	count := r.Count(4)
	if !(n.radius >= 0 && n.radius <= maxRange) || n.limit > maxSightings || count > maxSensed {
		return nil
	}
	for range count {
		name := r.Text()
		if checkName(name) != nil {
			return nil
		}
		n.keys = append(n.keys, name+"\x00")
	}
	if all.senses == nil || len(all.senses) == maxSharedSenses {
		all.senses = map[string]*senses{}
	}
	if len(r.Rest()) == 0 {
		all.senses[string(record)] = n
	}
	return n
}

// wake adds an NPC's record to its crew's batch.
func (s *Scene) wake(m *mind) {
	e, w := m.e, &m.crew.batch
	if e.space != m.space {
		s.restMind(m, abi.Lost) // another map may have another driver
		return
	}
	if m.senses == nil {
		s.writeBeginning(m)
	} else {
		w.Begin(abi.OpWake).U64(e.id).U32(m.run)
	}
	w.I64(s.nowMS).U8(uint8(m.events)).F64(e.pos.X).F64(e.pos.Y).F64(e.facing.Angle()).U8(uint8(m.outcome)).Text(m.refusal).Bool(m.retry)
	w.U32(uint32(len(m.changed)))
	for _, cellKey := range m.changed {
		name, key, _ := strings.Cut(cellKey, "\x00")
		w.Text(name).Text(key).Value(e.state.value(cellKey))
	}
	w.U32(uint32(len(m.letters)))
	for _, l := range m.letters {
		w.U64(l.from).U16(l.id).Text(l.payload)
	}
	target, near := s.sensible(m, m.target), s.surroundings(m)
	w.U64(m.target).Bool(target != nil).U32(uint32(len(near)))
	if target != nil {
		s.writeSighting(w, m.senses, target.slot, target.pos)
	}
	for _, other := range near {
		s.writeSighting(w, m.senses, other.slot, other.at)
	}
	m.phase, m.wokeAt, m.events, m.refusal = thinking, s.tick, 0, ""
	m.changed, m.letters = m.changed[:0], emptied(m.letters)
	m.crew.unanswered++
}

func (s *Scene) writeBeginning(m *mind) {
	e, mapName := m.e, ""
	if e.space != nil {
		mapName = e.space.Name
	}
	w := m.crew.batch.Begin(abi.OpBegin).U64(e.id).U32(m.run).Text(m.behaviour).Text(e.typ).Text(e.name).Text(mapName).Text(m.group)
	w.F64(m.home.X).F64(m.home.Y).U64(s.cfg.Seed + uint64(m.run)).Text(m.state).U32(uint32(len(m.notes)))
	for key, v := range m.notes {
		w.Text(key).Value(v)
	}
	m.senses, m.changed = defaultSenses, nil
	e.state.each("", func(c *cell) bool {
		if c.key[0] != '$' {
			m.changed = append(m.changed, c.key)
		}
		return true
	})
}

func (s *Scene) writeSighting(w *abi.Writer, n *senses, slot uint32, at maps.Point) {
	l := s.likeness(slot)
	fields, cut := l.fields[:l.size], int(l.cut)
	if l.senses != n {
		e, scratch := s.slots[slot], &s.minds.fields
		scratch.Reset()
		cut = scratch.U8(uint8(e.kind)).Text(e.typ).Len()
		for _, key := range n.keys {
			v := e.state.value(key)
			if len(v.Data) > maxSensedBytes {
				v = abi.Value{}
			}
			scratch.Value(v)
		}
		if fields = scratch.Done(); len(fields) <= len(l.fields) {
			l.senses, l.cut, l.size = n, uint8(cut), uint8(copy(l.fields[:], fields))
		}
	}
	w.U64(l.id).Raw(fields[:cut]).F64(at.X).F64(at.Y).Raw(fields[cut:])
}

// sensible finds an entity, unless the NPC could not sense it at any distance.
func (s *Scene) sensible(m *mind, id uint64) *entity {
	if id == 0 {
		return nil
	}
	if m.otherID != id {
		m.other, m.otherID = s.findQuickly(id), id
	}
	if e := m.other; e != nil && !e.gone && e.space == m.e.space && (!s.views.hiding || !e.hiddenTo(m.e)) {
		return e
	}
	return nil
}

type sighted struct {
	neighbour
	at maps.Point
}

// surroundings lists what an NPC senses, nearest first, in scratch memory.
func (s *Scene) surroundings(m *mind) []sighted {
	e, n, found := m.e, m.senses, s.minds.found[:0]
	if e.space == nil || n.radius == 0 {
		return nil
	}
	x, y, limit := float32(e.pos.X), float32(e.pos.Y), float32(n.radius*n.radius)
	distance := func(toX, toY float32) float32 { return float32((toX-x)*(toX-x)) + float32((toY-y)*(toY-y)) }
	if n.kinds == abi.Player && len(s.players) <= fewPlayers {
		for _, p := range s.players {
			if squared := distance(float32(p.pos.X), float32(p.pos.Y)); p.space == e.space && squared <= limit && !p.hiddenTo(e) {
				found = keepNearest(found, sighted{neighbour{p.slot, squared}, p.pos}, n.limit)
			}
		}
		s.minds.found = found
		return found
	}
	inRange := s.minds.inRange[:0]
	x0, y0, x1, y1 := e.space.span(e.pos, n.radius)
	for row := y0; row <= y1; row++ {
		for i := row*e.space.cols + x0; i <= row*e.space.cols+x1; i++ {
			for _, it := range e.space.buckets[i].items {
				if squared := distance(it.x, it.y); squared <= limit && it.slot != e.slot {
					inRange = append(inRange, sighted{neighbour{it.slot, squared}, maps.Point{X: float64(it.x), Y: float64(it.y)}})
				}
			}
		}
	}
	s.minds.inRange = inRange
	s.minds.warmLikenesses(inRange)
	for _, other := range inRange {
		if s.likeness(other.slot).kind&n.kinds != 0 && (!s.views.hiding || !s.slots[other.slot].hiddenTo(e)) {
			found = keepNearest(found, other, n.limit)
		}
	}
	s.minds.found = found
	return found
}

// keepNearest inserts into a sorted list of limited length.
func keepNearest(list []sighted, next sighted, limit int) []sighted {
	list = append(list, next)
	for i := len(list) - 1; i > 0 && next.before(list[i-1].neighbour); i-- {
		list[i], list[i-1] = list[i-1], next
	}
	return list[:min(len(list), limit)]
}

// An acquaintance is a player who was within an NPC's senses at a tick.
type acquaintance struct{ id, tick uint64 }

// notice tells NPCs of the players who have come within their senses. It goes by
// the players' views, so an NPC that nobody sees costs nothing here.
func (s *Scene) notice() {
	for _, p := range s.players {
		if (s.tick+p.id)%noticeTicks != 0 {
			continue
		}
		for _, slot := range p.viewer.seen {
			e := s.slots[slot]
			m := e.mind
			if m == nil || !m.phase.running() || m.senses == nil || m.senses.kinds&abi.Player == 0 || apart(p.pos, e.pos, m.senses.radius) || p.hiddenTo(e) {
				continue
			}
			m.known = slices.DeleteFunc(m.known, func(a acquaintance) bool { return a.tick+noticeTicks < s.tick })
			if i := slices.IndexFunc(m.known, func(a acquaintance) bool { return a.id == p.id }); i >= 0 {
				m.known[i].tick = s.tick
			} else if len(m.known) < maxSightings {
				m.known = append(m.known, acquaintance{p.id, s.tick})
				s.happen(m, abi.Noticed)
			}
		}
	}
}
