package space

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/maps"
)

// A Flight is what a projectile was launched with. It never changes.
type Flight struct {
	// Way is a unit vector, and End where its range ends.
	Way, End maps.Point
	Radius   float64
	Spared
	Data []byte
	// Cause is the player whose action launched it, or 0.
	Cause uint64
}

type flights struct {
	projectiles []entity.Ref
	flightOf    entity.Column[*Flight]
	// airborne counts the projectiles that fly in this tick.
	airborne int
	// starts holds where the bodies that walk in this tick were before it, and longest the most that one may cover.
	starts  map[entity.Slot]start
	longest float64
}

type start struct {
	at       maps.Point
	placings uint32
}

// Fresh reports that the open transaction has spawned an entity.
func (s *Space) Fresh(slot entity.Slot) bool {
	for _, c := range slices.Backward(s.undo) {
		if c.slot == slot {
			return c.before.Gone
		}
	}
	return false
}

// Launch sets an object that is Fresh off at its speed. It fills in the flight's Way and End.
func (s *Space) Launch(slot entity.Slot, angle, distance float64, f Flight) {
	r := s.touch(slot)
	f.Way = Towards(angle)
	f.End = along(r.Pos, f.Way, distance)
	*s.flightOf.At(slot) = &f
	r.turn(Flying, s.flightPath(r, &f))
}

// flightPath is what clients are told: the way to the first wall, as the doors are now.
func (s *Space) flightPath(r *record, f *Flight) ground.Route {
	m := s.maps[r.Map]
	return m.straight(r.Place(), f.Way, m.Live.Cast(r.Place(), f.Way, Distance(r.Pos, f.End)))
}

// noteStarts comes before the walkers move, so that a body cannot step over a projectile within a tick.
func (s *Space) noteStarts() {
	if len(s.projectiles) == 0 {
		return
	}
	clear(s.starts)
	s.longest = 0
	for _, ref := range s.walkers {
		if b := s.Body(ref.Slot); s.entities.Holds(ref) && b.Girth > 0 {
			s.starts[ref.Slot] = start{b.Pos, b.Placings}
			s.longest = max(s.longest, b.Pace()/float64(s.cfg.TickRate))
		}
	}
	s.airborne = len(s.projectiles)
}

// flyAll moves the projectiles that were launched before this tick's walking.
func (s *Space) flyAll() {
	for i := range s.airborne {
		if ref := s.projectiles[i]; s.entities.Holds(ref) && s.Body(ref.Slot).Gait == Flying {
			s.fly(ref.Slot)
		}
	}
	s.airborne = 0
	s.projectiles = slices.DeleteFunc(s.projectiles, func(ref entity.Ref) bool {
		if !s.entities.Holds(ref) {
			return true
		}
		r := s.bodies.At(ref.Slot)
		r.flying = r.Gait == Flying
		return !r.flying
	})
}

func (s *Space) fly(slot entity.Slot) {
	r, f := s.bodies.At(slot), *s.flightOf.At(slot)
	stride, left := r.Speed/float64(s.cfg.TickRate), Distance(r.Pos, f.End)
	hit := s.sweep(r, f, min(stride, left), stride)
	if touched := hit.Wall || hit.Target != entity.Nobody; touched || left <= stride {
		s.Leave(slot)
		s.observer.Removed(slot)
		if touched {
			s.observer.Landed(slot, f, hit)
		}
		return
	}
	r.Pos, r.Height = hit.At.Point, hit.At.Height
	s.file(slot, r)
	passed := func() bool { return Distance(r.Pos, f.End) < Distance(r.Path[0], f.End) }
	for len(r.Path) > 1 && passed() {
		r.Path, r.Legs = r.Path[1:], r.Legs[1:]
	}
	if passed() { // a door has opened
		route := s.flightPath(r, f)
		r.Path, r.Legs = route.Points, route.Legs
		s.addNews(slot, r, NewCourse)
	}
}

// sweep finds what a projectile touches within reach, which is all or part of a tick's stride.
func (s *Space) sweep(r *record, f *Flight, reach, stride float64) Hit {
	m := s.maps[r.Map]
	run := m.Live.Cast(r.Place(), f.Way, reach)
	way, part := along(maps.Point{}, f.Way, run), 1.0
	if run < stride {
		part = run / stride
	}
	first := contact{on: m.Live, from: r.Place(), way: f.Way, run: run, share: 1}
	for _, near := range s.Within(m, along(r.Pos, f.Way, run/2), run/2+f.Radius+MaxRadius+s.longest) {
		b := s.Body(near.Slot)
		if b.Girth == 0 || s.spares(near.Slot, f.Spared) {
			continue
		}
		from := b.Pos
		if was, walked := s.starts[near.Slot]; walked && was.placings == b.Placings {
			from = was.at
		}
		first.try(near.Slot, between(from, r.Pos), along(way, between(from, b.Pos), -part), b.Radius()+f.Radius, b.Height)
	}
	return first.hit(run < reach)
}
