package scene

import (
	"log/slog"
	"math"
	"slices"
	"strconv"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// setTimer sets a timer of the running module.
func (s *Scene) setTimer(owner entity.Slot, name string, value timer.Value) {
	t, key := &s.tx, timer.Key(s.tx.Module, "", name)
	old := s.attrs.Find(owner, saved.TimerName, key)
	if s.format1() {
		value.Fixed = value.Saved
	} else if old != nil && !old.Deleted() && old.Keeping == abi.Durable && !t.Migrating {
		s.keepTurn(owner, name, timer.Read(old.Value), &value)
	}
	s.writeTimer(owner, key, value)
}

// keepTurn sees to it that setting a saved timer again, as a module does whenever it starts, costs that timer no turn.
func (s *Scene) keepTurn(owner entity.Slot, name string, old timer.Value, next *timer.Value) {
	t := &s.tx
	overdue := old.DueMS <= s.nowMS-s.Period().Milliseconds() || t.Starting && old.DueMS <= s.nowMS
	switch sameRhythm := old.PeriodMS > 0 && next.PeriodMS == old.PeriodMS && next.DueMS == s.nowMS+next.PeriodMS; {
	case t.Starting && (sameRhythm || old.Cron != "" && old.Cron == next.Cron):
		next.DueMS = min(old.DueMS, next.DueMS)
	case overdue && next.DueMS > s.nowMS:
		old.PeriodMS, old.Cron, old.Saved = 0, "", true
		s.writeTimer(owner, timer.Key(t.Module, strconv.FormatInt(old.DueMS, 10), name), old)
	}
}

// writeTimer writes a timer's entry in the open transaction.
func (s *Scene) writeTimer(owner entity.Slot, key string, t timer.Value) *attr.Entry {
	// A time in the past would put a timer that keeps setting itself ahead of all others for good.
	t.DueMS = max(t.DueMS, s.nowMS)
	e, keeping := s.host.Write(owner, saved.TimerName, key, t.Encode(&s.fields)), abi.Unsaved
	if t.Saved {
		keeping = abi.Durable
	}
	s.attrs.Keep(e, keeping)
	return e
}

// fireTimers fires those that are due. One that is set meanwhile waits for the next tick, as many do when the tick is late.
func (s *Scene) fireTimers() {
	q := s.timers
	for n, newest := 1, q.Newest(); q.Due(s.nowMS, newest); n++ {
		if n%runsPerCheck == 0 && s.late() {
			return
		}
		t := q.Pop()
		was := t.Entry.Value
		why := s.withMigrations(func() *txn.Refusal {
			if t.Entry.Value != was {
				return nil // a migration has set it anew, or cancelled it
			}
			return s.fire(t.Owner, t.Entry)
		})
		if why != nil {
			q.Park(t, why.Code == protocol.RefusedFault)
		}
		s.settle()
	}
}

// fire runs a timer's handler. If the timer must wait, it says why.
func (s *Scene) fire(owner entity.Slot, e *attr.Entry) *txn.Refusal {
	_, key := e.Names()
	whose, tag, name := timer.SplitKey(key)
	value := timer.Read(e.Value)
	m := txn.Message{ID: abi.EventTimer, Subject: owner, Payload: new(abi.Writer).Text(name).Bytes(value.Payload).Done()}
	what := "timer " + name
	if tag == timer.ReplyTag {
		m, what = s.replyMessage(owner, value.Payload), "a service's reply"
	}
	b := s.modules.Handler(m.ID, whose, s.Mirror())
	if b == nil || s.behind(owner, b.Name()) != nil {
		return txn.TryLater
	}
	// One that comes round again before a retry would is better left to do so.
	mustRetry := !s.format1() && e.Keeping != abi.Unsaved && (value.PeriodMS <= 0 || value.PeriodMS > retryEvery.Milliseconds())
	s.useUp(owner, e, value, m.Subject)
	s.tx.Waiter, s.tx.Source.Reason = txn.Waiter{Entity: s.entities.Ref(owner), Key: e.Key}, what
	refused := s.transactWith(b, &m, waitIfDown)
	switch refused {
	case nil:
		s.attrs.SetFaults(owner, e, 0)
		return nil
	case txn.TryLater:
		return refused
	}
	// A module may decline its own timer by a veto, and its reply by any error.
	declined := refused.By == whose && (refused.Module == "" || tag == timer.ReplyTag)
	if refused.Code == protocol.RefusedUnavailable || refused.Code == protocol.RefusedStore || mustRetry && !declined {
		if !refused.Logged() {
			s.moduleLog(whose, slog.LevelWarn, what+" waits: "+refused.Reason)
		}
		return refused
	}
	// No rollback ends faults that a player set off, so a repeating timer that makes them is throttled as that player would be.
	if refused.Code == protocol.RefusedFault && s.tx.Cause != 0 {
		s.attrs.SetFaults(owner, e, min(e.Faults, math.MaxUint8-1)+1)
		value.DueMS = max(value.DueMS, s.nowMS+throttle(int(e.Faults)).Milliseconds()-value.PeriodMS)
	}
	s.useUp(owner, e, value, m.Subject)
	s.tx.Source.Reason = what + " was refused"
	s.end(applyIfDown)
	return nil
}

// useUp begins a transaction that deletes a timer, or sets it for its next turn.
func (s *Scene) useUp(owner entity.Slot, e *attr.Entry, t timer.Value, subject entity.Slot) {
	s.begin(subject, t.Cause)
	t.Cause = s.tx.Cause
	if !s.repeat(&t) {
		s.backUpRequest(owner, e, abi.Value{})
		s.attrs.Erase(owner, e)
		return
	}
	_, key := e.Names()
	s.writeTimer(owner, key, t)
}

// repeat moves a timer on to its next turn, and reports false if it has none.
func (s *Scene) repeat(t *timer.Value) bool {
	if t.Cron != "" {
		due, err := (*hosted)(s).NextTurn(t.Cron)
		t.DueMS = due
		return err == nil
	}
	t.DueMS += t.PeriodMS
	if t.DueMS <= s.nowMS {
		t.DueMS = s.nowMS + t.PeriodMS
	}
	return t.PeriodMS > 0
}

// followClock keeps timers and throttles going when the clock has been set back, for everyone or for one who arrives.
func (s *Scene) followClock(backMS int64, slots ...entity.Slot) {
	if s.format1() {
		return
	}
	s.begin(entity.Nobody, 0)
	for _, slot := range slots {
		for _, e := range slices.Collect(s.attrs.Each(slot, saved.TimerName)) {
			if value := timer.Read(e.Value); !e.Deleted() {
				value.DueMS -= value.EarlierBy(backMS, s.nowMS)
				name, key := e.Names()
				s.attrs.Write(slot, name, key, value.Encode(&s.fields))
			}
		}
		if r := s.residents.at(slot); r != nil {
			r.character.Strikes.setBack(backMS)
		}
	}
	s.end(applyIfDown)
}
