package catalog

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
)

func priced(price int) string { return fmt.Sprintf("%s[module.a.settings]\nprice = %d", town, price) }

// startAs starts a node whose folder has a price and a version of the module a.
func (d *desk) startAs(node string, joining bool, price int, version string) {
	d.t.Helper()
	d.save(design.SettingsName, priced(price))
	d.write("a.wasm", module("a", version).Code)
	d.options.Node, d.options.Joining = node, joining
	d.restart()
	d.settle()
}

func (d *desk) wantGame(price int, set string) {
	d.t.Helper()
	d.want(set)
	d.wantPlan(2, fmt.Sprintf(`{"price":%d}`, price))
}

func TestAJoiningNodesFolderChangesNothing(t *testing.T) {
	d := newDesk(t)
	var log bytes.Buffer
	d.options.Logger = slog.New(slog.NewTextHandler(&log, nil))
	d.startAs("a", false, 1, "1")
	d.write("broken.wasm", []byte("no module"))
	for _, joining := range []bool{true, false} { // nor when it later starts first
		d.startAs("b", joining, 2, "2")
		d.wantGame(1, "a@1")
		if err := d.Missing(); err != nil {
			t.Error(err)
		}
	}
	if got := log.String(); strings.Count(got, "hotbay deploy") != 1 || !strings.Contains(got, "a.wasm, broken.wasm, hotbay.toml") {
		t.Errorf("the log is %s", got)
	}
}

func TestTheNodeThatStartsFirstUndoesNothingThatItsFolderHasMissed(t *testing.T) {
	d := newDesk(t)
	d.startAs("b", false, 1, "1")
	d.startAs("a", true, 1, "1")
	d.save(design.SettingsName, priced(2))
	d.write("a.wasm", module("a", "2").Code)
	d.write("x.wasm", module("x", "1").Code)
	d.settle()
	d.wantGame(2, "a@2 x@1")
	d.remove("x.wasm")
	for _, node := range []string{"b", "new"} {
		d.startAs(node, false, 1, "1")
		d.wantGame(2, "a@2 x@1")
	}
	for price := 3; price <= maxHistory+3; price++ {
		if _, err := d.deploy(priced(price), false, module("a", "2")); err != nil {
			t.Fatal(err)
		}
	}
	d.startAs("b", false, 1, "1")
	d.wantGame(maxHistory+3, "a@2")
}

func TestTheNodeThatStartsFirstTakesWhatHasChangedInItsOwnFolder(t *testing.T) {
	d := newDesk(t)
	d.write("x.wasm", module("x", "1").Code)
	d.startAs("a", false, 1, "1")
	d.startAs("a", false, 2, "2")
	d.wantGame(2, "a@2 x@1")
	d.remove("x.wasm")
	d.startAs("a", false, 1, "1")
	d.wantGame(1, "a@1")
}

func TestANodeThatJoinsLetsNobodyInPastAModuleThatDoesNotStart(t *testing.T) {
	r := newRig(t)
	r.write("broken.wasm", []byte("no module"))
	r.options.Node = "a"
	r.restart()
	r.options.Node, r.options.Joining = "b", true
	r.restart()
	wantError(t, r.Missing(), "until broken.wasm starts")
}
