package store

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// Each commit adds one row to the table ledger, with a block of its entries from the number first to last. Now and then a
// commit replaces those rows by one segment, which is compressed and has a filter of its owners. The ledger has every entry
// above the number in ledger_start, or that is interrupted.

const interrupted = -1

// The blocks are sealed past any of these.
const (
	sealEntries = 1024
	sealBlocks  = 512
	sealBytes   = 1 << 20
	sealAge     = 24 * time.Hour
)

// LedgerSettings is the [ledger] table of hotbay.toml. Its zero value keeps no ledger.
type LedgerSettings struct {
	Enabled  bool `toml:"enabled"`
	KeepDays int  `toml:"keep_days"`
	KeepMiB  int  `toml:"keep_mib"`
}

// DefaultLedgerSettings are those of a game that gives none.
func DefaultLedgerSettings() LedgerSettings {
	return LedgerSettings{Enabled: true, KeepDays: 90, KeepMiB: 4096}
}

type segment struct {
	last  uint64
	bytes int64
}

// A bookkeeper writes the ledger. It belongs to whoever has the writer's connection.
type bookkeeper struct {
	LedgerSettings
	now    func() time.Time
	packer ledger.Packer // which readers share
	// next is the lowest number that no entry has been given, saved or not.
	next uint64
	// damage counts the times that it has met any.
	damage int

	// current says that the books are as the database has them. They are read again after a commit that has failed.
	current bool
	// behind says that other nodes have committed since.
	behind bool
	books
}

type books struct {
	start    int64
	last     uint64
	segments []segment
	bytes    int64
	// tail joins the blocks that are not sealed, which start at the number first.
	tail            []byte
	first           uint64
	blocks, entries int
}

func (k *bookkeeper) load(q *session) error {
	k.books = books{}
	return k.catchUp(q)
}

// catchUp reads what has been added to the ledger, sealed or pruned since the books were last right.
func (k *bookkeeper) catchUp(q *session) error {
	var first, last uint64
	var size int64
	var block []byte
	k.behind = false
	_, err := q.row(`SELECT number FROM ledger_start`, nil, &k.start)
	if err != nil || k.damage > 0 {
		return err
	}
	for k.start != interrupted && len(k.segments) > 0 && k.segments[0].last <= uint64(k.start) && k.last > 0 {
		k.bytes -= k.segments[0].bytes
		k.segments = k.segments[1:]
	}
	const query = `SELECT first, last, length(owners) + length(data), CASE WHEN length(owners) = 0 THEN data END
FROM ledger WHERE last >= $1 ORDER BY last`
	err = q.each(query, []any{int64(k.last)}, func() {
		switch {
		case block == nil && (last > k.last || k.blocks > 0):
			k.addSegment(segment{last, size})
			k.tail, k.blocks, k.entries = k.tail[:0], 0, 0
		case block != nil && last > k.last:
			k.addBlock(first, last, block)
		}
	}, &first, &last, &size, &block)
	k.next = max(k.next, k.last+1, uint64(k.start+1))
	return err
}

func (b *books) addBlock(first, last uint64, block []byte) {
	if b.blocks == 0 {
		b.first = first
	}
	b.tail, b.last = append(b.tail, block...), last
	b.blocks++
	b.entries += ledger.Count(block)
}

func (b *books) addSegment(s segment) {
	b.segments, b.last = append(b.segments, s), s.last
	b.bytes += s.bytes
}

func (k *bookkeeper) older(stamp uint64, age time.Duration) bool {
	return stamp < ledger.StampOf(k.now().Add(-age))
}

func (k *bookkeeper) mustSeal() bool {
	return k.entries >= sealEntries || k.blocks >= sealBlocks || len(k.tail) >= sealBytes || k.blocks > 0 && k.older(k.first, sealAge)
}

func (k *bookkeeper) mustPrune() bool {
	return len(k.segments) > 0 && k.Enabled &&
		(k.bytes > int64(k.KeepMiB)<<20 || k.older(k.segments[0].last, time.Duration(k.KeepDays)*24*time.Hour))
}

func (k *bookkeeper) owesCommit() bool {
	return k.damage < 2 && (!k.current || k.mustSeal() || k.mustPrune() || k.Enabled && k.damage == 0 && k.start == interrupted)
}

