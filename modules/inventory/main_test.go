package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
)

const relay = "../internal/testdata/relay"

func start(t *testing.T, settings string, modules ...string) *enginetest.Game {
	return enginetest.New(t, enginetest.Options{
		Modules:  modules,
		Settings: `scene = [{name = "town", maps = ["a.tmx"]}]` + "\ntemplate = [{name = 'arena', maps = ['a.tmx']}]" + "\n[module.inventory.settings]\n" + settings,
		Files:    map[string]string{"maps/a.tmx": enginetest.Map(enginetest.Field(3, 3))},
	})
}

func call(p *enginetest.Player, id uint16, goods string) enginetest.Received {
	return p.Ask(5000, fmt.Sprintf("call %d %s", id, goods))
}

func TestTheStartingGoodsComeOnceAndOnlyTheirOwnerSeesThem(t *testing.T) {
	g := start(t, "", relay)
	ann := g.Join("ann")
	if err := g.Load("."); err != nil {
		t.Fatal(err)
	}
	bob := g.Join("bob")
	for _, p := range []*enginetest.Player{ann, bob} {
		if self, _ := p.Seen(p.Name); self.Attributes.Int("gold") != 100 || self.Attributes.Int("bag/potion") != 2 || self.Attributes.Int("bag_slots") != 20 {
			t.Errorf("%s was told %v", p.Name, self.Attributes)
		}
	}
	if seen, _ := bob.Seen("ann"); len(seen.Attributes) > 0 {
		t.Errorf("bob sees ann's %v", seen.Attributes)
	}
	ann.Do(game.Discard, `{"gold": 100, "items": {"potion": 2}}`)
	g.Restart(time.Hour)
	if has := g.Join("ann").Entity().Attributes; has.Int("gold") != 0 || has["bag/potion"] != nil {
		t.Errorf("after discarding all and coming back: %v", has)
	}
}

func TestGiveAndTakeHappenWholeOrNotAtAll(t *testing.T) {
	ann := start(t, "slots = 2", ".", relay).Join("ann")
	if got := call(ann, game.Give, `{"gold": 5, "items": {"pelt": 3, "potion": 1}}`); len(got.Texts(game.BagChanged)) != 1 {
		t.Fatalf("the change was announced as %v", got)
	}
	before := fmt.Sprint(ann.Entity().Attributes)
	for _, c := range []struct {
		id          uint16
		goods, want string
	}{
		{game.Give, `{"gold": 1, "items": {"pelt": 1, "tusk": 1}}`, "ann's bag is full"},
		{game.Give, `{"gold": -1}`, "from 0"},
		{game.Take, `{"items": {"pelt": -1}}`, "from 0"},
		{game.Give, `{"gold": 9223372036854775807}`, "from 0"},
		{game.Give, `{"gold": 9007199254740991}`, "cannot carry"},
		{game.Give, `{"items": {"pelt": 9007199254740989}}`, "cannot carry"},
		{game.Give, `{"items": {"": 1}}`, "name"},
		{game.Take, `{"gold": 106}`, "has 105 gold, and needs 106"},
		{game.Take, `{"gold": 1, "items": {"pelt": 1, "potion": 4}}`, "has 3 potion, and needs 4"},
	} {
		got := call(ann, c.id, c.goods)
		if now := fmt.Sprint(ann.Entity().Attributes); !strings.Contains(got.Refused(), c.want) || len(got) != 1 || now != before {
			t.Errorf("%d %s: %v, leaving %s", c.id, c.goods, got, now)
		}
	}
	if ann.Ask(game.Give, `{"gold": 1}`).Refused() == "" {
		t.Error("a client gave itself gold")
	}
	call(ann, game.Take, `{"items": {"pelt": 3}}`)
	if got := call(ann, game.Give, `{"items": {"tusk": 1}}`); ann.Int("bag/tusk") != 1 {
		t.Errorf("an emptied slot is not free: %v", got)
	}
}

func TestAPostedGiveWaitsForItsPlayerAndForRoom(t *testing.T) {
	g := start(t, "slots = 1", ".", relay)
	ann, bob := g.Join("ann"), g.Join("bob")
	bob.Leave()
	ann.Do(5000, fmt.Sprintf(`%d %d {"gold": 7}`, bob.ID, game.Give))
	ann.Do(5000, fmt.Sprintf(`%d %d {"gold": 500}`, bob.ID, game.Take))
	ann.Do(5000, fmt.Sprintf(`%d %d {"items": {"tusk": 1}}`, ann.ID, game.Give))
	ann.Set("gold", 1000)
	if gold := g.Join("bob").Int("gold"); gold != 107 || ann.Int("gold") != 1000 || ann.Int("bag/tusk") != 0 {
		t.Errorf("bob has %d gold, and ann %v", gold, ann.Entity().Attributes)
	}
	ann.Do(game.Discard, `{"items": {"potion": 2}}`)
	g.Until("the tusk has come", func() bool { return ann.Int("bag/tusk") == 1 })
}

func TestAPostedGiveIsNeverDroppedNorGivenToWhoeverSetItOff(t *testing.T) {
	g := start(t, "slots = 1", ".", relay, "testdata/patron")
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Do(game.Discard, `{"items": {"potion": 2}}`)
	ann.Do(5000, fmt.Sprintf(`%d %d {"items": {"tusk": 1}}`, bob.ID, game.Give))
	ann.Do(5100, fmt.Sprintf(`%d {"gold": 1, "items": {"tusk": 2}}`, bob.ID))
	g.Step(20)
	if err := g.Unload("inventory"); err != nil {
		t.Fatal(err)
	}
	ann.Do(5100, fmt.Sprintf(`%d {"items": {"tusk": 4}}`, bob.ID))
	g.Step(20)
	if err := g.Load("."); err != nil {
		t.Fatal(err)
	}
	g.Step(20)
	g.Crash()
	ann, bob = g.Join("ann"), g.Join("bob")
	if ann.Int("bag/tusk") != 0 || bob.Int("bag/tusk") != 0 || bob.Int("gold") != 100 {
		t.Fatalf("while his bag is full, ann has %v, and bob %v", ann.Entity().Attributes, bob.Entity().Attributes)
	}
	bob.Do(game.Discard, `{"items": {"potion": 2}}`)
	g.Advance(time.Minute)
	if ann.Int("bag/tusk") != 0 || bob.Int("bag/tusk") != 7 || bob.Int("gold") != 101 {
		t.Errorf("once there is room, ann has %v, and bob %v", ann.Entity().Attributes, bob.Entity().Attributes)
	}
}

func TestBadSettingsRefuseTheLoad(t *testing.T) {
	for settings, want := range map[string]string{"slots = 0": "at least 1", "start_gold = -1": "start_gold", "slot = 3": "slot"} {
		if err := start(t, settings).Load("."); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", settings, err)
		}
	}
}

func TestOnAMirrorOnlyTheBorrowedGoodsChange(t *testing.T) {
	g := start(t, "", ".", relay)
	ann, m := g.Join("ann"), g.Matchmaker()
	m.File("arena", nil, 1)
	g.Skip(time.Second)
	m.Open(m.Round()[0], []string{"bag/potion"}, ann)
	call(ann, game.Take, `{"items": {"potion": 1}}`)
	call(ann, game.Give, `{"gold": 3}`)
	if self, _ := ann.Seen("ann"); self.Attributes.Int("bag/potion") != 1 || self.Attributes.Int("gold") != 3 {
		t.Errorf("on the mirror she has %v", self.Attributes)
	}
	if gold := g.Join("ann").Int("gold"); gold != 100 {
		t.Errorf("at home she has %d gold", gold)
	}
}
