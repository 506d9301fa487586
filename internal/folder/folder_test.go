package folder

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func write(t *testing.T, dir string, names ...string) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(name), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func dataOf(file string) ([]string, error) {
	dir, err := DataDir(file)
	if err != nil {
		return nil, err
	}
	files, err := Read(dir)
	return slices.Sorted(maps.Keys(files)), err
}

func TestWhatEditorsAndSystemsLeaveIsNoDataFile(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "x/data"), "town.txt", "zones/7.lua", "._town.txt", "~$town.txt", "town.txt~", "#town.txt#",
		"town.txt:Zone.Identifier", "town.txt\uf03aZone.Identifier", "zones/Thumbs.db", "__MACOSX/town.txt", ".git/HEAD")
	if got, err := dataOf(filepath.Join(dir, "x.wasm")); err != nil || !slices.Equal(got, []string{"town.txt", "zones/7.lua"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestADataFolderIsFoundInAnyLetterCase(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "grow/Data/a.json", "bare.data/a.json")
	for _, file := range []string{"grow.wasm", "GROW.WASM", "grow.Plugin.EXE", "bare"} {
		if got, err := dataOf(filepath.Join(dir, file)); err != nil || !slices.Equal(got, []string{"a.json"}) {
			t.Errorf("%s has %q, %v", file, got, err)
		}
	}
	if got, err := dataOf(filepath.Join(dir, "other.wasm")); err != nil || len(got) > 0 {
		t.Errorf("a module with no folder has %q, %v", got, err)
	}
	write(t, dir, "grow/data/b.json")
	_, err := dataOf(filepath.Join(dir, "grow.wasm"))
	if runtime.GOOS == "linux" && (err == nil || !strings.Contains(err.Error(), "both Data and data")) {
		t.Errorf("two folders gave %v", err)
	}
}

func TestALinkedFolderIsReadAndACircleIsAnError(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "shared/a.txt", "x/data/b.txt")
	if err := os.Symlink(filepath.Join(dir, "shared"), filepath.Join(dir, "x/data/more")); err != nil {
		t.Skip(err)
	}
	if got, err := dataOf(filepath.Join(dir, "x.wasm")); err != nil || !slices.Equal(got, []string{"b.txt", "more/a.txt"}) {
		t.Errorf("got %q, %v", got, err)
	}
	if err := os.Symlink(filepath.Join(dir, "x/data"), filepath.Join(dir, "shared/back")); err != nil {
		t.Fatal(err)
	}
	if got, err := dataOf(filepath.Join(dir, "x.wasm")); err == nil {
		t.Errorf("a circle gave %q", got)
	}
}