// keepLedger is the ledger's part of a commit, and comes before its rows are saved.
func (db *database) keepLedger(q *session, batches []*batch) (err error) {
	k := &db.bookkeeper
	if k.damage >= 2 {
		return nil // even ledger_start is beyond reach
	}
	if !k.current {
		err = k.load(q)
	} else if k.behind && (k.owesCommit() || slices.ContainsFunc(batches, func(b *batch) bool { return len(b.Ledger) > 0 })) {
		err = k.catchUp(q)
	}
	k.current = false
	if err == nil {
		err = k.markStart(q)
	}
	if err == nil && k.start != interrupted {
		err = db.describe(q, batches)
	}
	if err == nil && k.start != interrupted {
		err = k.write(q, batches)
	} else if err == nil && k.mustSeal() {
		err = k.write(q, nil)
	}
	// One segment at a time, so that no commit waits long for it.
	if err == nil && k.mustPrune() {
		err = k.prune(q)
	}
	if _, blamed := errors.AsType[*partError](err); isDamage(err) && !blamed {
		return &partError{error: err, ledger: true}
	}
	return err
}

// markStart notes that the ledger is interrupted, or that it goes on after that.
func (k *bookkeeper) markStart(q *session) error {
	switch keeps := k.Enabled && k.damage == 0; {
	case keeps && k.start == interrupted:
		k.next = max(k.next, ledger.StampOf(k.now()))
		return k.setStart(q, int64(k.next-1))
	case !keeps && k.start != interrupted:
		return k.setStart(q, interrupted)
	}
	return nil
}

func (k *bookkeeper) setStart(q *session, number int64) error {
	k.start = number
	_, err := q.exec(`UPDATE ledger_start SET number = $1`, number)
	return err
}

// describe gives entries to the batches that only have a reason. They keep them through a retry, which may find their rows saved.
func (db *database) describe(q *session, batches []*batch) (err error) {
	for i, b := range batches {
		if b.Reason == "" || b.Ledger != nil {
			continue
		}
		owners, earlier := map[saved.OwnerID]map[string][]byte{}, latestRows(batches[:i])
		entries := ledger.Describe(b.Batch, func(owner saved.OwnerID, key string) []byte {
			if owners[owner] == nil && err == nil {
				owners[owner], err = db.valuesAfter(q, owner, earlier)
			}
			return owners[owner][key]
		})
		if err != nil {
			return err
		}
		b.Ledger = entries
	}
	return nil
}

// valuesAfter is what an owner has once some rows have been saved. Rows that cannot be read count as absent.
func (db *database) valuesAfter(q *session, owner saved.OwnerID, later []saved.Row) (map[string][]byte, error) {
	var rows []saved.Row
	var err error
	if db.detoured[owner] {
		rows, err = db.loadDetour(q, owner)
	} else {
		rows, err = db.load(q, owner)
	}
	values := map[string][]byte{}
	for _, row := range append(rows, later...) {
		if row.Owner == owner {
			values[row.Key] = row.Value
		}
	}
	return values, blame(owner, err)
}

const insertLedgerRow = `INSERT INTO ledger (last, first, owners, data) VALUES ($1, $2, $3, $4)`

func (k *bookkeeper) write(q *session, batches []*batch) error {
	var block []byte
	var first, last uint64
	k.next = max(k.next, ledger.StampOf(k.now()))
	for _, b := range batches {
		if b.stamp == 0 {
			b.stamp, b.entries = k.next, uint64(ledger.Count(b.Ledger))
			k.next += b.entries
		}
		// An attempt whose outcome was unknown may have saved it.
		if b.entries > 0 && b.stamp > k.last {
			if block == nil {
				first = b.stamp
			}
			block, last = ledger.Append(block, b.stamp, b.Ledger), b.stamp+b.entries-1
		}
	}
	if block != nil {
		k.addBlock(first, last, block)
	}
	if !k.mustSeal() {
		if block == nil {
			return nil
		}
		_, err := q.exec(insertLedgerRow, int64(last), int64(first), []byte{}, block)
		return err
	}
	return k.seal(q)
}

func (k *bookkeeper) seal(q *session) error {
	if _, err := q.exec(`DELETE FROM ledger WHERE last >= $1`, int64(k.first)); err != nil {
		return err
	}
	owners, data := k.packer.Seal(k.tail)
	k.addSegment(segment{k.last, int64(len(owners) + len(data))})
	k.tail, k.blocks, k.entries = make([]byte, 0, min(len(k.tail), 2*sealBytes)), 0, 0
	if _, err := q.exec(insertLedgerRow, int64(k.last), int64(k.first), []byte(owners), data); err != nil {
		return fmt.Errorf("sealing the ledger: %w", err)
	}
	return nil
}

func (k *bookkeeper) prune(q *session) error {
	oldest := k.segments[0]
	k.segments = k.segments[1:]
	k.bytes -= oldest.bytes
	if _, err := q.exec(`DELETE FROM ledger WHERE last = $1`, int64(oldest.last)); err != nil || k.start == interrupted {
		return err
	}
	return k.setStart(q, max(k.start, int64(oldest.last)))
}
