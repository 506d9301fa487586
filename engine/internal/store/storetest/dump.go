package storetest

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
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

// Traces lists the rows and the entries of the ledger that hold a text, whatever its case.
func Traces(t testing.TB, dir, url, text string) []string {
	t.Helper()
	lines, packer := Dump(t, dir, url), ledger.NewPacker()
	for _, line := range lines {
		_, quoted, _ := strings.Cut(line, " data=")
		if !strings.HasPrefix(line, "ledger ") || strings.Contains(line, ` owners="" `) {
			continue
		}
		segment, _ := strconv.Unquote(quoted) // what is cut does not unseal
		block, err := packer.Unseal([]byte(segment))
		if err != nil || len(block) == 0 {
			t.Fatalf("%.200s: %v", line, err)
		}
		lines = append(lines, fmt.Sprintf("ledger %q", block))
	}
	return slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(strings.ToLower(line), strings.ToLower(text)) })
}
