package engine

import (
	"context"

	"github.com/hotbay-engine/hotbay/engine/internal/ai"
	"github.com/hotbay-engine/hotbay/engine/internal/config"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
)

// aiTables are the tables of hotbay.toml for NPC behaviours.
type aiTables struct {
	AI ai.Settings `toml:"ai"`
}

type aiPart struct{ director *ai.Director }

func defaultAITables() aiTables { return aiTables{ai.DefaultSettings()} }

func (s *settings) checkAI(f *config.File) { s.AI.Check(f) }

// openAI runs after openCluster and before the realm starts.
func (s *Server) openAI(ctx context.Context) (err error) {
	if s.ai.director, err = ai.Direct(ctx, s.catalog, s.settings.AI, false); err != nil {
		return err
	}
	s.onStop(s.ai.director.Close)
	s.realm.Observe(realm.Observer{Opening: s.ai.director.Opening})
	return nil
}

func (s *Server) aiRoutes() {}
