package main

import (
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/relay"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

const relayModule = "../internal/testdata/relay"

func start(t *testing.T, modules ...string) *enginetest.Game {
	field := enginetest.Map(enginetest.Field(3, 3))
	return enginetest.New(t, enginetest.Options{
		Modules:  modules,
		Settings: `scene = [{name = "town", maps = ["a.tmx"]}, {name = "forest", maps = ["b.tmx"]}, {name = "world"}]`,
		Files:    map[string]string{"maps/a.tmx": field, "maps/b.tmx": field},
	})
}

func who(t *testing.T, asker *enginetest.Player, name string, want messages.Person) {
	t.Helper()
	if got := enginetest.Answer(asker, &messages.Who{Name: name}).GetPerson(); *got != want {
		t.Errorf("%s is %+v, want %+v", name, got, want)
	}
}

func TestANameIsFoundInAnyCaseOnlineOrNot(t *testing.T) {
	g := start(t, ".", relayModule)
	ann, emile := g.Join("ann"), g.Join("Émile")
	emile.Do(5001, "forest")
	emile.Leave()
	g.Step(6)
	if news := enginetest.All[messages.PresenceChanged](ann.Take()); len(news) != 3 {
		t.Errorf("two logins and a logout were announced as %v", news)
	}
	who(t, ann, "éMILE", messages.Person{Player: emile.ID, Name: "Émile"})
	who(t, ann, "ANN", messages.Person{Player: ann.ID, Name: "ann", Online: true})
	for name, want := range map[string]messages.Refusal{"zed": messages.RefusalUnknownName, strings.Repeat("z", 999): messages.RefusalBadName} {
		if got := enginetest.Ask(ann, &messages.Who{Name: name}); !got.RefusedAs(want) {
			t.Errorf("%.9s: %v", name, got)
		}
	}
}

func TestNobodyIsLeftOnlineByACrash(t *testing.T) {
	g := start(t, ".")
	bob := g.Join("bob")
	g.Crash()
	who(t, g.Join("ann"), "bob", messages.Person{Player: bob.ID, Name: "bob"})
}

func TestThoseOnlineAreEnteredWhenTheDirectoryIsLoaded(t *testing.T) {
	g := start(t, relayModule)
	ann := g.Join("ann")
	if err := g.Load("."); err != nil {
		t.Fatal(err)
	}
	g.Step(6)
	who(t, ann, "ann", messages.Person{Player: ann.ID, Name: "ann", Online: true})
}

func TestAGuestNeverDisplacesARealPlayer(t *testing.T) {
	g := start(t, ".", relayModule)
	ann := g.Join("ann")
	guest := func(id uint64, name string, online bool) {
		person := &messages.Person{Player: id, Name: name, Guest: true, Online: online}
		ann.Do(relay.ID, relay.Order("world", &messages.ReportPresence{Person: person}))
	}
	guest(900, "ANN", true)
	who(t, ann, "ann", messages.Person{Player: ann.ID, Name: "ann", Online: true})

	guest(901, "bob", true)
	who(t, ann, "bob", messages.Person{Player: 901, Name: "bob", Guest: true, Online: true})
	bob := g.Join("Bob")
	guest(901, "bob", false)
	who(t, ann, "bob", messages.Person{Player: bob.ID, Name: "Bob", Online: true})
}
