package scene

import (
	"context"
	"errors"
	"sync"

	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
)

// ErrClosed reports a scene that has finished.
var ErrClosed = errors.New("the scene has closed")

// inbox is how other goroutines reach the scene.
type inbox struct {
	mu     sync.Mutex
	closed bool
	// A step takes inputs, and leaves later to the tick. Once that holds an order which others must not overtake, the inbox is queued.
	inputs, later []seat.Input
	queued        bool
	// prompt is signalled when there is work for a step.
	prompt chan struct{}
	ready  []*resident // whose own queues hold something
	// notices is the weight of those among the inputs, and dropped counts those that had no room.
	notices, dropped int
	questions        []func()

	// The scene's goroutine works through these, swapped with the above.
	taken      []seat.Input
	takenReady []*resident
}

// put queues an order, which is never dropped, or a notice. It reports whether that will be taken.
func (b *inbox) put(o any) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return false
	}
	if n, ok := o.(*request.Notice); ok {
		if b.notices >= sceneBacklog+maxOutgoing {
			b.dropped++
			return false
		}
		b.notices += n.Weight()
	}
	switch o.(type) {
	case *request.Notice, *Deliver, *Message, *Answered:
		if !b.queued {
			b.inputs = append(b.inputs, seat.Input{Order: o})
			b.nudge()
			return true
		}
	case *Turns, *Tend:
	default:
		b.queued = true
	}
	b.later = append(b.later, seat.Input{Order: o})
	return true
}

// nudge asks for a step.
func (b *inbox) nudge() {
	select {
	case b.prompt <- struct{}{}:
	default:
	}
}

// take returns what a step or a tick is to obey, and how many notices were dropped.
func (b *inbox) take(step bool) (inputs []seat.Input, dropped int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	inputs, b.inputs = b.inputs, b.taken
	if !step {
		inputs = append(inputs, b.later...)
		b.later, b.queued = txn.Emptied(b.later), false
	}
	if !b.queued {
		b.notices = 0
	}
	dropped, b.dropped = b.dropped, 0
	return inputs, dropped
}

func (b *inbox) wake(r *resident) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ready = append(b.ready, r)
	b.nudge()
}

// closeIfEmpty ends the inbox unless something has just come.
func (b *inbox) closeIfEmpty() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	empty := len(b.inputs)+len(b.later) == 0
	b.closed = b.closed || empty
	return empty
}

// Notify queues a message for the scene's modules or clients.
func (s *Scene) Notify(n *request.Notice) { s.inbox.put(n) }

// Backlogged reports that so many notices wait for the scene that their senders should be refused.
func (s *Scene) Backlogged() bool {
	s.inbox.mu.Lock()
	defer s.inbox.mu.Unlock()
	return s.inbox.notices >= sceneBacklog
}

// order queues an order for the next tick, and reports whether it will be obeyed.
func (s *Scene) order(o order) bool { return s.inbox.put(o) }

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

// Answer, on the scene's goroutine, answers those who have asked about the scene. Tick ends with it.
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
	var dropped int
	b.taken, dropped = b.take(s.stepping)
	s.drop(dropped, "notices for the scene")
	if s.journal != nil {
		b.taken = s.journal.Inbox(b.taken)
	}
	for i := range b.taken {
		if _, notice := b.taken[i].Order.(*request.Notice); notice {
			s.retry() // what has waited came first
		}
		s.apply(s.residents.scene, &b.taken[i])
	}
	b.taken = txn.Emptied(b.taken)
}
