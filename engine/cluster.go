package engine

import (
	"context"
	"net"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/bus"
	"github.com/hotbay-engine/hotbay/engine/internal/cluster"
	"github.com/hotbay-engine/hotbay/engine/internal/config"
	"github.com/hotbay-engine/hotbay/engine/internal/loan"
	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
)

// clusterTables are the tables of hotbay.toml for servers that work together.
type clusterTables struct {
	Cluster    cluster.Settings `toml:"cluster"`
	NATS       bus.Settings     `toml:"nats"`
	Match      match.Settings   `toml:"match"`
	Activities []loan.Terms     `toml:"activity"`
}

type clusterPart struct {
	bus  *bus.Bus
	node *cluster.Node
}

func defaultClusterTables() clusterTables {
	return clusterTables{Cluster: cluster.DefaultSettings(), Match: match.DefaultSettings()}
}

func (s *settings) checkCluster(f *config.File) {
	cluster.Check(f, s.Cluster, s.Activities)
	f.Check("nats", s.NATS.Check())
	f.Check("match", s.Match.Check())
}

func (s *Server) roles() []string {
	if len(s.options.Roles) > 0 {
		return s.options.Roles
	}
	return s.settings.Cluster.Roles
}

func (s *Server) hasRole(role string) bool { return slices.Contains(s.roles(), role) }

func (s *Server) openBus(ctx context.Context) (err error) {
	c := &s.cluster
	if c.bus, err = bus.Open(ctx, bus.Options{Settings: s.settings.NATS, Dir: s.dir, Keys: s.keys, Name: s.settings.Realm.Name, Logger: s.log}); err != nil {
		return err
	}
	if s.onStop(c.bus.Close); c.bus.URL() != "" {
		s.log.Info("the embedded NATS takes other servers", "url", c.bus.URL())
	}
	return nil
}

// openCluster runs before the realm starts, so loans are known before any login, and outlast the scenes at the end.
func (s *Server) openCluster(ctx context.Context) (err error) {
	c, t := &s.cluster, s.settings.clusterTables
	t.Cluster.Roles = s.roles()
	c.node, err = cluster.Open(ctx, cluster.Options{
		Settings: t.Cluster, Activities: t.Activities, Match: t.Match, URL: s.clusterURL(), Bus: c.bus, Realm: s.realm, Catalog: s.catalog, Log: s.log,
		Database: s.nodes.database,
	})
	if err != nil {
		return err
	}
	s.onClose(func(ctx context.Context) error { c.node.Close(ctx); return nil })
	return nil
}

func (s *Server) startCluster(ctx context.Context) error {
	if s.hasRole(cluster.Mirror) && s.settings.NATS.URL+s.settings.NATS.Listen != "" && s.clusterURL() != s.httpURL {
		s.log.Warn("only the players of realms on this machine can follow a hand-over to this mirror; set listen.public_url")
	}
	s.onStop(s.cluster.node.Retire)
	return s.cluster.node.Start(ctx)
}

// clusterURL is this server's URL for other servers. If it listens on all addresses and has no
// public URL, the host is left unspecified, for a realm to fill in.
func (s *Server) clusterURL() string {
	addr := s.listener.Addr().(*net.TCPAddr)
	if s.options.NodeURL != "" {
		return s.options.NodeURL
	}
	if s.settings.Listen.PublicURL != "" || !addr.IP.IsUnspecified() {
		return s.httpURL
	}
	return strings.Replace(s.httpURL, "127.0.0.1", "0.0.0.0", 1)
}

// redeem takes a hand-over token.
func (s *Server) redeem(ctx context.Context, token string) (seat.Identity, error) {
	if who, expected := s.gateway.Expected(token); expected {
		return who, nil
	}
	return s.cluster.node.Redeem(ctx, token)
}

// away is an error for a player who is lent.
func (s *Server) away(who seat.Identity) error { return s.cluster.node.Away(who) }
