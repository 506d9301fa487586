package store

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/index"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// A span counts an index's entries from the order first up to that of the next span. A rank
// is then a sum over the spans before it, and a count within one, however large the index is.
type span struct {
	first   string
	entries int
}

// A span is split above maxSpan entries, and joins the one before it if the two have at most minSpan.
const (
	maxSpan = 1024
	minSpan = 256
)

func (k *keptIndex) loadSpans(q *session) error {
	var first []byte
	var n int
	k.spans, k.outdated = []span{{}}, false
	return q.each(`SELECT first, entries FROM index_spans WHERE first >= $1 AND first < $2 ORDER BY first`, []any{k.key(""), k.key(index.End)}, func() {
		if order := string(first[len(keyPrefix(k.id)):]); order == "" {
			k.spans[0].entries = n
		} else {
			k.spans = append(k.spans, span{order, n})
		}
	}, &first, &n)
}

// spanOf is the place of the span that holds an order.
func (k *keptIndex) spanOf(order string) int {
	i, found := slices.BinarySearchFunc(k.spans, order, func(s span, order string) int { return strings.Compare(s.first, order) })
	if found {
		return i
	}
	return i - 1
}

// These take one value for each argument in SQLite, and an array of them in PostgreSQL.
var (
	deleteEntries = script{
		sqlite:   `DELETE FROM index_entries WHERE item = $1 RETURNING place`,
		postgres: `DELETE FROM index_entries WHERE item = ANY($1::bytea[]) RETURNING place`,
	}
	insertEntries = script{
		sqlite:   `INSERT INTO index_entries (place, item, player, value) VALUES ($1, $2, $3, $4)`,
		postgres: `INSERT INTO index_entries (place, item, player, value) SELECT * FROM unnest($1::bytea[], $2::bytea[], $3::bigint[], $4::bytea[])`,
	}
	saveSpans = script{
		sqlite: `INSERT OR REPLACE INTO index_spans (first, entries) VALUES ($1, $2)`,
		postgres: `INSERT INTO index_spans (first, entries) SELECT * FROM unnest($1::bytea[], $2::bigint[])
ON CONFLICT (first) DO UPDATE SET entries = excluded.entries`,
	}
)

// eachOf runs one of those for some slices of equal length, and passes on what it returns if returned is not nil.
func (db *database) eachOf(q *session, s script, returned func([]byte), columns ...any) error {
	return db.forEach(func(args []any) error {
		var result []byte
		if returned != nil {
			return q.each(db.dialect(s), args, func() { returned(result) }, &result)
		}
		_, err := q.exec(db.dialect(s), args...)
		return err
	}, columns...)
}

// forEach calls run with some slices of equal length in PostgreSQL, and with each of their rows in SQLite.
func (db *database) forEach(run func(args []any) error, columns ...any) (err error) {
	n := reflect.ValueOf(columns[0]).Len()
	if n > 0 && db.kind() == "postgres" {
		return run(columns)
	}
	args := make([]any, len(columns))
	for row := 0; row < n && err == nil; row++ {
		for i, column := range columns {
			args[i] = reflect.ValueOf(column).Index(row).Interface()
		}
		err = run(args)
	}
	return err
}

// enter replaces the entries of those among some rows that an index covers. It takes at most one row for a key.
func (db *database) enter(q *session, k *keptIndex, rows []saved.Row) error {
	var replaced, places, items, values [][]byte
	var players []int64
	changes := map[int]int{} // by span
	for _, row := range rows {
		e, covered := k.Entry(row)
		if covered && k.outdated {
			if err := k.loadSpans(q); err != nil {
				return err
			}
		}
		if covered {
			replaced = append(replaced, k.key(e.Item))
		}
		if e.Order != "" {
			player, _ := e.Whose()
			places, items = append(places, k.key(e.Order)), append(items, k.key(e.Item))
			players, values = append(players, int64(player)), append(values, e.Value)
			changes[k.spanOf(e.Order)]++
		}
	}
	left := func(place []byte) { changes[k.spanOf(string(place[len(keyPrefix(k.id)):]))]-- }
	if err := db.eachOf(q, deleteEntries, left, replaced); err != nil {
		return err
	}
	if err := db.eachOf(q, insertEntries, nil, places, items, players, values); err != nil {
		return err
	}
	return db.recount(q, k, changes)
}

// recount changes the counts of some spans, and splits and joins them.
func (db *database) recount(q *session, k *keptIndex, changes map[int]int) error {
	for i, by := range changes {
		k.spans[i].entries += by
	}
	changed := map[string]bool{}
	// From the back, so that the places of those that are still to come hold.
	for _, i := range slices.Backward(slices.Sorted(maps.Keys(changes))) {
		if changes[i] == 0 {
			continue
		}
		if s := k.spans[i]; i > 0 && s.entries+k.spans[i-1].entries <= minSpan {
			if _, err := q.exec(`DELETE FROM index_spans WHERE first = $1`, k.key(s.first)); err != nil {
				return err
			}
			delete(changed, s.first)
			k.spans = slices.Delete(k.spans, i, i+1)
			i--
			k.spans[i].entries += s.entries
		}
		for changed[k.spans[i].first] = true; k.spans[i].entries > maxSpan; i++ {
			if err := k.split(q, i); err != nil {
				return err
			}
			changed[k.spans[i+1].first] = true
		}
	}
	var firsts [][]byte
	var counts []int64
	for first := range changed {
		firsts, counts = append(firsts, k.key(first)), append(counts, int64(k.spans[k.spanOf(first)].entries))
	}
	return db.eachOf(q, saveSpans, nil, firsts, counts)
}

// split leaves a span with half of maxSpan entries, and puts the rest into a new one.
func (k *keptIndex) split(q *session, i int) error {
	const kept = maxSpan / 2
	var place []byte
	found, err := q.row(`SELECT place FROM index_entries WHERE place >= $1 AND place < $2 ORDER BY place LIMIT 1 OFFSET $3`,
		[]any{k.key(k.spans[i].first), k.key(index.End), kept}, &place)
	if err == nil && !found {
		err = errMiscounted
	}
	if err != nil {
		return err
	}
	k.spans = slices.Insert(k.spans, i+1, span{string(place[len(keyPrefix(k.id)):]), k.spans[i].entries - kept})
	k.spans[i].entries = kept
	return nil
}
