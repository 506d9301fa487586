package store

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// BackupFormat is the format of the backups that this release writes.
const BackupFormat = 1

// A backup is a zip file of the manifest, the database and the modules folder.
const (
	manifestName = "hotbay-backup.json"
	modulesName  = "modules"
	// modulesState names the live versions. It is replaced whole at each swap.
	modulesState = modulesName + "/state.json"
	// maxBackupTries bounds how often a backup starts over because of a swap.
	maxBackupTries = 5
)

var errSwapped = errors.New("modules kept being swapped during the backup; try again")

// A Manifest describes a backup.
type Manifest struct {
	Version     int       `json:"version"`
	Created     time.Time `json:"created"`
	Realm       string    `json:"realm"`
	RealmID     int       `json:"realm_id"`
	Format      int       `json:"format"`
	Players     int       `json:"players"`
	ModuleFiles int       `json:"module_files"`
}

// Backup writes one moment of the SQLite realm in dir, running or not, to file. It
// replaces an earlier backup of that name only once the new one is whole, and never
// any other file.
func Backup(ctx context.Context, dir, file string) (m Manifest, err error) {
	source := filepath.Join(dir, databaseName)
	if _, err := os.Stat(source); err != nil {
		return m, fmt.Errorf("no SQLite realm to back up: %w; check the folder, or give --data", err)
	}
	if exists(filepath.Join(dir, restoreMark)) {
		return m, fmt.Errorf("%s: %w", dir, errHalfRestored)
	}
	if err := checkTarget(dir, file); err != nil {
		return m, fmt.Errorf("%s: %w", file, err)
	}
	work, err := os.MkdirTemp(filepath.Dir(file), ".hotbay-backup-")
	if err != nil {
		return m, fmt.Errorf("writing %s: %w", file, err)
	}
	defer os.RemoveAll(work)
	archive := filepath.Join(work, "archive")
	for range maxBackupTries {
		if m, err = backUpOnce(ctx, dir, filepath.Join(work, databaseName), archive); !errors.Is(err, errSwapped) {
			break
		}
	}
	if err == nil {
		err = os.Rename(archive, file)
	}
	if err != nil {
		return m, fmt.Errorf("backing up %s: %w", source, err)
	}
	return m, syncDir(filepath.Dir(file))
}

func checkTarget(dir, file string) error {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	if data, err := os.Stat(dir); err == nil {
		for folder := filepath.Dir(absolute); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			if isAt(folder, data) {
				return errors.New("it is inside the data folder, and would be lost with it; choose another place")
			}
		}
	}
	info, err := os.Lstat(file)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	}
	if info.Mode().IsRegular() {
		if archive, _, err := openArchive(file); err == nil {
			return archive.Close()
		}
	}
	return errors.New("it exists and is not a Hotbay backup; choose another name")
}

// backUpOnce fails with errSwapped unless the same modules were live throughout, so
// that saved state is never newer than the modules beside it.
func backUpOnce(ctx context.Context, dir, snapshot, archive string) (m Manifest, err error) {
	before, _ := os.ReadFile(filepath.Join(dir, modulesState))
	created := time.Now().UTC().Truncate(time.Millisecond)
	live, err := openSQLite(ctx, filepath.Join(dir, databaseName), sqliteReader)
	if err != nil {
		return m, err
	}
	err = copyDatabase(live, snapshot)
	live.close()
	if err != nil {
		return m, err
	}
	if m, err = inspect(ctx, snapshot); err != nil {
		return m, err
	}
	m.Created = created

	out, err := os.OpenFile(archive, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return m, err
	}
	defer out.Close()
	w := zip.NewWriter(out)
	if err := addFile(ctx, w, databaseName, snapshot); err != nil {
		return m, err
	}
	if m.ModuleFiles, err = addModules(ctx, w, dir); err != nil {
		return m, err
	}
	if after, _ := os.ReadFile(filepath.Join(dir, modulesState)); !bytes.Equal(before, after) {
		return m, errSwapped
	}
	entry, err := addEntry(w, manifestName)
	if err != nil {
		return m, err
	}
	return m, errors.Join(json.NewEncoder(entry).Encode(m), w.Close(), out.Sync())
}

// inspect checks every page of a database that nothing has open, and describes it.
func inspect(ctx context.Context, path string) (m Manifest, err error) {
	q, err := openUntouched(ctx, path)
	if err != nil {
		return m, err
	}
	defer q.close()
	h, err := readHeader(q, sqliteTables)
	if err != nil {
		return m, err
	}
	if h.format == 0 {
		return m, errors.New("the database holds no realm")
	}
	var verdict string
	if _, err := q.row(`PRAGMA integrity_check(1)`, nil, &verdict); err != nil {
		return m, err
	}
	if verdict != "ok" {
		return m, fmt.Errorf("the database is damaged: %s", verdict)
	}
	m = Manifest{Version: BackupFormat, Realm: h.realm, RealmID: h.realmID, Format: h.format}
	_, err = q.row(`SELECT count(*) FROM players`, nil, &m.Players)
	return m, err
}

// addModules passes over a file that is removed meanwhile: the unchanged state does not name it.
func addModules(ctx context.Context, w *zip.Writer, dir string) (files int, err error) {
	err = fs.WalkDir(os.DirFS(dir), modulesName, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(name, ".tmp") {
			if err = addFile(ctx, w, name, filepath.Join(dir, name)); err == nil {
				files++
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return files, err
}

func addEntry(w *zip.Writer, name string) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()}
	header.SetMode(0o600)
	return w.CreateHeader(header)
}

func addFile(ctx context.Context, w *zip.Writer, name, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	entry, err := addEntry(w, name)
	if err != nil {
		return err
	}
	return copyUntil(ctx, entry, f)
}

func copyUntil(ctx context.Context, to io.Writer, from io.Reader) error {
	for ctx.Err() == nil {
		if _, err := io.CopyN(to, from, 4<<20); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}
