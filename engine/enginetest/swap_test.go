package enginetest_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestTheCounterSwapsBetweenRuntimesAndNeverSkipsOrRepeats(t *testing.T) {
	g := start(t, enginetest.Options{})
	ann := g.Join("ann")
	var want []string
	for _, load := range []func(...string) error{g.Load, g.LoadProcess, g.Load, g.LoadProcess} {
		for i := range 6 {
			if i == 3 || len(want) == 0 {
				g.ok(load("testdata/counter"))
			}
			ann.Send(5000, nil)
			want = append(want, strconv.Itoa(len(want)+1))
		}
	}
	g.Step(3)
	g.hears(ann, want...)
}

const (
	step1 = "migrate 1 {put steps 1; player {times gold 10}} {player {add down 1}};"
	step2 = "migrate 2 {player {add gold 1; say dropped}} {player {add gold -1}};"
)

func TestMigrationCoversLiveOfflineAndNewPlayers(t *testing.T) {
	conform(t, []string{basic}, func(t *testing.T, g game) {
		live, offline := g.Join("live"), g.Join("offline")
		live.Do(do, "add gold 2")
		offline.Do(do, "add gold 3")
		offline.Leave()
		g.setUp("a", basic+step1)
		g.setUp("a", basic+step1+step2)
		g.hears(live)
		g.equal("the live player", live.Int("gold"), 21)
		g.equal("a new player", g.Join("new").Int("gold"), 0)
		offline = g.Join("offline")
		g.equal("one who skipped a version", offline.Int("gold"), 31)
		g.equal("a scene's store", g.Store("hall"), "map[steps:1]")

		offline.Leave()
		g.ok(g.Rollback("a"))
		g.equal("the live player, rolled back", live.Int("gold"), 20)
		g.equal("the offline player, rolled back", g.Join("offline").Int("gold"), 30)
		g.Crash()
		g.equal("after a crash", g.Join("live").Int("gold"), 20)
	})
}

func TestACrowdIsMigratedOverSeveralTicksAndNobodyIsSeenBefore(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	names := make([]string, 1200)
	for i := range names {
		names[i] = "p" + strconv.Itoa(i)
	}
	crowd := g.JoinAll(names...)
	for _, p := range crowd {
		p.Send(do, "add gold 2")
	}
	last := crowd[len(crowd)-1]
	g.Step(2)
	g.setUp("a", basic+step1)
	g.equal("one whose turn has not come", crowd[1197].Int("gold"), 2)
	g.asks(last, "get gold; as p1198 {get gold}", "20")
	g.hears(crowd[1198], "20")
	// The first run reads no gold, and the fault that follows is nobody's.
	g.asks(last, "as p1197 {if gold 0 {panic}; add gold 0}; say done", "done")
	g.Step(20)
	for i, p := range crowd {
		g.equal("player "+strconv.Itoa(i), p.Int("gold"), 20)
	}
}

func TestAFailedSwapChangesNothing(t *testing.T) {
	g := start(t, enginetest.Options{AllowFaults: true}, basic+"migrate 1 {}", "declare hp public")
	ann := g.Join("ann")
	ann.Do(do, "add gold 2")
	for setup, cause := range map[string]string{
		"migrate 1 {}; migrate 2 {player {add gold 1; fail odd}}": "odd",
		"migrate 1 {}; migrate 2 {player {panic}}":                "told to panic",
		"migrate 1 {}; declare hp owner":                          "hp",
		"migrate 1 {}; loop":                                      "fuel",
		"":                                                        "schema",
	} {
		if err := g.swap("a", "handle 300 0 {say new};"+setup); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want a refusal that names %q", setup, err, cause)
		}
		g.asks(ann, "get gold", "2")
	}
}

func TestAPlayerWhoseMigrationFailsLaterIsRefusedByThatModuleAlone(t *testing.T) {
	g := start(t, enginetest.Options{}, basic, "handle 310")
	odd, bob := g.Join("odd"), g.Join("bob")
	odd.Do(do, "add gold 7")
	odd.Leave()
	g.setUp("a", basic+"migrate 1 {player {add touched 1; if gold 7 {fail odd}}}")
	odd = g.Join("odd")
	unavailable := refused(protocol.RefusedUnavailable)
	g.asks(odd, "get gold", unavailable)
	g.asks(bob, "as odd {add gold 1}", unavailable)
	g.asks(bob, "get touched", "1")
	g.same(odd.Ask(310, "get gold; get touched"), []string{"7", "0"})

	g.setUp("a", basic+"migrate 1 {player {add touched 1}}")
	g.asks(odd, "get touched", "1")
}

func TestABadModuleLosesOneTransactionBesideAHealthyOne(t *testing.T) {
	for _, process := range []bool{false, true} {
		g := start(t, enginetest.Options{Process: process, AllowFaults: true}, basic, "handle 300 1 {only b {add healthy 1}}; handle 310")
		bystander := g.Join("bystander")
		for i, how := range []string{"panic", "loop", "recurse", "hog", "pointer", "logs", "sends", "quit"} {
			if process && how == "loop" {
				continue // it would take this package's generous deadline; the plugins package tests it
			}
			p := g.Join(how)
			p.Send(do, "only a {add n 1; say lost; torealm lost; spawn ghost 1 1; "+how+"}")
			bystander.Send(do, "only a {add n 1; get n}")
			g.asks(p, "only a {add n 10; get n}", refused(protocol.RefusedFault), "10")
			g.equal(how+": the healthy module's writes", p.Int("healthy"), 1)
			if got := bystander.Take(); len(got) != 1 || got.Refused() != "" {
				t.Errorf("%s: the bystander got %v", how, got)
			}
			if faults := g.Faults(); len(faults) == 0 || i == 0 && !strings.Contains(faults[0], "probe.go:") {
				t.Errorf("%s: the reports are %q", how, faults)
			}
		}
		g.equal("the ghosts", len(g.Entities("home", "thing")), 0)
	}
}

