package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A participant is one member's place in a match. It stands between the scene and the player's
// session as its Link, and passes on no output before home has committed the results
// that came before it. The mirror's lock guards it.
type participant struct {
	match *hostedMatch
	// patience is when to give up on the player's coming or, once they have left, on their home.
	patience time.Time

	// These come with the offer.
	who     seat.Identity
	home    string
	epoch   uint64
	token   digest
	rows    []saved.Row
	carried []string

	// lease is zero until the first grant.
	lease      time.Time
	player     *scene.Player
	attendance *attendance
	link       seat.Link // nil before the player joins and once their session is closed

	// results are those that home has not acknowledged. numbered counts all, and wait is the last that output waits for.
	results                   []result
	numbered, wait, committed uint64
	unpaid                    int // the results' bytes
	held                      []heldOutput
	heldBytes                 int
	// closing is how the scene has ended the session, which follows the held output.
	closing *closure

	// news is set while there is something to report ahead of the next heartbeat.
	news, arrived bool
	// cut is why the stay has been broken off, once it has. left is set once the last result is made.
	cut  string
	left bool
}

type heldOutput struct {
	seat.Output
	wait uint64
}

type closure struct {
	code   protocol.CloseCode
	reason string
}

// Address implements seat.Link.
func (s *participant) Address() string {
	s.match.mirror.mu.Lock()
	defer s.match.mirror.mu.Unlock()
	if s.link == nil {
		return ""
	}
	return s.link.Address()
}

// Send implements seat.Link.
func (s *participant) Send(out seat.Output) {
	s.match.mirror.mu.Lock()
	defer s.match.mirror.mu.Unlock()
	if !s.arrived && !s.left && len(out.View) > 0 {
		s.add(result{})
	}
	// The scene checks the lease before a tick, but this process may have stood still since.
	s.checkLease(time.Now())
	switch {
	case s.link == nil:
	case len(s.held) == 0 && s.wait <= s.committed:
		s.link.Send(out)
	case s.heldBytes > maxHeldBytes:
		s.dismiss("the home realm is too slow to take the match's results")
	default:
		out.View, out.Frames = slices.Clone(out.View), slices.Clone(out.Frames)
		s.held, s.heldBytes = append(s.held, heldOutput{out, s.wait}), s.heldBytes+len(out.View)+len(out.Frames)
	}
}

// Close implements seat.Link. The scene has let the player go, so home may have them back.
func (s *participant) Close(code protocol.CloseCode, reason string) {
	s.match.mirror.mu.Lock()
	defer s.match.mirror.mu.Unlock()
	if s.checkLease(time.Now()); !s.left {
		s.closing = &closure{code, reason}
		s.leave(s.cut != "" || code == protocol.CloseShutdown, cmp.Or(reason, "the session ended"))
	}
	if code == protocol.CloseBye {
		// A client that leaves is not kept waiting for its home.
		s.closeLink(closure{code, reason})
	}
}

// leave makes the last result.
func (s *participant) leave(interrupted bool, reason string) {
	m, last := s.match.mirror, result{Final: true}
	if interrupted || !s.arrived {
		last.Code = match.Interrupted
	}
	if last.Code != "" && s.home != "" {
		m.Log.Info("a player's match is interrupted", "player", s.who.Player, "realm", s.who.Realm, "reason", cmp.Or(s.cut, reason))
	}
	s.left, s.patience, s.rows = true, time.Now().Add(salvage), nil
	s.add(last)
	delete(m.tokens, s.token)
	if m.redeemed[s.who.Player] == s {
		delete(m.redeemed, s.who.Player)
	}
}

