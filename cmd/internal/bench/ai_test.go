package bench

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/sdk/client"
)

// A hunt is a real server with two wolves, and a player out of their sight.
type hunt struct {
	*testing.T
	game   *gameFolder
	realm  *server
	player *client.Client
}

// npc waits for the entity of a type.
func (h *hunt) npc(name string) (id uint64) {
	h.until("the player sees "+name, func() bool {
		for _, e := range h.player.World().Entities() {
			if e.Type == name {
				id = e.ID
			}
		}
		return id != 0
	})
	return id
}

func (h *hunt) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *hunt) until(what string, done func() bool) {
	h.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatal(h.realm.explain(errors.New("gave up waiting until " + what)))
		}
	}
}

// install puts a module's cached build, and its data, into a game.
func (h *hunt) install(g *gameFolder, source string, process bool) {
	source = filepath.Join(g.env.root, source)
	built, err := enginetest.Build(source, process)
	h.must(err)
	code, err := os.ReadFile(built)
	h.must(err)
	stem, suffix := filepath.Join("modules", filepath.Base(source)), ".wasm"
	if process {
		suffix = executable(".plugin")
	}
	h.must(g.write(stem+suffix, string(code)))
	if _, err := os.Stat(filepath.Join(source, "data")); err == nil {
		h.must(os.CopyFS(filepath.Join(g.dir, stem, "data"), os.DirFS(filepath.Join(source, "data"))))
	}
}

// newHunt writes the game. The monsters' module is for the caller to install.
func newHunt(t *testing.T, e *env, behaviour string) *hunt {
	h := &hunt{T: t}
	nats, err := natsTable()
	h.must(err)
	// A busy machine may hold a process up for seconds.
	h.game, err = e.newGame(t.Context(), filepath.Base(t.Name()), nats+`
		[ai]
		silence_ms = 3000
		call_timeout_ms = 30000
		[limits]
		setup_timeout_ms = 60000
		[[scene]]
		name = "field"
		view_radius = 50
		speed = 15
		maps = ["field.tmx", "yard.tmx"]`)
	h.must(err)
	den := func(name string, x float64, behaviour string) enginetest.Zone {
		return enginetest.Zone{Name: name, Kind: "spawn", X: x, Y: 10.5, Properties: map[string]string{"behaviour": behaviour, "group": behaviour}}
	}
	start := enginetest.Zone{Kind: "start", X: 28, Y: 10, Width: 1, Height: 1}
	h.must(h.game.write("maps/field.tmx", enginetest.Map(enginetest.Field(60, 20), start, den("near", 40.5, behaviour), den("far", 45.5, behaviour), den("clerk", 30.5, "tally"))))
	h.must(h.game.write("maps/yard.tmx", enginetest.Map(enginetest.Field(4, 4))))
	h.install(h.game, "modules/combat", false)
	h.install(h.game, "modules/spawns", false)
	h.must(h.game.write("modules/combat/data/npcs.json", `{"near": {"hp": 9, "damage": 1, "speed": 8}, "far": {"hp": 9, "damage": 1, "speed": 8}}`))
	return h
}

// cache names enginetest's folder of compiled modules, which outlives the test.
func (h *hunt) cache() (args []string) {
	if dir, err := os.UserCacheDir(); err == nil {
		args = []string{"--cache", filepath.Join(dir, "hotbay", "test")}
	}
	return args
}

func (h *hunt) begin(args ...string) {
	var err error
	h.realm, err = h.game.start(h.Context(), append(args, h.cache()...)...)
	h.must(err)
	h.Cleanup(func() { h.must(h.realm.stop()) })
	h.player, err = h.realm.joinAsGuest(h.Context(), "ann")
	h.must(err)
	h.Cleanup(func() { abandon(h.player) })
	go func() {
		for range h.player.Events() {
		}
	}()
}

func (h *hunt) startAI(g *gameFolder, name string, args ...string) *server {
	s, err := g.startAI(slices.Concat(args, h.cache(), []string{"--name", name})...)
	h.must(err)
	h.Cleanup(func() {
		if h.Failed() {
			h.Logf("the log of AI server %s:\n%s", name, s.log())
		}
		s.kill()
	})
	return s
}

type npcAI struct {
	Status, Where, State string
	Runs, Crashes        int
	Trail                []string
	Target               uint64
	Notes                map[string]any
}

func (h *hunt) mind(npc uint64) (m npcAI) {
	h.must(h.realm.admin(h.Context(), "GET", fmt.Sprint("/api/ai/npc?scene=field&entity=", npc), nil, &m))
	return m
}

func (h *hunt) awaitPlace(where string, npcs ...uint64) {
	h.Helper()
	for _, npc := range npcs {
		h.until("the NPCs run in "+where, func() bool { m := h.mind(npc); return m.Where == where && (m.State != "" || len(m.Notes) > 0) })
	}
}

