package enginetest_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

const (
	do  = 300
	say = 301
	// basic is the set-up of a probe that runs what clients and modules send it.
	basic = "handle 300; listen {add returned 1};"
)

const settings = `
[realm]
time_zone = "Asia/Tokyo"
[[scene]]
name = "home"
maps = ["field.tmx", "maze.tmx"]
[[scene]]
name = "far"
maps = ["island.tmx"]
[[scene]]
name = "hall"
[[template]]
name = "cave"
maps = ["island.tmx"]
linger_seconds = 2
lifetime_seconds = 60
[defaults]
view_radius = 10
`

var files = map[string]string{
	"maps/field.tmx": enginetest.Map(enginetest.Field(60, 10),
		enginetest.Zone{Name: "origin", Kind: "start", X: 2, Y: 2, Width: 1, Height: 1},
		enginetest.Zone{Name: "thin", X: 20, Width: 0.25, Height: 10},
		enginetest.Zone{Name: "wide", X: 30, Width: 5, Height: 10}),
	"maps/maze.tmx": enginetest.Map(`
		....#....#.
		....#....#.
		.........##
		....#......
		....#......`),
	"maps/island.tmx": enginetest.Map(enginetest.Field(9, 9)),
}

type game struct {
	*enginetest.Game
	t *testing.T
}

// conform runs a test for both runtimes, with probe a, and probe b if it has a set-up.
func conform(t *testing.T, setups []string, test func(t *testing.T, g game)) {
	for _, runtime := range []string{"wasm", "process"} {
		t.Run(runtime, func(t *testing.T) { test(t, start(t, enginetest.Options{Process: runtime == "process"}, setups...)) })
	}
}

func start(t *testing.T, o enginetest.Options, setups ...string) game {
	t.Helper()
	o.Settings, o.Files, o.Modules = settings+o.Settings, files, []string{"testdata/a", "testdata/b"}[:len(setups)]
	g := game{enginetest.New(t, o), t}
	for i, setup := range setups {
		g.setUp([]string{"a", "b"}[i], setup)
	}
	return g
}

func (g game) swap(module, setup string) error {
	return g.LoadData(module, map[string]string{"setup": setup})
}

func (g game) setUp(module, setup string) {
	g.t.Helper()
	g.ok(g.swap(module, setup))
}

func (g game) ok(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// hears checks all that a player has been told by the probes since the last look.
func (g game) hears(p *enginetest.Player, want ...string) {
	g.t.Helper()
	g.same(p.Take(), want)
}

func (g game) asks(p *enginetest.Player, script string, want ...string) {
	g.t.Helper()
	g.same(p.Ask(do, script), want)
}

func (g game) same(received enginetest.Received, want []string) {
	g.t.Helper()
	var got []string
	for _, m := range received {
		if m.Refusal != 0 {
			got = append(got, "refused: "+m.Refusal.String())
		} else {
			got = append(got, string(m.Payload))
		}
	}
	if !slices.Equal(got, want) {
		g.t.Errorf("got %q, want %q\n%v", got, want, received)
	}
}

func (g game) equal(what string, got, want any) {
	g.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		g.t.Errorf("%s is %v, want %v", what, got, want)
	}
}
