package catalog

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/plugins"
)

// A desk is a game's folder, beside a rig's modules.
type desk struct {
	*rig
	dir string
}

const town = "[[scene]]\nname = 'town'\nmaps = ['town.map']\n[[template]]\nname = 'cave'\n"

func newDesk(t *testing.T) *desk {
	d := &desk{dir: t.TempDir()}
	d.rig = newRig(t)
	d.wall("..")
	d.save(design.SettingsName, town)
	d.options.Replan = d.read
	d.restart()
	return d
}

func (d *desk) save(name, content string) {
	path := filepath.Join(d.dir, name)
	d.writes++
	at := time.Unix(d.writes, 0)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644), os.Chtimes(path, at, at)); err != nil {
		d.t.Fatal(err)
	}
}

func (d *desk) wall(row string) {
	d.save("maps/town.map", fmt.Sprintf("type octile\nheight 1\nwidth %d\nmap\n%s\n", len(row), row))
}

func (d *desk) read() (*design.Plan, error) {
	path := filepath.Join(d.dir, design.SettingsName)
	text, _ := os.ReadFile(path)
	plan, err := design.Parse(string(text), d.dir)
	if plan != nil {
		plan.Origin.Files[0] = path
	}
	return plan, err
}

func (d *desk) restart() {
	d.t.Helper()
	var err error
	if d.options.Plan, err = d.read(); err != nil {
		d.t.Fatal(err)
	}
	d.rig.restart()
}

func (d *desk) wantPlan(width int, settings string) {
	d.t.Helper()
	plan := d.Current().Plan
	e, _ := d.Current().Find("a")
	if got := plan.Terrains["town"].Grid.Width(); got != width || string(e.Module.Settings) != settings {
		d.t.Fatalf("the map is %d wide and a has %s, want %d and %s; %v", got, e.Module.Settings, width, settings, d.Problems())
	}
}

func (d *desk) deploy(settings string, dry bool, sources ...plugins.Source) (Deployed, error) {
	plan, err := design.Parse(settings, d.dir)
	if err != nil {
		d.t.Fatal(err)
	}
	return d.Deploy(d.t.Context(), Deployment{Design: plan.Parcel(), Sources: sources, DryRun: dry})
}

func TestSavedSettingsAndMapsSwapAndEachRollsBackAloneAcrossRestarts(t *testing.T) {
	d := newDesk(t)
	d.load(module("a", "1"))
	target := d.attach()
	d.wall("...")
	d.save(design.SettingsName, town+"[module.a.settings]\nprice = 5")
	d.settle()
	d.wantPlan(3, `{"price":5}`)
	if got := target.take(); got != "prepare[a@1] switch[a@1]" {
		t.Errorf("files that changed together gave %s", got)
	}
	if history, _ := d.History(design.SettingsName); fmt.Sprint(history[0].Keys) != "[module.a.settings.price]" {
		t.Errorf("%+v", history[0])
	}
	d.must(d.Rollback(t.Context(), "map:town"))
	d.restart()
	d.settle()
	d.wantPlan(2, `{"price":5}`)
	d.must(d.Rollback(t.Context(), design.SettingsName))
	d.wall("....")
	d.restart()
	d.wantPlan(4, "{}")
}

func TestAMistakeInTheSettingsOrAMapChangesNothingUntilItIsMended(t *testing.T) {
	d := newDesk(t)
	d.load(module("a", "1"))
	for _, c := range []struct{ file, content, want string }{
		{design.SettingsName, town + "speed = -1", "hotbay.toml:6: speed is -1"},
		{design.SettingsName, "", "hotbay.toml has become empty"},
		{"maps/town.map", "type octile\nheight 1\nwidth 9\nmap\n..\n", "town.map"},
	} {
		d.save(c.file, c.content)
		d.settle()
		d.wantPlan(2, "{}")
		if got := strings.Join(d.Problems(), "\n"); !strings.Contains(got, c.want) {
			t.Errorf("the problems are %q, want %q", got, c.want)
		}
		d.wall("..")
		d.save(design.SettingsName, town)
		d.settle()
		if problems := d.Problems(); len(problems) > 0 {
			t.Errorf("mended, it has %q", problems)
		}
	}
}

