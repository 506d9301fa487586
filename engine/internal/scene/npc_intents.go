package scene

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Intend queues a copy of a worker's turns for the next tick. Since an
// NPC owes one turn at most, they are bounded by the wake-ups that were sent.
func (s *Scene) Intend(turns []byte) {
	// Fresh buffers would be most of a busy scene's garbage.
	o, _ := s.minds.spareTurns.Get().(*turnsOrder)
	if o == nil {
		o = &turnsOrder{}
	}
	o.turns = append(o.turns[:0], turns...)
	s.control(o)
}

type turnsOrder struct{ turns []byte }

func (o *turnsOrder) obey(s *Scene, _ *entity) {
	s.takeTurns(o.turns)
	s.minds.spareTurns.Put(o)
}

// hasRoom reports whether the tick has time for another turn.
func (s *Scene) hasRoom() bool {
	all := &s.minds
	if all.obeyed >= leastIntents {
		if all.obeyed = 0; s.late() {
			all.roomAt = s.tick + 1
		}
	}
	return s.tick >= all.roomAt
}

// takeTurns is the one way in which behaviours change a scene. It leaves to the next tick the turns that this one has no time for.
func (s *Scene) takeTurns(turns []byte) {
	nowMS := s.nowMS
	if !s.deadline.IsZero() {
		nowMS = time.Now().UnixMilli() // for the counters alone
	}
	var (
		m               *mind
		run             uint32
		intents, warmed int
	)
	const header = 6
	for r, next := abi.Records(turns), turns; r.Next(); {
		rest := next
		next = next[header+len(r.Rest()):]
		switch op := r.Op(); {
		case op == abi.OpTurn && !s.hasRoom():
			s.Intend(rest)
			return
		case op == abi.OpTurn:
			m, intents = nil, 0
			id := r.U64()
			if warmed--; warmed <= 0 {
				warmed = s.warmTurns(id, r)
			}
			e := s.findQuickly(id)
			if run = r.U32(); e != nil && e.mind != nil && e.mind.run == run && e.mind.phase.running() {
				m = e.mind
			} else {
				s.minds.stats.Stale++
			}
		case m == nil || m.run != run || !m.phase.running():
		case op == abi.OpEnded:
			s.restMind(m, abi.Ending(r.U8()))
		case m.phase != thinking:
		case op == abi.OpAwait:
			if s.minds.stats.Turns++; m.eventMS != 0 {
				s.minds.stats.countDelay(nowMS - m.eventMS)
			}
			s.await(m, abi.Events(r.U8()), r.U32())
		default:
			module := m.crew.Module
			s.minds.obeyed++
			err := s.obeyIntent(m, &r)
			if intents++; intents > maxIntents {
				err = fmt.Errorf("it did more than %d things without waiting", maxIntents)
			}
			if err != nil && m.phase.running() {
				s.moduleLog(module, slog.LevelWarn, fmt.Sprintf("behaviour %s of NPC %d is restarted: %v", m.behaviour, m.e.id, err))
				s.restMind(m, abi.Crashed)
			}
		}
	}
}

// await ends a turn. A timeout counts from the wake-up, which is the behaviour's present.
func (s *Scene) await(m *mind, events abi.Events, timeoutMS uint32) {
	m.crew.unanswered--
	m.phase, m.awaited, m.eventMS = awaiting, events|abi.Due, 0
	if timeoutMS != abi.NoTimeout {
		m.wakeAt = m.wokeAt + (uint64(timeoutMS)*uint64(s.cfg.TickRate)+999)/1000
		if m.wakeAt <= s.tick {
			m.events |= abi.Due
		} else {
			s.setAlarm(m, m.wakeAt)
		}
	}
	s.happen(m, m.events)
}

func usable(numbers ...float64) error {
	for _, n := range numbers {
		if !(math.Abs(n) < 1e9) {
			return fmt.Errorf("%v is no usable position or distance", n)
		}
	}
	return nil
}

// obeyIntent returns an error for a mistake in the behaviour. A refusal is none.
func (s *Scene) obeyIntent(m *mind, r *abi.Reader) (err error) {
	switch op := r.Op(); op {
	case abi.OpWalk:
		to := maps.Point{X: r.F64(), Y: r.F64()}
		if err = usable(to.X, to.Y); err == nil {
			m.events, m.followAt = m.events&^abi.Moved, 0
			s.setOut(m, to)
		}
	case abi.OpFollow:
		m.followed, m.within = r.U64(), r.F64()
		if err = usable(m.within); err == nil {
			m.events, m.walking, m.within = m.events&^abi.Moved, false, max(m.within, 0)
			s.follow(m)
		}
	case abi.OpStand:
		m.events &^= abi.Moved
		s.stand(m)
	case abi.OpFace:
		x, y, e := r.F64(), r.F64(), m.e
		if err = usable(x, y); err == nil && e.gait != pushed {
			s.open(e, 0)
			s.touch(e)
			e.facing, e.keepsFacing = protocol.HeadingOf(math.Atan2(y-e.pos.Y, x-e.pos.X)), e.gait != standing
			s.end(applyIfDown)
		}
	case abi.OpAct:
		return s.actFor(m, r.U16(), r.Bytes(), r.Bool())
	case abi.OpTell:
		return s.tell(m, r.U64(), r.F64(), letter{m.e.id, r.U16(), r.Text()})
	case abi.OpSense:
		n := s.readSenses(r)
		if n == nil {
			return fmt.Errorf("senses take a radius up to %d, a limit up to %d and up to %d attributes' names", maxRange, maxSightings, maxSensed)
		}
		m.senses = n
	case abi.OpTarget:
		m.target = r.U64()
	case abi.OpState:
		m.state = clip(r.Text(), maxNameBytes)
		m.trail = append(dropFirst(m.trail, len(m.trail)/maxTrail), m.state)
	case abi.OpNote:
		return m.note(r.Text(), r.Value())
	case abi.OpLog:
		s.moduleLog(m.crew.Module, slog.Level(r.I32()), borrow(r.Bytes()))
	default:
		return fmt.Errorf("operation %d is no intent", op)
	}
	return err
}

