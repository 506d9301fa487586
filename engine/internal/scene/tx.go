package scene

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
)

func (s *Scene) begin(subject entity.Slot, cause uint64) *txn.Tx {
	player := s.residents.playerID(subject)
	s.tx.Head = txn.Head{Subject: subject, Player: player, Cause: cmp.Or(cause, player)}
	s.attrs.Begin()
	s.migrations.met = s.migrations.met[:0]
	return &s.tx
}

// How a transaction ends that needs the store while the store is down.
type urgency uint8

const (
	refuseIfDown urgency = iota // a client's message
	waitIfDown                  // an event that can run later
	applyIfDown                 // an event that cannot, such as a player's leaving
)

// end commits the transaction, or undoes it and says why.
func (s *Scene) end(u urgency) *txn.Refusal {
	t := &s.tx
	t.Durable = t.Durable || len(t.Posts)+len(t.Rows)+len(t.Events) > 0 || s.attrs.Durable()
	if t.Durable && t.Latest {
		t.Fail("a latest-wins message can change nothing durable; declare the attribute Unsaved or Lazy, or use Handle")
	}
	if t.Durable {
		s.keepRequests()
	}
	if s.down != nil && (t.Durable || s.attrs.Wait() > s.gate.Committed()) {
		switch u {
		case refuseIfDown:
			t.Refuse(s.down)
		case waitIfDown:
			t.Refuse(txn.TryLater)
		}
	}
	if t.Err == nil {
		s.commit()
	} else {
		s.rollback()
	}
	// A fault after a question outranks the wait.
	t.Asked = t.Asked && t.Err == txn.TryLater
	if !t.Asked {
		s.inquiries.forget(t.Waiter)
	}
	t.Clear()
	return t.Err
}

func (s *Scene) rollback() {
	t := &s.tx
	s.attrs.Rollback()
	for _, undo := range slices.Backward(t.Undo) {
		undo()
	}
	s.space.Rollback()
	if t.Err.Logged() {
		s.logFailure()
	}
}

// logFailure says which message has failed, for whom and where.
func (s *Scene) logFailure() {
	t := &s.tx
	about := []any{"message", t.Message}
	if r := s.residents.at(t.Subject); r != nil && r.player != nil {
		about = append(about, "player", r.id, "name", r.player.Name)
	} else if t.Subject >= entity.First {
		about = append(about, "entity", s.entities.ID(t.Subject))
	}
	if at := s.spotOf(t.Subject); at.Map != "" {
		about = append(about, "at", fmt.Sprintf("%s %.1f,%.1f", at.Map, at.X, at.Y))
	}
	s.moduleLog(cmp.Or(t.Err.Module, t.Module), slog.LevelWarn, "a handler failed: "+t.Err.Reason, about...)
}

func (s *Scene) commit() {
	t := &s.tx
	s.attrs.Commit(t.Durable)
	if t.Durable && s.cfg.Ledger && !t.Unlisted {
		s.enter()
	}
	for _, w := range s.attrs.Writes() {
		if t.Removes && s.space.Body(w.Slot).Gone {
			continue
		}
		if w.Entry.Is(saved.TimerName) {
			s.timers.Schedule(w.Slot, w.Entry)
			s.inquiries.forget(txn.Waiter{Entity: s.entities.Ref(w.Slot), Key: w.Entry.Key})
		}
		s.report(w)
		s.minds.Changed(w.Slot, w.Entry.Key)
	}
	s.space.Commit(t.Cause)
	for _, f := range t.After {
		f()
	}
	if t.Migrating {
		return
	}
	s.gate.Append(t.Batch)
	for i := range t.Sends {
		s.emit(&t.Sends[i], s.attrs.Wait())
	}
	for _, r := range t.Requests {
		s.hold(s.attrs.Wait(), r)
	}
	if s.journal != nil {
		s.journalRequests()
	}
}
