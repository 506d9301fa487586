package main

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/hotbay-engine/hotbay/engine/enginetest"
	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

func start(t *testing.T) *enginetest.Game {
	return enginetest.New(t, enginetest.Options{
		Modules:  []string{"."},
		Settings: "[[scene]]\nname = 'field'\nmaps = ['field.tmx']\n[[scene]]\nname = 'world'",
		Files:    map[string]string{"maps/field.tmx": enginetest.Map(enginetest.Field(9, 9))},
	})
}

func listed(p, friend *enginetest.Player) *messages.Person {
	me, _ := p.Seen(p.Name)
	return cmp.Or(messages.PlayerOf(me).Friends()[friend.ID], &messages.Person{})
}

func TestTheListFollowsWhoIsOnlineAndOutlastsACrash(t *testing.T) {
	g := start(t)
	ann, bob := g.Join("ann"), g.Join("bob")
	enginetest.Do(ann, &messages.FriendAdd{Name: "BOB"})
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
	enginetest.Do(ann, &messages.FriendRemove{Player: bob.ID})
	bob.Leave()
	g.Step(5)
	if listed(ann, bob).Name != "" || enginetest.Ask(ann, &messages.FriendRemove{Player: bob.ID}).Refused() == "" {
		t.Error("bob is still listed")
	}
}

func TestAFriendIsSomeoneElseWhoExistsAndFits(t *testing.T) {
	g := start(t)
	ann := g.Join("ann")
	for i := range game.MaxFriends {
		enginetest.Do(ann, &messages.FriendAdd{Name: g.Join(fmt.Sprint("pal", i)).Name})
	}
	g.Join("late")
	for name, want := range map[string]messages.Refusal{
		"nemo": messages.RefusalUnknownName, "ann": messages.RefusalYourself, "pal7": messages.RefusalFriendAlready, "late": messages.RefusalTooManyFriends,
	} {
		if got := enginetest.Ask(ann, &messages.FriendAdd{Name: name}); !got.RefusedAs(want) {
			t.Errorf("adding %s got %v", name, got)
		}
	}
}
