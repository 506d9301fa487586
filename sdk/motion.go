package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// MoveTo walks to a point by the best path. OnArrive tells how it ended. Like the other
// calls that move an entity, it does not ask OnMove, and fails the transaction in a scene without a map.
func (e Entity) MoveTo(p Point) { e.begins(abi.OpMoveTo).F64(p.X).F64(p.Y).F64(p.Height) }

// Steer walks in a direction, in radians, sliding along walls, until it is stopped or cornered.
func (e Entity) Steer(angle float64) { e.begins(abi.OpSteer).F64(angle) }

// Stop ends the entity's motion.
func (e Entity) Stop() { e.begins(abi.OpStop) }

// Push moves the entity in a line for a distance or up to a wall, at a speed in
// cells a second. It keeps its facing, and its move requests are refused meanwhile.
func (e Entity) Push(angle, distance, speed float64) {
	e.begins(abi.OpPush).F64(angle).F64(distance).F64(speed)
}

// Dash is Push for a move of the entity's own. Requests to steer or to stop are taken meanwhile, and
// one who was steering goes on with it afterwards. A client can predict it: see docs/action.md.
func (e Entity) Dash(angle, distance, speed float64) {
	e.begins(abi.OpPush).F64(angle).F64(distance).F64(speed).Bool(true)
}

// A Place is somewhere in the realm.
type Place struct {
	// Scene may be empty: this scene if it has the map, else the first that has.
	Scene string
	// Map may be empty: the entity's own, or the first of the named Scene.
	Map string
	// At moves to the nearest walkable cell. The zero Point is the map's start.
	At Point
}

// Teleport puts the entity somewhere else. Only a player can go to another
// scene, which happens when the transaction is over.
func (e Entity) Teleport(to Place) {
	e.begins(abi.OpTeleport).Text(to.Scene).Text(to.Map).F64(to.At.X).F64(to.At.Y).F64(to.At.Height)
}

// SetSpeed sets the walking speed in cells a second. It lasts until a player logs out.
func (e Entity) SetSpeed(speed float64) { e.begins(abi.OpSetSpeed).F64(speed) }

// SetFacing turns the entity. One that is moving keeps this facing until its next move.
func (e Entity) SetFacing(angle float64) { e.begins(abi.OpSetFacing).F64(angle) }

// SetMode sets a number that clients get with the entity's motion, such as walking or riding.
func (e Entity) SetMode(mode uint8) { e.begins(abi.OpSetMode).U8(mode) }

// HideFrom hides the entity from a viewer, or shows it again. The zero Entity stands for everyone.
func (e Entity) HideFrom(viewer Entity, hidden bool) {
	e.begins(abi.OpHide).U64(viewer.id).Bool(hidden)
}

// A MoveRequest is a client's or an NPC's request to move.
type MoveRequest struct {
	Entity Entity
	// Steering is set for a direction, Angle; otherwise the destination is To.
	Steering bool
	To       Point
	Angle    float64
}

// OnMove runs before a move request is obeyed. An error refuses it. A request to stop is always obeyed.
func (m *Module) OnMove(h func(tx *Tx, move MoveRequest) error, options ...Option) {
	m.on(abi.EventMove, options, func(tx *Tx, e Entity, r *abi.Reader) error {
		move := MoveRequest{e, abi.MoveKind(r.U8()) == abi.MoveSteer, readPoint(r), r.F64()}
		move.To.Height = r.F64()
		return h(tx, move)
	})
}

// Outcome is how a motion ended.
type Outcome = abi.Outcome

// The outcomes.
const (
	Arrived = abi.Arrived
	Failed  = abi.Failed  // there is no path, or a wall ended the motion
	Stopped = abi.Stopped // a handler stopped, pushed or teleported the entity
)

// OnArrive runs when an entity's motion ends, unless a new move request replaced it.
func (m *Module) OnArrive(h func(tx *Tx, e Entity, outcome Outcome) error, options ...Option) {
	m.on(abi.EventArrive, options, func(tx *Tx, e Entity, r *abi.Reader) error { return h(tx, e, Outcome(r.U8())) })
}
