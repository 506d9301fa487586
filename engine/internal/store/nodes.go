package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// Several nodes share one database. Each has a row in the table nodes, the roll, and each of its commits fails unless that
// row is still there. So once a node has been expelled, nothing that it has in memory can be saved, and others may take
// over what it held.
//
// A commit first saves its rows, which belong to owners that only its node holds. Then it takes the realm's turn, which is
// the lock on the row of the table realm, for all that nodes have in common: the roll, holders, posts, the ledger, indexes,
// accounts and IDs. So those have one order, as they have on one server.

// sharedHolder is the mark in the realm table while nodes share the database.
const sharedHolder = -1

// MaxNodes is how many the roll may list.
const MaxNodes = 64

// lastRunFile in a node's data folder holds its last ID. Whoever has the folder's lock knows that this run is over.
const lastRunFile = "node.last"

// NodeOptions describe one of several nodes.
type NodeOptions struct {
	Name string
	// Protocol must be the same on all nodes.
	Protocol int
	// Beat is the longest that a node goes without a commit.
	Beat time.Duration
	// OnRoll follows each commit, on the writer goroutine. It must not block.
	OnRoll func(saved.Roll)
}

// A node is this server's part in the roll. But for its ID and its atomic fields, it belongs to the writer.
type node struct {
	NodeOptions
	id  saved.NodeID
	key int64 // of its connection's advisory lock

	info   atomic.Pointer[[]byte]
	fetch  atomic.Bool
	leaves atomic.Bool

	roll saved.Roll
	// beat counts its attempts to commit, and infoRead is when one last read what the others say of themselves.
	beat     uint64
	infoRead time.Time
	// turn is the number of its latest commit among all nodes'.
	turn uint64
	// given is the highest counter of any node's IDs, as far as it has been saved.
	given uint64
	// last is what the latest attempt has done, if it got as far as its COMMIT, and has not been taken for saved yet.
	last *attempt
	// delivered holds the posts that commits have taken for this node, and that OnPost has yet to hear of.
	delivered []saved.Post
}

// An attempt is what must be known of a commit, should it turn out to be saved.
type attempt struct {
	beat    uint64
	batches []*batch
	// stays holds, for each batch, the posts that have not left for another node.
	stays     [][]saved.Post
	delivered []saved.Post
}

func (n *node) lane() lane {
	if n == nil {
		return lane{0, 1}
	}
	place := slices.IndexFunc(n.roll.Members, func(m saved.Member) bool { return m.ID == n.id })
	return lane{uint64(max(place, 0)), uint64(max(len(n.roll.Members), 1))}
}

// leads reports whether this server does what only one may, such as choosing the indexes.
func (n *node) leads() bool { return n.lane().place == 0 }

func (n *node) owesCommit() bool {
	return n != nil && (n.fetch.Load() || time.Since(n.roll.Began) >= n.Beat/2)
}

func (n *node) publish(began time.Time) saved.Roll {
	n.roll.Began = began
	return n.roll
}

func (db *database) key() int64 {
	if db.node != nil {
		return db.node.key
	}
	return db.holder
}

var (
	// Nodes that start together join one after another. The second key of the lock spells "Join".
	awaitJoiners = script{sqlite: `SELECT 1`, postgres: `SELECT pg_advisory_xact_lock(1215263842, 1248815470)`}
	lockRealm    = script{sqlite: `SELECT 1`, postgres: `SELECT 1 FROM realm FOR UPDATE`}
	connected    = script{
		sqlite: `SELECT name, protocol FROM nodes`,
		postgres: `SELECT name, protocol FROM nodes WHERE key IN (
	SELECT (classid::bigint << 32) | objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1)`,
	}
	turnLimits = script{sqlite: `SELECT 1`, postgres: postgresTurnLimits}
)

