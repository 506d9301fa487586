package scene

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A refusal is why a transaction had no effect.
type refusal struct {
	code   protocol.Refusal
	reason string
	// module is set when the refusal is a failure. Its reason is then for that module's author, and not for players.
	module string
	// by is the module whose handler has returned it, as an error or a veto.
	by string
	// logged is set for one that is no failure and belongs in the log all the same.
	logged bool
}

// tryLater is the refusal of a transaction that should run again, unchanged, when a
// faulted copy has been replaced or the store is back.
var tryLater = &refusal{code: protocol.RefusedUnavailable, reason: "the server is recovering; try again"}

func (r *refusal) isLogged() bool { return r.module != "" || r.logged }

func refusalf(code protocol.Refusal, format string, args ...any) *refusal {
	return &refusal{code: code, reason: fmt.Sprintf(format, args...)}
}

// tx is the transaction under way. Writes go straight to the parts, which can
// undo them; sends are gathered and go out on commit.
type tx struct {
	txHead
	undo, after []func()
	calls       []message
	sends       []send
	requests    []Request
	posts       []saved.Post
	// rows go into the batch beside those of the attributes, and pending holds the timers of requests to services.
	rows    []saved.Row
	pending []attr.Write
	// effects describes the requests, for a journal.
	effects []Effect
	// arena holds the payloads of calls and sends.
	arena []byte
}

// txHead is what each transaction starts afresh.
type txHead struct {
	// subject is the entity that the transaction is about, and cause the player
	// whose action led to it, at any distance. Either may be missing.
	subject entity.Slot
	cause   uint64
	// message is the ID that modules were last called with.
	message uint16
	// starting is set in the events in which a module sets up a scene or a player.
	starting bool
	// client is set when the subject's own client asked for it.
	client bool
	// migrating is set in a migration, which may touch state that is behind and sends nothing.
	migrating bool
	// durable is set if it must be saved before it is shown. Changing something durable sets it at its end.
	durable bool
	// removes is set once it has removed an entity, which is then Gone but still has its slot.
	removes bool
	module  *binding // the one running
	err     *refusal

	records, bytes, logs, work int
	time                       time.Duration // in modules
	charged                    time.Duration // the part of it that they answer for
}

func (s *Scene) begin(subject entity.Slot, cause uint64) *tx {
	s.tx.txHead = txHead{subject: subject, cause: cmp.Or(cause, s.residents.playerID(subject))}
	s.attrs.Begin()
	return &s.tx
}

// refuse dooms the transaction. The first refusal stands.
func (t *tx) refuse(r *refusal) {
	if t.err == nil {
		t.err = r
	}
}

// fail dooms the transaction for something that the running module got wrong.
func (t *tx) fail(format string, args ...any) {
	r := refusalf(protocol.RefusedByModule, format, args...)
	if t.module != nil {
		r.module = t.module.name()
	}
	t.refuse(r)
}

// overloaded dooms the transaction for a queue that is full.
func (t *tx) overloaded(reason string) {
	t.refuse(&refusal{code: protocol.RefusedUnavailable, reason: reason, logged: true})
}

func (t *tx) keep(b []byte) []byte {
	t.arena = append(t.arena, b...)
	return t.arena[len(t.arena)-len(b):]
}

// write is attr.Table.Write within the limit on an entity's size.
func (s *Scene) write(slot entity.Slot, name, key string, v abi.Value) *attr.Entry {
	before := s.attrs.Bytes(slot)
	e := s.attrs.Write(slot, name, key, v)
	limit, what := maxEntityBytes, "an entity's attributes and timers"
	if slot == entity.Scene {
		limit, what = maxStoreBytes, "the scene's store and timers"
	}
	if s.attrs.Bytes(slot) > max(limit, before) {
		s.tx.fail("%s would pass %d MiB", what, limit>>20)
	}
	return e
}

// erase deletes an entry in the open transaction.
func (s *Scene) erase(slot entity.Slot, e *attr.Entry) {
	name, key := e.Names()
	s.attrs.Write(slot, name, key, abi.Value{})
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
	t.durable = t.durable || len(t.posts)+len(t.rows) > 0 || s.attrs.Durable()
	if t.durable {
		s.keepRequests()
	}
	if s.down != nil && (t.durable || s.attrs.Wait() > s.gate.Committed()) {
		switch u {
		case refuseIfDown:
			t.refuse(s.down)
		case waitIfDown:
			t.refuse(tryLater)
		}
	}
	if t.err == nil {
		s.commit()
	} else {
		s.rollback()
	}
	t.undo, t.after, t.calls, t.sends = emptied(t.undo), emptied(t.after), emptied(t.calls), emptied(t.sends)
	t.requests, t.posts, t.effects, t.arena = emptied(t.requests), emptied(t.posts), emptied(t.effects), t.arena[:0]
	t.rows, t.pending = emptied(t.rows), emptied(t.pending)
	return t.err
}

func (s *Scene) rollback() {
	t := &s.tx
	s.attrs.Rollback()
	for _, undo := range slices.Backward(t.undo) {
		undo()
	}
	s.space.Rollback()
	if t.err.isLogged() {
		s.logFailure()
	}
}

// logFailure says which message has failed, for whom and where.
func (s *Scene) logFailure() {
	t := &s.tx
	about, module := []any{"message", t.message}, t.err.module
	if r := s.residents.at(t.subject); r != nil && r.player != nil {
		about = append(about, "player", r.id, "name", r.player.Name)
	} else if t.subject >= entity.First {
		about = append(about, "entity", s.entities.ID(t.subject))
	}
	if at := s.spotOf(t.subject); at.Map != "" {
		about = append(about, "at", fmt.Sprintf("%s %.1f,%.1f", at.Map, at.X, at.Y))
	}
	if module == "" && t.module != nil {
		module = t.module.name()
	}
	s.moduleLog(module, slog.LevelWarn, "a handler failed: "+t.err.reason, about...)
}

func (s *Scene) commit() {
	t := &s.tx
	s.attrs.Commit(t.durable)
	for _, w := range s.attrs.Writes() {
		if t.removes && s.space.Body(w.Slot).Gone {
			continue
		}
		if w.Entry.Is(saved.TimerName) {
			s.timers.schedule(w.Slot, w.Entry)
		}
		s.minds.Changed(w.Slot, w.Entry.Key)
	}
	s.space.Commit(t.cause)
	for _, f := range t.after {
		f()
	}
	if t.migrating {
		return
	}
	s.gate.Append(saved.Batch{Rows: t.rows, Posts: t.posts})
	for i := range t.sends {
		s.emit(&t.sends[i], s.attrs.Wait())
	}
	for _, r := range t.requests {
		s.hold(s.attrs.Wait(), r)
	}
	if s.journal != nil {
		s.journalRequests()
	}
}
