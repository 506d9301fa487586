package enginetest

import (
	"github.com/hotbay-engine/hotbay/engine/internal/ai"
	"github.com/hotbay-engine/hotbay/engine/internal/config"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
)

type aiPart struct{ director *ai.Director }

// startAI runs before the realm starts, stepAI after each tick, and stopAI after the realm has closed.
func (g *Game) startAI() {
	g.t.Helper()
	tables := struct {
		AI ai.Settings `toml:"ai"`
	}{ai.DefaultSettings()}
	tables.AI.CallTimeoutMS = 10_000 // a busy machine may hold a process up
	f, err := config.Parse("hotbay.toml", []byte(g.options.Settings), &tables, false)
	g.must(err)
	tables.AI.Check(f)
	g.must(f.Err())
	g.ai.director, err = ai.Direct(g.t.Context(), g.catalog, tables.AI, true)
	g.must(err)
	g.ai.director.Seed(g.options.Seed)
	g.realm.Observe(realm.Observer{Opening: g.ai.director.Opening})
}

func (g *Game) stepAI() { g.ai.director.Step() }

func (g *Game) stopAI() {
	if d := g.ai.director; d != nil {
		g.ai.director = nil
		d.Close()
	}
}

// A Mind is an NPC's AI as the server has it.
type Mind struct {
	Behaviour string
	// Status is "dormant", "starting", "running", "resting" after its behaviour has ended, or "undriven" if no module has that.
	Status string
	// Runs counts the starts of its behaviour, and Crashes its recent crashes.
	Runs, Crashes int
	State         string
	// Trail is the latest 8 states, oldest first.
	Trail  []string
	Target uint64
	Notes  Attributes
}

// Mind describes an NPC's AI. It is zero for an entity that is gone or has no behaviour.
func (g *Game) Mind(sceneName string, npc uint64) Mind {
	g.t.Helper()
	s := g.scene(sceneName)
	var m *mind.Info
	var err error
	g.realm.Scheduler.Ask(s, func() { m, err = s.InspectMind(g.t.Context(), npc) })
	if g.must(err); m == nil {
		return Mind{}
	}
	return Mind{m.Behaviour, m.Status, int(m.Runs), m.Crashes, m.State, m.Trail, m.Target, m.Notes}
}
