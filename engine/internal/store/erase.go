package store

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// The methods in this file go through all that is stored, for a deleted account's traces. They read in short
// steps and rest as long as each has taken, so they hold up no commit and leave most of a core to the game.

// scanRows is how many rows one step reads.
const scanRows = 2000

var rowsAfter = script{
	sqlite:   `SELECT owner, key, value FROM state WHERE (owner, key) > ($1, $2) ORDER BY owner, key LIMIT $3`,
	postgres: `SELECT owner, key, value FROM state WHERE (owner, key_hash) > ($1, sha256($2)) ORDER BY owner, key_hash LIMIT $3`,
}

// paced calls step until it has no more to do.
func paced(ctx context.Context, step func() (more bool, err error)) error {
	for {
		began := time.Now()
		if more, err := step(); !more || err != nil {
			return err
		}
		if err := sleep(ctx, time.Since(began)); err != nil {
			return err
		}
	}
}

// EachRow visits the rows of all owners. It is no one moment of them.
func (s *Store) EachRow(ctx context.Context, visit func(saved.Row)) error {
	var owner, key, value []byte
	return paced(ctx, func() (bool, error) {
		read := 0
		next := func() {
			read++
			visit(saved.Row{Owner: saved.OwnerID(owner), Key: string(key), Value: value})
		}
		err := s.snapshot(ctx, func(q *session) error {
			after := []any{s.db.owner(saved.OwnerID(owner)), append([]byte{}, key...), scanRows}
			if err := q.each(s.db.dialect(rowsAfter), after, next, &owner, &key, &value); err != nil || read == scanRows {
				return err
			}
			defer func() { read = 0 }()
			return q.each(`SELECT owner, key, value FROM detour WHERE NOT deleted`, nil, next, &owner, &key, &value)
		})
		return read > 0, err
	})
}

// EraseInLedger rewrites the entries that were saved before the call.
func (s *Store) EraseInLedger(ctx context.Context, e ledger.Eraser) error {
	// Each node has the unsealed blocks in memory, and would bring them back when it seals them.
	top, err := ask(ctx, s, writes, s.db.bookkeeper.sealNow)
	if err != nil {
		return err
	}
	var row ledgerRow
	return paced(ctx, func() (found bool, err error) {
		err = s.snapshot(ctx, func(q *session) (err error) {
			found, err = q.row(`SELECT first, last, length(owners) > 0, data FROM ledger WHERE last > $1 AND last <= $2 ORDER BY last LIMIT 1`,
				[]any{int64(row.last), top}, &row.first, &row.last, &row.sealed, &row.data)
			return err
		})
		if found && err == nil {
			err = s.eraseInRow(ctx, row, e)
		}
		return found, err
	})
}

// sealNow returns the number of the ledger's last entry.
func (k *bookkeeper) sealNow(q *session) (last int64, err error) {
	if k.behind {
		err = k.catchUp(q)
	}
	if err == nil && k.blocks > 0 {
		err = k.seal(q)
	}
	if err == nil {
		_, err = q.row(`SELECT coalesce(max(last), 0) FROM ledger`, nil, &last)
	}
	return last, err
}

func (s *Store) eraseInRow(ctx context.Context, row ledgerRow, e ledger.Eraser) (err error) {
	packer, block, owners := s.db.bookkeeper.packer, row.data, ledger.Filter{}
	if row.sealed {
		block, err = packer.Unseal(block)
	}
	if err == nil {
		block, err = e.Erase(block)
	}
	if err != nil {
		return fmt.Errorf("the ledger is damaged at %s: %w", ledger.TimeOf(row.first).Format(time.RFC3339), err)
	} else if block == nil {
		return nil
	}
	if row.sealed {
		owners, block = packer.Seal(block)
	}
	_, err = ask(ctx, s, writes, func(q *session) (bool, error) {
		return q.exec(`UPDATE ledger SET owners = $1, data = $2 WHERE last = $3`, []byte(owners), block, int64(row.last))
	})
	return err
}

// EraseInSpans moves the chosen ones among those starts of indexes' spans that still have the fields of an entry that is gone.
func (s *Store) EraseInSpans(ctx context.Context, chosen func(first string) bool) error {
	var first []byte
	var stale [][]byte
	err := s.snapshot(ctx, func(q *session) error {
		return q.each(`SELECT first FROM index_spans WHERE length(first) > $1 AND NOT EXISTS (SELECT 1 FROM index_entries WHERE place = first)`,
			[]any{len(keyPrefix(0))}, func() {
				if chosen(string(first)) {
					stale = append(stale, first)
				}
			}, &first)
	})
	for i := 0; i < len(stale) && err == nil; i++ {
		_, err = ask(ctx, s, writes, func(q *session) (bool, error) {
			if err := moveSpan(q, stale[i]); err != nil {
				return false, err
			}
			return true, s.db.indexer.load(q)
		})
	}
	return err
}

// moveSpan starts a span at its first entry, or removes one that has none.
func moveSpan(q *session, first []byte) error {
	var entries int
	var place []byte
	if _, err := q.row(`DELETE FROM index_spans WHERE first = $1 RETURNING entries`, []any{first}, &entries); err != nil || entries == 0 {
		return err
	}
	_, err := q.row(`SELECT place FROM index_entries WHERE place >= $1 ORDER BY place LIMIT 1`, []any{first}, &place)
	if err == nil && bytes.HasPrefix(place, first[:len(keyPrefix(0))]) { // unless the index is being dropped
		_, err = q.exec(`INSERT INTO index_spans (first, entries) VALUES ($1, $2) ON CONFLICT DO NOTHING`, place, entries)
	}
	return err
}

// EditAudit saves the target, the detail and the error that edit gives each entry of the audit log.
func (s *Store) EditAudit(ctx context.Context, edit func(AuditEntry) AuditEntry) error {
	var before uint64
	return paced(ctx, func() (bool, error) {
		page, err := s.AuditLog(ctx, before, maxListed)
		var changed []AuditEntry
		for _, e := range page {
			if before = e.ID; edit(e) != e {
				changed = append(changed, edit(e))
			}
		}
		if len(changed) > 0 {
			_, err = ask(ctx, s, writes, func(q *session) (_ bool, err error) {
				for i := 0; i < len(changed) && err == nil; i++ {
					e := changed[i]
					_, err = q.exec(`UPDATE audit SET target = $1, detail = $2, error = $3 WHERE id = $4`, e.Target, e.Detail, e.Error, int64(e.ID))
				}
				return true, err
			})
		}
		return len(page) > 0, err
	})
}