// awaitJoiners gives a node that starts the realm's turn, so that the header which it reads stays true.
func (db *database) awaitJoiners(q *session) error {
	if db.node == nil {
		return nil
	}
	if err := q.script(db.dialect(awaitJoiners)); err != nil {
		return err
	}
	h, err := db.header(q)
	if err != nil || h.format == 0 {
		return err
	}
	return q.script(db.dialect(lockRealm))
}

// company reports whether other nodes are running, and refuses to join those of a release that this one cannot work with.
func (db *database) company(q *session, h header) (found bool, err error) {
	const firstWithNodes = 2
	if db.node == nil || h.format < firstWithNodes {
		return false, nil
	}
	var name string
	var protocol int
	var misfit error
	err = q.each(db.dialect(connected), nil, func() {
		found = true
		if protocol != db.node.Protocol || h.format != len(migrations) {
			misfit = fmt.Errorf("node %s runs a release with node protocol %d and database format %d, and this one has %d and %d; "+
				"stop all nodes before you start this release", name, protocol, h.format, db.node.Protocol, len(migrations))
		}
	}, &name, &protocol)
	return found, cmp.Or(err, misfit)
}

// enrol is the roll's part of a start. It comes before the realm table is given this server's mark.
func (db *database) enrol(q *session, dir string) error {
	n := db.node
	if n == nil {
		if err := q.script(`DELETE FROM nodes; DELETE FROM holders`); err != nil {
			return err
		}
		_, err := db.deliver(q, saved.Nobody)
		return err
	}
	last, _ := os.ReadFile(filepath.Join(dir, lastRunFile)) // a new folder has none
	lastID, _ := strconv.ParseInt(string(last), 10, 64)
	_, err := q.exec(`DELETE FROM nodes WHERE id = $1 AND name = $2 OR protocol <> $3`, lastID, n.Name, n.Protocol)
	if err == nil {
		err = rollChanged(q)
	}
	if err != nil {
		return err
	}
	n.id = saved.FirstNode + saved.NodeID(db.commits)
	if _, err := q.exec(`INSERT INTO nodes VALUES ($1, $2, $3, $4, 0, $5)`, int64(n.id), n.Name, n.key, n.Protocol, []byte{}); err != nil {
		return err
	}
	if _, err := q.exec(`INSERT INTO holders VALUES ($1, $2, 0)`, []byte(n.id.Owner()), int64(n.id)); err != nil {
		return err
	}
	if _, err := db.readRoll(q, true); err != nil {
		return err
	}
	if len(n.roll.Members) > MaxNodes {
		return fmt.Errorf("the realm has %d nodes already, which is the limit", MaxNodes)
	}
	return nil
}

// begun follows a node's start, whose migrations had no limits on their time.
func (db *database) begun(ctx context.Context, dir string) error {
	if dir != "" {
		if err := os.WriteFile(filepath.Join(dir, lastRunFile), fmt.Append(nil, db.node.id), 0o600); err != nil {
			return err
		}
	}
	return db.read(ctx, func(q *session) error { return q.script(db.dialect(turnLimits)) })
}

// rollChanged frees all that nodes held which are gone. The IDs go on above all that are reserved, since their lanes change.
func rollChanged(q *session) error {
	return q.script(fmt.Sprintf(`UPDATE realm SET given = reserved;
DELETE FROM holders WHERE node <> %d AND node NOT IN (SELECT id FROM nodes) OR giver <> 0 AND giver NOT IN (SELECT id FROM nodes)`, saved.Lent))
}

// readRoll also reports whether posts are on their way between nodes.
func (db *database) readRoll(q *session, withInfo bool) (deliveries bool, err error) {
	n := db.node
	known := n.roll.Members
	var members []saved.Member
	var m saved.Member
	err = q.each(`SELECT id, name, beat, CASE WHEN $1 THEN info END, (SELECT number FROM versions_revision), EXISTS (SELECT 1 FROM deliveries)
FROM nodes ORDER BY id`, []any{withInfo}, func() {
		if i := slices.IndexFunc(known, func(old saved.Member) bool { return old.ID == m.ID }); !withInfo && i >= 0 {
			m.Info = known[i].Info
		}
		members = append(members, m)
	}, &m.ID, &m.Name, &m.Beat, &m.Info, &n.roll.Revision, &deliveries)
	if err == nil {
		n.roll.Members = members
	}
	return deliveries, err
}

