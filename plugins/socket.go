package plugins

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A frame is a u32 body size, one of these kinds and the body. See docs/abi.md.
const (
	frameHello    = 'H'
	frameCall     = 'C'
	frameExchange = 'X'
	frameReply    = 'R'
	frameDone     = 'D'
	framePanic    = 'P'
)

const (
	// exitPatience is how long a failed process gets to write its stack and exit.
	exitPatience = 30 * time.Millisecond
	// keptBytes is the largest buffer that a copy keeps from one call to the next.
	keptBytes = 128 << 10
)

var errTooLarge = errors.New("the frame is too large")

// socketCopy is a copy in a process, at the far end of a socket.
type socketCopy struct {
	env
	process *process
	owner   bool // the process is this copy's alone, and ends with it
	socket  *timedConn
	reader  *bufio.Reader
	header  [5]byte
	in, out []byte
	fault   *Fault
	// patience is how long the process gets to exit after a failed call.
	patience time.Duration
	closed   atomic.Bool
	closing  sync.Once
}

// connect makes a new copy in the process.
func (p *process) connect(ctx context.Context, e env) (*socketCopy, error) {
	if p.child != nil {
		var cancel context.CancelFunc
		ctx, cancel = withCountdown(ctx, ms(e.limits.SetupTimeoutMS))
		defer cancel()
	}
	conn, err := new(net.Dialer).DialContext(ctx, p.network, p.address)
	if err != nil {
		return nil, fmt.Errorf("its process does not answer: %w", err)
	}
	socket := &timedConn{Conn: conn}
	if p.child != nil {
		socket.load = func() processLoad { return loadOf(p.child.cmd.Process.Pid) }
	}
	c := &socketCopy{env: e, process: p, socket: socket, reader: bufio.NewReader(socket), patience: exitPatience}
	unhook := context.AfterFunc(ctx, func() { _ = socket.Close() })
	const greeting = "hotbay"
	kind, hello, err := c.receive(uint64(len(greeting) + 1))
	switch {
	case !unhook():
		err = fmt.Errorf("its process does not answer: %w", context.Cause(ctx))
	case err != nil || kind != frameHello || len(hello) <= len(greeting) || string(hello[:len(greeting)]) != greeting:
		err = fmt.Errorf("what listens at %s is not a Hotbay module", p.address)
	case hello[len(greeting)] != abi.Version:
		err = otherABI(int(hello[len(greeting)]))
	default:
		return c, nil
	}
	_ = socket.Close()
	return nil, err
}

func (c *socketCopy) setUp(input []byte, x Exchanger) error {
	return c.run(ms(c.limits.SetupTimeoutMS), input, x)
}

func (c *socketCopy) Call(_ time.Time, input []byte, x Exchanger) error {
	return c.run(ms(c.limits.CallTimeoutMS), input, x)
}

// run makes one call. A timeout of 0 is none.
func (c *socketCopy) run(timeout time.Duration, input []byte, x Exchanger) error {
	if c.closed.Load() {
		return closedFault()
	}
	if c.fault != nil {
		return c.fault
	}
	child := c.process.child
	if child != nil {
		c.socket.limit(timeout)
	}
	if child != nil && c.owner {
		child.outputLimit.Store(child.printed.Load() + uint64(c.limits.OutputKiB)<<10)
		defer child.outputLimit.Store(0)
	}
	if err := c.converse(input, x); err != nil {
		c.fault = c.diagnose(err, timeout)
		_ = c.socket.Close()
		return c.fault
	}
	if child != nil && c.owner && child.console.holding() {
		child.console.settle()
	}
	if cap(c.in)+cap(c.out) > keptBytes {
		c.in, c.out = nil, nil
	}
	return nil
}

func (c *socketCopy) converse(input []byte, x Exchanger) error {
	allowance := mib(c.limits.RecordsMiB)
	for err := c.send(frameCall, input); ; {
		if err != nil {
			return err
		}
		var kind byte
		var body, reply []byte
		if kind, body, err = c.receive(allowance); err != nil {
			return err
		}
		allowance -= uint64(len(body))
		if kind == framePanic {
			r := abi.Fields(body)
			return &Fault{Kind: "panic", Message: clip(r.Bytes(), maxReasonBytes), Stack: clip(r.Bytes(), maxStackBytes)}
		}
		if kind != frameExchange && kind != frameDone {
			return &Fault{Kind: "trap", Message: fmt.Sprintf("it sent a frame of unknown kind %#x; see docs/abi.md", kind)}
		}
		if len(body) > 0 {
			if reply, err = x.Exchange(body); err != nil {
				return refusalFault(err)
			}
		}
		if kind == frameDone {
			return nil
		}
		err = c.send(frameReply, reply)
	}
}

func (c *socketCopy) send(kind byte, body []byte) error {
	c.out = append(append(little.AppendUint32(c.out[:0], uint32(len(body))), kind), body...)
	_, err := c.socket.Write(c.out)
	return err
}

func (c *socketCopy) receive(limit uint64) (kind byte, body []byte, err error) {
	if _, err := io.ReadFull(c.reader, c.header[:]); err != nil {
		return 0, nil, err
	}
	size := little.Uint32(c.header[:])
	if uint64(size) > limit {
		return 0, nil, errTooLarge
	}
	c.in = slices.Grow(c.in[:0], int(size))[:size]
	_, err = io.ReadFull(c.reader, c.in)
	return c.header[4], c.in, err
}

// diagnose makes a fault of a failed call. If the process is the copy's own, it also ends that.
func (c *socketCopy) diagnose(err error, timeout time.Duration) *Fault {
	f, _ := errors.AsType[*Fault](err)
	switch {
	case c.closed.Load():
		return closedFault()
	case errors.Is(err, errTooLarge):
		f = recordsFault(c.limits)
	case errors.Is(err, os.ErrDeadlineExceeded):
		f = &Fault{Kind: "timeout", Message: fmt.Sprintf("its process did not answer within %v; look for a loop or a wait without end, or move slow work to a service", timeout)}
	}
	child := c.process.child
	if child == nil || !c.owner {
		if f == nil {
			f = &Fault{Kind: "exit", Message: "its process ended or dropped the connection"}
		}
		return f
	}
	if f != nil && f.Stack != "" {
		child.kill()
		return f
	}
	child.outputLimit.Store(0)
	if f != nil {
		_, _ = child.stdin.Write([]byte{0}) // asks for the stack
	}
	child.end(c.patience)
	switch {
	case child.flooded.Load():
		return outputFault(c.limits)
	case f == nil:
		return child.exitFault()
	}
	return child.console.explain(f)
}

func (c *socketCopy) Usage() Usage {
	if child := c.process.child; child != nil && !child.dead() {
		return Usage{MemoryBytes: residentBytes(child.cmd.Process.Pid)}
	}
	return Usage{}
}

func (c *socketCopy) Close() {
	c.closing.Do(func() {
		c.closed.Store(true)
		_ = c.socket.Close()
		if c.owner {
			if c.process.close(); c.process.child != nil {
				c.process.child.console.settle()
			}
			c.freed(c)
		}
	})
}
