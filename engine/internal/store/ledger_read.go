package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
)

// A ledger is read a page at a time, so that a long read holds no connection while it decodes.
const (
	pageRows     = 512
	pageSegments = 16
)

type ledgerRow struct {
	first, last uint64
	sealed      bool
	data        []byte
}

// ReadLedger passes on the entries of a range that were saved before the call, a block at a time, until each reports false.
// Blocks hold whole transactions. The slice is used again.
func (s *Store) ReadLedger(ctx context.Context, r ledger.Range, each func([]ledger.Entry) bool) error {
	r.After = max(r.After, max(r.Since, 1)-1)
	var entries []ledger.Entry
	for more := true; more; {
		var page []ledgerRow
		within := r
		err := s.snapshot(ctx, func(q *session) (err error) {
			page, more, err = ledgerPage(q, &r)
			return err
		})
		for i := 0; i < len(page) && err == nil; i++ {
			if entries, err = page[i].read(s.db.bookkeeper.packer, entries[:0], &within); err == nil && len(entries) > 0 && !each(entries) {
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (row ledgerRow) read(p ledger.Packer, entries []ledger.Entry, r *ledger.Range) (_ []ledger.Entry, err error) {
	if row.sealed {
		row.data, err = p.Unseal(row.data)
	}
	if err == nil {
		entries, err = ledger.Read(entries, row.data, r.Owners...)
	}
	if err != nil {
		return nil, fmt.Errorf("the ledger is damaged at %s: %w", ledger.TimeOf(row.first).Format(time.RFC3339), err)
	}
	if len(entries) > 0 && (!r.Holds(&entries[0]) || !r.Holds(&entries[len(entries)-1])) {
		entries = slices.DeleteFunc(entries, func(e ledger.Entry) bool { return !r.Holds(&e) })
	}
	if !r.Erased {
		entries = slices.DeleteFunc(entries, func(e ledger.Entry) bool { return e.Erased })
	}
	if r.Newest {
		slices.Reverse(entries)
	}
	return entries, nil
}

// checkWhole is ledger.ErrGone unless the ledger has every entry above a number.
func checkWhole(q *session, after uint64) error {
	var start int64
	switch _, err := q.row(`SELECT number FROM ledger_start`, nil, &start); {
	case err != nil:
		return err
	case start == interrupted:
		return fmt.Errorf("%w, since it is turned off or damaged", ledger.ErrGone)
	case after < uint64(start):
		return fmt.Errorf("%w: it is whole from %s on", ledger.ErrGone, ledger.TimeOf(uint64(start)+1).Format(time.RFC3339Nano))
	}
	return nil
}

// ledgerPage reads the next rows of a range, and takes them off it.
func ledgerPage(q *session, r *ledger.Range) (page []ledgerRow, more bool, err error) {
	if r.Whole {
		if err := checkWhole(q, r.After); err != nil {
			return nil, false, err
		}
	}
	top, err := topRow(q, r)
	if err != nil {
		return nil, false, err
	}
	query := `SELECT first, last, owners, CASE WHEN length(owners) = 0 THEN data END FROM ledger WHERE last > $1 AND last <= $2 ORDER BY last`
	if r.Newest {
		query += ` DESC`
	}
	var row ledgerRow
	var owners sql.RawBytes
	seen, segments := 0, 0
	err = q.while(query+` LIMIT $3`, []any{int64(r.After), top, pageRows}, func() bool {
		seen++
		if row.sealed = len(owners) > 0; !row.sealed {
			page = append(page, row)
		} else if len(r.Owners) == 0 || ledger.Filter(owners).MayHold(r.Owners) {
			page = append(page, row)
			segments++
		}
		return segments < pageSegments
	}, &row.first, &row.last, &owners, &row.data)
	for i := 0; i < len(page) && err == nil; i++ {
		if page[i].sealed {
			_, err = q.row(`SELECT data FROM ledger WHERE last = $1`, []any{int64(page[i].last)}, &page[i].data)
		}
	}
	if r.Newest {
		r.Before = row.first
	} else {
		r.After = row.last
	}
	return page, seen > 0 && r.After+1 < r.Before && (seen == pageRows || segments == pageSegments), err
}

// topRow finds the last row that a range reaches into. A range without an end is given the one that the ledger has now.
func topRow(q *session, r *ledger.Range) (top int64, err error) {
	end, found := r.Until, false
	if r.Before != 0 {
		end = r.Before - 1
	}
	if end != 0 {
		found, err = q.row(`SELECT last FROM ledger WHERE last >= $1 ORDER BY last LIMIT 1`, []any{int64(end)}, &top)
	}
	if !found && err == nil {
		_, err = q.row(`SELECT coalesce(max(last), 0) FROM ledger`, nil, &top)
	}
	if r.Before == 0 {
		r.Before = uint64(top) + 1
	}
	return top, err
}
