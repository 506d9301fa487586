package store

import (
	"sync/atomic"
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

type ids struct {
	prefix uint64
	next   atomic.Uint64
	// reserved is saved: the next server starts no lower.
	reserved atomic.Uint64
}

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

func (d *ids) start(realm int, first uint64) {
	d.prefix = uint64(realm) << counterBits
	d.next.Store(first)
	d.reserved.Store(reservationFrom(first))
}

// wanted is the reservation that the next commit should save.
func (d *ids) wanted() uint64 { return reservationFrom(d.next.Load()) }

// low reports whether the reservation needs a commit of its own.
func (d *ids) low() bool { return d.wanted() > d.reserved.Load()+idBlock/2 }

// NextID returns an ID above all that this realm gave out before, and never waits.
// It reports false when the reserved ones are used up, until the next commit.
func (s *Store) NextID() (uint64, bool) {
	for {
		n := s.ids.next.Load()
		if n >= s.ids.reserved.Load() {
			return 0, false
		}
		if s.ids.next.CompareAndSwap(n, n+1) {
			if s.ids.low() {
				s.nudge()
			}
			return s.ids.prefix | n, true
		}
	}
}
