package journal

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/codec"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// replayOptions are what a replayer needs beside its snapshot.
type replayOptions struct {
	maps   []*space.Terrain
	pieces [][]byte
	// start starts a copy of a WASM module that the journal holds.
	start func(hash, scene string, seed uint64) (plugins.Copy, error)
	// patches run in place of the recorded modules of their names.
	patches []*patch
	// restart names modules that get their start event in the first tick, as if they had just been swapped in.
	restart []string
	log     *slog.Logger
}

// A replayer runs a recorded scene again, a tick at a time. It is that scene's Journal.
//
// With patches, its world may part from the recorded one. It then goes on with
// whatever of the recorded input still fits.
type replayer struct {
	replayOptions
	scene *scene.Scene
	name  string
	// number is the scene's for the latest tick.
	number uint64
	patched

	tick tick[[]seat.Input]
	// own holds the orders that the replay gives itself, ahead of the next tick's inbox.
	own []seat.Input
	// queued holds players' input until their turns, and last that which they left with.
	queued, last map[uint64][]seat.Input
	calls        map[callKey]*recordedCall
	// invented counts the IDs that patches have needed beyond the recorded ones.
	invented uint64

	// These are the latest tick's.
	got     digest
	effects []txn.Effect
	faults  []replayedFault
	// recordedFault is how the latest call faulted when it was recorded, or nil.
	recordedFault *plugins.Fault
	err           error
}

type callKey struct {
	hash string
	seed uint64
}

// A replayedFault is recorded if the same call had the same fault on the server.
type replayedFault struct {
	module.Fault
	recorded bool
}

// newReplayer restores a snapshot. Copies that it has started are the module host's to close.
func newReplayer(coded []byte, o replayOptions) (r *replayer, err error) {
	defer blameJournal(&err)
	snap, err := putTogether(o.pieces, coded)
	if err != nil {
		return nil, fmt.Errorf("the snapshot cannot be used: %w", err)
	}
	cfg := &snap.Config
	r = &replayer{replayOptions: o, name: cfg.Name, number: snap.Tick, queued: map[uint64][]seat.Input{}}
	r.byHash = map[string]*patch{}
	cfg.Maps, cfg.Store, cfg.Realm, cfg.Log = o.maps, scene.Nowhere{}, replayedRealm{replayer: r}, o.log
	cfg.World.TimeZone = time.FixedZone(snap.TimeZone, 0) // each tick brings its offset
	r.startLineup(&snap.Lineup)
	for _, resident := range snap.Residents {
		if resident.Admit != nil {
			r.complete(resident.Admit.Pending)
		}
	}
	if len(o.patches)+len(o.restart) > 0 {
		r.own = []seat.Input{{Order: r.reload(&snap.Lineup)}}
	}
	if r.err == nil {
		r.scene, r.err = scene.Replay(snap, r)
	}
	return r, r.err
}

// blameJournal turns a panic into an error. A scene trusts its own state, and a made-up journal can give it one that is impossible.
func blameJournal(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it describes a scene that cannot be: %v", cause)
	}
}

func (r *replayer) now() time.Time { return time.Unix(0, r.tick.UnixNS) }

// step runs the next tick with its steps, and reports whether the world and the effects came out as recorded.
func (r *replayer) step(coded []byte) (same bool, err error) {
	defer blameJournal(&err)
	var next tick[[]seat.Input]
	if err := codec.Decode(coded, &next); err != nil {
		return false, fmt.Errorf("the tick cannot be used: %w", err)
	}
	r.got, r.effects, r.faults = digest{}, r.effects[:0], nil
	r.number++
	for _, step := range next.Steps {
		r.play(step, r.scene.Step)
	}
	r.play(next, r.scene.Tick)
	return r.got == next.Digest, r.err
}

func (r *replayer) play(recorded tick[[]seat.Input], run func(time.Time)) {
	r.tick = recorded
	r.load()
	if r.err == nil {
		run(time.Time{})
	}
}

// maxQueued bounds the input that is kept for a player whom a patch holds up.
const maxQueued = 4096

func (r *replayer) load() {
	t := &r.tick
	r.calls, r.last = map[callKey]*recordedCall{}, map[uint64][]seat.Input{}
	for i, call := range t.Calls {
		r.calls[callKey{call.Hash, call.Seed}] = &t.Calls[i]
	}
	// A player whom a patch has kept from leaving cannot come back.
	t.Inbox = slices.DeleteFunc(r.complete(t.Inbox), func(in seat.Input) bool {
		o, arrives := in.Order.(*scene.Admit)
		return arrives && r.scene.Slot(o.Identity.Player) != entity.Nobody
	})
	t.Inbox, r.own = append(r.own, t.Inbox...), nil
	// Input is left over only where a patch has held a player up.
	t.Woken = append(t.Woken, slices.Sorted(maps.Keys(r.queued))...)
	for _, q := range t.Queues {
		if q.Last {
			r.last[q.Player] = r.complete(q.Inputs)
		} else if len(r.queued[q.Player]) < maxQueued {
			r.queued[q.Player] = append(r.queued[q.Player], r.complete(q.Inputs)...)
		}
	}
}

