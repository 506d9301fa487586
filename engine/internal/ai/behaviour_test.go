package ai_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

type probe struct {
	*enginetest.Game
	t   *testing.T
	ann *enginetest.Player
}

// start has a wall across the map, with no way to the rows below it.
func start(t *testing.T, o enginetest.Options) probe {
	rows := enginetest.Field(60, 10) + strings.Repeat("#", 60) + "\n" + enginetest.Field(60, 9)
	o.Modules, o.Settings = []string{"testdata/probe"}, o.Settings+"\n[[scene]]\nname = 'f'\nmaps = ['f.tmx']"
	o.Files = map[string]string{"maps/f.tmx": enginetest.Map(rows, enginetest.Zone{Kind: "start", X: 50, Y: 2, Width: 1, Height: 1})}
	g := enginetest.New(t, o)
	return probe{g, t, g.Join("ann")}
}

func inBothRuntimes(t *testing.T, test func(*testing.T, enginetest.Options)) {
	t.Run("wasm", func(t *testing.T) { test(t, enginetest.Options{}) })
	t.Run("process", func(t *testing.T) { test(t, enginetest.Options{Process: true}) })
}

func (p probe) spawn(order string) uint64 {
	p.ann.Do(5000, order)
	return p.Entities("f", strings.Fields(order)[0])[0].ID
}

func (p probe) mind(npc uint64) enginetest.Mind { return p.Mind("f", npc) }

func (p probe) await(npc uint64, state string) {
	p.t.Helper()
	p.Until("the NPC says "+state, func() bool { return p.mind(npc).State == state })
}

func (p probe) expect(npc uint64, want string) {
	p.t.Helper()
	if p.await(npc, "done"); p.mind(npc).Notes.Text("told") != want {
		p.t.Errorf("got  %s\nwant %s", p.mind(npc).Notes.Text("told"), want)
	}
}

func TestMoveTellsItsOutcomesApart(t *testing.T) {
	inBothRuntimes(t, func(t *testing.T, o enginetest.Options) {
		p := start(t, o)
		npc := p.spawn("walk")
		p.await(npc, "stop me")
		p.ann.Do(5001, "stop")
		p.await(npc, "hurt me")
		p.ann.Do(5001, "hurt")
		p.expect(npc, "arrived {12.5 5.5} {10.5 5.5} failed failed timed-out stopped interrupted 3")
		if e, _ := p.Entity("f", npc); e.Moving {
			t.Error("it walks on")
		}
	})
}

func TestAnNPCNoticesFollowsFacesAndLosesAPlayer(t *testing.T) {
	p := start(t, enginetest.Options{})
	npc := p.spawn("stalk")
	p.ann.Set("coins", 12)
	p.ann.Walk(12.5, 5.5)
	p.ann.Walk(40.5, 1.5)
	p.await(npc, "leave")
	p.ann.Leave()
	p.Join("bob").Do(5001, "she is gone")
	p.expect(npc, "true 12 arrived 2 true false failed")
}

func TestNPCsAskHandlersAndListenersSleepOnTimeAndCallTheirGroup(t *testing.T) {
	p := start(t, enginetest.Options{})
	p.expect(p.spawn("talk 2"), "<nil> no <nil> true false 1.5s psst true")
}

func TestAnNPCIsAwakeOnlyWhileWatchedAndSomeTimeAfter(t *testing.T) {
	p := start(t, enginetest.Options{Settings: "[ai]\ndormant_after_ms = 5000"})
	npc := p.spawn("idle 1 dormant")
	check := func(status string, runs int) {
		t.Helper()
		if e, _ := p.Entity("f", npc); p.mind(npc).Status != status || p.mind(npc).Runs != runs || status == "dormant" && e.Moving {
			t.Fatalf("want %s in run %d, got %+v, %+v", status, runs, p.mind(npc), e)
		}
	}
	check("dormant", 0)
	p.ann.Walk(20.5, 5.5)
	p.Advance(20 * time.Second)
	check("running", 1)
	p.ann.Leave()
	p.Advance(4 * time.Second)
	check("running", 1)
	p.Advance(2 * time.Second)
	check("dormant", 1)

	bob := p.Join("bob")
	bob.Do(5001, "a letter")
	check("running", 2)
	p.Advance(6 * time.Second)
	check("dormant", 2)
}

func TestASwapRestartsBehavioursOverSeveralTicksFromWhatTheEngineHolds(t *testing.T) {
	p := start(t, enginetest.Options{})
	first := p.spawn("count 1200")
	last := first + 1199
	p.await(last, "counting")
	p.Step(10)
	before := p.mind(last)
	if err := p.LoadData("probe", map[string]string{"version": "2"}); err != nil {
		t.Fatal(err)
	}
	p.Until("the first has restarted", func() bool { return p.mind(first).Notes.Text("version") == "v2" })
	if p.mind(last).Notes.Text("version") != "v" {
		t.Error("all restarted at once")
	}
	p.Step(4)
	after := p.mind(last)
	if after.Notes.Text("version") != "v2" || after.Target != last || after.Runs != 2 || !slices.Equal(after.Trail, []string{"first", "counting"}) ||
		fmt.Sprintf("%9s", after.Notes.Text("n")) <= fmt.Sprintf("%9s", before.Notes.Text("n")) {
		t.Errorf("from %+v to %+v", before, after)
	}
	if strings.Contains(p.Log(), "an old intent") {
		t.Error("the new version met the old one's intents")
	}
	p.ann.Do(5001, "remove") // each has a turn under way
	if len(p.Entities("f", "count")) != 0 || strings.Contains(p.Log(), "WARN") {
		t.Error("the dead act on")
	}
}

