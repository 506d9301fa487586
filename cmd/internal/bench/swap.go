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
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

func init() {
	register("swap", "200 bots send numbered messages through 1,000 swaps; then 2,000 are migrated", runSwap)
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

// sendNumbers sends a number at each beat until stop is closed, and checks the answers against the module's own count.
func (l *swapLedger) sendNumbers(ctx context.Context, c *client.Client, beat time.Duration, stop <-chan struct{}) {
	var sent, highest, answered uint64
	seen := map[uint64]bool{}
	pace := time.NewTicker(beat)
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

// play logs bots in, who send numbers until finish has been called and has waited for their last answers.
func (l *swapLedger) play(ctx context.Context, s *server, bots int, beat time.Duration) (finish func(), err error) {
	var playing sync.WaitGroup
	stop := make(chan struct{})
	err = inParallel(bots, 16, func(i int) error {
		c, err := s.joinAsGuest(ctx, fmt.Sprint("bot", i))
		if err == nil {
			playing.Go(func() { l.sendNumbers(ctx, c, beat, stop); abandon(c) })
		}
		return err
	})
	return sync.OnceFunc(func() { close(stop); playing.Wait() }), err
}

func (l *swapLedger) buildsThatAnswered() (n int) {
	for range l.builds.Range {
		n++
	}
	return n
}

// err is nil if every message was answered once and in order, by at least so many builds.
func (l *swapLedger) err(builds int) error {
	if l.lost.Load()+l.repeated.Load()+l.reordered.Load()+l.disconnects.Load() > 0 {
		return errors.New("messages were lost, repeated or reordered, or a bot was disconnected")
	}
	if n := l.buildsThatAnswered(); n < builds {
		return fmt.Errorf("only %d of %d builds ever answered", n, builds)
	}
	return nil
}

// swapCode is the module as it was built.
type swapCode []byte

func (g *gameFolder) swapCode() (swapCode, error) {
	return os.ReadFile(filepath.Join(g.dir, "modules", "swap.wasm"))
}

// build is other code, with so many steps of migration.
func (code swapCode) build(n, schema int) []byte {
	numbered := bytes.Replace(code, []byte("build-00000000"), fmt.Appendf(nil, "build-%08d", n), 1)
	return bytes.Replace(numbered, []byte("schema-00000000"), fmt.Appendf(nil, "schema-%08d", schema), 1)
}

func runSwap(ctx context.Context, e *env) (Result, error) {
	result, err := e.plainSwaps(ctx)
	if err != nil {
		return result, err
	}
	return result, e.migratingSwaps(ctx, result)
}

// plainSwaps goes A, B, A again, where B is sometimes a process, and A is replaced by new code 30 times.
func (e *env) plainSwaps(ctx context.Context) (Result, error) {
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
	wasm, errWASM := g.swapCode()
	process, errProcess := os.ReadFile(native)
	if err := errors.Join(errWASM, errProcess); err != nil {
		return nil, err
	}
	s, err := g.start(ctx, "--allow-process-upload")
	if err != nil {
		return nil, err
	}
	defer s.kill()

	if err := s.addListings(ctx, 2000); err != nil {
		return nil, s.explain(err)
	}
	var ledger swapLedger
	finish, err := ledger.play(ctx, s, bots, 100*time.Millisecond)
	defer finish()
	if err != nil {
		return nil, err
	}
	before, err := s.timing(ctx, "main", sceneTiming{})
	if err != nil {
		return nil, err
	}

	// Each figure is the mean over a tenth of the run.
	var rss, goroutines, descriptors, children [10]float64
	a, b, made := wasm.build(0, 0), wasm.build(1, 0), 0
	for i := range swaps {
		code := b
		switch {
		case i%2 == 1:
			if made < fresh && i >= (2*made+1)*swaps/(2*fresh) {
				made++
				a = wasm.build(1+made, 0)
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
		descriptors[tenth] += share * float64(len(f.descriptors))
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
	result := Result{
		"swaps": after.Pauses - before.Pauses, "new_builds": made, "builds_that_answered": ledger.buildsThatAnswered(), "messages": ledger.sent.Load(),
		"lost": ledger.lost.Load(), "repeated": ledger.repeated.Load(), "reordered": ledger.reordered.Load(), "disconnects": ledger.disconnects.Load(),
		"pause_p99_ms": milliseconds(percentile(after.PauseNS, 0.99)), "rss_mib": rss[9], "rss_growth": rss[9] / rss[1],
		"goroutine_growth": goroutines[9] / goroutines[1], "descriptor_growth": descriptors[9] / descriptors[1], "children": children[9],
	}
	if err := ledger.err(2); err != nil {
		return result, s.explain(err)
	}
	return result, s.stop()
}
