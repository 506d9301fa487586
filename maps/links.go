package maps

import "math/bits"

// A link joins a cell to a corner that is directly reachable from it.
type link struct{ to, cost, sector int32 }

// anySector is that of a corner's link to itself.
const anySector = 16

// Finding the links of the start and the goal is most of a query's work. It walks the four
// diagonals out of a cell, and looks along the row and the column from each step. An outlook has the
// answer for one cell and one diagonal, and outlooks are stored in the order of the walk.
type outlook struct{ across, down sightline }

// A sightline is the number of steps to the first wall or corner, above two flags.
type sightline uint16

const (
	endsAtCorner sightline = 1 << iota
	// On across: the next diagonal step is barred or leads to a corner. On down: it leads to a corner.
	diagonalEnds
	oneStep
	sightFlags = oneStep - 1
)

// A cornerWord says which of 64 cells in a row are corners.
type cornerWord struct {
	bits   uint64
	before int32 // corners in earlier words
}

// nodeAt returns the node at a bit of the rows that is a corner.
func (c *cornerGraph) nodeAt(bit int) int32 {
	w := &c.corners[bit>>6]
	return w.before + int32(bits.OnesCount64(w.bits<<(^bit&63))) - 1
}

func (c *cornerGraph) isCorner(bit int) bool { return c.corners[bit>>6].bits>>(bit&63)&1 != 0 }

// outlookAt returns where a cell's outlook for diagonal d is. The next cell's follows it.
func (c *cornerGraph) outlookAt(at, d Cell) int {
	width, height := c.made.width, c.made.height
	if d.X < 0 {
		at.X = width - 1 - at.X
	}
	if d.Y < 0 {
		at.Y = height - 1 - at.Y
	}
	return int(uint32(at.X+at.Y*(width-1))%uint32(width))*height + at.Y
}

func (c *cornerGraph) findOutlooks() {
	g, rows := c.made, &c.made.rows
	for i := range c.outlooks {
		d := directions[2*i+1]
		table, rowStep := make([]outlook, g.width*g.height), d.Y*rows.stride<<6
		downs := make([]sightline, g.width)
		extend := func(beyond sightline, bit int) sightline {
			switch {
			case rows.at(bit):
				return oneStep
			case c.isCorner(bit):
				return oneStep | endsAtCorner
			}
			return beyond + oneStep
		}
		// Cells are taken against the diagonal, so that what lies ahead of each is known.
		last := Cell{(g.width - 1) * max(d.X, 0), (g.height - 1) * max(d.Y, 0)}
		for row := range g.height {
			var across sightline
			for column := range g.width {
				at := Cell{last.X - column*d.X, last.Y - row*d.Y}
				bit := rows.bit(at.X, at.Y)
				if rows.at(bit) {
					continue
				}
				across, downs[column] = extend(across, bit+d.X), extend(downs[column], bit+rowStep)
				o := outlook{across, downs[column]}
				if next := bit + d.X + rowStep; rows.at(bit+d.X) || rows.at(bit+rowStep) || rows.at(next) {
					o.across |= diagonalEnds
				} else if c.isCorner(next) {
					o.across, o.down = o.across|diagonalEnds, o.down|diagonalEnds
				}
				table[c.outlookAt(at, d)] = o
			}
		}
		c.outlooks[i] = table
	}
}

// fanSectors has, for each diagonal, the sectors of its row, of what lies between the row and it,
// and the same of its column.
var fanSectors = [4][4]int32{{0, 1, 4, 3}, {8, 7, 4, 5}, {8, 9, 12, 11}, {0, 15, 12, 13}}

// scan appends the links of a free cell, and counts its steps.
func (c *cornerGraph) scan(out []link, from Cell) (_ []link, steps int) {
	origin, first := c.made.rows.bit(from.X, from.Y), len(out)
	for i := range c.outlooks {
		d, sectors := directions[2*i+1], &fanSectors[i]
		walk, rowStep := c.outlooks[i][c.outlookAt(from, d):], d.Y*c.made.rows.stride<<6
		add := func(move int, line sightline, step int, sector int32) {
			n := int(line / oneStep)
			out = append(out, link{int32(origin + move*(d.X+rowStep) + n*step), int32(move*diagonalCost + n*straightCost), sector})
		}
		across, down := walk[0].across, walk[0].down
		if i%2 == 0 && across&endsAtCorner != 0 {
			add(0, across, d.X, sectors[0])
		} else if i%2 == 1 && down&endsAtCorner != 0 {
			add(0, down, rowStep, sectors[2])
		}
		// A line counts only as far as every line before it was open.
		move := 0
		for across, down = across&^sightFlags, down&^sightFlags; walk[move].across&diagonalEnds == 0; {
			move = nextChange(walk, move, across, down)
			o := walk[move]
			if o.across < across {
				if across = o.across &^ sightFlags; o.across&endsAtCorner != 0 {
					add(move, across, d.X, sectors[1])
				}
			}
			if o.down < down {
				if down = o.down &^ sightFlags; o.down&endsAtCorner != 0 {
					add(move, down, rowStep, sectors[3])
				}
			}
		}
		if walk[move].down&diagonalEnds != 0 {
			add(move+1, 0, 0, int32(4*i+2))
		}
		steps += 1 + move
	}
	for i := first; i < len(out); i++ {
		out[i].to = c.nodeAt(int(out[i].to))
	}
	return out, steps
}

// nextChange returns the first later move at which a line is shorter or the diagonal ends.
func nextChange(walk []outlook, move int, across, down sightline) int {
	for move++; walk[move].across >= across && walk[move].down >= down && walk[move].across&diagonalEnds == 0; {
		move++
	}
	return move
}

// link returns the links of a free cell, which last until the next call.
func (f *Finder) link(c *cornerGraph, at Cell) []link {
	if bit := c.made.rows.bit(at.X, at.Y); c.isCorner(bit) {
		f.links = append(f.links[:0], link{c.nodeAt(bit), 0, anySector})
		return f.links
	}
	var steps int
	f.links, steps = c.scan(f.links[:0], at)
	f.effort += steps/2 + len(f.links)
	return f.links
}
