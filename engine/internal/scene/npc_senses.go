package scene

import (
	"cmp"
	"slices"
	"strings"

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
		w.Text(name).Text(key).Value(valueOf(e, cellKey))
	}
	w.U32(uint32(len(m.letters)))
	for _, l := range m.letters {
		w.U64(l.from).U16(l.id).Text(l.payload)
	}
	target, near := s.sensible(m, m.target), s.surroundings(m)
	w.U64(m.target).Bool(target != nil).U32(uint32(len(near)))
	if target != nil {
		m.senses.write(w, target)
	}
	for _, other := range near {
		m.senses.write(w, s.slots[other.slot])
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

func valueOf(e *entity, key string) abi.Value {
	if c, ok := e.state.cells.Get(key); ok {
		return c.value
	}
	return abi.Value{}
}

func (n *senses) write(w *abi.Writer, e *entity) {
	w.U64(e.id).U8(uint8(e.kind)).Text(e.typ).F64(e.pos.X).F64(e.pos.Y)
	for _, key := range n.keys {
		v := valueOf(e, key)
		if len(v.Data) > maxSensedBytes {
			v = abi.Value{}
		}
		w.Value(v)
	}
}

// sensible finds an entity, unless the NPC could not sense it at any distance.
func (s *Scene) sensible(m *mind, id uint64) *entity {
	if id == 0 {
		return nil
	}
	if e := s.find(id); e != nil && e.space == m.e.space && !e.hiddenTo(m.e) {
		return e
	}
	return nil
}

// surroundings lists what an NPC senses, nearest first, in scratch memory.
func (s *Scene) surroundings(m *mind) []neighbour {
	e, n, found := m.e, m.senses, s.minds.found[:0]
	switch {
	case e.space == nil || n.radius == 0:
	case n.kinds == abi.Player && len(s.players) <= fewPlayers:
		for _, p := range s.players {
			if p.space == e.space && !apart(p.pos, e.pos, n.radius) && !p.hiddenTo(e) {
				dx, dy := p.pos.X-e.pos.X, p.pos.Y-e.pos.Y
				found = append(found, neighbour{p.slot, float32(float64(dx*dx) + float64(dy*dy))})
			}
		}
	default:
		for _, near := range s.within(e.space, e.pos, n.radius) {
			if other := s.slots[near.slot]; other != e && other.kind&n.kinds != 0 && !other.hiddenTo(e) {
				found = append(found, near)
			}
		}
	}
	s.minds.found, found = found, nearest(found, n.limit)
	slices.SortFunc(found, func(a, b neighbour) int {
		return cmp.Or(cmp.Compare(a.squared, b.squared), cmp.Compare(a.slot, b.slot))
	})
	return found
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
