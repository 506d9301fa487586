package main

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

// beforeUpgrade runs a game whose mail module saves JSON, and returns the step to today's.
func beforeUpgrade(t *testing.T) (g *enginetest.Game, upgrade func()) {
	g = enginetest.New(t, enginetest.Options{
		Modules:  []string{"testdata/json", "../inventory"},
		Settings: `scene = [{name = "town", maps = ["a.tmx"]}, {name = "world"}]`,
		Files:    map[string]string{"maps/a.tmx": enginetest.Map(enginetest.Field(3, 3))},
	})
	return g, func() {
		if err := g.Load("."); err != nil {
			t.Fatal(err)
		}
		g.Restart(time.Hour)
	}
}

func TestAMailboxOfJSONOpensWholeHoweverLargeItIs(t *testing.T) {
	const letters = 300
	g, upgrade := beforeUpgrade(t)
	ann, text := g.Join("ann"), strings.Repeat("é", 990)
	for id := 1; id <= letters; id++ {
		ann.Send(5100, fmt.Sprintf(`%d {"id":%[1]d,"to":"ann","to_player":7,"from":"bob","from_player":8,"sent_ms":1767225600000,`+
			`"text":"\u003c%s","goods":{"gold":3,"items":{"tusk":2}},"returned":"why"}`, id, text))
		g.Step(1)
	}
	ann.Do(5100, `999 {"text": "cut sh`)
	ann.Leave()
	upgrade()
	ann = g.Join("ann")
	g.Advance(time.Second)
	box := messages.PlayerOf(ann).Mail()
	for id := uint64(1); id <= letters; id++ {
		want := &messages.Letter{
			ID: id, To: "ann", ToPlayer: 7, From: "bob", FromPlayer: 8, SentMs: 1767225600000, Text: "<" + text,
			Goods: &messages.Goods{Gold: 3, Items: map[string]int64{"tusk": 2}}, Returned: "why",
		}
		if !reflect.DeepEqual(box[id], want) {
			t.Fatalf("letter %d is %.200v", id, box[id])
		}
	}
	if box[999].ID != 999 || box[999].Text != `{"text": "cut sh` {
		t.Errorf("the broken letter is %+v", box[999])
	}
	enginetest.Do(ann, &messages.MailCollect{ID: letters})
	if ann.Int("gold") != 103 || ann.Int("bag/tusk") != 2 {
		t.Errorf("ann has %d gold and %d tusks", ann.Int("gold"), ann.Int("bag/tusk"))
	}
}

func TestLettersThatWerePostedAsJSONArriveOrComeBack(t *testing.T) {
	g, upgrade := beforeUpgrade(t)
	ann, bob := g.Join("ann"), g.Join("bob")
	bob.Leave()
	post := func(id uint16, player uint64, letter int, to string) {
		ann.Do(5101, fmt.Sprintf(`%d %d {"id":%d,"to":%q,"from":"ann","from_player":%d,"goods":{"gold":%[3]d}}`, id, player, letter, to, ann.ID))
	}
	post(jsonDeliver, bob.ID, 1000, "bob")
	post(jsonGive, bob.ID, 2000, "bob")
	post(jsonDeliver, 999_999, 4000, "")
	post(jsonRoute, 0, 8000, "zed")
	ann.Leave()
	upgrade()
	ann, bob = g.Join("ann"), g.Join("bob")
	g.Advance(time.Minute)
	for p, want := range map[*enginetest.Player]int64{ann: 12_100, bob: 3100} {
		for _, l := range mailbox(p) {
			enginetest.Do(p, &messages.MailCollect{ID: l.ID})
		}
		if got := p.Int("gold"); got != want {
			t.Errorf("%s has %d gold, want %d", p.Name, got, want)
		}
	}
}
