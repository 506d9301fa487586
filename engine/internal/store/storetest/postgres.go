//go:build postgres

package storetest

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"
)

func newDatabase(t testing.TB) string {
	t.Helper()
	server := os.Getenv("HOTBAY_TEST_POSTGRES")
	u, err := url.Parse(server)
	if server == "" || err != nil {
		t.Fatal("HOTBAY_TEST_POSTGRES must be a PostgreSQL URL; .ci/postgres starts a server and sets it")
	}
	db, err := sql.Open("pgx", server)
	if err != nil {
		t.Fatal(err)
	}
	db.SetMaxIdleConns(0)
	schema := "test_" + strings.ToLower(rand.Text())
	if _, err := db.Exec("CREATE SCHEMA " + schema); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, err := db.Exec("DROP SCHEMA " + schema + " CASCADE"); err != nil {
			t.Error(err)
		}
		_ = db.Close()
	})
	query := u.Query()
	query.Set("search_path", schema)
	u.RawQuery = query.Encode()
	return u.String()
}
