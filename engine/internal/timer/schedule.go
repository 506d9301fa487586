// Package timer owns a scene's timers: what their entries hold, the order in which they are due, and the calendar.
package timer

import (
	"cmp"
	"container/heap"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// ReplyTag marks a request to a service.
const ReplyTag = "reply"

// Key is a timer's key: its module's name, NUL, and its own name. A timer that the engine
// sets for a module has a tag, which follows the module's name after a $.
func Key(module, tag, name string) string {
	if tag != "" {
		module += "$" + tag
	}
	return module + "\x00" + name
}

// SplitKey undoes Key.
func SplitKey(key string) (module, tag, name string) {
	module, name, _ = strings.Cut(key, "\x00")
	module, tag, _ = strings.Cut(module, "$")
	return module, tag, name
}

// IsReply reports whether an entry is a request to a service.
func IsReply(e *attr.Entry) bool {
	name, key := e.Names()
	_, tag, _ := SplitKey(key)
	return name == saved.TimerName && tag == ReplyTag
}

// A Value is what a timer's entry holds.
type Value struct {
	DueMS, PeriodMS int64
	Cause           uint64
	Payload         []byte
	// A Fixed one is due at a time of day, and any other after a duration.
	Saved, Fixed bool
	// Cron, unless empty, is the crontab line by which it repeats.
	Cron string
}

// Read reads an entry's value. A timer is fixed if it is saved, unless the byte after that says the opposite.
func Read(v abi.Value) Value {
	r := abi.Fields([]byte(v.Data))
	t := Value{DueMS: r.I64(), PeriodMS: r.I64(), Cause: r.U64(), Payload: r.Bytes(), Saved: r.Bool()}
	t.Fixed = t.Saved != r.Bool()
	t.Cron = r.Text()
	return t
}

// Encode makes an entry's value, with w as scratch.
func (t Value) Encode(w *abi.Writer) abi.Value {
	w.Reset()
	w.I64(t.DueMS).I64(t.PeriodMS).U64(t.Cause).Bytes(t.Payload).Bool(t.Saved)
	if t.Cron != "" {
		w.Bool(t.Fixed != t.Saved).Text(t.Cron)
	} else if t.Fixed != t.Saved {
		w.Bool(true)
	}
	return abi.BytesValue(w.Done())
}

// EarlierBy is how much earlier a timer is due once the clock has been set back to nowMS.
func (t Value) EarlierBy(backMS, nowMS int64) int64 {
	switch running := t.PeriodMS > 0 && t.DueMS <= nowMS+backMS+t.PeriodMS; {
	case !t.Fixed:
		return backMS
	case running:
		return backMS - backMS%t.PeriodMS // it keeps its time of day
	}
	return 0
}

// DueOf reads no more of a timer than its due time.
func DueOf(v abi.Value) int64 {
	r := abi.Fields([]byte(v.Data[:min(8, len(v.Data))]))
	return r.I64()
}

// An Item is an entry's place in the schedule.
type Item struct {
	DueMS int64
	order uint64 // breaks ties
	index int    // in the heap, or -1 while it fires or is parked
	Owner entity.Slot
	Entry *attr.Entry
}

// A Schedule holds one scene's timers in the order in which they are due.
type Schedule struct {
	heap    timerHeap
	order   uint64
	byEntry map[*attr.Entry]*Item
	// parked holds those that are due and wait: for their module, for one that it calls, or for the store.
	// It holds true for one that has made a module fault.
	parked map[*Item]bool
}

// NewSchedule makes one without timers.
func NewSchedule() *Schedule {
	return &Schedule{byEntry: map[*attr.Entry]*Item{}, parked: map[*Item]bool{}}
}

// Schedule makes the schedule agree with a timer's entry.
func (q *Schedule) Schedule(owner entity.Slot, e *attr.Entry) {
	q.Cancel(e)
	if !e.Deleted() {
		q.order++
		heap.Push(&q.heap, q.add(owner, e, q.order))
	}
}

func (q *Schedule) add(owner entity.Slot, e *attr.Entry, order uint64) *Item {
	q.byEntry[e] = &Item{DueMS: DueOf(e.Value), order: order, index: -1, Owner: owner, Entry: e}
	return q.byEntry[e]
}

// Cancel takes an entry off the schedule.
func (q *Schedule) Cancel(e *attr.Entry) {
	t := q.byEntry[e]
	if t != nil && t.index >= 0 {
		heap.Remove(&q.heap, t.index)
	}
	delete(q.byEntry, e)
	delete(q.parked, t)
}

// Newest is the serial number of the timer that was set last.
func (q *Schedule) Newest() uint64 { return q.order }

// Due reports that the first timer is due, and was set no later than when Newest returned order.
func (q *Schedule) Due(nowMS int64, order uint64) bool {
	return len(q.heap) > 0 && q.heap[0].DueMS <= nowMS && q.heap[0].order <= order
}

// Ready reports that an entry's timer is due, and is not parked.
func (q *Schedule) Ready(e *attr.Entry, nowMS int64) bool {
	t := q.byEntry[e]
	return t != nil && t.index >= 0 && t.DueMS <= nowMS
}

// Pop takes the first timer out to fire. It must then be scheduled again, cancelled or parked.
func (q *Schedule) Pop() *Item { return heap.Pop(&q.heap).(*Item) }

// Park sets a timer that could not fire aside until Unpark.
func (q *Schedule) Park(t *Item, faulted bool) { q.parked[t] = faulted }

// Parked counts those that wait.
func (q *Schedule) Parked() int { return len(q.parked) }

// Unpark lets those that wait try again, and if asked, also those that have made a module fault.
func (q *Schedule) Unpark(faulty bool) {
	for t, faulted := range q.parked {
		if faulty || !faulted {
			heap.Push(&q.heap, t)
			delete(q.parked, t)
		}
	}
}

// Resume is Unpark for one entry's timer, if that is parked.
func (q *Schedule) Resume(e *attr.Entry) {
	if t := q.byEntry[e]; t != nil && t.index < 0 {
		heap.Push(&q.heap, t)
		delete(q.parked, t)
	}
}

// Listed is a timer's place in the schedule, in a snapshot.
type Listed struct {
	Owner           entity.Slot
	Key             string
	Order           uint64
	Parked, Faulted bool
}

// Snapshot lists the timers.
func (q *Schedule) Snapshot() (list []Listed) {
	for e, t := range q.byEntry {
		list = append(list, Listed{t.Owner, e.Key, t.order, t.index < 0, q.parked[t]})
	}
	slices.SortFunc(list, func(a, b Listed) int { return cmp.Compare(a.Order, b.Order) })
	return list
}

// Restore fills a new schedule.
func (q *Schedule) Restore(list []Listed, order uint64, attrs *attr.Table) {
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

type timerHeap []*Item

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	return h[i].DueMS < h[j].DueMS || h[i].DueMS == h[j].DueMS && h[i].order < h[j].order
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(t any) {
	t.(*Item).index = len(*h)
	*h = append(*h, t.(*Item))
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	t.index = -1
	return t
}
