package scene

import (
	"log/slog"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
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
}

// DefaultSettings are those of a scene that says nothing.
func DefaultSettings() Settings {
	return Settings{TickRate: 20, ViewRadius: 20, MaxInView: 100, Speed: 5, MaxEntities: 100_000, PathBudget: 20_000, PathRange: 4}
}

// Config is all that a scene is made from.
type Config struct {
	Name string
	Settings
	World *World
	Seed  uint64
	// Instance is nil for a permanent scene.
	Instance *Instance

	Maps []*space.Terrain `cbor:"-"`
	// Rows are a permanent scene's saved state.
	Rows  []saved.Row  `cbor:"-"`
	Store saved.Store  `cbor:"-"`
	Realm Realm        `cbor:"-"`
	Log   *slog.Logger `cbor:"-"`
}

// World is what every scene knows of its realm. It never changes.
type World struct {
	Realm    string
	TimeZone *time.Location `cbor:"-"`
	// Scenes are the permanent ones, in the order of hotbay.toml. New players start in the first.
	Scenes    []Listing
	Templates []string
	// ShowErrors gives clients the text of modules' errors, which otherwise only the log gets.
	ShowErrors bool
}

// A Listing is a permanent scene's name and maps.
type Listing struct {
	Name string
	Maps []string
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

// Realm is what lies around a scene. Its methods are called on the scene's goroutine and return at once.
type Realm interface {
	// NextID returns an ID that is unique across realms, unless none is reserved.
	NextID() (uint64, bool)
	// Backlogged reports that the one receiver of a Send has too many waiting.
	Backlogged(q Send) bool
	// Carry takes over something that leaves the scene.
	Carry(r Request)
	// Fault reports a faulted copy, which the realm closes and replaces.
	Fault(f Fault)
}

// Nowhere stands for the store, the other scenes, the sessions and the lenders of a scene that is only replayed or rehearsed.
type Nowhere struct{}

func (Nowhere) Backlogged(Send) bool             { return false }
func (Nowhere) Carry(Request)                    {}
func (Nowhere) Commit(saved.Batch, func())       {}
func (Nowhere) Down() error                      { return nil }
func (Nowhere) Send(seat.Output)                 {}
func (Nowhere) Close(protocol.CloseCode, string) {}
func (Nowhere) Address() string                  { return "" }
func (Nowhere) Record(Lent) saved.Row            { return saved.Row{} }
func (Nowhere) Saved()                           {}
func (Nowhere) Failed(error, bool)               {}
func (Nowhere) Gone()                            {}
