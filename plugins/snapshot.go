package plugins

import (
	"sync"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// snapshots hold, for each role, the memory of a program's first copy just after its set-up.
//
// A later copy runs its own set-up, which takes about a millisecond and keeps its random numbers its own. Nearly all
// of its pages then equal the snapshot's, and it gives those up for the shared ones. The guest cannot tell.
// They last while the program has copies, so a version that is only kept for a rollback has none.
type snapshots struct {
	mu     sync.Mutex
	byRole map[abi.Role]*snapshot
	copies int
}

func (all *snapshots) of(c *wasmCopy) *snapshot {
	all.mu.Lock()
	defer all.mu.Unlock()
	s, taken := all.byRole[c.role]
	if !taken {
		if all.byRole == nil {
			all.byRole = map[abi.Role]*snapshot{}
		}
		s = takeSnapshot(c.memory.bytes, c.program.image)
		all.byRole[c.role] = s
	}
	return s
}

// count notes that the program has a copy more, or one less.
func (all *snapshots) count(change int) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.copies += change; all.copies == 0 {
		for _, s := range all.byRole {
			s.free()
		}
		all.byRole = nil
	}
}

// share follows the copy's set-up, and some of its collections.
func (c *wasmCopy) share() error {
	if c.footprint.Load() > smallMemoryBytes {
		return nil
	}
	if !c.state.CompareAndSwap(0, running) {
		return closedFault()
	}
	defer c.leave()
	return c.memory.share(c.program.snapshots.of(c))
}
