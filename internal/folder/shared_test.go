package folder

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAModuleGetsTheSharedFilesThatItListsAndNoOthers(t *testing.T) {
	game := t.TempDir()
	tree := fstest.MapFS{}
	for name, text := range map[string]string{
		"modules/data/Items.csv": "items", "modules/data/loot/boss.csv": "boss", "modules/data/other.csv": "",
		"modules/shop/data/own.txt": "own", "modules/shop/data/shared.list": "\uFEFF# prices\r\nitems.csv \r\n\r\nloot\\boss.csv",
		"modules/typo/data/shared.list":  "items.csv\n../shop/data/own.txt",
		"modules/twice/data/shared.list": "items.csv", "modules/twice/data/items.csv": "",
		"stray/data/shared.list": "admin.token", "data/admin.token": "",
	} {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(game, tree); err != nil {
		t.Fatal(err)
	}
	got, err := Read(filepath.Join(game, "modules/shop/data"))
	if err != nil || len(got) != 3 || string(got["Items.csv"])+string(got["loot/boss.csv"])+string(got["own.txt"]) != "itemsbossown" {
		t.Errorf("got %q, %v", got, err)
	}
	for module, want := range map[string]string{"modules/typo": "shared.list:2: ", "modules/twice": "keep one", "stray": "in a modules folder"} {
		if _, err := Read(filepath.Join(game, module, "data")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", module, err, want)
		}
	}
}
