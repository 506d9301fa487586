package backup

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
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

const (
	stagingName      = "restore.partial"
	maxManifestBytes = 64 << 10
	// maxZipExtraBytes is room for the fields that zip tools put between a file's name and its content.
	maxZipExtraBytes = 1024
)

// restored lists what a restore replaces. All else in the data folder stays.
var restored = slices.Concat(datadir.DatabaseFiles, []string{datadir.Database + "-journal", datadir.Rescue, datadir.WitnessFile, datadir.Modules})

// Aside says where a restore has put what it replaced: a folder for the files, and a schema for PostgreSQL's tables.
type Aside struct{ Folder, Schema string }

// Restore puts a backup of either back end into a realm that no server may be using. Only with force does it replace one.
func Restore(ctx context.Context, file string, r Realm, force bool) (m Manifest, aside Aside, err error) {
	archive, m, err := openArchive(file)
	if err != nil {
		return m, aside, fmt.Errorf("%s: %w", file, err)
	}
	defer archive.Close()
	if err := checkNames(file, &archive.Reader, m); err != nil {
		return m, aside, fmt.Errorf("%s: %w; use another backup", file, err)
	}
	lock, err := datadir.TakeLock(ctx, r.Dir, time.Second)
	if err != nil {
		return m, aside, err
	}
	defer lock.Release()
	if !force && slices.ContainsFunc(restored, func(name string) bool { return datadir.Exists(filepath.Join(r.Dir, name)) }) {
		return m, aside, fmt.Errorf("%s holds a realm already; give --force to move it aside and restore", r.Dir)
	}
	var postgres target
	if r.URL != "" {
		if postgres, err = openTarget(ctx, r.URL, force); err != nil {
			return m, aside, err
		}
		defer postgres.Close()
	}

	staging := filepath.Join(r.Dir, stagingName)
	database := filepath.Join(staging, datadir.Database)
	if err := os.RemoveAll(staging); err != nil {
		return m, aside, err
	}
	defer os.RemoveAll(staging)
	err = unpack(ctx, &archive.Reader, m, staging)
	if err == nil {
		err = bringUpToDate(ctx, database, filepath.Join(r.Dir, datadir.Database), postgres.before.Reserved, m.Created)
	}
	commit := func() error { return nil }
	if err == nil && r.URL != "" {
		aside.Schema, err = postgres.load(ctx, database)
		commit = func() error { return errors.Join(postgres.Script("COMMIT"), os.Remove(database)) }
	}
	if err != nil {
		return m, Aside{}, fmt.Errorf("%s: %w; nothing was changed", file, err)
	}
	if aside.Folder, err = exchange(r.Dir, staging, commit); err != nil {
		return m, aside, fmt.Errorf("%s: %w; mend that and run hotbay restore --force again", r.Dir, err)
	}
	return m, aside, nil
}

func openArchive(file string) (*zip.ReadCloser, Manifest, error) {
	archive, err := zip.OpenReader(file)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, Manifest{}, pathErr.Err
	}
	if err != nil {
		return nil, Manifest{}, fmt.Errorf("not a whole Hotbay backup (%w); give a file that hotbay backup wrote", err)
	}
	m, err := readManifest(&archive.Reader)
	if err != nil {
		_ = archive.Close()
		return nil, m, err
	}
	return archive, m, nil
}

// readManifest also checks that the archive names only files that a backup has.
func readManifest(archive *zip.Reader) (m Manifest, err error) {
	f, err := archive.Open(manifestName)
	if err == nil {
		defer f.Close()
		var data []byte
		if data, err = io.ReadAll(io.LimitReader(f, maxManifestBytes)); err == nil {
			err = json.Unmarshal(data, &m)
		}
	}
	if err != nil {
		return m, fmt.Errorf("not a Hotbay backup (%w); give a file that hotbay backup wrote", err)
	}
	if m.Version > Format {
		return m, fmt.Errorf("%w (backup version %d); upgrade Hotbay", store.ErrNewerFormat, m.Version)
	}
	for _, f := range archive.File {
		_, badName := filepath.Localize(f.Name)
		known := f.Name == manifestName || f.Name == datadir.Database || strings.HasPrefix(f.Name, datadir.Modules+"/")
		if !known || badName != nil || !f.Mode().IsRegular() {
			return m, fmt.Errorf("it holds %q, which no backup has; give a file that hotbay backup wrote", f.Name)
		}
	}
	if len(archive.File)-2 != m.ModuleFiles {
		return m, errors.New("files were added to it or removed; use another backup")
	}
	return m, nil
}

