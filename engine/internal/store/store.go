// Package store keeps all that a realm saves: rows of game state with their indexes, accounts, bans
// and the audit log, in SQLite or PostgreSQL. One writer goroutine puts everything
// in one order, and commits whatever has queued up as one transaction. Reads have
// connections of their own, so that a slow one holds up no commit.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/datadir"
	"github.com/hotbay-engine/hotbay/engine/internal/pgurl"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// MaxRealmID is the highest realm ID, which keeps every ID within 53 bits.
const MaxRealmID = 4095

const (
	// Past either of these the store is down until the queue has shrunk.
	maxQueuedBatches = 100_000
	maxQueuedBytes   = 128 << 20
	// maxRequests bounds the waiting loads and account queries; more are refused.
	maxRequests = 20_000
	// requestsPerRound is how many of those may run between two commits.
	requestsPerRound = 64

	defaultStall    = 2 * time.Second
	defaultLockWait = 3 * time.Second
	checkEvery      = time.Second
	minBackoff      = 20 * time.Millisecond
	maxBackoff      = time.Second
)

var (
	// ErrClosed is the answer to whatever is asked after Close.
	ErrClosed = errors.New("the store is closed")
	// ErrInUse says that a running server holds the data.
	ErrInUse = datadir.ErrInUse
	// ErrNewerFormat says that a later release wrote the data.
	ErrNewerFormat = errors.New("the data has a newer format")
	// ErrSuperseded is the one fault that never clears: the database has moved on, or
	// gone back, without this server. The error that wraps it says which.
	ErrSuperseded = errors.New("this server must stop, because its memory no longer matches the database")

	// ErrExpelled is an ErrSuperseded that a new start mends: the other nodes have gone on without this one.
	ErrExpelled = fmt.Errorf("the other nodes have taken this one for dead: %w", ErrSuperseded)

	errBacklog = errors.New("the database is not keeping up with what there is to save")
	errBusy    = errors.New("too many requests are waiting for the database")
	errStalled = errors.New("the database is not answering")
)

// Settings is the [store] table of hotbay.toml.
type Settings struct {
	// URL names a PostgreSQL database. Empty means SQLite, in the data folder.
	URL string `toml:"url"`
}

// Check reports a bad setting, starting with its key. It never quotes the URL.
func (s Settings) Check() error {
	if s.URL == "" {
		return nil
	}
	if !strings.HasPrefix(s.URL, "postgres://") && !strings.HasPrefix(s.URL, "postgresql://") {
		return errors.New("url: must start with postgres://, or be empty for SQLite")
	}
	_, _, err := pgurl.Parse(s.URL)
	return err
}

// Options is what Open needs.
type Options struct {
	Settings
	Ledger LedgerSettings
	// Dir is the data folder, which is made if missing and locked while the store is open.
	Dir string
	// Realm is the realm's name, which may change. RealmID is in every ID, and may not.
	Realm   string
	RealmID int
	Logger  *slog.Logger
	// OnPost is told of each post once it is safe, on the writer goroutine, before
	// its batch's done. It must not block.
	OnPost func(saved.Post)
	// Node, if set, shares the database with the realm's other nodes.
	Node *NodeOptions

	// The rest is for tests and benchmarks.

	// Now is the ledger's clock.
	Now func() time.Time
	// CommitDelay is added to every commit.
	CommitDelay time.Duration
	// AroundCommit wraps each attempt. An error before it calls commit is a failed
	// commit; one after is a commit whose outcome is unknown.
	AroundCommit func(commit func() error) error
	// Stall is how long the database may hang before the store is down.
	Stall time.Duration
	// LockWait is how long Open waits for a dying server to let go of the data.
	LockWait time.Duration
}

// Stats is a reading of the store's counters.
type Stats struct {
	Backend string `json:"backend"`
	Down    string `json:"down,omitempty"`
	// Damage is the latest sign of a part that cannot be read.
	Damage string `json:"damage,omitempty"`
	// QueuedBatches and QueuedBytes include the commit under way.
	QueuedBatches  int `json:"queued_batches"`
	QueuedBytes    int `json:"queued_bytes"`
	QueuedRequests int `json:"queued_requests"`
	// Commits counts database transactions, each of which is one sync of the log.
	Commits         uint64  `json:"commits"`
	Batches         uint64  `json:"batches"`
	Rows            uint64  `json:"rows"`
	Posts           uint64  `json:"posts"`
	Loads           uint64  `json:"loads"`
	Failures        uint64  `json:"failures"`
	RefusedRequests uint64  `json:"refused_requests"`
	CommitSeconds   float64 `json:"commit_seconds"`
	LastCommitMS    float64 `json:"last_commit_ms"`
}

