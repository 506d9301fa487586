package enginetest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

const week = 7 * 24 * time.Hour

// mend swaps in a version of probe a in which "broken" does nothing.
func (g game) mend(setup string) {
	g.t.Helper()
	g.ok(g.LoadData("a", map[string]string{"setup": setup, "mended": ""}))
	g.Step(3)
}

func TestASavedTimerWaitsForAVersionThatCanRunIt(t *testing.T) {
	for _, flaw := range []string{"panic", "fail bug", "call {only b {veto full}}"} {
		g := start(t, enginetest.Options{AllowFaults: true}, "handle 300; timers", "listen")
		ann := g.Join("ann")
		ann.Do(do, "savedtimer craft 1000 {add swords 1; broken {"+flaw+"}}; savedtimer spoilt 1000 {add junk 1; veto spoilt}")
		g.Advance(70 * time.Second)
		g.equal("the faults under "+flaw, len(g.Faults()), map[bool]int{true: 1}[flaw == "panic"])
		g.Restart(time.Minute)
		ann = g.Join("ann")
		g.equal("the swords under "+flaw, ann.Int("swords"), 0)
		g.mend("handle 300; timers")
		g.Advance(time.Minute)
		g.equal("the swords after "+flaw, ann.Int("swords"), 1)
		g.equal("the vetoed timer's junk", ann.Int("junk"), 0)
	}
}

func TestSettingASavedTimerAtEveryStartSkipsNoTurn(t *testing.T) {
	for _, set := range []string{"weekly {put paid 1; weekly {put paid 1}}", "scenetimer pay 0 {put paid 1} 604800000"} {
		g := start(t, enginetest.Options{}, "timers; onstart {"+set+"}")
		for range 8 {
			g.Restart(week / 7)
		}
		g.equal("the payouts after daily restarts, with "+set, g.Store("hall").Int("paid"), 1)
		g.Restart(week)
		g.Step(2)
		g.equal("the payouts after a week's stop", g.Store("hall").Int("paid"), 2)
	}
}

func TestSettingAPlayersOverdueTimerAtLoginSkipsNoTurn(t *testing.T) {
	g := start(t, enginetest.Options{}, "timers; onconnect {savedtimer daily 86400000 {add paid 1}}")
	g.Join("ann").Leave()
	g.Skip(week)
	g.equal("the payouts", g.Join("ann").Int("paid"), 1)
}

func TestARefusedPostWaitsWithItsReceiverUnlessItsModuleAsksForIt(t *testing.T) {
	g := start(t, enginetest.Options{}, "handle 300; listen", "handle 310; listen {say WHY}")
	killer, helper := g.Join("killer"), g.Join("helper")
	share := fmt.Sprintf("post %d {if full 1 {veto {no room}}; only a {add loot 1}}", helper.ID)
	helper.Set("full", 1)
	g.asks(killer, share+"; post 999 {add loot 1}")
	g.same(killer.Ask(310, share), []string{"no room"})
	g.same(killer.Ask(310, "post 999 x"), []string{"there is no such player"})
	g.Crash()
	killer, helper = g.Join("killer"), g.Join("helper")
	helper.Set("full", 0)
	g.Advance(time.Minute)
	g.equal("the loot", fmt.Sprint(killer.Int("loot"), helper.Int("loot")), "0 1")
	if !strings.Contains(g.Log(), "a post waits: it has come back (there is no such player)") {
		t.Errorf("the post to nobody is not logged:\n%s", g.Log())
	}
}

func TestARefusedPostToOneselfReturnsOnce(t *testing.T) {
	g := start(t, enginetest.Options{}, "handle 300; listen {put back 1; player {say WHY}}")
	ann := g.Join("ann")
	g.asks(ann, fmt.Sprintf("post %d {veto {no room}}", ann.ID), "no room")
	ann.Do(do, "scenetimer t 0 {postscene home {veto no}}")
	g.Advance(time.Minute)
	g.Crash()
	g.Join("ann")
	g.Advance(time.Minute)
	g.equal("the posts that came back", g.Store("home").Int("back"), 2)
}

func TestPostsPastAReceiversBytesWaitWithTheirSenderAndArriveLater(t *testing.T) {
	g := start(t, enginetest.Options{}, "handle 300; listen")
	ann, bob := g.Join("ann"), g.Join("bob")
	bob.Leave()
	const posts = 1100
	for i := range posts {
		ann.Send(do, fmt.Sprintf("post %d {add got 1 %s}", bob.ID, strings.Repeat("x", 64_000)))
		if i%10 == 9 {
			g.Step(1)
		}
	}
	g.Advance(31 * time.Second)
	if !strings.Contains(g.Log(), "too many posts are waiting") {
		t.Error("70 MB of posts meet no limit")
	}
	bob = g.Join("bob")
	g.Advance(61 * time.Second)
	g.equal("the posts that came", bob.Int("got"), posts)
}

// withService adds the service to a game that has probe a.
func withService(t *testing.T, o enginetest.Options, setup string) game {
	g := start(t, o, setup, "handle 310")
	g.ok(g.LoadProcess("testdata/b"))
	g.setUp("b", "handle 310; service")
	return g
}

