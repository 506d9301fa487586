package scene

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// ReplayOptions are what a replay needs beside its snapshot.
type ReplayOptions struct {
	Maps []*Terrain
	// Start starts a copy of a WASM module that the journal holds.
	Start func(hash, scene string, seed uint64) (plugins.Copy, error)
	// Patches run in place of the recorded modules of their names.
	Patches []*Patch
	// Restart names modules that get their start event in the first tick, as if they had just been swapped in.
	Restart []string
	Log     *slog.Logger
}

// A Replay runs a recorded scene again, a tick at a time, with nothing around it.
//
// With patches, its world may part from the recorded one. It then goes on with
// whatever of the recorded input still fits.
type Replay struct {
	s       *Scene
	options ReplayOptions
	patches patches
	drivers table[Driver]
	// taped holds the hashes of the versions that ran as processes.
	taped map[string]bool

	take take
	// taken is this tick's inbox. It starts with own, the orders that the replay gives itself.
	taken, own []input
	// queued holds players' input until their turns, and rest that which they left with.
	queued, rest map[uint64][]input
	calls        map[callKey]*tapedCall
	looks        uint64
	// invented counts the IDs that patches have needed beyond the recorded ones.
	invented uint64

	got     digest
	outputs []output
	faults  []ReplayedFault
	// onTape is how the latest call faulted when it was recorded, or nil.
	onTape *plugins.Fault
	err    error
}

// A ReplayedFault is a fault in a replay. It is Recorded if the same call had the same fault when it was recorded.
type ReplayedFault struct {
	Fault
	Recorded bool
}

// NewReplay restores a snapshot. Copies that it has started are the module host's to close.
func NewReplay(coded []byte, o ReplayOptions) (r *Replay, err error) {
	defer blameJournal(&err)
	r = &Replay{options: o, queued: map[uint64][]input{}, taped: map[string]bool{}}
	r.patches = newPatches(r)
	c := r.codec(coded)
	cfg := Config{Maps: o.Maps, Store: nobody{}, Realm: r, Log: o.Log}
	if c.config(&cfg); c.err == nil {
		r.s = New(cfg)
		r.s.tape = r
		snapshot{c, r.s}.scene()
		r.own = r.patches.firstOrders()
	}
	return r, c.done("the snapshot")
}

// blameJournal turns a panic into an error. A scene trusts its own state, and a made-up journal can give it one that is impossible.
func blameJournal(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it describes a scene that cannot be: %v", cause)
	}
}

// codec reads a copy, since the scene keeps some of its input and writes over some.
func (r *Replay) codec(coded []byte) *codec { return &codec{buf: slices.Clone(coded), reader: r} }

// Scene is the name of the recorded scene.
func (r *Replay) Scene() string { return r.s.cfg.Name }

// Tick is the scene's number for the latest tick, and Now its time.
func (r *Replay) Tick() uint64   { return r.s.tick }
func (r *Replay) Now() time.Time { return r.s.now }

// Hash is that of the world after the latest tick.
func (r *Replay) Hash() uint64 { return r.got.state }

// Faults are those of the latest tick.
func (r *Replay) Faults() []ReplayedFault { return r.faults }

// Step runs the next tick, and reports whether the world and the output came out as recorded.
func (r *Replay) Step(coded []byte) (same bool, err error) {
	defer blameJournal(&err)
	if err := r.load(coded); err != nil {
		return false, err
	}
	// The journal says when the scene has ended.
	r.s.life.finished, r.s.inbox.closed = false, false
	r.s.Step(time.Time{})
	return r.got == r.take.digest, r.err
}

func (r *Replay) load(coded []byte) error {
	r.take, r.got, r.looks, r.outputs, r.faults = take{}, digest{}, 0, emptied(r.outputs), nil
	c := r.codec(coded)
	r.take.code(c)
	if err := c.done("the tick"); err != nil {
		return err
	}
	r.calls = map[callKey]*tapedCall{}
	for i, call := range r.take.calls {
		r.calls[call.callKey] = &r.take.calls[i]
	}

	var inbox []input
	c = r.codec(r.take.inbox)
	c.inputs(&inbox)
	if err := c.done("the tick's inbox"); err != nil {
		return err
	}
	// A player whom a patch has kept from leaving cannot come back.
	r.taken, r.own = append(r.own, slices.DeleteFunc(inbox, func(in input) bool {
		o, arrives := in.order.(*admitOrder)
		return arrives && r.s.byPlayer[o.player.Player] != nil
	})...), nil

	r.rest = map[uint64][]input{}
	for c = r.codec(r.take.queues); len(c.buf) > 0; {
		var (
			player uint64
			last   bool
			inputs []input
		)
		c.all(&player, &last)
		if c.inputs(&inputs); last {
			r.rest[player] = inputs
		} else if len(r.queued[player]) < maxQueuedNotices {
			r.queued[player] = append(r.queued[player], inputs...)
		}
	}
	return c.done("the players' input")
}

