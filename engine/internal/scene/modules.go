package scene

import (
	"maps"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// put sets a key of a map that may have yet to be made.
func put[M ~map[K]V, K comparable, V any](m *M, key K, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
}

// Switched is the outcome of a switch.
type Switched struct {
	// Retired are the copies that the scene has let go, for the caller to close.
	Retired module.Copies
	// Used is what their versions have used here.
	Used []module.Stats
	// Pause is how long the scene stood still for it.
	Pause time.Duration
}

// Switch queues a swap for the start of the next tick. It reports false if the scene has finished.
func (s *Scene) Switch(o Switch) bool {
	defer s.inbox.nudge()
	return s.order(&o)
}

// A Switch gives the scene its modules and, unless that is nil, another layout.
type Switch struct {
	Lineup module.Lineup
	Layout *Layout        `cbor:",omitempty"`
	Done   func(Switched) `cbor:"-"`
}

func (o *Switch) obey(s *Scene, _ *resident) {
	s.packing.stay()
	started := time.Now()
	if o.Layout != nil {
		s.lay(*o.Layout)
	}
	earlier := s.modules.Bound
	retired := s.switchTo(o.Lineup)
	s.settle()
	pause := time.Since(started)
	s.stats.Pauses.Add(pause)
	result := Switched{Retired: retired, Pause: pause}
	for _, b := range earlier {
		if !slices.Contains(s.modules.Bound, b) {
			result.Used = append(result.Used, b.Stats())
		}
	}
	o.Done(result)
}

func (s *Scene) switchTo(l module.Lineup) (retired module.Copies) {
	earlier := s.modules.Bound
	retired = s.modules.Bind(l, s.tick, s.cfg.Seed)
	s.forgiveFaults()
	if !maps.Equal(s.attrs.Declared(), l.Attributes) {
		s.attrs.Declare(l.Attributes)
	}
	s.migrateEveryone(earlier)
	for _, b := range s.modules.Bound {
		if !slices.Contains(earlier, b) {
			s.raise(Event{ID: abi.EventStart, Module: b.Name()})
		}
	}
	s.events.retry = true
	return retired
}

// Replace queues a new copy for a version whose copy has faulted. If the scene
// has no use for it by then, unused is called.
func (s *Scene) Replace(hash string, c *module.Copy, unused func()) {
	if !s.order(&Replace{hash, c, unused}) {
		unused()
	}
}

// Replace is the order of Scene.Replace.
type Replace struct {
	Hash   string
	Copy   *module.Copy
	Unused func() `cbor:"-"`
}

func (o *Replace) obey(s *Scene, _ *resident) {
	if s.modules.Replace(o.Hash, o.Copy) {
		s.events.retry = true
		s.resumeMigrations()
		return
	}
	o.Unused()
}
