package main

import (
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/internal/relay"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

const (
	town   = "[[scene]]\nname = 'town'\nmaps = ['a.tmx']\nview_radius = 5\n"
	others = "[[scene]]\nname = 'forest'\nmaps = ['b.tmx']\n[[scene]]\nname = 'world'\n"
)

func start(t *testing.T, scenes string) *enginetest.Game {
	field := enginetest.Map(enginetest.Field(40, 3), enginetest.Zone{Kind: "start", Width: 1, Height: 1})
	return enginetest.New(t, enginetest.Options{
		Modules: []string{".", "../internal/testdata/relay"}, Settings: scenes,
		Files: map[string]string{"maps/a.tmx": field, "maps/b.tmx": field},
	})
}

func TestEachChannelReachesItsAudienceAndNobodyElse(t *testing.T) {
	g := start(t, town+others)
	ann, near, far, away := g.Join("ann"), g.Join("near"), g.Join("far"), g.Join("Away")
	far.Walk(39.5, 1.5)
	away.Do(5001, "forest")
	g.FailStore() // chat saves nothing
	for channel, want := range map[messages.Channel]string{
		messages.ChannelNear: "ann near", messages.ChannelScene: "ann near far", messages.ChannelWhisper: "ann Away", messages.ChannelWorld: "ann near far Away",
	} {
		enginetest.Send(ann, &messages.Say{Channel: channel, To: "aWAY", Text: " <b>hi</b> "})
		g.Step(6)
		var heard []string
		for _, p := range []*enginetest.Player{ann, near, far, away} {
			for _, line := range enginetest.All[messages.Heard](p.Take()) {
				heard = append(heard, p.Name)
				if line.From != "ann" || line.Player != ann.ID || line.Text != "<b>hi</b>" || (line.To == "Away") != (channel == messages.ChannelWhisper) {
					t.Errorf("on %q, %s heard %+v", channel, p.Name, line)
				}
			}
		}
		if got := strings.Join(heard, " "); got != want {
			t.Errorf("%q reached %q, want %q", channel, got, want)
		}
	}
}

func TestAWhisperThatReachesNobodySaysWhy(t *testing.T) {
	g := start(t, town+others)
	ann := g.Join("ann")
	g.Join("bob").Leave()
	for to, want := range map[string]messages.Refusal{"bob": messages.RefusalOffline, "zed": messages.RefusalUnknownName} {
		got := enginetest.Ask(ann, &messages.Say{Channel: messages.ChannelWhisper, To: to, Text: "hi"})
		if !got.RefusedAs(want) || enginetest.Last[messages.Heard](got) != nil {
			t.Errorf("to %s: %v", to, got)
		}
	}
}

func TestBadLinesAreRefused(t *testing.T) {
	g := start(t, town+others)
	ann := g.Join("ann")
	enginetest.Do(ann, &messages.Say{Channel: messages.ChannelWorld, Text: strings.Repeat("é", game.MaxLine)})
	if got := enginetest.Ask(ann, &messages.Say{Channel: messages.ChannelWorld, Text: "again"}); !strings.Contains(got.Refused(), "once in") {
		t.Errorf("a second line to the world: %v", got)
	}
	g.Skip(game.WorldPause)
	enginetest.Do(ann, &messages.Say{Channel: messages.ChannelWorld, Text: "again"})
	for say, want := range map[messages.Say]messages.Refusal{
		{Text: " "}: messages.RefusalBadText,
		{Text: strings.Repeat("a", game.MaxLine+1)}:   messages.RefusalBadText,
		{Text: "a\x1b[2Jb"}:                           messages.RefusalBadText,
		{Channel: 77, Text: "a"}:                      messages.RefusalBadChannel,
		{Channel: messages.ChannelParty, Text: "a"}:   messages.RefusalBadChannel,
		{Channel: messages.ChannelWhisper, Text: "a"}: messages.RefusalBadName,
	} {
		if got := enginetest.Ask(ann, &say); !got.RefusedAs(want) {
			t.Errorf("%+v: %v", say, got)
		}
	}
	if got := ann.Ask((&messages.Say{}).MessageID(), `{"text": "hi"}`); !strings.Contains(got.Refused(), "does not decode") {
		t.Errorf("a line in JSON: %v", got)
	}
}

func TestChatNeedsNoWorldScene(t *testing.T) {
	g := start(t, town)
	ann, bob := g.Join("ann"), g.Join("bob")
	enginetest.Do(ann, &messages.Say{Channel: messages.ChannelWhisper, To: "bob", Text: "hi"})
	if enginetest.Do(ann, &messages.Say{Channel: messages.ChannelWorld, Text: "hi"}); len(enginetest.All[messages.Heard](bob.Take())) != 2 {
		t.Error("bob did not hear the whisper and the world channel once each")
	}
	if bob.Leave(); strings.Contains(g.Log(), "level=WARN") || strings.Contains(g.Log(), "level=ERROR") {
		t.Error("the log has complaints")
	}
}

func TestOnAMirrorOnlyNearAndSceneWorkAndNamesakesAreToldApart(t *testing.T) {
	g := start(t, town+others+"[[template]]\nname = 'arena'\nmaps = ['a.tmx']")
	ann, namesake, home, m := g.Join("ann"), g.Join("bob"), g.Join("cy"), g.Matchmaker()
	namesake.Name = "ann"
	m.File("arena", nil, 1)
	g.Skip(time.Second)
	m.Open(m.Round()[0], nil, ann, namesake)
	for _, channel := range []messages.Channel{messages.ChannelNear, messages.ChannelScene} {
		enginetest.Do(namesake, &messages.Say{Channel: channel, Text: "hi"})
		if line := enginetest.Last[messages.Heard](ann.Take()); line == nil || line.From != "ann" || line.Player != namesake.ID || line.Realm == "" {
			t.Errorf("on %s ann heard %+v", channel, line)
		}
	}
	for _, channel := range []messages.Channel{messages.ChannelWhisper, messages.ChannelWorld} {
		if got := enginetest.Ask(ann, &messages.Say{Channel: channel, To: "cy", Text: "hi"}); !strings.Contains(got.Refused(), "mirror") {
			t.Errorf("on %s: %v", channel, got)
		}
	}
	if got := enginetest.All[messages.Heard](home.Take()); len(got) > 0 {
		t.Errorf("at home cy heard %v", got)
	}
}

func TestANameIsFoundInAnyCaseOnlineOrNot(t *testing.T) {
	g := start(t, town)
	ann, emile := g.Join("ann"), g.Join("Émile")
	emile.Leave()
	for name, want := range map[string]messages.Person{
		"éMILE": {Player: emile.ID, Name: "Émile"}, "ANN": {Player: ann.ID, Name: "ann", Online: true},
	} {
		if got := enginetest.Answer(ann, &messages.Who{Name: name}).GetPerson(); *got != want {
			t.Errorf("%s is %+v, want %+v", name, got, want)
		}
	}
}

func TestTheKeysOfTheDirectoryAreDeleted(t *testing.T) {
	g := start(t, town+others)
	ann := g.Join("ann")
	for _, key := range []string{"names/round", "names/id/ann", "names/name/1", "namesake"} {
		ann.Do(relay.Keep, key)
	}
	g.Restart(time.Second)
	g.Step(5)
	if store := g.Store(game.World); len(store) != 1 || store.Int("namesake") != 1 {
		t.Errorf("the store holds %v", store)
	}
}
