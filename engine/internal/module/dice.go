package module

import (
	"github.com/cespare/xxhash/v2"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
)

// dice give each call into a module its random seed. A seed does not depend on the calls of
// other modules, nor on most other IDs, so a build that is tried on a journal and makes
// one call more leaves everyone's later rolls as they were.
type dice struct {
	key, tick uint64
	// thrown counts this tick's calls by the low bits of their IDs.
	thrown [32]uint32
}

func newDice(sceneSeed uint64, module string) dice {
	return dice{key: attr.Mix(sceneSeed, xxhash.Sum64String(module))}
}

func (d *dice) throw(tick uint64, id uint16, subject uint64) uint64 {
	if d.tick != tick {
		d.tick, d.thrown = tick, [len(d.thrown)]uint32{}
	}
	n := &d.thrown[int(id)%len(d.thrown)]
	*n++
	return attr.Mix(attr.Mix(attr.Mix(d.key, tick), subject), uint64(id)<<32|uint64(*n))
}
