package scene

import "github.com/cespare/xxhash/v2"

// dice give each call into a module its random seed. A seed does not depend on the calls of
// other modules, nor on most other IDs, so a build that is tried on a journal and makes
// one call more leaves everyone's later rolls as they were.
type dice struct {
	key, tick uint64
	// thrown counts this tick's calls by the low bits of their IDs.
	thrown [32]uint32
}

func newDice(sceneSeed uint64, module string) dice {
	return dice{key: mix(sceneSeed, xxhash.Sum64String(module))}
}

func (d *dice) throw(tick uint64, id uint16, subject uint64) uint64 {
	if d.tick != tick {
		d.tick, d.thrown = tick, [len(d.thrown)]uint32{}
	}
	n := &d.thrown[int(id)%len(d.thrown)]
	*n++
	return mix(mix(mix(d.key, tick), subject), uint64(id)<<32|uint64(*n))
}

// mix folds a number into a hash, by the output function of SplitMix64. Journals depend on its results.
func mix(hash, n uint64) uint64 {
	x := (hash ^ n) + 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
