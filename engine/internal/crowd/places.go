package crowd

import (
	"math"

	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

// Place picks where the member is to stand: a place that is free, in sight of the goal, and within a distance of it or
// else as near as can be. Of those that are as good, it takes the one on the side from which the member comes.
// It returns the member's own if that is as good, and the goal itself if none is free.
func (p *Planner) Place(goal ground.Place, comingFrom maps.Point, within float64) ground.Place {
	var taken []Member
	for _, other := range p.Others {
		claim := other.claim()
		p.Steps++
		if ground.Distance(claim.Point, goal.Point) <= within+Reach(p.Self.Radius)+other.Radius && ground.Level(p.Ground, goal, claim) {
			taken = append(taken, Member{At: claim, Radius: other.Radius})
		}
	}
	side := ground.Between(goal.Point, comingFrom)
	facing, first := protocol.HeadingOf(math.Atan2(side.Y, side.X)), max(within-1.5*spacing, 0)
	if first < p.Self.Radius {
		first = 0
	}
	for ring, radius := 0, first; ring < maxRings && (ring == 0 || radius >= p.pitch()); ring, radius = ring+1, radius-p.pitch() {
		if place, found := p.onRing(goal, radius, facing, taken); found {
			return place
		}
	}
	own := ground.Distance(p.Self.At.Point, goal.Point)
	settled := p.Self.stands() && own < first+Reach(p.Self.Radius) && p.free(p.Self.At.Point, 0, taken) && p.sees(goal, p.Self.At)
	for ring := 1; ring < maxRings; ring++ {
		radius := first + float64(float64(ring)*p.pitch())
		if settled && own <= radius+p.pitch()/2 {
			return p.Self.At
		}
		if place, found := p.onRing(goal, radius, facing, taken); found {
			return place
		}
	}
	return goal
}

// onRing looks around a circle, from a heading on to both sides.
func (p *Planner) onRing(goal ground.Place, radius float64, facing protocol.Heading, taken []Member) (ground.Place, bool) {
	if radius == 0 {
		return goal, p.free(goal.Point, spacing/2, taken)
	}
	// Four tries to each pitch pack the ring closely.
	step := max(int(256*p.pitch()/(4*2*math.Pi*radius)), 1)
	for turn := 0; turn <= 128; turn += step {
		for _, h := range [...]protocol.Heading{facing + protocol.Heading(turn), facing - protocol.Heading(turn)} {
			at := ground.Along(goal.Point, maps.Point(motion.Direction(h)), radius)
			if !p.free(at, spacing/2, taken) {
				continue
			}
			if place, ok := p.reach(goal, at); ok && p.free(place.Point, 0, taken) {
				return place, true
			}
		}
	}
	return goal, false
}

// free reports a point with a margin around it. It moves whoever is in the way to the front, since they often are again.
func (p *Planner) free(at maps.Point, margin float64, taken []Member) bool {
	for i := range taken {
		p.Steps++
		off, gap := ground.Between(at, taken[i].At.Point), p.Self.Radius+taken[i].Radius+margin
		if dot(off, off) < gap*gap {
			taken[0], taken[i] = taken[i], taken[0]
			return false
		}
	}
	return true
}
