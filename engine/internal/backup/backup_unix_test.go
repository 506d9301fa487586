//go:build !postgres && unix

package backup_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/backup"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

func TestABackupNeedsToWriteNothingInTheDataFolder(t *testing.T) {
	if dir := os.Getenv("HOTBAY_TEST_BACK_UP"); dir != "" {
		// Nothing is read-only to root.
		if os.Geteuid() == 0 {
			check(t, syscall.Setuid(65534))
		}
		_, err := backup.Write(t.Context(), backup.Realm{Dir: dir}, filepath.Join(dir, "..", "realm.zip"))
		check(t, err)
		return
	}
	for name, prepare := range map[string]func(store.Options) error{
		"stopped":               func(o store.Options) error { return storetest.Open(t, o).Close(t.Context()) },
		"crashed":               func(store.Options) error { return nil },
		"crashed, and no index": func(o store.Options) error { return os.Remove(filepath.Join(o.Dir, "realm.db-shm")) },
	} {
		o := crashed(t)
		check(t, prepare(o))
		// Under /tmp, because another user may not be able to reach the test's own folder.
		parent, err := os.MkdirTemp("/tmp", "hotbay-test-")
		check(t, err)
		dir := filepath.Join(parent, "data")
		t.Cleanup(func() { _, _ = exec.Command("chmod", "-R", "u+w", dir).Run(), os.RemoveAll(parent) })
		check(t, errors.Join(os.Chmod(parent, 0o777), os.CopyFS(dir, os.DirFS(o.Dir)), exec.Command("chmod", "-R", "a=rX", dir).Run()))

		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
		child.Env = append(os.Environ(), "HOTBAY_TEST_BACK_UP="+dir)
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%s: %s", name, out)
		}
		_, _, err = backup.Restore(t.Context(), filepath.Join(parent, "realm.zip"), backup.Realm{Dir: o.Dir}, true)
		check(t, err)
		wantContents(t, storetest.Open(t, o), "a", "1", "b", "2")
	}
}

func TestABackupClearsAwayWhatKilledOnesLeft(t *testing.T) {
	o, folder := crashed(t), t.TempDir()
	writeFiles(t, folder, ".hotbay-backup-1/realm.db", ".hotbay-backup-1/realm.lock", ".hotbay-backup-2/realm.db", "other/realm.db")
	running, err := os.Create(filepath.Join(folder, ".hotbay-backup-2", "realm.lock"))
	check(t, err)
	defer running.Close()
	check(t, syscall.Flock(int(running.Fd()), syscall.LOCK_EX))
	_, err = backup.Write(t.Context(), backup.Realm{Dir: o.Dir}, filepath.Join(folder, "monday.zip"))
	check(t, err)
	files := filesIn(t, folder)
	if _, kept := files[".hotbay-backup-1"]; kept || len(files) != 3 {
		t.Errorf("%d files are left, the killed backup's among them: %v", len(files), kept)
	}
}
