package scene

import (
	"context"
	"strings"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// EntityInfo is an entity as an operator or a test sees it.
type EntityInfo struct {
	ID     uint64 `json:"id"`
	Kind   string `json:"kind"`
	Player uint64 `json:"player,omitempty"`
	Name   string `json:"name,omitempty"`
	Type   string `json:"type,omitempty"`
	Spot
	Moving bool         `json:"moving"`
	Path   [][2]float64 `json:"path,omitempty"`
	// Attributes is filled only for an entity that was asked for by itself. A key of a map attribute is "name/key".
	Attributes map[string]any `json:"attributes,omitempty"`
	// More is set if a limit left attributes out.
	More bool `json:"more,omitempty"`
	// Posts is filled when Attributes is.
	Posts WaitingPosts `json:"posts,omitzero"`
}

var kindNames = map[abi.EntityKind]string{abi.Player: "player", abi.NPC: "npc", abi.Object: "object"}

func (s *Scene) info(e *entity) EntityInfo {
	info := EntityInfo{ID: e.id, Kind: kindNames[e.kind], Player: e.playerID(), Name: e.name, Type: e.typ, Spot: s.spotOf(e), Moving: e.moving()}
	for _, p := range e.path {
		info.Path = append(info.Path, [2]float64{p.X, p.Y})
	}
	return info
}

// Entities waits for the next tick and lists up to limit entities of a map, or of all for "". Players come first.
func (s *Scene) Entities(ctx context.Context, mapName string, limit int) ([]EntityInfo, error) {
	return ask(ctx, s, func() []EntityInfo { return s.list(mapName, limit) })
}

func (s *Scene) list(mapName string, limit int) (list []EntityInfo) {
	for i, group := range [...][]*entity{s.players, s.slots} {
		for _, e := range group {
			if len(list) == limit {
				return list
			}
			if e != nil && !e.gone && (i == 0) == (e.player != nil) && (mapName == "" || e.space != nil && e.space.Name == mapName) {
				list = append(list, s.info(e))
			}
		}
	}
	return list
}

// Inspect waits for the next tick and describes a player, if player is not 0, or
// else an entity, or the scene's store for 0. It returns nil if there is no such.
func (s *Scene) Inspect(ctx context.Context, player, entity uint64) (*EntityInfo, error) {
	return ask(ctx, s, func() *EntityInfo {
		e := s.find(entity)
		if player != 0 {
			e = s.byPlayer[player]
		}
		if e == nil {
			return nil
		}
		info := s.info(e)
		info.Attributes = map[string]any{}
		values, bytes := 0, 0
		e.state.each("", func(c *cell) bool {
			switch {
			case c.value.Kind == abi.None || strings.HasPrefix(c.key, postPrefix):
			case values == maxInspected || bytes > maxInspectedBytes:
				info.More = true
			default:
				name, key := c.names()
				addAttribute(info.Attributes, name, key, c.value)
				values, bytes = values+1, bytes+c.size()
			}
			return !info.More
		})
		e.state.each(postPrefix, func(c *cell) bool {
			if c.value.Kind != abi.None {
				info.Posts.Add(e.state.owner, c.value)
			}
			return true
		})
		return &info
	})
}

// Inspect runs on the tick, so it stops at either of these.
const (
	maxInspected      = 10_000
	maxInspectedBytes = 4 << 20
)

func addAttribute(attributes map[string]any, name, key string, v abi.Value) {
	switch {
	case name == storeName:
		attributes[key] = v.Any()
	case strings.HasPrefix(name, "$"):
	case key == "":
		attributes[name] = v.Any()
	default:
		attributes[name+"/"+key] = v.Any()
	}
}
