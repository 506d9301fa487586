package scene

import (
	"context"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Stats are a scene's counters since it opened.
type Stats struct {
	Name     string   `json:"name"`
	Template string   `json:"template,omitempty"`
	Maps     []string `json:"maps"`
	Tick     uint64   `json:"tick"`
	Players  int      `json:"players"`
	Entities int      `json:"entities"`

	Refused  uint64 `json:"refused"`
	Faults   uint64 `json:"faults"`
	Searches uint64 `json:"searches"`
	Batches  uint64 `json:"batches"`
	// Dropped counts notices and events that met a full queue.
	Dropped uint64 `json:"dropped"`
	// Waiting counts the events and timers that wait for a module or for the store.
	Waiting int `json:"waiting"`

	// Strain is the share of its time that the scene spends in ticks. Thinned is set while that thins its views.
	Strain  float64 `json:"strain"`
	Thinned bool    `json:"thinned"`

	// Ticks holds how long the latest ticks took, and Pauses the latest swaps.
	Ticks  Samples `json:"-"`
	Pauses Samples `json:"-"`

	Modules  []ModuleStats           `json:"modules"`
	Messages map[uint16]MessageStats `json:"messages"`
}

// ModuleStats are what the running version of a module has used in one scene.
type ModuleStats struct {
	Name        string        `json:"name"`
	Calls       uint64        `json:"calls"`
	Time        time.Duration `json:"time_ns"`
	Fuel        uint64        `json:"fuel"`
	MemoryBytes uint64        `json:"memory_bytes"`
}

// MessageStats are what one ID has cost in one scene. Its time includes the calls that it led to.
type MessageStats struct {
	Count  uint64        `json:"count"`
	Bytes  uint64        `json:"bytes"`
	Errors uint64        `json:"errors"`
	Time   time.Duration `json:"time_ns"`
}

func (st *MessageStats) add(m *message, took time.Duration, refused *refusal) {
	st.Count++
	st.Bytes += uint64(len(m.payload))
	st.Time += took
	if refused != nil {
		st.Errors++
	}
}

// Samples keeps the latest durations of something.
type Samples struct {
	ring []time.Duration
	// Count is how many there have been.
	Count uint64
}

const keptSamples = 2400

func (s *Samples) add(d time.Duration) {
	if len(s.ring) < keptSamples {
		s.ring = append(s.ring, d)
	} else {
		s.ring[s.Count%keptSamples] = d
	}
	s.Count++
}

// Since returns, oldest first, those that are kept of all after the first count.
func (s Samples) Since(count uint64) []time.Duration {
	var list []time.Duration
	for i := max(count, s.Count-uint64(len(s.ring))); i < s.Count; i++ {
		list = append(list, s.ring[i%keptSamples])
	}
	return list
}

func (s *Scene) measure(took time.Duration) {
	s.stats.Ticks.add(took)
	share := int32(min(1000*took/s.Period(), 3000))
	s.strain.Store((s.strain.Load()*19 + share) / 20)
	if !s.deadline.IsZero() {
		s.thinUnderStrain()
	}
}

// drop counts what has met a full queue, and logs the count now and then.
func (s *Scene) drop(n int, what string) {
	s.stats.Dropped += uint64(n)
	if n > 0 && s.tick >= s.logLimit.nextDrop {
		s.logLimit.nextDrop = s.tick + s.ticks(dropLogEvery)
		s.log.Warn(what+" have met a full queue, and were dropped", "dropped_so_far", s.stats.Dropped)
	}
}

// Strain is the share of its time that the scene has lately spent in ticks. Any goroutine may ask.
func (s *Scene) Strain() float64 { return float64(s.strain.Load()) / 1000 }

func (s *Scene) thinUnderStrain() {
	// Thinning lowers the strain, so it ends well below where it begins.
	const thinAbove, thinBelow = 0.5, 0.2
	switch strain, thin := s.Strain(), s.views.Thin(); {
	case !thin && strain > thinAbove:
		s.views.SetThin(true)
		s.log.Warn("the scene is strained, so far entities update less often", "players", len(s.entities.Players()), "entities", s.entities.Len())
	case thin && strain < thinBelow:
		s.views.SetThin(false)
		s.log.Info("the scene is no longer strained")
	}
}

// A Trace is one message or event that modules have handled, or one message to a client.
type Trace struct {
	// Kind is "client", "event", "module" for a notice or a post, "call" within another's transaction, or "sent" to a client.
	Kind    string
	Scene   string
	Tick    uint64
	ID      uint16
	Player  uint64
	Payload []byte // valid only during the call
	Time    time.Duration
	// Refusal is empty if it took effect.
	Refusal string
}

// SetTrace has f called, on the scene's goroutine, after every transaction, call and message to a client. nil ends that.
func (s *Scene) SetTrace(f func(Trace)) { s.order(&SetTrace{f}) }

// SetTrace is the order of Scene.SetTrace.
type SetTrace struct{ trace func(Trace) }

func (o *SetTrace) obey(s *Scene, _ *resident) { s.trace = o.trace }

// count records a message that has been handled. r is nil if nobody has ever subscribed to it.
func (s *Scene) count(r *route, m *message, took time.Duration, refused *refusal) {
	if refused == tryLater {
		return
	}
	if r != nil {
		r.add(m, took, refused)
	}
	if s.trace != nil {
		s.traceHandled(m, took, refused)
	}
}

func (s *Scene) traceHandled(m *message, took time.Duration, refused *refusal) {
	trace := Trace{Kind: "module", Scene: s.cfg.Name, Tick: s.tick, ID: m.id, Player: s.residents.playerID(m.subject), Payload: m.payload, Time: took}
	switch {
	case m.id < abi.FirstMessage:
		trace.Kind = "event"
	case m.origin == abi.OriginClient:
		trace.Kind = "client"
	case m.origin == abi.OriginCall:
		trace.Kind = "call"
	}
	if refused != nil {
		trace.Refusal = refused.reason
	}
	s.trace(trace)
}

// Stats waits for the next tick and returns the scene's counters.
func (s *Scene) Stats(ctx context.Context) (Stats, error) { return ask(ctx, s, s.LastStats) }

// LastStats is Stats for the scene's goroutine, or for any once the scene has been retired.
func (s *Scene) LastStats() Stats {
	st := s.stats
	st.Name, st.Tick, st.Players, st.Entities = s.cfg.Name, s.tick, len(s.entities.Players()), s.entities.Len()
	st.Strain, st.Thinned, st.Searches = s.Strain(), s.views.Thin(), s.space.Searches()
	st.Waiting = len(s.events.waiting) + len(s.timers.parked)
	st.Ticks.ring, st.Pauses.ring = slices.Clone(st.Ticks.ring), slices.Clone(st.Pauses.ring)
	if s.cfg.Instance != nil {
		st.Template = s.cfg.Instance.Template
	}
	for _, m := range s.space.Maps() {
		st.Maps = append(st.Maps, m.Name)
	}
	for _, b := range s.modules.bound {
		m := ModuleStats{Name: b.name(), Calls: b.calls, Time: b.time, Fuel: b.fuel}
		if b.Copy != nil {
			usage := b.Copy.Usage()
			m.Fuel, m.MemoryBytes = m.Fuel+usage.Fuel, usage.MemoryBytes
		}
		st.Modules = append(st.Modules, m)
	}
	st.Messages = map[uint16]MessageStats{}
	for id, r := range s.modules.routes {
		st.Messages[id] = r.MessageStats
	}
	return st
}
