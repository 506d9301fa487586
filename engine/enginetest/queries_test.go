package enginetest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

const ranked = basic + "index score -$value; onjob; handlein 320 hall;"

// league has players p1 to pN, of whom each has their number as their score. All but the first are offline.
func league(g game, n int) *enginetest.Player {
	first := g.Join("p1")
	first.Do(do, "add score 1")
	for i := 2; i <= n; i++ {
		p := g.Join(fmt.Sprint("p", i))
		p.Do(do, fmt.Sprint("add score ", i))
		p.Leave()
	}
	return first
}

func TestAHandlerAsksAndUsesTheAnswerInOneTransaction(t *testing.T) {
	conform(t, []string{ranked}, func(t *testing.T, g game) {
		p1 := league(g, 4)
		g.asks(p1, "add runs 1; top score 2; around score; get runs", "1:p4=4 2:p3=3 of 4", "3:p2=2 4:p1=1 of 4", "1")
		g.asks(p1, "since score", "0:p4=4 0:p3=3 0:p2=2 0:p1=1 of 0")
		g.asks(p1, "whois P3; whois nobody", "true p3 false 0 0", "false  false 0 0")
		p1.Do(do, "add gold 7; mapset bag axe 1")
		g.asks(p1, "whois p1", "true p1 true 7 1")

		// The query waits for what was sent before it, and what is sent after it waits for the query.
		g.HoldStore()
		for _, script := range []string{"add score 8", "top score 1", "say next"} {
			p1.Send(do, script)
		}
		g.Step(5)
		g.ResumeStore()
		g.Step(8)
		g.hears(p1, "1:p1=9 of 4", "next")
	})
}

func TestTimersPostsNoticesAndEventsCanAskToo(t *testing.T) {
	g := start(t, enginetest.Options{}, ranked)
	p1 := league(g, 2)
	const ask = "{put n 1; top score 1}"
	for i, script := range []string{"timer a 1 " + ask, "scenetimer a 1 " + ask, "post 1 " + ask, "postscene home " + ask, "notify home " + ask, "notifyplayer 1 " + ask} {
		p1.Send(do, script)
		g.Step(12)
		g.hears(p1, "1:p2=2 of 2")
		g.equal("the runs that count after "+script, g.Store("home").Int("n"), i+1)
	}
	g.setUp("a", ranked+"onstart {top score 1}")
	g.Step(4)
	g.hears(p1, "1:p2=2 of 2")
}

func TestAQueryOutlivesASwapAndAChangeOfScene(t *testing.T) {
	g := start(t, enginetest.Options{}, ranked)
	p1 := league(g, 2)
	g.HoldStore()
	p1.Send(do, "add score 5; timer a 100 {teleport island 2 2}")
	p1.Send(do, "add runs 1; top score 1")
	g.Step(1)
	g.setUp("a", ranked+"declare x")
	g.Step(3)
	g.ResumeStore()
	g.Step(12)
	g.hears(p1, "1:p1=6 of 2")
	g.equal("her scene and her runs", fmt.Sprint(p1.Entity().Scene, p1.Int("runs")), "far1")
}

func TestAQueryThatCannotBeAnsweredSaysWhy(t *testing.T) {
	g := start(t, enginetest.Options{}, ranked+"onmove {top score 1}")
	p1 := league(g, 1)
	for script, why := range map[string]string{
		"top nothing 1":  `the index "nothing": no loaded module declares it`,
		"top score 1001": "at most 1000 entries",
		"chance score":   "each must be the same whenever its handler runs",
	} {
		if got := p1.Request(do, script); !strings.Contains(got.Reason, why) {
			t.Errorf("%s got %v", script, got)
		}
	}
	p1.Move(5, 5)
	g.Step(2)
	g.equal("a move's refusal", p1.Take().Refused(), "this handler cannot wait for a query's answer; ask from a timer instead")

	p1.Do(do, "scenetimer a 500 {top score 1}")
	g.FailStore()
	g.equal("the refusal while the store is down", p1.Request(do, "top score 1").Reason, "the database has not answered a query; try again shortly")
	g.Advance(time.Second)
	g.ResumeStore()
	g.Step(6)
	g.hears(p1, "1:p1=1 of 1")

	for setup, why := range map[string]string{
		"index x price":      `"price" is a field of no type`,
		"index x price Lot":  `no message "Lot"`,
		"index x {}":         "1 to 6 fields",
		"index score $value": "declares it differently",
	} {
		if err := g.swap("a", ranked+setup); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: %v", setup, err)
		}
	}
}

