// Package enginetest tests modules with go test. It builds them to WASM and runs
// them on the real scenes, with a store in memory and a clock that moves only
// when the test steps it.
//
//	func TestCounts(t *testing.T) {
//		g := enginetest.Start(t, ".")
//		ann := g.Join("ann")
//		if got := ann.Ask(5000, nil).Text(5001); got != "1" {
//			t.Fatalf("got %q", got)
//		}
//	}
//
// A module's fault fails the test, unless Options.AllowFaults is set.
package enginetest

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/engine/internal/memstore"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/realm/stepped"
	"github.com/hotbay-engine/hotbay/plugins"
)

// Options describe a game to test.
type Options struct {
	// Modules are the folders of modules' source, or built modules. A folder's data/ is loaded with it.
	Modules []string
	// Process builds every module as a process. One whose source is constrained to !wasip1 always is.
	Process bool
	// Settings is the text of a hotbay.toml. If it is empty, and Files too, the game's own
	// is read: the nearest one above the test's folder.
	Settings string
	// Files are written into the game's folder, by path, such as "maps/room.map". See Map.
	Files map[string]string
	// Time is when the clock starts; noon UTC on 1 January 2030 if zero.
	Time time.Time
	Seed uint64
	// AllowFaults lets a module panic or run away without failing the test.
	AllowFaults bool
	// HideErrors keeps the text of handlers' errors from players, as `hotbay serve` does and `hotbay dev` does not.
	HideErrors bool
}

// A Game is a realm under test. It is closed when the test ends, and is for one goroutine.
type Game struct {
	t       testing.TB
	options Options
	dir     string
	plan    *design.Plan
	tick    time.Duration
	nowNS   atomic.Int64
	log     *slog.Logger
	logged  logBuffer

	host      *plugins.Host
	catalog   *catalog.Catalog
	store     *memstore.Store
	realm     *realm.Realm
	scheduler *stepped.Scheduler
	ai        aiPart
	ids       sync.Map // player IDs by name
	accounts  sync.Map // by name, the account IDs of players who share another's
	stubs     sync.Map // by service
}

// Start runs the modules in these folders, in the game that the test's folder belongs to.
func Start(t testing.TB, modules ...string) *Game {
	t.Helper()
	return New(t, Options{Modules: modules})
}

// New runs a game.
func New(t testing.TB, o Options) *Game {
	t.Helper()
	if o.Time.IsZero() {
		o.Time = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	}
	g := &Game{t: t, options: o, store: &memstore.Store{}}
	g.nowNS.Store(o.Time.UnixNano())
	g.log = slog.New(slog.NewTextHandler(&g.logged, nil))
	g.readSettings()
	var err error
	// Nothing here is timed by the wall clock but a process, which a busy machine may hold up.
	limits := plugins.Limits{CallTimeoutMS: 10_000, SetupTimeoutMS: 60_000}
	g.host, err = plugins.NewHost(plugins.HostOptions{Dir: cacheDir(), Limits: limits, Logger: g.log})
	g.must(err)
	t.Cleanup(g.host.Close)
	g.catalog, err = catalog.Open(t.Context(), catalog.Options{
		Host: g.host, Plan: g.plan, AllowProcessUpload: true, Logger: g.log, MaxParallel: 1,
	})
	g.must(err)
	t.Cleanup(g.close)
	if len(o.Modules) > 0 {
		g.must(g.Load(o.Modules...))
	}
	g.startRealm()
	return g
}

func (g *Game) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *Game) readSettings() {
	g.t.Helper()
	o, dir := g.options, g.t.TempDir()
	if o.Settings == "" && o.Files == nil {
		for dir, _ = os.Getwd(); ; dir = filepath.Dir(dir) {
			text, err := os.ReadFile(filepath.Join(dir, "hotbay.toml"))
			if o.Settings = string(text); err == nil {
				break
			} else if dir == filepath.Dir(dir) {
				g.t.Fatal("no hotbay.toml is above the test's folder; give Options.Settings or Options.Files")
			}
		}
	}
	g.dir = dir
	g.write(o.Files)
	var err error
	g.plan, err = design.Parse(o.Settings, dir)
	g.must(err)
	g.plan.World.ShowErrors = !o.HideErrors
	g.tick = time.Second / time.Duration(g.plan.FastestTickRate())
}

func (g *Game) write(files map[string]string) {
	g.t.Helper()
	for path, content := range files {
		path = filepath.Join(g.dir, path)
		g.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
	}
}

func (g *Game) startRealm() {
	g.t.Helper()
	g.scheduler = &stepped.Scheduler{Now: g.Now, Pump: g.store.Pump}
	g.realm = realm.New(realm.Options{
		Store: g.store, Catalog: g.catalog, Log: g.log, Ledger: true, Scheduler: g.scheduler, Seed: g.options.Seed,
		Stub: g.stub,
	})
	g.store.OnPost = g.realm.Deliver
	g.startAI()
	g.must(g.realm.Start(g.t.Context(), true))
	g.Step(1)
}

func (g *Game) stopRealm() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	g.store.Resume()
	if err := g.realm.Close(ctx); err != nil {
		g.t.Error(err)
	}
	g.stopAI()
	g.store.Pump()
}

