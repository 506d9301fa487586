package plugins

import (
	"context"
	"errors"
	"net"
	"os"
	"time"
)

const (
	// A timeout is counted in steps. One that ends late, as after a pause of the whole machine, counts as two at most.
	stepsPerTimeout = 10
	// maxStretch is how many timeouts a process gets while it waits for a core.
	maxStretch = 25
)

// A processLoad is what the system tells of a process.
type processLoad struct {
	used time.Duration // of the processor, so far
	// ready is set if it has work, and waits for no more than a core or the disk.
	ready bool
}

// A countdown runs out once a process has had its time. Time in which this server
// stood still does not count, and neither does the process's wait for a core.
type countdown struct {
	timeout time.Duration
	// load, if not nil, is asked after each step, which a quick call never completes.
	load func() processLoad

	stepBegan time.Time
	// awake is how long the server has waited, and charged how much of that counts against the process.
	awake, charged time.Duration
	last           processLoad
}

func (c *countdown) step() time.Duration { return max(c.timeout/stepsPerTimeout, time.Millisecond) }

// endStep counts the step that ends now, and reports whether the time is up.
func (c *countdown) endStep(now time.Time) bool {
	passed := min(now.Sub(c.stepBegan), 2*c.step())
	charge := passed
	if c.load != nil {
		load := c.load()
		if load.ready && c.awake > 0 {
			charge = load.used - c.last.used
		}
		c.last = load
	}
	c.stepBegan = now
	c.awake += passed
	c.charged += charge
	return min(c.awake, c.charged) >= c.timeout || c.awake >= maxStretch*c.timeout
}

// withCountdown is context.WithTimeout by a countdown. The cause of its end is then context.DeadlineExceeded.
func withCountdown(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		c := countdown{timeout: timeout, stepBegan: time.Now()}
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(c.step()):
			}
			if c.endStep(time.Now()) {
				cancel(context.DeadlineExceeded)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// A timedConn fails with os.ErrDeadlineExceeded once its countdown has run out.
type timedConn struct {
	net.Conn
	countdown
}

// limit starts the countdown afresh. A timeout of 0 is none.
func (c *timedConn) limit(timeout time.Duration) {
	c.countdown = countdown{timeout: timeout, load: c.load, stepBegan: time.Now()}
	var deadline time.Time
	if timeout > 0 {
		deadline = c.stepBegan.Add(c.step())
	}
	_ = c.SetDeadline(deadline) // a closed connection fails the next read
}

// extend reports whether err was only the end of a step, and then begins the next.
func (c *timedConn) extend(err error) bool {
	if !errors.Is(err, os.ErrDeadlineExceeded) || c.endStep(time.Now()) {
		return false
	}
	// Asking for the load takes time, which must leave the step some.
	return c.SetDeadline(time.Now().Add(c.step())) == nil
}

func (c *timedConn) Read(p []byte) (int, error) {
	for {
		n, err := c.Conn.Read(p)
		if !c.extend(err) {
			return n, err
		}
	}
}

func (c *timedConn) Write(p []byte) (written int, err error) {
	for {
		n, err := c.Conn.Write(p[written:])
		written += n
		if !c.extend(err) {
			return written, err
		}
	}
}
