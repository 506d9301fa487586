package scene

import (
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// takePlayers gives each player with input a turn, first those who missed the last tick's.
func (s *Scene) takePlayers() {
	all := &s.residents
	for _, r := range s.woken() {
		if !r.gone {
			all.stall(r)
		}
	}
	// However late the tick is by now, the players get a share of it.
	if !s.stepping && !s.deadline.IsZero() && time.Until(s.deadline) < s.Period()/4 {
		s.deadline = time.Now().Add(s.Period() / 4)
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
	if !leftOver {
		s.boundHolds(r.seat.Pending())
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

// boundHolds ignores the ticks for which frames ask, where those are too far off. Since that is done for a
// whole queue at once, a client cannot hold up the orders behind its frames for longer.
func (s *Scene) boundHolds(inputs []seat.Input) {
	for i := range inputs {
		if m := &inputs[i].Moment; m.Due != 0 && m.Due > s.tick+max(s.ticks(protocol.MaxHold), 2) {
			m.Due = 0
		}
	}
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
	if in.Moment.Due > s.tick || s.inquiries.of(s.headOfQueue(r)).open() {
		return false
	}
	if in.Frame == protocol.FrameLatest {
		s.takeLatest(r, in)
		return true
	}
	refused, body := malformed, in.Payload
	s.attrs.Begin() // a frame that is refused before its transaction begins has read nothing
	switch {
	case (in.Frame == protocol.FrameMessage || in.Frame == protocol.FrameRequest) && len(body) >= 2:
		refused = s.takeMessage(r, in)
	case in.Frame == protocol.FrameMove && len(body) >= 4:
		x, y := protocol.Position(body)
		refused = s.requestMove(r.slot, space.Move{Kind: abi.MoveTo, To: maps.Point{X: x, Y: y}, Frame: in.Number})
	case in.Frame == protocol.FrameMoveTo:
		if to, err := protocol.ParsePlace(body); err == nil {
			refused = s.requestMove(r.slot, space.Move{Kind: abi.MoveTo, To: maps.Point(to.Point), Height: to.Height, Frame: in.Number})
		}
	case in.Frame == protocol.FrameSteer && len(body) >= 1:
		angle := protocol.Heading(body[0]).Angle()
		refused = s.requestMove(r.slot, space.Move{Kind: abi.MoveSteer, Angle: angle, Frame: in.Number})
	case in.Frame == protocol.FrameStop:
		refused = s.requestMove(r.slot, space.Move{Kind: abi.MoveStop, Frame: in.Number})
	}
	if s.catchUp(refused) {
		return s.takeFrame(r, in)
	}
	if refused == txn.TryLater && (s.tx.Asked || s.restarting()) {
		return false
	}
	s.views.Took(r.slot, in.Number)
	s.owe(r, s.attrs.Wait())
	if refused != nil {
		s.stats.Refused++
		s.refuseFrame(r, in.Number, in.MessageID(), refused, s.attrs.Wait())
	}
	return true
}

func (s *Scene) headOfQueue(r *resident) txn.Waiter {
	return txn.Waiter{Entity: s.entities.Ref(r.slot)}
}

// takeMessage runs a client's message, and sees to it that a request which is not refused gets an answer.
func (s *Scene) takeMessage(r *resident, in *seat.Input) *txn.Refusal {
	t, id := s.begin(r.slot, 0), in.MessageID()
	t.Asker = request.Asker{Player: r.id, Number: in.Number, ID: id, Awaits: in.Frame == protocol.FrameRequest, Stay: r.player.Stay}
	t.Moment, t.Trip, t.Waiter = in.Moment, in.Trip, s.headOfQueue(r)
	refused := s.actOpen(abi.OriginClient, id, in.Payload[2:])
	if refused == nil && t.Asker.Awaits {
		s.emit(&txn.Send{Route: abi.ToEntity, Entity: r.slot, Answers: in.Number}, s.attrs.Wait())
	}
	return refused
}

// takeLatest runs a latest-wins message, whose sender hears of no refusal.
func (s *Scene) takeLatest(r *resident, in *seat.Input) {
	if len(in.Payload) < 2 {
		return
	}
	refused := s.withMigrations(func() *txn.Refusal {
		s.begin(r.slot, 0).Latest = true
		return s.actOpen(abi.OriginLatest, in.MessageID(), in.Payload[2:])
	})
	if refused != nil {
		s.stats.Refused++
	}
}

// takeNotice passes on a message from another scene. It reports false if that must wait in a player's queue.
func (s *Scene) takeNotice(r *resident, n *request.Notice) bool {
	if n.Refusal != nil {
		s.refuseFrame(r, n.Asker.Number, n.Asker.ID, &txn.Refusal{Code: n.Refusal.Code, Reason: n.Refusal.Reason}, 0)
		return true
	}
	if n.ForClients {
		send := txn.Send{Route: abi.ToScenePlayers, ID: n.ID, Payload: n.Payload, Answers: n.Asker.Number}
		if r.player != nil {
			send.Route, send.Entity = abi.ToEntity, r.slot
		}
		s.emit(&send, 0)
		return true
	}
	ev := Event{Entity: s.entities.Ref(r.slot), Notice: n}
	if s.runNotice(&ev, waitIfDown) != txn.TryLater {
		return true
	}
	// A player's queue stands still for a copy's restart, but not for as long as the store is down.
	if r.player != nil && s.restarting() && !s.tx.Asked {
		return false
	}
	s.putOff(ev)
	return true
}

func (s *Scene) runNotice(ev *Event, u urgency) *txn.Refusal {
	n := ev.Notice
	t, forwarded := s.beginEvent(ev, n.Cause, u), n.Asker.Number != 0
	t.Asker = n.Asker
	s.follow(n.Hops)
	if forwarded {
		u = refuseIfDown
	}
	refused := s.transact(&txn.Message{
		ID: n.ID, Origin: abi.OriginNotice, Subject: t.Subject, Payload: n.Payload,
		From: n.From, FromScene: n.FromScene, Optional: !forwarded,
	}, u)
	if s.catchUp(refused) {
		return s.runNotice(ev, u)
	}
	if forwarded && refused != txn.TryLater && (refused != nil || t.Asker.Awaits) {
		s.answerElsewhere(n.Asker, refused)
	}
	return refused
}
