package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

const (
	defaultComebackWait = 5 * time.Minute
	// retryPause is the least wait between logins when the server names none.
	retryPause = 500 * time.Millisecond
)

var errLost = &CloseError{Code: protocol.CloseTimeout, Reason: "the server no longer knows the session"}

// LoginToken logs the same player in again, without the password, until it is revoked. Keep it as you would a password.
func (c *Client) LoginToken() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.loginToken
}

// comesBack reports whether a session's end was nobody's wish. One that the realm refuses on the way back is tried again.
func (c *Client) comesBack(s *session, end *CloseError) bool {
	unwished := []protocol.CloseCode{protocol.CloseTimeout, protocol.CloseShutdown, protocol.CloseBacklog, protocol.CloseRejoin}
	return c.options.ComebackWait >= 0 && c.LoginToken() != "" &&
		(slices.Contains(unwished, end.Code) || end.Code == protocol.CloseRefused && s.comeback)
}

// comeBack gives why as its error if the realm stays out of reach.
func (c *Client) comeBack(why *CloseError) (*session, error) {
	c.announce(Event{Kind: Travelling, URL: c.options.URL, Code: why.Code, Reason: why.Reason})
	ctx, cancel := context.WithCancel(c.life)
	defer cancel()
	go func() {
		select {
		case <-c.closing:
			c.abort()
		case <-ctx.Done():
		}
	}()
	if why.Code == protocol.CloseRefused {
		pause(ctx, 2*retryPause)
	}
	s, err := c.openPatiently(ctx, cmp.Or(c.options.ComebackWait, defaultComebackWait), c.homes(), c.lastingLogin())
	if errors.Is(err, ErrUnreachable) {
		return nil, why
	} else if err == nil {
		s.comeback = true
	}
	return s, err
}

// lastingLogin is the login token, or the first proof if the server gave none.
func (c *Client) lastingLogin() protocol.LoginRequest {
	req := c.options.Login
	req.Register = false
	if token := c.LoginToken(); token != "" {
		req = protocol.LoginRequest{Build: req.Build, LoginToken: token}
	}
	return req
}

// openFirst tries each address once. It waits only in a queue, or for a player who is on their way home from a match.
func (c *Client) openFirst(ctx context.Context) (s *session, err error) {
	req := c.options.Login
	for _, url := range c.homes() {
		s, err = c.open(ctx, url, req)
		if refusal, ok := errors.AsType[*protocol.LoginError](err); ok {
			queued := refusal.QueuePlace > 0 && c.options.OnQueue != nil
			if queued || refusal.Code == protocol.LoginAway && req.LoginToken != "" {
				req.QueueTicket = refusal.QueueTicket
				return c.openPatiently(ctx, homeWait, c.homes(), req)
			}
		}
		if !errors.Is(err, ErrUnreachable) {
			break
		}
	}
	return s, err
}

// openPatiently tries the addresses in turn while they are unreachable or ask for that, and returns the last such error.
// Time in a queue does not count towards wait.
func (c *Client) openPatiently(ctx context.Context, wait time.Duration, urls []string, req protocol.LoginRequest) (*session, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	giveUp := time.AfterFunc(wait, cancel)
	defer giveUp.Stop()
	last := ErrUnreachable
	for turn := 0; ctx.Err() == nil; {
		s, err := c.open(ctx, urls[turn%len(urls)], req)
		refusal, refused := errors.AsType[*protocol.LoginError](err)
		switch {
		case refused && refusal.QueuePlace > 0:
			req.QueueTicket = refusal.QueueTicket
			giveUp.Reset(wait)
			if c.options.OnQueue != nil {
				c.options.OnQueue(refusal.QueuePlace)
			}
		case err != nil && !refused && ctx.Err() != nil:
			return nil, last
		case errors.Is(err, ErrUnreachable) || refused && refusal.RetryAfterMS > 0 && refusal.Code != protocol.LoginBanned:
			turn++
		default:
			return s, err
		}
		last = err
		if refused {
			pause(ctx, time.Duration(refusal.RetryAfterMS)*time.Millisecond)
		} else if turn%len(urls) == 0 {
			pause(ctx, retryPause+rand.N(retryPause)) // a realm's clients must not all come at once
		}
	}
	return nil, last
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// watch asks after a session while it is silent, and calls lose once the realm says that it is gone.
func (c *Client) watch(ctx context.Context, s *session, begun time.Duration, lose context.CancelCauseFunc) {
	urls := []string{s.base.String()}
	if !s.mirror {
		urls = slices.Compact(append(urls, c.homes()...))
	}
	for ctx.Err() == nil {
		c.mu.Lock()
		calm := max(s.heardAt, begun) + s.doubt - link.Now()
		c.mu.Unlock()
		if calm <= 0 && c.isLost(ctx, s, urls) {
			lose(errLost)
		}
		pause(ctx, max(calm, retryPause))
	}
}

// isLost asks all servers at once, since the session's own may hang, and takes the word of the first that has one.
func (c *Client) isLost(ctx context.Context, s *session, urls []string) bool {
	body, _ := json.Marshal(protocol.SessionQuery{Token: s.token[:], Node: s.node}) // plain fields cannot fail
	for url, status := range c.askAll(ctx, urls, http.MethodPost, "session", body) {
		c.prefer(url)
		return status == http.StatusGone
	}
	return false
}
