package scene

import (
	"github.com/cespare/xxhash/v2"

	"github.com/hotbay-engine/hotbay/plugins"
)

// A tape stands at every place where something reaches a scene that the scene's own
// state does not decide. A recorder notes the live value and gives it back; a Replay
// gives back the one that was noted.
type tape interface {
	begin(live conditions) conditions
	// confirmed is how far the store has got.
	confirmed(live uint64) uint64
	lapsed(p *Player, live bool) bool
	inbox(live []input) []input
	// woken lists the players who have input, and queue is what one of them has, last as they leave.
	woken(live []*Player) []*Player
	queue(p *Player, last bool, live []input) []input
	late(live bool) bool
	newID(live uint64, ok bool) (uint64, bool)
	// call stands in for callCopy. It is not given the message, which would then be on the heap in every scene.
	call(b *binding, asked output, seed uint64) error
	output(o output)
	end()
}

// A take is one tick in a journal.
type take struct {
	conditions
	// inbox and queues hold coded inputs, which had to be coded before they were obeyed.
	inbox, queues []byte
	// woken and lapsed hold players' IDs. In ids, 0 stands for none to be had.
	woken, lapsed, ids, confirmed []uint64
	// lateAt counts the looks at the clock up to the first that found the tick late, or is 0.
	lateAt uint64
	calls  []tapedCall
	digest
}

// A digest is the hash of the world after a tick, and that of all the tick's output.
type digest struct{ state, output uint64 }

// A tapedCall is one that cannot be repeated: into a process, or with a fault at its end.
type tapedCall struct {
	callKey
	exchanges [][]byte
	fault     *plugins.Fault
}

// A callKey tells the calls of one tick apart.
type callKey struct {
	hash string
	seed uint64
}

func (t *take) code(c *codec) {
	c.all(&t.unixNS, &t.utcOffset, &t.down, &t.thin, &t.inbox, &t.queues, &t.woken, &t.lapsed, &t.ids, &t.confirmed, &t.lateAt, &t.state, &t.output)
	codeList(c, &t.calls, func(call *tapedCall) {
		c.all(&call.hash, &call.seed, &call.exchanges)
		codeOptional(c, &call.fault, func(f *plugins.Fault) { c.all(&f.Kind, &f.Message, &f.Stack) })
	})
}

type outputKind uint8

const (
	outMessage outputKind = iota
	outRefusal
	outPost
	outErrand // id is its operation
	outCall   // into a process module, whose answer is on tape and fits only this question
)

// An output is something that leaves the scene.
type output struct {
	kind   outputKind
	player uint64
	// to is a post's receiver, or the module of an errand or a call.
	to      string
	id      uint16
	payload []byte
}

// fold adds the output to a hash of those before it.
func (o *output) fold(hash uint64) uint64 {
	return mix(mix(mix(mix(hash, uint64(o.kind)<<16|uint64(o.id)), o.player), xxhash.Sum64String(o.to)), xxhash.Sum64(o.payload))
}

// tapeErrands shows the tape what a committed transaction sends to other scenes.
func (s *Scene) tapeErrands() {
	for _, p := range s.tx.posts {
		s.tape.output(output{kind: outPost, to: string(p.To), id: p.Message, payload: p.Payload})
	}
	for _, e := range s.tx.errands {
		s.tape.output(output{kind: outErrand, player: e.From, to: e.Module, id: uint16(e.Op), payload: e.Fields})
	}
}

func callOutput(b *binding, m *message) output {
	return output{kind: outCall, player: m.subject.playerID(), to: b.name(), id: m.id, payload: m.payload}
}
