// Package inspect describes a scene for operators and tests: its entities, its doors and its counters.
package inspect

import (
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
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
	// Posts and Timers are filled when Attributes is.
	Posts  saved.WaitingPosts `json:"posts,omitzero"`
	Timers []timer.Info       `json:"timers,omitempty"`
}

// A Scene is a scene's name and parts. Only that scene's goroutine may use it.
type Scene struct {
	Name string
	world.Parts
}

// KindNames names the kinds of entity for people.
var KindNames = map[abi.EntityKind]string{abi.Player: "player", abi.NPC: "npc", abi.Object: "object"}

func (s Scene) info(slot entity.Slot) EntityInfo {
	e, b := s.Entities.Info(slot), s.Space.Body(slot)
	info := EntityInfo{
		ID: s.Entities.ID(slot), Kind: KindNames[e.Kind], Player: e.Player, Name: e.Name, Type: e.Type,
		Spot: s.Spot(s.Name, slot), Moving: b.Moving(),
	}
	for _, p := range b.Path {
		info.Path = append(info.Path, [2]float64{p.X, p.Y})
	}
	return info
}

// List lists up to limit entities of a map, or of all for "". Players come first.
func (s Scene) List(mapName string, limit int) (list []EntityInfo) {
	add := func(slot entity.Slot) {
		if len(list) < limit && (mapName == "" || s.Space.MapName(slot) == mapName) {
			list = append(list, s.info(slot))
		}
	}
	for _, slot := range s.Entities.Players() {
		add(slot)
	}
	for slot := range s.Entities.All() {
		if s.Entities.Kind(slot) != abi.Player {
			add(slot)
		}
	}
	return list
}

// Scene.Entity runs on the tick, so it lists attributes only up to these limits.
const (
	maxInspected      = 10_000
	maxInspectedBytes = 4 << 20
)

// Entity describes an entity with its attributes, or the scene's store. It returns nil for Nobody.
func (s Scene) Entity(slot entity.Slot) *EntityInfo {
	if slot == entity.Nobody {
		return nil
	}
	info := s.info(slot)
	info.Attributes, info.More = s.attributes(slot)
	for e := range s.Attributes.Each(slot, saved.PostName) {
		if !e.Deleted() {
			info.Posts.Add(s.Attributes.Owner(slot), e.Value)
		}
	}
	for e := range s.Attributes.Each(slot, saved.TimerName) {
		if !e.Deleted() && len(info.Timers) < maxInspected {
			info.Timers = append(info.Timers, timer.Describe(e.Row("")))
		}
	}
	return &info
}

func (s Scene) attributes(slot entity.Slot) (attributes map[string]any, more bool) {
	var rows []saved.Row
	size := 0
	for e := range s.Attributes.Each(slot, "") {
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

// A Door is a cell that modules have made differ from its map. On a mesh, X is a polygon.
type Door struct {
	X       int  `json:"x"`
	Y       int  `json:"y"`
	Blocked bool `json:"blocked"`
}

// A MapState is what stands on a map after one tick.
type MapState struct {
	Tick     uint64       `json:"tick"`
	Entities []EntityInfo `json:"entities"`
	// More is set if a limit left entities or doors out.
	More  bool   `json:"more"`
	Doors []Door `json:"doors"`
	// Version changes whenever the map does.
	Version string `json:"version,omitempty"`
}

// MapState lists what List does, and up to limit doors of the map.
func (s Scene) MapState(tick uint64, mapName string, limit int) MapState {
	list := s.List(mapName, limit+1)
	seen := MapState{Tick: tick, Entities: append([]EntityInfo{}, list[:min(len(list), limit)]...), More: len(list) > limit, Doors: []Door{}}
	if on := s.Space.Map(mapName); on != nil {
		doors := on.Doors()
		seen.Version = on.Version
		seen.More = seen.More || len(doors) > limit
		for _, c := range doors[:min(len(doors), limit)] {
			seen.Doors = append(seen.Doors, Door{c.X, c.Y, on.Live.Blocked(c)})
		}
	}
	return seen
}
