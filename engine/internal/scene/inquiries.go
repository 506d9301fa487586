package scene

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
)

// A handler that asks a question is undone and waits, as one does that has met a faulted copy. When the answer
// has come, the handler runs again from its start, and finds it. So no module has to keep anything meanwhile.

const (
	// maxQuestions is how many one message may ask, and maxInquiries how many messages may wait in a scene.
	maxQuestions = 8
	maxInquiries = 4096
	// QuestionTimeout is how long the realm may take. After inquiryLife, the scene gives up by itself.
	QuestionTimeout = 3 * time.Second
	inquiryLife     = 5 * time.Second
)

// An Inquiry is the questions that one waiting piece of work has asked.
type Inquiry struct {
	txn.Waiter
	// NowMS is the time of its first run, which later runs see too, so that they ask the same.
	NowMS int64
	// Asked holds the modules' records of its questions. It is waiting while there is one more of them than of Answers.
	Asked   [][]byte
	Answers []request.Answer
	// Serial is that of the last question, and Tick when that was asked or answered.
	Serial, Tick uint64
	// Message is set if the work is an operator's.
	Message *Message
}

func (q *Inquiry) open() bool { return q != nil && len(q.Answers) < len(q.Asked) }

type inquiries struct {
	byWaiter map[txn.Waiter]*Inquiry
	bySerial map[uint64]*Inquiry
	last     uint64
}

func (all *inquiries) of(w txn.Waiter) *Inquiry {
	if len(all.byWaiter) == 0 {
		return nil
	}
	return all.byWaiter[w]
}

func (all *inquiries) add(q *Inquiry) {
	put(&all.byWaiter, q.Waiter, q)
	put(&all.bySerial, q.Serial, q)
}

func (all *inquiries) forget(w txn.Waiter) {
	if q := all.of(w); q != nil {
		delete(all.byWaiter, w)
		delete(all.bySerial, q.Serial)
	}
}

func (all *inquiries) anyOpen() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(all.bySerial)), (*Inquiry).open)
}

// numbered is the waiter for an event or an order, which keeps a number once it has had to wait.
func (all *inquiries) numbered(number uint64) txn.Waiter {
	return txn.Waiter{Number: cmp.Or(number, all.last+1)}
}

// list copies them, in the order of their questions.
func (all *inquiries) list() (list []Inquiry) {
	for _, serial := range slices.Sorted(maps.Keys(all.bySerial)) {
		list = append(list, *all.bySerial[serial])
	}
	return list
}

// Ask implements host.Scene.
func (h *hosted) Ask(question request.Question, record []byte) *request.Answer {
	s, t := (*Scene)(h), &h.tx
	q := s.inquiries.of(t.Waiter)
	if q == nil {
		q = &Inquiry{Waiter: t.Waiter, NowMS: s.nowMS}
	}
	switch i := slices.IndexFunc(q.Asked, func(asked []byte) bool { return slices.Equal(asked, record) }); {
	case t.Err != nil:
	case t.Waiter == txn.Waiter{}:
		t.Fail("this handler cannot wait for a query's answer; ask from a timer instead")
	case i >= 0 && i < len(q.Answers):
		return &q.Answers[i]
	case q.open():
		t.Refuse(txn.TryLater)
		t.Asked = true
	case len(q.Asked) == maxQuestions:
		t.Fail("a message may lead to %d queries, and each must be the same whenever its handler runs", maxQuestions)
	case len(q.Asked) == 0 && len(s.inquiries.byWaiter) >= maxInquiries:
		t.Overloaded("too many queries are under way; try again shortly")
	default:
		s.sendQuestion(q, question, record)
		t.Refuse(txn.TryLater)
		t.Asked = true
	}
	return nil
}

// sendQuestion has a question leave once the attributes of its player, or else the scene's store, are saved.
func (s *Scene) sendQuestion(q *Inquiry, question request.Question, record []byte) {
	all := &s.inquiries
	delete(all.bySerial, q.Serial)
	all.last++
	q.Asked, q.Serial, q.Tick = append(slices.Clip(q.Asked), slices.Clone(record)), all.last, s.tick
	all.add(q)
	question.Serial = q.Serial
	switch {
	case s.down != nil:
		s.hold(0, question)
	case s.tx.Player != 0:
		s.hold(s.attrs.Stamp(s.tx.Subject), question)
	default:
		s.hold(s.attrs.Stamp(entity.Scene), question)
	}
}

// Answered is the order that brings the answer to a question.
type Answered struct {
	Serial uint64
	Answer request.Answer
}

func (o *Answered) obey(s *Scene, _ *resident) {
	q := s.inquiries.bySerial[o.Serial]
	if !q.open() {
		return
	}
	q.Answers, q.Tick = append(slices.Clip(q.Answers), o.Answer), s.tick
	r := s.residents.at(q.Entity.Slot)
	here := r != nil && !r.gone && s.entities.Holds(q.Entity)
	switch {
	case q.Message != nil:
		q.Message.run(s, q.Waiter)
	case q.Number != 0:
		s.events.requeue(&s.events.waiting, func(ev *Event) bool { return ev.Waits == q.Number })
	case here && r.tried[q.Key]:
		delete(r.tried, q.Key)
		s.posts.expect(r)
	case q.Key != "" && s.entities.Holds(q.Entity):
		name, key, _ := strings.Cut(q.Key, "\x00")
		s.timers.Resume(s.attrs.Find(q.Entity.Slot, name, key))
	}
}

// expireInquiries fails the questions that are overdue, and forgets the answers that nobody has come back for.
func (s *Scene) expireInquiries() {
	for _, q := range s.inquiries.list() {
		switch {
		case s.tick-q.Tick <= s.ticks(inquiryLife):
		case q.open():
			overdue := Answered{q.Serial, request.Answer{Failure: "the query has taken too long"}}
			overdue.obey(s, nil)
		default:
			s.inquiries.forget(q.Waiter)
		}
	}
	s.settle()
}
