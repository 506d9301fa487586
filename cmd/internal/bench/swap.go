package bench

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"mime/multipart"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

func init() {
	register("swap", "200 bots send numbered messages through 1,000 swaps", runSwap)
}

const swapSource = "cmd/internal/bench/testdata/swap"

// upload loads modules through the admin API, as one swap.
func (s *server) upload(ctx context.Context, modules ...plugins.Source) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	add := func(field string, content []byte) {
		part, _ := form.CreateFormFile(field, field) // writing to a buffer cannot fail
		_, _ = part.Write(content)
	}
	for _, m := range modules {
		add("module", m.Code)
		for path, content := range m.Files {
			add("data/"+path, content)
		}
	}
	_ = form.Close()
	return s.adminBody(ctx, "POST", "/api/modules", form.FormDataContentType(), &body, nil)
}

// sceneTiming is the answer of /api/scenes/NAME/timing.
type sceneTiming struct {
	Ticks, Pauses uint64
	TickNS        []int64 `json:"tick_ns"`
	PauseNS       []int64 `json:"pause_ns"`
}

// timing returns a scene's ticks and swaps after those that an earlier answer counted.
func (s *server) timing(ctx context.Context, scene string, since sceneTiming) (t sceneTiming, err error) {
	err = s.admin(ctx, "GET", fmt.Sprintf("/api/scenes/%s/timing?ticks=%d&pauses=%d", scene, since.Ticks, since.Pauses), nil, &t)
	return t, err
}

func (s *server) goroutines(ctx context.Context) (n int, err error) {
	var profile string
	if err = s.admin(ctx, "GET", "/debug/pprof/goroutine?debug=1", nil, &profile); err == nil {
		_, err = fmt.Sscanf(profile, "goroutine profile: total %d", &n)
	}
	return n, err
}

// swapLedger is what the bots have found, together.
type swapLedger struct {
	sent, lost, repeated, reordered, disconnects atomic.Int64
	builds                                       sync.Map
}

// sendNumbers sends ten numbers a second until stop is closed, and checks the answers against the module's own count.
func (l *swapLedger) sendNumbers(ctx context.Context, c *client.Client, stop <-chan struct{}) {
	var sent, highest, answered uint64
	seen := map[uint64]bool{}
	pace := time.NewTicker(100 * time.Millisecond)
	defer pace.Stop()
	defer func() { l.sent.Add(int64(sent)); l.lost.Add(int64(sent - answered)) }()
	var giveUp <-chan time.Time
	for stop != nil || answered < sent {
		select {
		case <-pace.C:
			if _, err := c.Send(5000, binary.LittleEndian.AppendUint64(nil, sent+1)); err == nil {
				sent++
			}
		case <-stop:
			stop, giveUp = nil, time.After(30*time.Second)
			pace.Stop()
		case <-giveUp:
			return
		case <-ctx.Done():
			return
		case event, open := <-c.Events():
			if !open {
				l.disconnects.Add(1)
				return
			}
			if event.Kind != client.Message || len(event.Payload) < 16 {
				continue
			}
			number, count := binary.LittleEndian.Uint64(event.Payload), binary.LittleEndian.Uint64(event.Payload[8:])
			l.builds.LoadOrStore(string(event.Payload[16:]), true)
			switch {
			case seen[number] || count > number:
				l.repeated.Add(1)
			case number < highest:
				l.reordered.Add(1)
			case count < number:
				l.lost.Add(1) // an earlier message was answered, or skipped, without its effect
			}
			if !seen[number] {
				seen[number], answered, highest = true, answered+1, max(highest, number)
			}
		}
	}
}

