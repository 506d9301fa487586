package match

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
)

// maxTemplates is how many templates one queue's tickets may name. Each costs a call into the rule.
const maxTemplates = 16

// Options configure a Service.
type Options struct {
	// Settings have passed Check.
	Settings Settings
	// Catalog is told of the rules' faults. The caller attaches the Service to it before filing tickets.
	Catalog *catalog.Catalog
	Logger  *slog.Logger
	Place   func(Result)
	End     func(Ticket, Code)
	// Now is time.Now if nil.
	Now func() time.Time
}

// A Service is safe for concurrent use.
type Service struct {
	o      Options
	rounds sync.WaitGroup

	mu       sync.Mutex
	rules    map[string]rule // by activity
	queues   map[queueKey]*queue
	byID     map[uint64]*entry
	byPlayer map[uint64]*entry
}

type queueKey struct{ region, activity string }

type queue struct {
	queueKey
	lines            map[string]*line // by template
	tickets, players int
	// gathering is when the rule's window opened. ruleSeen is, once the queue has no rule, when it last had.
	gathering, ruleSeen time.Time
	// While busy is set, a round owns the worker.
	busy   bool
	worker worker
}

// A line is the tickets that can meet. Those that have gone stay until the next sweep.
type line struct {
	entries  []*entry
	unsorted bool
}

type entry struct {
	Ticket
	queue *queue
	gone  bool
}

// An ending is a call of End that waits for the lock to be released.
type ending struct {
	ticket *Ticket
	code   Code
}

// New makes a service without rules or tickets.
func New(o Options) *Service {
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	return &Service{o: o, queues: map[queueKey]*queue{}, byID: map[uint64]*entry{}, byPlayer: map[uint64]*entry{}}
}

// File queues tickets. One without a Since begins to wait now. Their members and data must not change afterwards.
func (s *Service) File(batch []Ticket) {
	var ended []ending
	s.mu.Lock()
	now := s.o.Now()
	for _, t := range batch {
		if s.byID[t.ID] != nil {
			continue
		}
		if t.Since.IsZero() {
			t.Since = now
		}
		e := &entry{Ticket: t}
		if code := s.admit(e, now, &ended); code != "" {
			ended = append(ended, ending{&e.Ticket, code})
		}
	}
	s.mu.Unlock()
	s.end(ended)
}

// Requeue takes back the tickets of a match that came to nothing. They keep their age.
func (s *Service) Requeue(tickets []Ticket) { s.File(tickets) }

// admit queues a ticket, or says why not.
func (s *Service) admit(e *entry, now time.Time, ended *[]ending) Code {
	if !wellFormed(&e.Ticket) {
		return Invalid
	}
	for _, m := range e.Members {
		if other := s.byPlayer[m.Player]; other != nil && other.sequenceOf(m.Player) >= m.Sequence {
			return Replaced
		}
	}
	for _, m := range e.Members {
		if other := s.byPlayer[m.Player]; other != nil {
			*ended = append(*ended, s.remove(other, Replaced))
		}
	}
	region, ok := s.o.Settings.Region(e.Realm)
	if !ok {
		return NoRegion
	}
	key := queueKey{region, e.Activity}
	q := s.queues[key]
	if _, ok := s.rules[e.Activity]; !ok && q == nil {
		return NoRule
	}
	if q == nil {
		q = &queue{queueKey: key, lines: map[string]*line{}, ruleSeen: now}
		s.queues[key] = q
	}
	l := q.lines[e.Template]
	if len(s.byID) >= s.o.Settings.MaxTickets || l == nil && len(q.lines) >= maxTemplates {
		return QueueFull
	}
	if l == nil {
		l = &line{}
		q.lines[e.Template] = l
	}
	if q.tickets == 0 {
		q.gathering = now
	}
	if n := len(l.entries); n > 0 && e.Since.Before(l.entries[n-1].Since) {
		l.unsorted = true
	}
	e.queue, l.entries = q, append(l.entries, e)
	q.tickets++
	q.players += len(e.Members)
	s.list(e)
	return ""
}

func wellFormed(t *Ticket) bool {
	if len(t.Members) == 0 || len(t.Members) > MaxResultPlayers || len(t.Data) > MaxTicketData {
		return false
	}
	for i, m := range t.Members {
		if slices.ContainsFunc(t.Members[:i], func(o Member) bool { return o.Player == m.Player }) {
			return false
		}
	}
	return true
}

func (e *entry) sequenceOf(player uint64) uint64 {
	return e.Members[slices.IndexFunc(e.Members, func(m Member) bool { return m.Player == player })].Sequence
}

func (s *Service) remove(e *entry, code Code) ending {
	e.leave()
	delete(s.byID, e.ID)
	for _, m := range e.Members {
		delete(s.byPlayer, m.Player)
	}
	return ending{&e.Ticket, code}
}

func (e *entry) leave() {
	e.gone = true
	e.queue.tickets--
	e.queue.players -= len(e.Members)
}

// removeMatched often takes nearly all tickets, and then it is far quicker to list the others anew.
func (s *Service) removeMatched(matches []proposal) {
	matched := 0
	for _, p := range matches {
		matched += len(p.entries)
	}
	anew := matched > len(s.byID)*3/4
	for _, p := range matches {
		for _, e := range p.entries {
			if anew {
				e.leave()
			} else {
				s.remove(e, "")
			}
		}
	}
	if !anew {
		return
	}
	clear(s.byID)
	clear(s.byPlayer)
	for _, q := range s.queues {
		for _, l := range q.lines {
			for _, e := range l.entries {
				if !e.gone {
					s.list(e)
				}
			}
		}
	}
}

func (s *Service) list(e *entry) {
	s.byID[e.ID] = e
	for _, m := range e.Members {
		s.byPlayer[m.Player] = e
	}
}

func (s *Service) end(ended []ending) {
	for _, e := range ended {
		s.o.End(*e.ticket, e.code)
	}
}

// Cancel ends tickets. A match that a round under way makes of one is dropped, and its other tickets wait on.
func (s *Service) Cancel(ids ...uint64) {
	var ended []ending
	s.mu.Lock()
	for _, id := range ids {
		if e := s.byID[id]; e != nil {
			ended = append(ended, s.remove(e, Cancelled))
		}
	}
	s.mu.Unlock()
	s.end(ended)
}

// Queues describes those that hold tickets, by region and activity.
func (s *Service) Queues() []Queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, list := s.o.Now(), []Queue{}
	for _, q := range s.queues {
		if q.tickets == 0 {
			continue
		}
		row := Queue{Region: q.region, Activity: q.activity, Tickets: q.tickets, Players: q.players}
		if r, ok := s.rules[q.activity]; ok {
			row.Rule = r.module.Manifest.Name
		}
		for _, l := range q.lines {
			if l.tidy(); len(l.entries) > 0 {
				row.OldestSeconds = max(row.OldestSeconds, now.Sub(l.entries[0].Since).Seconds())
			}
		}
		list = append(list, row)
	}
	slices.SortFunc(list, func(a, b Queue) int {
		return cmp.Or(cmp.Compare(a.Region, b.Region), cmp.Compare(a.Activity, b.Activity))
	})
	return list
}

// tidy leaves the tickets that wait, oldest first.
func (l *line) tidy() {
	l.entries = slices.DeleteFunc(l.entries, func(e *entry) bool { return e.gone })
	if l.unsorted {
		slices.SortStableFunc(l.entries, func(a, b *entry) int { return a.Since.Compare(b.Since) })
		l.unsorted = false
	}
}
