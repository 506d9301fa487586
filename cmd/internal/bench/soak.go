package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/client"
)

const (
	shortestSoak, longestSoak = time.Minute, 24 * time.Hour
	// encore is how long bots play again before the server is stopped under them.
	encore = 30 * time.Second
	// maxProblems bounds those that are listed.
	maxProblems = 20
)

// soakSettings are added to the sample game's.
const soakSettings = `
[module.webhook.settings]
url = %q
`

// A Cast knows how to play the sample game, which the engine does not.
type Cast interface {
	// Play plays until ctx or the client ends, and shows each event to watch. Many calls run at once.
	Play(ctx context.Context, c *client.Client, slot int, name string, watch func(client.Event))
	// Deeds counts what the server has confirmed so far, by kind. Each kind must keep happening.
	Deeds() map[string]int
}

// SoakOptions say how to run a soak.
type SoakOptions struct {
	For  time.Duration
	Cast Cast
	// Progress takes lines for people. It may be nil.
	Progress io.Writer
}

// Soak runs the sample game under bots that come and go on a lossy link, while its modules are swapped.
// Whatever grows, breaks or stops happening is an error, which comes with the figures.
func Soak(ctx context.Context, o SoakOptions) (Result, error) {
	if o.For < shortestSoak || o.For > longestSoak {
		return nil, fmt.Errorf("a soak cannot last %v; give from %v to %v", o.For, shortestSoak, longestSoak)
	}
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("a soak measures the server's process, which needs Linux: %w", errors.ErrUnsupported)
	}
	return inCheckout(ctx, Options{Progress: o.Progress}, func(ctx context.Context, e *env) (Result, error) {
		return (&soak{SoakOptions: o, env: e, ledger: newSoakLedger(e.progress)}).run(ctx)
	})
}

type soak struct {
	SoakOptions
	env     *env
	game    *gameFolder
	server  *server
	swapper *swapper
	ledger  *soakLedger
}

func (sk *soak) run(ctx context.Context) (_ Result, err error) {
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { sk.ledger.did("webhooks") }))
	defer hook.Close()
	if sk.game, err = sk.env.newTemplateGame(ctx, "sample", fmt.Sprintf(soakSettings, hook.URL)); err != nil {
		return nil, err
	}
	if sk.server, err = sk.game.start(ctx, "--allow-process-upload"); err != nil {
		return nil, err
	}
	defer sk.server.kill()
	sk.env.progress("the server is process %d, with its admin API at %s", sk.server.pid(), sk.server.adminURL)
	if sk.swapper, err = newSwapper(sk.game, sk.server, sk.ledger); err != nil {
		return nil, err
	}
	if err := sk.swapper.fillHistory(ctx); err != nil {
		return nil, sk.server.explain(err)
	}
	result := Result{"minutes": sk.For.Minutes(), "bots": soakSlots}
	err = sk.stages(ctx, result)
	sk.ledger.readLog(sk.server.log())
	deeds := sk.deeds()
	for kind, n := range deeds {
		result[kind] = n
	}
	result["notes"] = sk.ledger.noted()
	err = errors.Join(sk.server.explain(err), sk.ledger.err())
	result["passed"] = err == nil
	return result, err
}

// stages is an error only if the soak cannot go on. What it finds goes into the ledger.
func (sk *soak) stages(ctx context.Context, result Result) error {
	if err := sk.wakeServices(ctx); err != nil {
		return err
	}
	gauge := &gauger{game: sk.game, server: sk.server}
	before, err := gauge.read(ctx)
	if err != nil {
		return err
	}
	crowd := newCrowd(sk.server, sk.Cast, sk.ledger)
	samples, err := sk.play(ctx, crowd, gauge)
	if err != nil {
		return err
	}
	sk.ledger.fail(judgeSoak(samples, result)...)

	sk.env.progress("waiting for the server to come to rest")
	after, err := gauge.awaitRest(ctx, before)
	if err != nil {
		return err
	}
	sk.ledger.fail(judgeRest(before, after, result)...)

	sk.env.progress("stopping the server under the bots")
	leave := crowd.enter(ctx)
	defer leave()
	if err := pause(ctx, encore); err != nil {
		return err
	}
	crowd.doomed.Store(true)
	return sk.server.stop()
}

