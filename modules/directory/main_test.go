package main

import (
	"fmt"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
)

const relay = "../internal/testdata/relay"

func start(t *testing.T, modules ...string) *enginetest.Game {
	field := enginetest.Map(enginetest.Field(3, 3))
	return enginetest.New(t, enginetest.Options{
		Modules:  modules,
		Settings: `scene = [{name = "town", maps = ["a.tmx"]}, {name = "forest", maps = ["b.tmx"]}, {name = "world"}]`,
		Files:    map[string]string{"maps/a.tmx": field, "maps/b.tmx": field},
	})
}

func who(t *testing.T, asker *enginetest.Player, name string, want game.Person) {
	t.Helper()
	var got game.Person
	if !asker.Do(game.Who, game.Person{Name: name}).JSON(game.WhoIs, &got) || got != want {
		t.Errorf("%s is %+v, want %+v", name, got, want)
	}
}

func TestANameIsFoundInAnyCaseOnlineOrNot(t *testing.T) {
	g := start(t, ".", relay)
	ann, emile := g.Join("ann"), g.Join("Émile")
	emile.Do(5001, "forest")
	emile.Leave()
	g.Step(6)
	if news := ann.Take().Texts(game.PresenceChanged); len(news) != 3 {
		t.Errorf("two logins and a logout were announced as %q", news)
	}
	who(t, ann, "éMILE", game.Person{Player: emile.ID, Name: "Émile"})
	who(t, ann, "ANN", game.Person{Player: ann.ID, Name: "ann", Online: true})
	who(t, ann, "zed", game.Person{Name: "zed"})
}

func TestNobodyIsLeftOnlineByACrash(t *testing.T) {
	g := start(t, ".")
	bob := g.Join("bob")
	g.Crash()
	who(t, g.Join("ann"), "bob", game.Person{Player: bob.ID, Name: "bob"})
}

func TestThoseOnlineAreEnteredWhenTheDirectoryIsLoaded(t *testing.T) {
	g := start(t, relay)
	ann := g.Join("ann")
	if err := g.Load("."); err != nil {
		t.Fatal(err)
	}
	g.Step(6)
	who(t, ann, "ann", game.Person{Player: ann.ID, Name: "ann", Online: true})
}

func TestAGuestNeverDisplacesARealPlayer(t *testing.T) {
	g := start(t, ".", relay)
	ann := g.Join("ann")
	guest := func(id int, name string, online bool) {
		ann.Do(5000, fmt.Sprintf(`world %d {"player": %d, "name": %q, "guest": true, "online": %v}`, game.ReportPresence, id, name, online))
	}
	guest(900, "ANN", true)
	who(t, ann, "ann", game.Person{Player: ann.ID, Name: "ann", Online: true})

	guest(901, "bob", true)
	who(t, ann, "bob", game.Person{Player: 901, Name: "bob", Guest: true, Online: true})
	bob := g.Join("Bob")
	guest(901, "bob", false)
	who(t, ann, "bob", game.Person{Player: bob.ID, Name: "Bob", Online: true})
}