func TestAKeyThatNeedsARestartIsNamedAndNeverStored(t *testing.T) {
	d := newDesk(t)
	d.load(module("a", "1"))
	d.save(design.SettingsName, town+"[store]\nurl = 'postgres://secret'\n[realm]\nmax_players = 7")
	d.settle()
	if got := fmt.Sprint(d.Problems()); got != "[these settings change only with a restart: store.url]" || d.Current().Plan.Realm.MaxPlayers != 7 {
		t.Errorf("%s, and room for %d", got, d.Current().Plan.Realm.MaxPlayers)
	}
	if stored := d.Current().Plan.Documents[design.SettingsName].Data; bytes.Contains(stored, []byte("secret")) {
		t.Errorf("the history holds %s", stored)
	}
}

func TestADeployIsOneSwapThatOutlivesTheFolder(t *testing.T) {
	d := newDesk(t)
	d.load(module("a", "1"), module("gone", "1"))
	target := d.attach()
	priced := town + "[module.a.settings]\nprice = 5\n[listen]\nhttp = ':1'"
	for _, dry := range []bool{true, false} {
		done, err := d.deploy(priced, dry, module("a", "1"), module("b", "1"))
		if err != nil || len(done.Changes) != 3 || fmt.Sprint(done.Fixed) != "[listen.http]" {
			t.Fatalf("%+v, %v", done, err)
		}
	}
	if got := target.take(); got != "prepare[a@1 b@1] abort[a@1 b@1] prepare[a@1 b@1] switch[a@1 b@1]" {
		t.Error(got)
	}
	d.wall("...")
	d.restart()
	d.wantPlan(3, `{"price":5}`)
}

func TestSettingsAfterWhichAModuleKeepsFaultingAreRolledBack(t *testing.T) {
	d := newDesk(t)
	d.stepped = true
	d.write("a.wasm", module("a", "1").Code)
	d.restart()
	d.save(design.SettingsName, town+"[module.a.settings]\nprice = 0")
	d.settle()
	for range strikeLimit {
		d.Report(FaultReport{Module: "a", Hash: module("a", "1").Hash(), Own: true})
	}
	d.Step()
	d.want("a@1")
	d.wantPlan(2, "{}")
}

func (d *desk) try(src plugins.Source, share int, scenes ...string) error {
	_, err := d.Upload(d.t.Context(), Terms{Canary: Trial{Scenes: scenes, Share: share, Open: []string{"cave#1"}}}, src)
	return err
}

func (d *desk) wantIn(scene, version string) {
	d.t.Helper()
	if e, _ := d.Current().Find("a"); e.In(scene).Manifest.Version != version {
		d.t.Fatalf("%s runs %s, want %s", scene, e.In(scene).Manifest.Version, version)
	}
}

func TestACanaryRunsInItsScenesAcrossARestartUntilItIsPromotedOrRolledBack(t *testing.T) {
	d := newDesk(t)
	d.load(module("a", "1"))
	for _, end := range []struct {
		by   func(context.Context, string) (Change, error)
		runs string
	}{
		{func(ctx context.Context, name string) (Change, error) { return d.Rollback(ctx, name) }, "1"},
		{func(ctx context.Context, name string) (Change, error) { return d.Promote(ctx, name, "") }, "2"},
	} {
		d.must(Change{}, d.try(module("a", "2"), 100, "town"))
		d.restart()
		d.wantIn("town", "2")
		d.wantIn("cave#2", "1")
		d.must(end.by(t.Context(), "a"))
		d.restart()
		d.wantIn("town", end.runs)
		d.wantIn("cave#2", end.runs)
	}
	d.must(d.Rollback(t.Context(), "a"))
	d.want("a@1")
}

func TestACanaryTakesAShareOfNewInstances(t *testing.T) {
	d := newDesk(t)
	d.load(module("a", "1"))
	d.must(Change{}, d.try(module("a", "2"), 100, "cave"))
	d.wantIn("cave#1", "1")
	d.must(Change{}, d.try(module("a", "2"), 25, "cave"))
	e, taken := d.Current().Modules[0], 0
	for i := range 1000 {
		if e.In(fmt.Sprint("cave#", i+2)) != e.Module {
			taken++
		}
	}
	if taken < 200 || taken > 300 {
		t.Errorf("it runs in %d of 1,000", taken)
	}
}

