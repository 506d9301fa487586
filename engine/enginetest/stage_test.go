package enginetest_test

import (
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
)

func TestATestReadsAnOfflinePlayerTheLedgerAndASharedAccount(t *testing.T) {
	g := start(t, enginetest.Options{}, basic)
	ann := g.Join("ann")
	g.asks(ann, "add gold 2; addshared days 1")
	ann.Leave()
	g.equal("the saved gold", ann.Saved().Int("gold"), 2)
	got := g.Ledger("gold")
	if len(got) != 1 || got[0].Player != ann.ID || got[0].Account != 0 || got[0].Old != nil || got[0].New != int64(2) || got[0].Module != "a" {
		t.Errorf("the ledger has %+v", got)
	}

	alt := ann.JoinAlt("alt")
	g.asks(alt, "addshared days 1; get gold", "0")
	g.equal("the account's days", ann.Saved().Int("$account/days"), 2)
	alt.Leave()
	g.equal("the account at a later login", g.Join("alt").Account, ann.Account)
}

func TestATestNotifiesSpawnsAndStubs(t *testing.T) {
	g := start(t, enginetest.Options{}, basic+"onreply")
	g.ok(g.Notify("home", 400, "spawn rock 3 3"))
	g.equal("the things that the message spawned", len(g.Entities("home", "thing")), 1)
	if g.Notify("home", 400, "veto no") == nil {
		t.Error("a refusal was not returned")
	}

	wolf, _ := g.Entity("home", g.Spawn("home", enginetest.NPC{Type: "wolf", Name: "Fang", X: 5.5, Y: 4.5}))
	if wolf.Kind != "npc" || wolf.Type != "wolf" || wolf.Name != "Fang" || wolf.X != 5.5 || wolf.Y != 4.5 {
		t.Errorf("got %+v", wolf)
	}

	g.Stub("echo", func(_ uint64, payload []byte) ([]byte, error) { return append(payload, '!'), nil })
	g.asks(g.Join("ann"), "request hi 5000", "reply n hi! <nil>")
}
