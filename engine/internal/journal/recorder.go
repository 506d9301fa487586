package journal

import (
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/hotbay-engine/hotbay/engine/internal/codec"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/plugins"
)

// An output takes a scene's recording. Its methods are called on the scene's goroutine and return at once.
type output interface {
	// code comes before each snapshot or tick that starts a copy of a WASM module.
	code(m *plugins.Module)
	snapshot(snap *scene.Snapshot)
	// tick takes over its argument. When it reports false, the recording is over.
	tick(coded []byte) bool
	Stop(reason string)
}

// A recorder is the scene.Journal of a live scene.
type recorder struct {
	parts world.Parts
	to    output
	// tick is the tick or step under way. steps and effects are those since the last tick.
	tick    tick[cbor.RawMessage]
	steps   []tick[cbor.RawMessage]
	effects uint64

	// scene takes the records of the call under way, which exchanges holds end to end, cut where each batch ends.
	scene     plugins.Exchanger
	exchanges []byte
	cuts      []int
}

func record(s *scene.Scene, snap *scene.Snapshot, to output) scene.Journal {
	r := &recorder{parts: s.Parts(), to: to}
	r.noteLineup(&snap.Lineup)
	to.snapshot(snap)
	return r
}

func (r *recorder) noteLineup(l *module.Lineup) {
	eachModule(l, func(m *module.Version) { r.noteCopy(m.Copy) })
}

func (r *recorder) noteCopy(c *module.Copy) {
	if c != nil && c.Repeatable {
		r.to.code(c.Module)
	}
}

func (r *recorder) Begin(live scene.Conditions) scene.Conditions {
	r.tick = tick[cbor.RawMessage]{Conditions: live}
	return live
}

func (r *recorder) Confirmed(live uint64) uint64 {
	r.tick.Confirmed = append(r.tick.Confirmed, live)
	return live
}

func (r *recorder) Lapsed(player uint64, live bool) bool {
	if live {
		r.tick.Lapsed = append(r.tick.Lapsed, player)
	}
	return live
}

func (r *recorder) Inbox(live []seat.Input) []seat.Input {
	for _, in := range live {
		switch o := in.Order.(type) {
		case *scene.Switch:
			r.noteLineup(&o.Lineup)
		case *scene.Replace:
			r.noteCopy(o.Copy)
		}
	}
	if len(live) > 0 {
		r.tick.Inbox = codec.Encode(live)
	}
	return live
}

func (r *recorder) Woken(live []uint64) []uint64 {
	r.tick.Woken = slices.Clone(live)
	return live
}

func (r *recorder) Queue(player uint64, last bool, live []seat.Input) []seat.Input {
	if len(live) > 0 {
		r.tick.Queues = append(r.tick.Queues, queue[cbor.RawMessage]{player, last, codec.Encode(live)})
	}
	return live
}

func (r *recorder) Late(live bool) bool { return r.tick.Late.note(live) }

func (r *recorder) Backlogged(live bool) bool { return r.tick.Backlogged.note(live) }

func (r *recorder) NewID(live uint64) uint64 {
	r.tick.IDs = append(r.tick.IDs, live)
	return live
}

func (r *recorder) Call(c scene.Call) error {
	r.scene, r.exchanges, r.cuts = c.Scene, r.exchanges[:0], r.cuts[:0]
	if !c.Repeatable {
		r.Effect(c.Question) // the recorded answer fits only this question
	}
	err := c.Run(r)
	if err == nil && c.Repeatable {
		return nil
	}
	call, all, start := recordedCall{Hash: c.Hash, Seed: c.Seed}, slices.Clone(r.exchanges), 0
	for _, end := range r.cuts {
		call.Exchanges = append(call.Exchanges, all[start:end])
		start = end
	}
	if err != nil {
		call.Fault = module.AsFault(err)
	}
	r.tick.Calls = append(r.tick.Calls, call)
	return err
}

// Exchange notes a module's records on their way to the scene.
func (r *recorder) Exchange(records []byte) ([]byte, error) {
	r.exchanges = append(r.exchanges, records...)
	r.cuts = append(r.cuts, len(r.exchanges))
	return r.scene.Exchange(records)
}

func (r *recorder) Effect(e txn.Effect) { r.effects = fold(r.effects, e) }

func (r *recorder) End(step bool) bool {
	if step {
		r.steps = append(r.steps, r.tick)
		return true
	}
	r.tick.Steps, r.tick.Digest = r.steps, digest{hash(r.parts), r.effects}
	r.steps, r.effects = nil, 0
	return r.to.tick(codec.Encode(&r.tick))
}

func (r *recorder) Close(reason string) { r.to.Stop(reason) }
