package scene

import (
	"log/slog"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A timer's key is its module's name, NUL, and its own name. The engine's timers for a module put $ and a tag after its name.
const replyTag = "reply"

// timerKey is the key of one of the running module's timers.
func (t *tx) timerKey(name []byte) string { return t.module.name() + "\x00" + string(name) }

func taggedKey(module, tag, name string) string { return module + "$" + tag + "\x00" + name }

func splitTimerKey(key string) (module, tag, name string) {
	module, name, _ = strings.Cut(key, "\x00")
	module, tag, _ = strings.Cut(module, "$")
	return module, tag, name
}

// setTimer obeys an OpSetTimer.
func (s *Scene) setTimer(r *abi.Reader) {
	t, owner, name := &s.tx, s.owner(r.U64()), r.Bytes()
	timer := timerValue{dueMS: r.I64(), periodMS: min(r.I64(), math.MaxInt64/4), saved: r.Bool(), payload: r.Bytes(), cause: t.cause}
	clock := abi.Clock(r.U8())
	timer.fixed = clock == abi.TimeOfDay || clock != abi.Duration && timer.saved
	fits := t.fits("a timer's name", len(name), attr.MaxNameBytes) && t.fits("a timer's payload", len(timer.payload), attr.MaxValueBytes)
	if owner == entity.Nobody || !fits {
		return
	}
	key := t.timerKey(name)
	if old := s.attrs.Find(owner, saved.TimerName, key); old != nil && !old.Deleted() && old.Keeping == abi.Durable && !t.migrating {
		s.keepTurn(owner, string(name), readTimer(old.Value), &timer)
	}
	s.writeTimer(owner, key, timer)
}

// keepTurn sees to it that setting a saved timer again, as a module does whenever it starts, costs that timer no turn.
func (s *Scene) keepTurn(owner entity.Slot, name string, old timerValue, next *timerValue) {
	t := &s.tx
	overdue := old.dueMS <= s.nowMS-s.Period().Milliseconds() || t.starting && old.dueMS <= s.nowMS
	switch sameRhythm := old.periodMS > 0 && next.periodMS == old.periodMS && next.dueMS == s.nowMS+next.periodMS; {
	case t.starting && sameRhythm:
		next.dueMS = min(old.dueMS, next.dueMS)
	case overdue && next.dueMS > s.nowMS:
		old.periodMS, old.saved = 0, true
		s.writeTimer(owner, taggedKey(t.module.name(), strconv.FormatInt(old.dueMS, 10), name), old)
	}
}

// writeTimer writes a timer's entry in the open transaction.
func (s *Scene) writeTimer(owner entity.Slot, key string, t timerValue) *attr.Entry {
	// A time in the past would put a timer that keeps setting itself ahead of all others for good.
	t.dueMS = max(t.dueMS, s.nowMS)
	e, keeping := s.write(owner, saved.TimerName, key, t.value(&s.fields)), abi.Unsaved
	if t.saved {
		keeping = abi.Durable
	}
	s.attrs.Keep(e, keeping)
	return e
}

// fireTimers fires those that are due. One that is set meanwhile waits for the next tick, as many do when the tick is late.
func (s *Scene) fireTimers() {
	q := &s.timers
	for n, newest := 1, q.order; q.due(s.nowMS, newest); n++ {
		if n%runsPerCheck == 0 && s.late() {
			return
		}
		t := q.pop()
		if why := s.fire(t.owner, t.entry); why != nil {
			q.parked[t] = why.code == protocol.RefusedFault
		}
		s.settle()
	}
}

// handler finds a module that takes an engine event here, or nil.
func (s *Scene) handler(event uint16, module string) *binding {
	for _, sub := range s.subscribers(event) {
		if sub.name() == module && !sub.Quarantined && (sub.OnMirror || !s.Mirror()) {
			return sub.binding
		}
	}
	return nil
}

// fire runs a timer's handler. If the timer must wait, it says why.
func (s *Scene) fire(owner entity.Slot, e *attr.Entry) *refusal {
	_, key := e.Names()
	module, tag, name := splitTimerKey(key)
	timer := readTimer(e.Value)
	m := message{id: abi.EventTimer, subject: owner, payload: new(abi.Writer).Text(name).Bytes(timer.payload).Done()}
	what := "timer " + name
	if tag == replyTag {
		m, what = s.replyMessage(owner, timer.payload), "a service's reply"
	}
	b := s.handler(m.id, module)
	if b == nil || s.behind(owner, b) != nil {
		return tryLater
	}
	// One that comes round again before a retry would is better left to do so.
	precious := e.Keeping != abi.Unsaved && (timer.periodMS <= 0 || timer.periodMS > retryEvery.Milliseconds())
	s.useUp(owner, e, timer, m.subject)
	refused := s.transactWith(b, &m, waitIfDown)
	switch refused {
	case nil:
		s.attrs.SetFaults(e, 0)
		return nil
	case tryLater:
		return refused
	}
	// A module may decline its own timer by a veto, and its reply by any error.
	declined := refused.by == module && (refused.module == "" || tag == replyTag)
	if refused.code == protocol.RefusedUnavailable || refused.code == protocol.RefusedStore || precious && !declined {
		if !refused.isLogged() {
			s.moduleLog(module, slog.LevelWarn, what+" waits: "+refused.reason)
		}
		return refused
	}
	// No rollback ends faults that a player set off, so a repeating timer that makes them is throttled as that player would be.
	if refused.code == protocol.RefusedFault && s.tx.cause != 0 {
		s.attrs.SetFaults(e, min(e.Faults, math.MaxUint8-1)+1)
		timer.dueMS = max(timer.dueMS, s.nowMS+throttle(int(e.Faults)).Milliseconds()-timer.periodMS)
	}
	s.useUp(owner, e, timer, m.subject)
	s.end(applyIfDown)
	return nil
}

// useUp begins a transaction that deletes a timer, or sets it for its next turn.
func (s *Scene) useUp(owner entity.Slot, e *attr.Entry, t timerValue, subject entity.Slot) {
	t.cause = s.begin(subject, t.cause).cause
	if t.periodMS <= 0 {
		s.backUpRequest(owner, e, abi.Value{})
		s.erase(owner, e)
		return
	}
	t.dueMS += t.periodMS
	if t.dueMS <= s.nowMS {
		t.dueMS = s.nowMS + t.periodMS
	}
	_, key := e.Names()
	s.writeTimer(owner, key, t)
}

// followClock keeps timers and throttles going when the clock has been set back, for everyone or for one who arrives.
func (s *Scene) followClock(backMS int64, slots ...entity.Slot) {
	s.begin(entity.Nobody, 0)
	for _, slot := range slots {
		for _, e := range slices.Collect(s.attrs.Each(slot, saved.TimerName)) {
			if timer := readTimer(e.Value); !e.Deleted() {
				timer.dueMS -= timer.earlierBy(backMS, s.nowMS)
				name, key := e.Names()
				s.attrs.Write(slot, name, key, timer.value(&s.fields))
			}
		}
		if r := s.residents.at(slot); r != nil {
			r.character.Strikes.setBack(backMS)
		}
	}
	s.end(applyIfDown)
}
