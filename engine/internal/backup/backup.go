// Package backup works on a realm's data as a whole: it backs it up, restores it and repairs it.
package backup

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// Format is the format of the backups that this release writes.
const Format = 1

// A backup is a zip file of the manifest, the data folder's modules/ and the database, which is an SQLite file whatever
// the realm's back end. Module versions are in the database; only format 1 kept them in that folder, beside the fault reports.
const (
	manifestName = "hotbay-backup.json"
	// workPrefix starts the name of the folder, beside its file, in which a backup is made.
	workPrefix = ".hotbay-backup-"
	// maxBackupTries bounds how often a backup starts over because of a swap, or a server's start.
	maxBackupTries = 5
)

var errNoRealm = errors.New("the database holds no realm")

var errChanged = errors.New("modules kept being swapped, or the server restarted, during the backup; try again")

// A Manifest describes a backup.
type Manifest struct {
	Version     int       `json:"version"`
	Created     time.Time `json:"created"`
	Realm       string    `json:"realm"`
	RealmID     int       `json:"realm_id"`
	Format      int       `json:"format"`
	Players     int       `json:"players"`
	ModuleFiles int       `json:"module_files"`
	// Identity and Commits are the database's, and Names a digest of the module files' names. A backup may lack all three.
	Identity string `json:"identity,omitempty"`
	Commits  int64  `json:"commits,omitempty"`
	Names    string `json:"names,omitempty"`
}

// A Realm is where a realm's data lies: a data folder, and the URL of its PostgreSQL database unless it is on SQLite.
type Realm struct{ Dir, URL string }

// Write writes one moment of a realm, running or not, to file. It replaces an earlier backup
// of the same realm only once the new one is whole, and never any other file.
func Write(ctx context.Context, r Realm, file string) (m Manifest, err error) {
	dir, source := r.Dir, filepath.Join(r.Dir, datadir.Database)
	if datadir.Exists(filepath.Join(dir, datadir.RestoreMark)) {
		return m, fmt.Errorf("%s: %w", dir, datadir.ErrHalfRestored)
	}
	if r.URL != "" {
		source = "the database of store.url"
	} else if _, err := os.Stat(source); err != nil {
		return m, fmt.Errorf("no SQLite realm to back up: %w; check the folder, or give --data", err)
	}
	earlier, err := checkTarget(dir, file)
	if err != nil {
		return m, fmt.Errorf("%s: %w", file, err)
	}
	work, remove, err := makeWorkFolder(ctx, filepath.Dir(file))
	if err != nil {
		return m, fmt.Errorf("writing %s: %w", file, err)
	}
	defer remove()
	archive := filepath.Join(work, "archive")
	for range maxBackupTries {
		if m, err = backUpOnce(ctx, r, filepath.Join(work, datadir.Database), archive); !errors.Is(err, errChanged) {
			break
		}
	}
	if store.IsDamage(err) {
		return m, fmt.Errorf("backing up %s: %w; %s", source, err, store.DamageRemedy)
	}
	if err != nil {
		return m, fmt.Errorf("backing up %s: %w", source, err)
	}
	// A realm with fewer players has lost some, unless it has gone on since and deleted them.
	wentOn := earlier.Commits > 0 && m.Commits > earlier.Commits
	if earlier.Players > m.Players && !wentOn || earlier.Identity != "" && earlier.Identity != m.Identity {
		return m, fmt.Errorf("%s holds another realm, or a later state of this one (players: %d there, %d here); choose another name, or remove it",
			file, earlier.Players, m.Players)
	}
	if err := os.Rename(archive, file); err != nil {
		return m, err
	}
	return m, datadir.SyncDir(filepath.Dir(file))
}

// makeWorkFolder first removes those of backups that were killed, which hold a snapshot and no lock.
func makeWorkFolder(ctx context.Context, parent string) (work string, remove func(), err error) {
	entries, _ := os.ReadDir(parent) // a folder that cannot be listed may still be written to
	for _, entry := range entries {
		left := filepath.Join(parent, entry.Name())
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), workPrefix) || !datadir.Exists(filepath.Join(left, datadir.Database)) {
			continue
		}
		if lock, err := datadir.TakeLock(ctx, left, 0); err == nil {
			lock.Release()
			_ = os.RemoveAll(left) // the next backup tries again
		}
	}
	if work, err = os.MkdirTemp(parent, workPrefix); err != nil {
		return "", nil, err
	}
	// Where the file system has no locks, no other backup can take this one either.
	lock, _ := datadir.TakeLock(ctx, work, 0)
	remove = func() {
		lock.Release()
		_ = os.RemoveAll(work)
	}
	if err := os.WriteFile(filepath.Join(work, datadir.Database), nil, 0o600); err != nil {
		remove()
		return "", nil, err
	}
	return work, remove, nil
}

