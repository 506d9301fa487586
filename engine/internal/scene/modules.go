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
	// Pause is how long the scene stood still for it.
	Pause time.Duration
}

// Switch queues a change of modules for the start of the next tick, where done is
// called. It reports false if the scene has finished.
func (s *Scene) Switch(l module.Lineup, done func(Switched)) bool { return s.order(&Switch{l, done}) }

// Switch is the order of Scene.Switch.
type Switch struct {
	Lineup module.Lineup
	Done   func(Switched) `cbor:"-"`
}

func (o *Switch) obey(s *Scene, _ *resident) {
	started := time.Now()
	retired := s.switchTo(o.Lineup)
	s.settle()
	pause := time.Since(started)
	s.stats.Pauses.Add(pause)
	o.Done(Switched{retired, pause})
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
