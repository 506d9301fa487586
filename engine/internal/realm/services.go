package realm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	maxRequests    = 4096 // under way in the realm
	defaultTimeout = 10 * time.Second
	maxTimeout     = 5 * time.Minute
)

// ErrNoService reports a service that no loaded module offers.
var ErrNoService = errors.New("no loaded module offers the service")

// services knows which module offers which service. It is a Target of the catalog.
type services struct {
	detach  func()
	pending atomic.Int32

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

// Serve asks a service and waits for its reply. A request that is under way ends under the version that took it.
func (r *Realm) Serve(ctx context.Context, service string, payload []byte, player uint64) ([]byte, error) {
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
		return nil, &plugins.Fault{Kind: "closed", Message: e.Module.Manifest.Name + " is quarantined after repeated faults"}
	}
	reply, err := e.Module.Serve(ctx, service, payload, player)
	if fault := (*plugins.Fault)(nil); errors.As(err, &fault) && ctx.Err() == nil {
		r.Catalog.Report(catalog.FaultReport{Time: time.Now(), Module: e.Module.Manifest.Name, Hash: e.Module.Hash, Player: player, Own: player == 0, Fault: fault})
	}
	return reply, err
}

// request asks a service off the tick, and sends the end of that to its owner.
func (r *Realm) request(from *site, serve scene.Serve) {
	timeout := min(cmp.Or(serve.Timeout, defaultTimeout), maxTimeout)
	finish := func(answer []byte, failure string) {
		reply := serve.Reply
		reply.Payload = new(abi.Writer).Text(serve.Service).Bytes(serve.Note).Bytes(answer).Text(failure).Done()
		if serve.Player == 0 {
			from.Reply(&reply)
		} else if p := r.reach(from, serve.Player); p != nil {
			p.Reply(&reply)
		}
	}
	if r.services.pending.Add(1) > maxRequests {
		r.services.pending.Add(-1)
		finish(nil, fmt.Sprintf("%d requests are under way already", maxRequests))
		return
	}
	r.Scheduler.Go(func() {
		defer r.services.pending.Add(-1)
		deadline := time.Now().Add(timeout)
		ctx, cancel := context.WithDeadline(r.ctx, deadline)
		defer cancel()
		switch reply, err := r.Serve(ctx, serve.Service, serve.Payload, serve.Reply.Cause); {
		case err == nil:
			finish(reply, "")
		case time.Until(deadline) < 2*time.Millisecond: // the service's own deadline is rounded down to a millisecond
			finish(nil, "timeout")
		default:
			finish(nil, cmp.Or(err.Error(), "the service failed"))
		}
	})
}
