package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	witnessName = "realm.seen"
	// witnessBytes is one sector, which a disk writes whole or not at all.
	witnessBytes = 512
)

// ErrLoss says that a database is not the one that its data folder last saw, or lacks some of its saves.
var ErrLoss = errors.New("saves are missing")

// A sighting is what a data folder last saw of its database. It is written only after a commit is
// safe, so a database that is behind it has lost something.
type sighting struct {
	Database string    `json:"database"`
	Identity string    `json:"identity"`
	Commits  int64     `json:"commits"`
	Reserved uint64    `json:"reserved"`
	Time     time.Time `json:"time"`
	// Accepted lets the next start go on with whatever database it finds.
	Accepted bool `json:"accepted,omitempty"`
}

// A witness keeps a data folder's sighting, outside the database whose loss it must show.
type witness struct {
	sighting
	dir string
	// hasRun is also set for a folder that has no sighting, as after a restore.
	hasRun bool

	file *os.File
	info os.FileInfo
}

// readWitness takes a folder that does not exist, or none, for one that has never run.
func readWitness(dir string) (*witness, error) {
	w := &witness{dir: dir}
	if dir == "" {
		return w, nil
	}
	data, err := readSettled(w.path())
	if errors.Is(err, fs.ErrNotExist) {
		database := filepath.Join(dir, databaseName)
		w.hasRun = exists(filepath.Join(dir, modulesState)) || exists(filepath.Join(dir, modulesName, "versions")) ||
			hasContent(database+"-wal") && !hasContent(database)
		return w, nil
	}
	if err != nil {
		return w, err
	}
	w.hasRun = true
	if err := json.Unmarshal(data, &w.sighting); err != nil {
		return w, fmt.Errorf("%s is damaged, so the database cannot be checked; to trust it, %s", w.path(), w.wayOut())
	}
	return w, nil
}

// readSettled reads until it gets the same twice, since a running server rewrites the file in place.
func readSettled(path string) ([]byte, error) {
	var previous []byte
	for {
		data, err := os.ReadFile(path)
		if err != nil || previous != nil && bytes.Equal(data, previous) {
			return data, err
		}
		previous = data
	}
}

func (w *witness) path() string   { return filepath.Join(w.dir, witnessName) }
func (w *witness) wayOut() string { return fmt.Sprintf("run `hotbay accept-loss --data %s`", w.dir) }

// check refuses a database that does not go on from what the folder last saw. kind is its back end's.
func (w *witness) check(kind string, h header) error {
	var cause, remedy string
	switch {
	case w.Accepted:
		return nil
	case h.format == 0 && w.hasRun:
		cause = "the database is missing or empty, but this data folder has run a realm"
		remedy = "Put the database back, set store.url as it was, or restore a backup"
	case w.Identity == "":
		return nil
	case h.identity != w.Identity:
		cause = "the database is not the one that this data folder has run on"
		remedy = "Put the right one back, or set store.url as it was"
	case h.commits >= w.Commits:
		return nil
	case kind == "sqlite":
		cause = fmt.Sprintf("the database lacks its last %d commits, as when realm.db-wal is lost or cut", w.Commits-h.commits)
		remedy = "Put realm.db and realm.db-wal back as the server left them, or restore a backup"
	default:
		cause = fmt.Sprintf("the database lacks its last %d commits, as after a restore or a failover to a standby that lagged", w.Commits-h.commits)
		remedy = "Bring back the PostgreSQL server that has them"
	}
	if w.Database != "" {
		cause += fmt.Sprintf(" (last saved to %s at %s)", w.Database, w.Time.Format(time.RFC3339))
	}
	return w.refusal(cause, remedy)
}

func (w *witness) refusal(cause, remedy string) error {
	return fmt.Errorf("%w: %s. %s; or, to go on without those saves, %s", ErrLoss, cause, remedy, w.wayOut())
}

// record does not wait for the disk, so it outlives a crash of the server, and may lag after a power cut.
func (w *witness) record(commits int64, reserved uint64) error {
	w.Commits, w.Reserved, w.Time = commits, reserved, time.Now().UTC().Truncate(time.Second)
	if w.file == nil || !isAt(w.path(), w.info) {
		return w.create()
	}
	_, err := w.file.WriteAt(w.encode(), 0)
	return err
}

func (w *witness) encode() []byte {
	data, _ := json.Marshal(w.sighting) // plain fields cannot fail
	return fmt.Appendf(data, "%*s", max(1, witnessBytes-len(data)), "\n")
}

// create replaces the file whole, and keeps it open.
func (w *witness) create() (err error) {
	if w.dir == "" {
		return nil
	}
	w.close()
	partial := w.path() + ".partial"
	if err := os.WriteFile(partial, w.encode(), 0o600); err != nil {
		return err
	}
	if err := syncFile(partial); err != nil {
		return err
	}
	if err := os.Rename(partial, w.path()); err != nil {
		return err
	}
	if w.info, err = os.Stat(w.path()); err != nil {
		return err
	}
	if w.file, err = os.OpenFile(w.path(), os.O_WRONLY, 0); err != nil {
		return err
	}
	return syncDir(w.dir)
}

func (w *witness) close() {
	if w.file != nil {
		_ = w.file.Sync() // a sighting that lags is still true
		_ = w.file.Close()
		w.file = nil
	}
}

// AcceptLoss lets the next server on a data folder start with whatever database it finds, once.
func AcceptLoss(ctx context.Context, dir string) error {
	w, _ := readWitness(dir)
	if !w.hasRun && !exists(filepath.Join(dir, databaseName)) {
		return fmt.Errorf("no server has run on %s; give the game's folder, or its data folder as --data", dir)
	}
	lock, err := lockFolder(ctx, dir, time.Second)
	if err != nil {
		return err
	}
	defer lock.release()
	w, _ = readWitness(dir) // now that no server writes it; a damaged one is replaced
	defer w.close()
	w.Accepted = true
	return w.create()
}
