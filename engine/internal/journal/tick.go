package journal

import (
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/plugins"
)

// A tick is what a journal holds of one. Its lists of input are encoded as they are
// taken, since obeying them changes them, and decoded together with the rest.
type tick[Inputs cbor.RawMessage | []seat.Input] struct {
	scene.Conditions
	Inbox  Inputs          `cbor:",omitempty"`
	Queues []queue[Inputs] `cbor:",omitempty"`
	// Woken and Lapsed hold players' IDs. In IDs, 0 stands for none to be had.
	Woken, Lapsed, IDs, Confirmed []uint64       `cbor:",omitempty"`
	Late, Backlogged              answers        `cbor:",omitzero"`
	Calls                         []recordedCall `cbor:",omitempty"`
	// Steps holds those that came before the tick, each like a tick. The Digest covers them too.
	Steps  []tick[Inputs] `cbor:",omitempty"`
	Digest digest         `cbor:",omitzero"`
}

// A queue is the input that a player had for a turn or, if it is their Last, left with.
type queue[Inputs any] struct {
	Player uint64
	Last   bool `cbor:",omitempty"`
	Inputs Inputs
}

// A digest is the hash of the world after a tick, and that of all the tick's effects.
type digest struct{ State, Effects uint64 }

// A recordedCall is one that cannot be repeated: into a process, or with a fault at its end.
type recordedCall struct {
	Hash      string
	Seed      uint64
	Exchanges [][]byte
	Fault     *plugins.Fault
}

// answers are those to a question that a tick asks again and again.
type answers struct {
	// Flips counts the questions up to each whose answer differs from the one before. The answers start with no.
	Flips []uint64
	asked uint64
}

// IsZero leaves answers that were all no out of a record.
func (a answers) IsZero() bool { return len(a.Flips) == 0 }

func (a *answers) note(answer bool) bool {
	a.asked++
	if answer != (len(a.Flips)%2 == 1) {
		a.Flips = append(a.Flips, a.asked)
	}
	return answer
}

func (a *answers) next() bool {
	a.asked++
	flips, _ := slices.BinarySearch(a.Flips, a.asked+1)
	return flips%2 == 1
}

// firstOrderTag is the CBOR tag of the first of scene.Orders.
func eachModule(l *module.Lineup, visit func(m *module.Version)) {
	for i := range l.Modules {
		m := &l.Modules[i]
		visit(m)
		if m.Down != nil {
			visit(m.Down)
		}
	}
}
