// Package client plays a Hotbay game from Go. It logs in, keeps the session alive
// through outages, comes back after a restart, follows hand-overs to a mirror and back, and mirrors what the
// player sees.
//
//	c, err := client.Dial(ctx, client.Options{
//		URL:   "http://127.0.0.1:7700",
//		Login: protocol.LoginRequest{Guest: "ada"},
//	})
//	if err != nil {
//		return err
//	}
//	defer c.Close(ctx)
//	c.Send(5000, nil)
//	for event := range c.Events() {
//		fmt.Println(event.Kind, event.ID, string(event.Payload))
//	}
//
// A Client's methods may be called from any goroutine.
package client

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

const (
	// maxBacklog is how many bytes may await the server's acknowledgement.
	maxBacklog = 4 << 20
	// defaultEventBuffer is how many events wait for the caller before the client stops reading.
	defaultEventBuffer = 256
)

// Options say where and how to play.
type Options struct {
	// URL is the server's HTTP or HTTPS address.
	URL string
	// OtherURLs are further addresses of the same realm, which are tried in turn when one cannot be reached.
	OtherURLs []string
	Login     protocol.LoginRequest
	// ComebackWait is how long the client tries to log in again, by its login token, when its session is lost or the
	// server stops. 0 means 5 minutes, and less that the client ends with its session.
	ComebackWait time.Duration
	// OnQueue, unless nil, makes Dial wait while the realm is full, and is told the place in the queue, then and in a
	// comeback. It must return at once.
	OnQueue func(place int)
	// WebSocket plays over a WebSocket in place of KCP.
	WebSocket bool
	// TLS, unless nil, replaces the system's settings for an HTTPS server.
	TLS *tls.Config
	// Via, unless nil, is given each session's KCP address and returns the one to send to.
	Via func(address string) string

	// EventBuffer is the capacity of Events; 0 means 256.
	EventBuffer int
	// OwnEventsOnly leaves out the enter, leave, move and attribute events of other
	// entities. World still follows them.
	OwnEventsOnly bool
	// NoPrediction gives every entity, the player too, as the server last told of it. The map is then not fetched.
	NoPrediction bool
	// OnCorrection, unless nil, is told by how many cells each word of the server's has moved the predicted
	// position, which is mostly 0. It must return at once, and must not call the client.
	OnCorrection func(cells float64)
}

// The errors of a Client, beside *protocol.LoginError and *CloseError.
var (
	ErrUnreachable = errors.New("the server cannot be reached")
	ErrClosed      = errors.New("the client is closed")
	ErrTooLarge    = errors.New("the payload is over 64 KiB; split it")
	ErrBacklog     = errors.New("4 MiB await the server's acknowledgement; send it again later")

	ErrLatestTooLarge = errors.New("a latest-wins message carries at most 1 KiB")
	ErrUnanswered     = errors.New("the session ended before the answer came; the request may have taken effect")
)

// A CloseError says why a session ended.
type CloseError struct {
	Code   protocol.CloseCode
	Reason string
}

func (e *CloseError) Error() string {
	if e.Reason == "" {
		return fmt.Sprintf("the session ended (%v)", e.Code)
	}
	return fmt.Sprintf("the session ended (%v): %s", e.Code, e.Reason)
}

// Stats count whole UDP payloads, or WebSocket messages, over the client's life.
type Stats struct {
	BytesIn, BytesOut     int64
	PacketsIn, PacketsOut int64
	// Dropped counts junk, cut and replayed datagrams.
	Dropped int64
	Resumes int64
}

// A Client is one player, at home or on a mirror.
type Client struct {
	options Options
	world   World
	events  chan Event
	life    context.Context // ends when the client gives up all that is undelivered
	abort   context.CancelFunc
	closing chan struct{} // closed by Close
	done    chan struct{}

	// These belong to the goroutine that reads.
	pending []Event
	deaf    bool // nobody takes events any more

	bytesIn, bytesOut, packetsIn, packetsOut, dropped, resumes atomic.Int64

	mu         sync.Mutex
	conn       *conn // nil between links
	backlog    link.Backlog
	settled    chan struct{} // unless nil, closed when backlog shrinks
	lost       int           // frames that ended sessions never took
	frame      []byte
	player     uint64
	loginToken string
	// answering is the realm's URL that has answered last.
	answering string
	goodbye   bool
	over      bool
	err       error

	requests map[uint64]chan outcome // by number
	dropMap  context.CancelFunc      // ends the fetching of a map
	trip     time.Duration
	// serverEpoch is the server's time when link.Now was 0.
	serverEpoch time.Time
}

// Dial logs in and opens the session; ctx bounds only that. The first event is
// Joined, or Closed if the realm cannot take the player in. The error is a
// *protocol.LoginError if the login was refused, and wraps ErrUnreachable if the
// server did not answer. The caller must Close the client.
func Dial(ctx context.Context, o Options) (*Client, error) {
	if o.EventBuffer <= 0 {
		o.EventBuffer = defaultEventBuffer
	}
	c := &Client{options: o, events: make(chan Event, o.EventBuffer), closing: make(chan struct{}), done: make(chan struct{})}
	c.requests, c.dropMap = map[uint64]chan outcome{}, func() {}
	c.world.plain, c.world.onCorrection = o.NoPrediction, o.OnCorrection
	c.life, c.abort = context.WithCancel(context.Background())
	s, err := c.openFirst(ctx)
	if err != nil {
		c.abort()
		return nil, err
	}
	go c.run(s)
	return c, nil
}

