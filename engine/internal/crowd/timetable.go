package crowd

import (
	"math"

	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

// horizon is how many seconds of a walk are reserved.
const horizon = 60

// A move is an even motion between two times, in seconds from now.
type move struct {
	start, end float64
	from       ground.Place
	// velocity and climb are for each second.
	velocity maps.Point
	climb    float64
	box      box
}

func (m *move) at(time float64) ground.Place {
	time -= m.start
	return ground.Place{Point: ground.Along(m.from.Point, m.velocity, time), Height: m.from.Height + float64(m.climb*time)}
}

// A timetable says where a member will be until they arrive.
type timetable struct {
	moves  []move
	radius float64
}

func timetableOf(m Member) timetable {
	t, at, time := timetable{make([]move, 0, len(m.Way.Points)+1), m.Radius}, m.At, m.Wait
	if m.Wait > 0 {
		t.moves = append(t.moves, move{end: m.Wait, from: at, box: boxAt(at.Point)})
	}
	for i := 0; i < len(m.Way.Points) && time < horizon; i++ {
		var leg protocol.Leg
		if m.Way.Legs != nil {
			leg = m.Way.Legs[i]
		}
		to := m.Way.Place(i)
		if takes := motion.LegLength(at.Wire(), motion.Point(to.Point), leg) / m.Speed; takes > 0 {
			velocity := ground.Along(maps.Point{}, ground.Between(at.Point, to.Point), 1/takes)
			t.moves = append(t.moves, move{time, time + takes, at, velocity, (to.Height - at.Height) / takes, boxAt(at.Point).with(to.Point)})
			time += takes
		}
		at = to
	}
	return t
}

// clear reports that the member's moves, made after a delay, meet nobody. It moves whoever they meet to the front of the traffic.
func (p *Planner) clear(moves []move, delay float64, traffic []timetable) bool {
	for i := range traffic {
		if p.meets(moves, delay, &traffic[i]) {
			met := traffic[i]
			copy(traffic[1:], traffic[:i])
			traffic[0] = met
			return false
		}
	}
	return true
}

func (p *Planner) meets(mine []move, delay float64, other *timetable) bool {
	gap := p.Self.Radius + other.radius
	for theirs := other.moves; len(mine) > 0 && len(theirs) > 0; {
		a, b := &mine[0], &theirs[0]
		p.Steps++
		if start, end := max(a.start+delay, b.start), min(a.end+delay, b.end); start < end && a.box.meets(b.box, gap) {
			relative := ground.Along(maps.Point{}, ground.Between(b.velocity, a.velocity), end-start)
			share, distance := closest(ground.Between(b.at(start).Point, a.at(start-delay).Point), relative)
			when := start + float64(share*(end-start))
			if distance < gap && math.Abs(a.at(when-delay).Height-b.at(when).Height) <= ground.Headroom {
				return true
			}
		}
		if a.end+delay < b.end {
			mine = mine[1:]
		} else {
			theirs = theirs[1:]
		}
	}
	return false
}

type box struct{ low, high maps.Point }

func boxAt(p maps.Point) box { return box{p, p} }

func (b box) with(p maps.Point) box {
	return box{maps.Point{X: min(b.low.X, p.X), Y: min(b.low.Y, p.Y)}, maps.Point{X: max(b.high.X, p.X), Y: max(b.high.Y, p.Y)}}
}

// meets reports boxes that are less than a gap apart.
func (b box) meets(c box, gap float64) bool {
	return b.low.X-gap < c.high.X && c.low.X-gap < b.high.X && b.low.Y-gap < c.high.Y && c.low.Y-gap < b.high.Y
}
