package saved

import (
	"slices"
	"sync/atomic"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// lazySeconds, with half a second of spreading and a second of gathering, stays under the promised 5.
const lazySeconds = 3

// A Gate holds one scene's output back until what it tells of is saved. A tick or a step that changes
// anything durable ends with one batch, and output is marked with the number of the batch that it waits for.
type Gate struct {
	// OnSafe, unless nil, is called on the store's goroutine when a batch that output may wait for is safe.
	OnSafe func()

	store    Store
	entities *entity.Table
	tickRate uint64
	tick     uint64
	// early counts the batches of steps. A batch's number is that plus its tick.
	early uint64
	// committed is the last batch that is safe. The store's goroutine moves
	// confirmed, and the scene follows at fixed points of a tick.
	committed uint64
	confirmed atomic.Uint64
	down      bool

	// building gathers rows. Lazy ones alone may stay in it for up to a second; needed sends it off with this tick.
	building *batch
	needed   bool
	sent     []*batch // with the store, oldest first
	spare    []*batch
	place    abi.Writer

	marks  []mark // by slot
	urgent []entity.Slot
	lazy   []LazySave
}

type mark struct{ kept, urgent, lazy bool }

// A batch's memory is used again once the store has called done.
type batch struct {
	Batch
	number uint64
	needed bool
	values abi.Writer
	done   func()
}

// A LazySave is an entity whose changes are saved at a tick.
type LazySave struct {
	Entity entity.Ref
	Due    uint64
}

// NewGate makes the gate of a scene that has so many ticks a second.
func NewGate(store Store, entities *entity.Table, tickRate int) *Gate {
	return &Gate{store: store, entities: entities, tickRate: uint64(tickRate)}
}

// Add says whether a new entity is saved at all.
func (g *Gate) Add(slot entity.Slot, kept bool) {
	g.marks = entity.Extend(g.marks, slot)
	g.marks[slot] = mark{kept: kept}
}

// Begin starts a tick, in which the store may be down.
func (g *Gate) Begin(tick uint64, down bool) { g.tick, g.down = tick, down }

// Down reports that the store is down in this tick.
func (g *Gate) Down() bool { return g.down }

// Committed is the number of the last batch that is known to be safe.
func (g *Gate) Committed() uint64 { return g.committed }

// Confirmed is how far the store has got by now.
func (g *Gate) Confirmed() uint64 { return g.confirmed.Load() }

// Follow takes what Confirmed has said, and reports whether that is news.
func (g *Gate) Follow(confirmed uint64) bool {
	if confirmed == g.committed {
		return false
	}
	g.committed = confirmed
	n := 0
	for ; n < len(g.sent) && g.sent[n].number <= confirmed; n++ {
		if b := g.sent[n]; len(g.spare) < 4 {
			b.Batch = Batch{Rows: slices.Delete(b.Rows, 0, len(b.Rows)), Ledger: b.Ledger[:0]}
			b.values.Reset()
			g.spare = append(g.spare, b)
		}
	}
	g.sent = slices.Delete(g.sent, 0, n)
	return true
}

// Passes says whether held output may go, given whether any before it in its queue
// was kept. Order holds, except that a store that is down holds up only what needs it.
func (g *Gate) Passes(wait uint64, blocked bool) bool {
	return wait <= g.committed && (!blocked || g.down)
}

// Barrier makes this tick or step end with a batch, even an empty one, and returns its number.
func (g *Gate) Barrier() uint64 {
	g.batch()
	g.needed = true
	return g.tick + g.early
}

// Rebase translates a batch to wait for from another scene, which had committed up to a batch of its own.
// What was not yet safe there now waits for this tick's batch, which the store puts after that scene's.
func (g *Gate) Rebase(wait, committed uint64) uint64 {
	if wait > committed {
		return g.Barrier()
	}
	return 0
}

func (g *Gate) batch() *batch {
	switch n := len(g.spare); {
	case g.building != nil:
	case n > 0:
		g.building, g.spare = g.spare[n-1], g.spare[:n-1]
	default:
		b := &batch{}
		b.done = func() {
			awaited := b.needed // the scene may use b again once it is confirmed
			g.confirmed.Store(b.number)
			if awaited && g.OnSafe != nil {
				g.OnSafe()
			}
		}
		g.building = b
	}
	return g.building
}

// Put adds a row to the batch that is being built. A value of kind None deletes it.
func (g *Gate) Put(owner OwnerID, key string, v abi.Value) {
	b, row := g.batch(), Row{Owner: owner, Key: key}
	if v.Kind != abi.None {
		start := b.values.Len()
		row.Value = b.values.Value(v).Done()[start:]
	}
	b.Rows = append(b.Rows, row)
}

// PutPlace adds the row of a player's place.
func (g *Gate) PutPlace(owner OwnerID, p *Place) {
	b := g.batch()
	start := b.values.Len()
	g.place.Reset()
	p.write(&g.place)
	b.Rows = append(b.Rows, Row{owner, PlaceKey, b.values.U8(uint8(abi.Bytes)).Bytes(g.place.Done()).Done()[start:]})
}

// Append adds rows and posts, with their transfers, to this tick's batch.
func (g *Gate) Append(more Batch) {
	if len(more.Rows)+len(more.Posts) > 0 {
		b := g.batch()
		b.Rows, b.Posts, g.needed = append(b.Rows, more.Rows...), append(b.Posts, more.Posts...), true
		b.Transfers = append(b.Transfers, more.Transfers...)
	}
}

// Enter adds a durable transaction's entries in the ledger to this tick's batch.
func (g *Gate) Enter(transaction []byte) {
	b := g.batch()
	b.Ledger = append(b.Ledger, transaction...)
}

// SaveSoon lists an entity's changes for this tick's batch if urgent, else for a lazy one.
func (g *Gate) SaveSoon(slot entity.Slot, urgent bool) {
	switch m := &g.marks[slot]; {
	case !m.kept:
	case urgent && !m.urgent:
		m.urgent = true
		g.urgent = append(g.urgent, slot)
	case !urgent && !m.lazy:
		m.lazy = true
		g.lazy = append(g.lazy, LazySave{g.entities.Ref(slot), g.tick + lazySeconds*g.tickRate})
	}
}

// Save has write Put the rows of each entity that is due, and reports whether it has handed a batch to the store.
func (g *Gate) Save(write func(entity.Slot)) bool {
	if !g.down {
		g.saveLazy(write)
	}
	return g.send(write, g.tick%g.tickRate == 0)
}

// SaveEarly is Save for a step, which leaves what is lazy to the tick.
func (g *Gate) SaveEarly(write func(entity.Slot)) bool {
	sent := g.send(write, false)
	if sent {
		g.early++
	}
	return sent
}

func (g *Gate) send(write func(entity.Slot), evenIfLazy bool) bool {
	for _, slot := range g.urgent {
		g.marks[slot].urgent = false
		g.Barrier()
		write(slot)
	}
	g.urgent = g.urgent[:0]
	b := g.building
	if b == nil || !g.needed && !evenIfLazy {
		return false
	}
	b.number, b.needed = g.tick+g.early, g.needed
	g.building, g.needed = nil, false
	g.sent = append(g.sent, b)
	g.store.Commit(b.Batch, b.done)
	return true
}

// saveLazy spreads the saves that fall due together over half a second.
func (g *Gate) saveLazy(write func(entity.Slot)) {
	most := min(len(g.lazy), 64+2*max(len(g.lazy), len(g.entities.Players()))/int(g.tickRate))
	n := 0
	for ; n < most && g.lazy[n].Due <= g.tick; n++ {
		ref := g.lazy[n].Entity
		if !g.entities.Holds(ref) {
			continue
		}
		g.marks[ref.Slot].lazy = false
		if !g.marks[ref.Slot].urgent {
			write(ref.Slot)
		}
	}
	g.lazy = slices.Delete(g.lazy, 0, n)
}

// A Snapshot is a gate between two ticks, without the batches that are on their way.
type Snapshot struct {
	Committed, Early uint64
	Lazy             []LazySave
}

// Snapshot copies the gate.
func (g *Gate) Snapshot() Snapshot { return Snapshot{g.committed, g.early, slices.Clone(g.lazy)} }

// Restore fills a new gate, to which the entities have been added.
func (g *Gate) Restore(s Snapshot) {
	g.committed, g.early, g.lazy = s.Committed, s.Early, slices.Clone(s.Lazy)
	g.confirmed.Store(s.Committed)
	for _, l := range g.lazy {
		if g.entities.Holds(l.Entity) {
			g.marks[l.Entity.Slot].lazy = true
		}
	}
}
