package main

import (
	"strings"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
)

const (
	town   = "[[scene]]\nname = 'town'\nmaps = ['a.tmx']\nview_radius = 5\n"
	others = "[[scene]]\nname = 'forest'\nmaps = ['b.tmx']\n[[scene]]\nname = 'world'\n"
)

func start(t *testing.T, scenes string) *enginetest.Game {
	field := enginetest.Map(enginetest.Field(40, 3), enginetest.Zone{Kind: "start", Width: 1, Height: 1})
	return enginetest.New(t, enginetest.Options{
		Modules: []string{".", "../directory", "../internal/testdata/relay"}, Settings: scenes,
		Files: map[string]string{"maps/a.tmx": field, "maps/b.tmx": field},
	})
}

func TestEachChannelReachesItsAudienceAndNobodyElse(t *testing.T) {
	g := start(t, town+others)
	ann, near, far, away := g.Join("ann"), g.Join("near"), g.Join("far"), g.Join("Away")
	far.Walk(39.5, 1.5)
	away.Do(5001, "forest")
	g.FailStore() // chat saves nothing
	for channel, want := range map[string]string{"": "ann near", "near": "ann near", "scene": "ann near far", "whisper": "ann Away", "world": "ann near far Away"} {
		ann.Send(game.Say, game.Speech{Channel: channel, To: "aWAY", Text: " <b>hi</b> "})
		g.Step(6)
		var heard []string
		for _, p := range []*enginetest.Player{ann, near, far, away} {
			got := p.Take()
			for range got.Texts(game.Heard) {
				heard = append(heard, p.Name)
			}
			var line game.Line
			if got.JSON(game.Heard, &line) && (line.From != "ann" || line.Player != ann.ID || line.Text != "<b>hi</b>" || (line.To == "Away") != (channel == "whisper")) {
				t.Errorf("on %q, %s heard %+v", channel, p.Name, line)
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
	for to, want := range map[string]string{"bob": "offline", "zed": "nobody has that name"} {
		got := ann.Do(game.Say, game.Speech{Channel: "whisper", To: to, Text: "hi"})
		if !strings.Contains(got.Text(game.Unheard), want) || got.Text(game.Heard) != "" {
			t.Errorf("to %s: %v", to, got)
		}
	}
}

func TestBadLinesAreRefused(t *testing.T) {
	g := start(t, town+others)
	ann := g.Join("ann")
	ann.Do(game.Say, game.Speech{Channel: "world", Text: strings.Repeat("é", game.MaxLine)})
	if got := ann.Ask(game.Say, game.Speech{Channel: "world", Text: "again"}); !strings.Contains(got.Refused(), "once in") {
		t.Errorf("a second line to the world: %v", got)
	}
	g.Skip(game.WorldPauseMS * time.Millisecond)
	ann.Do(game.Say, game.Speech{Channel: "world", Text: "again"})
	for _, c := range []struct {
		payload any
		want    string
	}{
		{game.Speech{Text: " "}, "from 1 to 300"},
		{game.Speech{Text: strings.Repeat("a", game.MaxLine+1)}, "from 1 to 300"},
		{game.Speech{Text: "a\x1b[2Jb"}, "control"},
		{game.Speech{Channel: "guild", Text: "a"}, "channel"},
		{game.Speech{Channel: "whisper", Text: "a"}, "name"},
		{"{", "bad payload"},
	} {
		if got := ann.Ask(game.Say, c.payload); !strings.Contains(got.Refused(), c.want) {
			t.Errorf("%q: %v", c.payload, got)
		}
	}
	if got := ann.Ask(game.RouteWhisper, game.Line{From: "the king", To: "ann", Text: "a"}); got.Refused() == "" {
		t.Errorf("a client forged a whisper: %v", got)
	}
}

func TestWithoutAWorldSceneOnlyWhispersAreRefused(t *testing.T) {
	g := start(t, town)
	ann, bob := g.Join("ann"), g.Join("bob")
	if got := ann.Ask(game.Say, game.Speech{Channel: "whisper", To: "bob", Text: "hi"}); !strings.Contains(got.Refused(), `no scene "world"`) {
		t.Errorf("the whisper: %v", got)
	}
	if ann.Do(game.Say, game.Speech{Channel: "world", Text: "hi"}); len(bob.Take().Texts(game.Heard)) != 1 {
		t.Error("bob did not hear the world channel once")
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
	for _, channel := range []string{"near", "scene"} {
		var line game.Line
		namesake.Do(game.Say, game.Speech{Channel: channel, Text: "hi"})
		if !ann.Take().JSON(game.Heard, &line) || line.From != "ann" || line.Player != namesake.ID || line.Realm == "" {
			t.Errorf("on %s ann heard %+v", channel, line)
		}
	}
	for _, channel := range []string{"whisper", "world"} {
		if got := ann.Ask(game.Say, game.Speech{Channel: channel, To: "cy", Text: "hi"}); !strings.Contains(got.Refused(), "mirror") {
			t.Errorf("on %s: %v", channel, got)
		}
	}
	if got := home.Take().Texts(game.Heard); len(got) > 0 {
		t.Errorf("at home cy heard %q", got)
	}
}