func TestWhatCannotBeACanaryIsRefused(t *testing.T) {
	d := newDesk(t)
	d.load(module("a", "1"))
	wantError(t, d.try(withSchema("a", "2", 1, 0), 100, "town"), "migrates saved data")
	wantError(t, d.try(module("a", "2"), 100, "moon"), `no scene or template "moon"`)
	wantError(t, d.try(module("a", "2"), 50, "town"), "no template")
	wantError(t, d.try(module("b", "1"), 100, "town"), "no version of it runs")
	d.wantIn("town", "1")
}

func TestACanaryThatKeepsFaultingIsRolledBackAndTheOldVersionIsNotBlamed(t *testing.T) {
	d := newDesk(t)
	d.stepped = true
	d.restart()
	d.load(module("a", "1"))
	d.must(Change{}, d.try(module("a", "2"), 100, "town"))
	for range strikeLimit {
		d.Report(FaultReport{Module: "a", Hash: module("a", "2").Hash(), Own: true})
	}
	d.Step()
	d.want("a@1")
	d.wantIn("town", "1")
	if problems := d.Problems(); len(problems) != 1 || !strings.HasPrefix(problems[0], "a 2 (") {
		t.Error(problems)
	}
}

func TestASwapThatWasSavedThoughItSeemedToFailIsTakenUp(t *testing.T) {
	r := newRig(t)
	r.shelf.Fail(errors.New("the connection broke"), true)
	_, err := r.Load(t.Context(), module("a", "1"))
	wantError(t, err, "the connection broke")
	r.shelf.Fail(nil, false)
	r.load(module("b", "1"))
	r.want("a@1 b@1")
}

func TestAFileThatIsSavedWhileTheDatabaseIsDownIsLoadedWhenItIsBack(t *testing.T) {
	r := newRig(t)
	r.shelf.Fail(errors.New("the disk is full"), false)
	r.write("a.wasm", module("a", "1").Code)
	r.settle()
	r.want("")
	r.shelf.Fail(nil, false)
	r.settle()
	r.want("a@1")
}

func TestCodeIsStoredOnceForAllItsDataFiles(t *testing.T) {
	r := newRig(t)
	for _, quest := range []string{"rats", "wolves"} {
		r.load(plugins.Source{Code: module("a", "1").Code, Files: map[string][]byte{"quest": []byte(quest)}})
	}
	if r.stored() != 1 {
		t.Errorf("the code is stored %d times", r.stored())
	}
}

func TestTheFilesOfFormat1MoveToTheShelfWithTheirHistory(t *testing.T) {
	old, current := module("a", "1"), module("a", "2")
	current.Files = map[string][]byte{"quest": []byte("rats")}
	r := newRig(t, func(o *Options) {
		describe := func(src plugins.Source, label string) string {
			var packed bytes.Buffer
			w := tar.NewWriter(&packed)
			for name, data := range map[string][]byte{"code": src.Code, "data/quest": src.Files["quest"]} {
				if data != nil {
					_ = w.WriteHeader(&tar.Header{Name: name, Size: int64(len(data))})
					_, _ = w.Write(data)
				}
			}
			_ = w.Close()
			_ = os.MkdirAll(filepath.Join(o.Dir, "versions"), 0o700)
			_ = os.WriteFile(filepath.Join(o.Dir, "versions", src.Hash()+".tar"), packed.Bytes(), 0o600)
			return fmt.Sprintf(`{"name":"a","version":%q,"runtime":"wasm","hash":%q}`, label, src.Hash())
		}
		_ = os.WriteFile(filepath.Join(o.Dir, "state.json"), fmt.Appendf(nil,
			`{"format":1,"files":{},"modules":{"a":{"current":%s,"newest":%[1]s,"earlier":[%s],"history":[{"name":"a","action":"replaced"}]}}}`,
			describe(current, "2"), describe(old, "1")), 0o600)
	})
	r.restart()
	r.want("a@2")
	r.must(r.Rollback(t.Context(), "a"))
	r.want("a@1")
	history, _ := r.History("a")
	if left, _ := os.ReadDir(r.options.Dir); len(history) != 2 || len(left) != 1 {
		t.Errorf("the history is %v, and the folder holds %v", history, left)
	}
}
