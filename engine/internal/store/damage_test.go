//go:build !postgres

package store_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/backup"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

func TestADamagedPageCostsOnlyThoseWhoseRowsAreOnIt(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	var owners []saved.OwnerID
	model := map[saved.OwnerID][]saved.Row{}
	write := func(b saved.Batch) {
		for _, r := range b.Rows {
			model[r.Owner] = append(model[r.Owner], r)
		}
		for _, p := range b.Posts {
			model[p.To] = append([]saved.Row{p.Row()}, model[p.To]...)
		}
		waitFor(t, "a batch is saved", commit(s, b))
	}
	// Each player's rows fill about a page.
	fill := func(owner saved.OwnerID, prefix string) (b saved.Batch) {
		for i := range 8 {
			b.Rows = append(b.Rows, saved.Row{Owner: owner, Key: fmt.Sprint(prefix, i), Value: fmt.Appendf(nil, "%s#%d%400s", owner, i, "")})
		}
		return b
	}
	save(t, s, "empty", "")
	for i := range 20 {
		owners = append(owners, saved.PlayerOwner(addPlayer(t, s, fmt.Sprint("player", i))))
		write(fill(owners[i], "bag"))
	}
	check(t, s.Close(t.Context()))

	const pageSize = 4096
	victim, path := owners[10], filepath.Join(o.Dir, "realm.db")
	execute(t, outsider(t, o), "VACUUM; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA journal_mode = DELETE")
	data, err := os.ReadFile(path)
	check(t, err)
	page := bytes.LastIndex(data, []byte(victim+"#3")) / pageSize * pageSize
	replacePage := func(content []byte) {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		check(t, err)
		defer f.Close()
		_, err = f.WriteAt(content, int64(page))
		check(t, err)
	}
	replacePage(bytes.Repeat([]byte("x"), pageSize))

	var log bytes.Buffer
	o.Logger = slog.New(slog.NewTextHandler(&log, nil))
	s = storetest.Open(t, o)
	unreadable := func() (n int) {
		for _, owner := range owners {
			rows, err := storetest.Load(s, owner)
			if err != nil {
				wantError(t, err, "malformed")
				n++
			} else if !reflect.DeepEqual(rows, model[owner]) {
				t.Fatalf("%s has %d rows, and should have %d", owner, len(rows), len(model[owner]))
			}
		}
		return n
	}
	lost := unreadable()
	// Everyone is sent a post and grows, which has SQLite shift rows among neighbouring pages.
	for i, owner := range owners {
		b := fill(owner, "chest")
		b.Posts = []saved.Post{{ID: uint64(i + 1), To: owner, From: town, Payload: []byte("gift")}}
		model[owner] = model[owner][1:]
		s.Commit(saved.Batch{Rows: []saved.Row{{Owner: owner, Key: "bag0"}}}, nil)
		write(b)
	}
	for range 2 {
		ok, problems := s.Health()
		if n := unreadable(); lost == 0 || n > 3 || !ok || len(problems) != 1 || !strings.Contains(problems[0], "damaged") {
			t.Fatalf("%d and then %d players are unreadable; usable %v with %q", lost, n, ok, problems)
		}
		s = reopen(t, s, o)
	}
	_, err = backup.Write(t.Context(), backup.Realm{Dir: o.Dir}, filepath.Join(t.TempDir(), "realm.zip"))
	wantError(t, err, "repair")
	check(t, s.Close(t.Context()))
	if strings.Contains(log.String(), "store is down") || !strings.Contains(log.String(), string(victim)) {
		t.Error(log.String())
	}

	// A repair keeps all but the page's own rows, and names whose those were.
	repaired := o
	repaired.Dir = t.TempDir()
	check(t, os.CopyFS(repaired.Dir, os.DirFS(o.Dir)))
	affected, _, err := backup.Repair(t.Context(), repaired.Dir)
	check(t, err)
	s = storetest.Open(t, repaired)
	gone := 0
	for i, owner := range owners {
		rows, err := storetest.Load(s, owner)
		check(t, err)
		gone += len(model[owner]) - len(rows)
		if !reflect.DeepEqual(rows, model[owner]) && !strings.Contains(fmt.Sprint(affected), fmt.Sprintf(`"player%d"`, i)) {
			t.Errorf("player%d has lost rows, and only %q are named", i, affected)
		}
	}
	if onPage := bytes.Count(data[page:page+pageSize], []byte("#")); gone == 0 || gone > onPage || len(affected) > 3 {
		t.Errorf("%d rows are gone of %d on the page, and %q are named", gone, onPage, affected)
	}
	wantContents(t, s, "empty", "")
	_, err = backup.Write(t.Context(), backup.Realm{Dir: repaired.Dir}, filepath.Join(t.TempDir(), "realm.zip"))
	check(t, err)

	replacePage(data[page : page+pageSize])
	s = storetest.Open(t, o)
	aside, err := s.SQL(t.Context(), "SELECT count(*) FROM detour")
	if n := unreadable(); n != 0 || aside != "0" || s.Stats().Damage != "" {
		t.Errorf("with the page put back, %d are unreadable and %s rows are aside: %v", n, aside, err)
	}
}

func TestADamagedFirstPageIsRefusedWithTheRemedy(t *testing.T) {
	o := storetest.Options(t)
	check(t, storetest.Open(t, o).Close(t.Context()))
	check(t, os.WriteFile(filepath.Join(o.Dir, "realm.db"), bytes.Repeat([]byte("x"), 8192), 0o600))
	_, err := store.Open(t.Context(), o)
	wantError(t, err, "restore a backup")
}
