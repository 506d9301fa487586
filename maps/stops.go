package maps

import (
	"math/bits"
	"slices"
)

// A stopIndex finds the next wall or corner along a line in constant time and with no branch, which
// is what decides the speed of a query. It is laid out as a plane.
type stopIndex struct {
	words []stopWord
	stops []stop // in order of bit
}

type stopWord struct {
	bits   uint64 // set for corners, and for walls that have a free cell beside them in their line
	before int    // stops in earlier words
}

type stop struct {
	bit  int32
	node int32 // or -1 for a wall
}

const maxStops = 1 << 21

// newStopIndex takes the bit of each node, and reports false if there are too many stops.
func newStopIndex(walls *plane, corners []int) (x stopIndex, ok bool) {
	x.words = make([]stopWord, len(walls.words))
	for _, b := range corners {
		x.words[b>>6].bits |= 1 << (b & 63)
	}
	for w, word := range walls.words {
		x.words[w].bits |= word &^ (walls.before(w) & walls.after(w))
		x.words[w].before = len(x.stops)
		for rest := x.words[w].bits; rest != 0; rest &= rest - 1 {
			x.stops = append(x.stops, stop{int32(w<<6 + bits.TrailingZeros64(rest)), -1})
		}
		if len(x.stops) > maxStops {
			return x, false
		}
	}
	for node, b := range corners {
		x.stops[x.rank(b)].node = int32(node)
	}
	x.stops = slices.Clone(x.stops)
	return x, true
}

// rank counts the stops before a bit.
func (x *stopIndex) rank(b int) int {
	w := &x.words[b>>6]
	return w.before + bits.OnesCount64(w.bits&(1<<(b&63)-1))
}

// nodeAt returns the node at the bit of a free cell, or -1.
func (x *stopIndex) nodeAt(b int) int32 {
	if x.words[b>>6].bits>>(b&63)&1 == 0 {
		return -1
	}
	return x.stops[x.rank(b)].node
}

// A link joins a cell to a corner that is directly reachable from it.
type link struct{ to, cost, sector int32 }

// A beam is one of the four straight ways out of a cell.
type beam struct {
	index     *stopIndex
	bit, step int
	reach     int // steps to the first stop
	node      int32
}

func (b *beam) aim(index *stopIndex, bit, step int) {
	s := index.stops[index.rank(bit+(step+1)>>1)+step>>1]
	b.index, b.bit, b.step, b.reach, b.node = index, bit, step, (int(s.bit)-bit)*step, s.node
}

// sweep moves the beam along a diagonal, and writes a link for each corner that it meets sooner than
// it met anything before. out must have room for one at each move. It returns how many there are.
func (b *beam) sweep(out []link, advance int, sector int32) (n int) {
	words, stops := b.index.words, b.index.stops
	bit, reach, back := b.bit, b.reach, b.step>>1
	for cost, last := diagonalCost, len(out)*diagonalCost; cost <= last && reach > 1; cost += diagonalCost {
		bit += advance
		w := &words[bit>>6]
		s := stops[w.before+bits.OnesCount64(w.bits&(1<<(bit&63)-1))+back]
		steps := (int(s.bit) - bit ^ back) - back
		out[n] = link{s.node, int32(cost + steps*straightCost), sector}
		nearer := steps - reach
		n += int(uint64(nearer&^int(s.node)) >> 63)
		reach += nearer & (nearer >> 63)
	}
	return n
}

// scan appends the links of a free cell, in order of sector, and counts its steps.
func (c *cornerGraph) scan(out []link, from Cell) (_ []link, steps int) {
	rows, cols := &c.made.rows, &c.made.cols
	rowBit, colBit := rows.bit(from.X, from.Y), cols.bit(from.Y, from.X)
	var beams [4]beam // east, south, west, north
	beams[0].aim(&c.rows, rowBit, 1)
	beams[1].aim(&c.cols, colBit, 1)
	beams[2].aim(&c.rows, rowBit, -1)
	beams[3].aim(&c.cols, colBit, -1)
	for i := range 4 {
		d, sector := directions[2*i+1], int32(4*i)
		advance := [2]int{d.X + d.Y*rows.stride<<6, d.Y + d.X*cols.stride<<6}
		length, corner := c.diagonal(rowBit, d.X, d.Y*rows.stride<<6)
		n := len(out)
		out = slices.Grow(out, 2*length+2)[:n+2*length+2]
		out[n] = link{beams[i].node, int32(beams[i].reach * straightCost), sector}
		n += int(1 + beams[i].node>>31)
		n += beams[i].sweep(out[n:n+length], advance[i&1], sector+1)
		out[n] = link{corner, int32((length + 1) * diagonalCost), sector + 2}
		n += int(1 + corner>>31)
		n += beams[(i+1)&3].sweep(out[n:n+length], advance[(i+1)&1], sector+3)
		out, steps = out[:n], steps+1+length
	}
	return out, steps
}

// diagonal counts the plain cells that diagonal steps lead over from a bit of the rows, and returns
// the node that one more step leads to, or -1.
func (c *cornerGraph) diagonal(bit, across, down int) (length int, node int32) {
	walls, stops := c.made.rows.words, c.rows.words
	for ; ; length++ {
		a, b := bit+across, bit+down
		bit = a + down
		if (walls[a>>6]>>(a&63)|walls[b>>6]>>(b&63))&1 != 0 {
			return length, -1
		}
		if stops[bit>>6].bits>>(bit&63)&1 != 0 {
			return length, c.rows.stops[c.rows.rank(bit)].node
		}
	}
}

// link returns the links of a free cell, which last until the next call. A corner has only one, to
// itself, with the sector anySector.
func (f *Finder) link(c *cornerGraph, at Cell) []link {
	if n := c.rows.nodeAt(c.made.rows.bit(at.X, at.Y)); n >= 0 {
		f.links = append(f.links[:0], link{n, 0, anySector})
		return f.links
	}
	var steps int
	f.links, steps = c.scan(f.links[:0], at)
	f.effort += steps + len(f.links)
	return f.links
}

const anySector = 16
