package space

import (
	"math"

	"github.com/hotbay-engine/hotbay/engine/internal/crowd"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// maxWaitSeconds is the longest that an NPC of a crowd waits for its way to be clear.
const maxWaitSeconds = 30

// SetWalker sets what an entity's later paths go by, in the open transaction. w may be nil.
func (s *Space) SetWalker(slot entity.Slot, w *ground.Walker) { s.touch(slot).Walker = w }

// SetRoom makes an entity one of the crowd, with the radius that it takes up, or takes it out for 0.
func (s *Space) SetRoom(slot entity.Slot, radius float64, blocks bool) {
	r := s.touch(slot)
	r.Room, r.Blocks = uint16(math.Ceil(radius*protocol.SpeedSteps)), blocks && radius > 0
	s.widest, s.hasBlockers = max(s.widest, r.room()), s.hasBlockers || r.Blocks
}

func (b *Body) room() float64 { return float64(b.Room) / protocol.SpeedSteps }

func (s *Space) member(b *Body) crowd.Member {
	return crowd.Member{
		At: b.Place(), Radius: b.room(), Blocks: b.Blocks,
		Way: b.route(), Wait: float64(b.Wait) / float64(s.cfg.TickRate), Speed: b.Pace(),
	}
}

// planAmongOthers is findPath for one of the crowd. It also gives the ticks to wait, and an empty route for one who is to stay.
func (s *Space) planAmongOthers(slot entity.Slot, r *record, from Place) (route ground.Route, wait, work int, err error) {
	m := s.maps[r.Map]
	s.searches++
	route, work, err = m.Live.Path(from, r.Goal.At, r.Walker)
	if err != nil {
		return route, 0, work, err
	}
	last, comingFrom := len(route.Points)-1, from.Point
	if last > 0 {
		comingFrom = route.Points[last-1]
	}
	p := crowd.Planner{Ground: m.Live, Walker: r.Walker, Self: s.member(&r.Body)}
	p.Self.At = from
	s.gather(&p, slot, route, r.Goal.Within)
	switch place := p.Place(route.Place(last), comingFrom, r.Goal.Within); {
	case place == from && r.Gait == Standing:
		return ground.Route{}, 0, work + p.Steps/crowd.StepsPerNode, nil
	case place != route.Place(last):
		other, more, err := m.Live.Path(from, place, r.Walker)
		work += more
		if err == nil {
			route = other
		}
	}
	// A player has been drawn on their way already, and one who walks is not stopped.
	patience := 0
	if r.kind != abi.Player && r.AtRest() {
		patience = maxWaitSeconds * s.cfg.TickRate
	}
	route, wait = p.Way(route, s.cfg.TickRate, patience)
	return route, wait, work + p.Steps/crowd.StepsPerNode, nil
}

// gather gives a planner those of the crowd who have a way, and those who stand near a route.
// One who waits for a path has reserved nothing, and will plan around this one.
func (s *Space) gather(p *crowd.Planner, self entity.Slot, route ground.Route, within float64) {
	m, others := s.MapOf(self), s.members[:0]
	for _, ref := range s.walkers {
		b := s.Body(ref.Slot)
		if b.Room != 0 && b.Map == m.ID && len(b.Path) > 0 && !b.HasGoal && ref.Slot != self && s.entities.Holds(ref) {
			others = append(others, s.member(b))
		}
	}
	low, high := p.Self.At.Point, p.Self.At.Point
	for _, at := range route.Points {
		low, high = maps.Point{X: min(low.X, at.X), Y: min(low.Y, at.Y)}, maps.Point{X: max(high.X, at.X), Y: max(high.Y, at.Y)}
	}
	near := s.Within(m, along(low, between(low, high), 0.5), Distance(low, high)/2+within+crowd.Reach(p.Self.Radius)+s.widest)
	for _, other := range near {
		if b := s.Body(other.Slot); b.Room != 0 && !b.Moving() && other.Slot != self {
			others = append(others, s.member(b))
		}
	}
	p.Others, p.Steps, s.members = others, 2*(len(s.walkers)+len(near)), others[:0]
}

// standsNear reports another of the crowd who stands within so much of touching an entity, and of whom is holds.
func (s *Space) standsNear(slot entity.Slot, r *record, within float64, is func(other *Body, gap float64) bool) bool {
	for _, near := range s.Within(s.maps[r.Map], r.Pos, within+r.room()+s.widest) {
		if b := s.Body(near.Slot); b.Room != 0 && !b.Moving() && near.Slot != slot && is(b, r.room()+b.room()) {
			return true
		}
	}
	return false
}

// stopAtBlocker takes a stride back if it has run into one who blocks, and ends the motion.
func (s *Space) stopAtBlocker(slot entity.Slot, r *record, from Place) {
	blocks := func(other *Body, gap float64) bool {
		return other.Blocks && crowd.Touches(from, r.Place(), other.Place(), gap)
	}
	if !s.standsNear(slot, r, Distance(from.Point, r.Pos), blocks) {
		return
	}
	r.Pos, r.Height, r.Steers = from.Point, from.Height, false
	s.runOut(slot, r, abi.Failed)
	s.addNews(slot, r, NewCourse|NewGait)
}

// stepAside sends an NPC of the crowd that has come to stand in another to the nearest free place.
func (s *Space) stepAside(slot entity.Slot, r *record) {
	overlaps := func(other *Body, gap float64) bool {
		return Distance(r.Pos, other.Pos) < gap && math.Abs(r.Height-other.Height) <= ground.Headroom
	}
	if r.kind == abi.NPC && !r.Blocks && !r.Moving() && r.Speed > 0 && s.standsNear(slot, r, 0, overlaps) {
		r.HasGoal, r.Goal = true, Goal{At: r.Place()}
	}
}
