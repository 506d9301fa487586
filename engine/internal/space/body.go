package space

import (
	"math"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The limits of motion. docs/limits.md says what happens past each.
const (
	MaxSpeed = 1000 // cells a second
	MaxRange = 64   // cells, of a look around a point
)

// A Gait is a way of moving.
type Gait uint8

// The gaits.
const (
	Standing Gait = iota
	Walking       // along Path
	Steering      // towards Heading
	Pushed        // along Path, at PushSpeed
)

// A Body is where an entity is and how it moves. A transaction puts it back by copying.
type Body struct {
	Pos maps.Point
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
}

// A Goal is a destination, and the number of the client's frame that asked for it, or 0.
type Goal struct {
	At    maps.Point
	Frame uint64
}

// Moving reports a body that is under way, or waits for its path.
func (b *Body) Moving() bool { return b.Gait != Standing || b.HasGoal }

// Pace is the speed at which it moves just now.
func (b *Body) Pace() float64 {
	if b.Gait == Pushed {
		return b.PushSpeed
	}
	return b.Speed
}

// HeldSpeed is a speed as clients are told it, so that they and the server agree.
func HeldSpeed(speed float64) float64 {
	return math.Round(min(max(speed, 0), MaxSpeed)*protocol.SpeedSteps) / protocol.SpeedSteps
}

// Usable reports whether a number can be a position, an angle or a distance.
func Usable(n float64) bool { return math.Abs(n) < 1e9 }

// turn starts a new course.
func (b *Body) turn(g Gait, path []maps.Point) {
	b.Gait, b.Path, b.KeepsFacing = g, path, g == Pushed
	b.HasGoal, b.Goal = false, Goal{}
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
	b.turn(Standing, nil)
	b.Ends++
	b.Outcome = o
}

// A Move is a client's or an NPC's request. Frame is the number of the client's frame, or 0.
type Move struct {
	Kind  abi.MoveKind
	To    maps.Point
	Angle float64
	Frame uint64
}

// The methods from here on change a body in the open transaction. Those that move it need it to be on a map.

// Obey follows a request.
func (s *Space) Obey(slot entity.Slot, m Move) {
	r := s.touch(slot)
	switch m.Kind {
	case abi.MoveTo:
		r.HasGoal, r.Goal = true, Goal{m.To, m.Frame}
	case abi.MoveSteer:
		s.Steer(slot, m.Angle)
		r.Frame = m.Frame
	case abi.MoveStop:
		s.Halt(slot)
		r.Frame = m.Frame
	}
}

// Halt stops an entity.
func (s *Space) Halt(slot entity.Slot) {
	if r := s.touch(slot); r.Moving() {
		r.finish(abi.Stopped)
	}
}

// Steer sets an entity off in a direction.
func (s *Space) Steer(slot entity.Slot, angle float64) {
	r, h := s.touch(slot), protocol.HeadingOf(angle)
	r.turn(Steering, nil)
	r.Wanted, r.Heading, r.Facing = h, h, h
	if r.aim(s.maps[r.Map].Live, clearance) == 0 {
		r.finish(abi.Failed)
	}
}

// Push moves an entity in a line, until it has gone a distance or meets a wall.
func (s *Space) Push(slot entity.Slot, angle, distance, speed float64) {
	s.Halt(slot)
	r, dir := s.bodies.At(slot), maps.Point{X: math.Cos(angle), Y: math.Sin(angle)}
	run := max(s.maps[r.Map].Live.Cast(r.Pos, dir, distance+clearance)-clearance, 0)
	r.turn(Pushed, []maps.Point{along(r.Pos, dir, run)})
	r.PushSpeed = HeldSpeed(speed)
}

// Put places an entity without walking. The zero point is the map's start. Only an object may stand in a wall.
func (s *Space) Put(slot entity.Slot, m *Map, p maps.Point) {
	s.Halt(slot)
	r := s.bodies.At(slot)
	if r.kind == abi.Object && p != (maps.Point{}) {
		r.Pos = m.Inside(p)
	} else {
		r.Pos = s.landing(m, p)
	}
	r.Map = m.ID
	r.Placings++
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
