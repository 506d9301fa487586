package generate

import (
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/testdata/zoo/messages"
	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestAModuleOnGeneratedCode(t *testing.T) {
	g := enginetest.New(t, enginetest.Options{
		Modules:  []string{zoo + "/modules/keeper"},
		Settings: `scene = [{name = "park", maps = ["park.tmx"]}, {name = "office"}]`,
		Files:    map[string]string{"maps/park.tmx": enginetest.Map("....\n....")},
	})
	ann, bob := g.Join("ann"), g.Join("bob")
	keeper := messages.KeeperOf(ann)

	sent := &messages.Zoo{OneInt64: 10, OneUint64: math.MaxUint64, Colour: messages.ZooColourInfrared, Cage: &messages.ZooCage{Label: "owls"}}
	if got := enginetest.Answer(ann, sent); got.GetCage().Label != "owls" {
		t.Errorf("the answer is %+v", got)
	}
	if keeper.Hat() != sent.Colour || keeper.Home().Label != "owls" || keeper.Cages()[math.MaxUint64].Label != "owls" {
		t.Errorf("ann has %v", ann.Entity().Attributes)
	}
	if seen, _ := bob.Seen("ann"); messages.KeeperOf(seen).Hat() != sent.Colour || messages.KeeperOf(seen).Coins() != 0 {
		t.Errorf("bob is told %v", seen.Attributes)
	}
	enginetest.Answer(bob, &messages.Zoo{}) // an absent cage is no nil to the handler

	enginetest.Do(ann, &messages.Feed{Food: "fish", Portions: 3})
	if got := enginetest.Ask(ann, &messages.Feed{Food: "fish", Portions: 8}); !got.RefusedAs(messages.RefusalTooPoor) || got.Refused() != "you cannot pay for it" {
		t.Errorf("a call's refusal came as %v", got)
	}
	if keeper.Coins() != 7 || !maps.Equal(keeper.Served(), map[string]int32{"fish": 3}) || ann.Int("zoo.fed") != 1 {
		t.Errorf("ann has %v", ann.Entity().Attributes)
	}
	for food, reason := range map[string]string{"": "not hungry", "stones": "not for stones"} {
		if got := enginetest.Request(ann, &messages.Feed{Food: food}); got.GameCode != 1 || got.Reason != reason {
			t.Errorf("%q got %+v", food, got)
		}
	}
	if got := enginetest.Request(ann, &messages.Pay{Coins: -100}); got.Refusal != protocol.RefusedForbidden {
		t.Errorf("a client's Pay got %v", got)
	}
	for range 20 {
		if got := ann.Request(5002, `{"food":"fish"}`); got.Refusal != protocol.RefusedByModule || !strings.Contains(got.Reason, "does not decode") {
			t.Fatalf("JSON got %v", got)
		}
	}

	enginetest.Do(ann, &messages.Feed{Food: "on credit", Portions: 100})
	g.Until("the post has come back", func() bool { return keeper.Motto() == "you cannot pay for it" })
	if got := enginetest.Answer(ann, &messages.Count{}); got.Scene != "office" {
		t.Errorf("the forwarded answer is %+v", got)
	}

	bob.Take()
	enginetest.Send(ann, &messages.Aim{Angle: 1.5})
	g.Step(2)
	if got := bob.Take(); len(got) != 1 || !got[0].Latest || enginetest.Last[messages.Aim](got).Angle != 1.5 || keeper.Aim() != 1.5 {
		t.Errorf("bob got %v", got)
	}

	enginetest.Do(ann, &messages.Feed{Food: "a beggar"})
	g.Until("the NPC has read its refusal and its attribute", func() bool {
		return len(messages.KeeperOf(g.Entities("park", "beggar")[0]).Served()) == 2
	})
	if log := g.Log(); len(g.Faults()) > 0 || strings.Contains(log, "ERROR") || strings.Contains(log, "WARN") {
		t.Errorf("faults %q, and the log:\n%s", g.Faults(), log)
	}
}
