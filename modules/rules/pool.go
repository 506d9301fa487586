package main

import (
	"cmp"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/sdk"
)

// A pool is the tickets of one format. Serving one takes a few binary searches, however many wait.
type pool struct {
	teamSize       int
	smallerAfterMS int64
	entries        []*entry // oldest first
	// up and down hold the tickets of each party size by power, so that a crowd of one size hides no other.
	up, down [game.MaxTeamSize + 1]ladder
	// powers goes with up, for searching.
	powers [game.MaxTeamSize + 1][]float32

	// The rest is the match in the making.
	near    []*entry
	teams   [2][]*entry
	tickets [2][]*sdk.Ticket
	// hopeless holds, for the seats left on each team, from where on near cannot fill them, counted from its end.
	hopeless [game.MaxTeamSize + 1][game.MaxTeamSize + 1]int16
}

// A ladder is tickets by rising or falling power, and among equals the oldest first.
type ladder []rung

type rung struct {
	*entry
	// skip leads past a stretch of taken tickets that starts here.
	skip int
}

// index moves the entries next to their neighbours on the ladders, or a long queue would miss the cache at every rung.
func (p *pool) index() {
	var bySize [game.MaxTeamSize + 1][]entry
	var counts [game.MaxTeamSize + 1]int
	for _, e := range p.entries {
		counts[e.size]++
	}
	for size, n := range counts {
		bySize[size], p.up[size], p.powers[size] = make([]entry, 0, n), make(ladder, 0, n), make([]float32, 0, n)
	}
	for _, key := range byPower(p.entries) {
		e := p.entries[uint32(key)]
		size := e.size
		bySize[size] = append(bySize[size], *e)
		e = &bySize[size][len(bySize[size])-1]
		p.entries[uint32(key)] = e
		p.up[size], p.powers[size] = append(p.up[size], rung{entry: e}), append(p.powers[size], float32(e.power))
	}
	for size, up := range p.up {
		p.down[size] = make(ladder, 0, len(up))
		for end := len(up); end > 0; {
			start := end - 1
			for start > 0 && up[start-1].power == up[start].power {
				start--
			}
			p.down[size], end = append(p.down[size], up[start:end]...), start
		}
	}
}

// byPower is a stable radix sort, whose cost for each ticket does not grow with the queue.
// Each key that it gives ends in an index. The bits of a float that is not negative sort as the number does.
func byPower(entries []*entry) []uint64 {
	keys, spare := make([]uint64, len(entries)), make([]uint64, len(entries))
	for i, e := range entries {
		keys[i] = uint64(math.Float32bits(float32(e.power)))<<32 | uint64(i)
	}
	for shift := 32; shift < 64; shift += 8 {
		var starts [257]int
		for _, key := range keys {
			starts[int(byte(key>>shift))+1]++
		}
		for digit := range 256 {
			starts[digit+1] += starts[digit]
		}
		for _, key := range keys {
			spare[starts[byte(key>>shift)]] = key
			starts[byte(key>>shift)]++
		}
		keys, spare = spare, keys
	}
	return keys
}

// free is the first rung from i on whose ticket still waits, and that ticket, or nil.
func (l ladder) free(i int) (int, *entry) {
	end := i
	for end < len(l) && l[end].taken {
		end = max(end+1, l[end].skip)
	}
	for i < end {
		next := max(i+1, l[i].skip)
		l[i].skip, i = end, next
	}
	if end == len(l) {
		return end, nil
	}
	return end, l[end].entry
}

func within(tolerance, a, b float64) bool { return math.Abs(a-b) <= tolerance*max(a, b) }

// gather lists the tickets nearest in power to first: of each size, as many as one match could hold.
func (p *pool) gather(first *entry, tolerance float64) {
	nearer := func(a, b *entry) int {
		if da, db := math.Abs(a.power-first.power), math.Abs(b.power-first.power); da != db {
			return cmp.Compare(da, db)
		}
		return a.rank - b.rank
	}
	p.near = p.near[:0]
	for size := 1; size <= p.teamSize; size++ {
		up, down := p.up[size], p.down[size]
		weaker, _ := slices.BinarySearch(p.powers[size], float32(first.power))
		i, above := up.free(weaker)
		j, below := down.free(len(up) - weaker)
		for wanted := 2 * (p.teamSize / size); wanted > 0; {
			if above != nil && !within(tolerance, above.power, first.power) {
				above = nil
			}
			if below != nil && !within(tolerance, below.power, first.power) {
				below = nil
			}
			e := above
			if above == nil && below == nil {
				break
			} else if above == nil || below != nil && nearer(below, above) < 0 {
				e = below
				j, below = down.free(j + 1)
			} else {
				i, above = up.free(i + 1)
			}
			if e != first {
				p.near, wanted = append(p.near, e), wanted-1
			}
		}
	}
	slices.SortFunc(p.near, nearer)
}

// seat fills two teams of a size from near, the nearest first. It finds a way if there is one.
func (p *pool) seat(first *entry, size int) bool {
	p.teams[0], p.teams[1] = append(p.teams[0][:0], first), p.teams[1][:0]
	clear(p.hopeless[:size+1])
	return p.fill(p.near, [2]int{size - first.size, size})
}

func (p *pool) fill(rest []*entry, seats [2]int) bool {
	if seats == [2]int{} {
		return true
	}
	hopeless := &p.hopeless[seats[0]][seats[1]]
	for i := 0; len(rest)-i > int(*hopeless); i++ {
		for side := range seats {
			left := seats
			if left[side] -= rest[i].size; left[side] >= 0 && p.fill(rest[i+1:], left) {
				p.teams[side] = append(p.teams[side], rest[i])
				return true
			}
		}
	}
	*hopeless = max(*hopeless, int16(len(rest)))
	return false
}

// balance swaps tickets of one size between the teams while that narrows their gap, and returns their powers.
func (p *pool) balance() (ours, theirs float64) {
	for _, e := range p.teams[0] {
		ours += e.total()
	}
	for _, e := range p.teams[1] {
		theirs += e.total()
	}
	for range p.teamSize {
		var bestA, bestB **entry
		best, moved := math.Abs(ours-theirs), 0.0
		for i, a := range p.teams[0] {
			for j, b := range p.teams[1] {
				shift := a.total() - b.total()
				if gap := math.Abs(ours - theirs - 2*shift); a.size == b.size && gap < best {
					bestA, bestB, best, moved = &p.teams[0][i], &p.teams[1][j], gap, shift
				}
			}
		}
		if bestA == nil {
			break
		}
		*bestA, *bestB, ours, theirs = *bestB, *bestA, ours-moved, theirs+moved
	}
	return ours, theirs
}
