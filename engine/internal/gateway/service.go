package gateway

import (
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// service does all that is due in a session, on its sender's goroutine, and sets
// the alarm for what comes next.
func (s *session) service() {
	s.drive.Lock()
	defer s.drive.Unlock()
	now, limits, out := link.Now(), &s.g.limits, &s.out
	out.mu.Lock()
	out.queued = false
	overflowed, closed, tooManyViews := out.overflowed, out.code != 0, out.views == viewsTooMany
	out.mu.Unlock()

	if s.phase == connecting || s.phase >= ended {
		s.expire(now)
		return
	}
	if s.phase < closing && !overflowed && (closed || s.phase == leaving && now >= s.phaseAt+goodbyeWait) {
		s.beginClosing(now)
	}
	silent := now >= s.heardAt+limits.silence
	if silent && s.socket != nil {
		s.detach()
	}
	up := !silent && (s.kcp != nil || s.socket != nil)
	switch {
	case overflowed:
		s.end(now, protocol.CloseBacklog, fmt.Sprintf("the client left more than %d KiB unread", s.g.settings.BacklogKiB))
	case now >= s.heardAt+limits.expiry:
		s.end(now, protocol.CloseTimeout, fmt.Sprintf("nothing came from the client for %v", limits.expiry))
	case up && now-s.behindAt >= limits.expiry:
		s.end(now, protocol.CloseBacklog, fmt.Sprintf("the client did not keep up for %v", limits.expiry))
	case s.phase == closing && (now >= s.phaseAt+limits.expiry || !up && s.g.stopping.Err() != nil):
		s.end(now, s.last.Code, s.last.Reason)
	case up && s.g.lapsed():
		s.pause()
		s.behindAt = link.Never
		s.arm(now, now+lapsedPoll)
	case !up:
		// Nothing is sent into an outage. A KCP link is kept, in case it comes back.
		s.pause()
		s.behindAt = link.Never
		s.arm(now, min(s.heardAt+limits.expiry, s.phaseDue()))
	default:
		s.deliver(now, tooManyViews)
	}
}

// expire forgets a token that was not used in time, or a session that ended long ago.
func (s *session) expire(now time.Duration) {
	due := s.phaseAt + s.g.limits.expiry
	if s.phase == connecting {
		due = s.heardAt + connectWindow
	}
	if s.phase == forgotten || now >= due {
		s.forget()
	} else {
		s.arm(now, due)
	}
}

func (s *session) phaseDue() time.Duration {
	switch s.phase {
	case leaving:
		return s.phaseAt + goodbyeWait
	case closing:
		return s.phaseAt + s.g.limits.expiry
	}
	return link.Never
}

func (s *session) beginClosing(now time.Duration) {
	s.seal(protocol.CloseBye, "")
	s.enter(now, closing)
	s.told, s.answerAt = s.received, link.Never
	s.out.mu.Lock()
	if s.out.linked {
		s.out.stream = protocol.AppendClose(s.out.stream, s.last)
	}
	s.out.mu.Unlock()
}

// deliver feeds a link that is up, and stops or restarts views by how it keeps up.
func (s *session) deliver(now time.Duration, tooManyViews bool) {
	limits := &s.g.limits
	if now >= s.retryAt {
		s.readFrames(now)
	}
	more := s.refill(now)
	due := min(s.heardAt+limits.silence, s.phaseDue(), s.retryAt)
	if s.kcp != nil {
		s.sender.cipher, s.sender.to = s.cipher, s.route
		s.sent += s.kcp.Flush(now, s.sending[s.sent:], s.sender.emit)
		s.sendLatest()
		due = min(due, s.kcp.Due(s.sent < len(s.sending)))
	} else {
		n := s.socket.Flush(s.sending[s.sent:])
		s.sent += n
		s.g.count.bytesOut.Add(int64(n))
	}

	behind := s.sent < len(s.sending)
	if behind {
		s.behindAt = min(s.behindAt, now)
		due = min(due, s.behindAt+limits.expiry)
	} else {
		s.behindAt = link.Never
		due = min(due, s.answerAt)
	}
	if more && !behind {
		due = now
	}
	switch {
	case s.phase == closing && !behind && !more && s.kcp != nil && s.kcp.Drained():
		s.kcp = nil // the client has the last word already
		s.end(now, s.last.Code, s.last.Reason)
		return
	case !s.paused && s.seat != nil && (tooManyViews || !s.sendingFresh && now-s.behindAt >= limits.heartbeat):
		s.pause()
		due = now
	case s.paused && s.seat != nil && !behind && !more && (s.kcp == nil || !s.kcp.Congested()):
		s.refresh()
	}
	s.arm(now, due)
}

// refill takes the outbox's stream once the link has had all of the last, and adds
// a FrameAck if one can ride along or is due. It reports whether it left any behind.
func (s *session) refill(now time.Duration) (more bool) {
	out := &s.out
	out.mu.Lock()
	defer out.mu.Unlock()
	if s.sent < len(s.sending) {
		return len(out.stream)+len(out.latest) > 0
	}
	if s.socket != nil && s.phase < closing {
		out.stream, out.latest = append(out.stream, out.latest...), link.Emptied(out.latest)
	}
	s.sending, s.sent, out.stream = out.stream, 0, link.Emptied(s.sending)
	s.sendingFresh, out.fresh = out.fresh, false
	if now >= s.answerAt || len(s.sending) > 0 && (s.told < s.received || s.answerAt != link.Never) {
		s.sending = s.appendPong(protocol.AppendAck(s.sending, s.received), now)
		s.told, s.untoldBytes, s.answerAt = s.received, 0, link.Never
	}
	return false
}

// sendLatest sends the latest-wins messages of a KCP link in datagrams of their own.
func (s *session) sendLatest() {
	out, frames := &s.out, s.sender.latest[:0]
	out.mu.Lock()
	frames, out.latest = append(frames, out.latest...), link.Emptied(out.latest)
	out.mu.Unlock()
	link.PackLatest(frames, func(body []byte) { s.sender.seal(protocol.DatagramLatest, body) })
	s.sender.latest = frames
}
