package link

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"

	"github.com/coder/websocket"
)

const (
	// maxSocketMessage is the largest WebSocket message that either side takes.
	maxSocketMessage = 128 << 10
	// socketPiece is the largest that this side sends.
	socketPiece = 64 << 10
)

// ErrText is the error of a WebSocket message that is not binary.
var ErrText = errors.New("a WebSocket message is text; send binary")

// A Socket carries a stream over a WebSocket, without ever blocking its sender.
type Socket struct {
	Conn *websocket.Conn

	in     bytes.Buffer
	out    []byte
	busy   atomic.Bool // out belongs to Write
	wanted atomic.Bool // Flush left bytes behind
	work   chan struct{}
}

// NewSocket wraps a connection. The caller runs Write on a goroutine of its own.
func NewSocket(conn *websocket.Conn) *Socket {
	conn.SetReadLimit(maxSocketMessage)
	return &Socket{Conn: conn, work: make(chan struct{}, 1)}
}

// Read waits for a message, which lasts until the next call.
func (s *Socket) Read(ctx context.Context) ([]byte, error) {
	kind, r, err := s.Conn.Reader(ctx)
	if err != nil {
		return nil, err
	}
	if kind != websocket.MessageBinary {
		return nil, ErrText
	}
	s.in = *bytes.NewBuffer(Emptied(s.in.Bytes()))
	_, err = s.in.ReadFrom(r)
	return s.in.Bytes(), err
}

// Flush takes a piece of waiting, unless the last is still being written, and returns how much.
func (s *Socket) Flush(waiting []byte) (taken int) {
	if len(waiting) == 0 {
		return 0
	}
	s.wanted.Store(true)
	if s.busy.Load() {
		return 0
	}
	taken = min(len(waiting), socketPiece)
	s.out = append(Emptied(s.out), waiting[:taken]...)
	s.wanted.Store(taken < len(waiting))
	s.busy.Store(true)
	s.work <- struct{}{}
	return taken
}

// Write sends what Flush takes until stop is closed or the connection fails. It
// calls room when a Flush that left bytes behind is worth repeating.
func (s *Socket) Write(stop <-chan struct{}, room func()) {
	for {
		select {
		case <-stop:
			return
		case <-s.work:
		}
		if s.Conn.Write(context.Background(), websocket.MessageBinary, s.out) != nil {
			return // Read meets the same failure, after what the peer had sent
		}
		s.busy.Store(false)
		if s.wanted.Swap(false) {
			room()
		}
	}
}
