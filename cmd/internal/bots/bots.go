// Package bots runs many real clients in one process and measures how a server
// treats them. What each does is its Behaviour.
package bots

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/client"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	// loginsAtOnce bounds the logins under way.
	loginsAtOnce = 128
	// loginPatience is how long a bot repeats a login that the server asks it to repeat.
	loginPatience = 30 * time.Second
	awaitEvery    = 500 * time.Millisecond
	closeWait     = 10 * time.Second
	eventBuffer   = 16
)

// A Behaviour drives one bot. Its methods are called on that bot's goroutine, and must not block.
type Behaviour interface {
	// Act is called when the bot first joins, and then each time that the wait which it returns is over.
	Act(b *Bot) (wait time.Duration)
	// Event is called for each event.
	Event(b *Bot, e client.Event)
}

// Options describe a run.
type Options struct {
	// Client is every bot's options. Unless its Login has a password, bots are guests.
	Client client.Options
	Count  int
	// Prefix and a number from 1 are a bot's name.
	Prefix string
	// Names, unless empty, replace Prefix. They are used in turn, with a number from the second round on.
	Names []string
	// Await is how long the first bot keeps trying a server that does not answer or is not ready.
	Await time.Duration
	// For is how long the run lasts once all have logged in; 0 is until its context ends.
	For  time.Duration
	Seed uint64
	// Behaviour makes a bot's behaviour; nil makes a Walker.
	Behaviour func(b *Bot) Behaviour
	// Started, unless nil, is called when all have tried to log in and measuring starts,
	// and Stopped when it stops, before they leave.
	Started func(connected int)
	Stopped func()
}

// A Report is the outcome of a run. Rates and round trips leave out the time of logging in.
type Report struct {
	Connected   int `json:"connected"`
	Failed      int `json:"failed"`
	Disconnects int `json:"disconnects"`
	Resumes     int `json:"resumes"`
	// Error is the first failure or disconnect.
	Error string `json:"error,omitempty"`

	LoginSeconds float64 `json:"login_seconds"`
	Seconds      float64 `json:"seconds"`
	// Answered counts the round trips measured, and Refused the refusals of any frame.
	Answered int     `json:"answered"`
	Refused  int     `json:"refused"`
	RTTP50MS float64 `json:"rtt_p50_ms"`
	RTTP99MS float64 `json:"rtt_p99_ms"`

	BytesIn    float64 `json:"bytes_in_per_bot_per_s"`
	BytesOut   float64 `json:"bytes_out_per_bot_per_s"`
	PacketsIn  float64 `json:"packets_in_per_bot_per_s"`
	PacketsOut float64 `json:"packets_out_per_bot_per_s"`
}

type run struct {
	Options
	measuring atomic.Bool
	refused   atomic.Int64
	trips     histogram
	playing   sync.WaitGroup

	mu     sync.Mutex
	bots   []*Bot
	report Report
}

// Run plays until the time is up, ctx ends or no bot is left. It fails only if the first bot cannot log in.
func Run(ctx context.Context, o Options) (Report, error) {
	if o.Behaviour == nil {
		o.Behaviour = func(*Bot) Behaviour { return new(Walker) }
	}
	if o.Client.EventBuffer == 0 {
		o.Client.EventBuffer = eventBuffer
	}
	r := &run{Options: o}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	began := time.Now()
	for err := r.start(ctx, 0); err != nil; err = r.start(ctx, 0) {
		if !notUp(err) || time.Since(began) >= o.Await || !pause(ctx, awaitEvery) {
			return r.report, err
		}
	}
	r.startRest(ctx)
	if o.Started != nil {
		o.Started(len(r.bots))
	}

	gone := make(chan struct{})
	go func() { r.playing.Wait(); close(gone) }()
	var timeUp <-chan time.Time
	if o.For > 0 {
		timeUp = time.After(o.For)
	}
	before, started := r.traffic(), time.Now()
	r.measuring.Store(true)
	select {
	case <-timeUp:
	case <-ctx.Done():
	case <-gone:
	}
	r.measuring.Store(false)
	after, seconds := r.traffic(), time.Since(started).Seconds()
	if o.Stopped != nil {
		o.Stopped()
	}
	stop()
	<-gone

	report := r.report
	rate := func(from, to int64) float64 { return float64(to-from) / float64(len(r.bots)) / max(seconds, 1e-3) }
	report.Connected, report.Resumes, report.Refused = len(r.bots), int(after.Resumes), int(r.refused.Load())
	report.LoginSeconds, report.Seconds = started.Sub(began).Seconds(), seconds
	report.Answered, report.RTTP50MS, report.RTTP99MS = r.trips.count(), r.trips.quantileMS(0.5), r.trips.quantileMS(0.99)
	report.BytesIn, report.BytesOut = rate(before.BytesIn, after.BytesIn), rate(before.BytesOut, after.BytesOut)
	report.PacketsIn, report.PacketsOut = rate(before.PacketsIn, after.PacketsIn), rate(before.PacketsOut, after.PacketsOut)
	return report, nil
}

