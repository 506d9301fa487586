package scene

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The limits of NPCs. docs/limits.md says what happens past each.
const (
	maxBeginsPerTick = 500
	maxWakesPerTick  = 8192   // for one worker
	maxUnanswered    = 16_384 // wake-ups with one worker
	maxBatchBytes    = 4 << 20
	maxIntents       = 256 // in one turn
	leastIntents     = 256 // that a tick obeys, however late it is
	maxLetters       = 32
	maxLetterBytes   = 4096
	maxNoteBytes     = 4096 // all of one NPC's
	maxTrail         = 8
	maxSightings     = 32
	maxSensed        = 16   // attributes in a sighting
	maxSensedBytes   = 1024 // of one of them

	firstRest   = time.Second // before a behaviour that has ended starts again
	longestRest = time.Minute
)

// A phase is where an NPC stands with its behaviour.
type phase uint8

const (
	dormant  phase = iota
	undriven       // awake, but no worker has its behaviour
	resting        // until wakeAt, after its run has ended
	starting       // in minds.starting
	thinking       // its worker owes a turn
	awaiting       // events, or wakeAt
	ready          // in its crew's queue
)

func (p phase) running() bool { return p >= thinking }

// A mind is what the scene keeps for an NPC that has a behaviour.
type mind struct {
	e     *entity
	crew  *crew
	run   uint32
	phase phase
	// events have happened since the last wake-up, and awaited are those to wake for.
	events, awaited abi.Events
	outcome         abi.Outcome
	// walking is set while the behaviour is owed the end of a walk.
	walking, retry, alwaysOn, queued bool

	// These are ticks, and 0 is never. alarm is the one for which it is on the wheel.
	alarm, wakeAt, followAt, dormantAt, wokeAt uint64
	// eventMS is when the oldest event happened that it has yet to answer.
	eventMS int64

	senses           *senses
	target, followed uint64
	// other is the entity that was last looked up for either of those, by otherID.
	other   *entity
	otherID uint64
	goal    maps.Point
	within  float64
	refusal string
	changed []string // keys of cells
	letters []letter
	known   []acquaintance

	behaviour, group, state string
	space                   *space
	home                    maps.Point
	trail                   []string // the latest states, oldest first
	notes                   map[string]abi.Value
	crashes                 int
	crashedAt               uint64
}

type letter struct {
	from    uint64
	id      uint16
	payload string
}

// minds is the scene's side of NPC behaviours. The hooks below run inside a commit
// or a round of views, so they only take notes, which think sends off.
type minds struct {
	crews        []*crew
	dormantAfter uint64
	starting     []*mind
	// wheel holds the minds to look at in each of the next ticks.
	wheel      [64][]*mind
	senses     map[string]*senses // by their record, so that NPCs share them
	stats      MindStats
	spareTurns sync.Pool // of *turnsOrder, for any goroutine
	// obeyed counts intents since the last look at the clock. Turns wait for the tick roomAt.
	obeyed int
	roomAt uint64

	// byID holds most minds at the low bits of their entities' IDs, and likenesses is by slot.
	byID           []*mind
	likenesses     []likeness
	found, inRange []sighted
	fields         abi.Writer
	sink           uint64
}

func (s *Scene) mindSpawned(e *entity, behaviour, group string, alwaysOn bool) {
	if e.gone {
		return
	}
	e.mind = &mind{e: e, behaviour: behaviour, group: group, alwaysOn: alwaysOn, space: e.space, home: e.pos}
	s.minds.stats.NPCs++
	if s.indexMind(e.mind); alwaysOn {
		s.rouse(e.mind)
	}
}

func (s *Scene) mindRemoved(e *entity) {
	s.minds.forgetLikeness(e)
	if m := e.mind; m != nil {
		if place := s.minds.place(e.id); *place == m {
			*place = nil
		}
		s.lull(m)
		e.mind = nil
		s.minds.stats.NPCs--
	}
}

func (s *Scene) mindWatched(e *entity, _ bool) { s.rouse(e.mind) }

// rouse keeps an NPC awake: for as long as it is watched, and some time after.
func (s *Scene) rouse(m *mind) {
	if m.phase == dormant {
		s.minds.stats.Awake++
		s.queueStart(m)
	}
	if m.dormantAt = 0; !m.alwaysOn && m.e.watchers == 0 {
		m.dormantAt = s.tick + s.minds.dormantAfter + 1
		s.setAlarm(m, m.dormantAt)
	}
}

// lull makes an NPC dormant.
func (s *Scene) lull(m *mind) {
	if m.phase != dormant {
		s.endRun(m)
		m.phase, m.alarm, m.dormantAt, m.letters = dormant, 0, 0, nil
		s.minds.stats.Awake--
	}
}

func (s *Scene) queueStart(m *mind) {
	if m.phase = starting; !m.queued {
		m.queued, s.minds.starting = true, append(s.minds.starting, m)
	}
}

// endRun lets go of an NPC's coroutine, whose intents are dropped from here on. The caller sets the next phase.
func (s *Scene) endRun(m *mind) {
	if c := m.crew; c != nil {
		c.batch.Begin(abi.OpForget).U64(m.e.id).U32(m.run)
		if c.running--; m.phase == thinking {
			c.unanswered--
		}
	}
	m.other, m.otherID = nil, 0
	m.crew, m.walking, m.events, m.wakeAt, m.followAt, m.changed, m.known = nil, false, 0, 0, 0, nil, nil
}

