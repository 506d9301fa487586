package crowd

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	// A way is tried in so many lanes, and with so many steps around those who stand in it.
	maxLanes, maxSidesteps = 7, 3
	// blockerWeight is how many others it is better to walk through than to meet one who blocks.
	blockerWeight = 1000
)

// A corner is a point of a way. The first is its start.
type corner struct {
	ground.Place
	link int
}

// Way picks the lane of a route, and the wait in ticks before setting off, that keep the member clear of those who are under
// way. It waits at most so many ticks, and takes the first lane at once if none is clear by then. The result is draped.
func (p *Planner) Way(route ground.Route, tickRate, maxWait int) (way ground.Route, wait int) {
	corners := []corner{{Place: p.Self.At}}
	for i := range route.Points {
		corners = append(corners, corner{Place: route.Place(i)})
		if route.Linked(i) {
			corners[i+1].link = route.Legs[i].Link
		}
	}
	traffic, standing := p.near(corners)
	var lanes []lane
	fewest := 0
	for n := range maxLanes {
		shifted, ok := p.shift(corners, n)
		if !ok {
			continue
		}
		shifted, touched := p.sidestep(shifted, standing)
		if n == 0 {
			fewest = touched / blockerWeight
		} else if touched/blockerWeight > fewest {
			continue
		}
		lanes = append(lanes, p.lane(shifted, route.Legs != nil))
		if p.clear(lanes[len(lanes)-1].moves, 0, traffic) {
			return lanes[len(lanes)-1].route, 0
		}
	}
	// The waits that are tried lie as far apart as two who follow each other.
	step := max(int(min(p.pitch()/p.Self.Speed, 1)*float64(tickRate)), 1)
	for wait = step; wait <= maxWait; wait += step {
		for _, l := range lanes {
			if p.clear(l.moves, float64(wait)/float64(tickRate), traffic) {
				return l.route, wait
			}
		}
	}
	return lanes[0].route, 0
}

// near sorts out the others who may come near a way: the moves of those under way, and those who stand.
func (p *Planner) near(corners []corner) (traffic []timetable, standing []Member) {
	around := boxAt(corners[0].Point)
	for _, c := range corners {
		around = around.with(c.Point)
	}
	for _, other := range p.Others {
		theirs := boxAt(other.At.Point)
		for _, point := range other.Way.Points {
			theirs = theirs.with(point)
		}
		p.Steps += 1 + len(other.Way.Points)
		switch {
		case !around.meets(theirs, maxLanes*p.pitch()+other.Radius):
		case other.stands() || other.Speed == 0:
			standing = append(standing, other)
		default:
			traffic = append(traffic, timetableOf(other))
		}
	}
	return traffic, standing
}

// A lane is one way of walking a route.
type lane struct {
	route ground.Route
	moves []move
}

func (p *Planner) lane(corners []corner, onMesh bool) lane {
	var route ground.Route
	for _, c := range corners[1:] {
		route.Points = append(route.Points, c.Point)
		if onMesh {
			route.Legs = append(route.Legs, protocol.Leg{Height: c.Height, Link: c.link})
		}
	}
	route, work := p.Ground.Drape(p.Self.At, route)
	p.Steps += work * StepsPerNode
	return lane{route, timetableOf(Member{At: p.Self.At, Way: route, Speed: p.Self.Speed}).moves}
}

// shift moves a way into its nth lane. A way that turns takes each corner wider, and a straight one swerves right or left.
func (p *Planner) shift(corners []corner, n int) (shifted []corner, ok bool) {
	if n == 0 {
		return corners, true
	}
	shifted, ok = slices.Clone(corners), true
	if len(corners) == 2 {
		shifted, ok = p.swerve(corners[0], corners[1], float64((n+1)/2*(n%2*2-1))*p.pitch())
	}
	moved := len(corners) == 2
	for i := 1; i < len(corners)-1; i++ {
		c := corners[i]
		if c.link != 0 || corners[i+1].link != 0 {
			continue
		}
		outward := unit(unit(c.Point, corners[i+1].Point), unit(corners[i-1].Point, c.Point))
		if wider, fits := p.reach(c.Place, ground.Along(c.Point, outward, float64(n)*p.pitch())); fits {
			shifted[i].Place, moved = wider, true
		}
	}
	return shifted, ok && moved && p.walkable(shifted)
}