// awaitTrail waits until an NPC's latest states have these in a row.
func (h *hunt) awaitTrail(npc uint64, states string) {
	h.Helper()
	h.until("an NPC has done: "+states, func() bool { return strings.Contains(strings.Join(h.mind(npc).Trail, " "), states) })
}

func (h *hunt) walk(x float64) {
	_, err := h.player.Move(x, 10.5)
	h.must(err)
}

func (h *hunt) awaitBites(n int64) {
	h.Helper()
	health := func() int64 { self, _ := h.player.World().Self(); return self.Attrs["hp"].Int() }
	before := health()
	h.until("the player is bitten", func() bool { return health() <= before-n })
}

// fiveStates is the scenario that every placement must pass.
func (h *hunt) fiveStates(where string) {
	near, far := h.npc("near"), h.npc("far")
	h.awaitPlace(where, near, far)
	h.until("a wolf patrols", func() bool { e, _ := h.player.World().Entity(near); return e.Moving && h.mind(near).State == "patrol" })
	h.walk(35.5) // into the sight of one, and not of the other
	h.awaitTrail(near, "patrol chase attack")
	h.awaitTrail(far, "patrol help chase attack")
	h.awaitBites(2)
	h.walk(1.5)
	for npc, home := range map[uint64]float64{near: 40.5, far: 45.5} {
		h.awaitTrail(npc, "chase home patrol")
		h.until("it is back", func() bool { e, _ := h.player.World().Entity(npc); return e.X > home-3.1 })
		if m := h.mind(npc); m.Where != where || m.Target != 0 || m.Crashes != 0 {
			h.Errorf("in the end it is %+v", m)
		}
	}
}

func (h *hunt) awaitCounting(clerk uint64) {
	h.Helper()
	count := func() int { n, _ := strconv.Atoi(fmt.Sprint(h.mind(clerk).Notes["count"])); return n }
	before := count()
	h.until("the clerk counts on", func() bool { return count() > before+5 })
}

func TestNPCsOnRealServers(t *testing.T) {
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	e := &env{root: root, dir: t.TempDir()}
	if _, err := e.program(t.Context(), "cmd/hotbay"); err != nil {
		t.Fatal(err)
	}
	// Loading the modules once fills the compile cache, which the servers would otherwise all do at once.
	t.Run("TheModulesLoad", func(t *testing.T) {
		modules := []string{root + "/modules/combat", root + "/modules/spawns", root + "/modules/monster", "testdata/aitally"}
		enginetest.New(t, enginetest.Options{Modules: modules, Settings: "[[scene]]\nname = 'empty'"})
	})
	// These mostly wait, so they all run at once whatever the number of cores.
	var running sync.WaitGroup
	defer running.Wait()
	run := func(name string, test func(*testing.T)) { running.Go(func() { t.Run(name, test) }) }
	for _, p := range []struct{ name, module, behaviour, where string }{
		{"WASM", "modules/monster", "monster", "wasm"},
		{"AProcess", "modules/monster", "monster", "process"},
		{"AnAIServer", "modules/monster", "monster", "ai:one"},
		{"Lua", "modules/lua", "monster.lua", "process"},
	} {
		run("TheMonsterGoesThroughFiveStatesIn"+p.name, func(t *testing.T) {
			h := newHunt(t, e, p.behaviour)
			h.install(h.game, p.module, p.where == "process")
			if h.begin(); p.where == "ai:one" {
				h.startAI(h.game, "one")
			}
			h.fiveStates(p.where)
		})
	}
	run("KillingTheAIServerInAFightStopsNoTickAndLeavesNoNPCFrozenOrDrivenTwice", func(t *testing.T) { killInAFight(newHunt(t, e, "monster")) })
	run("AIServersSplitMapsAndFollowTheRealmsModules", func(t *testing.T) { splitAndLoad(newHunt(t, e, "monster")) })
}

// The witness has no NPCs, and ticks six times as often as the field. So a stall of the machine costs it
// at least as much time, and the field falls behind it only by a wait of its own.
const witnessScene = `
	[[scene]]
	name = "witness"
	tick_rate = 120
	without = ["combat", "spawns", "aitally"]`

// lead is by how many of its ticks the field is ahead of the witness.
func (h *hunt) lead() float64 {
	ticks := func(name string) float64 {
		t, err := h.realm.timing(h.Context(), name, sceneTiming{Ticks: math.MaxInt32})
		h.must(err)
		return float64(t.Ticks)
	}
	return ticks("field") - ticks("witness")/6
}

