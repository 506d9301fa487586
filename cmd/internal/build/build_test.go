package build

import (
	"context"
	"errors"
	gobuild "go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotbay-engine/hotbay/internal/folder"
)

const (
	plain  = "package main\n\nfunc main() {}\n"
	shares = "package main\n\nimport \"game/modules/internal/ids\"\n\nfunc main() { println(ids.Chat) }\n"
)

// write takes paths and contents.
func write(t *testing.T, dir string, files ...string) {
	t.Helper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(files[i+1]), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func newGame(t *testing.T, files ...string) string {
	game := t.TempDir()
	write(t, game, append(files, "go.mod", "module game\n\ngo 1.26\n", "hotbay.toml", "")...)
	return game
}

func TestOnlyWhatChangedIsBuiltAndAFailureKeepsTheLastFile(t *testing.T) {
	t.Parallel()
	game := newGame(t, "modules/a/main.go", shares, "modules/b/main.go", plain, "modules/lore/data/x", "",
		"modules/internal/ids/ids.go", "package ids\n\nconst Chat = 1\n", "modules/theirs.wasm", "")
	want := func(want string) []Result {
		t.Helper()
		results, err := Game(t.Context(), game, nil)
		var got []string
		for _, r := range results {
			got = append(got, strings.TrimSuffix(filepath.Base(r.File), ".exe")+" "+r.State)
			if _, err := os.Stat(r.File); (err != nil) != (r.State == Removed) {
				t.Errorf("%s is %s: %v", r.File, r.State, err)
			}
		}
		if err != nil || strings.Join(got, ", ") != want {
			t.Fatalf("%+v, %v; want %s", results, err, want)
		}
		return results
	}
	want("a.wasm built, b.wasm built")
	write(t, game, "modules/a/main.go", shares, "modules/a/main_test.go", "package main\n", "modules/a/data/x", "")
	want("a.wasm unchanged, b.wasm unchanged")
	write(t, game, "modules/internal/ids/ids.go", "package ids\n\nconst Chat = 2\n")
	want("a.wasm built, b.wasm unchanged")
	write(t, game, "modules/a/main.go", "pakage main\n", "modules/b/main.go", plain+"var x int = ``\n")
	if results := want("a.wasm failed, b.wasm failed"); !strings.Contains(results[1].Error, "main.go:4") {
		t.Fatal(results[1].Error)
	}
	write(t, game, "modules/b/main.go", "//go:build !wasip1\n\n"+plain, "modules/b/help.go", "package main\n")
	if err := os.RemoveAll(filepath.Join(game, "modules/a")); err != nil {
		t.Fatal(err)
	}
	want("b.plugin built, a.wasm removed, b.wasm removed")
	if _, err := os.Stat(filepath.Join(game, "modules/theirs.wasm")); err != nil {
		t.Fatal(err)
	}
}

func TestAProcessIsBuiltAnewForAnotherPlatform(t *testing.T) {
	game := newGame(t, "modules/p/main.go", "//go:build !wasip1\n\n"+plain)
	// go/build has read the environment already.
	defer func(host gobuild.Context) { gobuild.Default = host }(gobuild.Default)
	var files, digests []string
	for _, platform := range [][2]string{{"linux", "amd64"}, {"linux", "arm64"}, {"windows", "amd64"}} {
		gobuild.Default.GOOS, gobuild.Default.GOARCH = platform[0], platform[1]
		units, err := findUnits(filepath.Join(game, "modules"))
		if err = errors.Join(err, digest(t.Context(), filepath.Join(game, "modules"), units)); err != nil {
			t.Fatal(err)
		}
		files, digests = append(files, units[0].file()), append(digests, units[0].inputs)
	}
	if strings.Join(files, " ") != "p.plugin p.plugin p.plugin.exe" || len(slices.Compact(digests)) != 3 {
		t.Errorf("files %q, digests %q", files, digests)
	}
}

func TestDataFilesFollowTheBuiltFileAndReplaceOnlyTheirOwnCopy(t *testing.T) {
	t.Parallel()
	game, out := newGame(t, "modules/q/main.go", plain, "modules/q/data/old", "", "modules/q/data/.swp", ""), t.TempDir()
	src := filepath.Join(game, "modules/q")
	want := func(file, only string) {
		t.Helper()
		if _, err := Module(t.Context(), src, file, false); err != nil {
			t.Fatal(err)
		}
		if files, err := dataOf(file); err != nil || len(files) != 1 || files[only] == nil {
			t.Fatalf("%s has %v, %v", file, files, err)
		}
	}
	want(filepath.Join(out, "deep/x.wasm"), "old")
	write(t, src, "data/sub/new", "")
	if err := os.Remove(filepath.Join(src, "data/old")); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{filepath.Join(out, "deep/x.wasm"), filepath.Join(out, "bare"), src + ".wasm"} {
		want(file, "sub/new")
	}

	write(t, out, "mine/data/precious", "")
	_, err := Module(t.Context(), src, filepath.Join(out, "mine.wasm"), false)
	if _, lost := os.Stat(filepath.Join(out, "mine/data/precious")); err == nil || lost != nil {
		t.Fatal(err, lost)
	}
}

func TestServersDataIsNeverTakenForAModules(t *testing.T) {
	game := newGame(t, "data/admin.token", "secret")
	if files, err := dataOf(game + ".wasm"); err == nil {
		t.Fatal(files)
	}
}

func TestWatcherWakesForSourcesAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		game := newGame(t, "modules/a/main.go", plain)
		w := NewWatcher(game)
		for file, wakes := range map[string]bool{
			"modules/a/main.go": true, "modules/fresh/main.go": true, "modules/internal/ids/ids.go": true, "modules/a/embedded.txt": true, "go.mod": true,
			"modules/a.wasm": false, "modules/.build-1/a.wasm": false, "modules/a/data/q.toml": false, "modules/a/.main.go.swp": false,
			"modules/a/main_test.go": false, "data/hotbay.db": false,
		} {
			write(t, game, file, "saved")
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if woke := w.Wait(ctx) == nil; woke != wakes {
				t.Errorf("saving %s woke the watcher: %v", file, woke)
			}
			cancel()
		}
	})
}

func dataOf(file string) (map[string][]byte, error) {
	dir, err := folder.DataDir(file)
	if err != nil {
		return nil, err
	}
	return ReadData(dir)
}
