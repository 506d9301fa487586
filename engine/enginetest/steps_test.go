package enginetest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestAReplyLeavesBetweenTicksWithTheSendersAttributes(t *testing.T) {
	g := start(t, enginetest.Options{}, basic+"declare mood owner unsaved; declare gold owner")
	ann := g.Join("ann")
	ann.Send(do, "add mood 2; say now")
	g.Between()
	g.hears(ann, "now")
	own, _ := ann.Seen("ann")
	g.equal("her mood", own.Attributes.Int("mood"), 2)

	g.HoldStore()
	ann.Send(do, "add gold 5; say paid")
	g.Between()
	g.Between()
	own, _ = ann.Seen("ann")
	g.equal("her gold before it is saved", own.Attributes.Int("gold"), 0)
	g.hears(ann)
	g.ResumeStore()
	g.Between() // the commit ends after this step
	g.Between()
	g.hears(ann, "paid")
	own, _ = ann.Seen("ann")
	g.equal("her gold", own.Attributes.Int("gold"), 5)
	g.Crash()
	g.equal("her gold after a crash", g.Join("ann").Int("gold"), 5)
}

func TestAReplyNeverOvertakesWhatItTellsOf(t *testing.T) {
	g := start(t, enginetest.Options{}, basic+"declare hp public unsaved")
	ann := g.Join("ann")
	g.Join("bob")
	for _, script := range []string{"spawn rat 3 3", "as bob {add hp 1}", "as rat {remove}"} {
		ann.Send(do, script+"; say done")
		g.Between()
		g.hears(ann)
		g.Step(1)
		g.hears(ann, "done")
	}
}

func TestAMessageToAnotherSceneAndItsAnswerWaitForNoTick(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann := g.Join("ann")
	for _, route := range []string{"notify", "forward"} {
		ann.Send(do, route+" hall {reply there}")
		for range 3 {
			g.Between()
		}
		g.hears(ann, "there")
	}
}

func TestEachRequestGetsOneAnswerOrRefusal(t *testing.T) {
	conform(t, []string{basic}, func(t *testing.T, g game) {
		ann := g.Join("ann")
		for _, c := range []struct{ script, answer, besides string }{
			{"reply yes", `301 "yes"`, ""},
			{"say aside; reply first; reply second", `301 "first"`, "aside second"},
			{"add gold 1", `0 ""`, ""},
			{"reply yes; veto no", "300 refused (by_module): no", ""},
			{"call {reply inner}", `301 "inner"`, ""},
			{"announce {reply onlooker}; reply mine", `301 "mine"`, "onlooker"},
			{"announce {reply onlooker}", `0 ""`, "onlooker"},
			{"announce {forward hall {reply onlooker}}", `0 ""`, "onlooker"},
			{"announce {forward hall {veto closed}}; call {reply inner}", `301 "inner"`, ""},
			{"forward hall {put n 1; reply far}", `301 "far"`, ""},
			{"forward hall {forward far {reply farther}}", `301 "farther"`, ""},
			{"forward hall {put n 1}", `0 ""`, ""},
			{"forward hall {reply far; veto closed}", "300 refused (by_module): closed", ""},
			{"teleport island 2 2; reply gone", `301 "gone"`, ""},
		} {
			g.equal("the answer to "+c.script, ann.Request(do, c.script), c.answer)
			g.Step(8)
			g.same(ann.Take(), strings.Fields(c.besides))
		}
		g.equal("a request that nobody takes", ann.Request(999, nil).Refusal, protocol.RefusedUnknown)
	})
}

func TestAnAnswerIsNotGivenToALaterLogin(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann := g.Join("ann")
	g.HoldStore()
	ann.Send(do, "forward hall {put n 1; veto late}")
	ann.Send(do, "forward hall {put n 1; notify hall {}}")
	ann.Send(do, "forward hall {prefix n 1; veto late}")
	g.Step(3)
	ann.Take()
	again, err := g.LogIn("ann")
	g.ok(err)
	g.Step(3)
	g.ResumeStore()
	g.Step(20)
	g.hears(again)
}

func TestLatestWinsMessages(t *testing.T) {
	g := start(t, enginetest.Options{}, basic+"latest 310; declare aim public unsaved")
	ann, bob := g.Join("ann"), g.Join("bob")
	for n := range 5 {
		ann.SendLatest(310, fmt.Sprint("add aim 1; latestview ", n))
	}
	g.Step(1)
	g.equal("how many were handled", ann.Int("aim"), 1)
	g.equal("what bob hears", bob.Take(), `[301 "4"]`)

	ann.Take()
	got := ann.Ask(do, "latest old; latest new")
	if len(got) != 1 || !got[0].Latest || got.Text(say) != "new" {
		t.Errorf("of two latest-wins messages, she got %v", got)
	}

	ann.SendLatest(310, "add aim 1; add gold 1")
	ann.SendLatest(do, "add aim 1")
	g.Step(6)
	g.hears(ann)
	g.equal("her aim and gold", []int64{ann.Int("aim"), ann.Int("gold")}, "[1 0]")
	if !strings.Contains(g.Log(), "a latest-wins message can change nothing durable") {
		t.Error("the log does not say why the message failed")
	}
	g.equal("the refusal of a plain message", ann.Ask(310, "").Refused(), "message 310 is taken only as a latest-wins message")
}
