package scene

import (
	"fmt"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A refusal is why a transaction had no effect.
type refusal struct {
	code   protocol.Refusal
	reason string
	// module is set when the refusal is a failure that its author should hear of.
	module string
}

// tryLater is the refusal of a transaction that should run again, unchanged, when a
// faulted copy has been replaced or the store is back.
var tryLater = &refusal{code: protocol.RefusedUnavailable, reason: "the server is recovering; try again"}

// tx is the transaction under way. Writes go straight to the scene, with notes
// that undo them; sends are gathered and go out on commit.
type tx struct {
	serial uint64
	// subject is the entity that the transaction is about, and cause the player
	// whose action led to it, at any distance. Either may be missing.
	subject *entity
	cause   uint64
	// client is set when the subject's own client asked for it.
	client bool
	// migrating is set in a migration, which may touch state that is behind and sends nothing.
	migrating bool
	module    *binding // the one running
	err       *refusal

	// durable is set once it has changed something durable.
	durable bool
	// wait is the tick whose commit its output must wait for.
	wait uint64

	cells   []cellNote
	bodies  []bodyNote
	undo    []func()
	after   []func()
	calls   []message
	sends   []send
	errands []Errand
	posts   []Post
	// arena holds the payloads of calls and sends.
	arena []byte

	records, bytes, logs, work int
	time                       time.Duration // in modules
	charged                    time.Duration // the part of it that they answer for
}

type cellNote struct {
	entity  *entity
	cell    *cell
	value   abi.Value
	keeping abi.Keeping
}

type bodyNote struct {
	entity *entity
	body   body
}

func (s *Scene) open(subject *entity, cause uint64) *tx {
	t := &s.tx
	if cause == 0 {
		cause = subject.playerID()
	}
	t.serial++
	t.subject, t.cause, t.client, t.migrating, t.module, t.err = subject, cause, false, false, nil, nil
	t.durable, t.wait = false, 0
	t.records, t.bytes, t.logs, t.work, t.time, t.charged = 0, 0, 0, 0, 0, 0
	return t
}

// refuse dooms the transaction. The first refusal stands.
func (t *tx) refuse(r *refusal) {
	if t.err == nil {
		t.err = r
	}
}

// fail dooms the transaction for something that the running module got wrong.
func (t *tx) fail(format string, args ...any) {
	r := &refusal{code: protocol.RefusedByModule, reason: fmt.Sprintf(format, args...)}
	if t.module != nil {
		r.module = t.module.name()
	}
	t.refuse(r)
}

func (t *tx) keep(b []byte) []byte {
	t.arena = append(t.arena, b...)
	return t.arena[len(t.arena)-len(b):]
}

// read returns a cell's value, and makes the transaction wait for whatever that value waits for.
func (s *Scene) read(e *entity, key string) abi.Value {
	c, ok := e.state.cells.Get(key)
	if !ok {
		return abi.Value{}
	}
	s.tx.wait = max(s.tx.wait, c.stamp)
	return c.value
}

// write changes a cell. key may be borrowed. It returns nil if there was nothing to delete.
func (s *Scene) write(e *entity, key string, v abi.Value) *cell {
	t := &s.tx
	c, ok := e.state.cells.Get(key)
	if !ok {
		if v.Kind == abi.None {
			return nil
		}
		c = &cell{key: strings.Clone(key)}
		s.declare(c)
		e.state.cells.Set(c.key, c)
	}
	t.wait = max(t.wait, c.stamp)
	if c.value == v {
		return c
	}
	t.cells = append(t.cells, cellNote{e, c, c.value, c.keeping})
	before := e.state.bytes
	e.state.assign(c, v)
	limit, what := maxEntityBytes, "an entity's attributes and timers"
	if e == s.root {
		limit, what = maxStoreBytes, "the scene's store and timers"
	}
	if e.state.bytes > limit && e.state.bytes > before {
		t.fail("%s would pass %d MiB", what, limit>>20)
	}
	return c
}

// touch notes an entity's body before the transaction first changes it.
func (s *Scene) touch(e *entity) {
	if t := &s.tx; e.touched != t.serial {
		e.touched = t.serial
		t.bodies = append(t.bodies, bodyNote{e, e.body})
	}
}

// How a transaction ends that needs the store while the store is down.
type urgency uint8

const (
	refuseIfDown urgency = iota // a client's message
	waitIfDown                  // an event that can run later
	applyIfDown                 // an event that cannot, such as a player's leaving
)

// end commits the transaction, or undoes it and says why.
func (s *Scene) end(u urgency) *refusal {
	t := &s.tx
	for _, n := range t.cells {
		if n.entity.state.owner != "" && (n.cell.keeping == abi.Durable || n.keeping == abi.Durable && n.value.Kind != abi.None) {
			t.durable = true
		}
	}
	t.durable = t.durable || len(t.posts) > 0
	if t.err == nil && s.gate.down != nil && (t.durable || t.wait > s.gate.committed) {
		switch u {
		case refuseIfDown:
			t.err = s.gate.down
		case waitIfDown:
			t.err = tryLater
		}
	}
	if t.err == nil {
		s.commit()
	} else {
		s.rollback()
	}
	t.cells, t.bodies, t.undo, t.after = emptied(t.cells), emptied(t.bodies), emptied(t.undo), emptied(t.after)
	t.calls, t.sends, t.errands, t.posts = emptied(t.calls), emptied(t.sends), emptied(t.errands), emptied(t.posts)
	t.arena = t.arena[:0]
	return t.err
}

func (s *Scene) rollback() {
	t := &s.tx
	for i := len(t.cells) - 1; i >= 0; i-- {
		n := t.cells[i]
		n.entity.state.assign(n.cell, n.value)
		n.cell.keeping = n.keeping
	}
	for _, n := range t.cells {
		s.prune(n.entity, n.cell)
	}
	for i := len(t.undo) - 1; i >= 0; i-- {
		t.undo[i]()
	}
	for _, n := range t.bodies {
		n.entity.body = n.body
		if n.entity.gone {
			s.drop(n.entity)
		} else {
			s.file(n.entity)
		}
	}
	if t.err.module != "" {
		s.moduleLog(t.err.module, 4, "a handler failed: "+t.err.reason)
	}
}

func (s *Scene) commit() {
	t := &s.tx
	if t.durable {
		t.wait = s.barrier()
	}
	for _, n := range t.cells {
		s.commitCell(n.entity, n.cell)
	}
	for i := range t.bodies {
		s.commitBody(t.bodies[i].entity, &t.bodies[i].body)
	}
	for _, f := range t.after {
		f()
	}
	if t.migrating {
		return
	}
	if len(t.posts) > 0 {
		b := s.batch()
		b.Posts = append(b.Posts, t.posts...)
	}
	for i := range t.sends {
		s.emit(&t.sends[i], t.wait)
	}
	for _, e := range t.errands {
		s.gate.errands = append(s.gate.errands, heldErrand{t.wait, e})
	}
	if s.tape != nil {
		s.tapeErrands()
	}
}

func (s *Scene) commitCell(e *entity, c *cell) {
	if e.gone {
		return
	}
	c.stamp = s.tx.wait
	if e.state.owner != "" && (c.keeping != abi.Unsaved || c.stored) {
		if !c.dirty {
			c.dirty = true
			e.state.dirty = append(e.state.dirty, c)
		}
		s.saveSoon(e, s.tx.durable)
	}
	if strings.HasPrefix(c.key, timerName) {
		s.schedule(e, c)
	}
	s.mindChanged(e, c)
	s.show(e, c)
}
