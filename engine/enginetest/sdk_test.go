package enginetest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

func TestAScanGoesOnPastTheEnginesPage(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann := g.Join("ann")
	var all []string
	for batch := range 11 {
		var script string
		for i := range 200 {
			key := fmt.Sprintf("k/%04d", 200*batch+i)
			script, all = script+"put "+key+" 1;", append(all, key+"=1")
		}
		ann.Do(do, script+"put l 1")
	}
	for limit, want := range map[int]int{0: 2200, 1000: 1000, 1001: 1001, 9999: 2200} {
		if got := ann.Do(do, fmt.Sprint("prefix k/ ", limit)).Text(say); got != strings.Join(all[:want], " ") {
			t.Errorf("a limit of %d lists %d entries, or the wrong ones", limit, strings.Count(got, "="))
		}
	}
}

func TestATimerThatNothingHandlesFailsAtOnce(t *testing.T) {
	g := start(t, enginetest.Options{}, "handle 300")
	ann := g.Join("ann")
	if got := ann.Ask(do, "add n 1; timer x 10").Refused(); !strings.Contains(got, `has no OnTimer("t")`) || ann.Int("n") != 0 {
		t.Errorf("got %q, and n is %d", got, ann.Int("n"))
	}
	g.setUp("a", "handle 300; migrate 1 {savedtimer x 10 {add n 1}; say dropped}")
}

func TestAWriteToNobodyNamesTheLikelyCause(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	if err := g.swap("a", basic+"migrate 1 {add n 1}"); err == nil || !strings.Contains(err.Error(), "check player.Exists()") {
		t.Errorf("the migration: %v", err)
	}
	ann := g.Join("ann")
	ann.Do(do, "instance x")
	g.Until("ann is in the cave", func() bool { return ann.Entity().Scene != "home" })
	ann.Do(do, "scenetimer a 0 {exit}; scenetimer b 0 {say x}")
	g.Step(5)
	if got := strings.Count(g.Log(), "a scene's timer no Owner"); got != 2 || ann.Entity().Scene == "home" {
		t.Errorf("%d warnings, and ann is in %s:\n%s", got, ann.Entity().Scene, g.Log())
	}
}
