package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

const (
	// maxReaders bounds the connections that read, beside the writer's.
	maxReaders = 4
	// readPatience is how long the writer waits for reads, before it leaves them running and commits again.
	readPatience = 50 * time.Millisecond
	readTimeout  = 2 * time.Minute
)

var errNotMine = errors.New("the connection leads to a database that lacks this server's saves, such as a former primary")

// A reader is a connection that runs one read at a time. The writer goroutine starts each read
// and gives its answer, so reads keep their place among the commits.
type reader struct {
	q *session
	// beside is the writer's connection when q was made. Once that is replaced, q may lead to other data.
	beside *session

	request *request
	// commits is how many the database had when the read began.
	commits int64
	began   time.Time
	cancel  context.CancelFunc
	// missed is what has been saved for a load's owner since it began.
	missed []saved.Row
	err    error
	// broken says that err is the connection's, and not the request's own.
	broken bool
}

// readers belongs to the writer goroutine.
type readers struct {
	idle []*reader
	// busy is in the order of starting. Each comes back through ended.
	busy  []*reader
	ended chan *reader
}

// openReaders makes the first connection at once, so that a limit on connections shows at the start.
func (s *Store) openReaders(ctx context.Context) (err error) {
	first := &reader{commits: s.db.commits}
	if first.beside, err = s.db.connection(ctx); err != nil {
		return err
	}
	if err := first.connect(ctx, s.db); err != nil {
		return fmt.Errorf("opening a second connection: %w; allow this server %d", err, 1+maxReaders+queryConnections)
	}
	s.readers = readers{idle: []*reader{first}, ended: make(chan *reader, maxReaders)}
	return nil
}

func (r *reader) connect(ctx context.Context, db *database) (err error) {
	if r.q, err = db.dial(ctx); err != nil {
		return err
	}
	if err = r.probe(db); err != nil {
		r.disconnect()
	}
	return err
}

// probe refuses a copy of the database that has this server's mark, but not all that it has saved.
func (r *reader) probe(db *database) error {
	mine, err := r.q.row(`SELECT 1 FROM realm WHERE holder = $1 AND commits >= $2`, []any{db.holder, r.commits}, new(int))
	if err == nil && !mine {
		return errNotMine
	}
	return err
}

func (r *reader) disconnect() {
	if r.q != nil {
		r.q.close()
		r.q = nil
	}
}

func (r *reader) run(ctx context.Context, db *database, beside *session) {
	if r.beside != beside {
		r.disconnect()
		r.beside = beside
	}
	wasIdle := r.q != nil
	r.broken, r.err = r.try(ctx, db)
	if r.broken && wasIdle {
		r.broken, r.err = r.try(ctx, db)
	}
}

func (r *reader) try(ctx context.Context, db *database) (broken bool, err error) {
	if r.q == nil {
		if err := r.connect(ctx, db); err != nil {
			return true, err
		}
	}
	r.q.ctx = ctx
	err = r.request.run(r.q)
	if err == nil || r.probe(db) == nil {
		return false, err
	}
	r.disconnect()
	return ctx.Err() == nil, err
}

// mayRead reports whether a read waits, and a reader is free for it. It needs s.mu.
func (s *Store) mayRead() bool { return len(s.reads) > 0 && len(s.readers.busy) < maxReaders }

// nextRead takes the first read, unless it came after the request numbered last.
func (s *Store) nextRead(last uint64) *request {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.mayRead() || s.reads[0].number > last {
		return nil
	}
	r := s.reads[0]
	s.reads[0] = nil
	s.reads = s.reads[1:]
	return r
}

// read runs the reads that came up to the request numbered last, whose batches are all done.
func (s *Store) read(ctx context.Context, last uint64) error {
	var beside *session
	err := s.attend(func() (err error) {
		beside, err = s.db.connection(ctx)
		return err
	})
	if err != nil {
		return s.fail(ctx, err)
	}
	patience := time.NewTimer(readPatience)
	defer patience.Stop()
	for range requestsPerRound {
		next := s.nextRead(last)
		if next == nil {
			break
		}
		s.startRead(ctx, next, beside)
		select {
		case r := <-s.readers.ended:
			s.endRead(r)
		case <-patience.C:
			return nil
		}
	}
	return nil
}

func (s *Store) startRead(ctx context.Context, request *request, beside *session) {
	r, all := new(reader), &s.readers
	if n := len(all.idle); n > 0 {
		r, all.idle = all.idle[n-1], all.idle[:n-1]
	}
	r.request, r.commits, r.began = request, s.db.commits, time.Now()
	ctx, r.cancel = context.WithTimeout(ctx, readTimeout)
	all.busy = append(all.busy, r)
	go func() {
		r.run(ctx, s.db, beside)
		all.ended <- r
	}()
}

// endRead answers a read. It must not run during a commit, whose rows the read may have seen.
func (s *Store) endRead(r *reader) {
	all, request, err := &s.readers, r.request, r.err
	r.cancel()
	request.rows = overlay(request.rows, r.missed)
	r.request, r.missed = nil, nil
	all.busy = slices.DeleteFunc(all.busy, func(other *reader) bool { return other == r })
	all.idle = append(all.idle, r)
	switch fault := s.fault.Load(); {
	case fault != nil:
		err = *fault // the last commit's outcome may be unknown
	case r.broken:
		err = s.setReadFault(err)
	default:
		s.readFault.Store(nil)
		if err != nil {
			s.noteFailure("a read of the database failed", request.owner, err)
		}
		if isDamage(err) {
			err = fmt.Errorf("%w; %s", err, damageRemedy)
		}
	}
	request.done(err)
}

// tendReads answers the reads that have ended, and refuses those that wait while every reader hangs.
func (s *Store) tendReads() {
	for len(s.readers.ended) > 0 {
		s.endRead(<-s.readers.ended)
	}
	if len(s.readers.busy) == maxReaders && s.readsHang() {
		s.refuse(&s.reads, s.setReadFault(errStalled))
	}
}

// readsHang reports whether every read that is under way has outlasted the stall.
func (s *Store) readsHang() bool {
	busy := s.readers.busy
	return len(busy) == 0 || time.Since(busy[len(busy)-1].began) > s.opts.Stall
}

// tellReads gives the loads that are under way what has just been saved for their owners.
func (s *Store) tellReads(batches []*batch) {
	if len(s.readers.busy) == 0 {
		return
	}
	for _, row := range latestRows(batches) {
		for _, r := range s.readers.busy {
			if r.request.owner == row.Owner {
				r.missed = append(r.missed, row)
			}
		}
	}
}

func (s *Store) setReadFault(cause error) error {
	err := fmt.Errorf("reading is not possible: %w", cause)
	if s.readFault.Swap(&err) == nil {
		s.log.Error("the store cannot read, so logins are refused", "database", s.db.String(), "cause", cause)
	}
	return err
}

// probeReads finds the end of a fault of the readers, which no login may come to show.
func (s *Store) probeReads() {
	if s.readFault.Load() != nil && len(s.readers.busy) < maxReaders {
		_ = s.enqueue(&request{run: func(*session) error { return nil }, done: func(error) {}})
	}
}

// interruptReads ends the reads that are under way, after a fault that may have left their connections silent.
func (s *Store) interruptReads() {
	for _, r := range s.readers.busy {
		r.cancel()
	}
}

// closeReaders needs the store's fault to be set, which the reads are answered with.
func (s *Store) closeReaders() {
	s.interruptReads()
	for len(s.readers.busy) > 0 {
		s.endRead(<-s.readers.ended)
	}
	for _, r := range s.readers.idle {
		r.disconnect()
	}
}