// Events is what happens, in order. It ends with a Closed event and is then closed.
// While it is full the client reads nothing, and the server drops it in the end.
func (c *Client) Events() <-chan Event { return c.events }

// World is what the player sees. It may be ahead of Events.
func (c *Client) World() *World { return &c.world }

// Player is the player's ID.
func (c *Client) Player() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.player
}

// Err is nil until the client has ended, and after its own Close. Otherwise it is
// a *CloseError, or the error of a login in a comeback or on the way home from a mirror.
func (c *Client) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// RoundTrip is the time that the network takes to the server and back. It is 0 until the first has been measured.
func (c *Client) RoundTrip() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.trip
}

// ServerTime is what the server's clock shows now. Until the first round trip, it is this machine's time.
func (c *Client) ServerTime() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.serverEpoch.IsZero() {
		return time.Now()
	}
	return c.serverEpoch.Add(link.Now())
}

// Stats reads the counters.
func (c *Client) Stats() Stats {
	return Stats{
		BytesIn: c.bytesIn.Load(), BytesOut: c.bytesOut.Load(), PacketsIn: c.packetsIn.Load(),
		PacketsOut: c.packetsOut.Load(), Dropped: c.dropped.Load(), Resumes: c.resumes.Load(),
	}
}

// Send queues a message and returns its number in the session, which a Refused event repeats.
func (c *Client) Send(id uint16, payload []byte) (uint64, error) {
	if len(payload) > protocol.MaxPayload {
		return 0, ErrTooLarge
	}
	return c.queue(nil, func(b []byte) []byte { return protocol.AppendMessage(b, id, payload) })
}

// SendJSON is Send with v as JSON.
func (c *Client) SendJSON(id uint16, v any) (uint64, error) {
	payload, err := json.Marshal(v)
	if err != nil {
		return 0, fmt.Errorf("message %d: %w", id, err)
	}
	return c.Send(id, payload)
}

func (c *Client) queue(in *motion.Input, appendFrame func([]byte) []byte) (uint64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.add(appendFrame(c.scratch()), in)
}

func (c *Client) scratch() []byte { return link.Emptied(c.frame) }

// add sends a numbered frame, and predicts its input if it has one. The caller holds c.mu.
func (c *Client) add(frame []byte, in *motion.Input) (uint64, error) {
	c.frame = frame
	if c.goodbye || c.over {
		return 0, ErrClosed
	}
	if len(c.backlog.Frames())+len(frame) > maxBacklog {
		return 0, ErrBacklog
	}
	number := c.backlog.Add(frame)
	moment := c.world.moment(number, in)
	if l := c.conn; l != nil && l.up {
		if moment != (protocol.Moment{}) {
			l.stream = protocol.AppendMoment(l.stream, moment)
		}
		if l.kcp != nil && in != nil && in.Kind != motion.Move {
			l.kcp.Hurry()
		}
		c.write(frame)
	}
	return number, nil
}

// write sends frames if a link is up. The caller holds c.mu.
func (c *Client) write(frames []byte) {
	if l := c.conn; l != nil && l.up {
		l.stream = append(l.stream, frames...)
		l.service(link.Now())
	}
}

// Flush waits until the server has all that was sent, or it has been reported as
// refused. Events must be read meanwhile.
func (c *Client) Flush(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.backlog.Frames()) > 0 {
		if c.settled == nil {
			c.settled = make(chan struct{})
		}
		settled := c.settled
		c.write(protocol.AppendHeader(nil, protocol.FramePing, 0))
		c.mu.Unlock()
		select {
		case <-settled:
		case <-ctx.Done():
		}
		c.mu.Lock()
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return c.err
}

func (c *Client) settle() {
	if c.settled != nil {
		close(c.settled)
		c.settled = nil
	}
}

// Close delivers what was sent, says goodbye, and waits for the server's last
// answers, which still come as events. If nobody reads Events for a second, the
// rest are dropped. When ctx ends it gives up. It returns an error if it gave up
// or if some frames never reached the server; the client is closed either way.
func (c *Client) Close(ctx context.Context) error {
	c.mu.Lock()
	lost := c.lost
	if !c.goodbye {
		c.goodbye = true
		close(c.closing)
		c.write(goodbyeFrame())
		if (c.conn == nil || !c.conn.up) && len(c.backlog.Frames()) == 0 {
			c.abort()
		}
	}
	c.mu.Unlock()
	select {
	case <-c.done:
	case <-ctx.Done():
		c.abort()
		<-c.done
		return ctx.Err()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lost > lost {
		return fmt.Errorf("%w, and the last %d frames never reached the server", ErrClosed, c.lost-lost)
	}
	return nil
}

func goodbyeFrame() []byte {
	return protocol.AppendClose(nil, protocol.Close{Code: protocol.CloseBye})
}
