package scene

import (
	"strings"
	"unsafe"

	"github.com/tidwall/btree"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The engine keeps its own state in attributes whose names start with $, so that
// one mechanism undoes, holds back, saves and carries all of it.
const (
	storeName  = "$kv"
	timerName  = "$timer"
	schemaName = "$schema"
	placeKey   = "$place\x00"
)

// A cell is one value: a plain attribute, or one key of a map attribute. A deleted
// cell stays until its deletion is saved, because reading its absence must wait too.
type cell struct {
	key   string // the attribute's name, NUL, the map's key
	value abi.Value
	// shown is what clients have been told. It trails value while a commit is under way.
	shown abi.Value
	// stamp is the tick whose commit the value depends on.
	stamp    uint64
	timer    *timer
	audience abi.Audience
	keeping  abi.Keeping
	faults   uint8 // of a timer's handler, in a row
	dirty    bool  // it differs from its row
	stored   bool  // it has a row
	listed   bool  // it is among its entity's changes for this tick's view
}

func (c *cell) names() (name, key string) {
	name, key, _ = strings.Cut(c.key, "\x00")
	return name, key
}

func (c *cell) size() int {
	if c.value.Kind == abi.None || strings.HasPrefix(c.key, postPrefix) {
		return 0
	}
	return cellBytes + len(c.key) + len(c.value.Data)
}

// state is all the cells of one entity. A player's travels from scene to scene.
type state struct {
	owner OwnerID // empty if it is never saved
	cells btree.Map[string, *cell]
	bytes int
	dirty []*cell
	// sum is the hash of all values, which is kept up while summed is set.
	sum    uint64
	summed bool
}

func loadState(owner OwnerID, rows []Row) *state {
	st := &state{owner: owner}
	for _, row := range rows {
		if row.Key != placeKey {
			st.load(row)
		}
	}
	return st
}

func (st *state) load(row Row) {
	r := abi.Fields(row.Value)
	c := &cell{key: row.Key, value: r.Value(), stored: st.owner != ""}
	old, _ := st.cells.Set(c.key, c)
	if st.bytes += c.size(); st.summed {
		st.sum += c.hash() - old.hash()
	}
}

// assign changes a cell's value and keeps the count of bytes and the sum.
func (st *state) assign(c *cell, v abi.Value) {
	if st.bytes -= c.size(); st.summed {
		st.sum -= c.hash()
	}
	c.value = v
	if st.bytes += c.size(); st.summed {
		st.sum += c.hash()
	}
}

func (st *state) value(key string) abi.Value {
	if c, ok := st.cells.Get(key); ok {
		return c.value
	}
	return abi.Value{}
}

// each visits the cells whose keys start with prefix, deleted ones too, until visit returns false.
func (st *state) each(prefix string, visit func(*cell) bool) {
	st.cells.Ascend(prefix, func(key string, c *cell) bool { return strings.HasPrefix(key, prefix) && visit(c) })
}

// rows is a snapshot of up to limit values, saved or not.
func (st *state) rows(limit int) []Row {
	var rows []Row
	st.each("", func(c *cell) bool {
		if c.value.Kind != abi.None {
			var w abi.Writer
			rows = append(rows, Row{st.owner, c.key, w.Value(c.value).Done()})
		}
		return len(rows) < limit
	})
	return rows
}

// borrow views bytes as a string without copying. The string must not outlive them.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// cellKey joins the parts of a key in scratch memory, which the next call overwrites.
func (s *Scene) cellKey(name, key string) string {
	s.key = append(append(append(s.key[:0], name...), 0), key...)
	return borrow(s.key)
}

// declare gives a cell the audience and keeping that the modules have declared for it.
// The engine's own cells keep theirs.
func (s *Scene) declare(c *cell) {
	if name, _ := c.names(); !strings.HasPrefix(name, "$") {
		d := s.modules.declared[name]
		c.audience, c.keeping = d.Audience, d.Keeping
	}
}

// prune forgets a deleted cell once nothing depends on it.
func (s *Scene) prune(e *entity, c *cell) {
	if c.value.Kind != abi.None || c.shown.Kind != abi.None || c.dirty || c.stamp > s.gate.committed {
		return
	}
	if current, _ := e.state.cells.Get(c.key); current == c {
		e.state.cells.Delete(c.key)
	}
}

// adopt takes in state that was loaded, or that comes from a scene which had
// committed up to the given tick of its own. What was not yet committed there
// now waits for this tick's batch, which the store puts after that scene's.
func (s *Scene) adopt(e *entity, committed uint64) {
	var deleted []*cell
	e.state.each("", func(c *cell) bool {
		s.declare(c)
		c.listed = false
		if c.stamp > committed {
			c.stamp = s.barrier()
		} else {
			c.stamp = 0
		}
		s.reshow(e, c)
		switch {
		case c.value.Kind == abi.None:
			deleted = append(deleted, c)
		case strings.HasPrefix(c.key, timerName):
			s.schedule(e, c)
		case strings.HasPrefix(c.key, postPrefix):
			s.expectPosts(e)
		}
		return true
	})
	for _, c := range deleted {
		s.prune(e, c)
	}
}