// A Store is a realm's open database. Its methods may be called from any goroutine.
type Store struct {
	opts Options
	log  *slog.Logger
	db   *database
	ids  ids

	fault   atomic.Pointer[error]
	backlog atomic.Bool
	// readFault says why no read can be answered, while commits may go on.
	readFault atomic.Pointer[error]
	readers   readers
	// queriers holds the connections that are free for a query, and committed counts the database's commits for them.
	queriers   chan *reader
	committed  atomic.Int64
	queriesEnd context.Context
	endQueries context.CancelFunc

	// wake rouses an idle writer, and alarm a busy one that has requests to refuse.
	wake    chan struct{}
	alarm   chan struct{}
	abort   context.CancelFunc
	lost    chan struct{}
	stopped chan struct{}
	// closeErr may be read once stopped is closed.
	closeErr error

	mu      sync.Mutex
	batches []*batch
	// writes and reads are the requests that wait, and requests counts all that have come.
	writes, reads []*request
	requests      uint64
	closing       bool
	closed        bool
	stats         Stats
}

var _ saved.Store = (*Store)(nil)

// Open locks the realm's data, brings it to the current format and starts the writer.
func Open(ctx context.Context, o Options) (*Store, error) {
	if o.RealmID < 1 || o.RealmID > MaxRealmID {
		return nil, fmt.Errorf("realm ID %d: must be from 1 to %d", o.RealmID, MaxRealmID)
	}
	if err := o.Check(); err != nil {
		return nil, fmt.Errorf("store.%w", err)
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	o.Stall = cmp.Or(o.Stall, defaultStall)
	o.LockWait = cmp.Or(o.LockWait, defaultLockWait)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	db, first, err := openDatabase(ctx, o)
	if err != nil {
		return nil, err
	}
	s := &Store{
		opts: o, log: o.Logger, db: db,
		wake: make(chan struct{}, 1), alarm: make(chan struct{}, 1),
		lost: make(chan struct{}), stopped: make(chan struct{}),
	}
	if err := s.openReaders(ctx); err != nil {
		db.close()
		return nil, fmt.Errorf("%s: %w", db, err)
	}
	s.queriers = make(chan *reader, queryConnections)
	for range queryConnections {
		s.queriers <- &reader{}
	}
	s.queriesEnd, s.endQueries = context.WithCancel(context.Background())
	s.committed.Store(db.commits)
	s.stats.Backend = db.kind()
	if n := len(db.detoured); n > 0 {
		s.stats.Damage = fmt.Sprintf("the rows of %d owners are saved aside", n)
	}
	s.ids.prefix = uint64(o.RealmID) << counterBits
	s.ids.grant(first, reservationFrom(first), db.node.lane())
	var running context.Context
	running, s.abort = context.WithCancel(context.Background())
	go s.run(running)
	return s, nil
}

// Commit implements saved.Store. A batch that comes after Close is never done.
func (s *Store) Commit(b saved.Batch, done func()) {
	queued := &batch{Batch: b, done: done, bytes: len(b.Ledger)}
	for _, r := range b.Rows {
		queued.bytes += len(r.Owner) + len(r.Key) + len(r.Value)
	}
	for _, p := range b.Posts {
		queued.bytes += len(p.To) + len(p.From) + len(p.Payload)
	}
	s.queue(queued)
}

func (s *Store) queue(queued *batch) {
	s.mu.Lock()
	closed := s.closed
	if !closed {
		s.batches = append(s.batches, queued)
		s.countQueued(1, queued.bytes)
	}
	s.mu.Unlock()
	if closed && !queued.empty() {
		s.log.Error("a batch came after the store was closed, and is not saved", "rows", len(queued.Rows), "posts", len(queued.Posts))
	}
	s.nudge()
}

// countQueued needs s.mu.
func (s *Store) countQueued(batches, bytes int) {
	s.stats.QueuedBatches += batches
	s.stats.QueuedBytes += bytes
	s.backlog.Store(s.stats.QueuedBatches > maxQueuedBatches || s.stats.QueuedBytes > maxQueuedBytes)
}

func (s *Store) nudge() {
	signal(s.wake)
	if s.Down() != nil {
		signal(s.alarm)
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Down implements saved.Store.
func (s *Store) Down() error {
	if err := s.fault.Load(); err != nil {
		return *err
	}
	if s.backlog.Load() {
		return errBacklog
	}
	return nil
}

// Health reports whether players can log in, and lists what an operator should know.
func (s *Store) Health() (usable bool, problems []string) {
	if err := s.Down(); err != nil {
		problems = append(problems, "the store is down: "+err.Error())
	} else if err := s.readFault.Load(); err != nil {
		problems = append(problems, "the store takes no logins: "+(*err).Error())
	}
	usable = len(problems) == 0
	if damage := s.Stats().Damage; damage != "" {
		problems = append(problems, fmt.Sprintf("the database is damaged (%s); %s", damage, damageRemedy))
	}
	return usable, problems
}

// Lost is closed when Down has become ErrSuperseded. The server should then stop.
func (s *Store) Lost() <-chan struct{} { return s.lost }

// Load reads an owner's rows in key order, and returns at once. It sees exactly the
// batches that are done, which include all queued before it. done must not block. It
// runs on the writer goroutine, or with an error on a new one if the store is closed
// or too many requests wait; never inside this call.
func (s *Store) Load(owner saved.OwnerID, done func([]saved.Row, error)) {
	r := &request{owner: owner}
	r.run = func(q *session) (err error) {
		r.rows, err = s.db.load(q, owner)
		return err
	}
	r.done = func(err error) {
		if err != nil {
			done(nil, err)
			return
		}
		s.count(func(st *Stats) { st.Loads++ })
		done(r.rows, nil)
	}
	if err := s.enqueue(r); err != nil {
		go done(nil, err)
	}
}

func (s *Store) enqueue(r *request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing || s.closed {
		return ErrClosed
	}
	if len(s.writes)+len(s.reads) >= maxRequests {
		s.stats.RefusedRequests++
		return errBusy
	}
	s.requests++
	r.number = s.requests
	if r.access == writes {
		s.writes = append(s.writes, r)
	} else {
		s.reads = append(s.reads, r)
	}
	s.nudge()
	return nil
}

type access bool

const (
	reads  access = false
	writes access = true
)

// ask runs f on a connection and waits for it. One that writes joins the next commit,
// and unlike a batch fails if that does. f may run again, after what it did was undone.
// An error from f is logged and fails this request alone: an ordinary refusal belongs in its result.
func ask[T any](ctx context.Context, s *Store, a access, f func(*session) (T, error)) (T, error) {
	var result, none T
	answer := make(chan error, 1)
	err := s.enqueue(&request{
		access: a,
		run: func(q *session) (err error) {
			if ctx.Err() == nil {
				result, err = f(q)
			}
			return err
		},
		done: func(err error) { answer <- cmp.Or(err, ctx.Err()) },
	})
	if err != nil {
		return none, err
	}
	select {
	case err = <-answer:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return none, err
	}
	return result, nil
}

// Flush waits until every batch queued before it is safe.
func (s *Store) Flush(ctx context.Context) error {
	safe := make(chan struct{})
	s.Commit(saved.Batch{}, func() { close(safe) })
	var err error
	select {
	case <-safe:
		return nil
	case <-s.stopped:
		err = ErrClosed
	case <-s.lost:
		err = s.Down()
	case <-ctx.Done():
		err = ctx.Err()
		if down := s.Down(); down != nil {
			err = fmt.Errorf("%w (%w)", down, err)
		}
	}
	select {
	case <-safe:
		return nil
	default:
		return err
	}
}

// Close saves what is queued and lets go of the data. It gives up when ctx ends.
// An error says that something is unsaved.
func (s *Store) Close(ctx context.Context) error {
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	s.nudge()
	select {
	case <-s.stopped:
		return s.closeErr
	case <-ctx.Done():
	}
	s.abort()
	// A call into a hung disk cannot be interrupted, and is left behind.
	select {
	case <-s.stopped:
		return s.closeErr
	case <-time.After(s.opts.Stall):
		return s.unsaved()
	}
}

func (s *Store) unsaved() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := 0
	for _, b := range s.batches {
		if !b.empty() {
			n++
		}
	}
	if n == 0 {
		return nil
	}
	return fmt.Errorf("%d batches of changes are not saved: %w", n, cmp.Or(s.Down(), errStalled))
}

// Stats reads the counters.
func (s *Store) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := s.stats
	st.QueuedRequests = len(s.writes) + len(s.reads)
	if err := s.Down(); err != nil {
		st.Down = err.Error()
	}
	return st
}

func (s *Store) count(f func(*Stats)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f(&s.stats)
}