func killInAFight(h *hunt) {
	h.install(h.game, "modules/monster", false)
	h.install(h.game, "cmd/internal/bench/testdata/aitally", false)
	settings, err := os.ReadFile(filepath.Join(h.game.dir, "hotbay.toml"))
	h.must(errors.Join(err, h.game.write("hotbay.toml", string(settings)+witnessScene)))
	h.begin()
	victim := h.startAI(h.game, "one")
	near, far, clerk := h.npc("near"), h.npc("far"), h.npc("clerk")
	h.awaitPlace("ai:one", near, far, clerk)
	h.walk(35.5)
	h.awaitTrail(near, "attack")
	h.awaitTrail(far, "attack")

	first, err := h.realm.timing(h.Context(), "field", sceneTiming{})
	h.must(err)
	// Either scene may be catching up just now, so the middle of several looks counts.
	looks := []float64{h.lead(), h.lead(), h.lead(), h.lead(), h.lead()}
	slices.Sort(looks)
	victim.kill()
	for _, where := range []string{"wasm", "ai:one"} {
		if where == "ai:one" {
			h.startAI(h.game, "one")
		}
		h.awaitPlace(where, near, far, clerk)
		h.awaitBites(3)
		h.awaitCounting(clerk)
		if a, b := h.mind(near), h.mind(far); a.State != "attack" || b.State != "attack" || a.Target == 0 {
			h.Errorf("in %s the fight does not go on: %+v, %+v", where, a, b)
		}
	}
	// A scene makes up for late ticks, but never for missed ones, of which there are at least five at a time.
	h.until("the field has had every tick that the witness had time for", func() bool { return h.lead() > looks[2]-2 })
	// A wait for the dead server that held up both scenes would have lasted for the link's 3 s of silence.
	last, err := h.realm.timing(h.Context(), "field", first)
	if h.must(err); time.Duration(slices.Max(last.TickNS)) > 2*time.Second {
		h.Errorf("a tick took %v", time.Duration(slices.Max(last.TickNS)))
	}

	var scenes []struct {
		Messages map[uint16]struct{ Count, Errors uint64 }
	}
	h.must(h.realm.admin(h.Context(), "GET", "/api/scenes", nil, &scenes))
	if tally := scenes[0].Messages[5000]; tally.Errors != 0 || tally.Count == 0 {
		h.Errorf("%d of the clerk's %d numbers were out of turn", tally.Errors, tally.Count)
	}
}

// splitAndLoad has AI servers whose folders hold only the monster, which the realm at first lacks.
func splitAndLoad(h *hunt) {
	h.begin("--allow-process-upload")
	near := h.npc("near")
	away := &gameFolder{env: h.game.env, dir: h.TempDir(), binary: h.game.binary}
	settings, err := os.ReadFile(filepath.Join(h.game.dir, "hotbay.toml"))
	h.must(errors.Join(err, away.write("hotbay.toml", string(settings)), os.CopyFS(filepath.Join(away.dir, "maps"), os.DirFS(filepath.Join(h.game.dir, "maps")))))
	h.install(away, "modules/monster", false)

	lost := h.startAI(away, "lost", "--maps", "atlantis")
	h.until("a wrong map is refused", func() bool { return strings.Contains(lost.log(), `the realm has no map \"atlantis\"`) })
	lost.kill()
	h.startAI(away, "yard", "--maps", "yard")
	_, err = h.realm.awaitAI(h.Context(), "it has joined", func(st aiStatus) bool { return len(st.Servers) == 1 && len(st.Servers[0].Modules) == 1 })
	h.must(err)
	if m := h.mind(near); m.Runs != 0 {
		h.Fatalf("the other map's server drives %+v", m)
	}
	field := h.startAI(away, "field", "--maps", "field")
	h.awaitPlace("ai:field", near)
	h.must(field.stop())
	h.until("the wolf stands still", func() bool {
		e, _ := h.player.World().Entity(near)
		return h.mind(near).Status == "undriven" && !e.Moving
	})
	h.startAI(away, "field", "--maps", "field")
	h.awaitPlace("ai:field", near)

	operate := func(args ...string) {
		cmd := exec.CommandContext(h.Context(), h.game.binary, append([]string{"module"}, args...)...)
		cmd.Env = append(os.Environ(), "HOTBAY_ADMIN="+h.realm.adminURL, "HOTBAY_TOKEN="+h.game.token)
		if output, err := cmd.CombinedOutput(); err != nil {
			h.Fatalf("%v: %v\n%s", args, err, output)
		}
	}
	load := func(source string, process bool) {
		built, err := enginetest.Build(filepath.Join(h.game.env.root, source), process)
		h.must(err)
		operate("load", built)
	}
	load("cmd/internal/bench/testdata/aitally", false)
	h.awaitPlace("ai:field", h.npc("clerk"))
	h.awaitCounting(h.npc("clerk"))

	// Native code is not sent to an AI server that has not allowed it, so the realm runs it.
	load("modules/monster", true)
	h.awaitPlace("process", near)
	_, err = h.realm.awaitAI(h.Context(), "it says why", func(st aiStatus) bool {
		return strings.Contains(st.Servers[0].Refused["monster"], "--allow-process-upload")
	})
	h.must(err)
	operate("unload", "monster")
	h.until("the unloading has reached the wolf", func() bool { return h.mind(near).Status == "undriven" })
}
