package maps

import (
	"math/bits"
	"slices"
)

// A plane is a bit for each cell, inside a border of set bits that ends every scan. A grid keeps
// one by rows and one by columns, so that scans in all four directions read 64 cells at a time.
type plane struct {
	words  []uint64
	stride int // words in a line
}

// newPlane returns a plane with every bit set.
func newPlane(length, lines int) plane {
	p := plane{stride: (length + 2 + 63) / 64}
	p.words = make([]uint64, p.stride*(lines+2))
	for i := range p.words {
		p.words[i] = ^uint64(0)
	}
	return p
}

func (p *plane) clone() plane { return plane{slices.Clone(p.words), p.stride} }

// bit returns the index of position i of a line. Both may be one step into the border.
func (p *plane) bit(i, line int) int { return (line+1)*p.stride<<6 + i + 1 }

func (p *plane) has(i, line int) bool { return p.at(p.bit(i, line)) }

func (p *plane) at(b int) bool { return p.words[b>>6]>>(b&63)&1 != 0 }

func (p *plane) flip(i, line int) {
	b := p.bit(i, line)
	p.words[b>>6] ^= 1 << (b & 63)
}

// clear reports whether none of the bits lo to hi, inclusive, is set.
func (p *plane) clear(lo, hi int) bool {
	w, last := lo>>6, hi>>6
	word := p.words[w] & (^uint64(0) << (lo & 63))
	for w < last {
		if word != 0 {
			return false
		}
		w++
		word = p.words[w]
	}
	return word<<(63-hi&63) == 0
}

// jump walks from bit b by step (1 or -1) to the first wall, or the first cell beside which a wall
// has just ended: the only place where a best path can turn. It returns the steps taken.
func (p *plane) jump(b, step int) (steps int, wall bool) {
	var carryA, carryB uint64
	w := b >> 6
	if step > 0 {
		for mask := ^uint64(1) << (b & 63); ; mask = ^uint64(0) {
			here, sideA, sideB := p.words[w], p.words[w-p.stride], p.words[w+p.stride]
			if stop := (here | (sideA<<1|carryA)&^sideA | (sideB<<1|carryB)&^sideB) & mask; stop != 0 {
				n := bits.TrailingZeros64(stop)
				return w<<6 + n - b, here>>(n&63)&1 != 0
			}
			carryA, carryB = sideA>>63, sideB>>63
			w++
		}
	}
	for mask := uint64(1)<<(b&63) - 1; ; mask = ^uint64(0) {
		here, sideA, sideB := p.words[w], p.words[w-p.stride], p.words[w+p.stride]
		if stop := (here | (sideA>>1|carryA)&^sideA | (sideB>>1|carryB)&^sideB) & mask; stop != 0 {
			n := bits.Len64(stop) - 1
			return b - w<<6 - n, here>>(n&63)&1 != 0
		}
		carryA, carryB = sideA<<63, sideB<<63
		w--
	}
}

// next returns how many steps (of 1 or -1) lead from bit b to the next set bit.
func (p *plane) next(b, step int) int {
	w := b >> 6
	if step > 0 {
		word := p.words[w] & (^uint64(1) << (b & 63))
		for word == 0 {
			w++
			word = p.words[w]
		}
		return w<<6 + bits.TrailingZeros64(word) - b
	}
	word := p.words[w] & (1<<(b&63) - 1)
	for word == 0 {
		w--
		word = p.words[w]
	}
	return b - w<<6 - bits.Len64(word) + 1
}

// before and after return, for each bit of a word, the bit before it and after it.
func (p *plane) before(w int) uint64 { return p.words[w]<<1 | p.words[max(w-1, 0)]>>63 }
func (p *plane) after(w int) uint64  { return p.words[w]>>1 | p.words[min(w+1, len(p.words)-1)]<<63 }
