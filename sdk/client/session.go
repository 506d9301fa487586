package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

const (
	// attemptWait is how long one link may take to come up, before another socket is tried.
	attemptWait = 3 * time.Second
	// helloGap is the time between hellos, and between links that fail at once.
	helloGap = 250 * time.Millisecond
)

var errSilent = errors.New("it did not answer")

// A session is one login. Client.mu guards what changes.
type session struct {
	base               *url.URL
	socketURL, kcpAddr string
	token              [protocol.TokenSize]byte
	cipher             *protocol.Cipher
	node               string
	// comeback is set for a session that stands in for one that was lost.
	mirror, comeback bool

	heartbeat, silence, expiry time.Duration
	// doubt is the silence after which the client asks whether the session is lost.
	doubt time.Duration

	links          uint32
	pings          int
	trips          link.Trips
	followed       mapID
	heardAt        time.Duration
	received, told uint64
	untoldBytes    int
	handover       *protocol.Handover
	end            *CloseError
	// counted is set once the server has said how many of the client's frames it took in all.
	counted bool
}

func newSession(base *url.URL, r protocol.LoginReply) (*session, error) {
	if own, err := url.Parse(r.URL); err == nil && own.Host != "" {
		base = own
	}
	cipher, err := protocol.NewCipher(r.Session, r.ClientKey, r.ServerKey)
	if err != nil {
		return nil, err
	}
	host, port, err := net.SplitHostPort(r.KCP)
	if err != nil {
		return nil, err
	}
	if host == "" {
		host = base.Hostname()
	}
	if len(r.Token) != protocol.TokenSize || r.HeartbeatMS <= 0 {
		return nil, errors.New("it lacks a token or a heartbeat")
	}
	const dayMS = 24 * 60 * 60 * 1000
	if r.HeartbeatMS > dayMS || r.ResumeMS < 0 || r.ResumeMS > dayMS {
		return nil, fmt.Errorf("its heartbeat_ms is %d and its resume_ms %d, and each must be within a day", r.HeartbeatMS, r.ResumeMS)
	}
	heartbeat := time.Duration(r.HeartbeatMS) * time.Millisecond
	silence := protocol.SilentHeartbeats * heartbeat
	return &session{
		base: base, socketURL: base.JoinPath("ws").String(), kcpAddr: net.JoinHostPort(host, port),
		token: [protocol.TokenSize]byte(r.Token), cipher: cipher,
		node: r.Node, doubt: max(cmp.Or(time.Duration(min(r.FailoverMS, dayMS))*time.Millisecond, silence/2), heartbeat*5/4),
		heartbeat: heartbeat, silence: silence, expiry: silence + time.Duration(r.ResumeMS)*time.Millisecond,
	}, nil
}

// connect tries one link after another until one is up, or has brought the session's end.
func (c *Client) connect(ctx context.Context, s *session, wait time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	last := errSilent
	for {
		err := c.attempt(ctx, s)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return last
		case <-time.After(helloGap):
		}
	}
}

func (c *Client) attempt(ctx context.Context, s *session) error {
	ctx, cancel := context.WithTimeout(ctx, attemptWait)
	defer cancel()
	l, err := c.dial(ctx, s)
	if err != nil {
		return err
	}
	keep := context.AfterFunc(ctx, l.cut)
	for err == nil && !l.up && s.end == nil {
		err = l.read()
	}
	// A link that was cut just as it came up is found broken by play, and resumed.
	if keep(); l.up || s.end != nil {
		return nil
	}
	l.drop()
	if ctx.Err() != nil {
		return errSilent
	}
	return err
}

// play reads the session's links until it ends, and says why it did.
func (c *Client) play(s *session) *CloseError {
	ctx, lose := context.WithCancelCause(c.life)
	defer lose(nil)
	c.mu.Lock()
	begun, up := link.Now(), s.heardAt != 0
	c.mu.Unlock()
	go c.watch(ctx, s, begun, lose)
	if !up && s.end == nil {
		if end := c.reach(ctx, s, begun); end != nil {
			return end
		}
	}
	for {
		l := c.conn
		keep := context.AfterFunc(ctx, l.abandon)
		for c.deliver(); s.end == nil && l.read() == nil; {
			c.deliver()
		}
		keep()
		if s.end != nil {
			l.abandon()
		}
		l.drop()
		c.mu.Lock()
		left, heardAt := c.goodbye && len(c.backlog.Frames()) == 0, s.heardAt
		c.mu.Unlock()
		switch {
		case s.end != nil:
			return s.end
		case s.moves():
			return &CloseError{Code: protocol.CloseHandover}
		case left || c.life.Err() != nil:
			return &CloseError{Code: protocol.CloseBye}
		case ctx.Err() != nil:
			return errLost
		}
		c.announce(Event{Kind: Interrupted})
		if end := c.reach(ctx, s, heardAt); end != nil {
			return end
		}
	}
}

