package match

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A rule is one activity's. Each that the service runs holds a reference to its module.
type rule struct {
	module *plugins.Module
	window time.Duration
	fresh  bool
}

type ruleChange struct {
	service *Service
	rules   map[string]rule
}

// Prepare makes the Service a catalog.Target. It tries each new module as a rule, so that one
// which cannot start is refused while the old one still runs.
func (s *Service) Prepare(ctx context.Context, next *catalog.Set) (catalog.Pending, error) {
	tried := map[*plugins.Module]bool{}
	s.mu.Lock()
	for _, r := range s.rules {
		tried[r.module] = true
	}
	s.mu.Unlock()
	change := ruleChange{s, map[string]rule{}}
	for _, e := range next.Modules {
		for _, p := range e.Module.Manifest.Provides {
			if p.Role != abi.RoleRule || e.Quarantined {
				continue
			}
			if !tried[e.Module] {
				trial, err := s.start(ctx, e.Module)
				if err != nil {
					return nil, fmt.Errorf("starting the match rule for %q: %w", p.Name, err)
				}
				trial.Close()
				tried[e.Module] = true
			}
			change.rules[p.Name] = rule{e.Module, time.Duration(p.WindowMS) * time.Millisecond, p.Fresh}
		}
	}
	return change, nil
}

func (s *Service) start(ctx context.Context, m *plugins.Module) (plugins.Copy, error) {
	return m.Start(ctx, plugins.StartOptions{Role: abi.RoleRule, Seed: rand.Uint64(), Now: s.o.Now(), Limits: s.o.Settings.limits()})
}

func (ruleChange) Abort() {}

// Switch does not wait for a round under an old rule, whose answer is dropped.
func (c ruleChange) Switch() {
	for _, r := range c.rules {
		r.module.Retain()
	}
	s := c.service
	s.mu.Lock()
	old, now := s.rules, s.o.Now()
	s.rules = c.rules
	for _, q := range s.queues {
		if _, had := old[q.activity]; had {
			q.ruleSeen = now
		}
	}
	s.mu.Unlock()
	for _, r := range old {
		r.module.Release()
	}
}
