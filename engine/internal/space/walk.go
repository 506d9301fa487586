package space

import (
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Advance moves everyone who is under way by one tick.
func (s *Space) Advance() {
	for i, n := 0, len(s.walkers); i < n; i++ {
		if i%prefetchRun == 0 {
			s.prefetch(s.walkers[i:min(i+prefetchRun, n)])
		}
		if ref := s.walkers[i]; s.entities.Holds(ref) {
			s.walk(ref.Slot)
		}
	}
	s.walkers = slices.DeleteFunc(s.walkers, func(ref entity.Ref) bool {
		if !s.entities.Holds(ref) {
			return true
		}
		r := s.bodies.At(ref.Slot)
		r.walking = r.Gait != Standing
		return !r.walking
	})
}

const prefetchRun = 16

// prefetch reads what some entities' turns will need. In a loop this tight the cache
// misses overlap, where the turns themselves would wait for each in order.
func (s *Space) prefetch(list []entity.Ref) {
	for _, ref := range list {
		b := s.Body(ref.Slot)
		s.sink += float64(b.Turns)
		if len(b.Path) > 0 {
			s.sink += b.Path[0].X
		}
	}
}

func (s *Space) walk(slot entity.Slot) {
	r := s.bodies.At(slot)
	for left := r.Pace() / float64(s.cfg.TickRate); left > 1e-9 && r.Gait != Standing; {
		from := r.Pos
		if r.Gait == Steering {
			left -= s.strideAhead(slot, r, min(left, 1))
		} else {
			left -= s.strideOnPath(slot, r, min(left, 1))
		}
		s.file(slot, r)
		s.crossZones(slot, r, from)
		if r.Gait == Standing {
			s.observer.Ended(slot, r.Outcome, s.zones.At(slot).Cause)
		}
		turns, placings := r.Turns, r.Placings
		s.observer.Strode(slot)
		if r.Gone || r.Turns != turns || r.Placings != placings {
			return
		}
	}
}

// runOut ends a motion that has run its course. A goal that was set meanwhile still stands.
func (s *Space) runOut(slot entity.Slot, r *record, o abi.Outcome) {
	// Clients know where a path ends, so its end costs no record unless the gait changes with it.
	if r.KeepsFacing {
		s.addNews(slot, r, NewCourse|NewGait)
	} else if r.Gait == Steering {
		s.addNews(slot, r, NewCourse)
	}
	hasGoal, goal := r.HasGoal, r.Goal
	r.finish(o)
	r.HasGoal, r.Goal = hasGoal, goal
}

func (s *Space) strideOnPath(slot entity.Slot, r *record, reach float64) float64 {
	distance := Distance(r.Pos, r.Path[0])
	if distance > reach+1e-9 {
		r.Pos = along(r.Pos, maps.Point{X: r.Path[0].X - r.Pos.X, Y: r.Path[0].Y - r.Pos.Y}, reach/distance)
		return reach
	}
	r.Pos, r.Path = r.Path[0], r.Path[1:]
	r.faceAhead()
	if len(r.Path) == 0 {
		s.runOut(slot, r, abi.Arrived)
	}
	return distance
}

func (s *Space) strideAhead(slot entity.Slot, r *record, reach float64) float64 {
	heading := r.Heading
	run := r.aim(s.maps[r.Map].Live, reach)
	if run == 0 {
		s.runOut(slot, r, abi.Failed)
		return 0
	}
	if r.Heading != heading {
		s.addNews(slot, r, NewCourse)
	}
	r.Pos = along(r.Pos, directions[r.Heading], run)
	return run
}

const (
	clearance = 1.0 / 8 // how far before a wall a straight motion ends
	leastRun  = 1.0 / 64
	// A steering entity slides along a wall that it meets at more than this cosine, and
	// leaves the wall again when this many cells are free in the direction that it wants.
	slideCosine, slideUntil = 0.3, 0.5
)

// aim picks a steering entity's heading, and returns how far it can go on it, up to reach.
func (b *Body) aim(grid *maps.Grid, reach float64) float64 {
	need := leastRun
	if b.Heading != b.Wanted {
		need = slideUntil
	}
	// The two axes around the wanted direction, the nearer first.
	near := (b.Wanted + 32) &^ 63
	far := near + 64
	if int8(b.Wanted-near) < 0 {
		far = near - 64
	}
	for i, h := range [...]protocol.Heading{b.Wanted, near, far} {
		if i > 0 && (h == b.Wanted || directions[h-b.Wanted].X < slideCosine) {
			continue
		}
		run := grid.Cast(b.Pos, directions[h], max(reach, slideUntil)+2*clearance) - clearance
		if run < need {
			need = leastRun
			continue
		}
		b.Heading = h
		if !b.KeepsFacing {
			b.Facing = h
		}
		return min(run, reach)
	}
	return 0
}

// In along and Distance, the conversions keep every platform from fusing the operations.

// along is p moved by dir times n.
func along(p, dir maps.Point, n float64) maps.Point {
	return maps.Point{X: p.X + float64(dir.X*n), Y: p.Y + float64(dir.Y*n)}
}

// Distance is that between two points.
func Distance(a, b maps.Point) float64 {
	dx, dy := b.X-a.X, b.Y-a.Y
	return math.Sqrt(float64(dx*dx) + float64(dy*dy))
}

var directions = func() (table [256]maps.Point) {
	for h := range table {
		sin, cos := math.Sincos(protocol.Heading(h).Angle())
		// Rounding makes the axes exact and the table the same on every platform.
		table[h] = maps.Point{X: math.Round(cos*1e12) / 1e12, Y: math.Round(sin*1e12) / 1e12}
	}
	return table
}()
