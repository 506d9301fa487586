package plugins

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	maxLineBytes  = 4096
	maxStackBytes = 16 << 10
)

// clip makes valid text of at most about limit bytes.
func clip(text []byte, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(string(text[:limit]), "\uFFFD") + "…"
	}
	return strings.ToValidUTF8(string(text), "\uFFFD")
}

// A moduleLog passes one module's lines to the server's log, at a limited rate.
type moduleLog struct {
	log     atomic.Pointer[slog.Logger]
	rate    *rate.Limiter
	dropped atomic.Int64
}

func newModuleLog(log *slog.Logger, limits Limits) *moduleLog {
	l := &moduleLog{rate: rate.NewLimiter(rate.Limit(limits.LogLinesPerSecond), limits.LogLinesPerSecond)}
	l.log.Store(log)
	return l
}

func (l *moduleLog) name(module string) { l.log.Store(l.log.Load().With("module", module)) }

func (l *moduleLog) write(level slog.Level, scene string, line []byte) {
	log := l.log.Load()
	if !log.Enabled(context.Background(), level) {
		return
	}
	if !l.rate.AllowN(time.Now(), 1) {
		l.dropped.Add(1)
		return
	}
	var attrs []slog.Attr
	if scene != "" {
		attrs = append(attrs, slog.String("scene", scene))
	}
	if n := l.dropped.Swap(0); n > 0 {
		attrs = append(attrs, slog.Int64("dropped_lines", n))
	}
	log.LogAttrs(context.Background(), level, clip(line, maxLineBytes), attrs...)
}

// record writes the OpLog that r stands on.
func (l *moduleLog) record(r *abi.Reader) {
	if level, line := slog.Level(r.I32()), r.Bytes(); r.Err() == nil {
		l.write(min(max(level, slog.LevelDebug), slog.LevelError), "", line)
	}
}

// A console takes the standard output and error of a WASM copy or a process.
// It logs their lines, but holds back what looks like a crash for the fault's report.
type console struct {
	log   *moduleLog
	scene string

	mu      sync.Mutex
	partial [2][]byte // the unfinished line of each stream
	errors  []byte    // the latest lines of standard error, or the first of a crash
	crashed bool
}

const (
	stdout = iota
	stderr
)

// How Go and Rust begin their last words.
var crashOpenings = []string{"panic: ", "fatal error: ", "runtime: out of memory", "runtime: goroutine stack exceeds", "thread '"}

func (c *console) write(stream int, text []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(text) > 0 {
		piece, rest, ended := bytes.Cut(text, []byte("\n"))
		line := c.partial[stream]
		c.partial[stream], text = append(line, piece[:min(len(piece), maxLineBytes+1-len(line))]...), rest
		if ended {
			c.endLine(stream)
		}
	}
}

func (c *console) endLine(stream int) {
	line := bytes.TrimSuffix(c.partial[stream], []byte("\r"))
	c.partial[stream] = line[:0]
	level := slog.LevelInfo
	if stream == stderr {
		level = slog.LevelWarn
		for _, opening := range crashOpenings {
			if !c.crashed && bytes.HasPrefix(line, []byte(opening)) {
				c.crashed, c.errors = true, c.errors[:0]
			}
		}
		if !c.crashed && len(c.errors) > maxStackBytes/2 {
			c.errors = append(c.errors[:0], c.errors[len(c.errors)-maxStackBytes/4:]...)
		}
		if len(c.errors) < maxStackBytes {
			c.errors = append(append(c.errors, line...), '\n')
			if c.crashed {
				return
			}
		}
	}
	if len(line) > 0 {
		c.log.write(level, c.scene, line)
	}
}

// take ends unfinished lines, and hands over what standard error has said since the last time.
func (c *console) take() (errors string, crashed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for stream, line := range c.partial {
		if len(line) > 0 {
			c.endLine(stream)
		}
	}
	errors, crashed = clip(bytes.TrimSpace(c.errors), maxStackBytes), c.crashed
	c.errors, c.crashed = nil, false
	return errors, crashed
}

// settle logs what was held back, now that it has proved not to be part of a fault.
func (c *console) settle() {
	if errors, crashed := c.take(); crashed {
		c.log.write(slog.LevelWarn, c.scene, []byte(errors))
	}
}

// holding reports whether lines are being held back.
func (c *console) holding() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.crashed
}

// explain adds a dead guest's last words to its fault, and names the cause if they tell it.
func (c *console) explain(f *Fault) *Fault {
	errors, crashed := c.take()
	if crashed && strings.Contains(errors, "\ngoroutine ") {
		f.Stack = "" // Go's own trace is the better one
	}
	f.Stack = strings.TrimSpace(errors + "\n" + f.Stack)
	first, _, _ := strings.Cut(errors, "\n")
	switch {
	case !crashed, f.Kind != "exit" && f.Kind != "trap", first == "fatal error: stopped by the engine":
	case first == "fatal error: out of memory", strings.HasPrefix(first, "runtime: out of memory"):
		f.Kind, f.Message = "memory", "it ran out of memory; hold less, or raise its limit"
	case strings.HasPrefix(first, "runtime: goroutine stack exceeds"):
		f.Kind, f.Message = "memory", stackOverflow
	default:
		f.Kind, f.Message = "panic", strings.TrimPrefix(first, "panic: ")
	}
	return f
}

const stackOverflow = "stack overflow; look for a recursion without end"

func closedFault() *Fault { return &Fault{Kind: "closed", Message: "the copy is closed"} }

func recordsFault(limits Limits) *Fault {
	return &Fault{Kind: "flood", Message: fmt.Sprintf("it sent more than %d MiB in one call; send less, or raise records_mib", limits.RecordsMiB)}
}

func outputFault(limits Limits) *Fault {
	return &Fault{Kind: "flood", Message: fmt.Sprintf("it printed more than %d KiB in one call; print less, or raise output_kib", limits.OutputKiB)}
}

// refusalFault is the fault for an Exchanger's error.
func refusalFault(err error) *Fault {
	if f, ok := errors.AsType[*Fault](err); ok {
		own := *f
		return &own
	}
	if errors.Is(err, abi.ErrCut) {
		return &Fault{Kind: "pointer", Message: err.Error()}
	}
	return &Fault{Kind: "flood", Message: err.Error()}
}
