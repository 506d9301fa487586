package enginetest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func refused(code protocol.Refusal) string { return "refused: " + code.String() }

var byModule = refused(protocol.RefusedByModule)

func TestAHandlerReadsItsOwnWritesAndAnErrorUndoesThemAll(t *testing.T) {
	conform(t, []string{basic}, func(t *testing.T, g game) {
		ann := g.Join("ann")
		g.asks(ann, "add n 2; get n; kinds; mapset m y 2; mapset m x 1; entries m", "2", "1.5 é [0 1] true false", "x=1 y=2")
		g.asks(ann, "put k/b 2; put k/a 1; put l 3; prefix k/ 10; prefix k/ 1", "k/a=1 k/b=2", "k/a=1")
		g.equal("the attributes", ann.Entity().Attributes, `map[b:"\x00\x01" f:1.5 m/x:1 m/y:2 n:2 s:é]`)
		g.asks(ann, "time", "2030-01-01T21:00 Asia/Tokyo")
		g.asks(ann, "add n 5; say lost; mapset m x 0; put k/c 1; spawn ghost 5 5; teleport maze 1 1; block 3 2; timer x 1 {say late}; fail no", byModule)
		g.asks(ann, "get n; entries m; prefix k/ 10; where; circle 5 5 9; sight 2.5 2.5 4.5 2.5", "2", "x=1 y=2", "k/a=1 k/b=2", "field {2.5 2.5}", "[]", "true")
		g.equal("the reason", ann.Ask(do, "veto {not now}").Refused(), "not now")
		if reason := ann.Ask(do, "add n 1; big x 70000").Refused(); !strings.Contains(reason, "65536") || ann.Int("n") != 2 {
			t.Errorf("a value past its limit: %q, and n is %d", reason, ann.Int("n"))
		}
	})
}

func TestSubscribersRunByPriorityThenNameAsOneTransaction(t *testing.T) {
	conform(t, []string{"handle 300; handle 310", "handle 300; handle 310 5; listen"}, func(t *testing.T, g game) {
		ann := g.Join("ann")
		g.asks(ann, "name", "a", "b")
		g.same(ann.Ask(310, "name"), []string{"b", "a"})
		g.asks(ann, "add n 1; name; only b {veto no}", byModule)
		g.asks(ann, "only a {call {name; add n 10}; say first}; only b {get n}", "first", "b", "10")
		g.asks(ann, "only a {add n 1; call {fail full}}", byModule)
		g.asks(ann, "only a {add n 1; recall}", byModule)
		g.equal("n", ann.Int("n"), 10)

		g.same(ann.Ask(400, "add n 1"), []string{refused(protocol.RefusedForbidden)})
		g.same(ann.Ask(7, ""), []string{refused(protocol.RefusedForbidden)})
		g.same(ann.Ask(999, ""), []string{refused(protocol.RefusedUnknown)})
		g.ok(g.Unload("b"))
		g.asks(ann, "add n 1; call {say nobody}", refused(protocol.RefusedUnavailable))
	})
}

func TestMessagesReachThoseAddressedAndNobodyElse(t *testing.T) {
	conform(t, []string{basic}, func(t *testing.T, g game) {
		ann, near, distant, away := g.Join("ann"), g.Join("near"), g.Join("distant"), g.Join("away")
		distant.Do(do, "teleport field 50 5")
		away.Do(do, "teleport island 1 1")
		g.asks(ann, fmt.Sprintf("view v; toscene {} s; toscene far f; toplayer %d p; torealm r; notify far {toscene {} n}", away.ID), "v", "s", "r")
		g.hears(near, "v", "s", "r")
		g.hears(distant, "s", "r")
		if got := away.Take().Texts(say); len(got) != 4 {
			t.Errorf("away heard %q, want f, p, r and n", got)
		}
	})
}

func TestAttributesReachTheirAudience(t *testing.T) {
	conform(t, []string{basic + "declare hp public unsaved; declare gold owner; declare bag owner; declare xp server lazy"}, func(t *testing.T, g game) {
		ann, bob := g.Join("ann"), g.Join("bob")
		seen := func(viewer *enginetest.Player) enginetest.Attributes { e, _ := viewer.Seen("ann"); return e.Attributes }
		ann.Do(do, "add hp 9; add gold 5; add xp 1; add secret 1; mapset bag a 1; mapset bag b 2")
		ann.Do(do, "mapset bag a 0")
		g.equal("ann's view", seen(ann), "map[bag/b:2 gold:5 hp:9]")
		g.equal("bob's view", seen(bob), "map[hp:9]")
		g.equal("a newcomer's view", seen(g.Join("eve")), "map[hp:9]")

		g.setUp("a", basic+"declare hp owner unsaved; declare gold public; declare xp server lazy")
		g.equal("ann's view after a swap", seen(ann), "map[gold:5 hp:9]")
		g.equal("bob's view after a swap", seen(bob), "map[gold:5]")

		ann.Leave()
		g.equal("what was saved", g.Join("ann").Entity().Attributes, "map[bag/b:2 gold:5 secret:1 xp:1]")
	})
}

