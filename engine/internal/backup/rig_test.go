package backup_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/engine/internal/store/storetest"
)

const town = saved.OwnerID("s:town")

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v, want an error with %q", err, part)
	}
}

func save(t testing.TB, s *store.Store, key, value string) {
	t.Helper()
	s.Commit(saved.Batch{Rows: []saved.Row{{Owner: town, Key: key, Value: []byte(value)}}}, nil)
	check(t, s.Flush(t.Context()))
}

func addPlayer(t testing.TB, s *store.Store, name string) {
	t.Helper()
	id, _ := s.NextID()
	check(t, storetest.Enter(t.Context(), s, id, name))
}

func wantContents(t testing.TB, s *store.Store, pairs ...string) {
	t.Helper()
	rows, err := storetest.Load(s, town)
	check(t, err)
	var got []string
	for _, r := range rows {
		got = append(got, r.Key, string(r.Value))
	}
	if !slices.Equal(got, pairs) {
		t.Fatalf("the store holds %q, want %q", got, pairs)
	}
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
