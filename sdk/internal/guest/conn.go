//go:build !wasip1

package guest

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"runtime"
	"runtime/debug"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A frame is a u32 body size, one of these kinds and the body.
const (
	frameHello    = 'H' // to the engine, first: "hotbay" and the ABI version as a byte
	frameCall     = 'C' // to the module: a call's input
	frameExchange = 'X' // to the engine: records that want a reply
	frameReply    = 'R' // to the module: that reply
	frameDone     = 'D' // to the engine: the call's last records
	framePanic    = 'P' // to the engine: message text, stack text
)

// A Conn is a copy's line to the engine.
type Conn struct {
	socket            net.Conn
	in                *bufio.Reader
	header            [5]byte
	out, input, reply []byte
}

// Exchange hands records to the engine. The reply is valid until the next
// Exchange. If the engine has dropped the copy, Exchange ends the goroutine.
func (c *Conn) Exchange(records []byte) []byte {
	if len(records) == 0 {
		return nil
	}
	c.send(frameExchange, records)
	c.reply = c.receive(frameReply, c.reply)
	return c.reply
}

// accept runs one copy for each connection, until the listener is closed.
func accept(listener net.Listener) error {
	for {
		socket, err := listener.Accept()
		if err != nil {
			return err
		}
		go (&Conn{socket: socket, in: bufio.NewReader(socket)}).answerCalls()
	}
}

func (c *Conn) answerCalls() {
	defer c.socket.Close()
	defer func() {
		if cause := recover(); cause != nil {
			var w abi.Writer
			c.send(framePanic, w.Text(fmt.Sprint(cause)).Bytes(debug.Stack()).Done())
		}
	}()
	c.send(frameHello, append([]byte("hotbay"), abi.Version))
	var handler Handler
	for {
		c.input = c.receive(frameCall, c.input)
		if handler == nil {
			if newCopy == nil {
				panic(unregistered)
			}
			handler = newCopy(c)
		}
		c.send(frameDone, handler(c.input))
		c.out, c.input, c.reply = trim(c.out), trim(c.input), trim(c.reply)
	}
}

func (c *Conn) send(kind byte, body []byte) {
	c.out = append(append(binary.LittleEndian.AppendUint32(c.out[:0], uint32(len(body))), kind), body...)
	if _, err := c.socket.Write(c.out); err != nil {
		runtime.Goexit()
	}
}

func (c *Conn) receive(kind byte, buf []byte) []byte {
	if _, err := io.ReadFull(c.in, c.header[:]); err != nil || c.header[4] != kind {
		runtime.Goexit()
	}
	buf = resize(buf, int(binary.LittleEndian.Uint32(c.header[:])))
	if _, err := io.ReadFull(c.in, buf); err != nil {
		runtime.Goexit()
	}
	return buf
}
