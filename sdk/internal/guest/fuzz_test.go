//go:build !wasip1

package guest

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"net"
	"testing"
)

// A tape is a socket that keeps what is written to it.
type tape struct {
	net.Conn
	written []byte
	closed  chan struct{}
}

func (s *tape) Write(p []byte) (int, error) { s.written = append(s.written, p...); return len(p), nil }
func (s *tape) Close() error                { close(s.closed); return nil }

func FuzzEachWholeCallIsAnsweredUntilAFrameIsWrong(f *testing.F) {
	frame := func(kind byte, body []byte) []byte {
		return append(append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), kind), body...)
	}
	f.Add(append(frame(frameCall, []byte("one")), frame(frameCall, nil)...))
	f.Add(frame(frameReply, []byte("unasked")))
	Register(func(*Conn) Handler { return func(input []byte) []byte { return input } })
	defer Register(nil)
	f.Fuzz(func(t *testing.T, stream []byte) {
		want := frame(frameHello, []byte("hotbay\x01"))
		for rest := stream; len(rest) >= 5 && rest[4] == frameCall; {
			size := int(binary.LittleEndian.Uint32(rest))
			if size > 1<<20 {
				return // a module believes its engine, and would make room for it
			} else if size > len(rest)-5 {
				break
			}
			want, rest = append(want, frame(frameDone, rest[5:5+size])...), rest[5+size:]
		}
		socket := &tape{closed: make(chan struct{})}
		go (&Conn{socket: socket, in: bufio.NewReader(bytes.NewReader(stream))}).answerCalls()
		if <-socket.closed; !bytes.Equal(socket.written, want) {
			t.Errorf("got %q, want %q", socket.written, want)
		}
	})
}
