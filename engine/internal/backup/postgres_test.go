//go:build postgres

package backup_test

import (
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/backup"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func realmOf(o store.Options) backup.Realm { return backup.Realm{Dir: o.Dir, URL: o.URL} }

func backUp(t *testing.T, o store.Options) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "realm.zip")
	_, err := backup.Write(t.Context(), realmOf(o), file)
	check(t, err)
	return file
}

func TestARealmGoesToPostgreSQLAndBackWithEveryRowTheSame(t *testing.T) {
	first, moved, back := storetest.Options(t), storetest.Options(t), storetest.Options(t)
	first.URL, back.URL = "", ""
	s := storetest.Open(t, first)
	addPlayer(t, s, "Ånn")
	pairs := []string{"", "no key", "\x00\xff", "\x00\xfe", "empty", "", strings.Repeat("long", 2000), strings.Repeat("x", 1<<20)}
	for pair := range slices.Chunk(pairs, 2) {
		save(t, s, pair[0], pair[1])
	}
	s.Commit(saved.Batch{Reason: "set", Rows: []saved.Row{saved.AttributeRow("p:1", "gold", "", abi.IntValue(1))}}, nil)
	_, err := s.SaveFiles(t.Context(), 0, map[string][]byte{"code": {0, 1}})
	check(t, errors.Join(err, s.Audit(t.Context(), store.AuditEntry{Actor: "a\x00"}), s.Close(t.Context())))

	// What only a realm of several nodes, or a damaged one, has.
	c, err := store.OpenFile(t.Context(), filepath.Join(first.Dir, "realm.db"), "mode=rw")
	check(t, err)
	check(t, c.Script(`INSERT INTO deliveries VALUES (x'703a31', 5, x'00'); INSERT INTO detour VALUES ('p:1', x'61', NULL, 1), ('p:1', x'62', x'', 0)`))
	want := storetest.Dump(t, first.Dir, "")
	check(t, c.Script(`INSERT INTO holders VALUES (x'703a31', 9, 0); INSERT INTO nodes VALUES (9, 'a', 1, 1, 1, x'')`))
	c.Close()

	from := first
	for _, to := range []store.Options{moved, back} {
		_, _, err := backup.Restore(t.Context(), backUp(t, from), realmOf(to), false)
		check(t, err)
		if got := storetest.Dump(t, to.Dir, to.URL); !slices.Equal(got, want) {
			t.Fatalf("the rows are\n%.200q\nand were\n%.200q", got, want)
		}
		from = to
	}
	for _, o := range []store.Options{moved, back} {
		s := storetest.Open(t, o)
		save(t, s, "empty", "changed")
		pairs[5] = "changed"
		wantContents(t, s, pairs...)
	}
}

func TestARestoreKeepsTheTablesThatItReplacesAndNeverReusesAnID(t *testing.T) {
	o := storetest.Options(t)
	s := storetest.Open(t, o)
	save(t, s, "a", "old")
	file := backUp(t, o)
	save(t, s, "a", "new")
	used, _ := s.NextID()

	// Another machine knows nothing of the server's data folder.
	elsewhere := o
	elsewhere.Dir = t.TempDir()
	if _, _, err := backup.Restore(t.Context(), file, realmOf(elsewhere), true); !errors.Is(err, store.ErrInUse) {
		t.Errorf("restoring under a running server: %v", err)
	}
	check(t, s.Close(t.Context()))
	_, _, err := backup.Restore(t.Context(), file, realmOf(elsewhere), false)
	wantError(t, err, "--force")

	// A restore that fails half way changes nothing.
	before := storetest.Dump(t, "", o.URL)
	unfit := storetest.Options(t)
	unfit.URL = ""
	check(t, storetest.Open(t, unfit).Close(t.Context()))
	c, err := store.OpenFile(t.Context(), filepath.Join(unfit.Dir, "realm.db"), "mode=rw")
	check(t, err)
	check(t, c.Script(`INSERT INTO former_names VALUES (1, CAST(x'ff' AS TEXT))`))
	c.Close()
	_, _, err = backup.Restore(t.Context(), backUp(t, unfit), realmOf(o), true)
	if wantError(t, err, "nothing was changed"); !slices.Equal(before, storetest.Dump(t, "", o.URL)) {
		t.Error("the tables have changed")
	}

	_, aside, err := backup.Restore(t.Context(), file, realmOf(o), true)
	check(t, err)
	s = storetest.Open(t, o)
	wantContents(t, s, "a", "old")
	if id, _ := s.NextID(); id <= used {
		t.Errorf("ID %d came after %d", id, used)
	}
	u, err := url.Parse(o.URL)
	check(t, err)
	query := u.Query()
	query.Set("search_path", aside.Schema)
	u.RawQuery = query.Encode()
	if !slices.Equal(before, storetest.Dump(t, "", u.String())) {
		t.Error("the replaced tables are not kept")
	}
	c, err = store.OpenPostgres(t.Context(), o.URL, false)
	check(t, err)
	defer c.Close()
	check(t, c.Script("DROP SCHEMA "+aside.Schema+" CASCADE"))
}
