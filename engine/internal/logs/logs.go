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
	"time"
)

const (
	// maxText bounds a message, a key and a value.
	maxText  = 16 << 10
	maxAttrs = 64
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
