package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/console"
	"github.com/hotbay-engine/hotbay/engine/internal/gateway"
	"github.com/hotbay-engine/hotbay/engine/internal/operator"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// status is what hotbay status prints.
type status struct {
	Realm         string        `json:"realm"`
	Node          string        `json:"node,omitempty"`
	URL           string        `json:"url"`
	KCP           string        `json:"kcp"`
	UptimeSeconds int           `json:"uptime_seconds"`
	Players       int           `json:"players"`
	Away          int           `json:"away"`
	Scenes        int           `json:"scenes"`
	Modules       int           `json:"modules"`
	Gateway       gateway.Stats `json:"gateway"`
	Store         store.Stats   `json:"store"`
}

func (s *Server) openAdmin(ctx context.Context) (err error) {
	l := s.settings.Listen
	s.admin, err = admin.New(admin.Options{
		Addr: cmp.Or(s.options.Admin, l.Admin), CertFile: s.gameFile(l.CertFile), KeyFile: s.gameFile(l.KeyFile), Hosts: l.AdminHosts,
		Keys: s.keys, Dir: s.options.Data, Token: s.options.Token, Audit: s.auditRequest, Logger: s.log,
	})
	if err != nil {
		return fmt.Errorf("the admin API (--admin): %w", err)
	}
	s.onStop(s.admin.Close)
	s.operator = operator.New(operator.Options{
		Realm: s.realm, Catalog: s.catalog, Accounts: s.accounts, Store: s.store, Gateway: s.gateway, Journals: s.journals,
		Cluster: s.cluster.node, AI: s.ai.hub, Logs: s.logs, Console: console.Handler(s.log), Status: s.status,
		Problems: s.problems, Maintenance: s.maintenance, Drain: s.drain,
	})
	s.operator.AddRoutes(s.admin)
	s.cluster.node.ServeTraces(s.operator.ServeTrace)
	s.pages.HandleFunc("GET /readyz", s.operator.ServeReady)
	return s.operator.ShareStaff(ctx, s.admin.Staff())
}

func (s *Server) status() (any, bool) {
	return status{
		Realm: s.settings.Realm.Name, URL: s.URL(), KCP: s.KCPAddr(), UptimeSeconds: int(time.Since(s.started).Seconds()),
		Node: s.nodes.Name, Players: s.realm.Population(), Scenes: s.realm.OpenScenes(), Modules: len(s.catalog.Current().Modules),
		Away: len(s.cluster.node.Lent()), Gateway: s.gateway.Stats(), Store: s.store.Stats(),
	}, s.ready.Load() && s.nodes.takesScenes()
}

func (s *Server) auditRequest(a admin.Action) {
	s.audit(store.AuditEntry{Time: a.Time, Actor: a.Operator, Address: a.Remote, Action: a.Method, Target: a.Path, Detail: a.Detail, Error: a.Error})
}

// auditSwap records what the modules folder has changed, or the engine after faults.
func (s *Server) auditSwap(changes []catalog.Change) {
	var entries []store.AuditEntry
	for _, c := range changes {
		entries = append(entries, store.AuditEntry{Time: c.Time, Actor: c.By, Action: "SWAP", Target: c.Name, Detail: c.String()})
	}
	s.audit(entries...)
}

func (s *Server) audit(entries ...store.AuditEntry) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, e := range entries {
		if err := s.store.Audit(ctx, e); err != nil {
			s.log.Error("a change is missing from the audit log", "action", e.Action+" "+e.Target, "detail", e.Detail, "error", err)
		}
	}
}
