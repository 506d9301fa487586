// Package view owns who sees what in a scene, and tells each client what has changed of that.
//
// A view frame is the tick's number and then records, which docs/protocol.md describes: the doors
// that have changed, the player's own news, and the others who have entered, changed or left.
// Each entity's records are encoded once a tick, and copied from there to each of its viewers.
package view

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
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

	tick    uint64
	mark    uint32
	records []byte
	// encoded lists the targets that hold something of this tick.
	encoded []entity.Slot
	out     []byte
	sink    entity.Slot // takes what a prefetch has read
}

// A Viewer is what one player has been shown.
type Viewer struct {
	Seen []entity.Slot
	// Lags goes with Seen while the scene is strained, and is empty otherwise.
	Lags []Lag
	// Fresh asks for a view that starts from nothing. Paused holds views back during an outage.
	Fresh, Paused bool
	// Wait is the batch that a fresh view, and all behind it, waits for while the store works.
	Wait uint64
}

type viewer struct {
	Viewer
	outbox *seat.Outbox
	// taken is the number of the client's last frame that has had its turn.
	taken uint64
	// expecting is set when the outbox holds a message from someone who has yet to come into view.
	expecting bool
}

// A target is an entity as others' views need it.
type target struct {
	mark        uint32
	news, intro span
	// watchers counts the players who see an NPC or an object.
	watchers       int32
	player, hiding bool
	// These say whether it has changed in this tick, in its attributes too, and whether it has been removed or hidden.
	changed, attributes, withdrawn bool
}

// A span is a part of Views.records.
type span struct{ start, end uint32 }

// New makes views for a scene without entities.
func New(cfg Config) *Views { return &Views{Config: cfg, hidden: map[entity.Slot]map[uint64]bool{}} }

