package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/relay"
	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

const relayModule = "../internal/testdata/relay"

func start(t *testing.T, settings string, modules ...string) *enginetest.Game {
	return enginetest.New(t, enginetest.Options{
		Modules:  modules,
		Settings: `scene = [{name = "town", maps = ["a.tmx"]}]` + "\ntemplate = [{name = 'arena', maps = ['a.tmx']}]" + "\n[module.inventory.settings]\n" + settings,
		Files:    map[string]string{"maps/a.tmx": enginetest.Map(enginetest.Field(3, 3))},
	})
}

func call(p *enginetest.Player, v sdk.Payload) enginetest.Received {
	return p.Ask(relay.ID, relay.Order("call", v))
}

func TestTheStartingGoodsComeOnceAndOnlyTheirOwnerSeesThem(t *testing.T) {
	g := start(t, "", relayModule)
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
	enginetest.Do(ann, &messages.Discard{Gold: 100, Items: map[string]int64{"potion": 2}})
	g.Restart(time.Hour)
	if has := g.Join("ann").Entity().Attributes; has.Int("gold") != 0 || has["bag/potion"] != nil {
		t.Errorf("after discarding all and coming back: %v", has)
	}
}

func TestGiveAndTakeHappenWholeOrNotAtAll(t *testing.T) {
	ann := start(t, "slots = 2", ".", relayModule).Join("ann")
	if got := call(ann, &messages.Give{Gold: 5, Items: map[string]int64{"pelt": 3, "potion": 1}}); len(enginetest.All[messages.BagChanged](got)) != 1 {
		t.Fatalf("the change was announced as %v", got)
	}
	before := fmt.Sprint(ann.Entity().Attributes)
	for _, c := range []struct {
		goods sdk.Payload
		want  string
	}{
		{&messages.Give{Gold: 1, Items: map[string]int64{"pelt": 1, "tusk": 1}}, "ann's bag is full"},
		{&messages.Give{Gold: -1}, "from 0"},
		{&messages.Take{Items: map[string]int64{"pelt": -1}}, "from 0"},
		{&messages.Give{Gold: 9223372036854775807}, "from 0"},
		{&messages.Give{Gold: 9007199254740991}, "cannot carry"},
		{&messages.Give{Items: map[string]int64{"pelt": 9007199254740989}}, "cannot carry"},
		{&messages.Give{Items: map[string]int64{"": 1}}, "name"},
		{&messages.Take{Gold: 106}, "has 105 gold, and needs 106"},
		{&messages.Take{Gold: 1, Items: map[string]int64{"pelt": 1, "potion": 4}}, "has 3 potion, and needs 4"},
	} {
		got := call(ann, c.goods)
		if now := fmt.Sprint(ann.Entity().Attributes); !strings.Contains(got.Refused(), c.want) || len(got) != 1 || now != before {
			t.Errorf("%#v: %v, leaving %s", c.goods, got, now)
		}
	}
	if enginetest.Ask(ann, &messages.Give{Gold: 1}).Refused() == "" {
		t.Error("a client gave itself gold")
	}
	call(ann, &messages.Take{Items: map[string]int64{"pelt": 3}})
	if got := call(ann, &messages.Give{Items: map[string]int64{"tusk": 1}}); ann.Int("bag/tusk") != 1 {
		t.Errorf("an emptied slot is not free: %v", got)
	}
}

func TestAPostedGiveWaitsForItsPlayerAndForRoom(t *testing.T) {
	g := start(t, "slots = 1", ".", relayModule)
	ann, bob := g.Join("ann"), g.Join("bob")
	bob.Leave()
	ann.Do(relay.ID, relay.Order(bob.ID, &messages.Give{Gold: 7}))
	ann.Do(relay.ID, relay.Order(bob.ID, &messages.Take{Gold: 500}))
	ann.Do(relay.ID, relay.Order(ann.ID, &messages.Give{Items: map[string]int64{"tusk": 1}}))
	ann.Set("gold", 1000)
	if gold := g.Join("bob").Int("gold"); gold != 107 || ann.Int("gold") != 1000 || ann.Int("bag/tusk") != 0 {
		t.Errorf("bob has %d gold, and ann %v", gold, ann.Entity().Attributes)
	}
	enginetest.Do(ann, &messages.Discard{Items: map[string]int64{"potion": 2}})
	g.Until("the tusk has come", func() bool { return ann.Int("bag/tusk") == 1 })
}

func TestAPostedGiveIsNeverDroppedNorGivenToWhoeverSetItOff(t *testing.T) {
	g := start(t, "slots = 1", ".", relayModule, "testdata/patron")
	ann, bob := g.Join("ann"), g.Join("bob")
	enginetest.Do(ann, &messages.Discard{Items: map[string]int64{"potion": 2}})
	ann.Do(relay.ID, relay.Order(bob.ID, &messages.Give{Items: map[string]int64{"tusk": 1}}))
	ann.Do(5100, fmt.Sprintf("%d %s", bob.ID, sdk.Marshal(&messages.Give{Gold: 1, Items: map[string]int64{"tusk": 2}})))
	g.Step(20)
	if err := g.Unload("inventory"); err != nil {
		t.Fatal(err)
	}
	ann.Do(5100, fmt.Sprintf("%d %s", bob.ID, sdk.Marshal(&messages.Give{Items: map[string]int64{"tusk": 4}})))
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
	enginetest.Do(bob, &messages.Discard{Items: map[string]int64{"potion": 2}})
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
	g := start(t, "", ".", relayModule)
	ann, m := g.Join("ann"), g.Matchmaker()
	m.File("arena", nil, 1)
	g.Skip(time.Second)
	m.Open(m.Round()[0], []string{"bag/potion"}, ann)
	call(ann, &messages.Take{Items: map[string]int64{"potion": 1}})
	call(ann, &messages.Give{Gold: 3})
	if self, _ := ann.Seen("ann"); self.Attributes.Int("bag/potion") != 1 || self.Attributes.Int("gold") != 3 {
		t.Errorf("on the mirror she has %v", self.Attributes)
	}
	if gold := g.Join("ann").Int("gold"); gold != 100 {
		t.Errorf("at home she has %d gold", gold)
	}
}

func TestGoodsThatWerePostedAsJSONArrive(t *testing.T) {
	g := start(t, "", ".", relayModule)
	ann, bob := g.Join("ann"), g.Join("bob")
	bob.Leave()
	ann.Do(relay.ID, fmt.Sprintf(`%d %d {"gold":7,"items":{"tusk":2}}`, bob.ID, jsonGive))
	ann.Do(relay.ID, fmt.Sprintf(`%d %d {"items":{"potion":1}}`, bob.ID, jsonTake))
	g.Restart(time.Hour)
	if has := messages.PlayerOf(g.Join("bob")); has.Gold() != 107 || has.Bag()["tusk"] != 2 || has.Bag()["potion"] != 1 {
		t.Errorf("bob has %d gold and %v", has.Gold(), has.Bag())
	}
}
