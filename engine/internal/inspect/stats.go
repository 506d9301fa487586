package inspect

import (
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/module"
)

// Stats are a scene's counters since it opened.
type Stats struct {
	Name     string   `json:"name"`
	Template string   `json:"template,omitempty"`
	Maps     []string `json:"maps"`
	Tick     uint64   `json:"tick"`
	Players  int      `json:"players"`
	Entities int      `json:"entities"`

	// Steps counts the times that it took input between two ticks.
	Steps    uint64 `json:"steps"`
	Refused  uint64 `json:"refused"`
	Faults   uint64 `json:"faults"`
	Searches uint64 `json:"searches"`
	Batches  uint64 `json:"batches"`
	// Dropped counts notices and events that met a full queue.
	Dropped uint64 `json:"dropped"`
	// Waiting counts the events and timers that wait for a module or for the store.
	Waiting int `json:"waiting"`

	// Strain is the share of its time that the scene spends in ticks and steps. Thinned is set while that thins its views.
	Strain  float64 `json:"strain"`
	Thinned bool    `json:"thinned"`

	// Ticks holds how long the latest ticks took, or their longest steps if those took longer, and Pauses the latest swaps.
	Ticks  Samples `json:"-"`
	Pauses Samples `json:"-"`

	Modules  []module.Stats                 `json:"modules"`
	Messages map[uint16]module.MessageStats `json:"messages"`
	Measures map[Measure]float64            `json:"-"`
}

// A Measure is a counter or a gauge of a module's own.
type Measure struct {
	Module, Name string
	Gauge        bool
}

// Samples keeps the latest durations of something.
type Samples struct {
	ring []time.Duration
	// Count is how many there have been.
	Count uint64
}

// KeptSamples is how many Samples holds before it drops the oldest.
const KeptSamples = 2400

// Add keeps a duration.
func (s *Samples) Add(d time.Duration) {
	if len(s.ring) < KeptSamples {
		s.ring = append(s.ring, d)
	} else {
		s.ring[s.Count%KeptSamples] = d
	}
	s.Count++
}

// Clone shares no memory.
func (s Samples) Clone() Samples { return Samples{slices.Clone(s.ring), s.Count} }

// Since returns, oldest first, those that are kept of all after the first count.
func (s Samples) Since(count uint64) []time.Duration {
	var list []time.Duration
	for i := max(count, s.Count-uint64(len(s.ring))); i < s.Count; i++ {
		list = append(list, s.ring[i%KeptSamples])
	}
	return list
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
