package scene

import (
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// An Event is something that has happened already, so each subscriber hears of it in a transaction of its own.
type Event struct {
	ID     uint16
	Entity entity.Ref
	// Payload belongs to the event, or never changes.
	Payload []byte
	// Module, if set, is the only one that gets it.
	Module string
	Cause  uint64
	Depth  int
	// Notice is set for a message from another scene that had to wait, which is one transaction.
	Notice *request.Notice
	// Waits is its number as a txn.Waiter, once it has had to wait for an answer.
	Waits uint64 `cbor:",omitempty"`
}

type events struct {
	queue []Event
	// postponed holds the ends of long cascades, for the next tick.
	postponed []Event
	// waiting holds what met a faulted copy or a store that is down. retry is set when that may have changed.
	waiting []Event
	retry   bool
	// depth is that of the event being handled.
	depth int
}

// raise queues an event, to run when the current transaction is over.
func (s *Scene) raise(ev Event) {
	if ev.Module == "" && len(s.modules.Subscribers(ev.ID)) == 0 {
		return
	}
	ev.Depth = s.events.depth + 1
	if ev.Depth > maxCascade {
		s.postpone(ev)
	} else {
		s.events.queue = append(s.events.queue, ev)
	}
}

// postpone leaves an event to the next tick. A player who is leaving has none, so their cascade ends here.
func (s *Scene) postpone(ev Event) {
	if s.cannotWait(&ev) {
		s.drop(1, "events of a player who is leaving")
	} else {
		s.keepEvent(&s.events.postponed, ev)
	}
}

// cannotWait reports an event about a player who is about to go.
func (s *Scene) cannotWait(ev *Event) bool {
	r := s.residents.at(ev.Entity.Slot)
	return r != nil && r.leaving != nil && r.leaving.Begun && s.entities.Holds(ev.Entity)
}

func (s *Scene) keepEvent(list *[]Event, ev Event) {
	if len(*list) >= maxWaitingEvents {
		s.drop(1, "events")
	} else {
		*list = append(*list, ev)
	}
}

// settle runs all that the last transaction has caused.
func (s *Scene) settle() {
	if len(s.events.queue) > 0 {
		s.runEvents()
	}
	if len(s.residents.departing) > 0 {
		s.departAll()
	}
}

func (s *Scene) runEvents() {
	q, enough := &s.events, false
	for i := 0; i < len(q.queue); i++ {
		ev := q.queue[i]
		enough = enough || i > maxWaitingEvents || i > 0 && i%runsPerCheck == 0 && s.late()
		if enough && (ev.Depth > 1 || !s.cannotWait(&ev)) {
			s.postpone(ev)
			continue
		}
		q.depth = ev.Depth
		s.runEvent(&ev)
	}
	q.queue, q.depth = txn.Emptied(q.queue), 0
}

func (s *Scene) runEvent(ev *Event) {
	u := waitIfDown
	if s.cannotWait(ev) {
		u = applyIfDown
	}
	if ev.Notice != nil {
		if s.entities.Holds(ev.Entity) && s.runNotice(ev, u) == txn.TryLater {
			s.putOff(*ev)
		}
		return
	}
	m := txn.Message{ID: ev.ID, Subject: ev.Entity.Slot, Payload: ev.Payload}
	for _, sub := range s.modules.Subscribers(ev.ID) {
		if !s.entities.Holds(ev.Entity) || !s.hears(sub, ev) {
			continue
		}
		refused := s.withMigrations(func() *txn.Refusal {
			s.beginEvent(ev, ev.Cause, u)
			s.tx.Starting = ev.ID == abi.EventStart || ev.ID == abi.EventConnect || ev.ID == abi.EventSceneEnter
			return s.transactWith(sub.Binding, &m, u)
		})
		if refused == txn.TryLater && ev.ID != abi.EventTick {
			again := *ev
			again.Module = sub.Name()
			s.putOff(again)
		}
	}
}

// beginEvent begins a transaction for an event, which may wait for an answer if it can wait at all.
func (s *Scene) beginEvent(ev *Event, cause uint64, u urgency) *txn.Tx {
	t := s.begin(ev.Entity.Slot, cause)
	if u != applyIfDown && ev.ID != abi.EventTick {
		t.Waiter = s.inquiries.numbered(ev.Waits)
	}
	return t
}

// putOff keeps an event whose transaction has just had to wait.
func (s *Scene) putOff(ev Event) {
	if s.tx.Asked {
		ev.Waits = s.tx.Waiter.Number
	}
	s.keepEvent(&s.events.waiting, ev)
}

// transactWith is transact for one subscriber alone.
func (s *Scene) transactWith(b *module.Binding, m *txn.Message, u urgency) *txn.Refusal {
	s.invoke(b, abi.OpEvent, m, 0)
	refused := s.end(u)
	s.count(s.modules.Routes[m.ID], m, s.tx.Time, refused)
	return refused
}

// hears reports whether a subscriber is to get an event.
func (s *Scene) hears(sub module.Subscriber, ev *Event) bool {
	if ev.Module != "" && ev.Module != sub.Name() || s.Mirror() && !sub.OnMirror || sub.Quarantined {
		return false
	}
	switch ev.ID {
	case abi.EventZoneEnter, abi.EventZoneLeave, abi.EventArrive: // a throttled player can cause these at will
		return s.throttled(ev.Entity.Slot, sub.Binding) == 0
	}
	return true
}

// resume runs what earlier ticks left over.
func (s *Scene) resume() {
	s.rerun(&s.events.postponed)
	if len(s.inquiries.byWaiter) > 0 && s.tick%s.ticks(time.Second) == 0 {
		s.expireInquiries()
	}
	if s.tick%s.ticks(retryFaultyEvery) == 0 && !s.format1() {
		s.forgiveFaults()
	}
	if s.tick%s.ticks(retryEvery) == 0 {
		s.timers.Unpark(false)
		s.posts.retry()
	}
}

// forgiveFaults gives the timers and posts that have made a module fault another try.
func (s *Scene) forgiveFaults() {
	s.timers.Unpark(true)
	clear(s.posts.poisoned)
}

// retry runs what has waited, if its module or the store may be back.
func (s *Scene) retry() {
	if s.events.retry {
		s.events.retry = false
		s.timers.Unpark(false)
		s.posts.retry()
		s.rerun(&s.events.waiting)
	}
}

func (s *Scene) rerun(list *[]Event) {
	s.events.requeue(list, func(*Event) bool { return true })
	s.settle()
}

// requeue moves some events from a list to the queue.
func (q *events) requeue(list *[]Event, chosen func(*Event) bool) {
	*list = slices.DeleteFunc(*list, func(ev Event) bool {
		if !chosen(&ev) {
			return false
		}
		ev.Depth = 1
		q.queue = append(q.queue, ev)
		return true
	})
}

// hurry queues the events that wait for a player who is leaving.
func (q *events) hurry(player entity.Ref) {
	about := func(ev *Event) bool { return ev.Entity == player }
	q.requeue(&q.waiting, about)
	q.requeue(&q.postponed, about)
}
