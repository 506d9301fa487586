package store

import "context"

const (
	MaxQueuedBytes   = maxQueuedBytes
	MaxRequests      = maxRequests
	RequestsPerRound = requestsPerRound
	IDBlock          = idBlock
)

var ReadManifest = readManifest

// Query runs one statement on the store's own connection, outside any transaction,
// and returns the first column of its last row.
func (s *Store) Query(ctx context.Context, query string) (string, error) {
	return ask(ctx, s, reads, func(q *session) (value string, err error) {
		_, err = q.row(query, nil, &value)
		return value, err
	})
}

// Script may be called only from AroundCommit.
func (s *Store) Script(text string) error {
	return s.db.read(context.Background(), func(q *session) error { return q.script(text) })
}

// AddMigration makes this a later release, until undo is called.
func AddMigration(script string) (undo func()) {
	before := migrations
	migrations = append(before[:len(before):len(before)], struct{ sqlite, postgres string }{script, script})
	return func() { migrations = before }
}

// WriteWith calls f in the middle of a commit's transaction.
func (s *Store) WriteWith(ctx context.Context, f func() error) error {
	_, err := ask(ctx, s, writes, func(*session) (bool, error) { return true, f() })
	return err
}