func TestAReplyWaitsForItsOwnerAndItsModule(t *testing.T) {
	g := withService(t, enginetest.Options{Settings: "[module.a]\nscenes = ['home']"}, basic+"onreply {player {add replies 1}}")
	ann := g.Join("ann")
	g.asks(ann, "request far; teleport island 1 1")
	g.same(ann.Ask(310, "teleport field 1 1"), []string{"reply n far <nil>"})
	ann.Do(do, "request gone; kick bye")
	g.Restart(time.Minute)
	ann = g.Join("ann")
	g.hears(ann, "reply n gone <nil>")
	g.asks(ann, "spawn post 3 3; as post {request orphan; remove}", "reply n orphan <nil>")
	g.Advance(time.Minute)
	g.equal("the replies", ann.Int("replies"), 2)
}

func TestADurableRequestEndsOnceAcrossACrash(t *testing.T) {
	g := withService(t, enginetest.Options{}, basic+"onreply {put ends 1}")
	for _, where := range []string{"", "instance k"} {
		ann, before := g.Join("ann"), g.Store("home").Int("ends")
		ann.Do(do, where)
		g.Step(3)
		ann.Send(do, "add gold 1; spawn post 3 3; as post {request buy}")
		g.Step(1)
		g.Crash()
		g.Advance(time.Minute)
		g.Crash()
		g.Advance(time.Minute)
		g.equal("the ends of a request from "+where, g.Store("home").Int("ends")-before, 1)
	}
}

func TestARequestToAnUnknownServiceIsLogged(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	g.Join("ann").Do(do, "request x")
	if !strings.Contains(g.Log(), `no loaded module offers the service \"echo\"`) {
		t.Errorf("the log has:\n%s", g.Log())
	}
}

func TestUnloadingAModuleSavesNoneOfItsUnsavedAttributes(t *testing.T) {
	g := start(t, enginetest.Options{}, "handle 300", "declare hp public unsaved; declare mana owner unsaved")
	ann := g.Join("ann")
	ann.Do(do, "add hp 5; add mana 5")
	g.ok(g.Unload("b"))
	ann.Do(do, "add gold 1; add mana 0; teleport island 1 1")
	g.Restart(0)
	g.equal("what was saved", g.Join("ann").Entity().Attributes, "map[gold:1 mana:5]")
}

func TestAPlayerWhoMigratesAtLoginIsNeverToldTheOldValues(t *testing.T) {
	const declared = "handle 300; declare gold public;"
	g := start(t, enginetest.Options{}, declared)
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Do(do, "add gold 7")
	ann.Leave()
	g.setUp("a", declared+"migrate 1 {player {times gold 100}}")
	ann = g.JoinAll("ann")[0]
	for _, viewer := range []*enginetest.Player{ann, bob} {
		seen, _ := viewer.Seen("ann")
		g.equal("the gold that "+viewer.Name+" is told", seen.Attributes.Int("gold"), 700)
	}
}

func TestOnlyAVetosTextReachesAClientAndTheLogSaysWhoAndWhere(t *testing.T) {
	g := start(t, enginetest.Options{HideErrors: true}, basic)
	ann := g.Join("ann")
	g.equal("a veto", ann.Ask(do, "veto {not now}").Refused(), "not now")
	g.equal("an error", ann.Ask(do, "fail secret").Refused(), "a failed, and nothing was changed")
	if want := fmt.Sprintf(`failed: secret" scene=home module=a message=300 player=%d name=ann at="field 2.5,2.5"`, ann.ID); !strings.Contains(g.Log(), want) {
		t.Errorf("the log has:\n%s", g.Log())
	}
}

func TestTimersGoOnWhenTheClockIsSetBack(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann := g.Join("ann")
	ann.Do(do, "timer pulse 200 {add pulses 1} 200; savedtimer craft 1500 {add swords 1}; weekly {put paid 1}")
	before := ann.Int("pulses")
	g.Skip(-week)
	g.Advance(2 * time.Second)
	g.equal("the pulses and swords", fmt.Sprint(ann.Int("pulses")-before, ann.Int("swords")), "10 1")
	g.Skip(week)
	g.equal("the payouts at a time of day", g.Store("home").Int("paid"), 0)
}

func TestAFloodOfNoticesPushesBackOnItsSenderAndLosesNone(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann, bob := g.Join("ann"), g.Join("bob")
	flood := fmt.Sprintf("notifyplayer %d {add got 1};", bob.ID)
	for range 20 {
		ann.Send(do, strings.Repeat(flood, 300))
	}
	g.Advance(time.Second)
	g.equal("the notices that came", bob.Int("got"), 6000)
}

func TestTheLimitOnPlayersHoldsForSessionsThatJoinAtOnce(t *testing.T) {
	g := enginetest.New(t, enginetest.Options{Settings: "realm.max_players = 1\nscene = [{name = 'hall'}]"})
	g.Join("ann")
	if closed := g.Join("bob").Closed(); !strings.Contains(closed, "full") {
		t.Errorf("a second player's session: %q", closed)
	}
}