func (g *Game) close() {
	if g.realm != nil {
		g.stopRealm()
	}
	if faults := g.Faults(); len(faults) > 0 && !g.options.AllowFaults {
		g.t.Errorf("a module faulted:\n%s", faults[len(faults)-1])
	}
	g.catalog.Close()
	if g.t.Failed() {
		g.t.Logf("the server's log:\n%s", g.Log())
	}
}

// Restart stops the realm cleanly and starts it again from what was saved, after a pause. Players must join again.
func (g *Game) Restart(pause time.Duration) {
	g.t.Helper()
	g.stopRealm()
	g.nowNS.Add(int64(pause))
	g.startRealm()
}

// Crash is Restart for a server that is killed: all that the store has not saved yet is lost.
func (g *Game) Crash() {
	g.t.Helper()
	g.store.Hold(nil)
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	_ = g.realm.Close(ended) // it reports what it has cut short, which is the point
	g.stopAI()
	g.store.Crash()
	g.startRealm()
}

// Now is the game's time.
func (g *Game) Now() time.Time { return time.Unix(0, g.nowNS.Load()).UTC() }

// Step runs a number of ticks.
func (g *Game) Step(ticks int) {
	for range ticks {
		g.nowNS.Add(int64(g.tick))
		g.scheduler.Step()
		g.stepAI()
		g.catalog.Step()
	}
}

// Between lets each scene take its input without a tick, as a live one does as soon as input comes.
func (g *Game) Between() { g.scheduler.Between() }

// Advance runs every tick of a stretch of time.
func (g *Game) Advance(d time.Duration) { g.Step(int((d + g.tick - 1) / g.tick)) }

// Skip moves the clock on without ticks between, and then runs one.
func (g *Game) Skip(d time.Duration) {
	g.nowNS.Add(int64(d))
	g.Step(1)
}

// Until steps until done reports true. It fails the test after five minutes of the game's time.
func (g *Game) Until(what string, done func() bool) {
	g.t.Helper()
	for end := g.Now().Add(5 * time.Minute); !done(); g.Step(1) {
		if g.Now().After(end) {
			g.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Load builds modules and, as one swap, loads each or replaces the module of its name.
func (g *Game) Load(modules ...string) error {
	g.t.Helper()
	return g.load(modules, g.options.Process)
}

func (g *Game) load(modules []string, process bool) error {
	g.t.Helper()
	var sources []plugins.Source
	for _, path := range modules {
		src, err := source(path, process)
		g.must(err)
		sources = append(sources, src)
	}
	_, err := g.catalog.Load(g.t.Context(), sources...)
	return err
}

// LoadData swaps a loaded module's data files, by their paths below data/, for these.
func (g *Game) LoadData(module string, files map[string]string) error {
	g.t.Helper()
	e, ok := g.catalog.Current().Find(module)
	if !ok {
		g.t.Fatalf("no module %s is loaded", module)
	}
	src := plugins.Source{Code: e.Module.Source().Code, Files: map[string][]byte{}}
	for path, content := range files {
		src.Files[path] = []byte(content)
	}
	_, err := g.catalog.Load(g.t.Context(), src)
	return err
}

// Redesign swaps in other settings and maps, which are as in Options. Files need a game that was made with Settings or Files.
func (g *Game) Redesign(settings string, files map[string]string) error {
	g.t.Helper()
	if len(files) > 0 && g.options.Settings == "" && g.options.Files == nil {
		g.t.Fatal("Redesign would write into the game's own folder; give Options.Settings or Options.Files")
	}
	g.write(files)
	plan, err := design.Parse(settings, g.dir)
	if err != nil {
		return err
	}
	game := catalog.Deployment{Design: plan.Parcel()}
	for _, e := range g.catalog.Current().Modules {
		game.Kept = append(game.Kept, e.Module.Hash)
	}
	_, err = g.catalog.Deploy(g.t.Context(), game)
	return err
}

// Unload pulls a module out.
func (g *Game) Unload(module string) error {
	_, err := g.catalog.Unload(g.t.Context(), module)
	return err
}

// Rollback returns a module, "hotbay.toml" or "map:NAME" to its previous version.
func (g *Game) Rollback(module string) error {
	_, err := g.catalog.Rollback(g.t.Context(), module)
	return err
}

// HoldStore keeps commits from finishing, as a slow disk would, until ResumeStore.
func (g *Game) HoldStore() { g.store.Hold(nil) }

// FailStore takes the store down until ResumeStore.
func (g *Game) FailStore() { g.store.Hold(errors.New("the test has taken the store down")) }

// ResumeStore lets the store work again.
func (g *Game) ResumeStore() { g.store.Resume() }

// Faults describes the modules' faults with their stack traces, newest first.
func (g *Game) Faults() (faults []string) {
	for _, f := range g.catalog.Faults("") {
		faults = append(faults, f.Module+": "+f.Fault.Error()+"\n"+f.Fault.Stack)
	}
	return faults
}

// Log is the server's log so far.
func (g *Game) Log() string {
	g.logged.mu.Lock()
	defer g.logged.mu.Unlock()
	return g.logged.text.String()
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}
