package simulation

import (
	"hash/crc32"
	"math"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/simulation/testdata/game"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A session is one login. It checks each piece of output at the moment that it reaches the client.
type session struct {
	*player
	// link is where the client is now, and entry the server that it has logged in to.
	link  *link
	entry *server
	began time.Time
	// frames are all that it has sent, and waiting holds the orders that have no answer yet.
	frames  []seat.Input
	waiting []*order
	// endings are the ways in which the session has been given cause to end.
	endings                 []protocol.CloseCode
	closed, paused, leaving bool
	// exposed is set once a node has died, which may end the session.
	exposed bool
	// view holds what the client knows of each player in sight, by slot. Of others, it never knows the gold.
	view map[uint32]*game.Claim
	slot uint32
}

func (s *session) expect(code protocol.CloseCode) { s.endings = append(s.endings, code) }

func (s *session) frame(t protocol.FrameType, body []byte) {
	s.frames = append(s.frames, seat.Input{Frame: t, Number: uint64(len(s.frames) + 1), Payload: body})
	s.flush()
}

// turnedAway follows a frame that the seat has not accepted.
func (s *session) turnedAway(number uint64) {
	if i := slices.IndexFunc(s.waiting, func(o *order) bool { return o.number == number }); i >= 0 {
		s.waiting[i].refused = true
		s.waiting = slices.Delete(s.waiting, i, i+1)
	}
}

func (s *session) setPaused(paused bool) {
	s.r.note("%s is paused: %v", s.name, paused)
	switch s.paused = paused; {
	case s.link.frozen:
	case paused:
		s.link.seat.Pause()
	default:
		s.link.seat.Refresh()
	}
}

// cutOff is the client's side of its server's death.
func (s *session) cutOff() {
	if slices.ContainsFunc(s.waiting, func(o *order) bool { return !o.saved }) {
		s.r.reach("crash with unsaved orders")
	}
	s.forget()
}

func (s *session) forget() {
	s.link.ended = true
	s.link.next.end()
	s.closed, s.sessions = true, slices.DeleteFunc(s.sessions, func(other *session) bool { return other == s })
	if s.session == s {
		s.session = nil
	}
}

func (s *session) close(code protocol.CloseCode, reason string) {
	if s.closed {
		return
	}
	r := s.r
	r.note("%s is closed, %v: %s", s.name, code, reason)
	r.reach("closed: " + code.String())
	// A scene follows the store at the start of its tick, which is now.
	down := r.lastDown.Equal(time.Now())
	loadFailed := code == protocol.CloseRefused && s.view == nil && !r.lastDown.Before(s.began)
	bereaved := s.exposed && (code == protocol.CloseShutdown || code == protocol.CloseRefused)
	if !loadFailed && !bereaved && !slices.Contains(s.endings, code) {
		r.fail("%s was disconnected without cause (%v: %s)", s.name, code, reason)
	}
	// The client refuses by itself what no server has taken.
	for number := s.link.received + 1; number <= uint64(len(s.frames)); number++ {
		s.turnedAway(number)
	}
	// One who has said goodbye is not followed to another node for their last answers.
	if len(s.waiting) > 0 && !down && !bereaved && (!s.leaving || !s.link.frozen) {
		r.fail("%s's session ended with no answer to %+v", s.name, s.waiting[0].Order)
	}
	s.forget()
}

func (s *session) receive(out seat.Output) {
	if s.closed {
		return
	}
	s.r.noteLineup()
	if len(out.View) > 0 {
		s.readView(out.View)
	}
	for rest := out.Frames; len(rest) > 0; {
		t, body, n, err := protocol.SplitFrame(rest, math.MaxInt32)
		switch rest = rest[n:]; t {
		case protocol.FrameMessage:
			var id uint16
			if id, body, err = protocol.ParseMessage(body); id == game.AnswerID {
				s.answered(0, game.Decode[game.Answer](body))
			} else if id == game.PulseID {
				s.r.pulses++
			} else {
				s.r.note("%s hears %s", s.name, body)
				s.r.checkClaim(s.player, game.Decode[game.Claim](body))
			}
		case protocol.FrameAnswer:
			var number uint64
			number, _, body, err = protocol.ParseAnswer(body)
			s.r.reach("request answered")
			s.answered(number, game.Decode[game.Answer](body))
		case protocol.FrameRefused:
			var refusal protocol.Refused
			if refusal, err = protocol.ParseRefused(body); refusal.ID == game.OrderID {
				s.refused(refusal)
			}
		}
		if err != nil || n == 0 {
			s.r.fail("%s got a bad frame: %v", s.name, err)
			return
		}
	}
}

// settle holds that an order has one answer, in its turn. Only a store that is down lets one overtake another.
func (s *session) settle(is func(*order) bool) *order {
	i := slices.IndexFunc(s.waiting, is)
	if i < 0 {
		s.r.fail("%s got an answer to an order that waits for none", s.name)
		return nil
	}
	o := s.waiting[i]
	if i > 0 && s.r.lastDown.Before(s.waiting[0].sent) {
		s.r.fail("%s's order %d was answered before order %d", s.name, o.Serial, s.waiting[0].Serial)
	}
	s.waiting = slices.Delete(s.waiting, i, i+1)
	return o
}

// answered takes an answer, with the number of the request that it names, or 0.
func (s *session) answered(number uint64, a game.Answer) {
	r := s.r
	r.note("%s is answered %+v", s.name, a)
	a.AtMS += time.Since(time.UnixMilli(a.AtMS)).Round(time.Hour).Milliseconds() // as if the clock had never jumped
	o := s.settle(func(o *order) bool { return o.Serial == a.Serial })
	if o == nil {
		return
	}
	r.reach("took effect: " + o.Verb)
	if o.Fate != "" {
		r.reach(o.Verb + " with the fate " + o.Fate)
	}
	switch {
	case o.awaited != (number != 0) || o.awaited && number != o.number:
		r.fail("order %d was frame %d, and its answer names frame %d", o.Serial, o.number, number)
	case o.Doom != "":
		r.fail("order %+v failed, and its answer was sent", o.Order)
	case r.lineupOf(a) < 0:
		r.fail("order %d ran under ledger %d and guard %d, which were not loaded together then", o.Serial, a.Ledger, a.Guard)
	case a.Serial > s.latest.Serial && r.lineupOf(a) < r.lineupOf(s.latest):
		r.fail("%s's order %d ran before a swap that order %d ran after", s.name, a.Serial, s.latest.Serial)
	case o.Verb == "ping":
		s.pings = append(s.pings, a)
	case !o.saved:
		r.fail("%s was told of order %+v before it was saved", s.name, o.Order)
	}
	if a.Serial > s.latest.Serial {
		s.latest = a
	}
}

func (s *session) refused(refusal protocol.Refused) {
	r := s.r
	r.note("%s's frame %d is refused, %v", s.name, refusal.Number, refusal.Code)
	o := s.settle(func(o *order) bool { return o.number == refusal.Number })
	if o == nil {
		return
	}
	r.reach("refused: " + refusal.Code.String())
	if o.refused = true; o.saved {
		r.fail("order %+v took effect, and was refused", o.Order)
	}
	var just bool
	switch refusal.Code {
	case protocol.RefusedByModule:
		just = o.Doom != "" || refusal.Reason == game.Poor || refusal.Reason == game.Absent
	case protocol.RefusedFault:
		just = faults(o.Order)
	case protocol.RefusedRate:
		just = s.faulty
	case protocol.RefusedStore:
		just = !r.lastDown.Before(o.sent)
	case protocol.RefusedUnavailable:
		just = r.flawedSince(o.sent)
	case protocol.RefusedLeaving:
		just = len(s.endings) > 0 || s.view == nil
	}
	if !just {
		r.fail("order %+v was refused without cause (%v: %s)", o.Order, refusal.Code, refusal.Reason)
	}
}

func (s *session) readView(body []byte) {
	s.r.note("%s sees %08x", s.name, crc32.ChecksumIEEE(body))
	var v protocol.ViewReader
	for v.Start(body); v.Next(); {
		record := &v.Record
		switch known := s.view[record.Slot]; {
		case record.Kind == protocol.RecordStep:
			s.r.reach("own attributes between ticks")
		case record.Kind == protocol.RecordReset:
			s.view, s.slot = map[uint32]*game.Claim{}, record.Slot
		case (known == nil) != (record.Kind == protocol.RecordEnter):
			s.r.fail("%s got view record %d for slot %d out of turn", s.name, record.Kind, record.Slot)
			return
		case record.Kind == protocol.RecordEnter:
			s.view[record.Slot] = &game.Claim{Player: record.Enter.Player}
		case record.Kind == protocol.RecordLeave:
			delete(s.view, record.Slot)
		case record.Kind != protocol.RecordAttr:
		case record.Name == "revision":
			if known.Revision = record.Value.Int(); known.Revision > s.r.books.of(known.Player).Int("revision") {
				s.r.fail("%s was shown revision %d of player %d before it was saved", s.name, known.Revision, known.Player)
			}
		case record.Slot != s.slot || record.Name != "gold" && record.Name != "pings":
			s.r.fail("%s was shown player %d's %s", s.name, known.Player, record.Name)
		case record.Name == "gold":
			known.Gold = record.Value.Int()
		}
	}
	if v.Err() != nil {
		s.r.fail("%s got a bad view: %v", s.name, v.Err())
	} else if own := s.own(); own.Revision > 0 {
		s.r.checkClaim(s.player, own)
	}
}

// own is what the client has been shown of its player.
func (s *session) own() game.Claim {
	if c := s.view[s.slot]; c != nil {
		return *c
	}
	return game.Claim{}
}
