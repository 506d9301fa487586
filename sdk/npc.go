package sdk

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Mind is a behaviour's hold on its NPC. Its readers answer at once, with what
// the NPC sensed when it was last woken. What it asks for happens in the scene's
// next tick, by the rules that a player's client meets.
type Mind struct {
	out    *abi.Writer // nil once the run is over
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stop   func()

	id, target EntityID
	nowMS      int64
	// setBackMS is how far the clock has been set back in all, which timeouts leave out.
	setBackMS int64
	at, home  Point
	facing    float64
	events    abi.Events
	unheard   abi.Events // since Wait last told of them
	outcome   Outcome
	retry     bool
	asking    bool  // interrupt is running
	intents   int32 // in this turn
	refusal   string
	interrupt func() bool
	letters   []Letter
	sightings []byte
	heights   []float64 // of the sightings, on a mesh
	sensed    []string  // the attributes in a sighting
	pcg       rand.PCG
	random    *rand.Rand

	attributes, notes                table
	typ, name, mapName, group, state string
}

// Forever is the timeout that never passes.
const Forever time.Duration = math.MaxInt64

// More outcomes, of a Mind's blocking calls.
const (
	TimedOut    = abi.TimedOut
	Interrupted = abi.Interrupted // see Mind.InterruptIf
)

// Move walks to a point by the best path, and returns when the NPC stands. It has
// Failed if there is no path or a module refuses the move.
func (n *Mind) Move(to Point, timeout time.Duration) Outcome {
	if n.interrupted() {
		return Interrupted
	}
	n.intend(abi.OpWalk).F64(to.X).F64(to.Y).F64(to.Height)
	return n.walk(timeout)
}

// Follow walks after an entity until it is within a distance. It has Failed if
// the entity is gone, is on another map or cannot be reached.
func (n *Mind) Follow(who EntityID, within float64, timeout time.Duration) Outcome {
	if n.interrupted() {
		return Interrupted
	}
	n.intend(abi.OpFollow).U64(uint64(who)).F64(within)
	return n.walk(timeout)
}

func (n *Mind) walk(timeout time.Duration) Outcome {
	if o := n.await(abi.Moved, n.deadline(timeout)); o != Arrived {
		n.intend(abi.OpStand)
		return o
	}
	return n.outcome
}

// Face turns the NPC towards a point.
func (n *Mind) Face(p Point) {
	n.intend(abi.OpFace).F64(p.X).F64(p.Y)
	n.facing = n.at.AngleTo(p)
}

// Sleep waits, and reports false if it was interrupted.
func (n *Mind) Sleep(d time.Duration) bool {
	return !n.interrupted() && n.await(0, n.deadline(d)) == TimedOut
}

// Yield waits for the next tick, and so for fresh senses.
func (n *Mind) Yield() { n.suspend(0, n.deadline(0)) }

// Events is a set of things that can happen to an NPC.
type Events = abi.Events

// The events that a Mind can wait for.
const (
	Mailed  = abi.Mailed  // a letter has come
	Changed = abi.Changed // one of its attributes has changed
	Noticed = abi.Noticed // a player has come within its senses
)

// Wait returns which of the events have happened since it last told of them, and
// waits if none has. It returns 0 if it timed out or was interrupted.
func (n *Mind) Wait(events Events, timeout time.Duration) Events {
	if n.unheard&events == 0 && !n.interrupted() {
		n.await(events&news, n.deadline(timeout))
	}
	events &= n.unheard
	n.unheard &^= events
	return events
}

// Until waits for a condition, and reports false if it timed out or was interrupted.
// The condition is looked at now, after each event and at the timeout. It must not block.
func (n *Mind) Until(condition func() bool, timeout time.Duration) bool {
	for deadline, over := n.deadline(timeout), false; !condition(); over = n.events&abi.Due != 0 {
		if over || n.interrupted() {
			return false
		}
		n.suspend(news, deadline)
	}
	return true
}

