package logs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
)

func written(o Options, log func(*slog.Logger)) string {
	var out bytes.Buffer
	h := New(&out, o)
	log(slog.New(h))
	h.stop()
	<-h.stopped
	return out.String()
}

func TestTextIsForPeople(t *testing.T) {
	got := written(Options{}, func(log *slog.Logger) {
		log.Debug("hidden")
		log.With("scene", "town").WithGroup("tick").Warn("slow", "took", time.Second, "error", errors.New("no time"), slog.Group("at", "x", 3))
		log.Error("faulted", "stack", "main.f()\n\tmain.go:7\n")
	})
	for _, want := range []string{
		` WARN  slow scene=town tick.took=1s tick.error="no time" tick.at.x=3` + "\n",
		" ERROR faulted\n    | main.f()\n    |     main.go:7\n",
	} {
		if !strings.Contains(got, want) || strings.Contains(got, "hidden") {
			t.Errorf("got %q, want it to hold %q", got, want)
		}
	}
}

func FuzzNothingLoggedControlsATerminalOrForgesALine(f *testing.F) {
	f.Add("\x1b[2J\r\n2026-01-01 INFO forged\u009b\u202e\x7f\xff\U000e0001")
	f.Add(`plain "quoted" é`)
	f.Fuzz(func(t *testing.T, s string) {
		for _, asJSON := range []bool{false, true} {
			got := written(Options{JSON: asJSON}, func(log *slog.Logger) { log.Info(s, "k"+s, s, "stack", s, "nan", math.NaN()) })
			line := strings.ReplaceAll(strings.TrimSuffix(got, "\n"), "\n    | ", "")
			if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
				t.Fatalf("%q", got)
			}
			var entry struct{ Msg, Level string }
			if asJSON && (json.Unmarshal([]byte(got), &entry) != nil || entry.Level != "INFO" || entry.Msg != string([]rune(clip(s)))) {
				t.Fatalf("%q", got)
			}
		}
	})
}

func TestStuckTerminalBlocksNeitherLoggingNorClosing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		terminal, w := io.Pipe()
		h := New(w, Options{})
		log := slog.New(h)
		log.Info("first")
		synctest.Wait()
		for range ringEntries + 10 {
			log.Info("more")
		}
		h.Close()
		go func() { <-h.stopped; w.Close() }()
		out, _ := io.ReadAll(terminal)
		if !bytes.Contains(out, []byte("skipped=10\n")) || bytes.Count(out, []byte("more")) != ringEntries {
			t.Fatalf("%.300s", out)
		}
	})
}

func TestRingIsBoundedInBytes(t *testing.T) {
	h := New(io.Discard, Options{})
	defer h.Close()
	for range 2 * ringBytes / maxText {
		slog.New(h).Info(strings.Repeat("x", 2*maxText))
	}
	if entries, _ := h.Recent(); len(entries) != ringBytes/(maxText+len("…")) {
		t.Fatalf("%d entries are kept", len(entries))
	}
}

func TestFollowerMissesNothingAfterTheRecentEntries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := New(io.Discard, Options{})
		defer h.Close()
		log := slog.New(h)
		log.Info("a")
		_, last := h.Recent()
		log.Info("b")
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		var got string
		go func() {
			_ = h.Follow(ctx, last, func(entries []Entry) error {
				for _, e := range entries {
					got += e.Message
				}
				return nil
			})
		}()
		synctest.Wait()
		log.Info("c")
		synctest.Wait()
		if got != "bc" {
			t.Fatal(got)
		}
	})
}
