// Package stepped is a realm's scheduler for tests. Scenes tick only in Step, and all other
// work takes turns in a fixed order, so that a seed repeats its run.
package stepped

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/scene"
)

// A Scheduler implements realm.Scheduler.
type Scheduler struct {
	// Now is the test's clock, and Pump lets its store do what it has been asked.
	Now  func() time.Time
	Pump func()
	// Settle, unless nil, returns once all other goroutines are blocked. It keeps a question from taking time.
	Settle func()

	mu            sync.Mutex
	scenes        map[string]*ticker
	work, retries []func()
}

type ticker struct {
	// mu stands in for the scene's goroutine.
	mu     sync.Mutex
	scene  *scene.Scene
	due    time.Time
	retire func()
}

// Step ticks every scene whose turn has come, and waits for all that this sets off.
func (s *Scheduler) Step() {
	s.mu.Lock()
	s.work, s.retries = append(s.work, s.retries...), nil
	s.mu.Unlock()
	s.settle()
	for _, t := range s.tickers() {
		// A clock that was set back must not leave the scene waiting for it.
		if now, period := s.Now(), t.scene.Period(); !now.Before(t.due) || t.due.Sub(now) > period {
			t.due = t.due.Add(period)
			if t.due.Before(now) || t.due.Sub(now) > period {
				t.due = now.Add(period)
			}
			s.tick(t)
		}
		s.settle()
	}
}

// Between gives every scene a step between two ticks, and waits for all that this sets off.
func (s *Scheduler) Between() {
	for _, t := range s.tickers() {
		s.turn(t, t.scene.Step)
		s.settle()
	}
}

func (s *Scheduler) settle() {
	s.doWork()
	s.Pump()
}

func (s *Scheduler) doWork() {
	for {
		s.mu.Lock()
		work := s.work
		s.work = nil
		s.mu.Unlock()
		if len(work) == 0 {
			return
		}
		for _, f := range work {
			f()
		}
	}
}

func (s *Scheduler) tickers() []*ticker {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.scenes), func(a, b *ticker) int { return cmp.Compare(a.scene.Name(), b.scene.Name()) })
}

func (s *Scheduler) ticker(sc *scene.Scene) *ticker {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scenes[sc.Name()]
}

func (s *Scheduler) tick(t *ticker) { s.turn(t, t.scene.Tick) }

func (s *Scheduler) turn(t *ticker, run func(time.Time)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.scene.Finished() {
		return
	}
	run(s.Now())
	if t.scene.Finished() {
		s.Go(t.retire)
	}
}

// Run takes a scene in.
func (s *Scheduler) Run(_ context.Context, sc *scene.Scene, retire func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scenes == nil {
		s.scenes = map[string]*ticker{}
	}
	t := &ticker{scene: sc}
	t.retire = sync.OnceFunc(func() {
		s.mu.Lock()
		delete(s.scenes, sc.Name())
		s.mu.Unlock()
		t.mu.Lock()
		defer t.mu.Unlock()
		retire()
	})
	s.scenes[sc.Name()] = t
}

// Go queues work for after the tick under way.
func (s *Scheduler) Go(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.work = append(s.work, f)
}

// Retry queues work for the next Step.
func (s *Scheduler) Retry(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retries = append(s.retries, f)
}

// Each makes its calls one after another.
func (*Scheduler) Each(n int, f func(int)) {
	for i := range n {
		f(i)
	}
}

// Wait retires the scenes that are left.
func (s *Scheduler) Wait() {
	for _, t := range s.tickers() {
		t.retire()
	}
	s.doWork()
}

// Ask has the scene answer without a tick.
func (s *Scheduler) Ask(sc *scene.Scene, f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	for turn := 0; ; turn++ {
		// Most questions take only a few turns, and the shortest sleep takes a millisecond.
		switch {
		case s.Settle != nil:
			s.Settle()
		case turn < 100:
			runtime.Gosched()
		default:
			time.Sleep(100 * time.Microsecond)
		}
		select {
		case <-done:
			return
		default:
		}
		if t := s.ticker(sc); t != nil {
			t.mu.Lock()
			sc.Answer()
			t.mu.Unlock()
		}
	}
}

// Sleep takes no time.
func (*Scheduler) Sleep(context.Context, time.Duration) {}

// AwaitStore pumps the store.
func (s *Scheduler) AwaitStore() { s.Pump() }

// AwaitTick ticks a scene out of its turn.
func (s *Scheduler) AwaitTick(sc *scene.Scene) {
	if t := s.ticker(sc); t != nil {
		s.tick(t)
	}
}

// AwaitChange ticks every scene out of its turn.
func (s *Scheduler) AwaitChange() {
	for _, t := range s.tickers() {
		s.tick(t)
	}
	s.Step()
}
