package catalog

import (
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
)

func (d *desk) mustDeploy(settings string) {
	d.t.Helper()
	if _, err := d.deploy(settings, false, module("a", "1")); err != nil {
		d.t.Fatal(err)
	}
}

// wantProblem lets the watcher look, and takes "" for no problem.
func (d *desk) wantProblem(want string) {
	d.t.Helper()
	d.settle()
	if got := strings.Join(d.Problems(), "\n"); !strings.Contains(got, want) || want == "" && got != "" {
		d.t.Fatalf("the problems are %q, want %q", got, want)
	}
}

func TestASaveInAStaleFolderUndoesNoDeployedSetting(t *testing.T) {
	for _, node := range []string{"", "a"} {
		d := newDesk(t)
		d.startAs(node, false, 1, "1")
		d.mustDeploy(priced(2))
		d.save(design.SettingsName, priced(1)+"\ntax = 3")
		for range 3 { // nor does a restart
			d.wantProblem("would undo what was changed elsewhere (module.a.settings.price)")
			d.wantPlan(2, `{"price":2}`)
			d.restart()
		}
		d.save(design.SettingsName, priced(2)+"\ntax = 3")
		d.wantProblem("")
		d.wantPlan(2, `{"price":2,"tax":3}`)

		d.mustDeploy(priced(4) + "\ntax = 3")
		d.save(design.SettingsName, priced(2))
		d.wantProblem("module.a.settings.price")
		d.mustDeploy(priced(2))
		d.wantProblem("")
	}
}

func TestASaveOnAJoiningNodeUndoesNothingThatItsFolderHasMissed(t *testing.T) {
	d := newDesk(t)
	d.startAs("a", false, 2, "1")
	d.startAs("b", true, 1, "1")
	d.save(design.SettingsName, priced(1)+"\ntax = 3")
	d.wantProblem("module.a.settings.price")
	d.save(design.SettingsName, priced(5)) // its author means this one
	d.wantProblem("")
	d.wantPlan(2, `{"price":5}`)
}

func TestASaveInAStaleFolderUndoesNoDeployedMap(t *testing.T) {
	d := newDesk(t)
	d.startAs("a", false, 1, "1")
	d.wall("...")
	d.mustDeploy(priced(1))
	d.wall("....")
	d.wantProblem("map:town was changed elsewhere")
	d.wantPlan(3, `{"price":1}`)
	for _, row := range []string{"...", "....."} {
		d.wall(row)
		d.wantProblem("")
		d.wantPlan(len(row), `{"price":1}`)
	}
}