// reach brings up a link of a session that was last heard of at some time, or says why that is given up.
func (c *Client) reach(ctx context.Context, s *session, heardAt time.Duration) *CloseError {
	switch err := c.connect(ctx, s, heardAt+s.expiry-link.Now()); {
	case err == nil:
		return nil
	case errors.Is(context.Cause(ctx), errLost):
		return errLost
	default:
		return &CloseError{Code: protocol.CloseTimeout, Reason: fmt.Sprintf("nothing came from the server for %v: %v", s.expiry, err)}
	}
}

// obey applies one of the server's frames. The caller holds c.mu.
func (l *conn) obey(t protocol.FrameType, body []byte) error {
	c, s := l.c, l.s
	if t >= protocol.FirstNumbered {
		s.received++
		s.untoldBytes += len(body) + 2
	}
	switch t {
	case protocol.FrameAck:
		count, err := protocol.ParseAck(body)
		if err != nil || !c.backlog.Ack(count) {
			return protocol.ErrMalformed
		}
		c.settle()
		if !l.up {
			l.comeUp()
		}
	case protocol.FrameClose:
		return l.closed(body)
	case protocol.FrameView:
		defer c.followMap(s)
		return c.world.apply(link.Now(), body, c.options.OwnEventsOnly, &c.pending)
	case protocol.FramePong:
		return l.pong(body)
	case protocol.FrameLatest:
		return l.takeLatest(body, 0)
	case protocol.FrameAnswer:
		number, id, payload, err := protocol.ParseAnswer(body)
		answer := Answer{id, bytes.Clone(payload)}
		if err == nil && !c.conclude(number, outcome{Answer: answer}) && id != 0 {
			c.pending = append(c.pending, Event{Kind: Message, ID: id, Payload: answer.Payload})
		}
		return err
	case protocol.FrameMessage:
		id, payload, err := protocol.ParseMessage(body)
		if err != nil {
			return err
		}
		c.pending = append(c.pending, Event{Kind: Message, ID: id, Payload: bytes.Clone(payload)})
	case protocol.FrameRefused:
		r, err := protocol.ParseRefused(body)
		if err != nil {
			return err
		}
		c.refused(r)
	case protocol.FrameStatus:
		status := new(protocol.Status)
		if err := json.Unmarshal(body, status); err != nil {
			return err
		}
		c.pending = append(c.pending, Event{Kind: Status, Status: status})
	case protocol.FrameHandover:
		s.handover = new(protocol.Handover)
		return json.Unmarshal(body, s.handover)
	}
	return nil
}

// pong takes the measure of a round trip, and lets the server take its own.
func (l *conn) pong(body []byte) error {
	p, err := protocol.ParsePong(body)
	if err != nil {
		return err
	}
	c, trips, now := l.c, &l.s.trips, link.Now()
	trip := now - p.Stamp - p.Held
	trips.Add(trip)
	c.trip = trips.RoundTrip()
	if trip <= c.trip { // a slow one says little of when it left
		c.serverEpoch = p.Time.Add(trip/2 - now)
	}
	c.world.setTrip(now, c.trip, trips.Count() == 1)
	l.stream = protocol.AppendHeader(l.stream, protocol.FramePong, 0)
	return nil
}

// comeUp starts the client's stream with what the server has not had.
func (l *conn) comeUp() {
	c := l.c
	l.up, l.pingAt = true, link.Now()
	l.stream = append(l.stream, c.backlog.Frames()...)
	if c.goodbye {
		l.stream = append(l.stream, goodbyeFrame()...)
	}
	if l.s.heardAt != 0 {
		c.resumes.Add(1)
		c.pending = append(c.pending, Event{Kind: Resumed})
	}
	l.s.heardAt = l.pingAt
}

func (l *conn) closed(body []byte) error {
	last, err := protocol.ParseClose(body)
	if err == nil {
		l.c.backlog.Ack(last.Received)
		l.s.end, l.s.counted = &CloseError{Code: last.Code, Reason: last.Reason}, true
	}
	return err
}

// refuseUnsent reports the frames that an ended session never acknowledged, and starts the numbering afresh.
// Unless it is certain that the server took none of them, their reason says so.
func (c *Client) refuseUnsent(certain bool) {
	reason := "the session ended before the server acknowledged it"
	if !certain {
		reason += "; it may have taken effect"
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	number := c.backlog.Acked()
	for frames := c.backlog.Frames(); len(frames) > 0; c.lost++ {
		t, body, n, _ := protocol.SplitFrame(frames, protocol.MaxClientFrame)
		frames, number = frames[n:], number+1
		id := uint16(protocol.MoveID)
		if t == protocol.FrameMessage || t == protocol.FrameRequest {
			id, _, _ = protocol.ParseMessage(body)
		}
		if certain || c.requests[number] == nil {
			c.refused(protocol.Refused{Number: number, ID: id, Code: protocol.RefusedLeaving, Reason: reason})
		}
	}
	for number := range c.requests {
		c.conclude(number, outcome{err: ErrUnanswered})
	}
	c.backlog = link.Backlog{}
	c.settle()
}
