package gateway

import (
	"errors"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// errSeatFull says that a frame should be offered again after a tick.
var errSeatFull = errors.New("the player's queue is full")

// hear notes a sign of life. What a client queued during a gap that heartbeats
// cannot explain comes all at once, so it may use the rate that it missed.
func (s *session) hear(now time.Duration) {
	limits := &s.g.limits
	if gap := now - s.heardAt; gap > limits.heartbeat*9/8 {
		s.saved, s.savedUntil = gap.Seconds()*limits.messages.perSecond-limits.messages.burst, now+catchUp
	}
	s.heardAt = max(s.heardAt, now)
}

// readFrames obeys the whole frames that have come, and sees to what they make due.
func (s *session) readFrames(now time.Duration) {
	s.retryAt = link.Never
	for {
		t, body, ok, err := s.in.Next(protocol.MaxClientFrame)
		if ok {
			err = s.obey(now, t, body)
		}
		if errors.Is(err, errSeatFull) {
			s.in.Unread()
			s.retryAt = now + link.ServerAckDelay
			break
		}
		if err != nil {
			s.in = link.Inbox{}
			s.Close(protocol.CloseProtocol, err.Error())
		}
		if !ok {
			break
		}
	}
	due := min(s.answerAt, s.retryAt)
	if s.paused || s.phase != playing || s.sent < len(s.sending) {
		due = now
	} else if s.kcp != nil {
		due = min(due, s.kcp.Due(false))
	}
	if due < s.dueAt || due <= now {
		s.arm(now, due)
	}
}

func (s *session) obey(now time.Duration, t protocol.FrameType, body []byte) error {
	out := &s.out
	out.mu.Lock()
	open := out.code == 0 && !out.overflowed && s.phase == playing && s.seat != nil
	out.mu.Unlock()
	switch {
	case t == protocol.FrameAck:
		count, err := protocol.ParseAck(body)
		out.mu.Lock()
		defer out.mu.Unlock()
		if err != nil || !out.backlog.Ack(count) {
			return fmt.Errorf("the client acknowledged %d frames, which is impossible", count)
		}
	case !open:
		// The count in FrameClose tells the client that this had no effect.
	case t == protocol.FramePong:
		s.answered(now)
	case t == protocol.FrameMoment:
		var err error
		s.moment, err = protocol.ParseMoment(body)
		return err
	case t == protocol.FrameLatest:
		return s.takeLatest(now, body, 0)
	case t == protocol.FramePing:
		s.pinged(now, body)
		s.answerAt = min(s.answerAt, now+link.ServerAckDelay)
	case t == protocol.FrameClose:
		s.enter(now, leaving)
		s.leave()
	case t >= protocol.FirstNumbered:
		return s.take(now, t, body)
	}
	return nil
}

// take passes a numbered frame to the Seat, or refuses it.
func (s *session) take(now time.Duration, t protocol.FrameType, body []byte) error {
	id, known, err := requestID(t, body)
	if err != nil {
		return fmt.Errorf("frame %d, of type %d, has a body of the wrong size (%d bytes)", s.received+1, t, len(body))
	}
	limits := &s.g.limits
	allowed := s.messages.take(now, limits.messages)
	if !allowed && s.saved >= 1 && now < s.savedUntil {
		s.saved--
		allowed = true
	}
	if !allowed && !s.refusals.take(now, limits.refusals) {
		return fmt.Errorf("the client kept sending more than %d messages a second", s.g.settings.MessageRate)
	}
	in := seat.Input{Frame: t, Number: s.received + 1, Payload: body, Moment: s.moment, Trip: s.trips.RoundTrip()}
	untaken := allowed && known && !s.seat.Receive(in)
	// A player leaves their scene some ticks before their session is closed, as for a hand-over.
	ending := untaken && s.seat.Leaving()
	full := untaken && !ending
	// An outage can save up more frames than a Seat holds at once.
	if full && now < s.savedUntil && s.in.Len() < limits.backlogBytes {
		s.saved++
		return errSeatFull
	}
	s.received++
	s.moment = protocol.Moment{}
	if s.untoldBytes += len(body) + 2; s.untoldBytes >= link.AckBytes {
		s.answerAt = min(s.answerAt, now+link.ServerAckDelay)
	}
	switch {
	case !allowed:
		s.refuse(now, id, protocol.RefusedRate, "too many messages; send fewer a second")
	case ending:
		s.refuse(now, id, protocol.RefusedLeaving, "the session is ending")
	case full:
		s.refuse(now, id, protocol.RefusedRate, "too many messages are waiting for their turn; send it again later")
	}
	return nil
}

// takeLatest passes a latest-wins message to the Seat, or drops it. counter is its datagram's, or 0 in the stream.
func (s *session) takeLatest(now time.Duration, body []byte, counter uint32) error {
	m, err := protocol.ParseLatest(body)
	if err != nil || m.Entity != 0 {
		return protocol.ErrMalformed
	}
	if !s.latest.take(now, latestRate) {
		s.g.count.flood.Add(1)
	} else if s.newest.Take(m, counter) {
		s.seat.Receive(seat.Input{Frame: protocol.FrameLatest, Payload: body[len(body)-len(m.Payload)-2:]})
	}
	return nil
}

// requestID is the ID under which a frame would be refused, and whether a Seat takes its type.
func requestID(t protocol.FrameType, body []byte) (id uint16, known bool, err error) {
	size := 0
	switch t {
	case protocol.FrameMessage, protocol.FrameRequest:
		id, _, err = protocol.ParseMessage(body)
		return id, true, err
	case protocol.FrameMoveTo:
		_, err = protocol.ParsePlace(body)
		return protocol.MoveID, true, err
	case protocol.FrameMove:
		size = 4
	case protocol.FrameSteer:
		size = 1
	case protocol.FrameStop:
	default:
		return 0, false, nil
	}
	if len(body) != size {
		err = protocol.ErrMalformed
	}
	return protocol.MoveID, true, err
}

// refuse answers the latest frame. The refusal waits for the tick's datagram, as an acknowledgement does.
func (s *session) refuse(now time.Duration, id uint16, code protocol.Refusal, reason string) {
	s.g.count.refusals.Add(1)
	s.answerAt = min(s.answerAt, now+link.ServerAckDelay)
	var buf [128]byte
	s.out.mu.Lock()
	defer s.out.mu.Unlock()
	s.out.addFrames(protocol.AppendRefused(buf[:0], s.received, id, code, reason), s.g.limits.backlogBytes)
}
