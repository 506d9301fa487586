package datadir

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
	// witnessBytes is one sector, which a disk writes whole or not at all.
	witnessBytes = 512
)

// ErrLoss says that a database is not the one that its data folder last saw, or lacks some of its saves.
var ErrLoss = errors.New("saves are missing")

// A Sighting is what a data folder last saw of its database. It is written only after a commit is
// safe, so a database that is behind it has lost something.
type Sighting struct {
	Database string    `json:"database"`
	Identity string    `json:"identity"`
	Commits  int64     `json:"commits"`
	Reserved uint64    `json:"reserved"`
	Time     time.Time `json:"time"`
	// Accepted lets the next start go on with whatever database it finds.
	Accepted bool `json:"accepted,omitempty"`
}

// A State is what a database says of itself. It is zero in an empty one.
type State struct {
	Format   int
	Identity string
	Commits  int64
}

// A Witness keeps a data folder's sighting, outside the database whose loss it must show.
type Witness struct {
	Sighting
	dir string
	// HasRun is also set for a folder that has no sighting, as after a restore.
	HasRun bool

	file *os.File
	info os.FileInfo
}

// ReadWitness takes a folder that does not exist, or none, for one that has never run.
func ReadWitness(dir string) (*Witness, error) {
	w := &Witness{dir: dir}
	if dir == "" {
		return w, nil
	}
	data, err := readSettled(w.path())
	if errors.Is(err, fs.ErrNotExist) {
		database := filepath.Join(dir, Database)
		w.HasRun = Exists(filepath.Join(dir, ModulesState)) || Exists(filepath.Join(dir, Modules, "versions")) ||
			HasContent(database+"-wal") && !HasContent(database)
		return w, nil
	}
	if err != nil {
		return w, err
	}
	w.HasRun = true
	if err := json.Unmarshal(data, &w.Sighting); err != nil {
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

func (w *Witness) path() string   { return filepath.Join(w.dir, WitnessFile) }
func (w *Witness) wayOut() string { return fmt.Sprintf("run `hotbay accept-loss --data %s`", w.dir) }

// Check refuses a database that does not go on from what the folder last saw. kind is its back end's.
func (w *Witness) Check(kind string, h State) error {
	var cause, remedy string
	switch {
	case w.Accepted:
		return nil
	case h.Format == 0 && w.HasRun:
		cause = "the database is missing or empty, but this data folder has run a realm"
		remedy = "Put the database back, set store.url as it was, or restore a backup"
	case w.Identity == "":
		return nil
	case h.Identity != w.Identity:
		cause = "the database is not the one that this data folder has run on"
		remedy = "Put the right one back, or set store.url as it was"
	case h.Commits >= w.Commits:
		return nil
	case kind == "sqlite":
		cause = fmt.Sprintf("the database lacks its last %d commits, as when realm.db-wal is lost or cut", w.Commits-h.Commits)
		remedy = "Put realm.db and realm.db-wal back as the server left them, or restore a backup"
	default:
		cause = fmt.Sprintf("the database lacks its last %d commits, as after a restore or a failover to a standby that lagged", w.Commits-h.Commits)
		remedy = "Bring back the PostgreSQL server that has them"
	}
	if w.Database != "" {
		cause += fmt.Sprintf(" (last saved to %s at %s)", w.Database, w.Time.Format(time.RFC3339))
	}
	return w.refusal(cause, remedy)
}

func (w *Witness) refusal(cause, remedy string) error {
	return fmt.Errorf("%w: %s. %s; or, to go on without those saves, %s", ErrLoss, cause, remedy, w.wayOut())
}

// Record does not wait for the disk, so it outlives a crash of the server, and may lag after a power cut.
func (w *Witness) Record(commits int64, reserved uint64) error {
	w.Commits, w.Reserved, w.Time = commits, reserved, time.Now().UTC().Truncate(time.Second)
	if w.file == nil || !IsAt(w.path(), w.info) {
		return w.create()
	}
	_, err := w.file.WriteAt(w.encode(), 0)
	return err
}

func (w *Witness) encode() []byte {
	data, _ := json.Marshal(w.Sighting) // plain fields cannot fail
	return fmt.Appendf(data, "%*s", max(1, witnessBytes-len(data)), "\n")
}

// create replaces the file whole, and keeps it open.
func (w *Witness) create() (err error) {
	if w.dir == "" {
		return nil
	}
	w.Close()
	partial := w.path() + ".partial"
	if err := os.WriteFile(partial, w.encode(), 0o600); err != nil {
		return err
	}
	if err := SyncFile(partial); err != nil {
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
	return SyncDir(w.dir)
}

// Close waits for the disk.
func (w *Witness) Close() {
	if w.file != nil {
		_ = w.file.Sync() // a sighting that lags is still true
		_ = w.file.Close()
		w.file = nil
	}
}

// AcceptLoss lets the next server on a data folder start with whatever database it finds, once.
func AcceptLoss(ctx context.Context, dir string) error {
	w, _ := ReadWitness(dir)
	if !w.HasRun && !Exists(filepath.Join(dir, Database)) {
		return fmt.Errorf("no server has run on %s; give the game's folder, or its data folder as --data", dir)
	}
	lock, err := TakeLock(ctx, dir, time.Second)
	if err != nil {
		return err
	}
	defer lock.Release()
	w, _ = ReadWitness(dir) // now that no server writes it; a damaged one is replaced
	defer w.Close()
	w.Accepted = true
	return w.create()
}

// CheckLog is for a folder that has no sighting to compare with. SQLite removes the log's index before the log.
func (w *Witness) CheckLog(path string) error {
	if w.Identity != "" || w.Accepted || !Exists(path+"-shm") || Exists(path+"-wal") {
		return nil
	}
	return w.refusal("the server did not stop cleanly, and the log realm.db-wal is gone", "Put it back, or restore a backup")
}
