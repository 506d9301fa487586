package scene

import (
	"context"
	"errors"
	"sync"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// ErrClosed reports a scene that has finished.
var ErrClosed = errors.New("the scene has closed")

type inputKind uint8

const (
	inFrame   inputKind = iota // a client's numbered frame
	inNotice                   // a message for modules
	inForward                  // a message for clients
	inReply                    // a service's answer
	inControl                  // the realm's own business, which is never dropped
)

// An input is one thing that can change a scene.
type input struct {
	kind    inputKind
	frame   protocol.FrameType
	number  uint64 // of a frame, or the entity that owns a reply
	payload []byte
	notice  *Notice
	order   order
}

// An order is the realm's own business with a scene or a player. It is data, so that a journal can hold it.
type order interface {
	// obey runs on the scene's goroutine, for the player whose queue held the order, or for the scene's root.
	obey(s *Scene, e *entity)
	code(c *codec)
}

// A Notice is a message from elsewhere in the realm.
type Notice struct {
	ID        uint16
	Payload   []byte
	FromScene string
	// From is the player that the sender's transaction was about, and Cause the one whose action led to it.
	From, Cause uint64
	// Module is who gets a reply.
	Module string
}

// inbox is how other goroutines reach the scene.
type inbox struct {
	mu        sync.Mutex
	closed    bool
	inputs    []input
	ready     []*Player // whose own queues hold something
	dropped   uint64
	questions []func()

	// The scene's goroutine works through these, swapped with the above.
	taken      []input
	takenReady []*Player
}

func (b *inbox) put(in input) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return false
	}
	if in.kind != inControl && in.kind != inReply && len(b.inputs) >= maxInbox {
		b.dropped++
		return false
	}
	b.inputs = append(b.inputs, in)
	return true
}

func (b *inbox) wake(p *Player) {
	b.mu.Lock()
	b.ready = append(b.ready, p)
	b.mu.Unlock()
}

// closeIfEmpty ends the inbox unless something has just come.
func (b *inbox) closeIfEmpty() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = len(b.inputs) == 0
	return b.closed
}

// Notify queues a message for the scene's modules.
func (s *Scene) Notify(n *Notice) { s.inbox.put(input{kind: inNotice, notice: n}) }

// Forward queues a message for the clients of the scene.
func (s *Scene) Forward(n *Notice) { s.inbox.put(input{kind: inForward, notice: n}) }

// Reply queues an EventReply for n.Module, owned by an entity or by the scene.
func (s *Scene) Reply(owner uint64, n *Notice) {
	s.inbox.put(input{kind: inReply, number: owner, notice: n})
}

// control queues an order for the next tick, and reports whether it will be obeyed.
func (s *Scene) control(o order) bool { return s.inbox.put(input{kind: inControl, order: o}) }

// ask runs f, which changes nothing in the world, after the next tick, and waits for its result.
func ask[T any](ctx context.Context, s *Scene, f func() T) (result T, err error) {
	b, done := &s.inbox, make(chan T, 1)
	b.mu.Lock()
	closed := b.closed
	if !closed {
		b.questions = append(b.questions, func() { done <- f() })
	}
	b.mu.Unlock()
	if closed {
		return result, ErrClosed
	}
	select {
	case result = <-done:
		return result, nil
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

// Answer, on the scene's goroutine, answers those who have asked about the scene. Step ends with it.
func (s *Scene) Answer() {
	b := &s.inbox
	b.mu.Lock()
	questions := b.questions
	b.questions = nil
	b.mu.Unlock()
	for _, answer := range questions {
		answer()
	}
}

func (s *Scene) takeInbox() {
	b := &s.inbox
	b.mu.Lock()
	b.taken, b.inputs = b.inputs, b.taken
	s.stats.Dropped += b.dropped
	b.dropped = 0
	b.mu.Unlock()
	if s.tape != nil {
		b.taken = s.tape.inbox(b.taken)
	}
	for i := range b.taken {
		in := &b.taken[i]
		if in.kind != inControl {
			s.retry() // what has waited came first
		}
		if e := s.find(in.number); e != nil {
			s.apply(e, in)
		}
	}
	b.taken = emptied(b.taken)
}

// takePlayers gives each player with input a turn, first those who missed the last tick's.
func (s *Scene) takePlayers() {
	b := &s.inbox
	b.mu.Lock()
	b.takenReady, b.ready = b.ready, b.takenReady
	b.mu.Unlock()
	if s.tape != nil {
		b.takenReady = s.tape.woken(b.takenReady)
	}
	for _, p := range b.takenReady {
		if e := s.entityOf(p); e != nil {
			s.stall(e)
		}
	}
	b.takenReady = emptied(b.takenReady)

	n := 0
	for turns := len(s.stalled); n < turns && (n == 0 || !s.late()); n++ {
		e := s.stalled[n]
		if e.stalled = false; !e.gone && !s.takeTurn(e) {
			s.stall(e)
		}
	}
	s.stalled = dropFirst(s.stalled, n)
}

// entityOf finds a player who is here. A later login of theirs is another Player.
func (s *Scene) entityOf(p *Player) *entity {
	if e := s.byPlayer[p.Player]; e != nil && e.player == p {
		return e
	}
	return nil
}

func (s *Scene) stall(e *entity) {
	if !e.stalled {
		e.stalled = true
		s.stalled = append(s.stalled, e)
	}
}

// takeTurn applies what a player has queued, and reports whether it got through all of it.
func (s *Scene) takeTurn(e *entity) bool {
	p := e.player
	leftOver := p.next < len(p.work.inputs)
	if !leftOver {
		if p.refill(); s.tape != nil {
			p.work.inputs = s.tape.queue(p, false, p.work.inputs)
		}
	}
	for n := 1; p.next < len(p.work.inputs); n++ {
		if e.leaving != nil || n%16 == 0 && s.late() {
			return false
		}
		in := &p.work.inputs[p.next]
		if p.next++; !s.apply(e, in) {
			p.next--
			return false
		}
		if e.gone {
			return true
		}
	}
	return !leftOver || s.takeTurn(e)
}

// apply obeys one input for a player or for the scene. It reports false if the
// input must be offered again, ahead of those behind it.
func (s *Scene) apply(e *entity, in *input) bool {
	switch in.kind {
	case inFrame:
		if !s.takeFrame(e, in) {
			return false
		}
	case inNotice:
		if !s.takeNotice(e, in.notice) {
			return false
		}
	case inForward:
		m := send{route: abi.ToEntity, entity: e, id: in.notice.ID, payload: in.notice.Payload}
		if e == s.root {
			m.route = abi.ToScenePlayers
		}
		s.emit(&m, 0)
	case inReply:
		s.raise(event{id: abi.EventReply, entity: e, payload: in.notice.Payload, module: in.notice.Module, cause: in.notice.Cause})
	case inControl:
		in.order.obey(s, e)
	}
	s.settle()
	return true
}
