package space

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/hotbay-engine/hotbay/engine/internal/crew"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// minSearchLimit is the nodes that one search may take, unless twice the path budget is more.
const minSearchLimit = 40_000

func (s *Space) newFinders() {
	for hand := range s.finders {
		s.finders[hand] = ground.NewFinder(s.cfg.PathRange, max(2*s.cfg.PathBudget, minSearchLimit))
	}
}

// A found is the outcome of a search, unless its work is 0.
type found struct {
	route ground.Route
	work  int
	err   error
}

// Searches counts the searches so far.
func (s *Space) Searches() uint64 { return s.searches }

// Search finds paths to as many goals as the tick's budget allows. Players and NPCs take turns.
func (s *Space) Search() {
	s.debt = max(s.debt-s.cfg.PathBudget, 0)
	s.searchAhead()
	n := 0
	for ; s.debt < s.cfg.PathBudget && n < max(len(s.seekers[0]), len(s.seekers[1])); n++ {
		for i, queue := range s.seekers {
			var path found
			if n < len(s.ahead[i]) {
				path = s.ahead[i][n]
			}
			if n < len(queue) && s.entities.Holds(queue[n]) {
				s.setOff(queue[n].Slot, path)
			}
		}
	}
	for i, queue := range s.seekers {
		s.seekers[i], s.ahead[i] = slices.Delete(queue, 0, min(n, len(queue))), slices.Delete(s.ahead[i], 0, len(s.ahead[i]))
	}
}

// searchesInPiece is how many seekers of each queue one hand takes at a time.
const searchesInPiece = 32

// searchAhead has a crew do the searches that the budget will allow, or a few more or fewer. That changes no outcome,
// since a path depends only on its seeker and the doors. One of a crowd plans around the others, and so in its turn.
func (s *Space) searchAhead() {
	n := max(len(s.seekers[0]), len(s.seekers[1]))
	if n <= 2*searchesInPiece {
		return
	}
	for i, queue := range s.seekers {
		s.ahead[i] = slices.Grow(s.ahead[i], len(queue))[:len(queue)]
	}
	var spent atomic.Int64
	spent.Store(int64(s.debt))
	crew.Do(n, searchesInPiece, func(p crew.Piece) {
		work, left := 0, s.cfg.PathBudget-int(spent.Load())
		for n := p.From; n < p.To && work < left; n++ {
			for i, queue := range s.seekers {
				if n >= len(queue) || !s.entities.Holds(queue[n]) {
					continue
				}
				if r := s.bodies.At(queue[n].Slot); r.HasGoal && !r.plansAmongOthers() {
					s.ahead[i][n] = search(s.maps[r.Map].hands[p.Hand], r.setsOffFrom(), r.Goal.At, r.Walker)
					work += s.ahead[i][n].work
				}
			}
		}
		spent.Add(int64(work))
	})
}

func (b *Body) plansAmongOthers() bool { return b.Room != 0 && b.Speed > 0 }

func (b *Body) setsOffFrom() Place {
	if b.onLink() {
		return b.route().Place(0)
	}
	return b.Place()
}

// setOff sets an entity on its way to its goal, if it still has one. The path may have been found ahead.
func (s *Space) setOff(slot entity.Slot, path found) {
	r := s.bodies.At(slot)
	r.seeking = false
	if !r.HasGoal {
		return
	}
	old, from := r.Body, r.setsOffFrom()
	route, wait, work, err := path.route, 0, path.work, path.err
	switch {
	case path.work > 0:
		s.searches++
	case r.plansAmongOthers():
		route, wait, work, err = s.planAmongOthers(slot, r, from)
	default:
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
	path := search(m.Live, from, goal, w)
	return path.route, path.work, path.err
}

func search(on ground.Ground, from, goal Place, w *ground.Walker) found {
	route, searched, err := on.Path(from, goal, w)
	route, draped := on.Drape(from, route)
	return found{route, searched + draped, err}
}
