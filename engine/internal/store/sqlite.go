package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the "sqlite" driver

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

const (
	sqliteTables = `SELECT count(*) FROM sqlite_schema WHERE name = $1`
	sqliteReader = "mode=ro&_pragma=busy_timeout(5000)"
	// fullfsync makes a sync on macOS reach the disk.
	sqliteWriter = "mode=rw&_pragma=busy_timeout(1000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
		"&_pragma=fullfsync(1)&_pragma=foreign_keys(1)&_pragma=cache_size(-16384)&_pragma=journal_size_limit(67108864)"
)

type sqlite struct {
	lock *datadir.Lock
	log  *slog.Logger
	q    *session
	// files are the datadir.DatabaseFiles that q has open.
	files []os.FileInfo
	// reported says that the files' loss has been returned as an error, so the store
	// is down while they are written out again.
	reported bool
}

func newSQLite(ctx context.Context, lock *datadir.Lock, w *datadir.Witness, o Options) (*sqlite, error) {
	b := &sqlite{lock: lock, log: o.Logger}
	if err := b.prepareFile(ctx, w, o.RealmID); err != nil {
		return nil, explain(b, err)
	}
	return b, nil
}

// prepareFile makes the file of a new realm, and checks any other without writing to it.
func (b *sqlite) prepareFile(ctx context.Context, w *datadir.Witness, realmID int) error {
	if err := b.finishRescue(); err != nil {
		return err
	}
	path := b.path(datadir.Database)
	// SQLite itself would take an empty file for a new database, and delete its log.
	if !datadir.HasContent(path) {
		return b.createFile(w)
	}
	if err := w.CheckLog(path); err != nil {
		return err
	}
	if datadir.Exists(path + "-journal") {
		// A crash cut the switch to WAL short, and only a writer can roll that back.
		return nil
	}
	q, err := openUntouched(ctx, path)
	if err != nil {
		return err
	}
	defer q.close()
	h, err := b.header(q)
	if err != nil {
		return err
	}
	return cmp.Or(h.belongsTo(realmID), w.Check(b.kind(), h.state()))
}

func (b *sqlite) createFile(w *datadir.Witness) error {
	if err := w.Check(b.kind(), datadir.State{}); err != nil {
		return err
	}
	if datadir.HasContent(b.path(datadir.Database + "-wal")) {
		if _, err := datadir.SetAside(b.lock.Dir(), "displaced", datadir.DatabaseFiles...); err != nil {
			return err
		}
	}
	if err := os.WriteFile(b.path(datadir.Database), nil, 0o600); err != nil {
		return err
	}
	return errors.Join(datadir.SyncDir(b.lock.Dir()), datadir.SyncDir(filepath.Dir(b.lock.Dir())))
}

// openUntouched reads a database that no server has open.
func openUntouched(ctx context.Context, path string) (*session, error) {
	if datadir.Exists(path + "-wal") {
		return openSQLite(ctx, path, sqliteReader)
	}
	// Without a log the file is whole, and reading it as immutable leaves no side files.
	return openSQLite(ctx, path, "immutable=1")
}

func openSQLite(ctx context.Context, path, parameters string) (*session, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: parameters}
	pool, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	return newSession(ctx, pool)
}

func (b *sqlite) path(name string) string { return filepath.Join(b.lock.Dir(), name) }
func (b *sqlite) String() string          { return b.path(datadir.Database) }
func (b *sqlite) kind() string            { return "sqlite" }

func (b *sqlite) connect(context.Context) (*session, func(), error) {
	if err := b.lock.Hold(); err != nil {
		return nil, nil, err
	}
	if b.q != nil {
		reported := b.reported
		if err := b.confirm(); err != nil {
			if !reported {
				return nil, nil, err
			}
			if cause := b.rescue(); cause != nil {
				return nil, nil, fmt.Errorf("%w, and writing it out again failed: %w", err, cause)
			}
		}
	}
	if b.q == nil {
		if err := b.open(); err != nil {
			return nil, nil, err
		}
	}
	return b.q, func() {}, nil
}

