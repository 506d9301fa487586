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
	return ask(ctx, s, func() (list []EntityInfo) {
		for i, group := range [...][]*entity{s.players, s.slots} {
			for _, e := range group {
				if e != nil && (i == 0) == (e.player != nil) && len(list) < limit && (mapName == "" || e.space != nil && e.space.Name == mapName) {
					list = append(list, s.info(e))
				}
			}
		}
		return list
	})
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
		info.Attributes = Attributes(e.state.rows(maxInspected))
		return &info
	})
}

// maxInspected is the most values that Inspect lists.
const maxInspected = 10_000

// Attributes lists what modules have stored in rows, with a key of a map attribute as "name/key". A scene's store is listed by its keys.
func Attributes(rows []Row) map[string]any {
	attributes := map[string]any{}
	for _, row := range rows {
		switch name, key, v := row.Attribute(); {
		case name == storeName:
			attributes[key] = v.Any()
		case strings.HasPrefix(name, "$"):
		case key == "":
			attributes[name] = v.Any()
		default:
			attributes[name+"/"+key] = v.Any()
		}
	}
	return attributes
}
