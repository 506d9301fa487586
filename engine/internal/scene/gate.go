package scene

import (
	"strings"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// gate holds output back until what it tells of is saved. A tick that changes
// anything durable ends with one batch, and output is marked with the tick whose
// batch it waits for.
type gate struct {
	// committed is the last tick whose batch is safe. The store's goroutine moves
	// confirmed, and the scene follows at fixed points of a tick.
	committed uint64
	confirmed atomic.Uint64
	// down is the refusal of durable messages while the store is down, else nil.
	down *refusal

	// building gathers rows. Lazy ones alone may stay in it for up to a second; needed sends it off with this tick.
	building *batch
	needed   bool
	sent     []*batch // with the store, oldest first
	spare    []*batch
	urgent   []*entity
	lazy     []lazySave

	shows   []heldShow
	errands []heldErrand
	// closing holds the players who have left the server and still have output to get.
	closing []*Player
}

// A batch's memory is used again once the store has called done.
type batch struct {
	Batch
	tick   uint64
	values abi.Writer
	done   func()
}

type lazySave struct {
	entity *entity
	due    uint64
}

type heldShow struct {
	wait   uint64
	entity *entity
	cell   *cell
	value  abi.Value
}

type heldErrand struct {
	wait uint64
	Errand
}

// watchStore takes why the store is down, or "".
func (s *Scene) watchStore(down string) {
	g := &s.gate
	switch {
	case down != "" && g.down == nil:
		g.down = &refusal{code: protocol.RefusedStore, reason: "nothing can be saved right now: " + down}
	case down == "" && g.down != nil:
		g.down = nil
		s.events.retry = true
	}
	s.release()
}

// brief is why the store is down, in words that are fit for players: the error itself may name hosts and paths.
func brief(err error) string {
	switch text := strings.ToLower(err.Error()); {
	case strings.Contains(text, "disk is full") || strings.Contains(text, "no space left"):
		return "the server's disk is full"
	case strings.Contains(text, "locked"):
		return "the database is locked"
	}
	return "the database does not answer"
}

// batch is the one that this tick will end with.
func (s *Scene) batch() *batch {
	s.gate.needed = true
	return s.gate.gathering()
}

func (g *gate) gathering() *batch {
	if g.building != nil {
		return g.building
	}
	if n := len(g.spare); n > 0 {
		g.building, g.spare = g.spare[n-1], g.spare[:n-1]
	} else {
		b := &batch{}
		b.done = func() { g.confirmed.Store(b.tick) }
		g.building = b
	}
	return g.building
}

// barrier makes this tick end with a batch, even an empty one, and returns the tick to wait for.
func (s *Scene) barrier() uint64 {
	s.batch()
	return s.tick
}

// saveSoon lists an entity's changes for this tick's batch if urgent, else for a lazy one.
func (s *Scene) saveSoon(e *entity, urgent bool) {
	g := &s.gate
	switch {
	case urgent && e.urgent || !urgent && e.lazy || e.state.owner == "":
	case urgent:
		e.urgent = true
		g.urgent = append(g.urgent, e)
	default:
		e.lazy = true
		g.lazy = append(g.lazy, lazySave{e, s.tick + s.ticks(lazyDelay)})
	}
}

// save hands this tick's batch to the store.
func (s *Scene) save() {
	g := &s.gate
	second := s.ticks(time.Second)
	if g.down == nil {
		// Saves that fall due together are spread over half a second.
		n, most := 0, min(len(g.lazy), 64+2*max(len(g.lazy), len(s.players))/int(second))
		for ; n < most && g.lazy[n].due <= s.tick; n++ {
			e := g.lazy[n].entity
			if e.lazy = false; !e.gone && !e.urgent {
				s.writeRows(g.gathering(), e)
			}
		}
		g.lazy = dropFirst(g.lazy, n)
	}
	for _, e := range g.urgent {
		e.urgent = false
		s.writeRows(s.batch(), e)
	}
	g.urgent = emptied(g.urgent)
	if b := g.building; b != nil && (g.needed || s.tick%second == 0) {
		b.tick, g.building, g.needed, g.sent = s.tick, nil, false, append(g.sent, b)
		s.stats.Batches++
		s.cfg.Store.Commit(b.Batch, b.done)
	}
}

func (s *Scene) writeRows(b *batch, e *entity) {
	st := e.state
	for _, c := range st.dirty {
		c.dirty = false
		if c.value.Kind != abi.None && c.keeping != abi.Unsaved {
			start := b.values.Len()
			b.Rows = append(b.Rows, Row{st.owner, c.key, b.values.Value(c.value).Done()[start:]})
			c.stored = true
		} else if c.stored {
			b.Rows = append(b.Rows, Row{st.owner, c.key, nil})
			c.stored = false
		}
		s.prune(e, c)
	}
	st.dirty = emptied(st.dirty)
	if e.player != nil {
		if !e.gone {
			e.player.place.Spot = s.spotOf(e)
		}
		start := b.values.Len()
		e.player.place.write(&b.values, &s.fields)
		b.Rows = append(b.Rows, Row{st.owner, placeKey, b.values.Done()[start:]})
	}
}

// release follows the store's progress, and shows the values that it has made safe.
func (s *Scene) release() {
	g := &s.gate
	confirmed := g.confirmed.Load()
	if s.tape != nil {
		confirmed = s.tape.confirmed(confirmed)
	}
	if confirmed == g.committed {
		return
	}
	g.committed = confirmed
	n := 0
	for ; n < len(g.sent) && g.sent[n].tick <= confirmed; n++ {
		if b := g.sent[n]; len(g.spare) < 4 {
			b.Rows, b.Posts = emptied(b.Rows), nil
			b.values.Reset()
			g.spare = append(g.spare, b)
		}
	}
	g.sent = dropFirst(g.sent, n)
	kept := g.shows[:0]
	for _, h := range g.shows {
		switch {
		case h.entity.gone:
		case h.wait > confirmed:
			kept = append(kept, h)
		default:
			s.reveal(h.entity, h.cell, h.value)
		}
	}
	clear(g.shows[len(kept):])
	g.shows = kept
}

// show tells clients a cell's new value, once that is safe.
func (s *Scene) show(e *entity, c *cell) {
	switch {
	case c.stamp <= s.gate.committed:
		s.reveal(e, c, c.value)
	case c.audience != abi.Server || c.value.Kind == abi.None:
		s.gate.shows = append(s.gate.shows, heldShow{c.stamp, e, c, c.value})
	}
}

// reshow is show for a cell whose viewers are all about to get a fresh look at its entity.
func (s *Scene) reshow(e *entity, c *cell) {
	switch {
	case c.stamp > s.gate.committed:
		s.show(e, c)
	case c.audience != abi.Server:
		c.shown = c.value
	}
	if c.audience == abi.Server {
		c.shown = abi.Value{}
	}
}

func (s *Scene) reveal(e *entity, c *cell, v abi.Value) {
	if c.audience != abi.Server && c.shown != v {
		c.shown = v
		s.noteCell(e, c)
	}
	s.prune(e, c)
}

// passes says whether held output may go, given whether any before it in its queue
// was kept. Order holds, except that a store that is down holds up only what needs it.
func (g *gate) passes(wait uint64, blocked bool) bool {
	return wait <= g.committed && (!blocked || g.down != nil)
}

// deliver sends out what no longer waits, but for the output of the players who are here.
func (s *Scene) deliver() {
	g := &s.gate
	kept := g.errands[:0]
	for _, h := range g.errands {
		if !g.passes(h.wait, len(kept) > 0) {
			kept = append(kept, h)
			continue
		}
		if h.then != nil {
			h.then()
			continue
		}
		if p := h.Traveller; p != nil {
			p.flush(g, Output{})
			p.committed = g.committed
		}
		s.cfg.Realm.Carry(s, h.Errand)
	}
	clear(g.errands[len(kept):])
	g.errands = kept

	closing := g.closing[:0]
	for _, p := range g.closing {
		if p.flush(g, Output{}); len(p.out.held) > 0 && g.down == nil {
			closing = append(closing, p)
		} else {
			p.bidFarewell()
		}
	}
	clear(g.closing[len(closing):])
	g.closing = closing
}

// dropFirst removes a list's first n items and keeps its memory.
func dropFirst[T any](list []T, n int) []T {
	if n == 0 {
		return list
	}
	rest := copy(list, list[n:])
	clear(list[rest:])
	return list[:rest]
}
