// Package logs is the server's log: a slog.Handler that writes for people or as
// JSON without ever making its caller wait, and keeps the latest entries for operators.
package logs

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// ringEntries and ringBytes bound what is kept. A reader that falls further behind is told how much it missed.
	ringEntries = 4096
	ringBytes   = 8 << 20
	// maxText bounds a message, a key and a value.
	maxText  = 16 << 10
	maxAttrs = 64
	// closePatience is how long Close waits for a stuck terminal.
	closePatience = 2 * time.Second
)

// An Entry is one line of the log. Its texts are as they were logged; String makes them safe to print.
type Entry struct {
	Number  uint64     `json:"number"`
	Time    time.Time  `json:"time"`
	Level   slog.Level `json:"level"`
	Message string     `json:"message"`
	Attrs   []Attr     `json:"attrs,omitempty"`
}

// An Attr is a key, with its groups joined by dots, and a string, number or boolean.
type Attr struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
}

func (e *Entry) size() int {
	n := len(e.Message)
	for _, a := range e.Attrs {
		text, _ := a.Value.(string)
		n += len(a.Key) + len(text)
	}
	return n
}

// Options configure a Handler.
type Options struct {
	// Level is the lowest level that is logged; nil means Info.
	Level slog.Leveler
	// JSON writes an object on each line in place of text.
	JSON bool
}

// A Handler is a slog.Handler. Those derived from it share its ring and its writer.
type Handler struct {
	*ring
	level  slog.Leveler
	attrs  []Attr
	prefix string
}

type ring struct {
	stop    context.CancelFunc
	stopped chan struct{}

	mu          sync.Mutex
	entries     [ringEntries]Entry
	first, next uint64 // the numbers of the oldest entry and of the one to come
	bytes       int
	wake        chan struct{} // closed by the next entry; nil when nobody waits
}

// New returns a handler that writes to w from a goroutine of its own, until Close.
func New(w io.Writer, o Options) *Handler {
	if o.Level == nil {
		o.Level = slog.LevelInfo
	}
	ctx, stop := context.WithCancel(context.Background())
	r := &ring{stop: stop, stopped: make(chan struct{}), first: 1, next: 1}
	go func() {
		defer close(r.stopped)
		var text []byte
		write := func(entries []Entry) error {
			text = text[:0]
			for _, e := range entries {
				if o.JSON {
					text = e.appendJSON(text)
				} else {
					text = e.appendText(text)
				}
				text = append(text, '\n')
			}
			_, _ = w.Write(text) // there is nowhere left to report this
			return nil
		}
		_ = r.Follow(ctx, 0, write)
	}()
	return &Handler{ring: r, level: o.Level}
}

// Close writes what is left, unless the writer is stuck, and stops the handler's goroutine.
func (r *ring) Close() {
	r.stop()
	select {
	case <-r.stopped:
	case <-time.After(closePatience):
	}
}

// Recent returns the kept entries, oldest first, and the number to follow from.
func (r *ring) Recent() (entries []Entry, last uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n := r.first; n < r.next; n++ {
		entries = append(entries, r.entries[n%ringEntries])
	}
	return entries, r.next - 1
}

// Follow hands the entries after the given number to f, as they come, until f fails
// or ctx has ended. Entries that f was too slow for are replaced by a warning.
func (r *ring) Follow(ctx context.Context, after uint64, f func([]Entry) error) error {
	for {
		ended := ctx.Err()
		entries, wake := r.since(after)
		if len(entries) > 0 {
			after = entries[len(entries)-1].Number
			if err := f(entries); err != nil {
				return err
			}
		}
		if ended != nil {
			return ended
		}
		select {
		case <-wake:
		case <-ctx.Done():
		}
	}
}

func (r *ring) since(after uint64) (entries []Entry, wake <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if after+1 < r.first {
		entries = append(entries, Entry{r.first - 1, time.Now(), slog.LevelWarn,
			"the log came faster than it was read", []Attr{{"skipped", r.first - after - 1}}})
	}
	for n := max(after+1, r.first); n < r.next; n++ {
		entries = append(entries, r.entries[n%ringEntries])
	}
	if r.wake == nil {
		r.wake = make(chan struct{})
	}
	return entries, r.wake
}

func (r *ring) add(e Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bytes += e.size()
	for r.next-r.first == ringEntries || r.bytes > ringBytes && r.first < r.next {
		oldest := &r.entries[r.first%ringEntries]
		r.bytes -= oldest.size()
		*oldest = Entry{}
		r.first++
	}
	e.Number = r.next
	r.entries[r.next%ringEntries] = e
	r.next++
	if r.wake != nil {
		close(r.wake)
		r.wake = nil
	}
}

// Enabled implements slog.Handler.
func (h *Handler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level.Level() }

// Handle implements slog.Handler. It never waits for the writer or a follower.
func (h *Handler) Handle(_ context.Context, record slog.Record) error {
	attrs := append(make([]Attr, 0, len(h.attrs)+record.NumAttrs()), h.attrs...)
	for a := range record.Attrs {
		attrs = flatten(attrs, h.prefix, a)
	}
	h.add(Entry{Time: record.Time, Level: record.Level, Message: clip(record.Message), Attrs: attrs})
	return nil
}

// WithAttrs implements slog.Handler.
func (h *Handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	derived := *h
	derived.attrs = slices.Clip(h.attrs)
	for _, a := range attrs {
		derived.attrs = flatten(derived.attrs, h.prefix, a)
	}
	return &derived
}

// WithGroup implements slog.Handler.
func (h *Handler) WithGroup(name string) slog.Handler {
	derived := *h
	if name != "" {
		derived.prefix += name + "."
	}
	return &derived
}

func flatten(attrs []Attr, prefix string, a slog.Attr) []Attr {
	v := a.Value.Resolve()
	if len(attrs) == maxAttrs || a.Equal(slog.Attr{}) {
		return attrs
	}
	var value any
	switch v.Kind() {
	case slog.KindGroup:
		if a.Key != "" {
			prefix += a.Key + "."
		}
		for _, member := range v.Group() {
			attrs = flatten(attrs, prefix, member)
		}
		return attrs
	case slog.KindBool, slog.KindInt64, slog.KindUint64:
		value = v.Any()
	case slog.KindFloat64:
		if value = v.Any(); v.Float64()-v.Float64() != 0 { // JSON has no NaN or infinity
			value = fmt.Sprint(value)
		}
	case slog.KindTime:
		value = v.Time().Format(time.RFC3339Nano)
	default:
		value = clip(v.String())
	}
	return append(attrs, Attr{clip(prefix + a.Key), value})
}

func clip(s string) string {
	if len(s) > maxText {
		return strings.ToValidUTF8(s[:maxText], "") + "…"
	}
	return s
}