// InterruptIf makes Move, Follow, Sleep, Wait, Until and Receive give up when a
// condition holds, at their start or after an event. The condition must not
// block. It lasts until the next InterruptIf or change of state, and nil is none.
func (n *Mind) InterruptIf(condition func() bool) { n.interrupt = condition }

// Send sends a message to the scene's modules, as a client would, and does not wait.
func (n *Mind) Send(id uint16, payload []byte) {
	n.intend(abi.OpAct).U16(id).Bytes(payload).Bool(false)
}

// Ask is Send that waits for the outcome: nil, or the reason of the refusal. While
// the message's module is being restarted it tries again, and then gives ErrTimeout.
func (n *Mind) Ask(id uint16, payload []byte, timeout time.Duration) error {
	for deadline := n.deadline(timeout); ; {
		n.intend(abi.OpAct).U16(id).Bytes(payload).Bool(true)
		switch n.suspend(abi.Answered, n.deadline(Forever)); {
		case n.refusal == "":
			return nil
		case !n.retry:
			return readVeto(n.refusal)
		case n.deadline(0) >= deadline:
			return ErrTimeout
		}
	}
}

// A Letter is a message in an NPC's mailbox.
type Letter struct {
	// From is the NPC that wrote it or, for Entity.Send, the subject of that transaction.
	From    EntityID
	ID      uint16
	Payload []byte
}

// HasMail reports whether a letter is waiting.
func (n *Mind) HasMail() bool { return len(n.letters) > 0 }

// Receive takes the oldest letter, and waits for one unless the timeout is 0.
func (n *Mind) Receive(timeout time.Duration) (Letter, bool) {
	if !n.HasMail() && (timeout <= 0 || !n.Until(n.HasMail, timeout)) {
		return Letter{}, false
	}
	l := n.letters[0]
	n.letters = slices.Delete(n.letters, 0, 1)
	return l, true
}

// Tell sends a letter to another NPC, if that is awake.
func (n *Mind) Tell(to EntityID, id uint16, payload []byte) {
	if to != 0 {
		n.intend(abi.OpTell).U64(uint64(to)).F64(0).U16(id).Bytes(payload)
	}
}

// TellGroup is Tell for the others of the NPC's group within a radius of at most 64 cells.
func (n *Mind) TellGroup(radius float64, id uint16, payload []byte) {
	n.intend(abi.OpTell).U64(0).F64(radius).U16(id).Bytes(payload)
}

// States are a state machine: each state's function returns the name of the next.
type States map[string]func(npc *Mind) (next string)

// Run runs a state machine until a state returns "". It resumes in the NPC's
// State if that is one of them, as after a swap, and otherwise starts in first.
func (n *Mind) Run(states States, first string) {
	next := n.state
	if states[next] == nil {
		next = first
	}
	for next != "" {
		state := states[next]
		if state == nil {
			panic(fmt.Sprintf("sdk: there is no state %q", next))
		}
		n.SetState(next)
		next = state(n)
	}
	n.SetState("")
}

// State is the name of what the NPC is doing. The engine keeps it, and shows it to operators.
func (n *Mind) State() string { return n.state }

// SetState names what the NPC is doing, and ends any InterruptIf.
func (n *Mind) SetState(name string) {
	if n.interrupt = nil; name != n.state {
		n.state = name
		n.intend(abi.OpState).Text(name)
	}
}

// Note reads what this or an earlier run has noted, or "".
func (n *Mind) Note(key string) string { return n.notes.get(key, "").Data }

// SetNote has the engine keep a text for as long as the NPC lives; "" deletes it.
// An NPC's notes take at most 4 KiB.
func (n *Mind) SetNote(key, text string) {
	var v abi.Value
	if text != "" {
		v = abi.StringValue(text)
	}
	n.notes.set([]byte(key), nil, v)
	n.intend(abi.OpNote).Text(key).Value(v)
}
