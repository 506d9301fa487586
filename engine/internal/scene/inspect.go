package scene

import (
	"context"

	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
)

// The methods in this file that take a context wait for the next tick. See inspect.Scene.

func (s *Scene) inspected() inspect.Scene { return inspect.Scene{Name: s.cfg.Name, Parts: s.Parts()} }

// Entities lists up to limit entities of a map, or of all for "".
func (s *Scene) Entities(ctx context.Context, mapName string, limit int) ([]inspect.EntityInfo, error) {
	return ask(ctx, s, func() []inspect.EntityInfo { return s.inspected().List(mapName, limit) })
}

// Inspect describes a player, if player is not 0, or else the entity of an ID, or the scene's store for 0. It may return nil.
func (s *Scene) Inspect(ctx context.Context, player, id uint64) (*inspect.EntityInfo, error) {
	return ask(ctx, s, func() *inspect.EntityInfo {
		if player != 0 {
			return s.inspected().Entity(s.Slot(player))
		}
		return s.inspected().Entity(s.entities.Find(id))
	})
}

// MapState lists the entities and doors of a map.
func (s *Scene) MapState(ctx context.Context, mapName string, limit int) (inspect.MapState, error) {
	return ask(ctx, s, func() inspect.MapState { return s.inspected().MapState(s.tick, mapName, limit) })
}

// MindStats returns the NPCs' counters.
func (s *Scene) MindStats(ctx context.Context) (mind.Stats, error) {
	return ask(ctx, s, func() mind.Stats { return s.minds.Stats(s.cfg.Name) })
}

// InspectMind describes an NPC's AI. It returns nil for an entity that is gone or has no behaviour.
func (s *Scene) InspectMind(ctx context.Context, id uint64) (*mind.Info, error) {
	return ask(ctx, s, func() *mind.Info { return s.minds.Inspect(s.entities.Find(id)) })
}
