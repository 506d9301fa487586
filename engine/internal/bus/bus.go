// Package bus is how servers talk: core NATS, embedded or outside. It promises
// nothing of a message, which may be lost, repeated, late or out of order, so
// whoever sends one sends it again until it has had its effect.
package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/hotbay-engine/hotbay/engine/internal/keyfile"
)

const (
	// MaxBytes is the largest message, and the default of an outside nats-server too.
	MaxBytes = 1 << 20
	// Past either of these, a subscriber that is behind loses messages.
	maxPendingMessages = 65_536
	maxPendingBytes    = 64 << 20

	reconnectWait = 250 * time.Millisecond
	pingEvery     = 2 * time.Second
	writeTimeout  = 2 * time.Second
)

var (
	// ErrDown reports that NATS cannot be reached just now.
	ErrDown = errors.New("NATS cannot be reached")
	// ErrNobody reports a request to a subject that has no subscriber.
	ErrNobody = nats.ErrNoResponders
)

// Options is what Open needs.
type Options struct {
	Settings
	// Dir is where the files that Settings name are looked for.
	Dir string
	// Keys, unless nil, reads the certificate again when it changes.
	Keys *keyfile.Watcher
	// Name is this server's, for NATS's own monitoring.
	Name   string
	Logger *slog.Logger
}

// A Bus is one server's connection. Its methods may be called from any goroutine.
// Those that send can wait up to 2 s for a NATS that hangs, so keep them off the tick.
type Bus struct {
	conn     atomic.Pointer[nats.Conn]
	embedded *server.Server
	prefix   string
	url      string
	log      *slog.Logger
	// dial makes a connection, which keeps trying while NATS is away.
	dial func() (*nats.Conn, error)

	// mu orders the changes of conn with those of its subscriptions.
	mu            sync.Mutex
	subscriptions map[*subscription]bool
	closed        bool
}

// Open starts the embedded server or connects to an outside one. One that refuses
// this server is an error. One that is away is tried again for ever, now and later.
func Open(ctx context.Context, o Options) (*Bus, error) {
	if err := o.Check(); err != nil {
		return nil, fmt.Errorf("nats.%w", err)
	}
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	b := &Bus{prefix: cmp.Or(o.Prefix, "hotbay") + ".", log: o.Logger, subscriptions: map[*subscription]bool{}}
	options, err := o.client(b.prefix)
	if err != nil {
		return nil, err
	}
	if o.URL == "" {
		if b.embedded, err = embed(ctx, o); err != nil {
			return nil, err
		}
		if options = append(options, nats.InProcessServer(b.embedded)); o.Listen != "" {
			b.url = b.embedded.ClientURL()
		}
	}
	options = append(options, nats.ClosedHandler(b.replace))
	b.dial = func() (*nats.Conn, error) {
		return nats.Connect(o.URL, append(options, nats.RetryOnFailedConnect(true))...)
	}
	b.mu.Lock()
	conn, err := nats.Connect(o.URL, options...)
	if o.URL != "" && away(err) {
		o.Logger.Warn("NATS cannot be reached yet; this server keeps trying", "error", err)
		conn, err = b.dial()
	}
	b.conn.Store(conn)
	b.closed = err != nil
	b.mu.Unlock()
	if err != nil {
		b.Close()
		return nil, fmt.Errorf("NATS does not take this server: %w; check the [nats] table's url, credentials and certificates", err)
	}
	return b, nil
}

func away(err error) bool {
	op, isNetwork := errors.AsType[*net.OpError](err)
	// A TLS alert from the server is an OpError too, and is a refusal.
	return isNetwork && op.Op != "remote error" || errors.Is(err, nats.ErrNoServers) || errors.Is(err, nats.ErrTimeout) || errors.Is(err, io.EOF)
}

func (o Options) client(prefix string) ([]nats.Option, error) {
	options := []nats.Option{
		nats.Name(o.Name), nats.CustomInboxPrefix(prefix + "reply"), nats.NoCallbacksAfterClientClose(), nats.IgnoreAuthErrorAbort(),
		nats.MaxReconnects(-1), nats.ReconnectWait(reconnectWait), nats.ReconnectJitter(reconnectWait/2, reconnectWait),
		nats.PingInterval(pingEvery), nats.MaxPingsOutstanding(3), nats.FlusherTimeout(writeTimeout),
		// What was said during an outage is stale by its end.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(conn *nats.Conn, err error) {
			o.Logger.Warn("the connection to NATS is lost", "error", cmp.Or(err, conn.LastError(), ErrDown))
		}),
		nats.ConnectHandler(o.checkPayload),
		nats.ReconnectHandler(func(conn *nats.Conn) {
			o.Logger.Info("NATS is back")
			o.checkPayload(conn)
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			o.Logger.Warn("NATS reports an error", "error", err)
		}),
	}
	if token := o.token(); token != "" {
		options = append(options, nats.Token(token))
	}
	if o.URL == "" {
		return options, nil
	}
	if o.CredentialsFile != "" {
		options = append(options, nats.UserCredentials(o.file(o.CredentialsFile)))
	}
	if !o.secure() {
		// The cluster may name further servers, which need not be on loopback.
		return append(options, nats.IgnoreDiscoveredServers()), nil
	}
	c, err := o.tlsConfig()
	return append(options, nats.Secure(c)), err
}

func (o Options) checkPayload(conn *nats.Conn) {
	if conn.MaxPayload() < MaxBytes {
		o.Logger.Warn("NATS takes smaller messages than servers may send, so a hand-over or an AI server can fail; raise its max_payload",
			"max_payload", conn.MaxPayload(), "needed", MaxBytes)
	}
}

// URL is where other servers reach the embedded NATS, or empty if they cannot.
func (b *Bus) URL() string { return b.url }

// Embedded reports whether NATS runs in this process.
func (b *Bus) Embedded() bool { return b.embedded != nil }

// Connected reports whether NATS can be reached, as far as is known.
func (b *Bus) Connected() bool { return b.conn.Load().IsConnected() }

// Publish sends data to all who subscribe to the subject, this server included. It keeps nothing of data.
func (b *Bus) Publish(subject string, data []byte) error {
	return plain(b.conn.Load().Publish(b.prefix+subject, data))
}

// Request is Publish that waits for the first Reply, or for ctx to end.
func (b *Bus) Request(ctx context.Context, subject string, data []byte) ([]byte, error) {
	m, err := b.conn.Load().RequestWithContext(ctx, b.prefix+subject, data)
	if err != nil {
		return nil, plain(err)
	}
	return m.Data, nil
}

func plain(err error) error {
	if errors.Is(err, nats.ErrReconnectBufExceeded) || errors.Is(err, nats.ErrConnectionClosed) {
		return ErrDown
	}
	return err
}

// A Message belongs to the subscriber that gets it.
type Message struct {
	Subject string
	Data    []byte
	msg     *nats.Msg
}

// Reply answers a Request, from any goroutine.
func (m Message) Reply(data []byte) error { return plain(m.msg.Respond(data)) }

// Flush returns once NATS has taken all that was published or subscribed to before it.
func (b *Bus) Flush(ctx context.Context) error {
	if !b.Connected() {
		return ErrDown
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return plain(b.conn.Load().FlushWithContext(ctx))
}

// Close ends the connection and the embedded server.
func (b *Bus) Close() {
	b.mu.Lock()
	b.closed = true
	b.mu.Unlock()
	if conn := b.conn.Load(); conn != nil {
		conn.Close()
	}
	if b.embedded != nil {
		b.embedded.Shutdown()
		b.embedded.WaitForShutdown()
	}
}
