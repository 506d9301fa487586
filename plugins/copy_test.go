package plugins

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestACopyKeepsTheABI(t *testing.T) {
	eachRuntime(t, func(t *testing.T, runtime string) {
		b := newBench(t, Limits{})
		src := source(runtime)
		src.Files = map[string][]byte{"b/two": []byte("2"), "a": []byte("1")}
		m := must(b.Open(t.Context(), src, func(module string) []byte { return fmt.Appendf(nil, `{"for":%q}`, module) }))
		if m.Runtime != runtime || m.Hash != src.Hash() || m.Manifest.Name != "guest" || m.Manifest.Schema != 2 || len(m.Manifest.Subscriptions) != 3 {
			t.Fatalf("opened as %s %s %+v", m.Runtime, m.Hash, m.Manifest)
		}
		c := start(t, m, StartOptions{Scene: "town"})

		t.Run("set-up gets its role, scene, settings and files", func(t *testing.T) {
			if got, want := do(t, c, "setup", ""), `1 town {"for":"guest"} a=1 b/two=2`; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
		t.Run("input outlives a reply of any size", func(t *testing.T) {
			for _, size := range []int{0, 1, 5000, 3, 300_000, 7} {
				question := strings.Repeat("q", size)
				if got := do(t, c, "ask", question); got != question+strings.ToUpper(question) {
					t.Errorf("%d bytes came back as %d: %.40s", size, len(got), got)
				}
			}
		})
		t.Run("each copy has its own memory", func(t *testing.T) {
			other := start(t, m, StartOptions{})
			if got := do(t, c, "count", "") + do(t, c, "count", "") + do(t, other, "count", ""); got != "121" {
				t.Errorf("counted %s", got)
			}
		})
		t.Run("output and set-up's lines reach the log", func(t *testing.T) {
			do(t, c, "print", "")
			for _, line := range []string{
				`level=INFO msg="to standard output" module=guest scene=town`,
				`level=WARN msg="to standard error" module=guest scene=town`,
				`level=WARN msg="set up for town" module=guest`,
				`msg="before the handshake" module=guest scene=town`,
			} {
				eventually(t, line, func() bool { return b.logged(line) == 1 })
			}
		})
		t.Run("a copy with another manifest is refused", func(t *testing.T) {
			_, err := m.Start(t.Context(), StartOptions{Scene: "fickle"})
			wantError(t, err, "module guest", "another manifest")
		})
		t.Run("an Exchanger's error stops the module", func(t *testing.T) {
			for kind, refusal := range map[string]error{"flood": errors.New("enough"), "pointer": abi.ErrCut, "trap": &Fault{Kind: "trap"}} {
				exchanges := 0
				err := start(t, m, StartOptions{}).Call(epoch, order("queries", ""), exchangeFunc(func([]byte) ([]byte, error) {
					exchanges++
					return nil, refusal
				}))
				if kindOf(err) != kind || exchanges != 1 {
					t.Errorf("%v gave %v after %d exchanges", refusal, err, exchanges)
				}
			}
		})
		t.Run("an Exchanger's panic is not blamed on the module", func(t *testing.T) {
			defer func() {
				if cause := fmt.Sprint(recover()); !strings.Contains(cause, "engine bug") {
					t.Errorf("recovered %s", cause)
				}
			}()
			_ = start(t, m, StartOptions{}).Call(epoch, order("count", ""), exchangeFunc(func([]byte) ([]byte, error) { panic("engine bug") }))
		})
		t.Run("Close stops a running call, and later calls fault", func(t *testing.T) {
			c := start(t, m, StartOptions{Limits: &Limits{Fuel: maxFuel, RecordsMiB: 1 << 20}})
			var closing sync.WaitGroup
			closeOnce := sync.OnceFunc(func() { closing.Go(c.Close) })
			err := c.Call(epoch, order("queries", ""), exchangeFunc(func([]byte) ([]byte, error) { closeOnce(); return nil, nil }))
			closing.Wait()
			if _, again := try(c, "count", ""); kindOf(err) != "closed" || kindOf(again) != "closed" {
				t.Errorf("got %v, then %v", err, again)
			}
		})
		t.Run("a call allocates nothing", func(t *testing.T) {
			input := order("echo", "hello")
			if n := testing.AllocsPerRun(200, func() { _ = c.Call(epoch, input, deaf) }); n != 0 {
				t.Errorf("%v allocations", n)
			}
		})
	})
}

func TestOutputBeyondTheLogRateIsDroppedAndCounted(t *testing.T) {
	eachRuntime(t, func(t *testing.T, runtime string) {
		b := newBench(t, Limits{LogLinesPerSecond: 20})
		c := start(t, b.open(source(runtime)), StartOptions{})
		do(t, c, "chatter", "")
		eventually(t, "a count of dropped lines", func() bool { do(t, c, "print", ""); return b.logged("dropped_lines=") > 0 })
		if n := b.logged("msg=chatter"); n == 0 || n > 500 {
			t.Errorf("%d of 1000 lines were logged", n)
		}
	})
}
