package scene

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Copy is a module that has been started for a scene.
type Copy struct {
	plugins.Copy `cbor:"-"`
	// It is Repeatable if a replay can start the same from Module and Seed, and get the same answers from it.
	Repeatable bool
	Module     *plugins.Module `cbor:"-"`
	Seed       uint64
}

// Copies are some that their holder must close.
type Copies []*Copy

// Close closes each. It may wait for a process, so keep it off the tick.
func (all Copies) Close() {
	for _, c := range all {
		c.Close()
	}
}

// A Module is one version of a module, with its copy for this scene.
type Module struct {
	Manifest *abi.Manifest
	Hash     string
	// Copy is nil if the module is quarantined, or if the scene already runs this version.
	Copy        *Copy
	Quarantined bool
	// Down, if set, is a version of a newer schema that can migrate its state down to this one's.
	Down *Module
}

// A binding is a module at work in the scene. Its Copy is nil from a fault until Replace.
type binding struct {
	Module
	down     *binding
	brokenAt uint64
	calls    uint64
	fuel     uint64 // of its faulted copies
	time     time.Duration
	dice     dice
	// unmetered is set once its copy has turned out to be a process.
	unmetered bool
}

func (b *binding) name() string { return b.Manifest.Name }

type modules struct {
	generation uint64
	bound      []*binding // by name
	all        []*binding // with their downs
	routes     map[uint16]*route
	listened   map[uint16]bool
	returns    map[uint16][]string
	schemas    map[string]uint32
}

// A Lineup is the modules that a scene should run. It never changes once a scene has it.
type Lineup struct {
	// Generation rises with each swap in the realm.
	Generation uint64
	Modules    []Module // by name
	// Attributes are declared by all of the realm's modules, those that run elsewhere too.
	Attributes map[string]abi.Attribute
	// Listened holds the IDs that any of them takes from modules. A player's post
	// of such an ID waits through scenes that do not take it.
	Listened map[uint16]bool
	// Returns holds, by ID, those that take their posts back when they are refused.
	Returns map[uint16][]string
	// Schemas holds the schema of each that has one, which a new player starts at.
	Schemas map[string]uint32
}

// Declare adds what one of the realm's modules says of itself.
func (l *Lineup) Declare(m *abi.Manifest) {
	if m.Schema > 0 {
		put(&l.Schemas, m.Name, m.Schema)
	}
	for _, a := range m.Attributes {
		put(&l.Attributes, a.Name, a)
	}
	for _, sub := range m.Subscriptions {
		put(&l.Listened, sub.ID, l.Listened[sub.ID] || sub.Senders&abi.FromModules != 0)
		if sub.Senders&abi.FromReturns != 0 {
			put(&l.Returns, sub.ID, append(l.Returns[sub.ID], m.Name))
		}
	}
}

// put sets a key of a map that may have yet to be made.
func put[M ~map[K]V, K comparable, V any](m *M, key K, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
}

// lineup is the one that the scene runs, with its copies as they are now.
func (s *Scene) lineup() Lineup {
	m := &s.modules
	l := Lineup{Generation: m.generation, Attributes: s.attrs.Declared(), Listened: m.listened, Returns: m.returns, Schemas: m.schemas}
	for _, b := range m.bound {
		module := b.Module
		if b.down != nil {
			module.Down = new(b.down.Module)
		}
		l.Modules = append(l.Modules, module)
	}
	return l
}

// Switched is the outcome of a switch.
type Switched struct {
	// Retired are the copies that the scene has let go, for the caller to close.
	Retired Copies
	// Pause is how long the scene stood still for it.
	Pause time.Duration
}

// Switch queues a change of modules for the start of the next tick, where done is
// called. It reports false if the scene has finished.
func (s *Scene) Switch(l Lineup, done func(Switched)) bool { return s.order(&Switch{l, done}) }

// Switch is the order of Scene.Switch.
type Switch struct {
	Lineup Lineup
	Done   func(Switched) `cbor:"-"`
}

func (o *Switch) obey(s *Scene, _ *resident) {
	started := time.Now()
	retired := s.switchTo(o.Lineup)
	s.settle()
	pause := time.Since(started)
	s.stats.Pauses.add(pause)
	o.Done(Switched{retired, pause})
}

func (s *Scene) switchTo(l Lineup) (retired Copies) {
	earlier := s.modules.bound
	retired = s.bindAll(l)
	s.forgiveFaults()
	if !maps.Equal(s.attrs.Declared(), l.Attributes) {
		s.attrs.Declare(l.Attributes)
	}
	s.migrateEveryone(earlier)
	for _, b := range s.modules.bound {
		if !slices.Contains(earlier, b) {
			s.raise(Event{ID: abi.EventStart, Module: b.name()})
		}
	}
	s.events.retry = true
	return retired
}

// bindAll routes messages to a lineup's modules, and returns the copies that it has no more use for.
func (s *Scene) bindAll(l Lineup) (retired Copies) {
	m := &s.modules
	old := m.all
	m.generation, m.listened, m.returns, m.schemas = l.Generation, l.Listened, l.Returns, l.Schemas
	m.bound, m.all = nil, nil
	bind := func(next Module) *binding {
		b := &binding{Module: next, brokenAt: s.tick, dice: newDice(s.cfg.Seed, next.Manifest.Name)}
		i := slices.IndexFunc(old, func(b *binding) bool { return b.Hash == next.Hash && b.Quarantined == next.Quarantined })
		if i >= 0 && next.Copy == nil {
			b = old[i]
			old = slices.Delete(old, i, i+1)
		}
		b.Down, b.down = nil, nil
		m.all = append(m.all, b)
		return b
	}
	for _, next := range l.Modules {
		b := bind(next)
		if next.Down != nil {
			b.down = bind(*next.Down)
		}
		m.bound = append(m.bound, b)
	}
	for _, b := range old {
		if b.Copy != nil {
			retired = append(retired, b.Copy)
		}
	}
	m.reroute()
	return retired
}

func (m *modules) reroute() {
	for _, r := range m.routes {
		r.subscribers = nil
	}
	for _, b := range m.bound {
		for _, sub := range b.Manifest.Subscriptions {
			r := cmp.Or(m.routes[sub.ID], &route{})
			r.subscribers = append(r.subscribers, subscriber{b, sub})
			m.routes[sub.ID] = r
		}
	}
	for _, r := range m.routes {
		slices.SortStableFunc(r.subscribers, func(a, b subscriber) int { return cmp.Compare(b.Priority, a.Priority) })
	}
}

// Replace queues a new copy for a version whose copy has faulted. If the scene
// has no use for it by then, unused is called.
func (s *Scene) Replace(hash string, c *Copy, unused func()) {
	if !s.order(&Replace{hash, c, unused}) {
		unused()
	}
}

// Replace is the order of Scene.Replace.
type Replace struct {
	Hash   string
	Copy   *Copy
	Unused func() `cbor:"-"`
}

func (o *Replace) obey(s *Scene, _ *resident) {
	for _, b := range s.modules.all {
		if b.Hash == o.Hash && b.Copy == nil && !b.Quarantined {
			b.Copy, s.events.retry = o.Copy, true
			s.resumeMigrations()
			return
		}
	}
	o.Unused()
}
