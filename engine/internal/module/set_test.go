package module

import (
	"slices"
	"testing"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func version(name, hash string, subscription abi.Subscription) Version {
	manifest := &abi.Manifest{Name: name, Subscriptions: []abi.Subscription{subscription}}
	return Version{Manifest: manifest, Hash: hash, Copy: &Copy{}}
}

func names(s *Set, id uint16) (list []string) {
	for _, sub := range s.Subscribers(id) {
		list = append(list, sub.Name())
	}
	return list
}

func TestSubscribersComeByPriorityAndThenByName(t *testing.T) {
	var s Set
	s.Bind(Lineup{Modules: []Version{
		version("a", "1", abi.Subscription{ID: 300}),
		version("b", "2", abi.Subscription{ID: 300}),
		version("c", "3", abi.Subscription{ID: 300, Priority: 5}),
	}}, 0, 0)
	if got := names(&s, 300); !slices.Equal(got, []string{"c", "a", "b"}) {
		t.Errorf("the order is %q", got)
	}
}

func TestASwapRetiresOnlyTheCopiesThatItReplaces(t *testing.T) {
	var s Set
	stays, goes := version("a", "1", abi.Subscription{ID: 300}), version("b", "2", abi.Subscription{ID: 301})
	s.Bind(Lineup{Modules: []Version{stays, goes}}, 0, 0)
	running := stays.Copy
	stays.Copy = nil
	retired := s.Bind(Lineup{Modules: []Version{stays, version("b", "3", abi.Subscription{ID: 302})}}, 1, 0)
	if len(retired) != 1 || retired[0] != goes.Copy || s.Bound[0].Copy != running {
		t.Errorf("retired %v, and kept %v", retired, s.Bound[0].Copy)
	}
	if len(names(&s, 301)) != 0 || !slices.Equal(names(&s, 302), []string{"b"}) {
		t.Errorf("301 goes to %q, and 302 to %q", names(&s, 301), names(&s, 302))
	}
}

func TestACallsSeedDoesNotDependOnCallsOfAnotherID(t *testing.T) {
	quiet, busy := newDice(7, "a"), newDice(7, "a")
	busy.throw(1, 301, 1)
	first := quiet.throw(1, 300, 1)
	if busy.throw(1, 300, 1) != first {
		t.Error("a call of another ID has changed the seed")
	}
	if quiet.throw(1, 300, 1) == first {
		t.Error("a second call has the same seed")
	}
}
