// Package world says what a scene is made of: its settings, what it knows of its realm, and its parts.
package world

import (
	"strconv"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/history"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/view"
)

// Settings are what hotbay.toml may say of any scene.
type Settings struct {
	TickRate    int     `toml:"tick_rate" json:"tick_rate"`
	ViewRadius  float64 `toml:"view_radius" json:"view_radius"`
	MaxInView   int     `toml:"max_in_view" json:"max_in_view"`
	Speed       float64 `toml:"speed" json:"speed"`
	MaxEntities int     `toml:"max_entities" json:"max_entities"`
	// PathBudget is how much searching one tick may do, in nodes.
	PathBudget int `toml:"path_budget" json:"path_budget"`
	// PathRange is how far a blocked destination may be moved, in cells.
	PathRange int `toml:"path_range" json:"path_range"`
	// LookBackMS is how far a handler may look back to what its sender saw.
	LookBackMS int `toml:"look_back_ms" json:"look_back_ms"`
}

// DefaultSettings are those of a scene that says nothing.
func DefaultSettings() Settings {
	return Settings{
		TickRate: 20, ViewRadius: 20, MaxInView: 100, Speed: 5, MaxEntities: 100_000, PathBudget: 20_000, PathRange: 4, LookBackMS: 250,
	}
}

// Info is what every scene knows of its realm. It never changes.
type Info struct {
	Realm    string
	TimeZone *time.Location `cbor:"-"`
	// Scenes are the permanent ones, in the order of hotbay.toml. New players start in the first.
	Scenes    []Listing
	Templates []string
	// ShowErrors gives clients the text of modules' errors, which otherwise only the log gets.
	ShowErrors bool
	// Format1 is set in the replay of a journal of that format, which must come out as it was recorded.
	Format1 bool `cbor:",omitempty"`
}

// A Listing is a permanent scene's name and maps.
type Listing struct {
	Name string
	Maps []string
	// Layered is set if further copies of it open when it is full.
	Layered bool `cbor:",omitempty"`
}

// MaxLayers is how many copies a scene may have, itself included.
const MaxLayers = 1000

// LayerName is that of one of a scene's layers, which count from 1. The first is the scene itself.
func LayerName(scene string, number int) string {
	if number == 1 {
		return scene
	}
	return scene + "~" + strconv.Itoa(number)
}

// Base is the name of the scene or the template that a layer or an instance is made from.
func Base(name string) string {
	if i := strings.IndexAny(name, "#~"); i >= 0 {
		return name[:i]
	}
	return name
}

// Is reports whether a name is that of the scene, or of one of its layers.
func (l Listing) Is(name string) bool {
	base, layer, _ := strings.Cut(name, "~")
	number, _ := strconv.Atoi(layer)
	return name == l.Name || l.Layered && base == l.Name && number > 1 && number <= MaxLayers && LayerName(base, number) == name
}

// Instance is what sets an instance apart from a permanent scene.
type Instance struct {
	Template string
	Params   []byte
	// Mirror marks a match on a mirror, whose players are borrowed and never saved.
	Mirror bool
	// It closes when it has been empty for Linger, or open for Lifetime.
	Linger, Lifetime time.Duration
}

// Parts are the data of one scene. Only its goroutine may use them.
type Parts struct {
	Entities   *entity.Table
	Attributes *attr.Table
	Space      *space.Space
	Views      *view.Views
	Minds      *mind.Minds
	History    *history.History
}

// Spot is where an entity stands. scene is the name of the scene that has these parts.
func (p Parts) Spot(scene string, slot entity.Slot) saved.Spot {
	b := p.Space.Body(slot)
	spot := saved.Spot{Scene: scene, Map: p.Space.MapName(slot), X: b.Pos.X, Y: b.Pos.Y, Height: b.Height, Facing: b.Facing}
	if b.Place() == (space.Place{}) && p.Space.MapOf(slot).OnMesh() {
		spot.Height = 1e-9 // the very origin stands for the map's start
	}
	return spot
}
