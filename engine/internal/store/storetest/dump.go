package storetest

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// Dump gives every row of every table that a database has, sorted, and in the same words on both back ends.
// It leaves out realm.reserved, which a restore raises, and state.key_hash, which only PostgreSQL has.
func Dump(t testing.TB, dir, url string) (lines []string) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var c *store.Conn
	var err error
	list := `SELECT name FROM sqlite_schema WHERE type = 'table'`
	if url == "" {
		c, err = store.OpenUntouched(t.Context(), filepath.Join(dir, datadir.Database))
	} else {
		c, err = store.OpenPostgres(t.Context(), url, false)
		list = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`
	}
	check(err)
	defer c.Close()
	var table string
	var tables []string
	check(c.Each(list, nil, func() { tables = append(tables, table) }, &table))
	for _, table := range tables {
		rows, err := dumpTable(c, table)
		check(err)
		lines = append(lines, rows...)
	}
	slices.Sort(lines)
	return lines
}

func dumpTable(c *store.Conn, table string) (lines []string, _ error) {
	rows, err := c.Query("SELECT * FROM " + table)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	values, fields := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		fields[i] = &values[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(fields...)
		line := []string{table}
		for i, value := range values {
			switch v := value.(type) {
			case []byte:
				value = string(v)
			case bool:
				value = map[bool]int{true: 1}[v]
			}
			if columns[i] != "reserved" && columns[i] != "key_hash" {
				line = append(line, fmt.Sprintf("%s=%#v", columns[i], value))
			}
		}
		lines = append(lines, strings.Join(line, " "))
	}
	return lines, errors.Join(err, rows.Err())
}
