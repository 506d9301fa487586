package accounts

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	// Those near the head ask often, so that no room stays free for long.
	nearPlaces = 100
	nearPoll   = 2 * time.Second
	farPoll    = 10 * time.Second
	// queueGrace is how late a client may ask again, and keep its place.
	queueGrace = 15 * time.Second
	// joinWait is how long room is held for a login that has been let in.
	joinWait = 10 * time.Second
)

// A waiter is a login in the queue. It is known by its credential, and more cheaply by its ticket.
type waiter struct {
	number      uint64
	key, ticket string
	until       time.Time
}

// A queue lets logins into a full realm in the order of their first tries. Its clients hold no connection: they ask again.
type queue struct {
	limit int

	mu      sync.Mutex
	waiting []*waiter
	// known holds each of them under its key and its ticket.
	known   map[string]*waiter
	numbers uint64
	// held has the accounts that are let in and have yet to join, with when their room is given up.
	held  map[uint64]time.Time
	swept time.Time
}

func newQueue(limit int) *queue {
	return &queue{limit: limit, known: map[string]*waiter{}, held: map[uint64]time.Time{}}
}

// poll refuses a ticket whose turn has not come, before any proof is checked.
func (q *queue) poll(ticket string, room int, now time.Time) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sweep(now)
	if w := q.known[ticket]; w != nil && w.ticket == ticket && q.place(w) > room-len(q.held) {
		return q.keep(w, now)
	}
	return nil
}

// admit holds room for a proven login, or gives it a place.
func (q *queue) admit(key string, account uint64, room int, now time.Time) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sweep(now)
	w := q.known[key]
	_, holds := q.held[account]
	switch place := q.place(w); {
	case holds || place <= room-len(q.held):
		if w != nil {
			q.waiting = slices.Delete(q.waiting, place-1, place)
			q.forget(w)
		}
		q.held[account] = now.Add(joinWait)
		return nil
	case w == nil && len(q.waiting) >= q.limit:
		return later(protocol.LoginFull, farPoll, "the realm is full")
	case w == nil:
		q.numbers++
		w = &waiter{number: q.numbers, key: key, ticket: rand.Text()}
		q.waiting, q.known[w.key], q.known[w.ticket] = append(q.waiting, w), w, w
	}
	return q.keep(w, now)
}

// release gives up the room that is held for an account.
func (q *queue) release(account uint64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.held, account)
}

// place counts from 1. That of nil is behind the last.
func (q *queue) place(w *waiter) int {
	if w == nil {
		return len(q.waiting) + 1
	}
	i, _ := slices.BinarySearchFunc(q.waiting, w.number, func(other *waiter, n uint64) int { return cmp.Compare(other.number, n) })
	return i + 1
}

func (q *queue) keep(w *waiter, now time.Time) error {
	place, poll := q.place(w), nearPoll
	if place > nearPlaces {
		poll = farPoll
	}
	w.until = now.Add(poll + queueGrace)
	refusal := later(protocol.LoginFull, poll, fmt.Sprintf("the realm is full, and you are number %d in the queue", place))
	refusal.QueuePlace, refusal.QueueTicket = place, w.ticket
	return refusal
}

func (q *queue) forget(w *waiter) {
	delete(q.known, w.key)
	delete(q.known, w.ticket)
}

func (q *queue) sweep(now time.Time) {
	if now.Sub(q.swept).Abs() < time.Second {
		return
	}
	q.swept = now
	maps.DeleteFunc(q.held, func(_ uint64, until time.Time) bool { return now.After(until) })
	q.waiting = slices.DeleteFunc(q.waiting, func(w *waiter) bool {
		gone := now.After(w.until)
		if gone {
			q.forget(w)
		}
		return gone
	})
}

// Joined says that the realm now counts an account's player itself.
func (a *Accounts) Joined(account uint64) { a.queue.release(account) }

// Queued is how many logins wait for room.
func (a *Accounts) Queued() int {
	a.queue.mu.Lock()
	defer a.queue.mu.Unlock()
	a.queue.sweep(a.opts.Now())
	return len(a.queue.waiting)
}
