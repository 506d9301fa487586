package client

import (
	"context"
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
	// retryPause is the wait between logins when the server names none.
	retryPause = 500 * time.Millisecond
)

// run plays one session after another until the client ends.
func (c *Client) run(s *session) {
	var homeToken string
	var err error
	for err == nil {
		end := c.play(s)
		c.refuseUnsent(s.counted)
		c.mu.Lock()
		goodbye := c.goodbye
		c.mu.Unlock()
		// A hand-over stands even if the close that follows it never arrives.
		sent := s.handover != nil && (end.Code == protocol.CloseHandover || end.Code == protocol.CloseTimeout)
		switch {
		case goodbye || !sent && !s.mirror:
			err = end
		case sent:
			homeToken = s.handover.HomeToken
			if s, err = c.goToMirror(*s.handover, end); err != nil && c.life.Err() == nil {
				s, err = c.goHome(homeToken, &CloseError{Code: protocol.CloseReturn, Reason: err.Error()})
			}
		default:
			s, err = c.goHome(homeToken, end)
		}
	}
	c.finish(err)
}

func (c *Client) goToMirror(h protocol.Handover, why *CloseError) (*session, error) {
	c.announce(Event{Kind: Travelling, URL: h.URL, Code: why.Code, Reason: why.Reason})
	ctx, cancel := context.WithTimeout(c.life, mirrorWait)
	defer cancel()
	s, err := c.openPatiently(ctx, h.URL, protocol.LoginRequest{Build: c.options.Login.Build, Handover: h.Token})
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		s.mirror = true
		s.silence, s.expiry = min(s.silence, mirrorWait), min(s.expiry, mirrorOutage)
	}
	return s, err
}

func (c *Client) goHome(token string, why *CloseError) (*session, error) {
	c.announce(Event{Kind: Travelling, URL: c.options.URL, Code: why.Code, Reason: why.Reason})
	ctx, cancel := context.WithTimeout(c.life, homeWait)
	defer cancel()
	original := c.options.Login
	original.Register = false
	s, err := c.openPatiently(ctx, c.options.URL, protocol.LoginRequest{Build: original.Build, Handover: token})
	if _, refused := errors.AsType[*protocol.LoginError](err); refused && ctx.Err() == nil {
		return c.openPatiently(ctx, c.options.URL, original)
	}
	return s, err
}

// openPatiently tries again while the server is unreachable or asks for that. It returns the last such error.
func (c *Client) openPatiently(ctx context.Context, url string, req protocol.LoginRequest) (*session, error) {
	last := ErrUnreachable
	for {
		s, err := c.open(ctx, url, req)
		pause := retryPause
		if refusal, ok := errors.AsType[*protocol.LoginError](err); ok && refusal.RetryAfterMS > 0 {
			pause = time.Duration(refusal.RetryAfterMS) * time.Millisecond
		} else if err != nil && ctx.Err() != nil {
			return nil, last
		} else if !errors.Is(err, ErrUnreachable) {
			return s, err
		}
		last = err
		select {
		case <-ctx.Done():
			return nil, last
		case <-time.After(pause):
		}
	}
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
