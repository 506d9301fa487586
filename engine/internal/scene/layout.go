package scene

import (
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
)

// A Layout is the part of a scene's Config that a swap may change. The tick rate stays until the scene opens again or moves.
type Layout struct {
	Settings world.Settings
	World    *world.Info
	// Anew is set if the Maps have changed, or a module's settings. No journal reaches across that.
	Anew bool             `cbor:"-"`
	Maps []*space.Terrain `cbor:"-"`
}

func (cfg *Config) space() space.Config {
	return space.Config{
		Terrains: cfg.Maps, TickRate: cfg.TickRate, ViewRadius: cfg.ViewRadius, Speed: cfg.Speed,
		PathBudget: cfg.PathBudget, PathRange: cfg.PathRange, Seed: cfg.Seed,
	}
}

func (cfg *Config) lookBack() time.Duration { return time.Duration(cfg.LookBackMS) * time.Millisecond }

func (s *Scene) lay(l Layout) {
	before := s.cfg
	if l.Anew {
		s.endJournal("the scene's maps or its modules' settings changed")
		s.cfg.Maps = l.Maps
		s.maps.Store(&l.Maps)
	}
	info := *l.World
	info.TimeZone, l.Settings.TickRate = before.World.TimeZone, before.TickRate
	s.cfg.World, s.cfg.Settings = &info, l.Settings
	s.host.World, s.host.Settings = s.cfg.World, s.cfg.Settings
	if before.Settings == s.cfg.Settings && slices.Equal(before.Maps, s.cfg.Maps) {
		return
	}
	s.views.Radius, s.views.MaxInView = s.cfg.ViewRadius, s.cfg.MaxInView
	s.minds.PathRange, s.history.Limit = s.cfg.PathRange, s.cfg.lookBack()
	s.begin(entity.Nobody, 0)
	ids, unsettled := s.space.Reshape(s.cfg.space())
	s.minds.Renumber(ids)
	s.history.Renumber(ids)
	s.end(applyIfDown)
	for _, player := range unsettled {
		s.views.Refresh(player)
		s.checkClient(s.residents.at(player))
	}
}

// Maps lists the scene's maps. Any goroutine may ask.
func (s *Scene) Maps() []*space.Terrain { return *s.maps.Load() }

// Terrain finds one of the scene's maps by name, or nil. Any goroutine may ask.
func (s *Scene) Terrain(name string) *space.Terrain {
	for _, t := range s.Maps() {
		if t.Name == name {
			return t
		}
	}
	return nil
}
