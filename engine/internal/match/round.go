package match

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	// Period is the time from one round to the next.
	Period = 200 * time.Millisecond
	// RuleGrace is how long a queue outlives its rule, so that an unload and a load lose no ticket.
	RuleGrace = 10 * time.Second
)

// A worker is a queue's copy of its rule.
type worker struct {
	module *plugins.Module
	copy   plugins.Copy
	input  abi.Writer
}

func (w *worker) close() {
	if w.copy != nil {
		w.copy.Close()
	}
	*w = worker{}
}

// Run plays a round every Period until ctx ends, and then closes the service. Each
// queue's runs by itself, so a slow rule holds up only its own.
func (s *Service) Run(ctx context.Context) {
	defer s.Close()
	ticker := time.NewTicker(Period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.sweep(ctx, &s.rounds)
		}
	}
}

// Round plays the rounds that are due and waits for them. It is for a caller that steps the clock, in place of Run.
func (s *Service) Round(ctx context.Context) {
	var rounds sync.WaitGroup
	s.sweep(ctx, &rounds)
	rounds.Wait()
}

// Close frees the rules' copies. It follows the last Round. Tickets that still wait are forgotten, as in a crash.
func (s *Service) Close() {
	s.rounds.Wait()
	ruleChange{service: s}.Switch()
	s.mu.Lock()
	queues := s.queues
	s.queues = map[queueKey]*queue{}
	clear(s.byID)
	clear(s.byPlayer)
	s.mu.Unlock()
	for _, q := range queues {
		q.worker.close()
	}
}

// sweep ends the tickets whose time is up, and starts the rounds that are due.
func (s *Service) sweep(ctx context.Context, rounds *sync.WaitGroup) {
	var ended []ending
	s.mu.Lock()
	now := s.o.Now()
	for _, q := range s.queues {
		r, served := s.rules[q.activity]
		abandoned := !served && now.Sub(q.ruleSeen) >= RuleGrace
		ended = s.expire(q, now, abandoned, ended)
		if q.busy {
			continue
		}
		if stale := q.worker.copy; stale != nil && q.worker.module != r.module {
			q.worker = worker{}
			rounds.Go(stale.Close)
		}
		if abandoned {
			delete(s.queues, q.queueKey)
		} else if served && q.tickets > 0 && now.Sub(q.gathering) >= r.window {
			s.begin(ctx, q, r, now, rounds)
		}
	}
	s.mu.Unlock()
	s.end(ended)
}

func (s *Service) expire(q *queue, now time.Time, abandoned bool, ended []ending) []ending {
	deadline := now.Add(-time.Duration(s.o.Settings.TicketTimeoutSeconds) * time.Second)
	for template, l := range q.lines {
		l.tidy()
		for len(l.entries) > 0 && (abandoned || !l.entries[0].Since.After(deadline)) {
			code := TimedOut
			if abandoned {
				code = NoRule
			}
			ended = append(ended, s.remove(l.entries[0], code))
			l.entries[0], l.entries = nil, l.entries[1:]
		}
		if len(l.entries) == 0 {
			delete(q.lines, template)
		}
	}
	return ended
}

// begin starts a queue's round over the tickets that wait now.
func (s *Service) begin(ctx context.Context, q *queue, r rule, now time.Time, rounds *sync.WaitGroup) {
	waiting := map[string][]*entry{}
	for template, l := range q.lines {
		waiting[template] = slices.Clone(l.entries)
	}
	q.busy, q.gathering = true, now
	r.module.Retain()
	rounds.Go(func() {
		defer r.module.Release()
		for _, template := range slices.Sorted(maps.Keys(waiting)) {
			a := &answer{entries: waiting[template], logger: s.o.Logger.With("module", r.module.Manifest.Name, "activity", q.activity)}
			err := s.ask(ctx, q, r, template, now, a)
			if err != nil || r.fresh {
				q.worker.close()
			}
			if err != nil {
				s.report(ctx, q, r, err)
			} else if !a.failed {
				s.obey(q, r, template, a)
			}
		}
		s.mu.Lock()
		q.busy = false
		s.mu.Unlock()
	})
}

// ask calls the rule.
func (s *Service) ask(ctx context.Context, q *queue, r rule, template string, now time.Time, a *answer) (err error) {
	w := &q.worker
	if w.copy == nil {
		if w.copy, err = s.start(ctx, r.module); err != nil {
			return err
		}
		w.module = r.module
	}
	defer context.AfterFunc(ctx, w.copy.Close)()
	in := &w.input
	in.Reset()
	in.Begin(abi.OpRound).Text(q.activity).Text(q.region).Text(template).I64(now.UnixMilli()).U32(uint32(len(a.entries)))
	for _, e := range a.entries {
		in.Begin(abi.OpTicket).U64(e.ID).Text(e.Realm).I64(max(now.Sub(e.Since).Milliseconds(), 0)).Bytes(e.Data).U32(uint32(len(e.Members)))
		for _, m := range e.Members {
			in.U64(m.Player).U64(m.Account).U64(m.Sequence).I32(int32(m.Level)).I64(m.Power)
		}
	}
	return w.copy.Call(now, in.Done(), a)
}

func (s *Service) report(ctx context.Context, q *queue, r rule, err error) {
	if ctx.Err() != nil {
		return
	}
	fault, ok := errors.AsType[*plugins.Fault](err)
	if !ok {
		fault = &plugins.Fault{Kind: "exit", Message: err.Error()}
	}
	s.o.Catalog.Report(catalog.FaultReport{
		Module: r.module.Manifest.Name, Hash: r.module.Hash, Scene: "match/" + q.region + "/" + q.activity, Own: true, Fault: fault,
	})
}

// obey carries a checked answer out, as far as its tickets still wait.
func (s *Service) obey(q *queue, r rule, template string, a *answer) {
	var ended []ending
	s.mu.Lock()
	if s.rules[q.activity].module != r.module {
		s.mu.Unlock()
		return
	}
	for _, e := range a.rejected {
		if !e.gone {
			ended = append(ended, s.remove(e, Rejected))
		}
	}
	whole := slices.DeleteFunc(a.matches, func(p proposal) bool {
		return slices.ContainsFunc(p.entries, func(e *entry) bool { return e.gone })
	})
	s.removeMatched(whole)
	s.mu.Unlock()
	s.end(ended)
	for _, p := range whole {
		s.o.Place(Result{Region: q.region, Activity: q.activity, Template: template, Teams: p.teams(), Data: p.data})
	}
}
