package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

func TestEveryTemplateHasItsGeneratedCodeAndNamesNoPathOfHotbays(t *testing.T) {
	for _, template := range Templates() {
		game := t.TempDir()
		check(t, Game(game, template, hotbay.Source()))
		result, err := generate.Game(t.Context(), game)
		check(t, err)
		if len(result.Written)+len(result.Removed) > 0 {
			t.Errorf("%s is out of date; run `go run ./cmd/hotbay generate` on its folder: %+v", template, result)
		}
		files, err := gameFiles(template, hotbay.Source())
		check(t, err)
		for name, data := range files {
			if strings.Contains(string(data), templatesPath) || filepath.Ext(name) == ".wasm" || strings.HasPrefix(name, "data/") {
				t.Errorf("%s: %s was built or saved here, or names a path in Hotbay's repository", template, name)
			}
		}
	}
	if err := Game(t.TempDir(), "../files", hotbay.Source()); err == nil || !strings.Contains(err.Error(), "empty") {
		t.Errorf("an unknown template: %v", err)
	}
}

func TestGeneratedCodeAddsLittleToAModule(t *testing.T) {
	size := func(dir string) int64 {
		built, err := enginetest.Build(dir, false)
		check(t, err)
		info, err := os.Stat(built)
		check(t, err)
		return info.Size()
	}
	typed, raw := size("templates/empty/modules/hello"), size("testdata/raw")
	t.Logf("%d bytes with generated code and %d without, which is %d more", typed, raw, typed-raw)
	if typed-raw > 100_000 {
		t.Error("that is over 100 KB")
	}
}
