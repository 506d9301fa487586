package backup_test

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/backup"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

func TestAScheduleKeepsTheNewestBackupsOfItsOwnRealm(t *testing.T) {
	folder, leads := filepath.Join(t.TempDir(), "backups"), true
	// Each hour has a new schedule, as after a restart.
	tend := func(o store.Options, hour float64) *backup.Schedule {
		s := &backup.Schedule{
			Settings: backup.Settings{Folder: folder, EveryMinutes: 120, Keep: 2}, Realm: backup.Realm{Dir: o.Dir, URL: o.URL}, RealmID: o.RealmID,
			Leads: func() bool { return leads }, Log: slog.New(slog.DiscardHandler),
		}
		s.Tend(t.Context(), time.Date(2030, 1, 1, 0, int(60*hour), 0, 0, time.UTC))
		return s
	}
	want := func(hours ...string) {
		t.Helper()
		names := []string{"mine.zip"}
		for _, hour := range hours {
			names = append(names, "realm-7-20300101-"+hour+"0000.zip")
		}
		if got := slices.Sorted(maps.Keys(filesIn(t, folder))); !slices.Equal(got, names) {
			t.Fatalf("the folder holds %q, want %q", got, names)
		}
	}
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	check(t, os.WriteFile(folder, nil, 0o600))
	if len(tend(o, 0).Problems()) != 1 {
		t.Error("a folder that cannot be made is no problem")
	}
	check(t, errors.Join(os.Remove(folder), os.Mkdir(folder, 0o700), os.WriteFile(filepath.Join(folder, "mine.zip"), nil, 0o600)))
	for hour := range 8 {
		save(t, s, "hour", fmt.Sprint(hour))
		tend(o, float64(hour))
	}
	want("04", "06")
	leads = false
	tend(o, 8)
	want("04", "06")

	leads = true
	afresh := storetest.Options(t)
	storetest.Open(t, afresh)
	for _, hour := range []float64{8, 10, 12} {
		tend(afresh, hour)
	}
	want("04", "06", "10", "12")

	restored := storetest.Options(t)
	_, _, err := backup.Restore(t.Context(), filepath.Join(folder, "realm-7-20300101-060000.zip"), backup.Realm{Dir: restored.Dir, URL: restored.URL}, false)
	check(t, err)
	wantContents(t, storetest.Open(t, restored), "hour", "6")
}
