// Package datadir owns a data folder: the names of its files, its lock, and its memory of the database.
package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"time"
)

// The files of a data folder.
const (
	Database = "realm.db"
	// Rescue is a whole copy of the database, on its way to Database.
	Rescue = "realm.rescue"
	// RestoreMark is there while a restore exchanges the files.
	RestoreMark = "realm.restoring"
	WitnessFile = "realm.seen"
	// Modules is a folder of module versions, of which ModulesState names the live ones. That is replaced whole at each swap.
	Modules      = "modules"
	ModulesState = Modules + "/state.json"
)

// DatabaseFiles are SQLite's file, its log and the log's index.
var DatabaseFiles = []string{Database, Database + "-wal", Database + "-shm"}

// ErrHalfRestored is the refusal of a folder that has a RestoreMark.
var ErrHalfRestored = errors.New("a restore was interrupted; run hotbay restore --force again")

// IsAt reports whether path still leads to the file.
func IsAt(path string, file os.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(now, file)
}

// Exists reports whether anything has the path, a broken link too.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// HasContent reports whether path is a file that is not empty.
func HasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

// SyncFile must not be given an open SQLite database: closing any descriptor of a
// file drops the process's POSIX locks on it.
func SyncFile(path string) error {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// SetAside moves those of the names that exist into a new folder within dir, and
// returns that folder, or "" if there was nothing to move.
func SetAside(dir, label string, names ...string) (aside string, err error) {
	for _, name := range names {
		if !Exists(filepath.Join(dir, name)) {
			continue
		}
		if aside == "" {
			if aside, err = os.MkdirTemp(dir, label+time.Now().UTC().Format("-20060102-150405-")); err != nil {
				return "", err
			}
		}
		if err := os.Rename(filepath.Join(dir, name), filepath.Join(aside, name)); err != nil {
			return aside, err
		}
	}
	if aside == "" {
		return "", nil
	}
	return aside, errors.Join(SyncDir(aside), SyncDir(dir))
}

// PlaceRescue moves the database's files aside, and the rescued copy into their place.
func PlaceRescue(dir string) (aside string, err error) {
	if err := SyncDir(dir); err != nil {
		return "", err
	}
	if aside, err = SetAside(dir, "displaced", DatabaseFiles...); err != nil {
		return aside, err
	}
	if err := os.Rename(filepath.Join(dir, Rescue), filepath.Join(dir, Database)); err != nil {
		return aside, err
	}
	return aside, SyncDir(dir)
}