// checkNames compares the module files' names with the manifest's digest if it has one, and
// each with the second copy that a zip file keeps shortly before the file's content.
func checkNames(file string, archive *zip.Reader, m Manifest) error {
	raw, err := os.Open(file)
	if err != nil {
		return err
	}
	defer raw.Close()
	var names []string
	for _, f := range archive.File {
		if !strings.HasPrefix(f.Name, datadir.Modules+"/") {
			continue
		}
		names = append(names, f.Name)
		end, err := f.DataOffset()
		if err != nil {
			return err
		}
		head := make([]byte, min(end, int64(len(f.Name)+maxZipExtraBytes)))
		if _, err := raw.ReadAt(head, end-int64(len(head))); err != nil {
			return err
		}
		if !bytes.Contains(head, []byte(f.Name)) {
			return fmt.Errorf("the name %q is damaged", f.Name)
		}
	}
	if m.Names != "" && m.Names != digestOfNames(names) {
		return errors.New("the name of a module's file is damaged")
	}
	return nil
}

// unpack checks every file against its checksum, and the database page by page.
func unpack(ctx context.Context, archive *zip.Reader, m Manifest, staging string) error {
	for _, f := range archive.File {
		if err := unpackFile(ctx, f, filepath.Join(staging, f.Name)); err != nil {
			return fmt.Errorf("unpacking %q: %w", f.Name, err)
		}
	}
	path := filepath.Join(staging, datadir.Database)
	if !datadir.Exists(path) {
		return errors.New("it holds no database")
	}
	found, _, err := inspect(ctx, path)
	if err != nil {
		return err
	}
	if found.RealmID != m.RealmID || found.Players != m.Players {
		return errors.New("its database is not the one that its manifest describes")
	}
	return filepath.WalkDir(staging, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = datadir.SyncDir(path)
		}
		return err
	})
}

func unpackFile(ctx context.Context, f *zip.File, path string) error {
	in, err := f.Open()
	if err != nil {
		return err
	}
	defer in.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(copyUntil(ctx, out, in), out.Sync(), out.Close())
}

// bringUpToDate drops the backup's operators, and moves its reservation past the IDs given out since:
// exactly if the data folder or the database that it replaces still knows them, else by the clock.
func bringUpToDate(ctx context.Context, path, replaced string, inPostgres uint64, backedUp time.Time) error {
	q, err := store.OpenFile(ctx, path, "mode=rw")
	if err != nil {
		return err
	}
	defer q.Close()
	var reserved, latest uint64
	if _, err := q.Row(`SELECT reserved FROM realm`, nil, &reserved); err != nil {
		return err
	}
	if datadir.HasContent(replaced) {
		if old, err := store.OpenUntouched(ctx, replaced); err == nil {
			_, _ = old.Row(`SELECT reserved FROM realm`, nil, &latest)
			old.Close()
		}
	}
	if seen, err := datadir.ReadWitness(filepath.Dir(replaced)); err == nil {
		latest = max(latest, seen.Reserved)
	}
	if _, err := q.Exec(`DELETE FROM state WHERE owner = $1`, string(saved.StaffOwner)); err != nil {
		return err
	}
	_, err = q.Exec(`UPDATE realm SET reserved = $1`, int64(store.ReservationAfterRestore(reserved, max(latest, inPostgres), backedUp)))
	return err
}

// exchange takes PostgreSQL's commit and several renames. While its mark is there no server starts,
// so a crash cannot leave a realm that looks empty or has another's modules.
func exchange(dir, staging string, commit func() error) (aside string, err error) {
	mark := filepath.Join(dir, datadir.RestoreMark)
	if err := errors.Join(os.WriteFile(mark, nil, 0o600), datadir.SyncDir(dir)); err != nil {
		return "", err
	}
	if err := commit(); err != nil {
		return "", err
	}
	if aside, err = datadir.SetAside(dir, "before-restore", restored...); err != nil {
		return aside, err
	}
	for _, name := range []string{datadir.Modules, datadir.Database} {
		if from := filepath.Join(staging, name); datadir.Exists(from) {
			if err := os.Rename(from, filepath.Join(dir, name)); err != nil {
				return aside, err
			}
		}
	}
	if err := datadir.SyncDir(dir); err != nil {
		return aside, err
	}
	return aside, errors.Join(os.Remove(mark), datadir.SyncDir(dir))
}
