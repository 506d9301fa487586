// Package mind owns a scene's side of NPC behaviours: when each NPC is awake, what it senses,
// which worker runs its behaviour, and the intents that come back.
package mind

import (
	"log/slog"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/crew"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/view"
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

// A World is how minds act on their scene. Move, Face and Act are transactions, and Settle runs what they have caused.
type World interface {
	// Move reports whether the modules have allowed it.
	Move(npc entity.Slot, m space.Move) bool
	Face(npc entity.Slot, angle float64)
	// Act sends a message to the modules. It returns why that was refused, and whether it is worth trying again.
	Act(npc entity.Slot, id uint16, payload []byte) (refusal string, retry bool)
	Settle()
	// Late reports that the tick has used its time.
	Late() bool
	Log(module string, level slog.Level, line string)
}

// Config is what minds are made from. They only read the other parts.
type Config struct {
	TickRate, PathRange int
	Seed                uint64

	Entities   *entity.Table
	Space      *space.Space
	Attributes *attr.Table
	Views      *view.Views
	World      World
}

// A Phase is where an NPC stands with its behaviour.
type Phase uint8

const (
	dormant  Phase = iota
	undriven       // awake, but no worker has its behaviour
	resting        // until WakeAt, after its run has ended
	starting       // in Minds.starting
	thinking       // its worker owes a turn
	awaiting       // events, or WakeAt
	ready          // in its worker's queue
)

func (p Phase) running() bool { return p >= thinking }

// A Mind is what a scene keeps for an NPC that has a behaviour.
type Mind struct {
	NPC entity.Ref
	// Run counts the starts of its behaviour.
	Run   uint32
	Phase Phase
	// Events have happened since the last wake-up, and Awaited are those to wake for.
	Events, Awaited abi.Events
	Outcome         abi.Outcome
	// Walking is set while the behaviour is owed the end of a walk, and Queued while it waits to start.
	Walking, Retry, AlwaysOn, Queued bool
	Map                              space.MapID

	// These are ticks, and 0 is never. Alarm is the one for which it is on the wheel.
	Alarm, WakeAt, FollowAt, DormantAt, WokeAt uint64
	// EventMS is when the oldest event happened that it has yet to answer.
	EventMS int64

	// Senses is nil until a run has been told that it has begun.
	Senses           *Senses
	Target, Followed uint64
	Refusal          string
	Changed          []string // keys of attributes
	Letters          []Letter
	Unread           uint8 // letters that the run has been given, and had not taken when it last waited
	Goal             space.Place
	Within           float64
	Known            []Acquaintance

	Behaviour, Group, State string
	Home                    space.Place
	Trail                   []string // the latest states, oldest first
	Notes                   map[string]abi.Value
	Crashes                 int
	CrashedAt               uint64
}

type mind struct {
	// worker is set while it runs.
	worker *worker
	Mind
}

// A Letter is a message to an NPC.
type Letter struct {
	From    uint64
	ID      uint16
	Payload string
}

// Minds are those of one scene. What the scene tells them inside a commit
// or a round of views they only note, and Think sends it off.
type Minds struct {
	Config
	tick  uint64
	nowMS int64

	minds entity.Column[mind]
	has   []bool // by slot

	workers      []*worker
	dormantAfter uint64
	starting     []entity.Ref
	// wheel holds the minds to look at in each of the next ticks.
	wheel [64][]entity.Ref
	// obeyed counts intents since the last look at the clock. Turns wait for the tick roomAt.
	obeyed int
	roomAt uint64
	stats  Stats
	warned map[string]bool

	senses map[string]*Senses // by their record, so that NPCs share them
	looks  []look             // by slot
	scouts [crew.Most]scout
	// sensed holds what a crew has found around each of the NPCs that are about to wake.
	sensed []survey
	fields abi.Writer
	sink   uint64 // takes what a prefetch has read
}

// New makes the minds of a scene without entities.
func New(cfg Config) *Minds {
	return &Minds{Config: cfg, senses: map[string]*Senses{}, warned: map[string]bool{}}
}

// Begin starts a tick.
func (all *Minds) Begin(tick uint64, nowMS int64) { all.tick, all.nowMS = tick, nowMS }

func (all *Minds) ticks(d time.Duration) uint64 {
	return uint64(d / (time.Second / time.Duration(all.TickRate)))
}

// at returns nil for an entity without a mind.
func (all *Minds) at(slot entity.Slot) *mind {
	if int(slot) >= len(all.has) || !all.has[slot] {
		return nil
	}
	return all.minds.At(slot)
}

// of returns nil for an NPC that is gone.
func (all *Minds) of(npc entity.Ref) *mind {
	if m := all.at(npc.Slot); m != nil && m.NPC == npc {
		return m
	}
	return nil
}

// Mind returns an entity's, or nil. The caller must not change it.
func (all *Minds) Mind(slot entity.Slot) *Mind {
	if m := all.at(slot); m != nil {
		return &m.Mind
	}
	return nil
}

func (all *Minds) add(copied Mind) *mind {
	slot := copied.NPC.Slot
	all.has = entity.Extend(all.has, slot)
	all.has[slot] = true
	all.stats.NPCs++
	m := all.minds.Reset(slot)
	m.Mind = copied
	return m
}

// Add gives a new NPC a behaviour.
func (all *Minds) Add(slot entity.Slot, behaviour, group string, alwaysOn bool) {
	b := all.Space.Body(slot)
	m := all.add(Mind{NPC: all.Entities.Ref(slot), Behaviour: behaviour, Group: group, AlwaysOn: alwaysOn, Map: b.Map, Home: b.Place()})
	if alwaysOn {
		all.rouse(m)
	}
}

// Remove forgets any entity.
func (all *Minds) Remove(slot entity.Slot) {
	all.forgetLook(slot)
	if m := all.at(slot); m != nil {
		all.lull(m)
		all.has[slot] = false
		all.stats.NPCs--
	}
}

// Watched says that an entity has got its first watcher or lost its last.
func (all *Minds) Watched(slot entity.Slot) {
	if m := all.at(slot); m != nil {
		all.rouse(m)
	}
}

// rouse keeps an NPC awake: for as long as it is watched, and some time after.
func (all *Minds) rouse(m *mind) {
	if m.Phase == dormant {
		all.stats.Awake++
		all.queueStart(m)
	}
	m.DormantAt = 0
	if !m.AlwaysOn && all.Views.Watchers(m.NPC.Slot) == 0 {
		m.DormantAt = all.tick + all.dormantAfter + 1
		all.setAlarm(m, m.DormantAt)
	}
}

// lull makes an NPC dormant.
func (all *Minds) lull(m *mind) {
	if m.Phase != dormant {
		all.endRun(m)
		m.Phase, m.Alarm, m.DormantAt, m.Letters = dormant, 0, 0, nil
		all.stats.Awake--
	}
}

func (all *Minds) queueStart(m *mind) {
	m.Phase = starting
	if !m.Queued {
		m.Queued = true
		all.starting = append(all.starting, m.NPC)
	}
}

// endRun lets go of an NPC's coroutine, whose intents are dropped from here on. The caller sets the next phase.
func (all *Minds) endRun(m *mind) {
	if w := m.worker; w != nil {
		w.batch.Begin(abi.OpForget).U64(all.Entities.ID(m.NPC.Slot)).U32(m.Run)
		w.running--
		if m.Phase == thinking {
			w.unanswered--
		}
	}
	m.worker, m.Walking, m.Events, m.Unread = nil, false, 0, 0
	m.WakeAt, m.FollowAt, m.Changed, m.Known = 0, 0, nil, nil
}

// restart ends a run, and starts the next after a pause that doubles with each crash.
func (all *Minds) restart(m *mind, how abi.Ending) {
	if how == abi.Lost {
		all.loseLetters(m, int(m.Unread), "they were unread when it was started again")
	}
	all.endRun(m)
	if how == abi.Lost {
		all.queueStart(m)
		return
	}
	pause := firstRest
	if how == abi.Crashed {
		if all.tick-m.CrashedAt > all.ticks(2*longestRest) {
			m.Crashes = 0
		}
		pause = min(firstRest<<min(m.Crashes, 10), longestRest)
		m.Crashes++
		m.CrashedAt = all.tick
		all.stats.Crashes++
	}
	m.Phase, m.WakeAt = resting, all.tick+all.ticks(pause)
	all.setAlarm(m, m.WakeAt)
	all.stand(m)
}

// setAlarm has Tend look at a mind at a tick or before it.
func (all *Minds) setAlarm(m *mind, tick uint64) {
	if tick == 0 {
		return
	}
	const spokes = uint64(len(all.wheel))
	tick = min(max(tick, all.tick+1), all.tick+spokes-1)
	if m.Alarm < all.tick || tick < m.Alarm {
		m.Alarm = tick
		all.wheel[tick%spokes] = append(all.wheel[tick%spokes], m.NPC)
	}
}

// Awake reports that the next tick must Tend.
func (all *Minds) Awake() bool { return all.stats.Awake > 0 }

// Tend looks at the minds that are due, and starts behaviours. It runs transactions.
func (all *Minds) Tend() {
	due := &all.wheel[all.tick%uint64(len(all.wheel))]
	for i, npc := range *due {
		if i%prefetchRun == 0 {
			all.prefetch((*due)[i:])
		}
		if m := all.of(npc); m != nil && m.Alarm == all.tick && m.Phase != dormant {
			all.tend(m)
		}
	}
	*due = (*due)[:0]
	all.beginRuns()
}

func (all *Minds) tend(m *mind) {
	due := func(tick uint64) bool { return tick != 0 && tick <= all.tick }
	m.Alarm = 0
	if due(m.DormantAt) {
		all.lull(m)
		all.stand(m)
		return
	}
	if due(m.FollowAt) {
		all.follow(m)
	}
	if due(m.WakeAt) {
		m.WakeAt = 0
		if m.Phase == resting {
			all.queueStart(m)
		} else {
			all.happen(m, abi.Due)
		}
	}
	all.setAlarm(m, m.WakeAt)
	all.setAlarm(m, m.FollowAt)
	all.setAlarm(m, m.DormantAt)
}

const prefetchRun = 32

// prefetch reads what the turns of the first few NPCs will use. With tens of thousands of NPCs,
// a tick's time goes to waiting for memory, and in a loop this tight the waits overlap.
func (all *Minds) prefetch(npcs []entity.Ref) {
	for _, npc := range npcs[:min(len(npcs), prefetchRun)] {
		if m := all.at(npc.Slot); m != nil {
			b := all.Space.Body(npc.Slot)
			all.sink += uint64(m.Run) + m.Target + uint64(cap(m.Letters)) + uint64(len(b.Path)) + b.Frame
		}
	}
}

// Renumber takes the new IDs of the space's maps, by their old ones.
func (all *Minds) Renumber(ids []space.MapID) {
	for slot, has := range all.has {
		if has {
			m := all.minds.At(entity.Slot(slot))
			m.Map = ids[m.Map]
		}
	}
}
