package logs

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	// ringEntries and ringBytes bound what is kept. A reader that falls further behind is told how much it missed.
	ringEntries = 4096
	ringBytes   = 8 << 20
	// closePatience is how long Close waits for a stuck terminal.
	closePatience = 2 * time.Second
)

// A ring holds the latest entries, for any number of readers.
type ring struct {
	stop    context.CancelFunc
	stopped chan struct{}

	mu          sync.Mutex
	entries     [ringEntries]Entry
	first, next uint64 // the numbers of the oldest entry and of the one to come
	bytes       int
	wake        chan struct{} // closed by the next entry; nil when nobody waits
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
