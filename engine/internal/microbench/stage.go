package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A stage is one real scene with its modules, on a stepped clock, without sockets or a disk.
type stage struct {
	*scene.Scene
	now    time.Time
	lastID uint64
	copies module.Copies
	fault  error
	links  []*stageLink
}

// sent adds up what the players were sent.
func (st *stage) sent() (sum stageLink) {
	for _, l := range st.links {
		sum = stageLink{sum.bytes + l.bytes, sum.frames + l.frames, sum.refusals + l.refusals}
	}
	return sum
}

// newStage opens the scene on a grid, with one zone to start in that covers it.
func newStage(ctx context.Context, modules []*plugins.Module, grid *maps.Grid, settings world.Settings) (*stage, error) {
	everywhere := maps.Zone{Kind: "start", Width: float64(grid.Width()), Height: float64(grid.Height())}
	terrain, err := space.NewTerrain(&maps.Map{Name: "field", Grid: grid, Zones: []maps.Zone{everywhere}})
	if err != nil {
		return nil, err
	}
	st := &stage{now: time.Now()}
	lineup := module.Lineup{Generation: 1}
	for _, m := range modules {
		started, err := m.Start(ctx, plugins.StartOptions{Role: abi.RoleScene, Scene: "stage"})
		if err != nil {
			return nil, err
		}
		c := &module.Copy{Copy: started}
		st.copies = append(st.copies, c)
		lineup.Modules = append(lineup.Modules, module.Version{Manifest: &m.Manifest, Hash: m.Hash, Copy: c})
		lineup.Declare(&m.Manifest)
	}
	st.Scene = scene.New(scene.Config{
		Name: "stage", Settings: settings, Maps: []*space.Terrain{terrain}, World: &world.Info{TimeZone: time.UTC},
		Store: st, Realm: st, Log: slog.New(slog.DiscardHandler),
	})
	st.Switch(scene.Switch{Lineup: lineup, Done: func(scene.Switched) {}})
	return st, nil
}

func (st *stage) step() {
	st.now = st.now.Add(st.Period())
	st.Tick(st.now)
}

func (st *stage) join() *scene.Player {
	id, _ := st.NextID()
	link := &stageLink{}
	st.links = append(st.links, link)
	p := scene.NewPlayer(seat.Identity{Player: id, Account: id, Name: "bot"}, link)
	st.Admit(p, scene.LoadCharacter(p.Identity, nil))
	return p
}

func (st *stage) Commit(_ saved.Batch, done func()) { done() }
func (st *stage) Down() error                       { return nil }
func (st *stage) NextID() (uint64, bool)            { st.lastID++; return st.lastID, true }
func (st *stage) Backlogged(request.Send) bool      { return false }
func (st *stage) Carry(scene.Request)               {}
func (st *stage) Fault(f module.Fault)              { st.fault = errors.Join(st.fault, f.Fault) }

// A stageLink counts what one player is sent, and the refusals among the frames.
type stageLink struct{ bytes, frames, refusals int }

func (*stageLink) Address() string                  { return "" }
func (*stageLink) Close(protocol.CloseCode, string) {}

func (l *stageLink) Send(out seat.Output) {
	l.bytes += len(out.View) + len(out.Frames)
	for rest := out.Frames; len(rest) > 0; l.frames++ {
		t, _, n, _ := protocol.SplitFrame(rest, len(rest))
		if rest = rest[n:]; t == protocol.FrameRefused {
			l.refusals++
		}
	}
}
