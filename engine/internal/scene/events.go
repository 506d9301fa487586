package scene

import "github.com/hotbay-engine/hotbay/sdk/abi"

// An event is something that has happened already, so each subscriber hears of
// it in a transaction of its own.
type event struct {
	id     uint16
	entity *entity // nil for none
	// payload belongs to the event, or never changes.
	payload []byte
	// module, if set, is the only one that gets it.
	module string
	cause  uint64
	depth  int
	// notice is set for a message from another scene that had to wait, which is one transaction.
	notice *Notice
}

type events struct {
	queue []event
	// postponed holds the ends of long cascades, for the next tick.
	postponed []event
	// waiting holds what met a faulted copy or a store that is down. retry is set when that may have changed.
	waiting []event
	retry   bool
	// depth is that of the event being handled.
	depth int
}

// raise queues an event, to run when the current transaction is over.
func (s *Scene) raise(ev event) {
	if !s.subscribed(ev.id) && ev.module == "" {
		return
	}
	q := &s.events
	if ev.depth = q.depth + 1; ev.depth > maxCascade {
		s.postpone(ev)
	} else {
		q.queue = append(q.queue, ev)
	}
}

// postpone leaves an event to the next tick. A player who is leaving has none, so their cascade ends here.
func (s *Scene) postpone(ev event) {
	if ev.leaving() {
		s.stats.Dropped++
		return
	}
	s.events.postponed = s.keepEvent(s.events.postponed, ev)
}

// leaving reports an event about a player who is about to go, which cannot wait.
func (ev *event) leaving() bool {
	return ev.entity != nil && ev.entity.leaving != nil && ev.entity.leaving.begun
}

func (s *Scene) keepEvent(list []event, ev event) []event {
	if len(list) >= maxWaitingEvents {
		s.stats.Dropped++
		return list
	}
	return append(list, ev)
}

// settle runs all that the last transaction has caused.
func (s *Scene) settle() {
	s.runEvents()
	if len(s.departing) > 0 {
		s.departAll()
	}
}

func (s *Scene) runEvents() {
	q := &s.events
	if len(q.queue) == 0 {
		return
	}
	for i, enough := 0, false; i < len(q.queue); i++ {
		ev := q.queue[i]
		enough = enough || i > maxWaitingEvents || i > 0 && i%runsPerCheck == 0 && s.late()
		if enough && (ev.depth > 1 || !ev.leaving()) {
			s.postpone(ev)
			continue
		}
		q.depth = ev.depth
		s.runEvent(&ev)
	}
	q.queue, q.depth = emptied(q.queue), 0
}

func (s *Scene) runEvent(ev *event) {
	u := waitIfDown
	if ev.leaving() {
		u = applyIfDown
	}
	if ev.notice != nil {
		if !ev.entity.gone && s.runNotice(ev.entity, ev.notice, u) == tryLater {
			s.events.waiting = s.keepEvent(s.events.waiting, *ev)
		}
		return
	}
	r := s.modules.routes[ev.id]
	if r == nil {
		return
	}
	m := message{id: ev.id, subject: ev.entity, payload: ev.payload}
	for _, sub := range r.subscribers {
		if ev.entity != nil && ev.entity.gone {
			return
		}
		b := sub.binding
		if ev.module != "" && ev.module != b.name() || s.Mirror() && !sub.OnMirror || b.Quarantined || s.shuns(b, ev) {
			continue
		}
		t := s.open(ev.entity, ev.cause)
		s.invoke(b, abi.OpEvent, &m, 0)
		refused := s.end(u)
		s.count(r, &m, t, refused)
		if refused == tryLater && ev.id != abi.EventTick {
			again := *ev
			again.module = b.name()
			s.events.waiting = s.keepEvent(s.events.waiting, again)
		}
	}
}

// shuns reports an event that a throttled player can cause at will.
func (s *Scene) shuns(b *binding, ev *event) bool {
	switch ev.id {
	case abi.EventZoneEnter, abi.EventZoneLeave, abi.EventArrive:
		return s.throttled(ev.entity, b) > 0
	}
	return false
}

// resume runs what earlier ticks left over.
func (s *Scene) resume() {
	s.retry()
	s.rerun(&s.events.postponed)
}

// retry runs what has waited, if its module or the store may be back.
func (s *Scene) retry() {
	if q := &s.events; q.retry {
		q.retry = false
		s.unparkTimers()
		s.retryPosts()
		s.rerun(&q.waiting)
	}
}

func (s *Scene) rerun(list *[]event) {
	for _, ev := range *list {
		ev.depth = 1
		s.events.queue = append(s.events.queue, ev)
	}
	*list = emptied(*list)
	s.settle()
}

// hurryEvents queues the events that wait for a player who is leaving.
func (s *Scene) hurryEvents(e *entity) {
	q := &s.events
	for _, list := range [...]*[]event{&q.waiting, &q.postponed} {
		kept := (*list)[:0]
		for _, ev := range *list {
			if ev.entity == e {
				ev.depth = 1
				q.queue = append(q.queue, ev)
			} else {
				kept = append(kept, ev)
			}
		}
		*list = kept
	}
}
