//go:build !postgres

package backup_test

import (
	"archive/zip"
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/backup"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

func writeFiles(t testing.TB, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600))
	}
}

func backUp(t testing.TB, dir string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "realm.zip")
	_, err := backup.Write(t.Context(), backup.Realm{Dir: dir}, file)
	check(t, err)
	return file
}

func unzip(t testing.TB, file string) map[string]string {
	t.Helper()
	archive, err := zip.OpenReader(file)
	check(t, err)
	defer archive.Close()
	files := map[string]string{}
	for _, f := range archive.File {
		r, err := f.Open()
		check(t, err)
		data, err := io.ReadAll(r)
		check(t, err)
		files[f.Name] = string(data)
	}
	return files
}

func zipped(t testing.TB, files map[string]string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, data := range files {
		entry, err := w.CreateHeader(&zip.FileHeader{Name: name})
		check(t, err)
		_, _ = io.WriteString(entry, data)
	}
	check(t, w.Close())
	return out.Bytes()
}

func TestRestoreKeepsWhatItReplacesAndNeverReusesAnID(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	s.Commit(saved.Batch{Rows: []saved.Row{{Owner: saved.StaffOwner, Key: "all", Value: []byte("since revoked")}}}, nil)
	save(t, s, "a", "old")
	file := backUp(t, o.Dir)
	writeFiles(t, o.Dir, "admin.token")
	for i := range 2 {
		writeFiles(t, o.Dir, "modules/state.json")
		save(t, s, "a", strconv.Itoa(i))
		var used uint64
		for range 1 << 19 {
			id, _ := s.NextID()
			used = max(used, id)
		}
		check(t, s.Close(t.Context()))
		_, _, err := backup.Restore(t.Context(), file, backup.Realm{Dir: o.Dir}, false)
		wantError(t, err, "--force")
		_, aside, err := backup.Restore(t.Context(), file, backup.Realm{Dir: o.Dir}, true)
		check(t, err)
		if _, stale := filesIn(t, o.Dir)["modules"]; stale || filesIn(t, o.Dir)["admin.token"] == "" || len(filesIn(t, filepath.Join(aside.Folder, "modules"))) != 1 {
			t.Error("the modules stayed, or the token went")
		}
		s = storetest.Open(t, o)
		wantContents(t, s, "a", "old")
		operators := make(chan int, 1)
		if s.Load(saved.StaffOwner, func(rows []saved.Row, _ error) { operators <- len(rows) }); <-operators != 0 {
			t.Error("the backup's operators are back")
		}
		if id, _ := s.NextID(); id <= used {
			t.Errorf("ID %d came after %d", id, used)
		}
		previous := o
		previous.Dir = aside.Folder
		wantContents(t, storetest.Open(t, previous), "a", strconv.Itoa(i))
	}
}

// damageLast changes a name in a zip file's directory, which is at its end.
func damageLast(archive []byte, name, damaged string) []byte {
	copy(archive[bytes.LastIndex(archive, []byte(name)):], damaged)
	return archive
}

func TestABadArchiveChangesNothing(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	save(t, s, "a", "precious")
	check(t, os.Mkdir(filepath.Join(o.Dir, "modules"), 0o700))
	check(t, os.WriteFile(filepath.Join(o.Dir, "modules", "state.json"), []byte("{}"), 0o600))
	good := unzip(t, backUp(t, o.Dir))
	check(t, s.Close(t.Context()))
	with := func(name, data string) []byte {
		files := maps.Clone(good)
		if files[name] = data; data == "" {
			delete(files, name)
		}
		return zipped(t, files)
	}
	whole, db := zipped(t, good), good["realm.db"]
	before := filesIn(t, o.Dir)
	for want, archive := range map[string][]byte{
		"not a whole Hotbay backup":       whole[:len(whole)/2],
		"checksum":                        bytes.Replace(whole, []byte("precious"), []byte("precioux"), 1),
		"not a Hotbay backup":             with("hotbay-backup.json", ""),
		"upgrade Hotbay":                  with("hotbay-backup.json", `{"version": 2}`),
		"added to it or removed":          with("modules/state.json", ""),
		`"modules/../../outside"`:         with("modules/../../outside", "x"),
		"module's file is damaged":        bytes.ReplaceAll(whole, []byte("/state.json"), []byte("/stale.json")),
		`"modules/stale.json" is damaged`: damageLast(with("hotbay-backup.json", `{"version":1,"realm_id":7,"module_files":1}`), "/state.json", "/stale.json"),
		`"admin.token"`:                   with("admin.token", "x"),
		"not a database":                  with("realm.db", strings.Repeat("junk", 2000)),
		"nothing was changed":             with("realm.db", db[:len(db)-4096]+strings.Repeat("x", 4096)),
	} {
		file := filepath.Join(t.TempDir(), "bad.zip")
		check(t, os.WriteFile(file, archive, 0o600))
		_, _, err := backup.Restore(t.Context(), file, backup.Realm{Dir: o.Dir}, true)
		if wantError(t, err, want); !maps.Equal(before, filesIn(t, o.Dir)) {
			t.Errorf("%s: the data folder changed", want)
		}
	}
}

func TestABackupReplacesOnlyAnEarlierBackup(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	file := backUp(t, o.Dir)
	addPlayer(t, s, "ann")
	if m, err := backup.Write(t.Context(), backup.Realm{Dir: o.Dir}, file); err != nil || m.Players != 1 || len(filesIn(t, filepath.Dir(file))) != 1 {
		t.Fatalf("%+v, %v", m, err)
	}
	other := t.TempDir()
	writeFiles(t, other, "notes")
	for target, want := range map[string]string{
		filepath.Join(o.Dir, "realm.db"): "inside the data folder", filepath.Join(other, "notes"): "not a Hotbay backup", other: "not a Hotbay backup",
	} {
		_, err := backup.Write(t.Context(), backup.Realm{Dir: o.Dir}, target)
		wantError(t, err, want)
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(`{"version":1,"module_files":1}`, "modules/a")
	f.Add(`{"module_files":1}`, "modules/../../a")
	f.Fuzz(func(t *testing.T, manifest, name string) {
		if len(name) > 1000 {
			return
		}
		data := zipped(t, map[string]string{"hotbay-backup.json": manifest, "realm.db": "", name: ""})
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err == nil {
			_, err = backup.ReadManifest(archive)
		}
		if err == nil && !filepath.IsLocal(name) {
			t.Fatalf("%q would be unpacked", name)
		}
	})
}