func TestUnloadingStandsNPCsStillUntilTheModuleIsBack(t *testing.T) {
	p := start(t, enginetest.Options{})
	npc := p.spawn("idle")
	if err := p.Unload("probe"); err != nil {
		t.Fatal(err)
	}
	p.Step(2)
	if e, _ := p.Entity("f", npc); e.Moving || p.mind(npc).Status != "undriven" {
		t.Errorf("it is %+v, %+v", e, p.mind(npc))
	}
	if err := p.Rollback("probe"); err != nil {
		t.Fatal(err)
	}
	p.Until("it walks", func() bool { e, _ := p.Entity("f", npc); return e.Moving })
}

func TestAPanicOrAMistakeRestartsOneNPCLessAndLessOften(t *testing.T) {
	inBothRuntimes(t, func(t *testing.T, o enginetest.Options) {
		o.AllowFaults = true
		p := start(t, o)
		bystander, culprits := p.spawn("idle"), []uint64{p.spawn("panic"), p.spawn("nan"), p.spawn("hoard")}
		p.Advance(40 * time.Second)
		for _, npc := range culprits {
			if m := p.mind(npc); m.Runs != 6 || m.Status != "resting" { // at 0, 1, 3, 7, 15 and 31 s
				t.Errorf("the culprit is %+v", m)
			}
		}
		if m := p.mind(bystander); m.Runs != 1 || m.Status != "running" {
			t.Errorf("the bystander is %+v", m)
		}
		if f := p.Faults()[0]; !strings.Contains(f, "boom") || !strings.Contains(f, "probe/main.go:") {
			t.Errorf("the report is %s", f)
		}
		if log := p.Log(); !strings.Contains(log, "NaN is no usable") || !strings.Contains(log, "notes would pass") {
			t.Error("the log lacks a reason")
		}
	})
}

func TestAnEndlessLoopStopsOneCopyAndItsNPCBacksOff(t *testing.T) {
	inBothRuntimes(t, func(t *testing.T, o enginetest.Options) {
		o.AllowFaults, o.Settings = true, "[ai]\nnpcs_per_copy = 2\ncall_timeout_ms = 1500"
		p := start(t, o)
		elsewhere, neighbour, culprit := p.spawn("idle 2"), p.spawn("count"), p.spawn("spin")
		p.Until("it has crashed twice", func() bool { return p.mind(culprit).Crashes == 2 })
		p.Step(5)
		if m := p.mind(culprit); m.Status != "resting" || !strings.Contains(p.Faults()[0], fmt.Sprint("NPC ", culprit)) {
			t.Errorf("the culprit is %+v, after %s", m, p.Faults()[0])
		}
		if m := p.mind(neighbour); m.Status != "running" || m.Runs == 1 || m.Crashes != 0 {
			t.Errorf("its neighbour is %+v", m)
		}
		if m := p.mind(elsewhere); m.Runs != 1 {
			t.Errorf("one in another copy is %+v", m)
		}
	})
}

func TestTheSameSeedGivesTheSameWalks(t *testing.T) {
	walks := func(seed uint64) string {
		p := start(t, enginetest.Options{Seed: seed, Settings: "[ai]\nnpcs_per_copy = 3"})
		p.spawn("idle 10")
		p.Advance(10 * time.Second)
		return fmt.Sprint(p.Entities("f", "idle"))
	}
	if a := walks(1); a != walks(1) || a == walks(2) {
		t.Error("the walks do not follow the seed")
	}
}

func TestALetterOnItsWayIsNewsToTheNextRun(t *testing.T) {
	p := start(t, enginetest.Options{})
	p.expect(p.spawn("postman"), "sent late")
}

func TestAnInterruptThatWaitsRestartsOnlyItsNPCAndIsToldWhy(t *testing.T) {
	p := start(t, enginetest.Options{AllowFaults: true})
	idle, npc := p.spawn("idle"), p.spawn("restless")
	p.Until("it rests", func() bool { return p.mind(npc).Status == "resting" })
	if f := p.Faults(); len(f) != 1 || !strings.Contains(f[0], "must not wait") || p.mind(idle).Runs != 1 {
		t.Errorf("the other is %+v, after %.300s", p.mind(idle), f)
	}
}

func TestEachCopyOfABehaviourHasRandomNumbersOfItsOwn(t *testing.T) {
	p := start(t, enginetest.Options{})
	seen := map[string]bool{}
	for version := range 3 {
		if version == 0 {
			p.spawn("roll")
		} else if err := p.LoadData("probe", map[string]string{"version": fmt.Sprint(version)}); err != nil {
			t.Fatal(err)
		}
		p.Step(20)
		notes := p.mind(p.Entities("f", "roll")[0].ID).Notes
		seen[notes.Text("math")], seen[notes.Text("crypto")] = true, true
	}
	if len(seen) != 6 {
		t.Errorf("three copies rolled %v", seen)
	}
}
