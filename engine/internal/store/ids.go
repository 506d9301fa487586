package store

import (
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
)

const (
	counterBits = 41
	counterEnd  = 1 << counterBits
	// idBlock is how far the saved reservation is kept ahead of the counter.
	idBlock = 1 << 17
	// restoreGap is how many IDs a restore skips, for those that were given out
	// after the backup faster than the clock's one a millisecond.
	restoreGap = 1 << 27
	// idEpochMS is the start of 2026, UTC. The counter's floor is the milliseconds since.
	idEpochMS = 1_767_225_600_000
)

// ids counts in strides, so that each of several nodes has numbers of its own and all stay close together.
type ids struct {
	prefix uint64

	mu           sync.Mutex
	next, stride uint64
	// reserved is saved: the next server starts no lower.
	reserved uint64
}

// A lane is a node's place among so many.
type lane struct{ place, of uint64 }

func idFloor(now time.Time) uint64 { return uint64(max(1, now.UnixMilli()-idEpochMS)) }

// firstCounter is where a start begins: past all that the database or its data folder has reserved. A folder
// that has not seen this realm before may be given a restored one, which knows nothing of later IDs.
func firstCounter(h header, seen datadir.Sighting, now time.Time) uint64 {
	floor := idFloor(now)
	if h.format > 0 && seen.Identity == "" {
		floor += restoreGap
	}
	return max(h.reserved, seen.Reserved, floor)
}

// ReservationAfterRestore is past the IDs given out since a backup that had reserved so many:
// exactly if known is the latest reservation, and else by the clock.
func ReservationAfterRestore(reserved, known uint64, backedUp time.Time) uint64 {
	now := idFloor(time.Now())
	elapsed := now - min(idFloor(backedUp), now)
	return max(reserved+elapsed, now, known) + restoreGap
}

func reservationFrom(counter uint64) uint64 { return min(counter+idBlock, counterEnd) }

// grant takes a saved reservation, and goes on in a lane from no lower than floor.
func (d *ids) grant(floor, reserved uint64, l lane) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.next = max(d.next, floor)
	d.next += (l.place + l.of - d.next%l.of) % l.of
	d.stride, d.reserved = l.of, reserved
}

// wanted is the counter, and how far ahead of it the next commit should reserve.
func (d *ids) wanted() (next, span uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.next, min(idBlock*d.stride, counterEnd-min(d.next, counterEnd))
}

// low reports whether the reservation needs a commit of its own.
func (d *ids) low() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.reserved < counterEnd && d.next+idBlock/2*d.stride > d.reserved
}

func (d *ids) take() (id uint64, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.next >= d.reserved {
		return 0, false
	}
	d.next += d.stride
	return d.prefix | (d.next - d.stride), true
}

// NextID returns an ID that is unique in the realm, and never waits. It is above all that this node has given out, and
// all that another had before a commit which this node's last came after. It reports false when the reserved ones are
// used up, until the next commit.
func (s *Store) NextID() (uint64, bool) {
	id, ok := s.ids.take()
	if s.ids.low() {
		s.nudge()
	}
	return id, ok
}