// add numbers a result, with what the player holds at that moment. Once there is a player,
// it must be called from their scene.
func (s *participant) add(r result) {
	if s.player != nil {
		r.Left, r.Arrived = s.player.Holdings(s.carried)
		s.arrived = r.Arrived
	}
	for more := true; more; {
		piece, n := r, 0
		for bytes := 0; n < len(r.Posts) && bytes < maxResultBytes; n++ {
			bytes += r.Posts[n].bytes()
		}
		s.numbered++
		piece.Number, piece.Posts, r.Posts = s.numbered, r.Posts[:n], r.Posts[n:]
		if s.results, s.unpaid, more = append(s.results, piece), s.unpaid+piece.bytes(), len(r.Posts) > 0; n > 0 {
			s.wait = s.numbered
		}
	}
	if s.tell(); s.unpaid > maxUnpaidBytes && !s.left {
		s.dismiss("the home realm is too slow to take the match's results")
	}
}

func (s *participant) tell() {
	s.news = true
	signal(s.match.mirror.wake)
}

func (s *participant) report() (r report, bytes int) {
	n := 0
	for bytes = 64; n < len(s.results) && bytes < maxReportBytes; n++ {
		bytes += s.results[n].bytes()
	}
	s.news = false
	return report{Player: s.who.Player, Epoch: s.epoch, Results: slices.Clone(s.results[:n])}, bytes
}

// take obeys a grant that answers what was asked at the given time.
func (s *participant) take(g grant, asked time.Time) {
	if until := asked.Add(millis(g.LeaseMS)); g.LeaseMS > 0 && until.After(s.lease) && s.cut == "" {
		if s.lease = until; s.player != nil {
			s.player.SetLease(until)
		}
	}
	if g.Committed > s.committed && g.Committed <= s.numbered {
		done := int(g.Committed - s.committed)
		for _, r := range s.results[:done] {
			s.unpaid -= r.bytes()
		}
		if s.results, s.committed = slices.Delete(s.results, 0, done), g.Committed; len(s.results) > 0 {
			s.tell()
		}
		s.flush()
	}
	switch {
	case g.Over:
		if slices.ContainsFunc(s.results, func(r result) bool { return len(r.Posts) > 0 }) {
			s.match.mirror.Log.Warn("a realm has ended a loan before it took all rewards, which were never shown",
				"realm", s.who.Realm, "player", s.who.Player)
		}
		s.dismiss("the home realm has taken the player back")
		s.forget()
	case g.Recalled:
		s.dismiss("the player has gone home")
	}
}

// flush passes on the output that no longer waits, and after the last result the session's end.
func (s *participant) flush() {
	n := 0
	for ; n < len(s.held) && s.held[n].wait <= s.committed; n++ {
		s.link.Send(s.held[n].Output)
		s.heldBytes -= len(s.held[n].View) + len(s.held[n].Frames)
	}
	if s.held = slices.Delete(s.held, 0, n); s.closing != nil && len(s.results) == 0 {
		s.closeLink(*s.closing)
	}
}

// closeLink ends the session. What is still held is never shown.
func (s *participant) closeLink(c closure) {
	if s.link == nil {
		return
	}
	status := protocol.Status{Status: abi.Returning.String(), Activity: s.match.activity}
	s.link.Send(seat.Output{Frames: protocol.AppendFrame(nil, protocol.FrameStatus, encode(status))})
	s.link.Close(c.code, c.reason)
	s.link, s.held, s.heldBytes = nil, nil, 0
}

func (s *participant) checkLease(now time.Time) {
	if !s.lease.IsZero() && !now.Before(s.lease) {
		s.dismiss("the home realm has not renewed the loan")
	}
}

// dismiss breaks off the stay, for good. A player who is in the scene leaves it before its next tick.
func (s *participant) dismiss(reason string) {
	if s.cut != "" {
		return
	}
	s.cut = reason
	s.closeLink(closure{protocol.CloseReturn, reason})
	if s.player != nil {
		s.player.SetLease(time.Time{})
	} else if !s.left {
		s.leave(true, reason)
	}
}

// forget stops reporting the participant.
func (s *participant) forget() {
	s.dismiss("the home realm does not answer")
	delete(s.match.mirror.participants, s.epoch)
}
