package simulation

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/engine/internal/simulation/testdata/game"
	"github.com/hotbay-engine/hotbay/plugins"
)

// The scenes tick at different rates, and instances are scarce and short-lived.
const settings = `
[realm]
max_instances = 2
[[scene]]
name = "town"
maps = ["town.tmx"]
[[scene]]
name = "wilds"
maps = ["wilds.tmx"]
tick_rate = 10
[[scene]]
name = "hall"
[[template]]
name = "cave"
maps = ["wilds.tmx"]
linger_seconds = 1
lifetime_seconds = 6
[defaults]
view_radius = 8
`

const mapSize = 16

// A workshop is what runs share, and never change: the game's plan and its built modules.
type workshop struct {
	plan *design.Plan
	code map[string][]byte
	// cache is the folder for compiled modules.
	cache string
}

func newWorkshop(t *testing.T) *workshop {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	ground := []byte(enginetest.Map(enginetest.Field(mapSize, mapSize)))
	must(os.Mkdir(filepath.Join(dir, "maps"), 0o700))
	must(errors.Join(os.WriteFile(filepath.Join(dir, "maps/town.tmx"), ground, 0o600), os.WriteFile(filepath.Join(dir, "maps/wilds.tmx"), ground, 0o600)))
	plan, err := design.Parse(settings, dir)
	must(err)
	w := &workshop{plan: plan, code: map[string][]byte{}, cache: dir}

	// A run's clock would date its compiled modules so far back that any other user of their folder pruned
	// them first. So they have a folder to themselves, which is filled and pruned here, on the real clock.
	if cache, err := os.UserCacheDir(); err == nil {
		w.cache = filepath.Join(cache, "hotbay", "simulation")
	}
	host, err := plugins.NewHost(plugins.HostOptions{Dir: w.cache, Limits: plugins.Limits{CacheMiB: 128}})
	must(err)
	defer host.Close()
	for _, module := range []string{"ledger", "guard"} {
		path, err := enginetest.Build(filepath.Join("testdata", module), false)
		must(err)
		w.code[module], err = os.ReadFile(path)
		must(err)
		_, err = host.Open(t.Context(), w.source(module, game.Version{}), nil)
		must(err)
	}
	return w
}

func (w *workshop) source(module string, v game.Version) plugins.Source {
	return plugins.Source{Code: w.code[module], Files: map[string][]byte{"version": game.Encode(v)}}
}
