package space

import (
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

// Advance moves everyone who is under way by one tick.
func (s *Space) Advance() {
	s.noteStarts()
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
		r.walking = r.walks()
		return !r.walking
	})
	s.flyAll()
}

const prefetchRun = 16

// prefetch reads what some entities' turns will need. In a loop this tight the cache
// misses overlap, where the turns themselves would wait for each in order.
func (s *Space) prefetch(list []entity.Ref) {
	for _, ref := range list {
		r := s.bodies.At(ref.Slot)
		s.sink += float64(r.Turns)
		if len(r.Path) > 0 {
			s.sink += r.Path[0].X
		}
		if f := r.filed; f.on != 0 {
			s.sink += float64(s.maps[f.on].buckets[f.bucket].items[f.rank].x)
		}
		if in := s.zones.At(ref.Slot).Zones; len(in) > 0 {
			s.sink += float64(in[0])
		}
	}
}

func (b *Body) walks() bool { return b.Gait != Standing && b.Gait != Flying }

func (s *Space) walk(slot entity.Slot) {
	r := s.bodies.At(slot)
	if r.Gait == Waiting {
		s.wait(slot, r)
		return
	}
	for left, gait := r.Pace()/float64(s.cfg.TickRate), r.Gait; left > 1e-9 && r.walks() && r.Gait == gait; {
		from, blockable := r.Place(), s.hasBlockers && r.Room != 0 && !r.onLink()
		if r.Gait == Steering {
			left -= s.strideAhead(slot, r, min(left, 1))
		} else {
			left -= s.strideOnPath(slot, r, min(left, 1))
		}
		if blockable && !r.onLink() {
			s.stopAtBlocker(slot, r, from)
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

func (s *Space) wait(slot entity.Slot, r *record) {
	r.Wait--
	if r.Wait == 0 {
		r.Gait = Walking
		r.faceAhead()
		s.addNews(slot, r, NewCourse)
	}
}

// runOut ends a motion that has run its course. A goal that was set meanwhile still stands.
func (s *Space) runOut(slot entity.Slot, r *record, o abi.Outcome) {
	// Clients know where a path ends, so its end costs no record unless the gait changes with it.
	if r.KeepsFacing {
		s.addNews(slot, r, NewCourse|NewGait)
	} else if r.Gait == Steering || r.Steers {
		s.addNews(slot, r, NewCourse)
	}
	hasGoal, goal := r.HasGoal, r.Goal
	r.conclude(o)
	r.HasGoal, r.Goal = hasGoal, goal
}

func (s *Space) strideOnPath(slot entity.Slot, r *record, reach float64) float64 {
	var leg protocol.Leg
	onMesh := s.maps[r.Map].Mesh != nil
	if onMesh {
		leg = r.Legs[0]
	}
	from, to := r.Place().Wire(), motion.Point(r.Path[0])
	distance := motion.LegLength(from, to, leg)
	if distance > reach+1e-9 {
		at := motion.Toward(from, to, leg, reach/distance)
		r.Pos, r.Height = maps.Point(at.Point), at.Height
		return reach
	}
	r.Pos, r.Height, r.Path = r.Path[0], leg.Height, r.Path[1:]
	if onMesh {
		r.Legs = r.Legs[1:]
	}
	r.faceAhead()
	if len(r.Path) == 0 {
		s.runOut(slot, r, abi.Arrived)
	}
	return distance
}

func (s *Space) strideAhead(slot entity.Slot, r *record, reach float64) float64 {
	m, heading := s.maps[r.Map], r.Heading
	run := r.aim(m.Live, reach)
	if run == 0 {
		s.runOut(slot, r, abi.Failed)
		return 0
	}
	at, turned := m.Live.Along(r.Place(), maps.Point(motion.Direction(r.Heading)), run), r.Heading != heading
	rise := at.Height - r.Height
	r.Pos, r.Height = at.Point, at.Height
	if m.Mesh != nil {
		r.Drift += rise - float64(r.Slope*run)
		turned = turned || math.Abs(r.Drift) > ground.HeightTolerance
	}
	if turned {
		s.addNews(slot, r, NewCourse)
	}
	if turned && m.Mesh != nil {
		r.measureSlope(m)
	}
	return run
}

// measureSlope is for one who steers on a mesh, and whose course clients are about to be told.
func (b *Body) measureSlope(m *Map) {
	b.Slope, b.Drift = ground.Slope(m.Live, b.Place(), maps.Point(motion.Direction(b.Heading))), 0
}

// aim picks a steering entity's heading, and returns how far it can go on it, up to reach.
func (b *Body) aim(on ground.Ground, reach float64) (run float64) {
	b.Heading, run = on.Aim(b.Place(), b.Wanted, b.Heading, reach)
	if run > 0 && !b.KeepsFacing {
		b.Facing = b.Heading
	}
	return run
}

func along(p, dir maps.Point, n float64) maps.Point { return ground.Along(p, dir, n) }
func between(a, b maps.Point) maps.Point            { return ground.Between(a, b) }

// Distance is that between two points.
func Distance(a, b maps.Point) float64 { return ground.Distance(a, b) }

// Towards is an angle's unit vector.
func Towards(angle float64) maps.Point { return maps.Point{X: math.Cos(angle), Y: math.Sin(angle)} }