// runSwap goes A, B, A again, where B is sometimes a process, and A is replaced by new code 30 times.
func runSwap(ctx context.Context, e *env) (Result, error) {
	bots, swaps, fresh := 200, 1000, 30
	if e.Short {
		bots, swaps, fresh = 10, 40, 1
	}
	g, err := e.newGame(ctx, "swap", "[[scene]]\nname = \"main\"\nmaps = [\"$ROOT/maps/sample/town.tmx\"]", swapSource)
	if err != nil {
		return nil, err
	}
	native := filepath.Join(e.dir, executable("swap-process"))
	if err := plugins.Build(ctx, filepath.Join(e.root, swapSource), native, true); err != nil {
		return nil, err
	}
	wasm, errWASM := os.ReadFile(filepath.Join(g.dir, "modules", "swap.wasm"))
	process, errProcess := os.ReadFile(native)
	if err := errors.Join(errWASM, errProcess); err != nil {
		return nil, err
	}
	build := func(n int) []byte {
		return bytes.Replace(wasm, []byte("build-00000000"), fmt.Appendf(nil, "build-%08d", n), 1)
	}
	s, err := g.start(ctx, "--allow-process-upload")
	if err != nil {
		return nil, err
	}
	defer s.kill()

	var ledger swapLedger
	var playing sync.WaitGroup
	stop := make(chan struct{})
	finish := sync.OnceFunc(func() { close(stop); playing.Wait() })
	defer finish()
	err = inParallel(bots, 16, func(i int) error {
		c, err := s.joinAsGuest(ctx, fmt.Sprint("bot", i))
		if err == nil {
			playing.Go(func() { ledger.sendNumbers(ctx, c, stop); abandon(c) })
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	before, err := s.timing(ctx, "main", sceneTiming{})
	if err != nil {
		return nil, err
	}

	// Each figure is the mean over a tenth of the run.
	var rss, goroutines, descriptors, children [10]float64
	a, b, made := build(0), build(1), 0
	for i := range swaps {
		code := b
		switch {
		case i%2 == 1:
			if made < fresh && i >= (2*made+1)*swaps/(2*fresh) {
				made++
				a = build(1 + made)
			}
			code = a
		case i%20 == 10:
			code = process
		}
		if err := s.upload(ctx, plugins.Source{Code: code}); err != nil {
			return nil, s.explain(fmt.Errorf("swap %d: %w", i+1, err))
		}
		f, errFootprint := s.footprint()
		n, errGoroutines := s.goroutines(ctx)
		if err := errors.Join(errFootprint, errGoroutines); err != nil {
			return nil, err
		}
		tenth, share := i*10/swaps, 10/float64(swaps)
		rss[tenth] += share * float64(f.rssBytes) / (1 << 20)
		goroutines[tenth] += share * float64(n)
		descriptors[tenth] += share * float64(f.descriptors)
		children[tenth] += share * float64(len(f.children))
		if (i+1)%(swaps/10) == 0 {
			e.progress("%d swaps: %.0f MiB, %.0f goroutines, %.0f descriptors", i+1, rss[tenth], goroutines[tenth], descriptors[tenth])
		}
	}
	finish()
	after, err := s.timing(ctx, "main", before)
	if err != nil {
		return nil, err
	}
	var builds []string
	ledger.builds.Range(func(name, _ any) bool { builds = append(builds, name.(string)); return true })
	result := Result{
		"swaps": after.Pauses - before.Pauses, "new_builds": made, "builds_that_answered": len(builds), "messages": ledger.sent.Load(),
		"lost": ledger.lost.Load(), "repeated": ledger.repeated.Load(), "reordered": ledger.reordered.Load(), "disconnects": ledger.disconnects.Load(),
		"pause_p99_ms": milliseconds(percentile(after.PauseNS, 0.99)), "rss_mib": rss[9], "rss_growth": rss[9] / rss[1],
		"goroutine_growth": goroutines[9] / goroutines[1], "descriptor_growth": descriptors[9] / descriptors[1], "children": children[9],
	}
	if ledger.lost.Load()+ledger.repeated.Load()+ledger.reordered.Load()+ledger.disconnects.Load() > 0 {
		return result, s.explain(errors.New("messages were lost, repeated or reordered, or a bot was disconnected"))
	}
	if len(builds) < 2 {
		return result, fmt.Errorf("only %s ever answered", strings.Join(builds, ""))
	}
	return result, s.stop()
}