// writeInTurn is one attempt of a node to commit. next and span are what its IDs want.
func (db *database) writeInTurn(ctx context.Context, next, span uint64, all []*batch, writes []*request) error {
	n, commits := db.node, int64(0)
	err := db.transaction(ctx, func(q *session) (err error) {
		if err := db.settle(q); err != nil {
			return err
		}
		batches := slices.DeleteFunc(slices.Clone(all), func(b *batch) bool { return b.stored })
		rows, err := db.saveOwn(q, batches)
		if err != nil {
			return err
		}
		var deliveries bool
		if commits, deliveries, err = db.takeTurn(q, next, span); err != nil {
			return err
		}
		done := &attempt{beat: n.beat, batches: batches}
		if err := db.saveShared(q, done, rows, deliveries); err != nil {
			return err
		}
		if err := runAll(q, writes); err != nil {
			return err
		}
		n.last = done
		return nil
	})
	if err == nil {
		db.commits = commits
		db.noteCommit(n.given + span)
	}
	return err
}

// settle finds out whether an attempt that seemed to fail was saved. Saving it again would bring back the posts that
// another node has consumed since, and overwrite what it has written for the owners that it was given.
func (db *database) settle(q *session) error {
	n := db.node
	if n.last == nil {
		return nil
	}
	var beat uint64
	if _, err := q.row(`SELECT beat FROM nodes WHERE id = $1`, []any{int64(n.id)}, &beat); err != nil {
		return err
	}
	if beat == n.last.beat {
		n.keep()
	}
	n.last = nil
	return nil
}

// keep takes the last attempt for saved.
func (n *node) keep() {
	for i, b := range n.last.batches {
		b.stored, b.Posts = true, n.last.stays[i]
	}
	n.delivered, n.last = append(n.delivered, n.last.delivered...), nil
}

// saveOwn is the part of a commit that needs no turn. It returns the rows that it has saved.
func (db *database) saveOwn(q *session, batches []*batch) (rows []saved.Row, err error) {
	db.postCounts = nil // other nodes add posts too
	if err := db.address(q, batches); err != nil {
		return nil, err
	}
	if db.bookkeeper.Enabled {
		if err := db.describe(q, batches); err != nil {
			return nil, err
		}
	}
	bare := make([]*batch, len(batches))
	for i, b := range batches {
		b.stamp = 0 // the numbers of an attempt that failed may be another node's by now
		bare[i] = &batch{Batch: saved.Batch{Rows: b.Rows}}
	}
	rows = latestRows(bare)
	return rows, db.saveRows(q, rows)
}

// takeTurn waits for the realm's turn, checks this node's epoch, and reads what the others have changed.
func (db *database) takeTurn(q *session, next, span uint64) (commits int64, deliveries bool, err error) {
	n := db.node
	held, err := q.row(`UPDATE realm SET commits = commits + 1, given = CASE WHEN given > $1 THEN given ELSE $1 END,
	reserved = CASE WHEN given > $1 AND given + $2 > reserved THEN given + $2 WHEN $1 + $2 > reserved THEN $1 + $2 ELSE reserved END
WHERE holder = $3 AND commits >= $4 RETURNING commits, given`, []any{int64(next), int64(span), db.holder, db.commits}, &commits, &n.given)
	if err != nil {
		return 0, false, err
	} else if !held {
		return 0, false, cmp.Or(db.checkHolder(q), ErrSuperseded)
	}
	if err := db.checkEpoch(q); err != nil {
		return 0, false, err
	}
	n.turn = uint64(commits)
	if commits != db.commits+1 {
		db.bookkeeper.behind, db.indexer.behind = true, true
	}
	withInfo := n.fetch.Swap(false) || time.Since(n.infoRead) >= n.Beat/2
	if withInfo {
		n.infoRead = time.Now()
	}
	deliveries, err = db.readRoll(q, withInfo)
	return commits, deliveries, err
}

