package scaffold

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate"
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