// Add takes in a new entity, with its outbox if it is a player.
func (v *Views) Add(slot entity.Slot, outbox *seat.Outbox) {
	v.targets = entity.Extend(v.targets, slot)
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

// withdraw makes thinned views that hold an entity look again.
func (v *Views) withdraw(slot entity.Slot) {
	v.targets[slot].withdrawn = true
	v.encoded = append(v.encoded, slot)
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

// Send gives each player this tick's view, with the frames that no longer wait. It returns how many had news.
func (v *Views) Send(tick uint64, nowMS int64) (sent int) {
	v.tick = tick
	for _, slot := range v.Attributes.Changed() {
		v.encodeNews(slot, true)
	}
	for _, slot := range v.Space.Changed() {
		v.encodeNews(slot, false)
	}
	for _, slot := range v.Entities.Removed() {
		v.withdraw(slot)
	}
	v.sortPlayers()
	players := v.Entities.Players()
	for i, player := range players {
		if i%prefetchRun == 0 {
			v.prefetch(players[i:min(i+prefetchRun, len(players))])
		}
		viewer := v.viewers.At(player)
		if viewer.Wait > v.Gate.Committed() && !v.Gate.Down() && viewer.Fresh {
			continue
		}
		out := seat.Output{Fresh: viewer.Fresh}
		out.View = v.look(player, &viewer.Viewer, nowMS)
		if viewer.Paused {
			out = seat.Output{}
		}
		if out.View != nil {
			sent++
		}
		viewer.expecting = false
		viewer.outbox.Flush(v.Gate, out)
	}

	for _, slot := range v.encoded {
		t := &v.targets[slot]
		t.news, t.intro, t.changed, t.attributes, t.withdrawn = span{}, span{}, false, false, false
	}
	for _, slot := range v.Entities.Removed() {
		delete(v.hidden, slot)
		if v.targets[slot].player {
			v.viewers.Reset(slot)
		}
	}
	v.encoded, v.records, v.wasThin = v.encoded[:0], v.records[:0], v.thin
	v.Space.ClearNews()
	v.Attributes.ClearNews()
	return sent
}

const prefetchRun = 16

// prefetch reads what some players' views will need. In a loop this tight the cache
// misses overlap, where the views themselves would wait for each in turn.
func (v *Views) prefetch(players []entity.Slot) {
	const slotsPerLine = 16
	for _, player := range players {
		viewer := v.viewers.At(player)
		if viewer.outbox.Held() || v.Space.Body(player).Pos.X < 0 {
			v.sink++
		}
		for i := 0; i < len(viewer.Seen); i += slotsPerLine {
			v.sink += viewer.Seen[i]
		}
	}
}

// sortPlayers now and then puts neighbours side by side, so that one's view finds
// in the processor's cache what the last one's brought there.
func (v *Views) sortPlayers() {
	const fewest, everyTicks = 256, 32
	if len(v.Entities.Players()) >= fewest && v.tick%everyTicks == 0 {
		v.Entities.SortPlayers(v.Space.Bucket)
	}
}

// look returns a player's view frame, or nil if there is nothing new.
func (v *Views) look(player entity.Slot, viewer *Viewer, nowMS int64) []byte {
	out := binary.AppendUvarint(v.out[:0], v.tick)
	empty, fresh, on := len(out), viewer.Fresh, v.Space.MapOf(player)
	if fresh {
		v.Blind(player)
		viewer.Fresh = false
		out = v.appendReset(out, player, nowMS)
	} else {
		out = v.appendOwnNews(out, player, on)
	}
	switch {
	case on == nil:
	case v.thin && !fresh && (v.tick+uint64(number(player)))%thinTicks != 0:
		out = v.glance(out, player, viewer)
	case fresh || v.thin || v.wasThin || len(viewer.Lags) > 0 || v.Space.Stirred(on, v.Space.Body(player).Pos, v.Radius):
		out = v.appendOthers(out, player, viewer)
	}
	v.out = out
	if len(out) == empty {
		return nil
	}
	return out
}

// visible lists whom a player sees now.
func (v *Views) visible(player entity.Slot) []space.Neighbour {
	near := v.Space.Within(v.Space.MapOf(player), v.Space.Body(player).Pos, v.Radius)
	self, last := 0, len(near)-1
	for near[self].Slot != player {
		self++
	}
	near[self] = near[last]
	near = near[:last]
	if len(v.hidden) > 0 {
		near = slices.DeleteFunc(near, func(n space.Neighbour) bool { return v.Hidden(n.Slot, player) })
	}
	return space.Nearest(near, v.MaxInView)
}

// A target's mark, less that of the look under way, says how it stands with the viewer.
const (
	wasSeen = iota
	wasSeenBehind
	stillSeen
	marksPerLook
)

// markSeen starts a look.
func (v *Views) markSeen(viewer *Viewer) {
	if v.mark > 1<<31 {
		v.mark = 0
		for i := range v.targets {
			v.targets[i].mark = 0
		}
	}
	v.mark += marksPerLook
	for _, slot := range viewer.Seen {
		v.targets[slot].mark = v.mark + wasSeen
	}
	for i, l := range viewer.Lags {
		if l == behind {
			v.targets[viewer.Seen[i]].mark = v.mark + wasSeenBehind
		}
	}
}

// appendOthers works a view out anew, and appends how it differs from the last.
func (v *Views) appendOthers(out []byte, player entity.Slot, viewer *Viewer) []byte {
	now := v.visible(player)
	v.markSeen(viewer)
	mark, targets, kept := v.mark, v.targets, 0
	for _, other := range now {
		t := &targets[other.Slot]
		if t.mark != mark+wasSeen {
			if t.mark != mark+wasSeenBehind {
				out = append(out, v.intro(other.Slot)...)
				v.watch(other.Slot, 1)
				continue
			}
			out = v.appendMotion(out, other.Slot, space.NewGait|space.NewRadius|space.NewCourse)
		}
		t.mark = mark + stillSeen
		kept++
		if t.news.end != t.news.start {
			out = append(out, v.records[t.news.start:t.news.end]...)
		}
	}
	if kept < len(viewer.Seen) {
		for _, slot := range viewer.Seen {
			if targets[slot].mark != mark+stillSeen {
				out = protocol.AppendLeave(out, number(slot))
				v.watch(slot, -1)
			}
		}
	}
	v.setLags(viewer, now)
	if kept < len(viewer.Seen) || kept < len(now) || v.thin {
		seen := viewer.Seen[:0]
		for _, other := range now {
			seen = append(seen, other.Slot)
		}
		viewer.Seen = seen
	}
	return out
}
