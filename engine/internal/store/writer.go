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
}

func (b *batch) empty() bool { return len(b.Rows) == 0 && len(b.Posts) == 0 }

// A request is a load or a query, which is answered once and never retried.
type request struct {
	access access
	run    func(*session) error
	done   func(error)
}

// run is the writer goroutine.
func (s *Store) run(ctx context.Context) {
	defer s.shutDown()
	check := time.NewTicker(checkEvery)
	defer check.Stop()
	backoff := minBackoff
	for ctx.Err() == nil {
		batches, requests, finished := s.take()
		if finished {
			return
		}
		var err error
		if len(batches) > 0 || len(requests) > 0 || s.fault.Load() != nil || s.ids.low() {
			err = s.round(ctx, batches, requests)
		} else {
			select {
			case <-s.wake:
			case <-ctx.Done():
			case <-check.C:
				if err = s.attend(func() error { return s.db.read(ctx, s.db.checkHolder) }); err != nil {
					err = s.fail(ctx, err)
				}
			}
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

// take returns the next round's work. The batches stay queued until they are safe.
func (s *Store) take() (batches []*batch, requests []*request, finished bool) {
	s.refuseIfDown()
	s.mu.Lock()
	defer s.mu.Unlock()
	n := min(len(s.requests), requestsPerRound)
	requests = slices.Clone(s.requests[:n])
	clear(s.requests[:n])
	s.requests = s.requests[n:]
	s.closed = s.closing && n == 0 && len(s.batches) == 0
	return s.batches, requests, s.closed
}

// round commits the batches and the requests that write, and then answers those that read.
func (s *Store) round(ctx context.Context, batches []*batch, requests []*request) error {
	var writers, readers []*request
	for _, r := range requests {
		if r.access == writes {
			writers = append(writers, r)
		} else {
			readers = append(readers, r)
		}
	}
	// Barriers at the head have nothing to wait for.
	head := 0
	for head < len(batches) && batches[head].empty() {
		head++
	}
	s.finish(batches[:head])
	batches = batches[head:]

	// After a fault, only a commit that goes through shows that it is over.
	if len(batches) > 0 || len(writers) > 0 || s.fault.Load() != nil || s.ids.low() {
		if err := s.attend(func() error { return s.commit(ctx, batches, writers) }, &readers); err != nil {
			return s.fail(ctx, err, writers, readers)
		}
		s.clearFault()
		s.finish(batches)
		answer(writers, nil)
	}
	if len(readers) == 0 {
		return nil
	}
	running := readers
	err := s.attend(func() error {
		return s.db.read(ctx, func(q *session) error { return runAll(q, running) })
	}, &readers)
	if err != nil {
		return s.fail(ctx, err, readers)
	}
	answer(readers, nil)
	return nil
}

// fail takes the store down before the requests hear of it.
func (s *Store) fail(ctx context.Context, err error, requests ...[]*request) error {
	if ctx.Err() == nil {
		s.count(func(st *Stats) { st.Failures++ })
		s.setFault(err)
	}
	answer(slices.Concat(requests...), err)
	return err
}

func runAll(q *session, requests []*request) error {
	for _, r := range requests {
		if err := r.run(q); err != nil {
			return err
		}
	}
	return nil
}

func answer(requests []*request, err error) {
	for _, r := range requests {
		r.done(err)
	}
}

// attend runs work aside, so that the writer goroutine is free to notice a hang and
// to refuse requests meanwhile. On a hang it also answers and empties the waiting lists.
func (s *Store) attend(work func() error, waiting ...*[]*request) error {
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
			for _, list := range waiting {
				answer(*list, s.Down())
				*list = nil
			}
		}
	}
}

func (s *Store) refuseIfDown() {
	if err := s.Down(); err != nil {
		s.refuse(err)
	}
}

func (s *Store) refuse(err error) {
	s.mu.Lock()
	requests := s.requests
	s.requests = nil
	s.stats.RefusedRequests += uint64(len(requests))
	s.mu.Unlock()
	answer(requests, err)
}

// commit is one attempt. Rows are whole values under their keys, so repeating an
// attempt that did go through changes nothing.
func (s *Store) commit(ctx context.Context, batches []*batch, writers []*request) error {
	began := time.Now()
	if err := sleep(ctx, s.opts.CommitDelay); err != nil {
		return err
	}
	reserved := s.ids.wanted()
	attempt := func() error {
		return s.db.write(ctx, reserved, func(q *session) error {
			if err := s.db.address(q, batches); err != nil {
				return err
			}
			if err := s.db.save(q, latestRows(batches)); err != nil {
				return err
			}
			return runAll(q, writers)
		})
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
	s.ids.reserved.Store(reserved)
	took := time.Since(began).Seconds()
	s.count(func(st *Stats) {
		st.Commits++
		st.CommitSeconds += took
		st.LastCommitMS = 1000 * took
	})
	return nil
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
	s.refuse(ErrClosed)
	s.closeErr = cmp.Or(s.unsaved(), s.db.secure())
	s.db.close()
	s.abort()
	s.fault.Store(&ErrClosed)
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
