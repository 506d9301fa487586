// Package module owns the modules at work in one scene: their copies, which of them takes each message, and what they have cost.
package module

import (
	"errors"
	"slices"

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

// Copies is a list of copies that its holder must close.
type Copies []*Copy

// Close closes each. It may wait for a process, so keep it off the tick.
func (all Copies) Close() {
	for _, c := range all {
		c.Close()
	}
}

// A Version is one build of a module, with its copy for this scene.
type Version struct {
	Manifest *abi.Manifest
	Hash     string
	// Copy is nil if the module is quarantined, or if the scene already runs this version.
	Copy        *Copy
	Quarantined bool
	// Down, if set, is a version of a newer schema that can migrate its state down to this one's.
	Down *Version
}

// A Lineup is the modules that a scene should run. It never changes once a scene has it.
type Lineup struct {
	// Generation rises with each swap in the realm.
	Generation uint64
	Modules    []Version // by name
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
		if sub.Senders&abi.FromReturns != 0 && !slices.Contains(l.Returns[sub.ID], m.Name) {
			put(&l.Returns, sub.ID, append(l.Returns[sub.ID], m.Name))
		}
	}
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// A Fault is a copy's abnormal end.
type Fault struct {
	*plugins.Fault
	Copy         *Copy
	Module, Hash string
	Message      uint16
	// Player is whose action led to it, or 0 if the module did it by itself. Account is set if they are here.
	Player, Account uint64
	// Blameless is set if the call had been given up already. The copy needs replacing, and nobody needs to know.
	Blameless bool
}

// AsFault describes the error of a call.
func AsFault(err error) *plugins.Fault {
	if f, ok := errors.AsType[*plugins.Fault](err); ok {
		return f
	}
	return &plugins.Fault{Kind: "trap", Message: err.Error()}
}
