package client

import (
	"errors"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	// mirrorWait is how long a mirror may keep the player out, before the client goes home.
	mirrorWait = 10 * time.Second
	// mirrorOutage is how long a mirror may be silent. A client cannot tell its own outage, which
	// should not cost it the match, from a dead mirror, after which it should be home within 30 s.
	mirrorOutage = 25 * time.Second
	// homeWait is how long the client keeps trying to log in at home.
	homeWait = 2 * time.Minute
)

// run plays one session after another until the client ends.
func (c *Client) run(s *session) {
	var homeToken string
	var err error
	for err == nil {
		var end *CloseError
		s, end = c.playAcrossNodes(s)
		c.refuseUnsent(s.counted)
		c.mu.Lock()
		goodbye := c.goodbye
		c.mu.Unlock()
		// A hand-over stands even if the close that follows it never arrives.
		sent := s.handover != nil && (end.Code == protocol.CloseHandover || end.Code == protocol.CloseTimeout)
		switch {
		case goodbye || !sent && !s.mirror && !c.comesBack(s, end):
			err = end
		case sent:
			homeToken = s.handover.HomeToken
			if s, err = c.goToMirror(*s.handover, end); err != nil && c.life.Err() == nil {
				s, err = c.goHome(homeToken, &CloseError{Code: protocol.CloseReturn, Reason: err.Error()})
			}
		case s.mirror:
			s, err = c.goHome(homeToken, end)
		default:
			s, err = c.comeBack(end)
		}
	}
	c.finish(err)
}

// goToMirror follows a hand-over. One without a way home leads to another part of the same realm.
func (c *Client) goToMirror(h protocol.Handover, why *CloseError) (*session, error) {
	c.announce(Event{Kind: Travelling, URL: h.URL, Code: why.Code, Reason: why.Reason})
	s, err := c.openPatiently(c.life, mirrorWait, []string{h.URL}, protocol.LoginRequest{Build: c.options.Login.Build, Handover: h.Token})
	if err == nil && h.HomeToken != "" {
		c.mu.Lock()
		defer c.mu.Unlock()
		s.mirror = true
		s.silence, s.expiry = min(s.silence, mirrorWait), min(s.expiry, mirrorOutage)
	}
	return s, err
}

func (c *Client) goHome(token string, why *CloseError) (*session, error) {
	if token == "" {
		return c.comeBack(why)
	}
	c.announce(Event{Kind: Travelling, URL: c.options.URL, Code: why.Code, Reason: why.Reason})
	s, err := c.openPatiently(c.life, homeWait, c.homes(), protocol.LoginRequest{Build: c.options.Login.Build, Handover: token})
	if refusal, ok := errors.AsType[*protocol.LoginError](err); ok && refusal.RetryAfterMS == 0 {
		return c.openPatiently(c.life, homeWait, c.homes(), c.lastingLogin())
	}
	return s, err
}

func (c *Client) announce(e Event) {
	c.pending = append(c.pending, e)
	c.deliver()
}

func (c *Client) finish(err error) {
	last := Event{Kind: Closed, Code: protocol.CloseTimeout, Reason: err.Error()}
	if end, ok := errors.AsType[*CloseError](err); ok {
		last.Code, last.Reason = end.Code, end.Reason
	} else if !errors.Is(err, ErrUnreachable) {
		last.Code = protocol.CloseRefused
	}
	c.mu.Lock()
	if c.goodbye && (last.Code == protocol.CloseBye || c.life.Err() != nil) {
		err, last = nil, Event{Kind: Closed, Code: protocol.CloseBye}
	}
	c.over, c.err = true, err
	c.mu.Unlock()
	c.refuseUnsent(true)
	c.announce(last)
	c.abort()
	close(c.events)
	close(c.done)
}
