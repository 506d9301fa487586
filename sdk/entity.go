package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// PlayerID names a player for good, across scenes and realms.
type PlayerID uint64

// EntityID names an entity in its scene, and is never reused there. A player gets a new one in each scene.
type EntityID uint64

// Kind tells players, NPCs and objects apart. Kinds combine with | in a search.
type Kind = abi.EntityKind

// The kinds of entity.
const (
	Player = abi.Player
	NPC    = abi.NPC
	Object = abi.Object
)

// An Entity is a player, an NPC or an object in this scene. Reading one that is
// gone gives zeros; writing to it fails the transaction. Use it only in a handler.
//
// The zero Entity stands for nobody, or for the scene. Test for it with ID or Exists, not with ==.
type Entity struct {
	tx *Tx
	id uint64
}

// Entity returns the entity of an ID, which may be gone.
func (tx *Tx) Entity(id EntityID) Entity { return Entity{tx, uint64(id)} }

// Player finds a player who is in this scene.
func (tx *Tx) Player(id PlayerID) (Entity, bool) {
	tx.begins(abi.OpPlayer).U64(uint64(id))
	r, found := tx.ask()
	return Entity{tx, r.U64()}, found
}

// ID is the entity's number, or 0 for the zero Entity.
func (e Entity) ID() EntityID { return EntityID(e.id) }

// Info is what the engine knows of an entity.
type Info struct {
	Kind Kind // 0 if the entity is gone
	// Player is set for a player, with Guest, Realm (when lent to this mirror), Status and Account.
	Player PlayerID
	Name   string
	Type   string
	Map    string
	At     Point
	Facing float64 // radians, from +x towards +y
	Speed  float64 // cells a second
	Mode   uint8
	Moving bool

	Guest   bool
	Realm   string
	Status  Status
	Account uint64

	Radius float64 // of its body, or 0
	Team   uint16
}

// Info reads all that the engine knows of the entity, in one query.
func (e Entity) Info() Info {
	if e.id == 0 {
		return Info{}
	}
	e.tx.begins(abi.OpInfo).U64(e.id)
	r, _ := e.tx.ask()
	info := Info{
		Kind(r.U8()), PlayerID(r.U64()), r.Text(), r.Text(), r.Text(), readPoint(&r), r.F64(), r.F64(), r.U8(), r.Bool(),
		r.Bool(), r.Text(), Status(r.U8()), r.U64(), r.F64(), r.U16(),
	}
	info.At.Height = r.F64()
	return info
}

// Exists reports whether the entity is in the scene.
func (e Entity) Exists() bool { return e.Info().Kind != 0 }

// Player is the entity's player ID, or 0 if it is no player.
func (e Entity) Player() PlayerID { return e.Info().Player }

// Name is a player's name, or the one that an NPC or an object was given.
func (e Entity) Name() string { return e.Info().Name }

// Position is where the entity is on its map.
func (e Entity) Position() Point { return e.Info().At }

// A Spawn describes a new NPC or object.
type Spawn struct {
	Kind Kind // NPC if 0
	// Type tells clients and modules what it is, such as "wolf".
	Type, Name string
	Map        string // the scene's first if empty
	// At moves to the nearest walkable cell for an NPC. An object may stand in a wall.
	At    Point
	Speed float64 // the scene's if 0
	// Behaviour names the AI that drives an NPC. NPCs of one Group hear each
	// other's calls. An AlwaysOn NPC never goes dormant.
	Behaviour, Group string
	AlwaysOn         bool
}

// Spawn adds an NPC or an object to the scene. It is never saved. A map that
// the scene lacks fails the transaction, and so does passing max_entities.
func (tx *Tx) Spawn(s Spawn) Entity {
	if s.Kind == 0 {
		s.Kind = NPC
	}
	tx.begins(abi.OpSpawn).U8(uint8(s.Kind)).Text(s.Type).Text(s.Name).Text(s.Map).F64(s.At.X).F64(s.At.Y).F64(s.Speed).
		Text(s.Behaviour).Text(s.Group).Bool(s.AlwaysOn).F64(s.At.Height)
	r, _ := tx.ask()
	return Entity{tx, r.U64()}
}

func (e Entity) begins(op abi.Op) *abi.Writer {
	if op < abi.FirstQuery {
		e.mustBeSomebody()
	}
	return e.tx.begins(op).U64(e.id)
}

func (e Entity) mustBeSomebody() {
	switch {
	case e.id != 0:
	case e.tx != nil && e.tx.migrating:
		e.tx.reject("a migration also runs for each scene's store, where its player is the zero Entity; check player.Exists() before writing to it")
	default:
		e.tx.reject("the zero Entity cannot be written or sent to; a notice or a post has no Sender, and a scene's timer no Owner")
	}
}

// Remove takes an NPC or an object out of the scene, with its timers. For a player it fails the transaction.
func (e Entity) Remove() { e.begins(abi.OpRemove) }

// Kick ends a player's session, with a reason that their client shows. For anyone else it fails the transaction.
func (e Entity) Kick(reason string) { e.begins(abi.OpKick).Text(reason) }
