package store

import (
	"context"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

const (
	MaxQueuedBytes   = maxQueuedBytes
	MaxRequests      = maxRequests
	RequestsPerRound = requestsPerRound
	MaxReaders       = maxReaders
	IDBlock          = idBlock
)

var (
	PostgresFormat1 = migrations[0].postgres
)

// SQL runs one statement on the writer's connection, and returns the first column of its last row.
func (s *Store) SQL(ctx context.Context, query string) (string, error) {
	return ask(ctx, s, writes, func(q *session) (value string, err error) {
		_, err = q.row(query, nil, &value)
		return value, err
	})
}

// SlowLoad is a load that has read its rows when it calls wait.
func (s *Store) SlowLoad(owner saved.OwnerID, wait func(), done func([]saved.Row, error)) error {
	r := &request{owner: owner}
	r.run = func(q *session) (err error) {
		r.rows, err = s.db.load(q, owner)
		wait()
		return err
	}
	r.done = func(err error) { done(r.rows, err) }
	return s.enqueue(r)
}

// Script may be called only from AroundCommit.
func (s *Store) Script(text string) error {
	return s.db.read(context.Background(), func(q *session) error { return q.script(text) })
}

// AddMigration makes this a later release, until undo is called.
func AddMigration(sql string) (undo func()) {
	before := migrations
	migrations = append(before[:len(before):len(before)], script{sql, sql})
	return func() { migrations = before }
}

// WriteWith calls f in the middle of a commit's transaction.
func (s *Store) WriteWith(ctx context.Context, f func() error) error {
	_, err := ask(ctx, s, writes, func(*session) (bool, error) { return true, f() })
	return err
}

// SlowQuery holds one of the connections for queries until wait returns.
func (s *Store) SlowQuery(ctx context.Context, wait func()) error {
	return s.snapshot(ctx, func(*session) error {
		wait()
		return nil
	})
}

const QueryConnections = queryConnections
