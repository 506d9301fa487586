package scene

import (
	"container/heap"
	"fmt"
	"log/slog"
	"math"
	"strings"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A timer is the schedule's entry for a cell "$timer NUL module NUL name", whose
// value holds: due time i64, period i64, cause u64, payload bytes, saved bool.
type timer struct {
	dueMS int64
	order uint64 // breaks ties
	index int    // in the heap, or -1 while parked
	owner *entity
	cell  *cell
}

type timers struct {
	heap  timerHeap
	order uint64
	// parked holds those that are due and wait for their module, for one that it calls, or for the store.
	parked map[*timer]bool
}

type timerHeap []*timer

func (h timerHeap) Len() int { return len(h) }
func (h timerHeap) Less(i, j int) bool {
	return h[i].dueMS < h[j].dueMS || h[i].dueMS == h[j].dueMS && h[i].order < h[j].order
}
func (h timerHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i]; h[i].index, h[j].index = i, j }
func (h *timerHeap) Push(t any)   { t.(*timer).index = len(*h); *h = append(*h, t.(*timer)) }
func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h, t.index = nil, (*h)[:last], -1
	return t
}

func (s *Scene) timerKey(module, name string) string {
	s.cellKey(timerName, module)
	s.key = append(append(s.key, 0), name...)
	return borrow(s.key)
}

// setTimer writes a timer's cell in the open transaction.
func (s *Scene) setTimer(owner *entity, key string, dueMS, periodMS int64, saved bool, payload []byte) {
	s.fields.Reset()
	// A time in the past would put a timer that keeps setting itself ahead of all others for good.
	s.fields.I64(max(dueMS, s.nowMS)).I64(periodMS).U64(s.tx.cause).Bytes(payload).Bool(saved)
	c := s.write(owner, key, abi.BytesValue(s.fields.Done()))
	if c.keeping = abi.Unsaved; saved {
		c.keeping = abi.Durable
	}
}

// schedule makes the heap agree with a timer's cell.
func (s *Scene) schedule(owner *entity, c *cell) {
	s.unschedule(c)
	if c.value.Kind == abi.None {
		return
	}
	q := &s.timers
	q.order++
	fields := abi.Fields([]byte(c.value.Data[:min(8, len(c.value.Data))]))
	c.timer = &timer{dueMS: fields.I64(), order: q.order, owner: owner, cell: c}
	heap.Push(&q.heap, c.timer)
}

func (s *Scene) unschedule(c *cell) {
	if t := c.timer; t != nil {
		if c.timer = nil; t.index >= 0 {
			heap.Remove(&s.timers.heap, t.index)
		}
		delete(s.timers.parked, t)
	}
}

func (s *Scene) cancelTimers(e *entity) {
	e.state.each(timerName, func(c *cell) bool { s.unschedule(c); return true })
}

func (q *timers) park(t *timer) {
	if q.parked == nil {
		q.parked = map[*timer]bool{}
	}
	q.parked[t] = true
}

func (s *Scene) unparkTimers() {
	for t := range s.timers.parked {
		heap.Push(&s.timers.heap, t)
	}
	clear(s.timers.parked)
}

// fireTimers fires those that are due. One that is set meanwhile waits for the next tick, as many do when the tick is late.
func (s *Scene) fireTimers() {
	q := &s.timers
	if s.tick%s.ticks(retryEvery) == 0 {
		s.unparkTimers()
	}
	for n, newest := 1, q.order; len(q.heap) > 0 && q.heap[0].dueMS <= s.nowMS && q.heap[0].order <= newest; n++ {
		if n%runsPerCheck == 0 && s.late() {
			return
		}
		t := heap.Pop(&q.heap).(*timer)
		if !s.fire(t.owner, t.cell) {
			q.park(t)
		}
		s.settle()
	}
}

// fire runs a timer's handler, and reports false if the timer must wait.
func (s *Scene) fire(owner *entity, c *cell) bool {
	_, rest := c.names()
	module, name, _ := strings.Cut(rest, "\x00")
	r := s.modules.routes[abi.EventTimer]
	var b *binding
	if r != nil {
		for _, sub := range r.subscribers {
			if sub.name() == module && !sub.Quarantined && (sub.OnMirror || !s.Mirror()) {
				b = sub.binding
			}
		}
	}
	if b == nil || owner.behind[module] != nil {
		return false
	}
	fields := abi.Fields([]byte(c.value.Data))
	dueMS, periodMS, cause, payload := fields.I64(), fields.I64(), fields.U64(), fields.Bytes()
	useUp := func() *tx {
		t := s.open(owner, cause)
		if periodMS <= 0 {
			s.write(owner, c.key, abi.Value{})
		} else if dueMS+periodMS > s.nowMS {
			s.setTimer(owner, c.key, dueMS+periodMS, periodMS, c.keeping == abi.Durable, payload)
		} else {
			s.setTimer(owner, c.key, s.nowMS+periodMS, periodMS, c.keeping == abi.Durable, payload)
		}
		return t
	}
	var w abi.Writer
	m := message{id: abi.EventTimer, subject: owner, payload: w.Text(name).Bytes(payload).Done()}
	t := useUp()
	s.invoke(b, abi.OpEvent, &m, 0)
	refused := s.end(waitIfDown)
	s.count(r, &m, t, refused)
	switch {
	case refused == nil:
		c.faults = 0
	case refused.code == protocol.RefusedUnavailable || refused.code == protocol.RefusedStore:
		if refused != tryLater {
			s.moduleLog(module, slog.LevelWarn, fmt.Sprintf("timer %s waits: %s", name, refused.reason))
		}
		return false
	default:
		// A handler that failed has had its turn. No rollback ends faults that a player
		// set off, so a repeating timer that makes them is throttled as that player would be.
		if refused.code == protocol.RefusedFault && t.cause != 0 {
			c.faults = min(c.faults, math.MaxUint8-1) + 1
			dueMS = max(dueMS, s.nowMS+throttle(int(c.faults)).Milliseconds()-periodMS)
		}
		useUp()
		s.end(applyIfDown)
	}
	return true
}
