package simulation

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing/synctest"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/realm/stepped"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/simulation/testdata/game"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const tick = 50 * time.Millisecond

// A server is one life of the engine, from a start to a stop or a crash.
type server struct {
	*stepped.Scheduler
	r       *run
	name    string
	disk    *disk
	node    *node.Node
	catalog *catalog.Catalog
	realm   *realm.Realm

	// It is ready from the end of its start until it drains, and leaving once it stops in good order.
	ready, draining, leaving, expelled, dead, killed bool
	// moves counts its scenes that are on their way to another node.
	moves int
	// comesBack is when a dead one starts again, and follows when a living one takes up another's swap.
	comesBack, follows time.Time
	// beforeTick is set during a swap, and meanwhile while the realm waits for something that takes other nodes.
	beforeTick, meanwhile func()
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
func (r *run) start(place int) {
	ctx, quiet := r.t.Context(), slog.New(slog.DiscardHandler)
	s := &server{r: r, name: fmt.Sprint("node", place)}
	s.node = node.New(node.Options{Settings: node.Settings{LeaseMS: node.DefaultSettings().LeaseMS}, Name: s.name, Log: quiet})
	r.note("%s starts", s.name)
	s.disk = openDisk(s, place)
	s.Scheduler = &stepped.Scheduler{Now: s.now, Pump: s.disk.pump, Settle: synctest.Wait}
	o := catalog.Options{Host: r.host, Plan: r.plan, Shelf: &r.shelf, MaxParallel: 1}
	if r.shared() {
		s.node.Join(s.disk, &r.bus)
		o.Peers = peers{s}
	}
	var err error
	s.catalog, err = catalog.Open(ctx, o)
	r.must(err)
	s.realm = realm.New(realm.Options{
		Ledger: true, Store: s.disk, Catalog: s.catalog, Log: quiet, Seed: r.random.Uint64(), Scheduler: s,
		Node: s.node, Sharing: realm.Sharing{Claim: s.disk.Claim, Resume: s.resume},
	})
	r.servers[place], r.latest = s, s.catalog
	s.disk.audit()
	if r.lineups == nil {
		r.load(s, mustSucceed, r.newVersion(1), true)
	} else if got, want := r.loaded(), r.lineup(); got != want.modules {
		r.fail("the server had %+v, and started again with %+v", want.modules, got)
	}
	if r.shared() {
		r.tendNodes() // it reads the roll
	}
	if err := s.await(func(ctx context.Context) error { return s.realm.Start(ctx, true) }); err != nil {
		r.fail("%s does not start: %v", s.name, err)
	}
	s.ready = true
}

// await makes a call that may wait for other nodes. Time passes and play goes on meanwhile, for a while.
func (s *server) await(call func(context.Context) error) error {
	r := s.r
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	// A server that is alone steps its scenes while the clock stands still, so only a count of rounds can bound it.
	rounds := 0
	s.meanwhile = func() {
		if rounds++; rounds > 1000 || r.broken != "" {
			cancel()
		}
		if !r.shared() {
			s.Scheduler.AwaitChange()
			return
		}
		if len(r.players) > 0 {
			r.send()
		}
		if s.draining {
			s.realm.Tend()
		}
		r.step()
	}
	defer func() { s.meanwhile = nil }()
	return call(ctx)
}

// AwaitChange implements realm.Scheduler.
func (s *server) AwaitChange() {
	meanwhile := s.meanwhile
	if s.meanwhile = nil; meanwhile == nil {
		s.Scheduler.AwaitChange()
	} else {
		meanwhile()
	}
	s.meanwhile = meanwhile
}

// AwaitStore ends a node's bad weather, since nothing else could while the one goroutine waits.
func (s *server) AwaitStore() {
	if s.r.shared() {
		s.disk.weather = calm
	}
	s.disk.pump()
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

// kill stops the server without saving anything more.
func (s *server) kill() {
	if s.killed {
		return
	}
	s.dead, s.killed = true, true
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	s.disk.close(ended)
	_ = s.realm.Close(ended) // it reports what it has cut short, which is the point
	s.catalog.Close()
}

func (r *run) crash() {
	all := r.open()
	if len(all) == 0 {
		return
	}
	s := pick(r, all...)
	// Most crashes are aimed at a moment when there is something to lose.
	if !r.chance(4) {
		s.disk.setWeather(pick(r, hanging, mute, unsure), r.spell())
		for range 1 + r.random.IntN(4) {
			r.burst()
			r.step()
		}
	}
	r.note("%s crashes", s.name)
	// A node may be back before the others have missed it, or long after.
	downtime := time.Duration(r.random.IntN(3000*len(r.servers))) * time.Millisecond
	if r.bury(s, downtime); !r.shared() {
		time.Sleep(downtime)
		r.revive()
	}
}

// restart stops a server that is alone, which answers every order and saves everything.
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
	r.stop(r.servers[0])
	for _, p := range r.players {
		if len(p.sessions) > 0 {
			r.fail("%s was not told that the server stops", p.name)
		}
		p.checkPings(time.Now())
	}
	r.revive()
}

func (r *run) stop(s *server) {
	s.leaving = true
	if err := s.await(s.realm.Close); err != nil {
		r.fail("a clean stop: %v", err)
	}
	if s.disk.pump(); r.shared() {
		s.disk.during(func() { s.disk.Leave(r.t.Context()) })
	}
	s.kill()
}

// present lists the players of a scene.
func (s *server) present(sc *scene.Scene) (players []inspect.EntityInfo) {
	s.Ask(sc, func() { players, _ = sc.Entities(s.r.t.Context(), "", math.MaxInt) }) // a scene that has closed has none
	return players
}

// checkWhereabouts holds that a scene is on one node at most, and a player in one scene, and that their realm knows which.
func (r *run) checkWhereabouts() {
	hosts, found := map[string]*server{}, map[uint64]*scene.Scene{}
	for _, s := range r.living() {
		here := map[uint64]*scene.Scene{}
		for _, sc := range s.realm.Scenes() {
			if sc.Finished() {
				continue
			}
			if other := hosts[sc.Name()]; other != nil {
				r.fail("%s runs on both %s and %s", sc.Name(), other.name, s.name)
			}
			hosts[sc.Name()] = s
			for _, e := range s.present(sc) {
				if other := found[e.Player]; other != nil {
					r.fail("%s is in both %s and %s", e.Name, other.Name(), sc.Name())
				}
				if found[e.Player], here[e.Player] = sc, sc; strings.HasPrefix(sc.Name(), "cave") {
					r.reach("in an instance")
				}
			}
		}
		for _, p := range r.players {
			var known *scene.Scene
			if online := s.realm.Player(p.id); online != nil && online.Scene() != nil && !online.Scene().Finished() {
				known = online.Scene()
			}
			if known != here[p.id] {
				r.fail("the realm and the scenes of %s disagree on where %s is", s.name, p.name)
			}
		}
	}
}

// describe is all that can be seen of the servers' state.
func (r *run) describe() string {
	var b strings.Builder
	fmt.Fprintln(&b, r.loaded(), len(r.trace))
	for _, s := range r.living() {
		fmt.Fprintln(&b, s.catalog.Current().Generation)
		for _, sc := range s.realm.Scenes() {
			for _, e := range append(s.present(sc), inspect.EntityInfo{}) {
				s.Ask(sc, func() {
					if info, _ := sc.Inspect(r.t.Context(), e.Player, 0); info != nil {
						fmt.Fprintln(&b, *info)
					}
				})
			}
		}
	}
	return b.String()
}
