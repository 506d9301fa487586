package scene

import (
	"context"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// EntityInfo is an entity as an operator or a test sees it.
type EntityInfo struct {
	ID     uint64 `json:"id"`
	Kind   string `json:"kind"`
	Player uint64 `json:"player,omitempty"`
	Name   string `json:"name,omitempty"`
	Type   string `json:"type,omitempty"`
	saved.Spot
	Moving bool         `json:"moving"`
	Path   [][2]float64 `json:"path,omitempty"`
	// Attributes is filled only for an entity that was asked for by itself. A key of a map attribute is "name/key".
	Attributes map[string]any `json:"attributes,omitempty"`
	// More is set if a limit left attributes out.
	More bool `json:"more,omitempty"`
	// Posts is filled when Attributes is.
	Posts saved.WaitingPosts `json:"posts,omitzero"`
}

// KindNames names the kinds of entity for people.
var KindNames = map[abi.EntityKind]string{abi.Player: "player", abi.NPC: "npc", abi.Object: "object"}

func (s *Scene) info(slot entity.Slot) EntityInfo {
	e, b := s.entities.Info(slot), s.space.Body(slot)
	info := EntityInfo{
		ID: s.entities.ID(slot), Kind: KindNames[e.Kind], Player: e.Player, Name: e.Name, Type: e.Type,
		Spot: s.spotOf(slot), Moving: b.Moving(),
	}
	for _, p := range b.Path {
		info.Path = append(info.Path, [2]float64{p.X, p.Y})
	}
	return info
}

// Entities waits for the next tick and lists up to limit entities of a map, or of all for "". Players come first.
func (s *Scene) Entities(ctx context.Context, mapName string, limit int) ([]EntityInfo, error) {
	return ask(ctx, s, func() []EntityInfo { return s.list(mapName, limit) })
}

func (s *Scene) list(mapName string, limit int) (list []EntityInfo) {
	add := func(slot entity.Slot) {
		if len(list) < limit && (mapName == "" || s.space.MapName(slot) == mapName) {
			list = append(list, s.info(slot))
		}
	}
	for _, slot := range s.entities.Players() {
		add(slot)
	}
	for slot := range s.entities.All() {
		if s.entities.Kind(slot) != abi.Player {
			add(slot)
		}
	}
	return list
}

// Inspect runs on the tick, so it stops at either of these.
const (
	maxInspected      = 10_000
	maxInspectedBytes = 4 << 20
)

// Inspect waits for the next tick and describes a player, if player is not 0, or
// else the entity of an ID, or the scene's store for 0. It returns nil if there is no such.
func (s *Scene) Inspect(ctx context.Context, player, id uint64) (*EntityInfo, error) {
	return ask(ctx, s, func() *EntityInfo {
		slot := s.entities.Find(id)
		if player != 0 {
			slot = s.Slot(player)
		}
		if slot == entity.Nobody {
			return nil
		}
		info := s.info(slot)
		info.Attributes, info.More = s.inspectAttributes(slot)
		for e := range s.attrs.Each(slot, saved.PostName) {
			if !e.Deleted() {
				info.Posts.Add(s.attrs.Owner(slot), e.Value)
			}
		}
		return &info
	})
}

func (s *Scene) inspectAttributes(slot entity.Slot) (attributes map[string]any, more bool) {
	var rows []saved.Row
	size := 0
	for e := range s.attrs.Each(slot, "") {
		if e.Deleted() || e.Is(saved.PostName) {
			continue
		}
		if len(rows) == maxInspected || size > maxInspectedBytes {
			return saved.Attributes(rows), true
		}
		rows = append(rows, e.Row(""))
		size += e.Size()
	}
	return saved.Attributes(rows), false
}

// MindStats waits for the next tick and returns the NPCs' counters.
func (s *Scene) MindStats(ctx context.Context) (mind.Stats, error) {
	return ask(ctx, s, func() mind.Stats { return s.minds.Stats(s.cfg.Name) })
}

// InspectMind waits for the next tick and describes an NPC's AI. It returns nil for an entity that is gone or has no behaviour.
func (s *Scene) InspectMind(ctx context.Context, id uint64) (*mind.Info, error) {
	return ask(ctx, s, func() *mind.Info { return s.minds.Inspect(s.entities.Find(id)) })
}

// Maps lists the scene's maps. Any goroutine may ask.
func (s *Scene) Maps() []*space.Terrain { return s.cfg.Maps }

// Terrain finds one of the scene's maps by name, or nil. Any goroutine may ask.
func (s *Scene) Terrain(name string) *space.Terrain {
	for _, t := range s.cfg.Maps {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// A Door is a cell that modules have made differ from its map.
type Door struct {
	X       int  `json:"x"`
	Y       int  `json:"y"`
	Blocked bool `json:"blocked"`
}

// A Sighting is what stands on a map after one tick.
type Sighting struct {
	Tick     uint64       `json:"tick"`
	Entities []EntityInfo `json:"entities"`
	// More is set if a limit left entities or doors out.
	More  bool   `json:"more"`
	Doors []Door `json:"doors"`
}

// Sight waits for the next tick and lists what Entities does, and up to limit doors of the map.
func (s *Scene) Sight(ctx context.Context, mapName string, limit int) (Sighting, error) {
	return ask(ctx, s, func() Sighting {
		list := s.list(mapName, limit+1)
		seen := Sighting{Tick: s.tick, Entities: append([]EntityInfo{}, list[:min(len(list), limit)]...), More: len(list) > limit, Doors: []Door{}}
		if on := s.space.Map(mapName); on != nil {
			doors := on.Doors()
			seen.More = seen.More || len(doors) > limit
			for _, c := range doors[:min(len(doors), limit)] {
				seen.Doors = append(seen.Doors, Door{c.X, c.Y, !on.Live.Walkable(c)})
			}
		}
		return seen
	})
}
