package store

import (
	"context"
	"time"
)

// Read is for the packages that keep tables of their own. f sees all that was committed before the call.
func Read[T any](ctx context.Context, s *Store, f func(*Conn) (T, error)) (T, error) {
	return ask(ctx, s, reads, func(q *session) (T, error) { return f(&Conn{q: q}) })
}

// Write runs f in the next commit. It may run again, after what it did was undone. Its error is logged as a fault,
// so an ordinary refusal belongs in its result.
func Write[T any](ctx context.Context, s *Store, f func(*Conn) (T, error)) (T, error) {
	return ask(ctx, s, writes, func(q *session) (T, error) { return f(&Conn{q: q}) })
}

// PlayersOf lists an account's players, oldest first.
func (c *Conn) PlayersOf(account uint64) ([]Player, error) {
	return findPlayers(c.q, `account = $1 ORDER BY id`, int64(account))
}

// Millis scans a time that is saved as Unix milliseconds.
func Millis(to *time.Time) any { return millis{to} }
