package scene

import (
	"context"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Worker runs behaviours off the tick, and answers through Scene.Intend.
type Worker interface {
	// Think takes one tick's OpBegin, OpWake and OpForget records. It returns at once, and does not keep them.
	Think(batch []byte)
}

// A Driver is a worker and the NPCs that it may take. It never changes.
type Driver struct {
	Worker
	// Module provides the Behaviours, and Where says where it runs, for people.
	Module, Where string
	Behaviours    []string
	// Maps is nil for all.
	Maps []string
}

// A crew is a driver at work in the scene.
type crew struct {
	*Driver
	batch               abi.Writer
	queue               []*mind
	running, unanswered int
}

// Drive queues a change of drivers. Each NPC goes to the first that may take it,
// and starts afresh if that is another than before. An NPC that nobody watches
// goes dormant after dormantAfter.
func (s *Scene) Drive(drivers []*Driver, dormantAfter time.Duration) {
	s.control(&driveOrder{drivers, dormantAfter})
}

type driveOrder struct {
	drivers      []*Driver
	dormantAfter time.Duration
}

func (o *driveOrder) obey(s *Scene, _ *entity) {
	old := s.minds.crews
	s.minds.crews, s.minds.dormantAfter = nil, s.ticks(o.dormantAfter)
	for _, d := range o.drivers {
		c := &crew{Driver: d}
		if i := slices.IndexFunc(old, func(c *crew) bool { return c.Driver == d }); i >= 0 {
			c = old[i]
		}
		s.minds.crews = append(s.minds.crews, c)
	}
	for _, e := range s.slots {
		if e == nil || e.mind == nil || e.mind.phase == dormant {
			continue
		}
		// One that rests after a crash gets another chance, as the change may have mended it.
		if m := e.mind; m.crew == nil || m.crew != s.crewFor(m) {
			s.restMind(m, abi.Lost)
		}
	}
}

func (s *Scene) crewFor(m *mind) *crew {
	for _, c := range s.minds.crews {
		if slices.Contains(c.Behaviours, m.behaviour) && (c.Maps == nil || m.e.space != nil && slices.Contains(c.Maps, m.e.space.Name)) {
			return c
		}
	}
	return nil
}

// beginRuns starts some of the behaviours that wait for it.
func (s *Scene) beginRuns() {
	n := 0
	for waiting, begun := len(s.minds.starting), 0; n < waiting && begun < maxBeginsPerTick; n++ {
		m := s.minds.starting[n]
		if m.phase == starting {
			begun++
			s.stand(m)
		}
		if m.queued = false; m.phase != starting {
			continue
		}
		if m.space != m.e.space {
			m.space, m.home = m.e.space, m.e.pos
		}
		c := s.crewFor(m)
		if c == nil {
			m.phase = undriven
			continue
		}
		// A run without senses has yet to be told that it has begun.
		m.crew, m.run, m.senses, m.phase, m.eventMS = c, m.run+1, nil, ready, 0
		c.queue, c.running = append(c.queue, m), c.running+1
	}
	s.minds.starting = dropFirst(s.minds.starting, n)
}

// think sends each worker its batch. What a slow worker has no room for stays in
// its queue, where an NPC's events gather into one later wake-up.
func (s *Scene) think() {
	all := &s.minds
	if s.life.closing {
		return
	}
	if all.stats.Awake > 0 {
		s.control(&tendOrder{})
		s.notice()
	}
	for _, c := range all.crews {
		n := 0
		for ; n < min(len(c.queue), maxWakesPerTick) && c.unanswered < maxUnanswered && c.batch.Len() < maxBatchBytes; n++ {
			if n%256 == 255 && s.late() {
				break
			}
			if n%warmRun == 0 {
				next := c.queue[n:min(n+warmRun, len(c.queue))]
				all.warm(next)
				all.warmBuckets(next)
			}
			if m := c.queue[n]; m.phase == ready && m.crew == c {
				s.wake(m)
			}
		}
		// Behind a worker that does not answer, NPCs that have ended meanwhile must not pile up.
		if c.queue = dropFirst(c.queue, n); len(c.queue) > 2*c.running+1024 {
			c.tidy()
		}
		if c.batch.Len() > 0 {
			c.Think(c.batch.Done())
			c.batch.Reset()
		}
	}
}

// tidy keeps in the queue only those who wait for a wake-up, once each.
func (c *crew) tidy() {
	listed := map[*mind]bool{}
	c.queue = slices.DeleteFunc(c.queue, func(m *mind) bool {
		stale := m.phase != ready || m.crew != c || listed[m]
		listed[m] = true
		return stale
	})
}

// MindStats are the counters of a scene's NPCs that have a behaviour.
type MindStats struct {
	Scene string `json:"scene"`
	NPCs  int    `json:"npcs"`
	Awake int    `json:"awake"`
	// Turns counts the turns that were obeyed, and Stale those that came for a run that was over.
	Turns       uint64 `json:"turns"`
	Stale       uint64 `json:"stale"`
	Crashes     uint64 `json:"crashes"`
	LostLetters uint64 `json:"lost_letters"`

	Workers []WorkerStats `json:"workers"`
	// DelaysMS counts turns by the milliseconds from their event to their intents. Its last item stands for any more.
	DelaysMS []uint64 `json:"delays_ms,omitempty"`
}

// WorkerStats say what one worker has to do for a scene.
type WorkerStats struct {
	Module     string `json:"module"`
	Where      string `json:"where"`
	Running    int    `json:"running"`
	Queued     int    `json:"queued"`
	Unanswered int    `json:"unanswered"`
}

const maxDelayMS = 10_000

func (st *MindStats) countDelay(ms int64) {
	i := int(min(max(ms, 0), maxDelayMS))
	if missing := i + 1 - len(st.DelaysMS); missing > 0 {
		st.DelaysMS = append(st.DelaysMS, make([]uint64, missing)...)
	}
	st.DelaysMS[i]++
}

// MindStats waits for the next tick and returns the NPCs' counters.
func (s *Scene) MindStats(ctx context.Context) (MindStats, error) {
	return ask(ctx, s, func() MindStats {
		st := s.minds.stats
		st.Scene, st.DelaysMS = s.cfg.Name, slices.Clone(st.DelaysMS)
		for _, c := range s.minds.crews {
			st.Workers = append(st.Workers, WorkerStats{c.Module, c.Where, c.running, len(c.queue), c.unanswered})
		}
		return st
	})
}

// MindInfo is an NPC's AI as an operator or a test sees it.
type MindInfo struct {
	Behaviour string `json:"behaviour"`
	Group     string `json:"group,omitempty"`
	// Status is "dormant", "starting", "running", "resting" after its behaviour has ended, or "undriven" if no module has that.
	Status   string `json:"status"`
	AlwaysOn bool   `json:"always_on"`
	// Module and Where are set while it runs. Where is "wasm", "process" or "ai:" and an AI server's name.
	Module string `json:"module,omitempty"`
	Where  string `json:"where,omitempty"`
	// Runs counts the starts of its behaviour, and Crashes its recent crashes.
	Runs    uint32 `json:"runs"`
	Crashes int    `json:"crashes"`
	State   string `json:"state"`
	// Trail is the latest states, oldest first.
	Trail  []string       `json:"trail,omitempty"`
	Target uint64         `json:"target,omitempty"`
	Home   [2]float64     `json:"home"`
	Notes  map[string]any `json:"notes,omitempty"`
}

var phaseNames = [...]string{"dormant", "undriven", "resting", "starting", "running", "running", "running"}

// InspectMind waits for the next tick and describes an NPC's AI. It returns nil for an entity that is gone or has no behaviour.
func (s *Scene) InspectMind(ctx context.Context, entity uint64) (*MindInfo, error) {
	return ask(ctx, s, func() *MindInfo {
		e := s.find(entity)
		if e == nil || e.mind == nil {
			return nil
		}
		m := e.mind
		info := &MindInfo{
			Behaviour: m.behaviour, Group: m.group, Status: phaseNames[m.phase], AlwaysOn: m.alwaysOn, Runs: m.run, Crashes: m.crashes,
			State: m.state, Trail: slices.Clone(m.trail), Target: m.target, Home: [2]float64{m.home.X, m.home.Y}, Notes: map[string]any{},
		}
		if m.crew != nil {
			info.Module, info.Where = m.crew.Module, m.crew.Where
		}
		for key, v := range m.notes {
			info.Notes[key] = v.Any()
		}
		return info
	})
}
