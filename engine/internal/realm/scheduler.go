package realm

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/scene"
)

// A Scheduler runs a realm's scenes, and the short-lived work between them.
// A server's follows the wall clock. A test may bring one that it steps.
type Scheduler interface {
	// Run ticks a scene until it has finished or ctx ends, and then calls retire. It returns at once, as Go does.
	Run(ctx context.Context, s *scene.Scene, retire func())
	Go(f func())
	// Retry is Go for work that has just failed.
	Retry(f func())
	// Each calls f with the numbers below n, and waits for those calls.
	Each(n int, f func(i int))
	// Wait returns, once the context of the scenes has ended, when they and all other work are over.
	Wait()

	// Ask runs f, which waits for a scene's answer.
	Ask(s *scene.Scene, f func())
	// Sleep waits for a time, or until ctx ends.
	Sleep(ctx context.Context, d time.Duration)
	// The realm calls these before it waits for the store, for a scene's tick, or for anything at all to happen.
	AwaitStore()
	AwaitTick(s *scene.Scene)
	AwaitChange()
}

// wallClock gives each scene, and each piece of work, a goroutine.
type wallClock struct{ running atomic.Int64 }

func (c *wallClock) Run(ctx context.Context, s *scene.Scene, retire func()) {
	c.Go(func() {
		s.Run(ctx)
		retire()
	})
}

// Go counts by itself, since a WaitGroup may not be added to while someone waits.
func (c *wallClock) Go(f func()) {
	c.running.Add(1)
	go func() {
		defer c.running.Add(-1)
		f()
	}()
}

func (c *wallClock) Wait() {
	for c.running.Load() > 0 {
		c.AwaitChange()
	}
}

func (*wallClock) Each(n int, f func(int)) {
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { f(i) })
	}
	calls.Wait()
}

func (*wallClock) Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (c *wallClock) Retry(f func())             { c.Go(f) }
func (*wallClock) Ask(_ *scene.Scene, f func()) { f() }
func (*wallClock) AwaitStore()                  {}
func (*wallClock) AwaitTick(*scene.Scene)       {}
func (*wallClock) AwaitChange()                 { time.Sleep(5 * time.Millisecond) }
