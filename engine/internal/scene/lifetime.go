package scene

import (
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Life is a scene's way to its end.
type Life struct {
	// Occupied is the last tick with a player.
	Occupied uint64
	// Told is set once the realm knows that the scene is Closing.
	Closing, Told bool
	// Hurried is set when the server is stopping.
	Hurried  bool
	finished bool
}

// Stop makes the scene finish once its last player has gone and all its output has left.
// It sends its players out, and an instance waits for the replies to its requests.
func (s *Scene) Stop() { s.order(&Stop{}) }

// Shutdown is Stop for a server that is stopping, and will bring no more replies.
func (s *Scene) Shutdown() { s.order(&Stop{Hurried: true}) }

// Stop is the order of Scene.Stop.
type Stop struct{ Hurried bool }

func (o *Stop) obey(s *Scene, _ *resident) {
	s.life.Closing, s.life.Hurried = true, s.life.Hurried || o.Hurried
}

// Finished reports, on the scene's goroutine, that it takes no more input and needs no more ticks.
func (s *Scene) Finished() bool { return s.life.finished }

// checkLeases freezes the borrowed players whose homes have not renewed their loans.
func (s *Scene) checkLeases(now time.Time) {
	if !s.Mirror() {
		return
	}
	for _, slot := range s.entities.Players() {
		r := s.residents.at(slot)
		lapsed := r.seat.Lapsed(now)
		if s.journal != nil {
			lapsed = s.journal.Lapsed(r.id, lapsed)
		}
		if lapsed {
			s.sendOff(r, closeWith(protocol.CloseReturn, "the home realm has not renewed the loan"))
		}
	}
	s.settle()
}

func (s *Scene) age() {
	l := &s.life
	if len(s.entities.Players()) > 0 || s.modules.Generation == 0 {
		l.Occupied = s.tick
	}
	if s.cfg.Instance != nil {
		s.ageInstance()
	}
	l.Closing = l.Closing || s.cfg.Linger > 0 && s.tick-l.Occupied > s.ticks(s.cfg.Linger)
	if l.Closing && (s.cfg.Instance != nil || !l.Hurried && !s.format1()) {
		s.evacuate()
	}
	if l.Closing && len(s.entities.Players())+len(s.outgoing)+len(s.residents.closing) == 0 && !s.inquiries.anyOpen() && !s.replayed && !s.awaitsReply() {
		l.finished = s.inbox.closeIfEmpty()
	}
	if !l.finished {
		return
	}
	s.gate.SaveSoon(entity.Scene, true)
	if n := len(s.openRequests()); n > 0 {
		s.log.Warn("the instance has closed with replies that its modules did not take; durable ones come after a restart", "replies", n)
	}
}

func (s *Scene) ageInstance() {
	l, i := &s.life, s.cfg.Instance
	// A match waits for its players for as long as their hand-over may take, so the mirror closes an empty one.
	deserted := !i.Mirror && s.tick-l.Occupied > s.ticks(i.Linger)
	l.Closing = l.Closing || deserted || s.tick > s.ticks(i.Lifetime)
}

func (s *Scene) evacuate() {
	if !s.life.Told {
		s.life.Told = true
		s.cfg.Realm.Carry(request.Closing{})
	}
	for _, r := range s.everyone()[1:] {
		s.sendOff(r, s.wayOut(r))
	}
	s.settle()
}

// Retire returns every copy of a scene that will never be stepped again, and answers what is left in its inbox.
func (s *Scene) Retire() (copies module.Copies) {
	s.endJournal("the scene closed")
	s.life.finished = true
	for !s.inbox.closeIfEmpty() {
		s.takeInbox()
	}
	s.Answer()
	s.attrs.FinishCopy()
	return append(copies, s.modules.Release()...)
}
