package scaffold

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func goIn(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func TestNewGameIsAWorkingGoModule(t *testing.T) {
	game := filepath.Join(t.TempDir(), "my game")
	check(t, Game(game, Sample, hotbay.Source()))
	// The first module is made while the game has no schema.
	schema, aside := filepath.Join(game, "messages"), filepath.Join(game, "aside")
	check(t, os.Rename(schema, aside))
	first, err := Module(t.Context(), game, "counter", false)
	check(t, err)
	check(t, os.Rename(aside, schema))
	second, err := Module(t.Context(), filepath.Join(game, "modules", "counter"), "native", true)
	check(t, err)
	if first.ID != firstID || second.ID != firstID+idStep || first.Schema != "" || second.Request != "NativeRequest" {
		t.Errorf("the new modules are %+v and %+v", first, second)
	}
	goIn(t, game, nil, "vet", "./...", hotbayPath+"/...")
	if out := goIn(t, game, nil, "test", "-v", "./modules/counter", "./modules/native"); strings.Count(out, "--- PASS") != 2 {
		t.Fatal(out)
	}
	// Building the WASM modules downloads one library, and no more.
	const foreign = "{{with .Module}}{{if .Sum}}{{.Path}}{{end}}{{end}}"
	needed := strings.Fields(goIn(t, game, []string{"GOOS=wasip1", "GOARCH=wasm"}, "list", "-deps", "-f", foreign, "./modules/..."))
	if needed = slices.Compact(needed); !slices.Equal(needed, []string{"golang.org/x/text"}) {
		t.Errorf("the WASM modules need %q", needed)
	}
}

func TestTheWholeSampleGameIsCarriedAndNothingBuilt(t *testing.T) {
	files, err := gameFiles(Sample, hotbay.Source())
	check(t, err)
	moved := strings.NewReplacer("modules/web/", "web/", "modules/messages/", "messages/")
	for from, to := range map[string]string{"modules": "modules", "maps/sample": "maps"} {
		check(t, fs.WalkDir(os.DirFS(filepath.Join("../../..", from)), ".", func(name string, e fs.DirEntry, err error) error {
			if err != nil || name == "." {
				return err
			}
			if e.IsDir() && (name == "data" || strings.HasPrefix(e.Name(), ".")) {
				return fs.SkipDir
			}
			// The top of the modules folder holds only the settings and what is built.
			if _, ok := files[moved.Replace(to+"/"+name)]; !ok && !e.IsDir() && (from != "modules" || path.Dir(name) != ".") {
				t.Errorf("%s/%s is missing from a new game; add a pattern to source.go", from, name)
			}
			return nil
		}))
	}
	check(t, fs.WalkDir(hotbay.Source(), ".", func(name string, e fs.DirEntry, err error) error {
		// The sample game's tests are carried, and need their data.
		foreignTestData := path.Base(name) == "testdata" && !strings.HasPrefix(name, "modules/")
		if foreignTestData || slices.Contains([]string{"node_modules", "bin", "obj"}, path.Base(name)) || slices.Contains([]string{".wasm", ".plugin", ".token"}, path.Ext(name)) {
			t.Errorf("%s is embedded; narrow the patterns in source.go", name)
		}
		return err
	}))
	for name, data := range files {
		if !strings.HasPrefix(name, vendored) && (strings.Contains(string(data), hotbayPath+"/modules") || strings.Contains(string(data), "maps/sample")) {
			t.Errorf("%s still names a path in Hotbay's repository", name)
		}
	}
}

func TestNothingOfTheUsersIsOverwritten(t *testing.T) {
	game := t.TempDir()
	if _, err := Module(t.Context(), game, "shop", false); err == nil {
		t.Error("a module was made outside a game")
	}
	check(t, tree{"hotbay.toml": []byte("mine"), "modules/shop/main.go": []byte("mine")}.write(game))
	if err := Game(game, Sample, hotbay.Source()); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Error(err)
	}
	for _, name := range []string{"shop", "../up", "Big", "", "internal", `a"b`} {
		if _, err := Module(t.Context(), game, name, false); err == nil {
			t.Errorf("module %q was made", name)
		}
	}
	for _, name := range []string{"hotbay.toml", "modules/shop/main.go"} {
		if data, _ := os.ReadFile(filepath.Join(game, name)); string(data) != "mine" {
			t.Errorf("%s now holds %q", name, data)
		}
	}
}

func TestUpdatingTheSDKReplacesItWholeAndLeavesTheGame(t *testing.T) {
	game := t.TempDir()
	check(t, tree{"hotbay.toml": nil, vendored + "/sdk/gone.go": nil, "modules/shop/main.go": []byte("mine")}.write(game))
	if _, err := UpdateSDK(game, hotbay.Source()); err == nil || !strings.Contains(err.Error(), "go.mod") {
		t.Errorf("a game that takes Hotbay from elsewhere: %v", err)
	}
	check(t, tree{"go.mod": goMod(nil)}.write(game))
	_, err := UpdateSDK(filepath.Join(game, "modules", "shop"), hotbay.Source())
	check(t, err)
	for name, want := range map[string]bool{vendored + "/sdk/gone.go": false, vendored + "/sdk/abi/record.go": true, "modules/chat": false} {
		if _, err := os.Stat(filepath.Join(game, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
	top, _ := os.ReadDir(game)
	if mine, _ := os.ReadFile(filepath.Join(game, "modules/shop/main.go")); string(mine) != "mine" || len(top) != 4 {
		t.Errorf("the game holds %v, and its module %q", top, mine)
	}
}
