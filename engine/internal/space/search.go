package space

import (
	"cmp"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// minSearchLimit is the nodes that one search may take, unless twice the path budget is more.
const minSearchLimit = 40_000

func newFinder(cfg Config) ground.Finder {
	return ground.NewFinder(cfg.PathRange, max(2*cfg.PathBudget, minSearchLimit))
}

// Searches counts the searches so far.
func (s *Space) Searches() uint64 { return s.searches }

// Search finds paths to as many goals as the tick's budget allows. Players and NPCs take turns.
func (s *Space) Search() {
	s.debt = max(s.debt-s.cfg.PathBudget, 0)
	n := 0
	for ; s.debt < s.cfg.PathBudget && n < max(len(s.seekers[0]), len(s.seekers[1])); n++ {
		for _, queue := range s.seekers {
			if n < len(queue) && n%prefetchRun == 0 {
				s.prefetch(queue[n:min(n+prefetchRun, len(queue))])
			}
			if n < len(queue) && s.entities.Holds(queue[n]) {
				s.setOff(queue[n].Slot)
			}
		}
	}
	for i, queue := range s.seekers {
		s.seekers[i] = slices.Delete(queue, 0, min(n, len(queue)))
	}
}

// setOff sets an entity on its way to its goal, if it still has one.
func (s *Space) setOff(slot entity.Slot) {
	r := s.bodies.At(slot)
	r.seeking = false
	if !r.HasGoal {
		return
	}
	old := r.Body
	from := r.Place()
	if r.onLink() {
		from = r.route().Place(0)
	}
	var (
		route      ground.Route
		wait, work int
		err        error
	)
	if r.Room != 0 && r.Speed > 0 {
		route, wait, work, err = s.planAmongOthers(slot, r, from)
	} else {
		route, work, err = s.findPath(s.maps[r.Map], from, r.Goal.At, r.Walker)
	}
	if err == nil && r.onLink() {
		route = ground.Route{Points: slices.Concat(r.Path[:1], route.Points), Legs: slices.Concat(r.Legs[:1], route.Legs)}
	}
	s.debt += work
	switch {
	case err == nil && len(route.Points) == 0: // it stays, of which only a client that has asked is told
		r.finish(abi.Arrived)
		r.Turns, r.Frame = old.Turns, cmp.Or(old.Goal.Frame, r.Frame)
	case err == nil && wait > 0: // clients see it standing, as they did
		r.turn(Waiting, route)
		r.Wait, r.Turns, r.Facing = uint16(wait), old.Turns, old.Facing
	case err == nil:
		r.turn(Walking, route)
		r.Frame = cmp.Or(old.Goal.Frame, r.Frame)
	case old.Goal.Frame != 0:
		r.HasGoal, r.Goal = false, Goal{}
		s.observer.NoPath(slot, old.Goal.Frame, err)
	default:
		s.alight(slot, r)
		r.finish(abi.Failed)
	}
	s.moved(slot, r, &old)
}

// Path searches at once, for a module. It returns the points after from, and the nodes that it took from the budget.
func (s *Space) Path(m *Map, from, goal Place, w *ground.Walker) (route ground.Route, work int, err error) {
	route, work, err = s.findPath(m, from, goal, w)
	s.debt = min(s.debt+work, 2*s.cfg.PathBudget-1)
	return route, work, err
}

func (s *Space) findPath(m *Map, from, goal Place, w *ground.Walker) (ground.Route, int, error) {
	s.searches++
	route, searched, err := m.Live.Path(from, goal, w)
	route, draped := m.Live.Drape(from, route)
	return route, searched + draped, err
}
