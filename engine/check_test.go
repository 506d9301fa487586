package engine

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog/catalogtest"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func TestCheckSaysWhatAServerWouldRefuse(t *testing.T) {
	for _, test := range []struct{ settings, list, want string }{
		{"", "items.csv", ""},
		{"", "itmes.csv", "shared.list:1: "},
		{"[limits]\nfiles_mib = 1", "items.csv", "raise files_mib"},
		{"[limts]", "items.csv", "limts"},
	} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, fstest.MapFS{
			"hotbay.toml":                   {Data: []byte(test.settings)},
			"modules/shop.wasm":             {Data: catalogtest.Source(abi.Manifest{Name: "shop", Version: "1"}).Code},
			"modules/shop/data/shared.list": {Data: []byte(test.list)},
			"modules/data/items.csv":        {Data: make([]byte, 1<<20)},
		}); err != nil {
			t.Fatal(err)
		}
		if err := Check(t.Context(), dir, Options{}); (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}
