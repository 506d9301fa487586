package scene

import (
	"cmp"
	"container/heap"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A timerValue is what a timer's entry holds.
type timerValue struct {
	dueMS, periodMS int64
	cause           uint64
	payload         []byte
	// A fixed one is due at a time of day, and any other after a duration.
	saved, fixed bool
}

// In an entry, a timer is fixed if it is saved, unless a last byte says the opposite.

func readTimer(v abi.Value) timerValue {
	r := abi.Fields([]byte(v.Data))
	t := timerValue{dueMS: r.I64(), periodMS: r.I64(), cause: r.U64(), payload: r.Bytes(), saved: r.Bool()}
	t.fixed = t.saved != r.Bool()
	return t
}

func (t timerValue) value(w *abi.Writer) abi.Value {
	w.Reset()
	w.I64(t.dueMS).I64(t.periodMS).U64(t.cause).Bytes(t.payload).Bool(t.saved)
	if t.fixed != t.saved {
		w.Bool(true)
	}
	return abi.BytesValue(w.Done())
}

// earlierBy is how much earlier a timer is due once the clock has been set back to nowMS.
func (t timerValue) earlierBy(backMS, nowMS int64) int64 {
	switch running := t.periodMS > 0 && t.dueMS <= nowMS+backMS+t.periodMS; {
	case !t.fixed:
		return backMS
	case running:
		return backMS - backMS%t.periodMS // it keeps its time of day
	}
	return 0
}

// dueOf reads no more of a timer than its due time.
func dueOf(v abi.Value) int64 {
	r := abi.Fields([]byte(v.Data[:min(8, len(v.Data))]))
	return r.I64()
}

// A timer is an entry's place in the schedule.
type timer struct {
	dueMS int64
	order uint64 // breaks ties
	index int    // in the heap, or -1 while it fires or is parked
	owner entity.Slot
	entry *attr.Entry
}

// timers is the schedule of a scene's timers.
type timers struct {
	heap    timerHeap
	order   uint64
	byEntry map[*attr.Entry]*timer
	// parked holds those that are due and wait: for their module, for one that it calls, or for the store.
	// It holds true for one that has made a module fault.
	parked map[*timer]bool
}

// schedule makes the schedule agree with a timer's entry.
func (q *timers) schedule(owner entity.Slot, e *attr.Entry) {
	q.cancel(e)
	if !e.Deleted() {
		q.order++
		heap.Push(&q.heap, q.add(owner, e, q.order))
	}
}

func (q *timers) add(owner entity.Slot, e *attr.Entry, order uint64) *timer {
	q.byEntry[e] = &timer{dueMS: dueOf(e.Value), order: order, index: -1, owner: owner, entry: e}
	return q.byEntry[e]
}

func (q *timers) cancel(e *attr.Entry) {
	t := q.byEntry[e]
	if t != nil && t.index >= 0 {
		heap.Remove(&q.heap, t.index)
	}
	delete(q.byEntry, e)
	delete(q.parked, t)
}

// due reports that the first timer is due, and was set no later than the one of an order.
func (q *timers) due(nowMS int64, order uint64) bool {
	return len(q.heap) > 0 && q.heap[0].dueMS <= nowMS && q.heap[0].order <= order
}

func (q *timers) pop() *timer { return heap.Pop(&q.heap).(*timer) }

// unpark lets those that wait try again, and if asked, also those that have made a module fault.
func (q *timers) unpark(faulty bool) {
	for t, faulted := range q.parked {
		if faulty || !faulted {
			heap.Push(&q.heap, t)
			delete(q.parked, t)
		}
	}
}

func (q *timers) snapshot() (list []Timer) {
	for e, t := range q.byEntry {
		list = append(list, Timer{t.owner, e.Key, t.order, t.index < 0, q.parked[t]})
	}
	slices.SortFunc(list, func(a, b Timer) int { return cmp.Compare(a.Order, b.Order) })
	return list
}

func (q *timers) restore(list []Timer, order uint64, attrs *attr.Table) {
	q.order = order
	for _, listed := range list {
		name, key, _ := strings.Cut(listed.Key, "\x00")
		if t := q.add(listed.Owner, attrs.Find(listed.Owner, name, key), listed.Order); listed.Parked {
			q.parked[t] = listed.Faulted
		} else {
			heap.Push(&q.heap, t)
		}
	}
}

type timerHeap []*timer

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	return h[i].dueMS < h[j].dueMS || h[i].dueMS == h[j].dueMS && h[i].order < h[j].order
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(t any) {
	t.(*timer).index = len(*h)
	*h = append(*h, t.(*timer))
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	t.index = -1
	return t
}
