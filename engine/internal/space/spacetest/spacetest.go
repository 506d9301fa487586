// Package spacetest makes a space that stands alone, for tests of it and of the parts that read it.
package spacetest

import (
	"fmt"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Field is a space with one square map. It is that space's observer.
type Field struct {
	*space.Space
	Entities *entity.Table
	// Events lists the ends of motions and the zones' events, as text.
	Events []string
}

// New makes a field at 20 ticks a second, with a speed of 5 and a path budget of 100.
func New(t testing.TB, side int, blocked func(x, y int) bool, zones ...maps.Zone) *Field {
	return NewAt(t, 20, side, blocked, zones...)
}

// NewAt is New at another tick rate.
func NewAt(t testing.TB, tickRate, side int, blocked func(x, y int) bool, zones ...maps.Zone) *Field {
	grid, err := maps.NewGrid(side, side, blocked)
	if err != nil {
		t.Fatal(err)
	}
	terrain, err := space.NewTerrain(&maps.Map{Name: "field", Grid: grid, Zones: zones})
	if err != nil {
		t.Fatal(err)
	}
	return On(terrain, tickRate)
}

// On is NewAt for any terrain.
func On(terrain *space.Terrain, tickRate int) *Field {
	f := &Field{Entities: entity.NewTable()}
	cfg := space.Config{Terrains: []*space.Terrain{terrain}, TickRate: tickRate, ViewRadius: 10, Speed: 5, PathBudget: 100}
	f.Space = space.New(cfg, f.Entities, f)
	return f
}

// Add spawns an entity, in a transaction of its own.
func (f *Field) Add(kind abi.EntityKind, x, y float64) entity.Slot { return f.AddAt(kind, x, y, 0) }

// AddAt is Add at a height.
func (f *Field) AddAt(kind abi.EntityKind, x, y, height float64) entity.Slot {
	slot := f.Entities.Add(entity.Info{Kind: kind})
	f.Spawn(slot)
	f.Put(slot, f.Map(""), space.Place{Point: maps.Point{X: x, Y: y}, Height: height})
	f.Commit(0)
	return slot
}

func (f *Field) Appeared(entity.Slot)              {}
func (f *Field) Touched(entity.Slot, bool)         {}
func (f *Field) Strode(entity.Slot)                {}
func (f *Field) Removed(slot entity.Slot)          { f.Entities.Remove(slot) }
func (f *Field) NoPath(entity.Slot, uint64, error) { f.Events = append(f.Events, "no path") }

func (f *Field) Landed(_ entity.Slot, _ *space.Flight, hit space.Hit) {
	f.Events = append(f.Events, fmt.Sprintf("hit %d at %.2f,%.2f", f.Entities.ID(hit.Target), hit.At.X, hit.At.Y))
}

func (f *Field) Ended(_ entity.Slot, o abi.Outcome, _ uint64) {
	f.Events = append(f.Events, [...]string{"arrived", "failed", "stopped"}[o])
}

func (f *Field) Crossed(_ entity.Slot, event uint16, _ []byte, _ uint64) {
	f.Events = append(f.Events, map[uint16]string{abi.EventZoneEnter: "enter", abi.EventZoneLeave: "leave"}[event])
}
