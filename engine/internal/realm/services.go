package realm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	maxRequests = 4096 // under way in the realm
	// drainTime is how long a server that is stopping waits for them.
	drainTime = 5 * time.Second
)

// ErrNoService reports a service that no loaded module offers.
var ErrNoService = errors.New("no loaded module offers the service")

// services knows which module offers which service. It is a Target of the catalog.
type services struct {
	detach func()
	// ctx ends the requests that are pending, and lets no further ones start.
	ctx     context.Context
	cancel  context.CancelFunc
	pending atomic.Int32
	// unheard limits the lines on failures that no module hears of.
	unheard rate.Sometimes

	mu        sync.Mutex
	providers map[string]catalog.Entry
}

type serviceChange struct {
	services  *services
	providers map[string]catalog.Entry
}

func (s *services) Prepare(_ context.Context, next *catalog.Set) (catalog.Pending, error) {
	c := serviceChange{s, map[string]catalog.Entry{}}
	for _, e := range next.Modules {
		for _, p := range e.Module.Manifest.Provides {
			if p.Role == abi.RoleService {
				c.providers[p.Name] = e
			}
		}
	}
	return c, nil
}

func (c serviceChange) Abort() {}

func (c serviceChange) Switch() {
	for _, e := range c.providers {
		e.Module.Retain()
	}
	c.services.mu.Lock()
	old := c.services.providers
	c.services.providers = c.providers
	c.services.mu.Unlock()
	for _, e := range old {
		e.Module.Release()
	}
}

func (s *services) close() {
	if s.detach != nil {
		s.detach()
	}
	serviceChange{services: s}.Switch()
}

// A Stub stands in for a service in a test.
type Stub func(player uint64, payload []byte) ([]byte, error)

// Serve asks a service and waits for its reply. A request that is under way ends under the version that took it.
func (r *Realm) Serve(ctx context.Context, service string, payload []byte, player uint64) ([]byte, error) {
	if r.Stub != nil {
		if stub := r.Stub(service); stub != nil {
			return stub(player, payload)
		}
	}
	s := &r.services
	s.mu.Lock()
	e, ok := s.providers[service]
	if ok {
		e.Module.Retain()
		defer e.Module.Release()
	}
	s.mu.Unlock()
	if !ok {
		return nil, fmt.Errorf("%w %q", ErrNoService, service)
	}
	if e.Quarantined {
		return nil, &plugins.Fault{Kind: "closed", Message: e.Module.Manifest.Name + " is quarantined, since it has failed"}
	}
	reply, err := e.Module.Serve(ctx, service, payload, player)
	if fault := (*plugins.Fault)(nil); errors.As(err, &fault) && ctx.Err() == nil {
		r.Catalog.Report(catalog.FaultReport{Time: time.Now(), Module: e.Module.Manifest.Name, Hash: e.Module.Hash, Player: player, Own: player == 0, Fault: fault})
	}
	return reply, err
}

// request asks a service off the tick, and sends the end of that to whoever holds the request.
func (r *Realm) request(from *site, q request.Serve) {
	s := &r.services
	if s.ctx.Err() != nil {
		r.Log.Warn("a request came too late for the server's stop, and will time out", "service", q.Service, "module", q.Module)
		return
	}
	tooMany := s.pending.Add(1) > maxRequests
	r.Scheduler.Go(func() {
		defer s.pending.Add(-1)
		reply, err := &scene.Reply{Key: q.Key}, fmt.Errorf("%d requests are under way already", maxRequests)
		if !tooMany {
			reply.Answer, err = r.ask(q)
		}
		if err != nil {
			reply.Failure = cmp.Or(err.Error(), "the service failed")
		}
		if err != nil && q.Key == "" || errors.Is(err, ErrNoService) {
			s.unheard.Do(func() { r.Log.Warn("a request has failed", "service", q.Service, "module", q.Module, "error", err) })
		}
		if q.Player != 0 {
			r.replyTo(seat.Identity{Player: q.Player, Account: q.Account}, reply)
		} else if q.Key != "" {
			from.tell(reply)
		}
	})
}

func (r *Realm) ask(q request.Serve) ([]byte, error) {
	deadline := time.Now().Add(q.Timeout)
	ctx, cancel := context.WithDeadline(r.services.ctx, deadline)
	defer cancel()
	answer, err := r.Serve(ctx, q.Service, q.Payload, q.Cause)
	// The service's own deadline is rounded down to a millisecond.
	if err != nil && (ctx.Err() != nil || time.Until(deadline) < 2*time.Millisecond) {
		return nil, errors.New(scene.Timeout)
	}
	return answer, err
}

// replyAbroad is the end of a request of a player whom another node holds.
type replyAbroad struct {
	Who   seat.Identity
	Reply *scene.Reply
}

func (r *Realm) hearReply(_ saved.NodeID, m replyAbroad) { r.replyTo(m.Who, m.Reply) }

// replyTo gives a reply to a player or, if they are offline, saves it for their next login. If
// their rows cannot be reached, those still hold the request, which then times out.
func (r *Realm) replyTo(who seat.Identity, reply *scene.Reply) {
	r.mu.Lock()
	st := r.stay(who.Player)
	if st == nil {
		r.services.pending.Add(1)
		r.offline(who, func(release func(), err error) { r.replyOffline(who, reply, release, err) })
	}
	r.mu.Unlock()
	if st != nil {
		reply.Missed = func() { r.afterStay(st, func() { r.replyTo(who, reply) }) }
		st.player.Reply(reply)
	}
}

func (r *Realm) replyOffline(who seat.Identity, reply *scene.Reply, release func(), err error) {
	defer r.services.pending.Add(-1)
	switch holder := heldBy(err); {
	case holder == r.Node.Self() && holder != saved.Nobody:
		r.later(func() { r.replyTo(who, reply) })
	case holder >= saved.FirstNode:
		node.Tell(r.Node, holder, replyAbroad{who, reply})
	case err == nil:
		defer release()
		rows, _ := r.Rows(r.ctx, saved.PlayerOwner(who.Player))
		if row, waits := reply.Row(rows); waits {
			r.Store.Commit(saved.Batch{Rows: []saved.Row{row}, Reason: "a service's reply"}, nil)
		}
	}
}

// drainRequests gives the requests that are under way some time, and ends the rest with a timeout.
func (r *Realm) drainRequests(ctx context.Context) error {
	s := &r.services
	done := func() bool { return s.pending.Load() == 0 }
	patience, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	if r.await(patience, done) != nil {
		r.Log.Warn("the server is stopping, so requests to services end with a timeout", "requests", s.pending.Load())
	}
	s.cancel()
	return r.await(ctx, done)
}
