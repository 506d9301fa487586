package link

import (
	"slices"
	"time"
)

// Trips holds a link's latest round trips. Its zero value has none.
type Trips struct {
	latest [9]time.Duration
	count  int
	median time.Duration
}

// Add takes a measurement.
func (t *Trips) Add(trip time.Duration) {
	t.latest[t.count%len(t.latest)] = max(trip, 0)
	t.count++
	sorted := t.latest
	n := min(t.count, len(sorted))
	slices.Sort(sorted[:n])
	t.median = sorted[(n-1)/2]
}

// Count is how many measurements there have been.
func (t *Trips) Count() int { return t.count }

// RoundTrip is their median, which a resend does not move.
func (t *Trips) RoundTrip() time.Duration { return t.median }