// complete makes decoded orders fit for a scene: it points to them, and starts their copies.
func (r *replayer) complete(inputs []seat.Input) []seat.Input {
	for _, in := range codec.Point(inputs) {
		switch o := in.Order.(type) {
		case *scene.Admit:
			r.complete(o.Pending)
		case *scene.Replace:
			r.startCopy(o.Hash, o.Copy)
			o.Unused = func() { o.Copy.Close() }
		case *scene.Switch:
			r.startLineup(&o.Lineup)
			o.Done = func(result scene.Switched) { result.Retired.Close() }
		}
	}
	return inputs
}

func (r *replayer) startLineup(l *module.Lineup) {
	r.applyPatches(l)
	eachModule(l, func(m *module.Version) {
		if m.Manifest.Schema > abi.MaxSchema {
			r.err = errDamaged
		} else if m.Copy != nil {
			r.startCopy(m.Hash, m.Copy)
		}
	})
}

func (r *replayer) startCopy(hash string, c *module.Copy) {
	var err error
	switch p := r.byHash[hash]; {
	case p != nil:
		c.Copy, err = p.start(r.name, c.Seed)
	case c.Repeatable:
		c.Copy, err = r.start(hash, r.name, c.Seed)
	default:
		c.Copy = absentProcess{}
	}
	r.err = cmp.Or(r.err, err)
}

// An absentProcess does nothing in a call that the journal does not have.
type absentProcess struct{}

func (absentProcess) Call(time.Time, []byte, plugins.Exchanger) error { return nil }
func (absentProcess) Usage() plugins.Usage                            { return plugins.Usage{} }
func (absentProcess) Close()                                          {}

func (r *replayer) Begin(scene.Conditions) scene.Conditions { return r.tick.Conditions }
func (r *replayer) Lapsed(player uint64, _ bool) bool       { return slices.Contains(r.tick.Lapsed, player) }
func (r *replayer) Inbox([]seat.Input) []seat.Input         { return r.tick.Inbox }
func (r *replayer) Woken([]uint64) []uint64                 { return r.tick.Woken }
func (r *replayer) Late(bool) bool                          { return r.tick.Late.next() }
func (r *replayer) Backlogged(bool) bool                    { return r.tick.Backlogged.next() }
func (r *replayer) Confirmed(live uint64) uint64            { return next(&r.tick.Confirmed, live) }
func (r *replayer) Close(string)                            {}

func next(list *[]uint64, otherwise uint64) uint64 {
	if len(*list) == 0 {
		return otherwise
	}
	first := (*list)[0]
	*list = (*list)[1:]
	return first
}

func (r *replayer) Queue(player uint64, last bool, _ []seat.Input) []seat.Input {
	if last {
		return r.last[player]
	}
	defer delete(r.queued, player)
	return r.queued[player]
}

func (r *replayer) NewID(uint64) uint64 {
	const firstInvented = 1 << 52
	if len(r.tick.IDs) == 0 {
		r.invented++
	}
	return next(&r.tick.IDs, firstInvented+r.invented)
}

func (r *replayer) Call(c scene.Call) error {
	call, patch := r.calls[callKey{c.Hash, c.Seed}], r.byHash[c.Hash]
	r.recordedFault = nil
	if call != nil {
		r.recordedFault = call.Fault
	}
	if patch != nil {
		patch.calls++
	}
	if !c.Repeatable {
		r.Effect(c.Question)
	}
	if call == nil || patch != nil {
		return c.Run(c.Scene)
	}
	for _, records := range call.Exchanges {
		if _, err := c.Scene.Exchange(records); err != nil && call.Fault == nil {
			return err
		}
	}
	if call.Fault == nil {
		return nil
	}
	return call.Fault
}

func (r *replayer) Effect(e txn.Effect) {
	e.Payload = slices.Clone(e.Payload)
	r.got.Effects = fold(r.got.Effects, e)
	r.effects = append(r.effects, e)
}

func (r *replayer) End(step bool) bool {
	if !step {
		r.got.State = hash(r.scene.Parts())
	}
	maps.DeleteFunc(r.queued, func(player uint64, _ []seat.Input) bool { return r.scene.Slot(player) == entity.Nobody })
	return true
}

// A replayedRealm is what lies around a replayed scene. The journal has its answers.
type replayedRealm struct {
	scene.Nowhere
	replayer *replayer
}

func (replayedRealm) NextID() (uint64, bool) { return 0, false }

// Fault gives the module a new copy at once, unless the fault was recorded, and so its replacement too.
func (realm replayedRealm) Fault(f module.Fault) {
	r := realm.replayer
	was := r.recordedFault
	r.faults = append(r.faults, replayedFault{f, was != nil && was.Kind == f.Kind && was.Message == f.Fault.Message})
	f.Copy.Close()
	if was == nil {
		c := &module.Copy{Repeatable: f.Copy.Repeatable, Seed: r.number}
		r.startCopy(f.Hash, c)
		r.own = append(r.own, seat.Input{Order: &scene.Replace{Hash: f.Hash, Copy: c, Unused: func() { c.Close() }}})
	}
}
