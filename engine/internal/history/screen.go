package history

import (
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

// A Screen is what one player had before them, as far as the server believes it.
type Screen struct {
	history *History
	player  entity.Slot
	claimed maps.Point
	tick    float64
	// On is the player's map.
	On *space.Map
}

// Screen takes a client's word for a moment, within the limit and the round trip that the server has measured.
// It returns nil if there is nothing to look back to.
func (h *History) Screen(player entity.Slot, m protocol.Moment, trip time.Duration) *Screen {
	if m.Seen == 0 || h.Limit == 0 || h.Space.MapOf(player) == nil {
		return nil
	}
	now, back := float64(h.tick+1), min(h.ticks(h.Limit), h.ticks(trip+protocol.MaxDrawDelay)+1)
	return &Screen{h, player, maps.Point(m.At), min(max(m.Seen, now-back), now), h.Space.MapOf(player)}
}

// Position is where an entity was drawn, unless it was not on the screen's map.
func (s *Screen) Position(slot entity.Slot) (space.Place, bool) {
	if slot == s.player {
		return s.own(), true
	}
	h, c := s.history, s.course(slot)
	if c == nil {
		return space.Place{}, false
	}
	h.path = h.path[:0]
	for _, p := range c.Path {
		h.path = append(h.path, s.rounded(p))
	}
	told := motion.Course{
		Tick: c.Tick, From: s.rounded(c.From), Speed: c.Speed, Steered: c.Steered, Heading: c.Heading, Path: h.path,
		Height: c.Height, Slope: c.Slope, Legs: c.Legs,
	}
	return ground.FromWire(told.At(s.tick, h.TickRate).Place), c.Map == s.On.ID
}

// rounded is a point as clients are told it.
func (s *Screen) rounded(p maps.Point) motion.Point {
	if s.On.OnMesh() {
		return motion.Point{X: protocol.RoundedOnMesh(p.X), Y: protocol.RoundedOnMesh(p.Y)}
	}
	return protocol.Rounded(motion.Point(p))
}

// Radius is that which the body of an entity on the screen had.
func (s *Screen) Radius(slot entity.Slot) float64 {
	if c := s.course(slot); c != nil {
		return c.Radius
	}
	return 0
}

// course is the one that an entity was drawn on, or nil. A client draws one who has just appeared at the start of their first.
func (s *Screen) course(slot entity.Slot) *Course {
	courses := s.history.courses(slot)
	for i := len(courses) - 1; i >= 0; i-- {
		if i == 0 || float64(courses[i].Tick) <= s.tick {
			return &courses[i]
		}
	}
	return nil
}

// own is as near to where the player drew themself as a prediction can be from the truth.
func (s *Screen) own() space.Place {
	b := s.history.Space.Body(s.player)
	leeway := float64(max(b.Speed, b.Pace())*protocol.MaxHold.Seconds()) + motion.Clearance
	at := s.claimed
	if off := space.Distance(b.Pos, at); off > leeway {
		from := motion.Point(b.Pos)
		at = maps.Point(motion.Along(from, motion.Between(from, motion.Point(at)), leeway/off))
	}
	if drawn, ok := s.On.Live.Reach(b.Place(), space.Place{Point: at, Height: b.Height}, nil); ok {
		return drawn
	}
	return b.Place()
}

// Ground is the screen's map with its doors as they were, and the work in nodes of changing them back.
func (s *Screen) Ground() (then ground.Ground, work int) {
	flips := slices.Clone(s.On.Flipped)
	for _, f := range s.history.flips {
		if f.Map == s.On.ID && float64(f.Tick) > s.tick {
			flips = append(flips, f.Cell)
		}
	}
	if len(flips) == 0 {
		return s.On.Live, 0
	}
	odd := map[ground.Door]bool{}
	for _, d := range flips {
		odd[d] = !odd[d]
	}
	then = s.On.Live.Clone()
	return then, len(flips) + space.Flip(then, slices.DeleteFunc(flips, func(d ground.Door) bool { return !odd[d] }))
}
