package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

func start(t *testing.T) *enginetest.Game {
	return enginetest.New(t, enginetest.Options{
		Modules:  []string{".", "../directory"},
		Settings: "[[scene]]\nname = 'field'\nmaps = ['field.tmx']\n[[scene]]\nname = 'world'",
		Files:    map[string]string{"maps/field.tmx": enginetest.Map(enginetest.Field(9, 9))},
	})
}

func listed(p, friend *enginetest.Player) game.Person {
	me, _ := p.Seen(p.Name)
	person, _ := typed.Decode[game.Person]([]byte(me.Attributes.Text(game.Friends + "/" + text(friend.ID))))
	return person
}

func TestTheListFollowsWhoIsOnlineAndOutlastsACrash(t *testing.T) {
	g := start(t)
	ann, bob := g.Join("ann"), g.Join("bob")
	ann.Do(game.FriendAdd, game.Person{Name: "BOB"})
	if got := listed(ann, bob); got.Name != "bob" || !got.Online || listed(bob, ann).Name != "" {
		t.Fatalf("ann has %+v", got)
	}
	g.Crash()
	ann = g.Join("ann")
	if got := listed(ann, bob); got.Name != "bob" || got.Online {
		t.Fatalf("after the crash ann has %+v", got)
	}
	if bob = g.Join("bob"); !listed(ann, bob).Online {
		t.Error("ann was not told that bob is back")
	}
	ann.Do(game.FriendRemove, game.Person{Player: bob.ID})
	bob.Leave()
	g.Step(5)
	if listed(ann, bob).Name != "" || ann.Ask(game.FriendRemove, game.Person{Player: bob.ID}).Refused() == "" {
		t.Error("bob is still listed")
	}
}

func TestAFriendIsSomeoneElseWhoExistsAndFits(t *testing.T) {
	g := start(t)
	ann := g.Join("ann")
	for i := range game.MaxFriends {
		ann.Do(game.FriendAdd, game.Person{Name: g.Join(fmt.Sprint("pal", i)).Name})
	}
	g.Join("late")
	for name, want := range map[string]string{"nemo": "nobody", "ann": "that is you", "pal7": "already", "late": "full"} {
		if got := ann.Ask(game.FriendAdd, game.Person{Name: name}).Text(game.FriendFailed); !strings.Contains(got, want) {
			t.Errorf("adding %s got %q", name, got)
		}
	}
}
