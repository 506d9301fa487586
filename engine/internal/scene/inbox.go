package scene

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// ErrClosed reports a scene that has finished.
var ErrClosed = errors.New("the scene has closed")

// inbox is how other goroutines reach the scene.
type inbox struct {
	mu     sync.Mutex
	closed bool
	inputs []seat.Input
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
	b.inputs = append(b.inputs, seat.Input{Order: o})
	return true
}

func (b *inbox) wake(r *resident) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ready = append(b.ready, r)
}

// closeIfEmpty ends the inbox unless something has just come.
func (b *inbox) closeIfEmpty() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = len(b.inputs) == 0
	return b.closed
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
	dropped := b.dropped
	b.notices, b.dropped = 0, 0
	b.mu.Unlock()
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

// takePlayers gives each player with input a turn, first those who missed the last tick's.
func (s *Scene) takePlayers() {
	all := &s.residents
	for _, r := range s.woken() {
		if !r.gone {
			all.stall(r)
		}
	}
	// However late the tick is by now, the players get a share of it.
	if least := time.Now().Add(s.Period() / 4); !s.deadline.IsZero() && s.deadline.Before(least) {
		s.deadline = least
	}
	n := 0
	for turns := len(all.stalled); n < turns && (n == 0 || !s.late()); n++ {
		r := all.stalled[n]
		r.stalled = false
		if !r.gone && !s.takeTurn(r) {
			all.stall(r)
		}
	}
	all.stalled = slices.Delete(all.stalled, 0, n)
}

// woken lists the players for whom input has come.
func (s *Scene) woken() []*resident {
	b := &s.inbox
	b.mu.Lock()
	b.takenReady, b.ready = b.ready, txn.Emptied(b.takenReady)
	b.mu.Unlock()
	if s.journal == nil {
		return b.takenReady
	}
	var ids []uint64
	for _, r := range b.takenReady {
		if !r.gone {
			ids = append(ids, r.id)
		}
	}
	var woken []*resident
	for _, id := range s.journal.Woken(ids) {
		if r := s.residents.byPlayer[id]; r != nil {
			woken = append(woken, r)
		}
	}
	return woken
}

// takeTurn applies what a player has queued, and reports whether it got through all of it.
func (s *Scene) takeTurn(r *resident) bool {
	leftOver := len(r.seat.Pending()) > 0
	if !leftOver {
		s.drop(r.seat.Refill(), "notices for a player")
	}
	if !leftOver && s.journal != nil {
		r.seat.SetPending(s.journal.Queue(r.id, false, r.seat.Pending()))
	}
	for n := 1; len(r.seat.Pending()) > 0; n++ {
		if r.leaving != nil || n%16 == 0 && s.late() {
			return false
		}
		in := &r.seat.Pending()[0]
		r.seat.Done()
		if !s.apply(r, in) {
			r.seat.PutBack()
			return false
		}
		if r.gone {
			return true
		}
	}
	return !leftOver || s.takeTurn(r)
}

// apply obeys one input for a player or for the scene. It reports false if the
// input must be offered again, ahead of those behind it.
func (s *Scene) apply(r *resident, in *seat.Input) bool {
	taken := true
	switch o := in.Order.(type) {
	case nil:
		taken = s.takeFrame(r, in)
	case *request.Notice:
		taken = s.takeNotice(r, o)
	case order:
		o.obey(s, r)
	}
	if taken {
		s.settle()
	}
	return taken
}

var malformed = &txn.Refusal{Code: protocol.RefusedUnknown, Reason: "the frame is cut short or of an unknown type"}

// takeFrame obeys one of a client's frames or refuses it. It reports false if the frame must wait.
func (s *Scene) takeFrame(r *resident, in *seat.Input) bool {
	refused, body := malformed, in.Payload
	s.attrs.Begin() // a frame that is refused before its transaction begins has read nothing
	switch {
	case in.Frame == protocol.FrameMessage && len(body) >= 2:
		refused = s.act(r.slot, in.MessageID(), body[2:])
	case in.Frame == protocol.FrameMove && len(body) >= 4:
		x, y := protocol.Position(body)
		refused = s.requestMove(r.slot, space.Move{Kind: abi.MoveTo, To: maps.Point{X: x, Y: y}, Frame: in.Number})
	case in.Frame == protocol.FrameSteer && len(body) >= 1:
		angle := protocol.Heading(body[0]).Angle()
		refused = s.requestMove(r.slot, space.Move{Kind: abi.MoveSteer, Angle: angle, Frame: in.Number})
	case in.Frame == protocol.FrameStop:
		refused = s.requestMove(r.slot, space.Move{Kind: abi.MoveStop, Frame: in.Number})
	}
	if refused == txn.TryLater && s.restarting() {
		return false
	}
	if refused != nil {
		s.stats.Refused++
		s.refuseFrame(r, in.Number, in.MessageID(), refused, s.attrs.Wait())
	}
	return true
}

// takeNotice passes on a message from another scene. It reports false if that must wait in a player's queue.
func (s *Scene) takeNotice(r *resident, n *request.Notice) bool {
	if n.ForClients {
		send := txn.Send{Route: abi.ToScenePlayers, ID: n.ID, Payload: n.Payload}
		if r.player != nil {
			send.Route, send.Entity = abi.ToEntity, r.slot
		}
		s.emit(&send, 0)
		return true
	}
	refused := s.runNotice(r.slot, n, waitIfDown)
	if refused != txn.TryLater {
		return true
	}
	// A player's queue stands still for a copy's restart, but not for as long as the store is down.
	if r.player != nil && s.restarting() {
		return false
	}
	s.keepEvent(&s.events.waiting, Event{Entity: s.entities.Ref(r.slot), Notice: n})
	return true
}

func (s *Scene) runNotice(subject entity.Slot, n *request.Notice, u urgency) *txn.Refusal {
	s.begin(subject, n.Cause)
	return s.transact(&txn.Message{
		ID: n.ID, Origin: abi.OriginNotice, Subject: subject, Payload: n.Payload,
		From: n.From, FromScene: n.FromScene, Optional: true,
	}, u)
}
