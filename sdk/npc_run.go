package sdk

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Behaviour drives one NPC, off the tick, in plain blocking code. It can be
// ended in any blocking call and started afresh, so what must last goes into the
// NPC's state, target and notes. If it returns, it starts again a second later.
//
// It must not start goroutines, recover panics or block by other means than its Mind.
type Behaviour func(npc *Mind)

// Behaviour offers a behaviour by name, for Spawn.Behaviour. The load is refused if another module offers the name.
func (m *Module) Behaviour(name string, b Behaviour) {
	m.provide(abi.Provision{Role: abi.RoleBehaviour, Name: name})
	all, _ := m.parts[abi.OpBegin].(*minds)
	if all == nil {
		all = &minds{m: m, behaviours: map[string]Behaviour{}, running: map[EntityID]*Mind{}}
		m.parts[abi.OpBegin] = all
		m.calls[abi.OpBegin], m.calls[abi.OpWake], m.calls[abi.OpForget] = all.think, all.think, all.think
	}
	all.behaviours[name] = b
}

// minds is one copy's coroutines.
type minds struct {
	m          *Module
	behaviours map[string]Behaviour
	running    map[EntityID]*Mind
}

const (
	// callTime is how long a process goes on taking turns in one call. WASM gets one turn a call.
	callTime = 20 * time.Millisecond
	// maxLetters is the size of a mailbox. Past it the oldest letter is lost, which the engine counts.
	maxLetters = 32
	// maxIntents is the scene's limit for a turn. Meeting it here tells where the loop is, and spares the copy's other NPCs.
	maxIntents = 256
)

func (all *minds) think(r *abi.Reader) {
	all.turn(r)
	if !r.Next() {
		return
	}
	for started := time.Now(); ; {
		if all.turn(r); time.Since(started) > callTime || !r.Next() {
			return
		}
	}
}

func (all *minds) turn(r *abi.Reader) {
	id, run := r.U64(), r.U32()
	out := all.m.out.Begin(abi.OpTurn).U64(id).U32(run)
	n := all.running[EntityID(id)]
	if n != nil && r.Op() != abi.OpWake {
		all.end(n)
		n = nil
	}
	if r.Op() == abi.OpBegin {
		n = all.begin(EntityID(id), r)
	}
	if n == nil {
		out.Begin(abi.OpEnded).U8(uint8(abi.Lost))
		return
	}
	n.sense(r)
	if _, waits := n.resume(); !waits {
		all.end(n)
	}
}

// ended unwinds a coroutine that is no longer wanted.
type ended struct{}

func (all *minds) end(n *Mind) {
	n.out = nil
	n.stop()
	delete(all.running, n.id)
}

func (all *minds) begin(id EntityID, r *abi.Reader) *Mind {
	name, out := r.Text(), &all.m.out
	n := &Mind{out: out, id: id, typ: r.Text(), name: r.Text(), mapName: r.Text(), group: r.Text(), home: readPoint(r)}
	n.pcg.Seed(r.U64(), uint64(id))
	n.random, n.state = rand.New(&n.pcg), r.Text()
	for range r.Count(5) {
		n.notes.set(r.Bytes(), nil, r.Value())
	}
	n.resume, n.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			switch p := recover(); {
			case n.out == nil:
			case p == nil:
				out.Begin(abi.OpEnded).U8(uint8(abi.Returned))
			default:
				out.Begin(abi.OpEnded).U8(uint8(abi.Crashed)).Text(fmt.Sprint(p)).Bytes(debug.Stack())
			}
		}()
		n.yield = yield
		all.behaviours[name](n)
	})
	all.running[id] = n
	return n
}

