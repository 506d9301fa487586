package engine

import (
	"context"

	"github.com/hotbay-engine/hotbay/engine/internal/config"
)

// aiTables are the tables of hotbay.toml for NPC behaviours.
type aiTables struct{}

type aiPart struct{}

func defaultAITables() aiTables { return aiTables{} }

func (s *settings) checkAI(*config.File) {}

// openAI runs after openCluster and before the realm starts.
func (s *Server) openAI(context.Context) error { return nil }
func (s *Server) aiRoutes()                    {}
