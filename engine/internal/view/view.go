// Package view owns who sees what in a scene, and tells each client what has changed of that.
//
// A view frame is the tick's number and then records, which docs/protocol.md describes: the doors
// that have changed, the player's own news, and the others who have entered, changed or left.
// Each entity's records are encoded once a tick, and copied from there to each of its viewers.
// send.go has the tick's part, and look.go that of one player.
package view

import (
	"maps"
	"slices"
	"sync"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/crew"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
)

// Config is what views are made from. They only read the other parts, and clear their news.
type Config struct {
	Scene     string
	TickRate  int
	Radius    float64
	MaxInView int

	Entities   *entity.Table
	Space      *space.Space
	Attributes *attr.Table
	Gate       *saved.Gate
	// Watched is called when an NPC or an object has got its first watcher or lost its last.
	Watched func(entity.Slot)
}

// Views are those of one scene's players.
type Views struct {
	Config
	viewers entity.Column[viewer]
	targets []target // by slot
	cards   entity.Column[card]
	// hidden holds, for each hidden entity, the IDs of those who cannot see it; 0 stands for all.
	hidden map[entity.Slot]map[uint64]bool
	// thin is set while the scene is strained, and wasThin if it was in the last tick.
	thin, wasThin bool

	tick  uint64
	nowMS int64
	// inTurns is set in a tick in which only some views are worked out anew.
	inTurns bool
	records []byte
	// encoded lists the targets that hold something of this tick, and noted has a bit for each.
	encoded []entity.Slot
	noted   []uint64
	// lookers are the hands of a crew, and findings what they have found in each piece. They share cardLock.
	lookers  [crew.Most]looker
	findings []finding
	cardLock sync.Mutex
	onPiece  func(crew.Piece) // sendPiece, which would be allocated in every tick
}

// A Viewer is what one player has been shown.
type Viewer struct {
	Seen []entity.Slot
	// Lags goes with Seen while the scene is strained, and is empty otherwise.
	Lags []Lag
	// Fresh asks for a view that starts from nothing. Paused holds views back during an outage.
	Fresh, Paused bool
	// Reach is the square of the distance to the last in a view that cannot hold all who are near, or else 0.
	Reach float32 `cbor:",omitempty"`
	// Wait is the batch that a fresh view, and all behind it, waits for while the store works.
	Wait uint64
}

type viewer struct {
	Viewer
	outbox *seat.Outbox
	// taken is the number of the client's last frame that has had its turn.
	taken uint64
	// expecting is set when someone has yet to come into view who has appeared nearby, or whose message is in the outbox.
	expecting bool
}

// A target is an entity as others' views need it.
type target struct {
	news span
	// watchers counts the players who see an NPC or an object.
	watchers       int32
	player, hiding bool
	// These say whether it has changed in this tick, in its attributes too, and whether it has been removed or hidden.
	changed, attributes, withdrawn bool
}

// A span is a part of Views.records.
type span struct{ start, end uint32 }

// New makes views for a scene without entities.
func New(cfg Config) *Views {
	v := &Views{Config: cfg, hidden: map[entity.Slot]map[uint64]bool{}}
	v.onPiece = v.sendPiece
	return v
}

// Add takes in a new entity, with its outbox if it is a player.
func (v *Views) Add(slot entity.Slot, outbox *seat.Outbox) {
	v.targets = entity.Extend(v.targets, slot)
	v.noted = entity.Extend(v.noted, slot/64)
	v.targets[slot] = target{player: outbox != nil}
	v.cards.Reset(slot)
	if outbox != nil {
		*v.viewers.Reset(slot) = viewer{Viewer: Viewer{Fresh: true}, outbox: outbox}
	}
}

// Viewer is a player's. The caller must not change it.
func (v *Views) Viewer(player entity.Slot) *Viewer { return &v.viewers.At(player).Viewer }

// Refresh gives a player a view that starts from nothing.
func (v *Views) Refresh(player entity.Slot) { v.Viewer(player).Fresh = true }

// Pause stops sending a player's views, or goes on with it.
func (v *Views) Pause(player entity.Slot, paused bool) { v.Viewer(player).Paused = paused }

// Await holds a player's fresh view back until a batch is safe.
func (v *Views) Await(player entity.Slot, batch uint64) { v.Viewer(player).Wait = batch }

// Blind empties a player's view.
func (v *Views) Blind(player entity.Slot) {
	viewer := v.Viewer(player)
	for _, slot := range viewer.Seen {
		v.watch(slot, -1)
	}
	viewer.Seen, viewer.Lags = viewer.Seen[:0], viewer.Lags[:0]
}

// Watchers counts the players who see an NPC or an object.
func (v *Views) Watchers(slot entity.Slot) int { return int(v.targets[slot].watchers) }

func (v *Views) watch(slot entity.Slot, change int32) {
	t := &v.targets[slot]
	if t.player {
		return
	}
	t.watchers += change
	if t.watchers == 0 || t.watchers == change {
		v.Watched(slot)
	}
}

// Hide changes whether an entity is hidden from the viewer of an ID, or from all for 0.
func (v *Views) Hide(slot entity.Slot, viewer uint64, hidden bool) {
	from := v.hidden[slot]
	if from == nil {
		from = map[uint64]bool{}
		v.hidden[slot] = from
	}
	maps.DeleteFunc(from, func(id uint64, _ bool) bool { return id == viewer || v.Entities.Find(id) == entity.Nobody })
	if hidden {
		from[viewer] = true
	}
	if len(from) == 0 {
		delete(v.hidden, slot)
	}
	v.targets[slot].hiding = len(from) > 0
	v.withdraw(slot)
	v.Space.Stir(slot)
}

// withdraw makes the views that hold an entity look again, also out of their turn.
func (v *Views) withdraw(slot entity.Slot) {
	v.targets[slot].withdrawn = true
	v.note(slot)
}

func (v *Views) note(slot entity.Slot) {
	v.encoded = append(v.encoded, slot)
	v.noted[slot/64] |= 1 << (slot % 64)
}

// HiddenFrom holds the IDs of those who cannot see an entity, with 0 for all. The caller must not change it.
func (v *Views) HiddenFrom(slot entity.Slot) map[uint64]bool { return v.hidden[slot] }

// Hidden reports whether one entity is hidden from another.
func (v *Views) Hidden(slot, viewer entity.Slot) bool {
	return len(v.hidden) > 0 && v.targets[slot].hiding && (v.hidden[slot][0] || v.hidden[slot][v.Entities.ID(viewer)])
}

// Sees reports whether a player, who is within the view's radius of an entity, has it in view or is about to.
func (v *Views) Sees(player, slot entity.Slot) bool {
	seen := v.Viewer(player).Seen
	return !v.Hidden(slot, player) && (len(seen) < v.MaxInView || slices.Contains(seen, slot))
}

// Took notes that a player's frame has had its turn.
func (v *Views) Took(player entity.Slot, number uint64) { v.viewers.At(player).taken = number }
