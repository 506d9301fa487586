package scene

import (
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A wish is a destination that waits for the tick's search budget. An entity has at most one.
type wish struct {
	set  bool
	goal maps.Point
	// number is that of the client's frame, or 0.
	number uint64
}

// search finds paths for as many wishes as the budget allows. Players and NPCs take turns.
func (s *Scene) search() {
	for _, sp := range s.spaces {
		if len(sp.shut) > 0 {
			s.clearDoors(sp)
		}
	}
	m := &s.motion
	m.debt = max(m.debt-s.cfg.PathBudget, 0)
	var done [2]int
	for m.debt < s.cfg.PathBudget && done[0]+done[1] < len(m.wishes[0])+len(m.wishes[1]) {
		for q := range m.wishes {
			if done[q] < len(m.wishes[q]) {
				if rest := m.wishes[q][done[q]:]; done[q]%warmAhead == 0 {
					m.warm(rest[:min(warmAhead, len(rest))])
				}
				e := m.wishes[q][done[q]]
				done[q]++
				if e.searching = false; !e.gone && e.wish.set {
					m.debt += s.grant(e)
				}
			}
		}
	}
	for q := range m.wishes {
		m.wishes[q] = dropFirst(m.wishes[q], done[q])
	}
	// The handlers of failed moves run next tick, so that no door can shut between here and the views.
	s.events.postponed, s.events.queue = append(s.events.postponed, s.events.queue...), emptied(s.events.queue)
}

// grant sets an entity on its way to its wish, and returns the work that it took.
func (s *Scene) grant(e *entity) int {
	old := e.body
	path, work, err := s.findPath(e.space, e.pos, e.wish.goal)
	switch {
	case err == nil:
		if e.turn(walking, path); old.wish.number != 0 {
			e.request = old.wish.number
		}
	case old.wish.number != 0:
		e.wish = wish{}
		s.refuseFrame(e.player, old.wish.number, protocol.MoveID, &refusal{code: protocol.RefusedNoPath, reason: err.Error()}, 0)
	default:
		e.finish(abi.Failed)
	}
	s.moved(e, &old)
	return work
}

// leastWork is what any search counts for, so that the budget also bounds their number.
const leastWork = 2

// findPath returns the points after from on the way to goal, which is reached exactly if it is walkable.
func (s *Scene) findPath(sp *space, from, goal maps.Point) (path []maps.Point, work int, err error) {
	s.stats.Searches++
	g := sp.grid
	// A goal that the wire carries exactly leaves clients with only the start's rounding.
	goal = sp.inside(goal)
	goal = maps.Point{X: math.Round(goal.X/edge) * edge, Y: math.Round(goal.Y/edge) * edge}
	if g.LineOfSight(from, goal) {
		return []maps.Point{goal}, leastWork, nil
	}
	found, err := s.finder.Find(g, from.Cell(), goal.Cell())
	if work = leastWork + found.Work; err != nil {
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

// setBlocked changes a cell in the open transaction.
func (s *Scene) setBlocked(sp *space, c maps.Cell, blocked bool) {
	if sp.grid.Walkable(c) != blocked {
		return
	}
	t := &s.tx
	sp.grid.SetBlocked(c, blocked)
	t.undo = append(t.undo, func() { sp.grid.SetBlocked(c, !blocked) })
	t.after = append(t.after, func() {
		if sp.doors[c] = blocked; blocked != sp.Grid.Walkable(c) {
			delete(sp.doors, c)
		}
		if sp.doorNews = protocol.AppendCell(sp.doorNews, c.X, c.Y, blocked); blocked {
			sp.shut = append(sp.shut, c)
		}
	})
}

// clearDoors moves whoever stands in a cell that was blocked, and reroutes those whose way it cuts.
func (s *Scene) clearDoors(sp *space) {
	s.open(nil, 0)
	for _, e := range s.motion.walkers {
		if e.gone || e.space != sp || len(e.path) == 0 || sp.clear(e.pos, e.path) {
			continue
		}
		if s.touch(e); e.gait == pushed {
			e.finish(abi.Failed)
			continue
		}
		next := e.wish
		if !next.set {
			next = wish{set: true, goal: e.path[len(e.path)-1]}
		}
		e.turn(standing, nil)
		e.wish = next
	}
	for _, c := range sp.shut {
		for _, near := range slices.Clone(s.within(sp, c.Center(), 1)) {
			if e := s.slots[near.slot]; e.kind != abi.Object && !sp.grid.Walkable(e.pos.Cell()) {
				s.touch(e)
				e.pos, e.placings = s.landing(sp, e.pos), e.placings+1
				s.file(e)
			}
		}
	}
	sp.shut = sp.shut[:0]
	s.end(applyIfDown)
}

func (sp *space) clear(from maps.Point, path []maps.Point) bool {
	for _, p := range path {
		if !sp.grid.LineOfSight(from, p) {
			return false
		}
		from = p
	}
	return true
}
