package scene

import (
	"fmt"
	"log/slog"
	"math"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// timerKey is the key of one of the running module's timers.
func (t *tx) timerKey(name []byte) string { return t.module.name() + "\x00" + string(name) }

// setTimer writes a timer's entry in the open transaction.
func (s *Scene) setTimer(owner entity.Slot, key string, t timerValue) {
	// A time in the past would put a timer that keeps setting itself ahead of all others for good.
	t.dueMS, t.cause = max(t.dueMS, s.nowMS), s.tx.cause
	keeping := abi.Unsaved
	if t.saved {
		keeping = abi.Durable
	}
	s.attrs.Keep(s.write(owner, saved.TimerName, key, t.write(&s.fields)), keeping)
}

// fireTimers fires those that are due. One that is set meanwhile waits for the next tick, as many do when the tick is late.
func (s *Scene) fireTimers() {
	q := &s.timers
	if s.tick%s.ticks(retryEvery) == 0 {
		q.unpark()
	}
	for n, newest := 1, q.order; q.due(s.nowMS, newest); n++ {
		if n%runsPerCheck == 0 && s.late() {
			return
		}
		t := q.pop()
		if !s.fire(t.owner, t.entry) {
			q.parked[t] = true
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

// fire runs a timer's handler, and reports false if the timer must wait.
func (s *Scene) fire(owner entity.Slot, e *attr.Entry) bool {
	_, key := e.Names()
	module, name, _ := strings.Cut(key, "\x00")
	b := s.handler(abi.EventTimer, module)
	if b == nil || s.behind(owner, b) != nil {
		return false
	}
	timer := readTimer(e.Value)
	var w abi.Writer
	m := message{id: abi.EventTimer, subject: owner, payload: w.Text(name).Bytes(timer.payload).Done()}
	s.useUp(owner, e, timer)
	switch refused := s.transactWith(b, &m, waitIfDown); {
	case refused == nil:
		s.attrs.SetFaults(e, 0)
	case refused == tryLater:
		return false
	case refused.code == protocol.RefusedUnavailable || refused.code == protocol.RefusedStore:
		s.moduleLog(module, slog.LevelWarn, fmt.Sprintf("timer %s waits: %s", name, refused.reason))
		return false
	default:
		// A handler that failed has had its turn. No rollback ends faults that a player
		// set off, so a repeating timer that makes them is throttled as that player would be.
		if refused.code == protocol.RefusedFault && s.tx.cause != 0 {
			s.attrs.SetFaults(e, min(e.Faults, math.MaxUint8-1)+1)
			timer.dueMS = max(timer.dueMS, s.nowMS+throttle(int(e.Faults)).Milliseconds()-timer.periodMS)
		}
		s.useUp(owner, e, timer)
		s.end(applyIfDown)
	}
	return true
}

// useUp begins a transaction that deletes a timer, or sets it for its next turn.
func (s *Scene) useUp(owner entity.Slot, e *attr.Entry, t timerValue) {
	s.begin(owner, t.cause)
	if t.periodMS <= 0 {
		s.erase(owner, e)
		return
	}
	t.dueMS += t.periodMS
	if t.dueMS <= s.nowMS {
		t.dueMS = s.nowMS + t.periodMS
	}
	_, key := e.Names()
	t.saved = e.Keeping == abi.Durable
	s.setTimer(owner, key, t)
}
