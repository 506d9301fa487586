package store

import "context"

// The methods in this file make a store the catalog's shelf.

// File is nil if there is none of the name.
func (s *Store) File(ctx context.Context, name string) ([]byte, error) {
	return ask(ctx, s, reads, func(q *session) (data []byte, err error) {
		_, err = q.row(`SELECT data FROM versions WHERE name = $1`, []any{name}, &data)
		return data, err
	})
}

// Revision counts the calls of SaveFiles that have saved.
func (s *Store) Revision(ctx context.Context) (uint64, error) {
	return ask(ctx, s, reads, func(q *session) (revision uint64, err error) {
		_, err = q.row(`SELECT number FROM versions_revision`, nil, &revision)
		return revision, err
	})
}

// SaveFiles saves all or none, and deletes those that are nil. It reports false unless the files are at the revision.
func (s *Store) SaveFiles(ctx context.Context, revision uint64, files map[string][]byte) (bool, error) {
	saved, err := s.saveFiles(ctx, revision, files)
	size := 0
	for _, data := range files {
		size += len(data)
	}
	// Files that are seldom read would otherwise fill SQLite's cache for good.
	if _, isSQLite := s.db.backend.(*sqlite); isSQLite && saved && size > largeSaveBytes {
		_, _ = ask(ctx, s, writes, func(q *session) (bool, error) { return q.exec(`PRAGMA shrink_memory`) })
	}
	return saved, err
}

// largeSaveBytes is half of SQLite's cache.
const largeSaveBytes = 8 << 20

func (s *Store) saveFiles(ctx context.Context, revision uint64, files map[string][]byte) (bool, error) {
	return ask(ctx, s, writes, func(q *session) (bool, error) {
		current, err := q.exec(`UPDATE versions_revision SET number = number + 1 WHERE number = $1`, int64(revision))
		if !current {
			return false, err
		}
		for name, data := range files {
			if data == nil {
				_, err = q.exec(`DELETE FROM versions WHERE name = $1`, name)
			} else {
				_, err = q.exec(`INSERT INTO versions (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = excluded.data`, name, data)
			}
			if err != nil {
				return false, err
			}
		}
		return true, nil
	})
}
