package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// SetRadius gives the entity a round body of at most 8 cells' radius, which rays and projectiles hit, or takes it
// away for 0. Bodies keep off neither walls nor each other: see SetCrowd. A player's body and team last until they leave the scene.
func (e Entity) SetRadius(radius float64) { e.begins(abi.OpSetRadius).F64(radius) }

// SetTeam puts the entity in a team that rays and projectiles can spare, or in none for 0.
func (e Entity) SetTeam(team uint16) { e.begins(abi.OpSetTeam).U16(team) }

// A Ray is a straight shot. On a mesh it follows the ground, and ends where that does.
type Ray struct {
	Map  string // the scene's first if empty
	From Point
	// Angle is in radians from +x towards +y, and Range in cells.
	Angle, Range float64
	// It passes through its Owner, which may be zero, and through the members of SparedTeam unless that is 0.
	Owner      Entity
	SparedTeam uint16
}

// A Hit is where a shot has ended.
type Hit struct {
	// Target is the body that it touched, or else the zero Entity.
	Target Entity
	Wall   bool
	At     Point
}

// Cast follows a ray at once, to the first wall or body that it touches, or to the end of its range.
func (tx *Tx) Cast(ray Ray) Hit {
	tx.begins(abi.OpRay).Text(ray.Map).F64(ray.From.X).F64(ray.From.Y).F64(ray.Angle).F64(ray.Range).
		U64(ray.Owner.id).U16(ray.SparedTeam).F64(ray.From.Height)
	r, _ := tx.ask()
	return Hit{Entity{tx, r.U64()}, r.Bool(), readPlace(&r)}
}

// A Projectile is an object that flies along a ray.
type Projectile struct {
	Ray
	// Type tells clients and modules what it is, such as "arrow".
	Type string
	// Speed is in cells a second, at most 1,000, and the scene's walking speed if 0.
	// Radius widens it against bodies, but not against walls.
	Speed, Radius float64
	// Data, of at most 1 KiB, is given to OnHit. Clients are not told it.
	Data []byte
}

// Launch spawns a projectile. It is removed at the first wall or body that it touches, where
// OnHit runs, or else at the end of its range. Moving or stopping it makes it a plain object.
func (tx *Tx) Launch(p Projectile) Entity {
	e := tx.Spawn(Spawn{Kind: Object, Type: p.Type, Map: p.Map, At: p.From, Speed: p.Speed})
	tx.begins(abi.OpLaunch).U64(e.id).F64(p.Angle).F64(p.Range).F64(p.Radius).U64(p.Owner.id).U16(p.SparedTeam).Bytes(p.Data)
	return e
}

// An Impact is the end of a projectile, which is gone by then. Its Owner may be gone too.
type Impact struct {
	Hit
	Projectile EntityID
	Type, Map  string
	Owner      Entity
	// Data is valid until the handler returns.
	Data []byte
}

// OnHit runs once for each projectile that touches a wall or a body, whichever module has launched it.
func (m *Module) OnHit(h func(tx *Tx, impact Impact) error, options ...Option) {
	m.on(abi.EventHit, options, func(tx *Tx, _ Entity, r *abi.Reader) error {
		i := Impact{Projectile: EntityID(r.U64()), Type: r.Text(), Owner: Entity{tx, r.U64()}}
		i.Target, i.Map, i.At, i.Data = Entity{tx, r.U64()}, r.Text(), readPoint(r), r.Bytes()
		i.Wall, i.At.Height = i.Target.id == 0, r.F64()
		return h(tx, i)
	})
}