func (r *run) startRest(ctx context.Context) {
	var taken atomic.Int64
	var logins sync.WaitGroup
	for range loginsAtOnce {
		logins.Go(func() {
			for i := int(taken.Add(1)); i < r.Count && ctx.Err() == nil; i = int(taken.Add(1)) {
				if err := r.start(ctx, i); err != nil && ctx.Err() == nil {
					r.fail(&r.report.Failed, err)
				}
			}
		})
	}
	logins.Wait()
}

func (r *run) name(index int) string {
	switch {
	case len(r.Names) == 0:
		return r.Prefix + strconv.Itoa(index+1)
	case index < len(r.Names):
		return r.Names[index]
	}
	return r.Names[index%len(r.Names)] + strconv.Itoa(index/len(r.Names)+1)
}

func (r *run) start(ctx context.Context, index int) (err error) {
	b := &Bot{Index: index, Name: r.name(index), Random: rand.New(rand.NewPCG(r.Seed, uint64(index))), run: r}
	o := r.Client
	if o.Login.Password == "" {
		o.Login.Guest = b.Name
	} else {
		o.Login.Name = b.Name
	}
	if b.Client, err = dial(ctx, o); err != nil {
		return fmt.Errorf("%s: %w", b.Name, err)
	}
	r.mu.Lock()
	r.bots = append(r.bots, b)
	r.mu.Unlock()
	r.playing.Go(func() {
		defer b.leave()
		if b.Play(ctx, r.Behaviour(b)) {
			r.fail(&r.report.Disconnects, fmt.Errorf("%s: %w", b.Name, b.Client.Err()))
		}
	})
	return nil
}

func dial(ctx context.Context, o client.Options) (*client.Client, error) {
	for deadline := time.Now().Add(loginPatience); ; {
		c, err := client.Dial(ctx, o)
		refusal, ok := errors.AsType[*protocol.LoginError](err)
		if !ok || refusal.RetryAfterMS == 0 || time.Now().After(deadline) {
			return c, err
		}
		if !pause(ctx, time.Duration(refusal.RetryAfterMS)*time.Millisecond) {
			return nil, err
		}
	}
}

func notUp(err error) bool {
	refusal, refused := errors.AsType[*protocol.LoginError](err)
	return refused && refusal.Code == protocol.LoginUnavailable || errors.Is(err, client.ErrUnreachable)
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (r *run) fail(count *int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if *count++; r.report.Error == "" {
		r.report.Error = err.Error()
	}
}

func (r *run) traffic() (sum client.Stats) {
	for _, b := range r.bots {
		s := b.Client.Stats()
		sum.BytesIn, sum.BytesOut = sum.BytesIn+s.BytesIn, sum.BytesOut+s.BytesOut
		sum.PacketsIn, sum.PacketsOut = sum.PacketsIn+s.PacketsIn, sum.PacketsOut+s.PacketsOut
		sum.Resumes += s.Resumes
	}
	return sum
}
