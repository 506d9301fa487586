package scene

import (
	"context"
	"errors"
	"slices"

	"github.com/hotbay-engine/hotbay/plugins"
)

// ErrSwapped reports that a scene's modules changed while fresh copies were being started for it.
var ErrSwapped = errors.New("the scene's modules have just changed")

// A Journal takes a scene's recording. Its methods are called on the scene's goroutine and return at once.
type Journal interface {
	// Code comes before each snapshot or tick that starts a copy of a WASM module.
	Code(m *plugins.Module)
	// Snapshot comes once, before the ticks, and takes over its argument.
	Snapshot(snapshot []byte)
	// Tick does not keep its argument. When it reports false, the recording is over.
	Tick(take []byte) bool
	SceneClosed()
}

// A Seeded is a copy that says how it was started.
type Seeded struct {
	plugins.Copy
	Module *plugins.Module
	Seed   uint64
}

// repeatable returns nil unless a replay can start the same copy and get the same answers from it.
func repeatable(c plugins.Copy) *Seeded {
	if seeded, ok := c.(*Seeded); ok && seeded.Module.Runtime == plugins.WASM {
		return seeded
	}
	return nil
}

// Record starts a journal after the next tick, in place of any earlier one. What a WASM copy has in
// its memory decides the order of its maps and the fuel that it burns, so each gives way to one of fresh,
// which holds copies that have had no call. Record returns the copies that the caller must close.
func (s *Scene) Record(j Journal, fresh []*Seeded) (spare []plugins.Copy, err error) {
	for _, c := range fresh {
		spare = append(spare, c)
	}
	refused, err := ask(context.Background(), s, func() error {
		if s.life.finished {
			return ErrClosed
		}
		successors := map[*binding]int{}
		for _, b := range s.modules.all {
			if repeatable(b.Copy) != nil {
				if successors[b] = slices.IndexFunc(fresh, func(c *Seeded) bool { return c.Module.Hash == b.Hash }); successors[b] < 0 {
					return ErrSwapped
				}
			}
		}
		for b, i := range successors {
			b.fuel += b.Copy.Usage().Fuel
			b.Copy, spare[i] = spare[i], b.Copy
		}
		r := &recorder{s: s, journal: j}
		c := r.codec(make([]byte, 0, s.snapshotBytes()))
		s.forgetHistory()
		s.calendar = newCalendar(s.now.In(s.cfg.World.TimeZone))
		c.config(&s.cfg)
		snapshot{c, s}.scene()
		if c.err == nil {
			j.Snapshot(c.buf)
			s.tape = r
		}
		return c.err
	})
	return spare, errors.Join(err, refused)
}

// snapshotBytes is about the most that a snapshot takes, which saves growing its buffer on the tick.
func (s *Scene) snapshotBytes() int {
	n := s.root.state.bytes
	for _, e := range s.entities {
		n += 256 + e.state.bytes
	}
	return n
}

// A recorder is the tape of a live scene.
type recorder struct {
	s       *Scene
	journal Journal
	drivers table[Driver]

	take  take
	looks uint64
	// exchanges holds the records of the call under way, end to end, and cuts where each batch ends.
	exchanges []byte
	cuts      []int
	coded     []byte
}

func (r *recorder) codec(buf []byte) *codec { return &codec{buf: buf, writer: r} }

func (r *recorder) begin(live conditions) conditions {
	t := &r.take
	*t = take{conditions: live, inbox: t.inbox[:0], queues: t.queues[:0], woken: t.woken[:0], confirmed: t.confirmed[:0]}
	r.looks = 0
	return live
}

func (r *recorder) confirmed(live uint64) uint64 {
	r.take.confirmed = append(r.take.confirmed, live)
	return live
}

func (r *recorder) lapsed(p *Player, live bool) bool {
	if live {
		r.take.lapsed = append(r.take.lapsed, p.Player)
	}
	return live
}

func (r *recorder) inbox(live []input) []input {
	c := r.codec(r.take.inbox)
	c.inputs(&live)
	r.take.inbox = c.buf
	return live
}

func (r *recorder) woken(live []*Player) []*Player {
	for _, p := range live {
		if r.s.entityOf(p) != nil {
			r.take.woken = append(r.take.woken, p.Player)
		}
	}
	return live
}

func (r *recorder) queue(p *Player, last bool, live []input) []input {
	if len(live) > 0 {
		c := r.codec(r.take.queues)
		c.all(&p.Player, &last)
		c.inputs(&live)
		r.take.queues = c.buf
	}
	return live
}

func (r *recorder) late(live bool) bool {
	if r.looks++; live && r.take.lateAt == 0 {
		r.take.lateAt = r.looks
	}
	return live
}

func (r *recorder) newID(live uint64, ok bool) (uint64, bool) {
	if !ok {
		live = 0
	}
	r.take.ids = append(r.take.ids, live)
	return live, ok
}

func (r *recorder) call(b *binding, asked output, seed uint64) error {
	r.exchanges, r.cuts = r.exchanges[:0], r.cuts[:0]
	taped := repeatable(b.Copy) == nil
	if taped {
		r.output(asked)
	}
	err := r.s.callCopy(b, r)
	if err == nil && !taped {
		return nil
	}
	call, all, start := tapedCall{callKey: callKey{b.Hash, seed}}, slices.Clone(r.exchanges), 0
	for _, end := range r.cuts {
		call.exchanges, start = append(call.exchanges, all[start:end]), end
	}
	if err != nil {
		call.fault = asFault(err)
	}
	r.take.calls = append(r.take.calls, call)
	return err
}

// Exchange notes a module's records on their way to the scene.
func (r *recorder) Exchange(records []byte) ([]byte, error) {
	r.exchanges = append(r.exchanges, records...)
	r.cuts = append(r.cuts, len(r.exchanges))
	return (*exchanger)(r.s).Exchange(records)
}

func (r *recorder) output(o output) { r.take.output = o.fold(r.take.output) }

func (r *recorder) end() {
	r.take.state = r.s.hash()
	c := r.codec(r.coded[:0])
	r.take.code(c)
	if r.coded = c.buf; !r.journal.Tick(r.coded) {
		r.stop()
	}
}

func (r *recorder) stop() {
	r.s.tape, r.s.root.state.summed = nil, false
	for _, e := range r.s.entities {
		e.state.summed = false
	}
}
