package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

type batch struct {
	saved.Batch
	done  func()
	bytes int
	// addressed says that the posts' receivers are settled, so a retry saves the same rows.
	addressed bool
	// stamp is the number of the first of its entries in the ledger, once it has been given one.
	stamp, entries uint64
	// stored is set once an attempt that seemed to fail has turned out to have saved it.
	stored bool
	keyed  *keyedPost
}

func (b *batch) empty() bool {
	return len(b.Rows) == 0 && len(b.Posts)+len(b.Ledger)+len(b.Transfers) == 0 && b.keyed == nil
}

// A request is a load or a query, which is answered once.
type request struct {
	access access
	// number is its place in the order of all requests.
	number uint64
	run    func(*session) error
	done   func(error)
	// A load has an owner, and leaves its result in rows.
	owner saved.OwnerID
	rows  []saved.Row
}

// A round is one commit, and the reads that follow it.
type round struct {
	batches []*batch
	writes  []*request
	// reads says that some can run. Those up to the number last came after no batch but these.
	reads bool
	last  uint64
}

// run is the writer goroutine.
func (s *Store) run(ctx context.Context) {
	defer s.shutDown()
	check := time.NewTicker(checkEvery)
	if s.db.node != nil {
		check.Reset(s.opts.Node.Beat / 2)
	}
	defer check.Stop()
	backoff := minBackoff
	for ctx.Err() == nil {
		s.tendReads()
		next, finished := s.take()
		if finished {
			return
		}
		var err error
		if len(next.batches) > 0 || len(next.writes) > 0 || next.reads || s.owesCommit() {
			err = s.play(ctx, next)
		} else {
			err = s.idle(ctx, check.C)
		}
		if err == nil {
			backoff = minBackoff
			continue
		}
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, ErrSuperseded) {
			s.waitForClose()
			return
		}
		_ = s.attend(func() error { return sleep(ctx, backoff) })
		backoff = min(2*backoff, maxBackoff)
	}
}

// owesCommit is true after a fault too, since only a commit that goes through shows that it is over.
func (s *Store) owesCommit() bool {
	if s.db.node != nil && s.db.node.leaves.Load() {
		return false
	}
	return s.fault.Load() != nil || s.ids.low() || s.db.indexer.owesCommit() || s.db.bookkeeper.owesCommit() ||
		s.db.node.owesCommit()
}

func (s *Store) idle(ctx context.Context, check <-chan time.Time) error {
	select {
	case <-s.wake:
	case <-ctx.Done():
	case r := <-s.readers.ended:
		s.endRead(r)
	case <-check:
		s.probeReads()
		if s.db.node != nil {
			return nil // its beats find any fault
		}
		if err := s.attend(func() error { return s.db.read(ctx, s.db.checkHolder) }); err != nil {
			return s.fail(ctx, err)
		}
	}
	return nil
}

// take returns the next round's work. The batches stay queued until they are safe.
func (s *Store) take() (next round, finished bool) {
	s.refuseIfDown()
	s.mu.Lock()
	defer s.mu.Unlock()
	n := min(len(s.writes), requestsPerRound)
	next = round{batches: s.batches, writes: slices.Clone(s.writes[:n]), reads: s.mayRead(), last: s.requests}
	clear(s.writes[:n])
	s.writes = s.writes[n:]
	s.closed = s.closing && n == 0 && len(s.batches) == 0 && len(s.reads) == 0 && s.readsHang()
	return next, s.closed
}

func (s *Store) play(ctx context.Context, r round) error {
	// Barriers at the head have nothing to wait for.
	head := 0
	for head < len(r.batches) && r.batches[head].empty() {
		head++
	}
	s.finish(r.batches[:head])
	if batches := r.batches[head:]; len(batches) > 0 || len(r.writes) > 0 || s.owesCommit() {
		if err := s.save(ctx, batches, r.writes); err != nil {
			return err
		}
	}
	if !r.reads {
		return nil
	}
	return s.read(ctx, r.last)
}

// save commits the batches and the writes. A part that fails by itself does not hold up the rest.
func (s *Store) save(ctx context.Context, batches []*batch, writes []*request) error {
	for {
		err := s.attend(func() error { return s.commit(ctx, batches, writes) })
		part, isPart := errors.AsType[*partError](err)
		switch {
		case err == nil:
			s.clearFault()
			s.takeDeliveries()
			s.finish(batches)
			answer(writes, nil)
			return nil
		case !isPart || ctx.Err() != nil || s.db.detoured[part.owner] || s.db.node != nil && part.owner != "":
			return s.fail(ctx, err, writes...)
		case part.request != nil:
			s.noteFailure("a write to the database failed", "", part.error)
			writes = slices.DeleteFunc(writes, func(r *request) bool { return r == part.request })
			part.request.done(part.error)
		case part.ledger:
			s.noteFailure("the database is damaged where the ledger lies, so the ledger is no longer kept", "", part.error)
			s.db.bookkeeper.damage++
		case part.index != 0:
			s.noteFailure("the database is damaged where an index lies, so that index is no longer kept", "", part.error)
			s.db.indexer.damaged[part.index] = true
		default:
			s.noteFailure("the database is damaged where an owner's rows belong, so they are saved aside", part.owner, part.error)
			s.db.detour(part.owner)
		}
	}
}

// fail takes the store down before the requests hear of it.
func (s *Store) fail(ctx context.Context, err error, requests ...*request) error {
	if ctx.Err() == nil {
		s.count(func(st *Stats) { st.Failures++ })
		s.setFault(err)
		s.interruptReads()
	}
	answer(requests, err)
	return err
}

