package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
	"github.com/hotbay-engine/hotbay/engine/internal/console"
	"github.com/hotbay-engine/hotbay/engine/internal/gateway"
	"github.com/hotbay-engine/hotbay/engine/internal/operator"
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
	api := operator.New(operator.Options{Realm: s.realm, Catalog: s.catalog, Accounts: s.accounts, Store: s.store, Gateway: s.gateway, Journals: s.journals, Away: s.away})
	s.admin, err = admin.New(admin.Options{
		Addr: cmp.Or(s.options.Admin, l.Admin), CertFile: s.gameFile(l.CertFile), KeyFile: s.gameFile(l.KeyFile), Hosts: l.AdminHosts,
		Dir: s.options.Data, Token: s.options.Token, Catalog: s.catalog, Logs: s.logs, Logger: s.log,
		Status: s.status, Usage: api.Usage, Metrics: api.Metrics(), Audit: s.audit,
	})
	if err != nil {
		return fmt.Errorf("the admin API (--admin): %w", err)
	}
	s.onStop(s.admin.Close)
	api.AddRoutes(s.admin)
	console.AddRoutes(s.admin, s.log)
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

func (s *Server) audit(a admin.Action) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	entry := store.AuditEntry{Time: a.Time, Actor: a.Role, Address: a.Remote, Action: a.Method, Target: a.Path, Detail: a.Detail, Error: a.Error}
	if err := s.store.Audit(ctx, entry); err != nil {
		s.log.Error("an admin action is missing from the audit log", "action", a.Method+" "+a.Path, "detail", a.Detail, "error", err)
	}
}
