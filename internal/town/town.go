// Package town is the map and the walk that benchmarks share, so that a scene alone and a whole server get the same load.
package town

import (
	"math"
	"math/rand/v2"
)

const (
	// viewRadius is a scene's default, within which each entity has about inView others.
	viewRadius = 20
	inView     = 50
	// stroll is how far a bot's next destination is, along each axis at most.
	stroll = 20
)

// Side is the side of a square map that holds so many entities at the benchmarks' density.
func Side(entities int) int {
	return int(math.Sqrt(float64(entities) * math.Pi * viewRadius * viewRadius / inView))
}

// Blocked lays out houses of 4 by 4 cells, which cover a sixteenth of the ground, so that most ways need a search.
func Blocked(x, y int) bool { return (x+y/16*5)%16 < 4 && y%16 >= 6 && y%16 < 10 }

// Wander is a coordinate's next destination on a map of a side. Reflecting at the edges keeps the density even.
func Wander(random *rand.Rand, v float64, side int) float64 {
	v = math.Abs(v + (2*random.Float64()-1)*stroll)
	return min(v, 2*float64(side)-v)
}
