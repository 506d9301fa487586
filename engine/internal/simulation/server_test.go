package simulation

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/realm/stepped"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/simulation/testdata/game"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const tick = 50 * time.Millisecond

// A server is one life of the engine, from a start to a stop or a crash.
type server struct {
	disk    *disk
	catalog *catalog.Catalog
	realm   *realm.Realm
	dead    bool
	r       *run
	// beforeTick is set during a swap.
	beforeTick func()
}

// openHost makes the module host, which outlives crashes so that it compiles each module once.
func (r *run) openHost() {
	var err error
	r.host, err = plugins.NewHost(plugins.HostOptions{Dir: r.cache})
	r.must(err)
	r.t.Cleanup(r.host.Close)
	for module := range r.code {
		_, err = r.host.Open(r.t.Context(), r.source(module, game.Version{}), nil)
		r.must(err)
	}
}

// start makes a server from what the run's folder holds. This is the one place where a realm is made.
func (r *run) start() {
	ctx, s := r.t.Context(), &server{r: r}
	s.disk = openDisk(r, func(p saved.Post) { s.realm.Deliver(p) })
	var err error
	s.catalog, err = catalog.Open(ctx, catalog.Options{Host: r.host, Plan: r.plan, Shelf: &r.shelf, Stepped: true})
	r.must(err)
	s.realm = realm.New(realm.Options{
		Ledger: true, Store: s.disk, Catalog: s.catalog, Log: slog.New(slog.DiscardHandler),
		Seed: r.random.Uint64(), Scheduler: &stepped.Scheduler{Now: s.now, Pump: s.disk.pump},
	})
	r.server = s
	if r.lineups == nil {
		r.load(mustSucceed, r.newVersion(1), true)
	} else if got, want := r.loaded(), r.lineup(); got != want.modules {
		r.fail("the server had %+v, and started again with %+v", want.modules, got)
	}
	r.must(s.realm.Start(ctx, true))
}

// now is the time of a tick, which begins only when every other goroutine has done what it can.
func (s *server) now() time.Time {
	if s.disk.watch(); s.beforeTick != nil {
		s.beforeTick()
	}
	return time.Now().Add(s.r.skew)
}

// setClockBack holds that a repeating timer goes on when the server's clock loses an hour.
func (r *run) setClockBack() {
	pulses := func() int {
		before := r.pulses
		for range 3 * game.Pulse / tick {
			r.step()
		}
		return r.pulses - before
	}
	r.calmDown()
	pulses()
	since, before := time.Now(), pulses()
	r.note("the clock is set back")
	r.skew -= time.Hour
	after := pulses()
	if before > 0 && !r.flawedSince(since) && slices.ContainsFunc(r.players, func(p *player) bool { return p.session != nil }) {
		r.reach("clock set back")
		if after == 0 {
			r.fail("a repeating timer has stopped with the clock")
		}
	}
}

// step lets a tick's time pass, and ticks the scenes. Beside this, only a swap (see switching), an instance's opening and a stop tick them.
func (s *server) step() {
	time.Sleep(tick)
	s.realm.Scheduler.(*stepped.Scheduler).Step()
}

// kill stops the server without saving anything more.
func (s *server) kill() {
	if s.dead {
		return
	}
	s.dead = true
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	s.disk.close(ended)
	_ = s.realm.Close(ended) // it reports what it has cut short, which is the point
	s.catalog.Close()
}

func (r *run) crash() {
	// Most crashes are aimed at a moment when there is something to lose.
	if !r.chance(4) {
		r.setWeather(pick(r, hanging, mute, unsure))
		for range 1 + r.random.IntN(4) {
			r.burst()
			r.step()
		}
	}
	r.note("crash")
	for _, p := range r.players {
		p.cutOff()
	}
	r.server.kill()
	time.Sleep(time.Duration(r.random.IntN(3000)) * time.Millisecond)
	r.start()
}

// restart stops the server cleanly, which answers every order and saves everything.
func (r *run) restart() {
	r.calmDown()
	r.note("restart")
	r.reach("restart")
	r.burst()
	for _, p := range r.players {
		for _, s := range p.sessions {
			s.expect(protocol.CloseShutdown)
		}
	}
	// Close steps the scenes while the clock stands still, so only a count of rounds can bound it.
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	rounds := 0
	r.server.disk.onPump = func() {
		if rounds++; rounds > 10_000 {
			cancel()
		}
	}
	if err := r.server.realm.Close(ctx); err != nil {
		r.fail("a clean stop: %v", err)
	}
	r.server.disk.pump()
	for _, p := range r.players {
		if len(p.sessions) > 0 {
			r.fail("%s was not told that the server stops", p.name)
		}
		p.checkPings(time.Now())
	}
	r.server.kill()
	r.start()
}

// present lists the players of a scene.
func (r *run) present(s *scene.Scene) (players []inspect.EntityInfo) {
	r.server.realm.Scheduler.Ask(s, func() { players, _ = s.Entities(r.t.Context(), "", math.MaxInt) }) // a scene that has closed has none
	return players
}

// checkWhereabouts holds that a player is in one scene at most, and that the realm knows which.
func (r *run) checkWhereabouts() {
	found := map[uint64]*scene.Scene{}
	for _, s := range r.server.realm.Scenes() {
		for _, e := range r.present(s) {
			if other := found[e.Player]; other != nil {
				r.fail("%s is in both %s and %s", e.Name, other.Name(), s.Name())
			}
			if found[e.Player] = s; strings.HasPrefix(s.Name(), "cave") {
				r.reach("in an instance")
			}
		}
	}
	for _, p := range r.players {
		var known *scene.Scene
		if online := r.server.realm.Player(p.id); online != nil {
			known = online.Scene()
		}
		if known != found[p.id] {
			r.fail("the realm and the scenes disagree on where %s is", p.name)
		}
	}
}

// describe is all that can be seen of the server's state.
func (r *run) describe() string {
	var b strings.Builder
	fmt.Fprintln(&b, r.loaded(), r.server.catalog.Current().Generation, len(r.trace))
	for _, s := range r.server.realm.Scenes() {
		for _, e := range append(r.present(s), inspect.EntityInfo{}) {
			r.server.realm.Scheduler.Ask(s, func() {
				if info, _ := s.Inspect(r.t.Context(), e.Player, 0); info != nil {
					fmt.Fprintln(&b, *info)
				}
			})
		}
	}
	return b.String()
}
