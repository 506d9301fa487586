package relay

import (
	"context"
	"fmt"
	"net"
	"sync"
)

// maxStreams bounds the connections that are open at once; further ones are hung up on.
const maxStreams = 64

// A Stream relays TCP. In an outage nothing passes, not even that one side has hung up, and afterwards all that waited does.
type Stream struct {
	front  net.Listener
	server *net.TCPAddr
	life   context.Context
	end    context.CancelFunc
	loops  sync.WaitGroup

	mu sync.Mutex
	up chan struct{} // nil unless there is an outage, at whose end it is closed
}

// NewStream starts a relay to a server on loopback.
func NewStream(server string) (*Stream, error) {
	to, err := net.ResolveTCPAddr("tcp", server)
	if err != nil {
		return nil, err
	}
	if !to.IP.IsLoopback() {
		return nil, fmt.Errorf("a relay sends only to loopback, and %s is elsewhere", server)
	}
	front, err := net.ListenTCP("tcp", &net.TCPAddr{IP: to.IP})
	if err != nil {
		return nil, err
	}
	s := &Stream{front: front, server: to}
	s.life, s.end = context.WithCancel(context.Background())
	s.loops.Go(s.accept)
	return s, nil
}

// Addr is where clients connect in place of the server.
func (s *Stream) Addr() string { return s.front.Addr().String() }

// SetDown starts or ends an outage.
func (s *Stream) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if down && s.up == nil {
		s.up = make(chan struct{})
	} else if !down && s.up != nil {
		close(s.up)
		s.up = nil
	}
}

// Close hangs up on everyone and waits for the relay's loops.
func (s *Stream) Close() {
	s.end()
	s.front.Close()
	s.loops.Wait()
}

// await waits out an outage, and reports false if the relay is closed first.
func (s *Stream) await() bool {
	s.mu.Lock()
	up := s.up
	s.mu.Unlock()
	if up != nil {
		select {
		case <-up:
		case <-s.life.Done():
		}
	}
	return s.life.Err() == nil
}

func (s *Stream) accept() {
	slots := make(chan struct{}, maxStreams)
	for {
		client, err := s.front.Accept()
		if err != nil {
			return
		}
		select {
		case slots <- struct{}{}:
			s.loops.Go(func() { s.serve(client); <-slots })
		default:
			client.Close()
		}
	}
}

func (s *Stream) serve(client net.Conn) {
	defer client.Close()
	if !s.await() {
		return
	}
	server, err := net.DialTCP("tcp", nil, s.server)
	if err != nil {
		return
	}
	defer context.AfterFunc(s.life, func() { client.Close(); server.Close() })()
	var back sync.WaitGroup
	back.Go(func() { s.pump(client, server) })
	s.pump(server, client)
	back.Wait()
}

func (s *Stream) pump(to, from net.Conn) {
	defer to.Close()
	for buf := make([]byte, bufferBytes); ; {
		n, err := from.Read(buf)
		if !s.await() || err != nil {
			return
		}
		if _, err := to.Write(buf[:n]); err != nil {
			return
		}
	}
}
