package engine

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/gateway"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// status is what hotbay status prints.
type status struct {
	Realm         string        `json:"realm"`
	URL           string        `json:"url"`
	KCP           string        `json:"kcp"`
	UptimeSeconds int           `json:"uptime_seconds"`
	Players       int           `json:"players"`
	Scenes        int           `json:"scenes"`
	Modules       int           `json:"modules"`
	Gateway       gateway.Stats `json:"gateway"`
	Store         store.Stats   `json:"store"`
}

func (s *Server) openAdmin(context.Context) (err error) {
	l := s.settings.Listen
	s.admin, err = admin.New(admin.Options{
		Addr: cmp.Or(s.options.Admin, l.Admin), CertFile: s.gameFile(l.CertFile), KeyFile: s.gameFile(l.KeyFile), Hosts: l.AdminHosts,
		Dir: s.options.Data, Token: s.options.Token, Catalog: s.catalog, Logs: s.logs, Logger: s.log,
		Status: s.status, Usage: s.usage, Audit: s.audit,
	})
	if err != nil {
		return fmt.Errorf("the admin API (--admin): %w", err)
	}
	s.onStop(s.admin.Close)
	admin.Handle(s.admin, admin.Route{Method: "GET", Path: "/api/scenes", Summary: "List the open scenes with their counters", Role: admin.Viewer},
		func(r *http.Request, _ admin.None) ([]scene.Stats, error) { return s.sceneStats(r.Context()), nil })
	admin.Handle(s.admin, admin.Route{Method: "GET", Path: "/api/scenes/{name}/timing", Summary: "How long a scene's latest ticks and swaps took", Role: admin.Viewer}, s.timing)
	s.clusterRoutes()
	s.aiRoutes()
	return nil
}

func (s *Server) status() (any, bool) {
	return status{
		Realm: s.settings.Realm.Name, URL: s.URL(), KCP: s.KCPAddr(), UptimeSeconds: int(time.Since(s.started).Seconds()),
		Players: s.realm.Online(), Scenes: len(s.realm.Scenes()), Modules: len(s.catalog.Current().Modules),
		Gateway: s.gateway.Stats(), Store: s.store.Stats(),
	}, s.ready.Load()
}

// sceneStats asks every scene at once, and leaves out one that closes or does not answer.
func (s *Server) sceneStats(ctx context.Context) (all []scene.Stats) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	scenes := s.realm.Scenes()
	stats := make([]scene.Stats, len(scenes))
	var asking sync.WaitGroup
	for i, sc := range scenes {
		asking.Go(func() { stats[i], _ = sc.Stats(ctx) })
	}
	asking.Wait()
	for _, st := range stats {
		if st.Name != "" {
			all = append(all, st)
		}
	}
	return all
}

type timingQuery struct {
	Name   string `path:"name"`
	Ticks  uint64 `query:"ticks" doc:"leave out this many ticks, as counted by an earlier answer"`
	Pauses uint64 `query:"pauses" doc:"the same for swaps"`
}

// timing has counts since the scene opened, and the latest times, oldest first.
type timing struct {
	Ticks   uint64          `json:"ticks"`
	Pauses  uint64          `json:"pauses"`
	TickNS  []time.Duration `json:"tick_ns"`
	PauseNS []time.Duration `json:"pause_ns"`
}

func (s *Server) timing(r *http.Request, q timingQuery) (timing, error) {
	sc := s.realm.Scene(q.Name)
	if sc == nil {
		return timing{}, admin.Errorf(http.StatusNotFound, "no scene %q is open", q.Name)
	}
	st, err := sc.Stats(r.Context())
	return timing{st.Ticks.Count, st.Pauses.Count, st.Ticks.Since(q.Ticks), st.Pauses.Since(q.Pauses)}, err
}

func (s *Server) usage(module string) any {
	var sum struct {
		scene.ModuleStats
		Copies int `json:"copies"`
	}
	for _, st := range s.sceneStats(context.Background()) {
		for _, m := range st.Modules {
			if m.Name == module {
				sum.Name, sum.Copies, sum.Calls, sum.Time = module, sum.Copies+1, sum.Calls+m.Calls, sum.Time+m.Time
				sum.Fuel, sum.MemoryBytes = sum.Fuel+m.Fuel, sum.MemoryBytes+m.MemoryBytes
			}
		}
	}
	return sum
}

func (s *Server) audit(a admin.Action) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	entry := store.AuditEntry{Time: a.Time, Actor: a.Role, Address: a.Remote, Action: a.Method, Target: a.Path, Detail: a.Detail, Error: a.Error}
	if err := s.store.Audit(ctx, entry); err != nil {
		s.log.Error("an admin action is missing from the audit log", "action", a.Method+" "+a.Path, "detail", a.Detail, "error", err)
	}
}
