package space

import (
	"math"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/ground"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

// The limits of motion. docs/limits.md says what happens past each.
const (
	MaxSpeed  = 1000 // cells a second
	MaxRange  = 64   // cells, of a look around a point
	MaxRadius = 8    // cells, of a body or a projectile
)

// A Gait is a way of moving.
type Gait uint8

// The gaits.
const (
	Standing Gait = iota
	Walking       // along Path
	Steering      // towards Heading
	Pushed        // along Path, at PushSpeed
	Flying        // as a projectile, to where its Path ends
	Waiting       // to walk its Path, once Wait more ticks have passed
)

// A Body is where an entity is and how it moves. A transaction puts it back by copying.
type Body struct {
	Pos maps.Point
	// Height is that of its feet on a mesh, and tells its floor.
	Height float64 `cbor:",omitempty"`
	// Path holds the points still ahead. Its items never change.
	Path  []maps.Point
	Speed float64
	Map   MapID
	// Gone is set from an entity's removal on, and before the transaction that spawns it.
	Gone bool
	Gait Gait
	// Wanted is the direction that is steered for, and Heading the one taken, which may slide along a wall.
	Facing, Wanted, Heading protocol.Heading
	KeepsFacing             bool
	Mode                    uint8
	// A push that Dashes takes requests to steer and to stop. If it Steers, the entity steers for Wanted after it.
	Dashes, Steers bool `cbor:",omitempty"`
	// Girth is the radius of its body in 256ths of a cell, or 0 if shots pass through it.
	Girth, Team uint16 `cbor:",omitempty"`
	// Room is the radius that it takes up in the crowd, as Girth is given, or 0. One who Blocks is not walked through.
	Room, Wait uint16 `cbor:",omitempty"`
	Blocks     bool   `cbor:",omitempty"`
	// HasGoal is set while Goal waits for the tick's search budget.
	HasGoal bool
	// Turns counts changes of course, and Ends those of them that ended a motion, the last with Outcome.
	// Placings counts the times that it was put somewhere without walking.
	Outcome               abi.Outcome
	Turns, Ends, Placings uint32
	PushSpeed             float64
	Goal                  Goal
	// Frame is the number of the client's frame that the course obeys.
	Frame uint64
	// On a mesh, Legs goes with Path. One who steers is said to rise by Slope, and is Drift above where that leads.
	Legs         []protocol.Leg `cbor:",omitempty"`
	Slope, Drift float64        `cbor:",omitempty"`
	Walker       *ground.Walker `cbor:",omitempty"`
}

// Place is its position with its height.
func (b *Body) Place() Place { return Place{Point: b.Pos, Height: b.Height} }

func (b *Body) route() ground.Route { return ground.Route{Points: b.Path, Legs: b.Legs} }

// onLink reports a body that is taking a link, which it cannot leave halfway.
func (b *Body) onLink() bool { return b.Gait == Walking && b.route().Linked(0) }

// put places a body without walking.
func (b *Body) put(p Place) {
	b.Pos, b.Height = p.Point, p.Height
	b.Placings++
}

// A Goal is a destination, and the number of the client's frame that asked for it, or 0.
type Goal struct {
	At    Place
	Frame uint64
	// One of the crowd may stand anywhere Within so far of it.
	Within float64 `cbor:",omitempty"`
}

// Moving reports a body that is under way, or waits for its path.
func (b *Body) Moving() bool { return b.Gait != Standing || b.HasGoal }

// AtRest reports a body that clients see standing.
func (b *Body) AtRest() bool { return b.Gait == Standing || b.Gait == Waiting }

// Pace is the speed at which it moves just now.
func (b *Body) Pace() float64 {
	if b.Gait == Pushed {
		return b.PushSpeed
	}
	return b.Speed
}

// Radius is its Girth in cells.
func (b *Body) Radius() float64 { return float64(b.Girth) / protocol.SpeedSteps }

// HeldSpeed is a speed as clients are told it, so that they and the server agree.
func HeldSpeed(speed float64) float64 {
	return math.Round(min(max(speed, 0), MaxSpeed)*protocol.SpeedSteps) / protocol.SpeedSteps
}

// Usable reports whether a number can be a position, an angle or a distance.
func Usable(n float64) bool { return math.Abs(n) < 1e9 }

// turn starts a new course.
func (b *Body) turn(g Gait, route ground.Route) {
	b.Gait, b.Path, b.KeepsFacing = g, route.Points, g == Pushed
	b.Legs, b.Slope, b.Drift, b.Wait = route.Legs, 0, 0, 0
	b.HasGoal, b.Goal = false, Goal{}
	b.Dashes, b.Steers = false, false
	b.Turns++
	b.faceAhead()
}

func (b *Body) faceAhead() {
	if len(b.Path) > 0 && !b.KeepsFacing && b.Path[0] != b.Pos {
		b.Facing = protocol.HeadingOf(math.Atan2(b.Path[0].Y-b.Pos.Y, b.Path[0].X-b.Pos.X))
	}
}

// finish ends the motion.
func (b *Body) finish(o abi.Outcome) {
	b.turn(Standing, ground.Route{})
	b.Ends++
	b.Outcome = o
}

// conclude is finish for a motion that nobody has stopped, so that steering may follow a dash.
func (b *Body) conclude(o abi.Outcome) {
	if !b.Steers {
		b.finish(o)
		return
	}
	b.turn(Steering, ground.Route{})
	b.Heading = b.Wanted
}

// Takes reports that it may be asked for a kind of move. A push allows none, and a dash only what is to follow it.
func (b *Body) Takes(kind abi.MoveKind) bool {
	return b.Gait != Pushed || b.Dashes && kind != abi.MoveTo
}

// A Move is a client's or an NPC's request. Frame is the number of the client's frame, or 0.
type Move struct {
	Kind abi.MoveKind
	To   maps.Point
	// Height goes with To, and Within is as for a Goal.
	Height, Within float64
	Angle          float64
	Frame          uint64
}

// The methods from here on change a body in the open transaction. Those that move it need it to be on a map.

// Obey follows a request.
func (s *Space) Obey(slot entity.Slot, m Move) {
	r := s.touch(slot)
	switch m.Kind {
	case abi.MoveTo:
		r.HasGoal, r.Goal = true, Goal{At: Place{Point: m.To, Height: m.Height}, Frame: m.Frame, Within: m.Within}
	case abi.MoveSteer:
		if r.committed() {
			r.Steers, r.Wanted = true, protocol.HeadingOf(m.Angle)
		} else {
			s.Steer(slot, m.Angle)
		}
		r.Frame = m.Frame
	case abi.MoveStop:
		s.Rest(slot)
		r.Frame = m.Frame
	}
}

// committed reports a dash or a link, which runs its course whatever is asked. A path then ends with its link.
func (b *Body) committed() bool {
	if !b.onLink() {
		return b.Dashes
	}
	b.turn(Walking, ground.Route{Points: b.Path[:1], Legs: b.Legs[:1]})
	return true
}

// alight puts one who is taking a link at its end.
func (s *Space) alight(slot entity.Slot, r *record) {
	if r.onLink() {
		r.put(r.route().Place(0))
		s.file(slot, r)
	}
}

// Rest is Halt, but lets a dash or a link run its course.
func (s *Space) Rest(slot entity.Slot) {
	if r := s.touch(slot); r.committed() {
		r.Steers = false
	} else {
		s.Halt(slot)
	}
}

// Halt stops an entity.
func (s *Space) Halt(slot entity.Slot) {
	if r := s.touch(slot); r.Moving() {
		s.alight(slot, r)
		r.finish(abi.Stopped)
	}
}

// Steer sets an entity off in a direction.
func (s *Space) Steer(slot entity.Slot, angle float64) {
	r, h := s.touch(slot), protocol.HeadingOf(angle)
	s.alight(slot, r)
	r.turn(Steering, ground.Route{})
	r.Wanted, r.Heading, r.Facing = h, h, h
	if r.aim(s.maps[r.Map].Live, motion.Clearance) == 0 {
		r.finish(abi.Failed)
	} else if m := s.maps[r.Map]; m.Mesh != nil {
		r.measureSlope(m)
	}
}

// Push moves an entity in a line, until it has gone a distance or meets a wall.
func (s *Space) Push(slot entity.Slot, angle, distance, speed float64) {
	s.Halt(slot)
	s.push(s.bodies.At(slot), angle, distance, speed)
}

// Dash is Push, after which an entity that was steering goes on with that.
func (s *Space) Dash(slot entity.Slot, angle, distance, speed float64) {
	r := s.touch(slot)
	steers := r.Gait == Steering || r.Steers
	if !steers {
		s.Halt(slot)
	}
	s.alight(slot, r)
	s.push(r, angle, distance, speed)
	r.Dashes, r.Steers = true, steers
}

func (s *Space) push(r *record, angle, distance, speed float64) {
	m, dir := s.maps[r.Map], Towards(angle)
	run := max(m.Live.Cast(r.Place(), dir, distance+motion.Clearance)-motion.Clearance, 0)
	r.turn(Pushed, m.straight(r.Place(), dir, run))
	r.PushSpeed = HeldSpeed(speed)
}

// straight is the route of a walk that a cast has found free.
func (m *Map) straight(from Place, dir maps.Point, run float64) ground.Route {
	end := m.Live.Along(from, dir, run)
	route := ground.Route{Points: []maps.Point{end.Point}}
	if m.Mesh != nil {
		route.Legs = []protocol.Leg{{Height: end.Height}}
	}
	route, _ = m.Live.Drape(from, route)
	return route
}

// Put places an entity without walking. The zero place is the map's start. Only an object may stand in a wall.
func (s *Space) Put(slot entity.Slot, m *Map, p Place) {
	s.Halt(slot)
	r := s.bodies.At(slot)
	if r.kind == abi.Object && p != (Place{}) {
		r.put(m.Live.Inside(p))
	} else {
		r.put(s.landing(m, p))
	}
	r.Map = m.ID
	s.file(slot, r)
}

// Face turns an entity, which keeps that facing until its motion ends.
func (s *Space) Face(slot entity.Slot, angle float64) {
	r := s.touch(slot)
	r.Facing, r.KeepsFacing = protocol.HeadingOf(angle), r.Gait != Standing
}

// SetSpeed sets an entity's speed in cells a second.
func (s *Space) SetSpeed(slot entity.Slot, speed float64) { s.touch(slot).Speed = HeldSpeed(speed) }

// SetMode sets the number by which clients pick an entity's animation.
func (s *Space) SetMode(slot entity.Slot, mode uint8) { s.touch(slot).Mode = mode }

// SetRadius gives an entity a body, or none for 0.
func (s *Space) SetRadius(slot entity.Slot, radius float64) {
	s.touch(slot).Girth = uint16(math.Ceil(radius * protocol.SpeedSteps))
}

// SetTeam sets the number by which shots may spare an entity.
func (s *Space) SetTeam(slot entity.Slot, team uint16) { s.touch(slot).Team = team }