func (r *Replay) startCopy(hash string, seed uint64, taped bool) (plugins.Copy, error) {
	if taped {
		r.taped[hash] = true
	}
	if p := r.patches.byHash[hash]; p != nil {
		return p.Start(r.Scene(), seed)
	} else if r.taped[hash] {
		return tapedCopy{}, nil
	}
	return r.options.Start(hash, r.Scene(), seed)
}

func (r *Replay) begin(conditions) conditions { return r.take.conditions }

func (r *Replay) confirmed(uint64) uint64 { return next(&r.take.confirmed, r.s.gate.committed) }

func next(list *[]uint64, otherwise uint64) uint64 {
	if len(*list) == 0 {
		return otherwise
	}
	first := (*list)[0]
	*list = (*list)[1:]
	return first
}

func (r *Replay) lapsed(p *Player, _ bool) bool { return slices.Contains(r.take.lapsed, p.Player) }

func (r *Replay) inbox([]input) []input { return r.taken }

func (r *Replay) woken(live []*Player) []*Player {
	players := live[:0]
	for _, id := range r.take.woken {
		if e := r.s.byPlayer[id]; e != nil {
			players = append(players, e.player)
		}
	}
	return players
}

func (r *Replay) queue(p *Player, last bool, _ []input) []input {
	if last {
		return r.rest[p.Player]
	}
	inputs := r.queued[p.Player]
	delete(r.queued, p.Player)
	return inputs
}

func (r *Replay) late(bool) bool {
	r.looks++
	return r.take.lateAt != 0 && r.looks >= r.take.lateAt
}

func (r *Replay) newID(uint64, bool) (uint64, bool) {
	const firstInvented = 1 << 52
	if len(r.take.ids) == 0 {
		r.invented++
	}
	id := next(&r.take.ids, firstInvented+r.invented)
	return id, id != 0
}

func (r *Replay) call(b *binding, asked output, seed uint64) error {
	call, patch := r.calls[callKey{b.Hash, seed}], r.patches.byHash[b.Hash]
	if r.onTape = nil; call != nil {
		r.onTape = call.fault
	}
	if patch != nil {
		patch.Calls++
	}
	if r.taped[b.Hash] {
		r.output(asked)
	}
	if call == nil || patch != nil {
		return r.s.callCopy(b, (*exchanger)(r.s))
	}
	for _, records := range call.exchanges {
		if _, err := (*exchanger)(r.s).Exchange(records); err != nil && call.fault == nil {
			return err
		}
	}
	if call.fault == nil {
		return nil
	}
	return call.fault
}

func (r *Replay) output(o output) {
	o.payload = slices.Clone(o.payload)
	r.got.output, r.outputs = o.fold(r.got.output), append(r.outputs, o)
}

func (r *Replay) end() {
	r.got.state = r.s.hash()
	// Input is left over only where a patch has held a player up.
	for _, e := range r.s.players {
		if r.queued[e.player.Player] != nil {
			r.s.stall(e)
		}
	}
	for id := range r.queued {
		if r.s.byPlayer[id] == nil {
			delete(r.queued, id)
		}
	}
}

// NextID implements Realm. The tape has the IDs.
func (r *Replay) NextID() (uint64, bool) { return 0, false }

// Carry implements Realm.
func (r *Replay) Carry(*Scene, Errand) {}

// Fault implements Realm. A recorded fault's replacement is in the journal, and any other gets one at once.
func (r *Replay) Fault(_ *Scene, f Fault) {
	r.faults = append(r.faults, ReplayedFault{f, r.onTape != nil && r.onTape.Kind == f.Kind && r.onTape.Message == f.Fault.Message})
	if f.Copy.Close(); r.onTape != nil {
		return
	}
	if c, err := r.startCopy(f.Hash, r.s.tick, false); err != nil {
		r.err = err
	} else {
		r.own = append(r.own, input{kind: inControl, order: &replaceOrder{f.Hash, c, c.Close}})
	}
}

// nobody stands for all that is around a replayed scene: its store, sessions, workers and lenders.
type nobody struct{}

func (nobody) Commit(Batch, func())             {}
func (nobody) Down() error                      { return nil }
func (nobody) Send(Output)                      {}
func (nobody) Address() string                  { return "" }
func (nobody) Think([]byte)                     {}
func (nobody) Record(Lent) Row                  { return Row{} }
func (nobody) Saved()                           {}
func (nobody) Failed(error, bool)               {}
func (nobody) Gone()                            {}
func (nobody) Close(protocol.CloseCode, string) {}

// A tapedCopy stands for a process. It does nothing in a call that the journal does not have.
type tapedCopy struct{}

func (tapedCopy) Call(time.Time, []byte, plugins.Exchanger) error { return nil }
func (tapedCopy) Usage() plugins.Usage                            { return plugins.Usage{} }
func (tapedCopy) Close()                                          {}
