package maps

import (
	"math"
	"slices"
	"strings"
)

// MaxWidth is that of the widest Walker, in cells.
const MaxWidth = 16

// A Walker is a kind of walker on one map: what each area costs it, and how wide it is. It never changes.
//
// One that is wider than a cell needs a square of free cells around it, and pays for the cell at that square's middle.
// Its searches go by the square's top left cell, which is its anchor.
type Walker struct {
	width     int
	cellAreas []uint8 // nil if all cost the same
	costs     []float64
	cheapest  float64
}

// Walker makes a kind of walker. Its costs multiply those of the areas that they name, in any letter case, and one
// above MaxCost, such as infinity, keeps it out. The result is nil for a walker whose paths are those of Find.
func (m *Map) Walker(width int, costs map[string]float64) *Walker {
	w := &Walker{width: min(max(width, 1), MaxWidth), costs: []float64{1}, cheapest: 1}
	for _, a := range m.Areas {
		factor := 0.0
		for name, cost := range costs {
			if strings.EqualFold(name, a.Name) {
				factor = max(factor, cost)
			}
		}
		cost := a.Cost
		if factor > MaxCost {
			cost = math.Inf(1)
		} else if factor > 0 {
			cost = min(max(cost*factor, 1.0/MaxCost), MaxCost)
		}
		w.costs, w.cheapest = append(w.costs, cost), min(w.cheapest, cost)
	}
	if slices.ContainsFunc(w.costs, func(cost float64) bool { return cost != 1 }) {
		w.cellAreas = m.CellAreas
	} else if w.width == 1 {
		return nil
	}
	return w
}

// rate is what a cell's length costs with the anchor at x, y. It is infinite where the walker cannot stand.
func (w *Walker) rate(g *Grid, x, y int) float64 {
	if x < 0 || y < 0 || x+w.width > g.width || y+w.width > g.height {
		return math.Inf(1)
	}
	for row := y; row < y+w.width; row++ {
		if first := g.rows.bit(x, row); !g.rows.clear(first, first+w.width-1) {
			return math.Inf(1)
		}
	}
	if w.cellAreas == nil {
		return 1
	}
	middle := (w.width - 1) / 2
	return w.costs[w.cellAreas[(y+middle)*g.width+x+middle]]
}

// toAnchor moves a walker's position into the cell of its anchor, and fromAnchor back.
func (w *Walker) toAnchor(p Point) Point {
	half := float64(w.width-1) / 2
	return Point{p.X - half, p.Y - half}
}

func (w *Walker) fromAnchor(p Point) Point {
	half := float64(w.width-1) / 2
	return Point{p.X + half, p.Y + half}
}

// Cost is that of a straight walk. It is infinite if the walker would touch a wall, or an area that it keeps out of.
func (w *Walker) Cost(g *Grid, from, to Point) float64 {
	cost, _ := w.line(g, w.toAnchor(from), w.toAnchor(to))
	return cost
}

// line is Cost between anchors, with the number of cells that it has looked at.
func (w *Walker) line(g *Grid, a, b Point) (cost float64, steps int) {
	way := b.minus(a)
	length := math.Sqrt(dot(way, way))
	if !g.inside(a.Cell()) || !finite(length) {
		return math.Inf(1), 1
	}
	// The rays measure in shares of the way. As for a cast, a cell that is passed on its border or at its corner counts.
	h, v, gone := newRay(a.X, way.X), newRay(a.Y, way.Y), 0.0
	for ; ; steps++ {
		rate := max(w.rate(g, h.cell, v.cell), w.rate(g, h.cell-h.beside, v.cell-v.beside))
		next := min(h.next, v.next, 1)
		if math.IsInf(rate, 1) {
			return rate, steps
		}
		cost += float64(rate * float64((next-gone)*length))
		if next == 1 && min(h.next, v.next) > 1 {
			return cost, steps
		}
		corner := math.Abs(h.next-v.next) <= 1e-9
		if corner && math.IsInf(max(w.rate(g, h.cell+h.step, v.cell), w.rate(g, h.cell, v.cell+v.step)), 1) {
			return math.Inf(1), steps
		}
		across := corner || h.next < v.next
		if corner || !across {
			v.advance()
		}
		if across {
			h.advance()
		}
		gone = next
	}
}