// checkTarget describes the backup that is to be replaced, if there is one.
func checkTarget(dir, file string) (earlier Manifest, err error) {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return earlier, err
	}
	if data, err := os.Stat(dir); err == nil {
		for folder := filepath.Dir(absolute); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			if datadir.IsAt(folder, data) {
				return earlier, errors.New("it is inside the data folder, and would be lost with it; choose another place")
			}
		}
	}
	info, err := os.Lstat(file)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return earlier, nil
	}
	if info.Mode().IsRegular() {
		if archive, m, err := openArchive(file); err == nil {
			return m, archive.Close()
		}
	}
	return earlier, errors.New("it exists and is not a Hotbay backup; choose another name")
}

// backUpOnce fails with errChanged if a realm of format 1 has swapped modules meanwhile, so
// that saved state is never newer than the modules beside it.
func backUpOnce(ctx context.Context, r Realm, snapshot, archive string) (m Manifest, err error) {
	dir, kind := r.Dir, "sqlite"
	before, _ := os.ReadFile(filepath.Join(dir, datadir.ModulesState))
	created := time.Now().UTC().Truncate(time.Millisecond)
	seen, err := datadir.ReadWitness(dir)
	if err != nil {
		return m, err
	}
	if r.URL == "" {
		err = takeSnapshot(ctx, dir, seen, snapshot)
	} else {
		kind, err = "postgres", copyFromPostgres(ctx, r.URL, seen, snapshot)
	}
	if err != nil {
		return m, err
	}
	m, h, err := inspect(ctx, snapshot)
	if err != nil {
		return m, err
	}
	if err := seen.Check(kind, h.State); err != nil {
		return m, err
	}
	m.Created = created

	out, err := os.OpenFile(archive, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return m, err
	}
	defer out.Close()
	w := zip.NewWriter(out)
	if err := addFile(ctx, w, datadir.Database, snapshot); err != nil {
		return m, err
	}
	names, err := addModules(ctx, w, dir)
	if err != nil {
		return m, err
	}
	m.ModuleFiles, m.Names = len(names), digestOfNames(names)
	if after, _ := os.ReadFile(filepath.Join(dir, datadir.ModulesState)); !bytes.Equal(before, after) {
		return m, errChanged
	}
	entry, err := addEntry(w, manifestName)
	if err != nil {
		return m, err
	}
	return m, errors.Join(json.NewEncoder(entry).Encode(m), w.Close(), out.Sync())
}

// takeSnapshot copies the database of a data folder. It needs to write nothing there.
func takeSnapshot(ctx context.Context, dir string, seen *datadir.Witness, snapshot string) error {
	source := filepath.Join(dir, datadir.Database)
	before, err := os.Stat(source)
	if err != nil {
		return err
	}
	if before.Size() == 0 {
		return cmp.Or(seen.Check("sqlite", datadir.State{}), errNoRealm)
	}
	if err := seen.CheckLog(source); err != nil {
		return err
	}
	from, hasLog, hasIndex := source, datadir.Exists(source+"-wal"), datadir.Exists(source+"-shm")
	if hasLog && !hasIndex {
		// SQLite must make an index to read the log, so it is given a copy.
		from = snapshot + ".stopped"
		if err := errors.Join(copyFile(ctx, source, from), copyFile(ctx, source+"-wal", from+"-wal")); err != nil {
			return err
		}
	}
	q, err := store.OpenUntouched(ctx, from)
	if err != nil {
		return err
	}
	err = q.CopyFile(snapshot)
	q.Close()
	if hasLog && hasIndex {
		return err
	}
	// No lock was held, so a server may have started and written to the file.
	if after, gone := os.Stat(source); gone != nil || !after.ModTime().Equal(before.ModTime()) {
		return errChanged
	}
	return err
}

func copyFile(ctx context.Context, from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	return errors.Join(copyUntil(ctx, out, in), out.Close())
}

// inspect checks every page of a database that nothing has open, and describes it.
func inspect(ctx context.Context, path string) (m Manifest, h store.Header, err error) {
	q, err := store.OpenUntouched(ctx, path)
	if err != nil {
		return m, h, err
	}
	defer q.Close()
	h, err = q.Header()
	if err != nil {
		return m, h, err
	}
	if h.Format == 0 {
		return m, h, errNoRealm
	}
	var verdict string
	if _, err := q.Row(`PRAGMA integrity_check(1)`, nil, &verdict); err != nil {
		return m, h, err
	}
	if verdict != "ok" {
		return m, h, fmt.Errorf("the database is damaged: %s", verdict)
	}
	m = Manifest{Version: Format, Realm: h.Realm, RealmID: h.RealmID, Format: h.Format, Identity: h.Identity, Commits: h.Commits}
	_, err = q.Row(`SELECT count(*) FROM players`, nil, &m.Players)
	return m, h, err
}

// addModules passes over a file that is removed meanwhile: the unchanged state does not name it.
func addModules(ctx context.Context, w *zip.Writer, dir string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), datadir.Modules, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(name, ".tmp") {
			if err = addFile(ctx, w, name, filepath.Join(dir, name)); err == nil {
				names = append(names, name)
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return names, err
}

// digestOfNames protects what a zip file's own checksums do not.
func digestOfNames(names []string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(names)), "\x00"))))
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
