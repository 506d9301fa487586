package seat

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	// maxOutboxBytes is the most of one player's output that may be waiting to leave the scene.
	maxOutboxBytes = 8 << 20
	// maxLatest is how many latest-wins messages may wait. Further ones are dropped.
	maxLatest = 512
)

// An Outbox holds one player's numbered frames, in order, until what they tell of is saved.
type Outbox struct {
	link  Link
	ready []byte
	held  []heldFrames
	// waiting holds the frames that held describes, end to end.
	waiting []byte
	full    bool
	latest  []heldLatest
	frames  []byte // scratch
}

type heldLatest struct {
	protocol.Latest
	wait uint64
}

type heldFrames struct {
	wait  uint64
	bytes int
}

// Link is the player's session. Any goroutine may ask.
func (o *Outbox) Link() Link { return o.link }

// Held reports that frames wait for a commit.
func (o *Outbox) Held() bool { return len(o.held) > 0 }

// Push queues whole frames that wait for a batch. Once the outbox has passed its limit,
// it takes nothing more and reports false, and the session must end.
func (o *Outbox) Push(g *saved.Gate, frames []byte, wait uint64) bool {
	o.full = o.full || len(o.ready)+len(o.waiting) > maxOutboxBytes
	switch last := len(o.held) - 1; {
	case o.full:
		return false
	case last < 0 && wait <= g.Committed():
		o.ready = append(o.ready, frames...)
		return true
	case last >= 0 && o.held[last].wait == wait:
		o.held[last].bytes += len(frames)
	default:
		o.held = append(o.held, heldFrames{wait, len(frames)})
	}
	o.waiting = append(o.waiting, frames...)
	return true
}

// PushLatest queues a latest-wins message, whose payload must never change, in the place of one that it outdates.
func (o *Outbox) PushLatest(g *saved.Gate, m protocol.Latest, wait uint64) {
	// One that can leave sooner stays, or messages that keep reading unsaved values would starve each other.
	o.latest = slices.DeleteFunc(o.latest, func(old heldLatest) bool {
		return old.ID == m.ID && old.Entity == m.Entity && max(old.wait, g.Committed()) >= wait
	})
	if len(o.latest) < maxLatest {
		o.latest = append(o.latest, heldLatest{m, wait})
	}
}

// Rebase makes the held frames wait in another scene, as Gate.Rebase does.
func (o *Outbox) Rebase(g *saved.Gate, committed uint64) {
	o.latest = nil
	for i := range o.held {
		o.held[i].wait = g.Rebase(o.held[i].wait, committed)
	}
}

// Flush sends the player a view, if out has one, and the frames that no longer wait.
func (o *Outbox) Flush(g *saved.Gate, out Output) {
	if o.Held() {
		o.release(g)
	}
	out.Frames = o.ready
	if len(o.latest) > 0 {
		out.Latest = o.releaseLatest(g)
	}
	if len(out.Frames)+len(out.View)+len(out.Latest) > 0 {
		o.link.Send(out)
		o.ready = recycled(o.ready)
	}
}

func (o *Outbox) release(g *saved.Gate) {
	held, waiting, rest := o.held[:0], o.waiting[:0], o.waiting
	for _, h := range o.held {
		if g.Passes(h.wait, len(held) > 0) {
			o.ready = append(o.ready, rest[:h.bytes]...)
		} else {
			held, waiting = append(held, h), append(waiting, rest[:h.bytes]...)
		}
		rest = rest[h.bytes:]
	}
	o.held, o.waiting = held, waiting
	if len(held) == 0 {
		o.waiting = recycled(waiting)
	}
}

func (o *Outbox) releaseLatest(g *saved.Gate) []byte {
	o.frames = recycled(o.frames)
	o.latest = slices.DeleteFunc(o.latest, func(h heldLatest) bool {
		safe := h.wait <= g.Committed()
		if safe {
			o.frames = protocol.AppendLatest(o.frames, h.Latest)
		}
		return safe
	})
	return o.frames
}

// FlushAll sends every frame, for a caller who knows that all which they wait for is saved.
func (o *Outbox) FlushAll() {
	if frames := append(o.ready, o.waiting...); len(frames) > 0 {
		o.link.Send(Output{Frames: frames})
	}
	o.ready, o.held, o.waiting = nil, nil, nil
}