func (b *sqlite) dial(ctx context.Context) (*session, error) {
	return openSQLite(ctx, b.path(datadir.Database), sqliteReader)
}

func (b *sqlite) open() error {
	if err := b.finishRescue(); err != nil {
		return err
	}
	// A context that can end would cost a goroutine for each statement, and could
	// not interrupt a hung disk anyway.
	q, err := openSQLite(context.Background(), b.path(datadir.Database), sqliteWriter)
	if err != nil {
		return err
	}
	// The first read makes the log and its index.
	_, err = q.row(sqliteTables, []any{"realm"}, new(int))
	files := make([]os.FileInfo, len(datadir.DatabaseFiles))
	for i := 0; i < len(files) && err == nil; i++ {
		files[i], err = os.Stat(b.path(datadir.DatabaseFiles[i]))
	}
	if err != nil {
		q.close()
		return err
	}
	b.q, b.files, b.reported = q, files, false
	return nil
}

func (b *sqlite) confirm() error {
	for i, name := range datadir.DatabaseFiles {
		if !datadir.IsAt(b.path(name), b.files[i]) {
			b.reported = true
			return fmt.Errorf("the file %s was removed or replaced", name)
		}
	}
	b.reported = false
	return nil
}

// rescue writes out the database that is still open, and closes it.
func (b *sqlite) rescue() error {
	partial := b.path(datadir.Rescue + ".partial")
	defer os.Remove(partial)
	if err := copyDatabase(b.q, partial); err != nil {
		return err
	}
	if err := os.Rename(partial, b.path(datadir.Rescue)); err != nil {
		return err
	}
	b.disconnect()
	return b.finishRescue()
}

// finishRescue puts a rescued copy in place. It may be cut short and run again.
func (b *sqlite) finishRescue() error {
	if !datadir.Exists(b.path(datadir.Rescue)) {
		return nil
	}
	aside, err := datadir.PlaceRescue(b.lock.Dir())
	if err == nil {
		b.log.Warn("wrote the database out again, because its files had been removed or replaced", "database", b.String(), "found_files_moved_to", aside)
	}
	return err
}

// copyDatabase writes one consistent state of q to path, and syncs it.
func copyDatabase(q *session, path string) error {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	if _, err := q.exec(`VACUUM INTO $1`, path); err != nil {
		return err
	}
	return datadir.SyncFile(path)
}

func (b *sqlite) secure() error {
	if b.q == nil || b.confirm() == nil {
		return nil
	}
	err := b.lock.Hold()
	if err == nil {
		err = b.rescue()
	}
	if err != nil {
		return fmt.Errorf("%s was removed or replaced, and writing it out again failed: %w", b, err)
	}
	return nil
}

func (b *sqlite) begin(q *session) error { return q.script("BEGIN IMMEDIATE") }

// reset keeps the connection, which may be the last link to a removed file. SQLite
// rolls back by itself after some errors, and then refuses this.
func (b *sqlite) reset() { _ = b.q.script("ROLLBACK") }

func (b *sqlite) disconnect() {
	if b.q != nil {
		b.q.close()
		b.q = nil
	}
}

func (b *sqlite) header(q *session) (header, error) { return readHeader(q, sqliteTables) }
func (b *sqlite) dialect(s script) string           { return s.sqlite }

func (b *sqlite) save(q *session, rows []saved.Row) (err error) {
	for _, r := range rows {
		if r.Value == nil {
			_, err = q.exec(`DELETE FROM state WHERE owner = ? AND key = ?`, string(r.Owner), []byte(r.Key))
		} else {
			_, err = q.exec(`INSERT OR REPLACE INTO state VALUES (?, ?, ?)`, string(r.Owner), []byte(r.Key), r.Value)
		}
		if err != nil {
			return blame(r.Owner, err)
		}
	}
	return nil
}

func (b *sqlite) owner(o saved.OwnerID) any { return string(o) }
