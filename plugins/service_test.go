package plugins

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func serve(ctx context.Context, m *Module, request string) (string, error) {
	reply, err := m.Serve(ctx, "deed", []byte(request), 42)
	return string(reply), err
}

// slowRequest returns once the service is at work, which it stays until finish is called.
func slowRequest(ctx context.Context, t *testing.T, b *bench, m *Module) (finish func() error) {
	gate, result, before := filepath.Join(t.TempDir(), "gate"), make(chan error, 1), b.logged("waiting")
	go func() {
		_, err := serve(ctx, m, "wait "+gate)
		result <- err
	}()
	eventually(t, "the service starts", func() bool { return b.logged("waiting") > before })
	return func() error { return errors.Join(os.WriteFile(gate, nil, 0o600), <-result) }
}

func TestAServiceAnswersOrGivesItsReason(t *testing.T) {
	m := newBench(t, Limits{}).open(source(Process))
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	var timeoutMS, player int
	if _, err := fmt.Sscan(must(serve(ctx, m, "request")), &timeoutMS, &player); err != nil || timeoutMS < 3_000_000 || timeoutMS > 3_600_000 || player != 42 {
		t.Errorf("the request had timeout %d and player %d (%v)", timeoutMS, player, err)
	}
	if got := must(serve(ctx, m, "setup")); got != "4  {}" {
		t.Errorf("set up as %q", got)
	}
	if _, err := serve(ctx, m, "refuse"); fmt.Sprint(err) != "no, thanks" {
		t.Errorf("got %v", err)
	}
	_, err := m.Serve(ctx, "other", nil, 0)
	wantError(t, err, `no service "other"`)
}

func TestABadRequestDoesNotHarmOthers(t *testing.T) {
	b := newBench(t, Limits{})
	m := b.open(source(Process))
	finish := slowRequest(t.Context(), t, b, m)
	pid := must(serve(t.Context(), m, "pid"))

	if _, err := serve(t.Context(), m, "panic"); !strings.Contains(stackOf(err), lineOf("panic")) {
		t.Errorf("a panic gave %v", err)
	}
	if must(serve(t.Context(), m, "pid")) != pid {
		t.Error("a panic cost the process")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := serve(ctx, m, "block"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a hang gave %v", err)
	}
	ctx, cancel = context.WithCancel(t.Context())
	go func() { _, _ = serve(ctx, m, "wait never") }()
	eventually(t, "the hang starts", func() bool { return b.logged("waiting") == 2 })
	cancel()
	eventually(t, "new requests leave the stuck process", func() bool { return must(serve(t.Context(), m, "pid")) != pid })
	if err := finish(); err != nil {
		t.Errorf("the slow request gave %v", err)
	}
	var old int
	_, _ = fmt.Sscan(pid, &old)
	eventually(t, "the stuck process ends", func() bool { return !processExists(old) })
}

func TestAProcesssEndIsHeldAgainstItsModuleOnceOrNotAtAll(t *testing.T) {
	b := newBench(t, Limits{})
	m := b.open(source(Process))
	const bystanders = 5
	for _, c := range []struct {
		player uint64
		want   int
	}{{42, 0}, {0, 1}} {
		own, before := make(chan error, bystanders+1), b.logged("waiting")
		for range bystanders {
			go func() {
				_, err := m.Serve(t.Context(), "deed", []byte("wait never"), 0)
				own <- err
			}()
		}
		eventually(t, "the requests start", func() bool { return b.logged("waiting") == before+bystanders })
		_, err := m.Serve(t.Context(), "deed", []byte("exit"), c.player)
		faults := 0
		if c.player == 0 && kindOf(err) == "exit" {
			faults++
		} else if c.player != 0 && kindOf(err) != "exit" {
			t.Errorf("the player's request gave %v", err)
		}
		for range bystanders {
			if err := <-own; !errors.Is(err, errBystander) {
				faults++
			}
		}
		if faults != c.want {
			t.Errorf("an exit in a request of player %d gave %d faults without a player, want %d", c.player, faults, c.want)
		}
	}
}

func TestAProcessThatCannotStartIsAFaultAndNoAnswer(t *testing.T) {
	m := newBench(t, Limits{}).open(source(Process))
	if err := os.Remove(m.code.program.(*executable).path); err != nil {
		t.Fatal(err)
	}
	if _, err := serve(t.Context(), m, "echo"); kindOf(err) != "exit" || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("got %v", err)
	}
}

func TestRequestsBeyondTheQueueAreRefused(t *testing.T) {
	b := newBench(t, Limits{ServiceCalls: 2, ServiceQueue: 1})
	m := b.open(source(Process))
	first, second, queued := slowRequest(t.Context(), t, b, m), slowRequest(t.Context(), t, b, m), make(chan error)
	go func() {
		_, err := serve(t.Context(), m, "echo")
		queued <- err
	}()
	eventually(t, "the third request waits", func() bool { return m.services.admitted.Load() == 3 })
	if _, err := serve(t.Context(), m, "echo"); !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
	if err := errors.Join(first(), <-queued, second()); err != nil {
		t.Error(err)
	}
}

func TestAServicesProcessRestartsWithBackOff(t *testing.T) {
	b := newBench(t, Limits{})
	m := b.open(source(Process))
	backOff := func() time.Duration {
		m.services.mu.Lock()
		defer m.services.mu.Unlock()
		return m.services.backOff
	}
	for want := firstBackOff; want <= 4*firstBackOff; want *= 2 {
		if _, err := serve(t.Context(), m, "exit"); kindOf(err) != "exit" || backOff() != want {
			t.Errorf("got %v and a pause of %v, want %v", err, backOff(), want)
		}
	}
	retryAt := m.services.retryAt
	if reply := must(serve(t.Context(), m, "echo back")); reply != "back" || time.Now().Before(retryAt) || backOff() != 0 || b.logged("exit status 3") != 3 {
		t.Errorf("got %q, a pause of %v and %d reports", reply, backOff(), b.logged("exit status 3"))
	}
}

func TestARequestOutlivesItsModulesReleaseButNotTheHost(t *testing.T) {
	b := newBench(t, Limits{})
	m := b.open(source(Process))
	first, second := slowRequest(t.Context(), t, b, m), slowRequest(t.Context(), t, b, m)
	m.Release()
	if err := first(); err != nil {
		t.Error(err)
	}
	b.Close()
	if err := second(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
