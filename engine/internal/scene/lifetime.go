package scene

import (
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// lifetime tracks a scene's way to its end.
type lifetime struct {
	occupied uint64 // the last tick with a player
	closing  bool
	told     bool // the realm knows that it is closing
	finished bool
}

// Stop makes the scene finish once its last player has gone and all its output has left.
// An instance sends its players out.
func (s *Scene) Stop() { s.control(&stopOrder{}) }

type stopOrder struct{ bare }

func (*stopOrder) obey(s *Scene, _ *entity) { s.life.closing = true }

// Finished reports, on the scene's goroutine, that it takes no more input and needs no more ticks.
func (s *Scene) Finished() bool { return s.life.finished }

// checkLeases freezes the borrowed players whose homes have not renewed their loans.
func (s *Scene) checkLeases(now time.Time) {
	if !s.Mirror() {
		return
	}
	for _, e := range s.players {
		until := e.player.lease.Load()
		lapsed := until != nil && !now.Before(*until)
		if s.tape != nil {
			lapsed = s.tape.lapsed(e.player, lapsed)
		}
		if lapsed {
			s.sendOff(e, closeWith(protocol.CloseReturn, "the home realm has not renewed the loan"))
		}
	}
	s.settle()
}

func (s *Scene) age() {
	l, g := &s.life, &s.gate
	if len(s.players) > 0 || s.modules.generation == 0 {
		l.occupied = s.tick
	}
	if i := s.cfg.Instance; i != nil {
		// A match waits for its players for as long as their hand-over may take, so the mirror closes an empty one.
		l.closing = l.closing || !i.Mirror && s.tick-l.occupied > s.ticks(i.Linger) || s.tick > s.ticks(i.Lifetime)
		if l.closing && !l.told {
			l.told = true
			s.cfg.Realm.Carry(s, Errand{Closing: true})
		}
		if l.closing {
			for _, e := range s.players {
				s.sendOff(e, s.wayOut(e))
			}
			s.settle()
		}
	}
	if l.closing && len(s.players)+len(g.errands)+len(g.closing) == 0 {
		l.finished = s.inbox.closeIfEmpty()
	}
}
