package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/ai"
	"github.com/hotbay-engine/hotbay/engine/internal/ailink"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
)

// aiTables are the tables of hotbay.toml for NPC behaviours.
type aiTables struct {
	AI ai.Settings `toml:"ai"`
}

type aiPart struct {
	director *ai.Director
	hub      *ailink.Hub // nil on a server that is no realm
}

func (t aiTables) aiPatience() time.Duration { return time.Duration(t.AI.SilenceMS) * time.Millisecond }

// openAI runs after openCluster and before the realm starts.
func (s *Server) openAI(ctx context.Context) (err error) {
	if s.ai.director, err = ai.Direct(ctx, s.catalog, s.settings.AI, false); err != nil {
		return err
	}
	s.onStop(s.ai.director.Close)
	s.realm.Observe(realm.Observer{Opening: s.ai.director.Opening})
	if !s.hasRole("realm") {
		return nil
	}
	var node string
	if s.nodes.Shared() {
		node = fmt.Sprint(s.nodes.Self())
	}
	s.ai.hub, err = ailink.Listen(ailink.HubOptions{
		Bus: s.cluster.bus, Realm: s.settings.Realm.Name, Node: node,
		Maps:     func() []string { return slices.Sorted(maps.Keys(s.realm.Plan().Terrains)) },
		Patience: s.settings.aiPatience(), Director: s.ai.director, Report: s.catalog.Report, Log: s.log,
	})
	if err != nil {
		return err
	}
	s.onStop(s.ai.hub.Close)
	if node != "" {
		s.keep(ctx, func(ctx context.Context) { every(ctx, ailink.AnnounceEvery, s.ai.hub.Announce) })
	}
	return nil
}
