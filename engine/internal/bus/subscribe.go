package bus

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// A subscription outlives the connections that carry it.
type subscription struct {
	subject string
	deliver nats.MsgHandler
	current *nats.Subscription
}

func (s *subscription) attach(conn *nats.Conn) (err error) {
	s.current, err = conn.Subscribe(s.subject, s.deliver)
	if err == nil {
		err = s.current.SetPendingLimits(maxPendingMessages, maxPendingBytes)
	}
	if conn.IsClosed() {
		return nil // the connection that replaces this one takes it over
	}
	return err
}

// Subscribe calls handle for each message of a subject, which may have NATS's wildcards,
// one at a time on a goroutine of its own. It lasts through outages. stop returns once
// handle will not run again, so handle must not call it.
func (b *Bus) Subscribe(subject string, handle func(Message)) (stop func(), err error) {
	var handling sync.Mutex
	stopped := false
	s := &subscription{subject: b.prefix + subject, deliver: func(m *nats.Msg) {
		handling.Lock()
		defer handling.Unlock()
		if !stopped {
			handle(Message{strings.TrimPrefix(m.Subject, b.prefix), m.Data, m})
		}
	}}
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := s.attach(b.conn.Load()); err != nil {
		return nil, fmt.Errorf("subscribing to %s: %w", subject, err)
	}
	b.subscriptions[s] = true
	return func() {
		b.mu.Lock()
		delete(b.subscriptions, s)
		b.mu.Unlock()
		_ = s.current.Unsubscribe() // it fails only when it is over already
		handling.Lock()
		defer handling.Unlock()
		stopped = true
	}, nil
}

// replace follows a connection that the library has closed for good, as it does on any
// error from the server that it does not know. It runs on that connection's own goroutine.
func (b *Bus) replace(old *nats.Conn) {
	for {
		time.Sleep(reconnectWait)
		err := b.redial(old)
		if err == nil {
			return
		}
		b.log.Warn("NATS does not take this server, which keeps trying", "error", err)
	}
}

func (b *Bus) redial(old *nats.Conn) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed || b.conn.Load() != old {
		return nil
	}
	conn, err := b.dial()
	if err != nil {
		return err
	}
	for s := range b.subscriptions {
		if err := s.attach(conn); err != nil {
			conn.Close()
			return err
		}
	}
	b.conn.Store(conn)
	if conn.IsConnected() {
		b.log.Info("NATS is back")
	}
	return nil
}