func TestEventsFollowAPlayerFromLoginToLogout(t *testing.T) {
	conform(t, []string{basic + "onconnect"}, func(t *testing.T, g game) {
		bob := g.Join("bob")
		g.hears(bob, "connect bob true", "enter home bob")
		ann := g.Join("ann")
		g.asks(ann, "teleport island 1 1", "leave home ann", "enter far ann")
		ann.Do(do, "teleport field 1 1")
		ann.Leave()
		g.Join("ann")
		g.hears(bob, "connect ann true", "enter home ann", "leave home ann", "enter home ann", "leave home ann", "disconnect ann", "connect ann false", "enter home ann")
	})
}

func TestTimersFireOnceTravelAndOutliveASwap(t *testing.T) {
	conform(t, []string{basic}, func(t *testing.T, g game) {
		ann := g.Join("ann")
		ann.Do(do, "timer a 1000 {say a}; timer b 1000 {say b}; cancel b; timer bad 1000 {say x; fail no}; timer r 2000 {say r} 1000; teleport island 1 1")
		g.setUp("a", basic+"declare x")
		g.Advance(3 * time.Second)
		g.hears(ann, "a", "r", "r")

		ann.Do(do, "savedtimer s 5000 {add fired 1} 5000; timer u 5000 {add unsaved 1}; scenetimer k 5000 {put fired 1}")
		g.Restart(time.Hour)
		ann = g.Join("ann")
		g.equal("after an hour away", ann.Entity().Attributes, "map[fired:1]")
		g.equal("the scene's store", g.Store("far"), "map[fired:1]")

		g.setUp("a", basic+"ontick {scenetimer past -9999999 {}}")
		g.asks(ann, "timer z 1 {say fair}", "fair")

		ann.Do(do, "cancel s; timer p 500 {say parked}")
		g.ok(g.Unload("a"))
		g.Advance(time.Second)
		g.ok(g.Rollback("a"))
		g.Step(2)
		g.hears(ann, "parked")
	})
}

func TestATimerWaitsForAModuleThatItCalls(t *testing.T) {
	g := start(t, enginetest.Options{}, "handle 300; timers", "listen")
	ann := g.Join("ann")
	ann.Do(do, "savedtimer prize 1000 {call {add gold 1}}")
	g.ok(g.Unload("b"))
	g.Advance(5 * time.Second)
	g.ok(g.Rollback("b"))
	g.Step(2)
	g.equal("gold", ann.Int("gold"), 1)
}

func TestHandlersFindAndMoveEntities(t *testing.T) {
	conform(t, []string{basic + "onarrive"}, func(t *testing.T, g game) {
		ann := g.Join("ann")
		ann.Do(do, "spawn c 33.5 5.5; spawn b 12.5 5.5; spawn a 11.5 5.5; spawn d 10.5 8.5")
		g.asks(ann, "circle 10.5 5.5 2.5; circle 10.5 5.5 50 3; rectangle 12 0 30 10; cone 10.5 5.5 5 1.57 0.5; inzone 2", "[a b]", "[a b d]", "[c b]", "[d]", "[c]")
		g.asks(ann, "as a {remove}; circle 10.5 5.5 2.5", "[b]")
		g.asks(ann, "as b {goto 13.5 5.5}", "arrived")
		g.asks(ann, "as b {goto 50 5}; as b {stop}", "stopped")

		ann.Do(do, "teleport maze 0.5 0.5")
		g.asks(ann, "push 0 30 20; as ann {push 0 30 20}", "stopped", "arrived")
		g.equal("where a push ends", ann.Entity().X, 3.875)
		g.asks(ann, "goto 8.5 4.5; speed 0.5")
		g.Advance(time.Second)
		if e := ann.Entity(); !e.Moving || e.X > 4.5 {
			t.Errorf("a slow walker is at %+v", e)
		}
	})
}

func TestAServiceRepliesOrTimesOutAcrossASwap(t *testing.T) {
	g := start(t, enginetest.Options{}, basic+"onreply")
	ann := g.Join("ann")
	if got := ann.Ask(do, "request x").Text(say); !strings.Contains(got, "no loaded module offers") {
		t.Errorf("without a service: %q", got)
	}
	g.ok(g.LoadProcess("testdata/b"))
	g.setUp("b", "service")
	g.asks(ann, "request undone; fail no", byModule)
	g.asks(ann, "request slow 50", "reply n  timeout")
	ann.Send(do, "request hello; teleport island 1 1")
	g.setUp("a", basic+"onreply {say new}")
	g.Step(6)
	if got := ann.Take().Texts(say); len(got) == 0 || got[0] != "reply n hello <nil>" {
		t.Errorf("got %q", got)
	}

	g.HoldStore()
	g.asks(ann, "add n 1; request later")
	g.setUp("a", basic+"onreply {say newer}")
	g.ResumeStore()
	g.Step(4)
	g.hears(ann, "reply n later <nil>", "newer")
}

func TestTheSameSeedGivesTheSameRandomNumbers(t *testing.T) {
	draw := func(seed uint64) string {
		return fmt.Sprint(start(t, enginetest.Options{Seed: seed}, basic).Join("ann").Do(do, "random; random"))
	}
	if a, again, b := draw(1), draw(1), draw(2); a != again || a == b {
		t.Errorf("seed 1 gave %s and %s, and seed 2 %s", a, again, b)
	}
}
