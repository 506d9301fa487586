package space

import (
	"cmp"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	// minSearchLimit is the nodes that one search may take, unless twice the path budget is more.
	minSearchLimit = 40_000
	// leastWork is what any search counts for, so that the budget also bounds their number.
	leastWork = 2
)

func newFinder(cfg Config) maps.Finder {
	return maps.Finder{Range: cmp.Or(cfg.PathRange, -1), Limit: max(2*cfg.PathBudget, minSearchLimit)}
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
	path, work, err := s.findPath(s.maps[r.Map], r.Pos, r.Goal.At)
	s.debt += work
	switch {
	case err == nil:
		r.turn(Walking, path)
		r.Frame = cmp.Or(old.Goal.Frame, r.Frame)
	case old.Goal.Frame != 0:
		r.HasGoal, r.Goal = false, Goal{}
		s.observer.NoPath(slot, old.Goal.Frame, err)
	default:
		r.finish(abi.Failed)
	}
	s.moved(slot, r, &old)
}

// Path searches at once, for a module. It returns the points after from, and the nodes that it took from the budget.
func (s *Space) Path(m *Map, from, goal maps.Point) (path []maps.Point, work int, err error) {
	path, work, err = s.findPath(m, from, goal)
	s.debt = min(s.debt+work, 2*s.cfg.PathBudget-1)
	return path, work, err
}

// findPath returns the points after from on the way to goal, which is reached exactly if it is walkable.
func (s *Space) findPath(m *Map, from, goal maps.Point) (path []maps.Point, work int, err error) {
	s.searches++
	g := m.Live
	// A goal that the wire carries exactly leaves clients with only the start's rounding.
	goal = m.Inside(goal)
	goal = maps.Point{X: math.Round(goal.X/Edge) * Edge, Y: math.Round(goal.Y/Edge) * Edge}
	if g.LineOfSight(from, goal) {
		return []maps.Point{goal}, leastWork, nil
	}
	found, err := s.finder.Find(g, from.Cell(), goal.Cell())
	work = leastWork + found.Work
	if err != nil {
		return nil, work, err
	}
	// The search runs between the centres of cells. Each end leaves its centre out where it can.
	path = make([]maps.Point, 0, len(found.Points)+1)
	for _, c := range found.Points {
		path = append(path, c.Center())
	}
	if last := len(path) - 1; found.Points[last] == goal.Cell() && path[last] != goal {
		if last > 0 && g.LineOfSight(path[last-1], goal) {
			path = path[:last]
		}
		path = append(path, goal)
	}
	if len(path) > 1 && g.LineOfSight(from, path[1]) {
		path = path[1:]
	}
	return path, work, nil
}
