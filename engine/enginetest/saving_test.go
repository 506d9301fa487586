package enginetest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const saving = basic + "declare gold owner; declare xp owner lazy; declare hp public unsaved;"

func TestOutputWaitsForTheCommitOfWhatItWroteOrRead(t *testing.T) {
	g := start(t, enginetest.Options{}, saving)
	ann, bob, eve := g.Join("ann"), g.Join("bob"), g.Join("eve")
	ann.Do(do, "add old 1")
	g.HoldStore()
	g.asks(ann, "add gold 5; delete old; add hp 1; say paid; torealm news")
	g.asks(ann, "say after")
	g.asks(bob, "as ann {if gold 5 {as bob {say saw}}}")
	g.asks(eve, "say free; add xp 1", "free")
	g.asks(eve, "as ann {if old 0 {veto gone}}")
	self, _ := ann.Seen("ann")
	g.equal("what ann has been shown", self.Attributes, "map[]")

	ann.Do(do, "teleport island 1 1")
	g.ResumeStore()
	g.Step(4)
	if got := ann.Take().Texts(say); len(got) != 3 || got[0] != "paid" || got[1] != "after" {
		t.Errorf("ann heard %q", got)
	}
	g.hears(bob, "saw", "news")
	g.hears(eve, byModule, "news")
	self, _ = ann.Seen("ann")
	g.equal("what ann has been shown", self.Attributes, "map[gold:5 hp:1]")
}

func TestWhileTheStoreIsDownOnlyDurableWorkStops(t *testing.T) {
	g := start(t, enginetest.Options{}, saving+"onzone {add zones 1}")
	ann := g.Join("ann")
	ann.Do(do, "timer t 1000 {add gold 100; say rang}")
	g.HoldStore()
	g.asks(ann, "add gold 5; say paid")
	g.FailStore()
	g.asks(ann, "add gold 1; say never", refused(protocol.RefusedStore))
	g.asks(ann, "get gold", refused(protocol.RefusedStore))
	g.asks(ann, "add xp 1; add hp 1; view chat", "chat")
	ann.Walk(25.5, 2.5)
	g.hears(ann, "out origin", "out thin")
	g.asks(ann, "teleport island 1 1")
	g.asks(ann, "view there", "there")
	g.equal("the scene", ann.Entity().Scene, "far")

	g.ResumeStore()
	g.Step(4)
	g.hears(ann, "paid", "in thin", "rang")
	g.Crash()
	g.equal("what was saved", g.Join("ann").Entity().Attributes, "map[gold:105 xp:1 zones:2]")
}

func TestACrashLosesOnlyWhatNobodyWasToldAndFiveLazySeconds(t *testing.T) {
	g := start(t, enginetest.Options{}, saving)
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Do(do, "add gold -5; as bob {add gold 5; add xp 7}; put trades 1")
	ann.Do(do, "add xp 1")
	ann.Walk(9.5, 4.5)
	g.Advance(4500 * time.Millisecond)
	g.HoldStore()
	g.asks(bob, "add gold -5; as ann {add gold 5}; put trades 1; say done")
	g.Crash()
	ann, bob = g.Join("ann"), g.Join("bob")
	g.equal("ann", ann.Entity().Attributes, "map[gold:-5 xp:1]")
	g.equal("bob", bob.Entity().Attributes, "map[gold:5 xp:7]")
	g.equal("the store", g.Store("home"), "map[trades:1]")
	g.equal("ann's place", at(ann), "field 9.50 4.50")
}

func TestASecondLoginReplacesTheFirstAndSeesAllThatItDid(t *testing.T) {
	g := start(t, enginetest.Options{}, saving)
	first := g.Join("ann")
	first.Send(do, "add xp 1; add gold 1; teleport island 3 3")
	first.Send(do, "add xp 1; get xp")
	second := g.Join("ann")
	g.hears(first, "2")
	if !strings.Contains(first.Closed(), "logged in again") {
		t.Errorf("the first session: %q", first.Closed())
	}
	first.Leave()
	g.asks(second, "get xp; get gold", "2", "1")
	g.equal("the scene", second.Entity().Scene, "far")
}

func TestAPostIsConsumedOnceOrReturns(t *testing.T) {
	conform(t, []string{saving}, func(t *testing.T, g game) {
		ann, bob := g.Join("ann"), g.Join("bob")
		post := func(script string) { ann.Do(do, fmt.Sprintf("post %d {%s}", bob.ID, script)) }
		post("add gold 1")
		g.equal("online", bob.Int("gold"), 1)
		bob.Send(do, "teleport island 1 1")
		post("add gold 1")
		bob.Leave()
		post("add gold 1")
		post("add gold 100; fail full")
		ann.Do(do, "post 999 {add gold 1}; postscene hall {put got 1}; postscene hall {fail no}")
		g.asks(ann, fmt.Sprintf("post %d {add gold 50}; fail undone", bob.ID), byModule)
		g.Crash()
		ann, bob = g.Join("ann"), g.Join("bob")
		g.Crash()
		ann, bob = g.Join("ann"), g.Join("bob")
		g.equal("bob's gold", bob.Int("gold"), 3)
		g.equal("returned posts", ann.Int("returned"), 3)
		g.equal("the hall's store", g.Store("hall"), "map[got:1]")
	})
}

func TestAReturnedPostThatIsRefusedWaits(t *testing.T) {
	g := start(t, enginetest.Options{}, "handle 300; listen {if full 1 {veto full}; add returned 1}")
	ann := g.Join("ann")
	ann.Do(do, "add full 1; post 999 x")
	ann.Do(do, "add full -1")
	g.equal("while the bag was full", ann.Int("returned"), 0)
	g.Advance(31 * time.Second)
	g.equal("afterwards", ann.Int("returned"), 1)
}

func TestAKickRefusesWhatWasQueuedBehindIt(t *testing.T) {
	g := start(t, enginetest.Options{}, saving)
	ann := g.Join("ann")
	ann.Send(do, "add gold 1; say bye; kick cheating")
	g.asks(ann, "add gold 1", "bye", refused(protocol.RefusedLeaving))
	if !strings.Contains(ann.Closed(), "cheating") {
		t.Errorf("the session: %q", ann.Closed())
	}
	g.equal("gold", g.Join("ann").Int("gold"), 1)
}