func runAll(q *session, requests []*request) error {
	for _, r := range requests {
		if err := r.run(q); err != nil {
			return &partError{error: err, request: r}
		}
	}
	return nil
}

func answer(requests []*request, err error) {
	for _, r := range requests {
		r.done(err)
	}
}

// attend runs work aside, so that the writer goroutine is free to notice a hang and to refuse requests meanwhile.
func (s *Store) attend(work func() error) error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	stall := time.NewTimer(s.opts.Stall)
	defer stall.Stop()
	for {
		s.refuseIfDown()
		select {
		case err := <-result:
			return err
		case <-s.alarm:
		case <-stall.C:
			if s.fault.Load() == nil {
				s.setFault(errStalled)
			}
		}
	}
}

func (s *Store) refuseIfDown() {
	if err := s.Down(); err != nil {
		s.refuse(&s.writes, err)
		s.refuse(&s.reads, err)
	}
}

func (s *Store) refuse(queue *[]*request, err error) {
	s.mu.Lock()
	requests := *queue
	*queue = nil
	s.stats.RefusedRequests += uint64(len(requests))
	s.mu.Unlock()
	answer(requests, err)
}

// commit is one attempt. Rows are whole values under their keys, so repeating an
// attempt that did go through changes nothing.
func (s *Store) commit(ctx context.Context, batches []*batch, writes []*request) error {
	began := time.Now()
	if err := sleep(ctx, s.opts.CommitDelay); err != nil {
		return err
	}
	next, span := s.ids.wanted()
	attempt := func() error {
		return s.db.write(ctx, next+span, func(q *session) error { return s.db.saveAll(q, batches, writes) })
	}
	if s.db.node != nil {
		attempt = func() error { return s.db.writeInTurn(ctx, next, span, batches, writes) }
	}
	var err error
	if around := s.opts.AroundCommit; around != nil {
		err = around(attempt)
	} else {
		err = attempt()
	}
	if err != nil {
		return err
	}
	if n := s.db.node; n != nil {
		s.ids.grant(n.given, n.given+span, n.lane())
		n.OnRoll(n.publish(began))
	} else {
		s.ids.grant(next, next+span, n.lane())
	}
	s.committed.Store(s.db.commits)
	s.db.indexer.publish()
	s.db.bookkeeper.current = true
	took := time.Since(began).Seconds()
	s.count(func(st *Stats) {
		st.Commits++
		st.CommitSeconds += took
		st.LastCommitMS = 1000 * took
	})
	return nil
}

// saveAll is the body of a commit by a server that has the database to itself.
func (db *database) saveAll(q *session, batches []*batch, writes []*request) error {
	if err := db.takeKeys(q, batches); err != nil {
		return err
	}
	if err := db.address(q, batches); err != nil {
		return err
	}
	if err := db.keepLedger(q, batches); err != nil {
		return err
	}
	rows := latestRows(batches)
	if err := db.saveRows(q, rows); err != nil {
		return err
	}
	if err := db.keepIndexes(q, rows); err != nil {
		return err
	}
	return runAll(q, writes)
}

// latestRows is the last write to each key.
func latestRows(batches []*batch) []saved.Row {
	type place struct {
		owner saved.OwnerID
		key   string
	}
	var rows []saved.Row
	index := map[place]int{}
	put := func(r saved.Row) {
		if i, ok := index[place{r.Owner, r.Key}]; ok {
			rows[i] = r
			return
		}
		index[place{r.Owner, r.Key}] = len(rows)
		rows = append(rows, r)
	}
	for _, b := range batches {
		for _, r := range b.Rows {
			put(r)
		}
		for _, p := range b.Posts {
			put(p.Row())
		}
	}
	return rows
}

// finish takes batches that are safe off the head of the queue, and says so.
func (s *Store) finish(batches []*batch) {
	s.tellReads(batches)
	s.mu.Lock()
	s.batches = s.batches[len(batches):]
	for _, b := range batches {
		s.countQueued(-1, -b.bytes)
		if !b.empty() {
			s.stats.Batches++
			s.stats.Rows += uint64(len(b.Rows))
			s.stats.Posts += uint64(len(b.Posts))
		}
	}
	s.mu.Unlock()
	for _, b := range batches {
		if s.opts.OnPost != nil {
			for _, p := range b.Posts {
				s.opts.OnPost(p)
			}
		}
		if b.done != nil {
			b.done()
		}
	}
	clear(batches)
}

func (s *Store) setFault(cause error) {
	err := fmt.Errorf("saving is not possible: %w", cause)
	if old := s.fault.Swap(&err); old == nil || (*old).Error() != err.Error() {
		s.log.Error("the store is down", "database", s.db.String(), "cause", cause)
	}
}

func (s *Store) clearFault() {
	if s.fault.Swap(nil) != nil {
		s.log.Info("the store is up again", "database", s.db.String())
	}
}

// waitForClose is the writer's life after it has been superseded.
func (s *Store) waitForClose() {
	s.closeReaders()
	s.db.disconnect()
	close(s.lost)
	for {
		s.refuseIfDown()
		s.mu.Lock()
		closing := s.closing
		s.mu.Unlock()
		if closing {
			return
		}
		<-s.wake
	}
}

func (s *Store) shutDown() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	unsaved := s.unsaved()
	s.fault.Store(&ErrClosed)
	s.refuseIfDown()
	// The writer's connection closes last, and so tidies up SQLite's log.
	s.closeReaders()
	s.closeQueriers()
	s.closeErr = cmp.Or(unsaved, s.db.secure())
	s.db.close()
	s.abort()
	close(s.stopped)
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
