package cluster

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/engine/internal/match"
	"github.com/hotbay-engine/hotbay/engine/internal/memstore"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/realm/stepped"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/plugins"
)

// A stay takes ada through a match on a real mirror, whose scenes tick when they are stepped.
type stay struct {
	*mirror
	t      *testing.T
	now    time.Time
	player seat.Player
}

func newStay(t *testing.T, room func() (func(), error)) *stay {
	s, log, store := &stay{t: t, now: time.Now()}, slog.New(slog.DiscardHandler), &memstore.Store{}
	host, err := plugins.NewHost(plugins.HostOptions{})
	s.must(err)
	t.Cleanup(host.Close)
	plan, err := design.Parse("[[template]]\nname = 'arena'\nlifetime_seconds = 1", t.TempDir())
	s.must(err)
	modules, err := catalog.Open(t.Context(), catalog.Options{Host: host, Plan: plan, MaxParallel: 1})
	s.must(err)
	t.Cleanup(modules.Close)
	r := realm.New(realm.Options{
		Store: store, Catalog: modules, Log: log, Room: room,
		Scheduler: &stepped.Scheduler{Now: func() time.Time { return s.now }, Pump: store.Pump},
	})
	n, err := Open(t.Context(), Options{Settings: DefaultSettings(), Realm: r, Catalog: modules, Log: log})
	s.must(err)
	s.mirror = n.mirror
	return s
}

func (s *stay) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *stay) tick(n int) {
	for range n {
		s.now = s.now.Add(50 * time.Millisecond)
		s.Realm.Scheduler.(*stepped.Scheduler).Step()
	}
}

func (s *stay) begin() (refusal string) {
	answer := make(chan opened)
	teams := [][]match.Ticket{{{Members: []match.Member{{Player: ada.Player}}}}}
	s.open(opening{Match: "A", Result: match.Result{Template: "arena", Teams: teams}}, func(o opened) { answer <- o })
	return (<-answer).Refusal
}

func TestAMirrorKeepsNothingOfAMatchHoweverItEnds(t *testing.T) {
	who := ada
	who.Realm = "north"
	steps := []func(*stay){
		func(s *stay) {
			s.offered(offer{Match: "A", Home: "H", Who: who, Epoch: adaEpoch, Token: digestOf("in")})
		},
		func(s *stay) { s.granted(grants{Loans: []grant{{Epoch: adaEpoch, LeaseMS: 600_000}}}) },
		func(s *stay) { _, err := s.redeem(digestOf("in")); s.must(err) },
		func(s *stay) { s.player = s.join(who, &wire{}) },
		func(s *stay) { s.tick(2) },
		func(s *stay) { s.player.Leave() },
	}
	for name, end := range map[string]func(*stay){
		"silence":    func(*stay) {},
		"dropped":    func(s *stay) { s.drop(order{Match: "A"}) },
		"taken back": func(s *stay) { s.granted(grants{Loans: []grant{{Epoch: adaEpoch, Over: true}}}) },
		"recalled":   func(s *stay) { s.granted(grants{Loans: []grant{{Epoch: adaEpoch, Recalled: true}}}) },
		"lifetime":   func(s *stay) { s.tick(30) },
	} {
		for taken := range len(steps) + 1 {
			s := newStay(t, nil)
			if refusal := s.begin(); refusal != "" {
				t.Fatal(refusal)
			}
			for _, step := range steps[:taken] {
				step(s)
			}
			end(s)
			for range 3 {
				s.sweep(time.Now().Add(time.Hour))
				s.tick(3)
			}
			kept := [...]int{len(s.matches), len(s.over), len(s.participants), len(s.tokens), len(s.redeemed), len(s.Realm.Scenes()), s.Realm.Online()}
			if kept != [len(kept)]int{} {
				t.Errorf("%s after %d steps: kept %v", name, taken, kept)
			}
		}
	}
}

func TestAMirrorThatIsShortOfMemoryRefusesAMatch(t *testing.T) {
	s := newStay(t, func() (func(), error) { return nil, errors.New("short of memory") })
	if refusal := s.begin(); refusal != "short of memory" || len(s.matches)+len(s.Realm.Scenes()) > 0 {
		t.Errorf("the refusal is %q, with %d matches", refusal, len(s.matches))
	}
}