// swerve makes a straight way leave its line, to the right or for a negative offset to the left, and come back to it.
func (p *Planner) swerve(from, to corner, offset float64) ([]corner, bool) {
	way, length := unit(from.Point, to.Point), ground.Distance(from.Point, to.Point)
	lead := 2 * max(offset, -offset)
	if to.link != 0 || length < 2*lead+p.pitch() {
		return nil, false
	}
	out, okOut := p.reach(from.Place, ground.Along(ground.Along(from.Point, way, lead), right(way), offset))
	back, okBack := p.reach(to.Place, ground.Along(ground.Along(to.Point, way, -lead), right(way), offset))
	return []corner{from, {Place: out}, {Place: back}, to}, okOut && okBack
}

func (p *Planner) walkable(corners []corner) bool {
	for i := 1; i < len(corners); i++ {
		if corners[i].link == 0 && !p.sees(corners[i-1].Place, corners[i].Place) {
			return false
		}
	}
	return true
}

// sidestep leads a way around those who stand in it, as far as a few more corners can. It weighs those whom it still touches.
func (p *Planner) sidestep(corners []corner, standing []Member) (around []corner, touched int) {
	left := maxSidesteps
	for i := 1; i < len(corners); i++ {
		weight, first := p.touched(corners[i-1:i+1], standing)
		if weight > 0 && left > 0 {
			left--
			if bypass := p.bypass(corners[i-1], corners[i], first, weight, standing); bypass != nil {
				corners = slices.Concat(corners[:i], bypass, corners[i:])
				i--
				continue
			}
		}
		touched += weight
	}
	return corners, touched
}

// touched weighs those whom some legs touch, and returns the weightiest who is nearest to their start.
func (p *Planner) touched(corners []corner, standing []Member) (weight int, first *Member) {
	start := corners[0].Point
	for i := 1; i < len(corners); i++ {
		for k := 0; k < len(standing) && corners[i].link == 0; k++ {
			other := &standing[k]
			p.Steps++
			if !Touches(corners[i-1].Place, corners[i].Place, other.At, p.Self.Radius+other.Radius) {
				continue
			}
			weight++
			if other.Blocks {
				weight += blockerWeight
			}
			if first == nil || other.Blocks && !first.Blocks ||
				other.Blocks == first.Blocks && ground.Distance(start, other.At.Point) < ground.Distance(start, first.At.Point) {
				first = other
			}
		}
	}
	return weight, first
}

// bypass finds the corners by which a leg passes someone and touches less than weight, or nil.
// It tries one beside them, and then two that run past them.
func (p *Planner) bypass(from, to corner, other *Member, weight int, standing []Member) (best []corner) {
	const widths = 4
	way, gap := unit(from.Point, to.Point), p.Self.Radius+other.Radius+spacing
	side := right(way)
	if dot(side, ground.Between(from.Point, other.At.Point)) > 0 {
		side = ground.Along(maps.Point{}, side, -1)
	}
	for try := 0; try < 4*widths && weight > 0; try++ {
		beside := ground.Along(other.At.Point, side, float64((try/4+1)*(1-try%2*2))*gap)
		points := []maps.Point{beside}
		if try%4 >= 2 {
			points = []maps.Point{ground.Along(beside, way, -gap), ground.Along(beside, way, gap)}
		}
		detour := []corner{from}
		for _, point := range points {
			detour = append(detour, corner{Place: ground.Place{Point: point, Height: other.At.Height}})
		}
		detour = append(detour, to)
		if touched, _ := p.touched(detour, standing); touched < weight && p.settle(detour) {
			best, weight = detour[1:len(detour)-1], touched
		}
	}
	return best
}

// settle puts the inner corners of a detour on the ground, and reports whether it can be walked.
func (p *Planner) settle(detour []corner) (ok bool) {
	last := len(detour) - 1
	for i := 1; i < last; i++ {
		detour[i].Place, ok = p.reach(detour[i-1].Place, detour[i].Point)
		if !ok {
			return false
		}
	}
	return p.sees(detour[last-1].Place, detour[last].Place)
}