func TestAHandlerRunsInItsNamedScene(t *testing.T) {
	g := start(t, enginetest.Options{}, ranked)
	p1 := league(g, 1)
	g.equal("the answer", p1.Request(320, "put n 1; top score 1; reply WHO"), `301 "hall1"`)
	g.equal("the refusal", p1.Request(320, "put n 1; veto no").Reason, "no")
	g.equal("the hall's count and her scene's", []int64{g.Store("hall").Int("n"), g.Store("home").Int("n")}, "[1 0]")
}

func TestAJobTakesEachItemOnceAcrossSwapsAndCrashes(t *testing.T) {
	for _, c := range []struct{ job, want string }{
		{"store", "0k0#0 0k1#0 0k2#0 0k3#0 0k4#0 0k5#0 0k6#0"},
		{"index", "2#0 3#0 4#0 5#0 6#0 7#0 8#0"},
		{"ranked", "2#7 3#6 4#5 5#4 6#3 7#2 8#1"},
	} {
		g := start(t, enginetest.Options{}, ranked)
		p1 := league(g, 8)
		for i := range 7 {
			p1.Do(do, fmt.Sprint("put k", i, " 1"))
		}
		p1.Send(do, "job "+c.job+" {put seen/ITEM 1}")
		g.Step(3)
		g.setUp("a", ranked+"declare x")
		g.HoldStore()
		g.Step(2)
		g.Crash()
		g.Until("the job is done", func() bool { return g.Store("home").Int("done") > 0 })
		g.Step(10)
		store := g.Store("home")
		for item := range strings.FieldsSeq(c.want) {
			g.equal("the turns of "+item, store.Int("seen/"+item), 1)
		}
		g.equal("the keys of the store after "+c.job, len(store), 7+7+1)
		g.equal("its ends", store.Int("done"), 1)
	}
}

func TestAJobOverPlayersWaitsWhereItFails(t *testing.T) {
	g := start(t, enginetest.Options{}, ranked)
	players := g.JoinAll("a", "b", "c", "d", "e")
	players[3].Set("stop", 1)
	players[0].Do(do, "job players {add touched 1; if stop 1 {veto no}}")
	touched := func() (counts []int64) {
		for _, p := range players {
			counts = append(counts, p.Int("touched"))
		}
		return counts
	}
	g.equal("those touched", touched(), "[1 1 1 0 0]")
	players[3].Set("stop", nil)
	g.Advance(31 * time.Second)
	g.equal("those touched in the end", touched(), "[1 1 1 1 1]")
}

func TestATimerFollowsTheCalendarOfTheRealm(t *testing.T) {
	// The clock starts at 21:00 on a Tuesday in Tokyo.
	g := start(t, enginetest.Options{}, basic+"onstart {cron {0 0 * * MON} {put weeks 1}}")
	weeksAfter := func(d time.Duration) int64 {
		g.Skip(d)
		g.Step(2)
		return g.Store("hall").Int("weeks")
	}
	const day = 24 * time.Hour
	g.equal("the weeks just before Monday", weeksAfter(5*day+3*time.Hour-time.Minute), 0)
	g.equal("the weeks on Monday", weeksAfter(time.Minute), 1)
	g.equal("the weeks a week later", weeksAfter(7*day), 2)
	g.Restart(22 * day)
	g.equal("the weeks after a long stop", weeksAfter(0), 3)
	g.equal("the weeks on the next Monday", weeksAfter(6*day), 4)
	if got := g.Join("ann").Ask(do, "cron {0 25 * * *} {}").Refused(); !strings.Contains(got, "above maximum") {
		t.Errorf("a bad line gets %q", got)
	}
}

func TestThoseOnlineAreFoundByNameWhileTheStoreIsDown(t *testing.T) {
	g := start(t, enginetest.Options{}, ranked)
	ann, bob := g.Join("ann"), g.Join("Bob")
	g.Join("cy").Leave()
	g.FailStore()
	g.equal("bob", ann.Do(do, "named BOB").Text(say), "true Bob true")
	for _, script := range []string{"named cy", "whois bob"} {
		g.equal(script, ann.Ask(do, script).Refused(), "the database has not answered a query; try again shortly")
	}
	g.ResumeStore()
	bob.Leave()
	g.equal("bob, who has left", ann.Do(do, "named BOB").Text(say), "true Bob false")
}
