package engine

import (
	"context"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/config"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// clusterTables are the tables of hotbay.toml for servers that work together.
type clusterTables struct{}

type clusterPart struct{}

func defaultClusterTables() clusterTables { return clusterTables{} }

func (s *settings) checkCluster(*config.File) {}

func (s *Server) hasRole(role string) bool {
	return len(s.options.Roles) == 0 || slices.Contains(s.options.Roles, role)
}

// openCluster runs before the realm starts, and startCluster after.
func (s *Server) openCluster(context.Context) error  { return nil }
func (s *Server) startCluster(context.Context) error { return nil }
func (s *Server) clusterRoutes()                     {}

// redeem takes a hand-over token.
func (s *Server) redeem(context.Context, string) (scene.Identity, error) {
	return scene.Identity{}, &protocol.LoginError{Code: protocol.LoginBadCredentials, Message: "the hand-over token is unknown or used"}
}

// away refuses the login of a player who is lent.
func (s *Server) away(scene.Identity) error { return nil }

func (s *Server) joinBorrowed(id scene.Identity, link scene.Link) scene.Seat {
	p := scene.NewPlayer(id, link)
	p.Abandon(protocol.CloseReturn, "the match is over")
	return p
}