// checkEpoch fails unless this node is still on the roll, where it leaves its sign of life.
func (db *database) checkEpoch(q *session) error {
	n, info := db.node, []byte{}
	if said := n.info.Load(); said != nil {
		info = *said
	}
	n.beat++
	listed, err := q.exec(`UPDATE nodes SET beat = $1, info = $2 WHERE id = $3`, int64(n.beat), info, int64(n.id))
	if err == nil && !listed {
		return ErrExpelled
	}
	return err
}

// saveShared is the part of a commit that needs the turn. rows have been saved already.
func (db *database) saveShared(q *session, a *attempt, rows []saved.Row, deliveries bool) error {
	transferred, err := db.transfer(q, a.batches)
	if err != nil {
		return err
	}
	if deliveries || transferred {
		if a.delivered, err = db.deliver(q, db.node.id); err != nil {
			return err
		}
	}
	if err := db.takeKeys(q, a.batches); err != nil {
		return err
	}
	if a.stays, err = db.route(q, a.batches); err != nil {
		return err
	}
	if err := db.keepLedger(q, a.batches); err != nil {
		return err
	}
	return db.keepIndexes(q, rows)
}

// takeDeliveries follows a commit. It tells of the posts that other nodes have sent here, ahead of the commit's own.
func (s *Store) takeDeliveries() {
	n := s.db.node
	if n == nil {
		return
	}
	n.keep()
	s.tellReads([]*batch{{Batch: saved.Batch{Posts: n.delivered}}})
	for _, post := range n.delivered {
		s.opts.OnPost(post)
	}
	n.delivered = nil
}

// Node is this server's ID on the roll, or Nobody if it has the database to itself.
func (s *Store) Node() saved.NodeID {
	if s.db.node == nil {
		return saved.Nobody
	}
	return s.db.node.id
}

// Identity tells this realm's database from any other.
func (s *Store) Identity() string { return s.db.identity }

// Describe sets what the roll says of this node, from its next commit on.
func (s *Store) Describe(info []byte) { s.db.node.info.Store(&info) }

// Fetch asks for a commit soon, which reads the roll and takes the posts that wait for this node.
func (s *Store) Fetch() {
	s.db.node.fetch.Store(true)
	s.nudge()
}

// Expel takes a node off the roll, unless it has committed since it was seen with a beat. It returns at once.
func (s *Store) Expel(m saved.Member) {
	_ = s.enqueue(&request{access: writes, done: func(error) { s.Fetch() }, run: func(q *session) error {
		gone, err := q.exec(`DELETE FROM nodes WHERE id = $1 AND beat = $2`, int64(m.ID), int64(m.Beat))
		if !gone {
			return err
		}
		return rollChanged(q)
	}}) // whoever has asked asks again
}

// Resign has this node expel itself. It returns at once.
func (s *Store) Resign() {
	_ = s.enqueue(&request{access: writes, done: func(error) { s.Fetch() }, run: s.db.strikeOff}) // whoever has asked asks again
}

// strikeOff takes this node off the roll.
func (db *database) strikeOff(q *session) error {
	if _, err := q.exec(`DELETE FROM nodes WHERE id = $1`, int64(db.node.id)); err != nil {
		return err
	}
	return rollChanged(q)
}

// Leave takes this node off the roll, after all its batches. Nothing can be saved afterwards.
func (s *Store) Leave(ctx context.Context) {
	s.db.node.leaves.Store(true)
	_, err := ask(ctx, s, writes, func(q *session) (bool, error) {
		if err := s.db.strikeOff(q); err != nil {
			return false, err
		}
		_, err := s.db.deliver(q, saved.Nobody)
		return true, err
	})
	if err != nil && !errors.Is(err, ErrExpelled) {
		s.log.Warn("this node cannot say that it has left, so the others wait for its lease to end", "error", err)
	}
}