// sense reads a wake-up. The sightings are only copied, since most are never looked at.
func (n *Mind) sense(r *abi.Reader) {
	before := n.nowMS
	n.nowMS, n.events, n.at, n.facing = r.I64(), abi.Events(r.U8()), readPoint(r), r.F64()
	n.setBackMS += max(before-n.nowMS, 0)
	n.outcome, n.refusal, n.retry = Outcome(r.U8()), r.Text(), r.Bool()
	for range r.Count(9) {
		n.attributes.set(r.Bytes(), r.Bytes(), r.Value())
	}
	for range r.Count(14) {
		if len(n.letters) == maxLetters {
			n.letters = slices.Delete(n.letters, 0, 1)
		}
		n.letters = append(n.letters, Letter{EntityID(r.U64()), r.U16(), slices.Clone(r.Bytes())})
		n.events |= abi.Mailed // also if it was sent to an earlier run
	}
	n.unheard |= n.events & news
	n.target = EntityID(r.U64())
	n.sightings = append(n.sightings[:0], r.Rest()...)
	n.heights = n.heights[:0]
	if n.events&abi.OnMesh != 0 {
		n.senseHeights(r)
	}
}

// senseHeights reads on from the sightings.
func (n *Mind) senseHeights(r *abi.Reader) {
	targeted, count := r.Bool(), r.Count(sightingBytes)
	if targeted {
		count++
	}
	for i := range count {
		n.readSighting(r, i)
	}
	n.at.Height, n.home.Height = r.F64(), r.F64()
	for range count {
		n.heights = append(n.heights, r.F64())
	}
}

func (n *Mind) intend(op abi.Op) *abi.Writer {
	if n.out == nil {
		panic(ended{})
	}
	if op == abi.OpAwait {
		n.intents = 0
	} else if n.intents++; n.intents > maxIntents {
		panic(fmt.Sprintf("sdk: the NPC did more than %d things without waiting; look for a loop without end", maxIntents))
	}
	return n.out.Begin(op)
}

// deadline is when a timeout that starts now is over.
func (n *Mind) deadline(timeout time.Duration) int64 {
	return n.nowMS + n.setBackMS + max(timeout, 0).Milliseconds()
}

// suspend ends the turn, and returns at the next wake-up.
func (n *Mind) suspend(events abi.Events, deadline int64) {
	n.mayBlock()
	n.intend(abi.OpAwait).U8(uint8(events)).U32(uint32(min(max(deadline-n.deadline(0), 0), abi.NoTimeout))).
		U8(uint8(len(n.letters)))
	if !n.yield(struct{}{}) {
		panic(ended{})
	}
}

// news is the events that can make a condition true.
const news = abi.Mailed | abi.Changed | abi.Noticed

// await returns Arrived when one of the events has come, or else TimedOut or Interrupted.
func (n *Mind) await(events abi.Events, deadline int64) Outcome {
	wake := events
	if n.interrupt != nil {
		wake |= news
	}
	for {
		switch n.suspend(wake, deadline); {
		case n.events&events != 0:
			return Arrived
		case n.interrupted():
			return Interrupted
		case n.events&abi.Due != 0:
			return TimedOut
		}
	}
}

// mayBlock keeps an interrupt's condition from calling itself without end, or taking the event that its caller waits for.
func (n *Mind) mayBlock() {
	if n.asking {
		panic("sdk: an interrupt's condition must not wait; let it only look, and act when the call that it cut short has returned")
	}
}

func (n *Mind) interrupted() bool {
	if n.mayBlock(); n.interrupt == nil {
		return false
	}
	n.asking = true
	defer func() { n.asking = false }()
	return n.interrupt()
}

// A table is a few values by name, where a map would cost too much memory.
type table []field

type field struct {
	name, key string
	value     abi.Value
}

func (t table) get(name, key string) abi.Value {
	for i := range t {
		if t[i].name == name && t[i].key == key {
			return t[i].value
		}
	}
	return abi.Value{}
}

func (t table) keysOf(name string) map[string]abi.Value {
	entries := map[string]abi.Value{}
	for _, f := range t {
		if f.name == name && f.key != "" {
			entries[f.key] = f.value
		}
	}
	return entries
}

func (t *table) set(name, key []byte, v abi.Value) {
	i := slices.IndexFunc(*t, func(f field) bool { return f.name == string(name) && f.key == string(key) })
	switch {
	case i >= 0 && v.Kind == abi.None:
		*t = slices.Delete(*t, i, i+1)
	case i >= 0:
		(*t)[i].value = v
	case v.Kind != abi.None:
		*t = append(*t, field{string(name), string(key), v})
	}
}
