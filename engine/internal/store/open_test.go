package store_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/hotbay-engine/hotbay/engine/internal/backup"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv("HOTBAY_TEST_COUNT_IN"); dir != "" {
		countUntilKilled(store.Options{Settings: store.Settings{URL: os.Getenv("HOTBAY_TEST_COUNT_URL")}, Dir: dir, RealmID: 7, LockWait: time.Minute})
	}
	goleak.VerifyTestMain(m)
}

// countUntilKilled saves rising IDs under two keys at once, and prints each when it is safe.
func countUntilKilled(o store.Options) {
	fmt.Println(0)
	s, err := store.Open(context.Background(), o)
	if err != nil {
		panic(err)
	}
	window := make(chan struct{}, 8)
	for end := time.Now().Add(2 * time.Minute); time.Now().Before(end); {
		window <- struct{}{}
		id, _ := s.NextID()
		n := strconv.FormatUint(id, 10)
		s.Commit(saved.Batch{Rows: append(set("a", n).Rows, set("b", n).Rows...)}, func() {
			fmt.Println(n)
			<-window
		})
	}
	os.Exit(1)
}

// startCounter returns once the other process has reported that many commits. kill
// does not wait for its end; last does, and returns the last ID that it reported.
func startCounter(t *testing.T, o store.Options, commits int) (kill func(), last func() uint64) {
	t.Helper()
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), "HOTBAY_TEST_COUNT_IN="+o.Dir, "HOTBAY_TEST_COUNT_URL="+o.URL)
	child.Stderr = os.Stderr
	out, err := child.StdoutPipe()
	check(t, err)
	check(t, child.Start())
	lines := bufio.NewScanner(out)
	for range commits + 1 {
		if !lines.Scan() {
			t.Fatal("the other process ended:", child.Wait())
		}
	}
	return func() { check(t, child.Process.Kill()) }, func() uint64 {
		line := lines.Text()
		for lines.Scan() {
			line = lines.Text()
		}
		_ = child.Wait()
		id, _ := strconv.ParseUint(line, 10, 64)
		return id
	}
}

func TestAKilledServerLosesNothingThatWasDoneAndRestartsAtOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for round := range 12 {
		o := storetest.Options(t)
		// The first life ends somewhere in its first start-up, and the second among commits.
		for _, commits := range []int{0, 1 + random.IntN(200)} {
			kill, last := startCounter(t, o, commits)
			time.Sleep(time.Duration(random.IntN(1000<<(round%6))) * time.Microsecond)
			kill()
			s := storetest.Open(t, o)
			told, values := last(), contents(t, s)
			saved, _ := strconv.ParseUint(values["a"], 10, 64)
			if next, _ := s.NextID(); values["a"] != values["b"] || saved < told || next <= saved {
				t.Fatalf("told of %d, saved %v, next ID %d", told, values, next)
			}
			check(t, s.Close(t.Context()))
		}
	}
}

func TestASecondServerIsRefused(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	second := o
	second.LockWait = time.Millisecond
	if o.URL != "" {
		second.Dir = t.TempDir()
	}
	if _, err := store.Open(t.Context(), second); !errors.Is(err, store.ErrInUse) {
		t.Fatal(err)
	}
	save(t, s, "a", "1")
}

func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	files := map[string]string{}
	for _, e := range entries {
		data, _ := os.ReadFile(filepath.Join(dir, e.Name()))
		files[e.Name()] = string(data)
	}
	return files
}

func TestForeignDataIsRefusedUntouched(t *testing.T) {
	for change, want := range map[string]string{
		"UPDATE realm SET format = 99; ALTER TABLE realm RENAME COLUMN name TO title": "upgrade Hotbay",
		"UPDATE realm SET id = 8": "with ID 8",
	} {
		o := storetest.Options(t)
		check(t, storetest.Open(t, o).Close(t.Context()))
		holder := func() (n int64) {
			db := outsider(t, o)
			defer db.Close()
			check(t, db.QueryRow("SELECT holder FROM realm").Scan(&n))
			return n
		}
		db := outsider(t, o)
		execute(t, db, change)
		check(t, db.Close())
		mark, files := holder(), filesIn(t, o.Dir)
		_, err := store.Open(t.Context(), o)
		wantError(t, err, want)
		if !maps.Equal(files, filesIn(t, o.Dir)) || holder() != mark {
			t.Errorf("%s: the data was changed", change)
		}
	}
}

func TestAMigrationHappensWholeAndOnce(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	save(t, s, "a", "1")
	check(t, s.Close(t.Context()))

	undo := store.AddMigration("DELETE FROM state; CREATE TABLE extra (n integer); nonsense")
	_, err := store.Open(t.Context(), o)
	undo()
	wantError(t, err, "migrating to format")

	undo = store.AddMigration("CREATE TABLE extra (n integer)")
	defer undo()
	s = reopen(t, storetest.Open(t, o), o)
	wantContents(t, s, "a", "1")
	check(t, s.Close(t.Context()))
	undo()
	if _, err := store.Open(t.Context(), o); !errors.Is(err, store.ErrNewerFormat) {
		t.Fatalf("the earlier release got %v", err)
	}
}

func TestBadOptionsAreExplainedWithoutThePassword(t *testing.T) {
	for _, id := range []int{0, 4096} {
		_, err := store.Open(t.Context(), store.Options{Dir: t.TempDir(), RealmID: id})
		wantError(t, err, "from 1 to 4095")
	}
	for _, url := range []string{
		"mysql://u:hunter2@localhost/db", "postgres://u:hunter2%zz@localhost/db", "postgres://u:12/hunter2@localhost/db",
		"postgres://u:p@hunter2@localhost/db", "postgres://localhost:5432?password=p@hunter2", "postgres://localhost/db?password=hunter2&sslmode=what",
	} {
		err := store.Settings{URL: url}.Check()
		if wantError(t, err, "url: "); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestABackupOfAnotherProcessIsOneMoment(t *testing.T) {
	o := storetest.Options(t)
	kill, last := startCounter(t, o, 100)
	file := filepath.Join(t.TempDir(), "realm.zip")
	_, err := backup.Write(t.Context(), backup.Realm{Dir: o.Dir, URL: o.URL}, file)
	check(t, err)
	if _, _, err := backup.Restore(t.Context(), file, backup.Realm{Dir: o.Dir, URL: o.URL}, true); !errors.Is(err, store.ErrInUse) {
		t.Errorf("restoring under a running server: %v", err)
	}
	kill()
	used := last()

	o = storetest.Options(t)
	o.Dir = filepath.Join(o.Dir, "new", "data")
	m, aside, err := backup.Restore(t.Context(), file, backup.Realm{Dir: o.Dir, URL: o.URL}, false)
	if err != nil || aside != (backup.Aside{}) || m.RealmID != 7 {
		t.Fatalf("%+v, %q, %v", m, aside, err)
	}
	s := storetest.Open(t, o)
	values := contents(t, s)
	if next, _ := s.NextID(); values["a"] == "" || values["a"] != values["b"] || next <= used {
		t.Fatalf("restored %v, with ID %d after %d", values, next, used)
	}
}

func TestANodeThatResignsIsExpelled(t *testing.T) {
	o := storetest.Options(t)
	o.Node = &store.NodeOptions{Name: "a", Protocol: 1, Beat: time.Minute, OnRoll: func(saved.Roll) {}}
	s := storetest.Open(t, o)
	s.Resign()
	select {
	case <-s.Lost():
	case <-time.After(time.Minute):
	}
	if err := s.Down(); !errors.Is(err, store.ErrExpelled) {
		t.Errorf("its store says %v", err)
	}
}