// wakeServices has one new player come and go. The webhook's service then has its process, which starts at the first request and stays.
func (sk *soak) wakeServices(ctx context.Context) error {
	c, err := sk.server.joinAsGuest(ctx, "scout")
	if err != nil {
		return err
	}
	defer abandon(c)
	for began := time.Now(); sk.ledger.done()["webhooks"] == 0; {
		if time.Since(began) > patience {
			return errors.New("the webhook did not tell of a new player")
		}
		if err := pause(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// play samples the server under the crowd and the swaps.
func (sk *soak) play(ctx context.Context, crowd *crowd, gauge *gauger) (samples []soakSample, err error) {
	defer crowd.enter(ctx)()
	var swapping sync.WaitGroup
	defer swapping.Wait()
	over := make(chan struct{})
	defer close(over)
	swapping.Go(func() { sk.swapper.run(ctx, over) })

	for began := time.Now(); len(samples) < soakSamples; {
		// A sample falls anywhere in its share of the time, so that samples do not keep step with the swaps.
		share := sk.For / soakSamples
		if err := pause(ctx, time.Until(began.Add(share*time.Duration(len(samples))+rand.N(share)))); err != nil {
			return nil, err
		}
		s, err := gauge.read(ctx)
		if err != nil {
			return nil, err
		}
		s.deeds = sk.deeds()
		if samples = append(samples, s); len(samples)%(soakSamples/30) == 0 {
			sk.env.progress("%v: %s", time.Since(began).Round(time.Second), describe(samples[len(samples)-soakSamples/30:]))
		}
	}
	return samples, nil
}

func (sk *soak) deeds() map[string]int {
	deeds := sk.ledger.done()
	maps.Copy(deeds, sk.Cast.Deeds())
	return deeds
}

// A soakLedger is what all parts of a soak have done and found.
type soakLedger struct {
	progress func(format string, args ...any)

	mu sync.Mutex
	// deeds must each keep happening. Notes are only reported.
	deeds, notes map[string]int
	problems     []error
	unlisted     int
}

func newSoakLedger(progress func(string, ...any)) *soakLedger {
	l := &soakLedger{progress: progress, deeds: map[string]int{}, notes: map[string]int{}}
	for _, kind := range []string{
		"new_players", "returns", "password_logins", "websocket_logins", "goodbyes", "vanishings", "resumes", "port_changes",
		"datagrams_lost", "datagrams_reordered", "handovers", "swaps", "swaps_compiled", "rollbacks", "behaviour_swaps", "rule_swaps",
		"process_swaps", "webhooks",
	} {
		l.deeds[kind] = 0
	}
	return l
}

func (l *soakLedger) did(kind string) { l.add(kind, 1) }

func (l *soakLedger) add(kind string, n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.deeds[kind] += n
}

func (l *soakLedger) note(what string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.notes[what]++
}

func (l *soakLedger) fail(problems ...error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	listed := min(len(problems), maxProblems-len(l.problems))
	for _, problem := range problems[:listed] {
		l.progress("problem: %v", problem)
	}
	l.problems, l.unlisted = append(l.problems, problems[:listed]...), l.unlisted+len(problems)-listed
}

func (l *soakLedger) done() map[string]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.deeds)
}

func (l *soakLedger) noted() map[string]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.notes)
}

func (l *soakLedger) err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unlisted > 0 {
		return fmt.Errorf("%w\nand %d more", errors.Join(l.problems...), l.unlisted)
	}
	return errors.Join(l.problems...)
}

// readLog notes the server's warnings, and why matches were interrupted.
// An error, which each fault is, is a problem, and so is a line that is no entry, such as a trace.
func (l *soakLedger) readLog(log string) {
	for line := range strings.Lines(log) {
		var entry struct{ Level, Msg, Reason string }
		_ = json.Unmarshal([]byte(line), &entry) // what is no entry has no level
		switch strings.ToLower(entry.Level) {
		case "debug", "info":
			if entry.Msg == "a player's match is interrupted" {
				l.note("interrupted: " + entry.Reason)
			}
		case "warn":
			l.note("warning: " + entry.Msg)
		default:
			l.fail(fmt.Errorf("the server logged %.1000s", strings.TrimSpace(line)))
		}
	}
}