// restMind ends a run, and starts the next after a pause that doubles with each crash.
func (s *Scene) restMind(m *mind, how abi.Ending) {
	s.endRun(m)
	if how == abi.Lost {
		s.queueStart(m)
		return
	}
	pause := firstRest
	if how == abi.Crashed {
		if s.tick-m.crashedAt > s.ticks(2*longestRest) {
			m.crashes = 0
		}
		pause = min(firstRest<<min(m.crashes, 10), longestRest)
		m.crashes, m.crashedAt = m.crashes+1, s.tick
		s.minds.stats.Crashes++
	}
	m.phase, m.wakeAt = resting, s.tick+s.ticks(pause)
	s.setAlarm(m, m.wakeAt)
	s.stand(m)
}

// happen notes events, and queues the NPC if it waits for one of them.
func (s *Scene) happen(m *mind, events abi.Events) {
	m.events |= events
	if m.eventMS == 0 && events&m.awaited != 0 {
		m.eventMS = s.nowMS
	}
	if m.phase == awaiting && m.events&m.awaited != 0 {
		m.phase, m.wakeAt, m.crew.queue = ready, 0, append(m.crew.queue, m)
	}
}

func (s *Scene) mindArrived(e *entity, o abi.Outcome) {
	m := e.mind
	switch {
	case m == nil || !m.walking || e.wish.set:
	case o == abi.Arrived && m.followAt != 0:
		m.followAt = s.tick + 1
		s.setAlarm(m, m.followAt)
	case o == abi.Arrived && apart(e.pos, e.space.inside(m.goal), 1.5*float64(s.cfg.PathRange+1)):
		s.endWalk(m, abi.Stopped) // a handler has sent it somewhere else
	default:
		s.endWalk(m, o)
	}
}

func (s *Scene) endWalk(m *mind, o abi.Outcome) {
	m.walking, m.followAt, m.outcome = false, 0, o
	s.happen(m, abi.Moved)
}

func apart(a, b maps.Point, distance float64) bool {
	dx, dy := a.X-b.X, a.Y-b.Y
	return float64(dx*dx)+float64(dy*dy) > distance*distance
}

func (s *Scene) mindChanged(e *entity, c *cell) {
	s.minds.forgetLikeness(e)
	if m := e.mind; m != nil && m.phase.running() && !strings.HasPrefix(c.key, "$") {
		if !slices.Contains(m.changed, c.key) {
			m.changed = append(m.changed, c.key)
		}
		if len(m.changed) > maxIntents {
			s.restMind(m, abi.Lost) // a fresh start is told everything
			return
		}
		s.happen(m, abi.Changed)
	}
}

// mindMail takes a module's letter, which wakes a dormant NPC.
func (s *Scene) mindMail(e, from *entity, id uint16, payload []byte) {
	if m := e.mind; m != nil && !e.gone {
		l := letter{id: id, payload: string(payload)}
		if from != nil {
			l.from = from.id
		}
		if m.phase == dormant {
			s.rouse(m)
		}
		s.deliverLetter(m, l)
	}
}

func (s *Scene) deliverLetter(m *mind, l letter) {
	if len(m.letters) == maxLetters || len(l.payload) > maxLetterBytes {
		s.minds.stats.LostLetters++
		return
	}
	m.letters = append(m.letters, l)
	s.happen(m, abi.Mailed)
}

// setAlarm has a tendOrder look at a mind at a tick or before it.
func (s *Scene) setAlarm(m *mind, tick uint64) {
	if tick == 0 {
		return
	}
	wheel := &s.minds.wheel
	const slots = uint64(len(wheel))
	if tick = min(max(tick, s.tick+1), s.tick+slots-1); m.alarm < s.tick || tick < m.alarm {
		m.alarm, wheel[tick%slots] = tick, append(wheel[tick%slots], m)
	}
}

// A tendOrder looks at the minds that are due. It runs at the start of a tick, since following and stopping are transactions.
type tendOrder struct{ bare }

func (*tendOrder) obey(s *Scene, _ *entity) {
	slot := &s.minds.wheel[s.tick%uint64(len(s.minds.wheel))]
	for i, m := range *slot {
		if i%warmRun == 0 {
			s.minds.warm((*slot)[i:min(i+warmRun, len(*slot))])
		}
		if m.alarm != s.tick || m.phase == dormant {
			continue
		}
		due := func(tick uint64) bool { return tick != 0 && tick <= s.tick }
		if m.alarm = 0; due(m.dormantAt) {
			s.lull(m)
			s.stand(m)
			continue
		}
		if due(m.followAt) {
			s.follow(m)
		}
		if due(m.wakeAt) {
			if m.wakeAt = 0; m.phase == resting {
				s.queueStart(m)
			} else {
				s.happen(m, abi.Due)
			}
		}
		s.setAlarm(m, m.wakeAt)
		s.setAlarm(m, m.followAt)
		s.setAlarm(m, m.dormantAt)
	}
	*slot = emptied(*slot)
	s.beginRuns()
}
