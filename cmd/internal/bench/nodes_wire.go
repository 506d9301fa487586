package bench

import (
	"net"
	"sync"
	"sync/atomic"
)

// A wire carries one node's TCP connections to one service. It can be cut, and it shows what passes.
type wire struct {
	listener net.Listener
	// upstream gives the service's address. tap sees each piece, and holds it up until it returns.
	upstream func() string
	tap      func(piece []byte, outgoing bool)
	sent     atomic.Int64

	// whole is held for writing while the wire is cut. As on a real network, nothing is refused then, and all waits.
	whole sync.RWMutex
}

// newWire returns one that works until its listener is closed and its connections have ended.
func newWire(upstream func() string, tap func([]byte, bool)) (*wire, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	w := &wire{listener: listener, upstream: upstream, tap: tap}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go w.connect(near)
		}
	}()
	return w, nil
}

func (w *wire) cut() (mend func()) {
	w.whole.Lock()
	return w.whole.Unlock
}

func (w *wire) awaitWhole() {
	w.whole.RLock()
	defer w.whole.RUnlock()
}

func (w *wire) connect(near net.Conn) {
	w.awaitWhole()
	far, err := net.Dial("tcp", w.upstream())
	if err != nil {
		near.Close()
		return
	}
	go w.carry(far, near, false)
	w.carry(near, far, true)
}

func (w *wire) carry(from, to net.Conn, outgoing bool) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if outgoing {
			w.sent.Add(int64(n))
		}
		if w.tap != nil {
			w.tap(buffer[:n], outgoing)
		}
		w.awaitWhole()
		if _, failed := to.Write(buffer[:n]); failed != nil || err != nil {
			return
		}
	}
}
