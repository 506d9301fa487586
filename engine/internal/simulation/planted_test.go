package simulation

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var planted = flag.Bool("planted", false, "build the engine with each planted bug, and see that the default seeds catch it")

func TestTheSeedsCatchPlantedBugs(t *testing.T) {
	for name, bug := range map[string]struct{ file, right, wrong string }{
		"no migration on arrival": {
			"../scene/travel.go", "\ts.migrateAll(r)\n", "\tif r.fresh {\n\t\ts.migrateAll(r)\n\t}\n",
		},
		"newer state admitted early":          {"../scene/travel.go", "case o.Character.Generation > s.modules.Generation:", "case false:"},
		"players' faults count as a module's": {"../realm/site.go", "Own: f.Player == 0", "Own: true"},
	} {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			path, err := filepath.Abs(bug.file)
			must(err)
			source, err := os.ReadFile(path)
			if must(err); strings.Count(string(source), bug.right) != 1 {
				t.Fatalf("%s no longer has one place for this bug", bug.file)
			}
			if !*planted {
				return // make simulate does the rest, which takes minutes
			}
			flawed, overlay := filepath.Join(t.TempDir(), "flawed.go"), filepath.Join(t.TempDir(), "overlay.json")
			must(os.WriteFile(flawed, []byte(strings.Replace(string(source), bug.right, bug.wrong, 1)), 0o600))
			replace, _ := json.Marshal(map[string]any{"Replace": map[string]string{path: flawed}})
			must(os.WriteFile(overlay, replace, 0o600))
			output, _ := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-failfast", "-run", "Promises").CombinedOutput()
			caught := regexp.MustCompile(`run_test.go:\d+: (.*)\n\s+after:`).FindSubmatch(output)
			if caught == nil {
				t.Fatalf("no promise was seen to break:\n%s", output)
			}
			t.Logf("%s", caught[1])
		})
	}
}
