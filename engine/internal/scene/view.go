package scene

import (
	"encoding/binary"
	"maps"
	"slices"

	gridmaps "github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A viewer is what one player has been shown.
type viewer struct {
	seen []uint32 // slots
	// fresh asks for a view that starts from nothing.
	fresh bool
	// lags goes with seen while the scene is strained, and is empty otherwise.
	lags []lag
}

// changes is what has happened to an entity since the last round of views.
type changes struct {
	listed, gait, motion, request bool
	cells                         []*cell
	// retracted holds records that delete what the owner, and then everyone, may no longer see.
	retracted [2][]byte
}

// views is the scratch memory of replication. Each entity's records are encoded
// once a tick, into records, and copied from there to each of its viewers.
type views struct {
	round   uint64
	changed []*entity
	bySlot  []slotView
	mark    uint32
	records []byte
	// introduced lists the slots whose intro is set.
	introduced []uint32
	// thin is set while the scene is strained.
	thin, wasThin bool
	// hiding is set once any entity has been hidden.
	hiding bool

	near       []neighbour
	order      []uint64
	sink       uint32
	out, frame []byte
}

type slotView struct {
	mark        uint32
	news, intro span
	hiding      bool
	// player is set for one whose watchers nobody needs to count.
	player bool
	// withdrawn and motionOnly describe this tick's news, for thinned views.
	withdrawn, motionOnly bool
}

type span struct{ start, end uint32 }

func (s *Scene) slotView(slot uint32) *slotView {
	v := &s.views
	if missing := len(s.slots) - len(v.bySlot); missing > 0 {
		v.bySlot = append(v.bySlot, make([]slotView, missing)...)
	}
	return &v.bySlot[slot]
}

// note lists an entity as changed.
func (s *Scene) note(e *entity) *changes {
	if !e.changes.listed {
		e.changes.listed = true
		s.views.changed = append(s.views.changed, e)
	}
	return &e.changes
}

func (s *Scene) noteCell(e *entity, c *cell) {
	if c.audience == abi.Public {
		e.card = e.card[:0]
	}
	if !c.listed {
		c.listed = true
		e.changes.cells = append(s.note(e).cells, c)
	}
}

// retract takes a cell's value back from the audience that it had.
func (s *Scene) retract(e *entity, c *cell, had abi.Audience) {
	if c.shown.Kind != abi.None && had != abi.Server {
		name, key := c.names()
		records := &s.note(e).retracted[had-abi.Owner]
		*records = protocol.AppendAttr(*records, e.slot, name, key, abi.Value{})
	}
	c.shown, e.card = abi.Value{}, e.card[:0]
}

// hide changes, in the open transaction, who can see an entity.
func (s *Scene) hide(e *entity, viewer uint64, hidden bool) {
	s.tx.after = append(s.tx.after, func() {
		if e.gone {
			return
		}
		maps.DeleteFunc(e.hiddenFrom, func(id uint64, _ bool) bool { return id == viewer || s.find(id) == nil })
		if hidden {
			if e.hiddenFrom == nil {
				e.hiddenFrom = map[uint64]bool{}
			}
			e.hiddenFrom[viewer] = true
		}
		s.slotView(e.slot).hiding, s.views.hiding = len(e.hiddenFrom) > 0, true
		s.slotView(e.slot).withdrawn = true
		s.note(e)
	})
}

func (e *entity) hiddenTo(viewer *entity) bool { return e.hiddenFrom[0] || e.hiddenFrom[viewer.id] }

// sees reports whether a player, who is within the view's radius, has e in view or is about to.
func (s *Scene) sees(viewer, e *entity) bool {
	seen := viewer.viewer.seen
	return !e.hiddenTo(viewer) && (len(seen) < s.cfg.MaxInView || slices.Contains(seen, e.slot))
}

// replicate sends each player this tick's view and frames.
func (s *Scene) replicate() {
	v := &s.views
	if len(s.slots) > 0 {
		s.slotView(0)
	}
	for _, e := range v.changed {
		if e.gone || len(s.players) == 0 {
			continue
		}
		if f := e.filed; f.space != nil {
			f.space.buckets[f.bucket].stirred = v.round
		}
		if e.watchers > 0 || e.player != nil {
			start := len(v.records)
			v.records = appendNews(v.records, e)
			sv, c := &v.bySlot[e.slot], &e.changes
			sv.news, sv.motionOnly = span{uint32(start), uint32(len(v.records))}, len(c.cells)+len(c.retracted[1]) == 0
		}
	}
	for _, e := range s.freed {
		v.bySlot[e.slot].withdrawn = true
	}
	s.sortPlayers()
	for i, e := range s.players {
		if i%warmAhead == 0 {
			v.warm(s.players[i:min(i+warmAhead, len(s.players))])
		}
		out := Output{Fresh: e.viewer.fresh}
		if out.View = s.look(e); e.player.paused {
			out = Output{}
		}
		e.player.flush(&s.gate, out)
	}

	for _, e := range v.changed {
		// A player who has left is handed on only later in the tick, so their cells are still ours.
		for _, c := range e.changes.cells {
			c.listed = false
		}
		e.changes = changes{cells: emptied(e.changes.cells)}
		sv := &v.bySlot[e.slot]
		sv.news, sv.withdrawn = span{}, false
	}
	for _, slot := range v.introduced {
		v.bySlot[slot].intro = span{}
	}
	for _, e := range s.freed {
		v.bySlot[e.slot] = slotView{}
	}
	for _, sp := range s.spaces {
		sp.doorNews = sp.doorNews[:0]
	}
	v.changed, v.introduced, v.records = emptied(v.changed), v.introduced[:0], v.records[:0]
	v.round, v.wasThin = v.round+1, v.thin
}

const warmAhead = 16

// warm reads what some players' views will need. In a loop this tight the cache
// misses overlap, where the views themselves would wait for each in turn.
func (v *views) warm(players []*entity) {
	const slotsPerLine = 16
	for _, e := range players {
		v.sink += uint32(len(e.player.out.ready)+len(e.changes.cells)) + e.slot
		for i := 0; i < len(e.viewer.seen); i += slotsPerLine {
			v.sink += e.viewer.seen[i]
		}
	}
}

// sortPlayers now and then puts neighbours side by side, so that one's view finds
// in the processor's cache what the last one's brought there.
func (s *Scene) sortPlayers() {
	const fewest, everyTicks = 256, 32
	if len(s.players) < fewest || s.tick%everyTicks != 0 {
		return
	}
	v := &s.views
	v.order = v.order[:0]
	for _, e := range s.players {
		v.order = append(v.order, uint64(e.filed.bucket)<<32|uint64(e.slot))
	}
	slices.Sort(v.order)
	for i, key := range v.order {
		s.players[i] = s.slots[uint32(key)]
		s.players[i].index = i
	}
}

// look returns a player's view frame, or nil if there is nothing new.
func (s *Scene) look(e *entity) []byte {
	v, fresh := &s.views, e.viewer.fresh
	out := binary.AppendUvarint(v.out[:0], s.tick)
	empty := len(out)
	if fresh {
		s.blind(e)
		e.viewer.fresh = false
		out = s.appendReset(out, e)
	} else {
		if e.space != nil {
			out = append(out, e.space.doorNews...)
		}
		if e.changes.listed {
			out = s.appendOwnNews(out, e)
		}
	}
	switch glanced := false; {
	case e.space == nil:
	case v.thin && !fresh && (s.tick+uint64(e.slot))%thinTicks != 0:
		if out, glanced = s.glance(out, e.viewer); !glanced {
			out = s.appendOthers(out, e)
		}
	case fresh || v.thin || v.wasThin || len(e.viewer.lags) > 0 || s.stirredNear(e.space, e.pos, s.cfg.ViewRadius):
		out = s.appendOthers(out, e)
	}
	if v.out = out; len(out) == empty {
		return nil
	}
	return out
}

// visible lists whom a player sees now.
func (s *Scene) visible(e *entity) []neighbour {
	near := s.within(e.space, e.pos, s.cfg.ViewRadius)
	self, last := 0, len(near)-1
	for near[self].slot != e.slot {
		self++
	}
	near[self] = near[last]
	near = near[:last]
	if s.views.hiding {
		near = slices.DeleteFunc(near, func(n neighbour) bool { return s.views.bySlot[n.slot].hiding && s.slots[n.slot].hiddenTo(e) })
	}
	return nearest(near, s.cfg.MaxInView)
}

func (s *Scene) appendOthers(out []byte, e *entity) []byte {
	v, seen, now := &s.views, e.viewer.seen, s.visible(e)
	if v.mark += 4; v.mark == 0 {
		for i := range v.bySlot {
			v.bySlot[i].mark = 0
		}
		v.mark = 4
	}
	// A slot's mark says that it was seen before, and lags behind, or is still seen.
	const lagging = 1
	before, still := v.mark, v.mark+2
	for _, slot := range seen {
		v.bySlot[slot].mark = before
	}
	for i, l := range e.viewer.lags {
		if l == lagBehind {
			v.bySlot[seen[i]].mark |= lagging
		}
	}
	kept := 0
	for _, other := range now {
		sv := &v.bySlot[other.slot]
		if sv.mark != before {
			if sv.mark != before|lagging {
				out = append(out, s.intro(other.slot)...)
				s.watch(other.slot, 1)
				continue
			}
			out = appendMotion(appendGait(out, s.slots[other.slot]), s.slots[other.slot])
		}
		sv.mark = still
		if kept++; sv.news.end != sv.news.start {
			out = append(out, v.records[sv.news.start:sv.news.end]...)
		}
	}
	if kept < len(seen) {
		for _, slot := range seen {
			if v.bySlot[slot].mark&^lagging == before {
				out = protocol.AppendLeave(out, slot)
				s.watch(slot, -1)
			}
		}
	}
	if e.viewer.lags = e.viewer.lags[:0]; v.thin {
		e.viewer.lags = s.appendLags(e.viewer.lags, now)
	}
	if kept < len(seen) || kept < len(now) || v.thin {
		seen = seen[:0]
		for _, other := range now {
			seen = append(seen, other.slot)
		}
		e.viewer.seen = seen
	}
	return out
}

func (s *Scene) watch(slot uint32, change int32) {
	if s.views.bySlot[slot].player {
		return
	}
	e := s.slots[slot]
	if e.watchers += change; e.mind != nil && !e.gone && (e.watchers == 0 || e.watchers == change) {
		s.mindWatched(e, e.watchers > 0)
	}
}

// blind empties a player's view.
func (s *Scene) blind(e *entity) {
	for _, slot := range e.viewer.seen {
		s.watch(slot, -1)
	}
	e.viewer.seen, e.viewer.lags = e.viewer.seen[:0], e.viewer.lags[:0]
}

// intro is the records that show an entity to someone who has not seen it.
func (s *Scene) intro(slot uint32) []byte {
	v := &s.views
	sv := &v.bySlot[slot]
	if sv.intro.end == 0 {
		e, start := s.slots[slot], len(v.records)
		if len(e.card) == 0 {
			enter := protocol.Enter{Entity: e.id, Kind: e.kind, Name: e.name, Type: e.typ}
			if e.player != nil {
				enter.Player, enter.Realm = e.player.Player, e.player.Realm
			}
			e.card = protocol.AppendEnter(e.card, e.slot, enter)
			e.cardCut = len(e.card)
			e.card = appendShown(e.card, e, abi.Public)
		}
		v.records = appendMotion(appendGait(append(v.records, e.card[:e.cardCut]...), e), e)
		v.records = append(v.records, e.card[e.cardCut:]...)
		sv.intro, v.introduced = span{uint32(start), uint32(len(v.records))}, append(v.introduced, e.slot)
	}
	return v.records[sv.intro.start:sv.intro.end]
}

func (s *Scene) appendReset(out []byte, e *entity) []byte {
	r := protocol.Reset{Scene: s.cfg.Name, TickRate: s.cfg.TickRate, TimeMS: s.nowMS}
	var doors []gridmaps.Cell
	if sp := e.space; sp != nil {
		r.Map, r.Width, r.Height = sp.Name, sp.grid.Width(), sp.grid.Height()
		doors = sp.doorCells()
	}
	out = appendShown(append(protocol.AppendReset(out, e.slot, r), s.intro(e.slot)...), e, abi.Owner)
	if e.changes.request {
		out = appendMotion(protocol.AppendRequest(out, e.slot, e.request), e)
	}
	for _, c := range doors {
		out = protocol.AppendCell(out, c.X, c.Y, e.space.doors[c])
	}
	return out
}

func (s *Scene) appendOwnNews(out []byte, e *entity) []byte {
	out = append(out, e.changes.retracted[0]...)
	if e.changes.request {
		out = protocol.AppendRequest(out, e.slot, e.request)
	}
	news := s.views.bySlot[e.slot].news
	return appendCells(append(out, s.views.records[news.start:news.end]...), e, abi.Owner)
}

func appendNews(out []byte, e *entity) []byte {
	if e.changes.gait {
		out = appendGait(out, e)
	}
	if e.changes.motion {
		out = appendMotion(out, e)
	}
	return appendCells(append(out, e.changes.retracted[1]...), e, abi.Public)
}

func appendGait(out []byte, e *entity) []byte {
	return protocol.AppendGait(out, e.slot, e.pace(), e.mode, e.keepsFacing, e.facing)
}

func appendMotion(out []byte, e *entity) []byte {
	switch e.gait {
	case standing:
		return protocol.AppendStand(out, e.slot, e.pos.X, e.pos.Y, e.facing)
	case steering:
		return protocol.AppendSteer(out, e.slot, e.pos.X, e.pos.Y, e.heading)
	}
	return protocol.AppendPath(out, e.slot, e.pos.X, e.pos.Y, e.path)
}

func appendCell(out []byte, e *entity, c *cell) []byte {
	name, key := c.names()
	return protocol.AppendAttr(out, e.slot, name, key, c.shown)
}

// appendCells appends the entity's changed cells of one audience.
func appendCells(out []byte, e *entity, audience abi.Audience) []byte {
	for _, c := range e.changes.cells {
		if c.audience == audience {
			out = appendCell(out, e, c)
		}
	}
	return out
}

// appendShown appends all the entity's cells of one audience.
func appendShown(out []byte, e *entity, audience abi.Audience) []byte {
	e.state.cells.Scan(func(_ string, c *cell) bool {
		if c.audience == audience && c.shown.Kind != abi.None {
			out = appendCell(out, e, c)
		}
		return true
	})
	return out
}
