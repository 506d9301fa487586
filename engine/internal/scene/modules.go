package scene

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Module is one version of a module, with its copy for this scene.
type Module struct {
	Manifest *abi.Manifest
	Hash     string
	// Copy is nil if the module is quarantined, or if the scene already runs this version.
	Copy        plugins.Copy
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
	declared   map[string]abi.Attribute
	listened   map[uint16]bool
	schemas    map[string]uint32
}

// A Lineup is the modules that a scene should run.
type Lineup struct {
	// Generation rises with each swap in the realm.
	Generation uint64
	Modules    []Module // by name
	// Attributes are declared by all of the realm's modules, those that run elsewhere too.
	Attributes map[string]abi.Attribute
	// Listened holds the IDs that any of them takes from modules. A player's post
	// of such an ID waits through scenes that do not take it.
	Listened map[uint16]bool
	// Schemas holds the schema of each that has one, which a new player starts at.
	Schemas map[string]uint32
}

// Declare adds what one of the realm's modules says of itself. The lineup's maps must have been made.
func (l *Lineup) Declare(m *abi.Manifest) {
	if m.Schema > 0 {
		l.Schemas[m.Name] = m.Schema
	}
	for _, a := range m.Attributes {
		l.Attributes[a.Name] = a
	}
	for _, sub := range m.Subscriptions {
		l.Listened[sub.ID] = l.Listened[sub.ID] || sub.Senders&abi.FromModules != 0
	}
}

// Switched is the outcome of a switch.
type Switched struct {
	// Retired are the copies that the scene has let go, for the caller to close.
	Retired []plugins.Copy
	// Pause is how long the scene stood still for it.
	Pause time.Duration
}

// Switch queues a change of modules for the start of the next tick, where done is
// called. It reports false if the scene has finished.
func (s *Scene) Switch(l Lineup, done func(Switched)) bool {
	return s.control(&switchOrder{l, done})
}

type switchOrder struct {
	lineup Lineup
	done   func(Switched)
}

func (o *switchOrder) obey(s *Scene, _ *entity) {
	started := time.Now()
	retired := s.switchTo(o.lineup)
	s.settle()
	pause := time.Since(started)
	s.stats.Pauses.add(pause)
	o.done(Switched{retired, pause})
}

func (s *Scene) switchTo(l Lineup) (retired []plugins.Copy) {
	m := &s.modules
	earlier := m.bound
	retired = s.bindAll(l)
	s.posts.poisoned = map[uint64]bool{}
	if !maps.Equal(m.declared, l.Attributes) {
		m.declared = l.Attributes
		s.redeclare()
	}
	s.migrateEveryone(earlier)
	for _, b := range m.bound {
		if !slices.Contains(earlier, b) {
			s.raise(event{id: abi.EventStart, module: b.name()})
		}
	}
	s.events.retry = true
	return retired
}

// bindAll routes messages to a lineup's modules, and returns the copies that it has no more use for.
func (s *Scene) bindAll(l Lineup) (retired []plugins.Copy) {
	m := &s.modules
	old := m.all
	m.generation, m.bound, m.all = l.Generation, nil, nil
	bind := func(next Module) *binding {
		i := slices.IndexFunc(old, func(b *binding) bool { return b != nil && b.Hash == next.Hash && b.Quarantined == next.Quarantined })
		b := &binding{Module: next, brokenAt: s.tick, dice: newDice(s.cfg.Seed, next.Manifest.Name)}
		if i >= 0 && next.Copy == nil {
			b, old[i] = old[i], nil
		}
		m.all = append(m.all, b)
		return b
	}
	for _, next := range l.Modules {
		b := bind(next)
		if b.down = nil; next.Down != nil {
			b.down = bind(*next.Down)
		}
		m.bound = append(m.bound, b)
	}
	for _, b := range old {
		if b != nil && b.Copy != nil {
			retired = append(retired, b.Copy)
		}
	}
	m.listened, m.schemas = l.Listened, l.Schemas
	s.reroute()
	return retired
}

func (s *Scene) reroute() {
	routes := s.modules.routes
	for _, r := range routes {
		r.subscribers = nil
	}
	for _, b := range s.modules.bound {
		for _, sub := range b.Manifest.Subscriptions {
			if routes[sub.ID] == nil {
				routes[sub.ID] = &route{}
			}
			routes[sub.ID].subscribers = append(routes[sub.ID].subscribers, subscriber{b, sub})
		}
	}
	for _, r := range routes {
		slices.SortStableFunc(r.subscribers, func(a, b subscriber) int { return cmp.Compare(b.Priority, a.Priority) })
	}
}

// redeclare applies changed declarations to the cells that exist.
func (s *Scene) redeclare() {
	for _, e := range s.slots {
		if e == nil || e.gone {
			continue
		}
		e.state.each("", func(c *cell) bool {
			audience, keeping := c.audience, c.keeping
			s.declare(c)
			if c.keeping != keeping && !c.dirty && !c.stored && e.state.owner != "" {
				c.dirty, e.state.dirty = true, append(e.state.dirty, c)
				s.saveSoon(e, false)
			}
			if c.audience != audience && c.value.Kind != abi.None {
				s.retract(e, c, audience)
				s.show(e, c)
			}
			return true
		})
	}
}

// Replace queues a new copy for a version whose copy has faulted. If the scene
// has no use for it by then, unused is called.
func (s *Scene) Replace(hash string, c plugins.Copy, unused func()) {
	if !s.control(&replaceOrder{hash, c, unused}) {
		unused()
	}
}

type replaceOrder struct {
	hash   string
	copy   plugins.Copy
	unused func()
}

func (o *replaceOrder) obey(s *Scene, _ *entity) {
	for _, b := range s.modules.all {
		if b.Hash == o.hash && b.Copy == nil && !b.Quarantined {
			b.Copy, s.events.retry = o.copy, true
			s.resumeMigrations()
			return
		}
	}
	o.unused()
}

// Retire returns every copy of a scene that will never be stepped again, and answers what is left in its inbox.
func (s *Scene) Retire() (copies []plugins.Copy) {
	if r, ok := s.tape.(*recorder); ok {
		r.stop()
		r.journal.SceneClosed()
	}
	for s.life.finished = true; !s.inbox.closeIfEmpty(); {
		s.takeInbox()
	}
	s.Answer()
	for _, b := range s.modules.all {
		if b.Copy != nil {
			copies, b.Copy = append(copies, b.Copy), nil
		}
	}
	return copies
}
