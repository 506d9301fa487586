//go:build guests

package plugins_test

import (
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest" //nolint:depguard // the examples are played on the real scene
)

// build runs a compiler in an example's folder. .ci/guests installs the compilers.
func build(t *testing.T, example string, command ...string) {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = filepath.Join("..", "sdk", "examples", example)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
}

func TestTheCAndRustCountersShareACountAndReportTheirFaults(t *testing.T) {
	dir := t.TempDir()
	c, rust := filepath.Join(dir, "counter.wasm"), filepath.Join(dir, "wasm32-unknown-unknown", "release", "counter.wasm")
	build(t, "c", "make", "OUT="+c)
	build(t, "rust", "cargo", "build", "--release", "--locked", "--offline", "--target", "wasm32-unknown-unknown", "--target-dir", dir)

	g := enginetest.New(t, enginetest.Options{Settings: "[[scene]]\nname = \"lobby\"", AllowFaults: true})
	ann, bob := g.Join("ann"), g.Join("bob")
	bob.Set("clicks", int64(math.MaxInt64))
	var answers []string
	for _, example := range []struct{ module, place string }{{c, "counter.c"}, {rust, "src/lib.rs:"}} {
		if err := g.Load(example.module); err != nil {
			t.Fatal(err)
		}
		answers = append(answers, ann.Do(5000, nil).Text(5001), ann.Do(5000, make([]byte, 60_000)).Text(5001))

		if got := bob.Ask(5000, nil); got.Refused() == "" || bob.Int("clicks") != math.MaxInt64 {
			t.Errorf("an overflow gave %v", got)
		}
		if faults := g.Faults(); len(faults) == 0 || !strings.Contains(faults[0], example.place) {
			t.Errorf("the reports lack %s: %v", example.place, faults)
		}
		answers = append(answers, ann.Do(5000, nil).Text(5001))
	}
	if got := strings.Join(answers, " "); got != "1 2 3 4 5 6" {
		t.Errorf("counted %s", got)
	}
	t.Log(g.Faults())
}
