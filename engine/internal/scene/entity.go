package scene

import (
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// An entity is a player, an NPC or an object in this scene. The entity with ID 0 is the scene itself.
type entity struct {
	body
	filed filing  // where the spatial index has it
	zones []int32 // the zones of zoned that it is in
	zoned *space

	id        uint64
	slot      uint32
	kind      abi.EntityKind
	name, typ string
	state     *state
	player    *Player
	viewer    *viewer // set for a player
	mind      *mind   // set for an NPC with a behaviour

	// hiddenFrom holds the IDs of viewers that cannot see it; 0 stands for all.
	hiddenFrom map[uint64]bool
	watchers   int32 // how many players see an NPC or an object
	// behind holds, by module, why that module's schema is not this entity's.
	behind map[string]*refusal
	// fresh marks state that was never saved, so there is nothing to migrate.
	fresh bool

	// tried holds the posts that could be neither consumed nor returned.
	tried map[*cell]struct{}

	// mover is the player whose action last moved this NPC, and so causes the events of its way.
	mover uint64

	touched uint64 // the last transaction that noted its body
	changes changes
	// card caches its enter record and, from cardCut, its public attributes. It is empty when stale.
	card    []byte
	cardCut int

	// Each of these says that it is on one of the scene's lists.
	walking, searching, urgent, lazy, stalled, posted, stuck, departs bool
	index                                                             int // in Scene.players
}

// body is the part of an entity that a transaction puts back by copying.
type body struct {
	gone  bool
	space *space
	pos   maps.Point
	course
	speed       float64
	facing      protocol.Heading
	keepsFacing bool
	mode        uint8
	// placings counts the times that it was put somewhere without walking.
	placings uint32
	// wish is a destination whose path is yet to be found.
	wish wish
	// leaving is set once a player is on the way out of the scene.
	leaving *departure
}

// add makes an entity that is still gone, so that a transaction can bring it in and undo that.
func (s *Scene) add(kind abi.EntityKind, st *state) *entity {
	s.lastID++
	e := &entity{id: s.lastID, kind: kind, state: st, body: body{gone: true, speed: s.cfg.Speed}}
	if n := len(s.free); n > 0 {
		e.slot, s.free = s.free[n-1], s.free[:n-1]
		s.slots[e.slot] = e
	} else {
		e.slot = uint32(len(s.slots))
		s.slots = append(s.slots, e)
	}
	s.entities[e.id] = e
	return e
}

// drop lets go of an entity that is gone. Its slot is kept until this tick's views have said so.
func (s *Scene) drop(e *entity) {
	s.file(e)
	s.cancelTimers(e)
	s.mindRemoved(e)
	delete(s.entities, e.id)
	s.freed = append(s.freed, e)
}

func (s *Scene) reclaim() {
	for _, e := range s.freed {
		s.slots[e.slot] = nil
		s.free = append(s.free, e.slot)
	}
	s.freed = emptied(s.freed)
}

// find returns the entity of an ID, the scene itself for 0, or nil.
func (s *Scene) find(id uint64) *entity {
	if id == 0 {
		return s.root
	}
	if e := s.entities[id]; e != nil && !e.gone {
		return e
	}
	return nil
}

func (e *entity) playerID() uint64 {
	if e == nil || e.player == nil {
		return 0
	}
	return e.player.Player
}

// emptied is list with no items and no references, and its memory kept.
func emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}