func (s *Scene) actFor(m *mind, id uint16, payload []byte, answer bool) error {
	if len(payload) > protocol.MaxPayload {
		return fmt.Errorf("a message is %d bytes long, and the limit is %d", len(payload), protocol.MaxPayload)
	}
	refused := s.act(m.e, id, payload)
	if s.settle(); answer {
		if m.refusal, m.retry = "", refused == tryLater; refused != nil {
			m.refusal = cmp.Or(refused.reason, "refused")
		}
		s.happen(m, abi.Answered)
	}
	return nil
}

func (s *Scene) tell(m *mind, to uint64, radius float64, l letter) error {
	if len(l.payload) > maxLetterBytes || !(radius >= 0 && radius <= maxRange) {
		return fmt.Errorf("a letter takes up to %d bytes and a radius up to %d", maxLetterBytes, maxRange)
	}
	awake := func(e *entity) bool { return e != nil && e.mind != nil && e.mind.phase != dormant }
	if e := s.find(to); awake(e) {
		s.deliverLetter(e.mind, l)
	}
	if to == 0 && m.group != "" && m.e.space != nil {
		for _, near := range s.within(m.e.space, m.e.pos, radius) {
			if e := s.slots[near.slot]; e != m.e && awake(e) && e.mind.group == m.group {
				s.deliverLetter(e.mind, l)
			}
		}
	}
	return nil
}

func (m *mind) note(key string, v abi.Value) error {
	if v.Kind == abi.None {
		delete(m.notes, key)
		return nil
	}
	size := cellBytes + len(key) + len(v.Data)
	for other, v := range m.notes {
		if other != key {
			size += cellBytes + len(other) + len(v.Data)
		}
	}
	if size > maxNoteBytes {
		return fmt.Errorf("its notes would pass %d bytes", maxNoteBytes)
	}
	if m.notes == nil {
		m.notes = map[string]abi.Value{}
	}
	m.notes[key] = v
	return nil
}

// setOut asks for a move on the behaviour's behalf.
func (s *Scene) setOut(m *mind, to maps.Point) {
	m.walking, m.goal = false, to
	if s.requestMove(m.e, move{kind: abi.MoveTo, x: to.X, y: to.Y}) == nil {
		m.walking = m.phase.running()
	} else {
		s.stand(m)
		s.endWalk(m, abi.Failed)
	}
	s.settle()
}

// stand ends the NPC's walk, of which its behaviour hears no more.
func (s *Scene) stand(m *mind) {
	if m.walking, m.followAt = false, 0; !m.e.gone && m.e.moving() {
		s.requestMove(m.e, move{kind: abi.MoveStop})
		s.settle()
	}
}

// slowestFollow is the longest time between two looks at whoever is followed.
const slowestFollow = 500 * time.Millisecond

// follow looks at the followed entity, and again when the two could first have met.
func (s *Scene) follow(m *mind) {
	e, other := m.e, s.sensible(m, m.followed)
	end := func(o abi.Outcome) {
		s.stand(m)
		s.endWalk(m, o)
	}
	if other == nil || e.space == nil {
		end(abi.Failed)
		return
	}
	dx, dy := other.pos.X-e.pos.X, other.pos.Y-e.pos.Y
	gap := math.Sqrt(float64(dx*dx)+float64(dy*dy)) - m.within
	switch stands := !e.moving(); {
	case gap <= 0 || stands && gap <= 2*edge: // no path ends on a cell's very border
		end(abi.Arrived)
		return
	case m.walking && stands && other.pos == m.goal:
		end(abi.Failed) // it is as near as a path can take it
		return
	case !m.walking || stands || apart(other.pos, m.goal, max(gap/4, 0.5)):
		if s.setOut(m, other.pos); !m.walking {
			return
		}
	}
	ticks := gap * float64(s.cfg.TickRate) / max(e.speed+other.pace(), 1)
	m.followAt = s.tick + max(min(uint64(ticks), s.ticks(slowestFollow)), 1)
	s.setAlarm(m, m.followAt)
}