func TestAPlayerWhoCausesFaultsIsThrottledAndUndoesNothing(t *testing.T) {
	g := start(t, enginetest.Options{AllowFaults: true}, basic, "handle 310")
	g.setUp("a", "handle 300 0 {say patched}; listen")
	vandal, bob := g.Join("vandal"), g.Join("bob")
	for i := range 20 {
		vandal.Send(do, "scenetimer "+strconv.Itoa(i)+" 100 panic")
	}
	g.Advance(3 * time.Second)
	g.equal("faults", len(g.Faults()), 20)
	g.asks(vandal, "panic", refused(protocol.RefusedRate))
	vandal.Leave()
	vandal = g.Join("vandal")
	g.asks(vandal, "", refused(protocol.RefusedRate))
	g.same(vandal.Ask(310, "name"), []string{"b"})
	g.asks(bob, "", "patched")
	g.Advance(time.Minute)
	g.asks(vandal, "", "patched")
}

func TestAModuleThatKeepsFaultingIsRolledBack(t *testing.T) {
	g := start(t, enginetest.Options{AllowFaults: true}, "handle 300 0 {say old}")
	ann := g.Join("ann")
	g.setUp("a", "handle 300 0 {say new}; ontick panic")
	g.Until("the old version answers", func() bool { return ann.Ask(do, "").Text(say) == "old" })
}

func TestAQuarantinedVetoLetsNothingThrough(t *testing.T) {
	g := start(t, enginetest.Options{AllowFaults: true}, "handle 300 1; handle 310", "")
	ann := g.Join("ann")
	// Both versions fault, so the rollback to the first ends in its quarantine.
	g.setUp("b", "handle 300; onmove; ontick panic")
	g.setUp("b", "handle 300; onmove; ontick {panic}")
	g.Advance(time.Second)
	unavailable := refused(protocol.RefusedUnavailable)
	g.asks(ann, "add gold 1; say through", unavailable)
	ann.Walk(9.5, 2.5)
	g.hears(ann, unavailable)
	g.equal("where ann stands", at(ann), "field 2.50 2.50")
	g.same(ann.Ask(310, "get gold"), []string{"0"})

	g.setUp("b", "handle 300")
	g.asks(ann, "only a {say through}", "through")
}

func TestFaultsAreHeldAgainstWhoeverCausedThem(t *testing.T) {
	g := start(t, enginetest.Options{AllowFaults: true}, basic)
	vandal, victim := g.Join("vandal"), g.Join("victim")
	for range 3 {
		vandal.Send(do, fmt.Sprintf("notifyplayer %d panic", victim.ID))
	}
	g.Step(6)
	g.asks(victim, "say free", "free")
	g.asks(vandal, "", refused(protocol.RefusedRate))

	remote := g.Join("remote")
	remote.Do(do, "notify hall panic; notify hall panic; notify hall panic")
	g.asks(remote, "", refused(protocol.RefusedRate))

	before := len(g.Faults())
	victim.Do(do, "scenetimer bomb 50 panic 50")
	victim.Leave()
	g.Advance(time.Minute)
	if n := len(g.Faults()) - before; n < 4 || n > 10 {
		t.Errorf("a repeating timer faulted %d times in a minute", n)
	}
}

func TestAnNPCThatAPlayerSetsWalkingCannotUndoAPatch(t *testing.T) {
	g := start(t, enginetest.Options{AllowFaults: true}, basic)
	g.setUp("a", "handle 300 0 {say patched}; onarrive panic")
	g.Join("vandal").Do(do, strings.Repeat("spawn x 9.5 2.5;", 8)+"as x {goto 12 2}")
	g.Advance(2 * time.Second)
	if log := g.Log(); len(g.Faults()) != 8 {
		t.Fatalf("%d faults\n%s", len(g.Faults()), log)
	}
	g.asks(g.Join("bob"), "", "patched")
}

func TestNoticesKeepTheirOrderThroughAFaultAndWaitForTheStore(t *testing.T) {
	g := start(t, enginetest.Options{AllowFaults: true}, basic)
	ann := g.Join("ann")
	ann.Send(do, "notify hall panic; notify hall {toscene home first}")
	g.Step(1)
	g.asks(ann, "notify hall {toscene home second}", "first", "second")

	g.FailStore()
	g.asks(ann, fmt.Sprintf("notifyplayer %d {add n 1; get n}", ann.ID))
	g.ResumeStore()
	g.Step(4)
	g.hears(ann, "1")
}

func TestAnEndlessCascadeOfEventsEndsWhenItsPlayerLeaves(t *testing.T) {
	g := start(t, enginetest.Options{}, basic+"onarrive {goto 9 9; stop}")
	ann := g.Join("ann")
	ann.Walk(3.5, 2.5)
	ann.Leave()
	g.asks(g.Join("bob"), "say alive", "alive")
}

func TestANewPlayerTakesNoMigrationOfAModuleInAnotherScene(t *testing.T) {
	g := start(t, enginetest.Options{Settings: "[module.b]\nscenes = ['far']"}, basic, step1+step2)
	ann := g.Join("ann")
	ann.Do(do, "speed 0; teleport island 1.5 1.5")
	ann.Move(5, 5)
	g.Advance(time.Second)
	g.equal("gold", ann.Int("gold"), 0)
	g.equal("where a frozen player stands", at(ann), "island 1.50 1.50")
}
