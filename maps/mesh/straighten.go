package mesh

import (
	"math"
	"slices"
)

const straightenRounds = 8

// straighten takes out of the route the kinks that come of crossing between costs at fixed points, and
// returns what that saves.
func (f *Finder) straighten(cost float64) (saved float64) {
	if f.even {
		return 0
	}
	for range straightenRounds {
		before := saved
		for i := len(f.route) - 2; i > 0 && f.Work <= f.maxWork; i-- {
			saved += f.improve(i)
		}
		if saved-before <= cost/10_000 {
			break
		}
	}
	return saved
}

// improve drops a stop or slides it along its edge, whichever is cheaper than leaving it, and returns the saving.
func (f *Finder) improve(i int) float64 {
	a, b, c := f.route[i-1], f.route[i], f.route[i+1]
	if b.end != none || c.end != none {
		return 0
	}
	old := f.leg(a.spot, b.spot) + f.leg(b.spot, c.spot)
	if math.IsInf(old, 1) {
		return 0
	}
	least := old
	if b.crossing != none {
		moved := f.refract(a.at, b.crossing, c.at)
		if cost := f.leg(a.spot, moved) + f.leg(moved, c.spot); cost < least {
			least, f.route[i].spot = cost, moved
		}
	}
	if direct := f.leg(a.spot, c.spot); direct <= least*(1+1e-6) {
		least, f.route = direct, slices.Delete(f.route, i, i+1)
	}
	return old - least
}

// leg is the cost of walking straight from one spot to another, and infinite if that cannot be done.
func (f *Finder) leg(from, to spot) float64 {
	end := f.trace(from, to.at, f.mesh.pos(to).Y)
	if end.wall != none || !slices.ContainsFunc(f.around(to, true), func(e int32) bool { return e/3 == end.triangle }) {
		return math.Inf(1)
	}
	return end.cost
}

// refract returns the cheapest place to enter a triangle through the edge in, on the way from a to c.
func (f *Finder) refract(a vec, in int32, c vec) spot {
	edges := f.mesh.edges
	p, q := edges[in].at.xz(), edges[next(in)].at.xz()
	near, far := f.cost(edges[in].twin/3), f.cost(in/3)
	lo, hi := 0.0, 1.0
	for range 20 {
		share := (lo + hi) / 2
		from, to := p.toward(q, share).minus(a.xz()), p.toward(q, share).minus(c.xz())
		if from.times(near*to.length()).plus(to.times(far*from.length())).dot(q.minus(p)) > 0 {
			hi = share
		} else {
			lo = share
		}
	}
	f.Work += 20
	return f.mesh.onEdge(in, (lo+hi)/2)
}
