package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/simulation/testdata/game"
	"github.com/hotbay-engine/hotbay/plugins"
)

const maxSchema = 3

// modules are the versions that are loaded. The ledger is not running if it is unloaded or quarantined.
type modules struct {
	ledger, guard game.Version
	running       bool
}

// A lineup is the modules of some node's ticks since a moment, and of all ticks from the moment everywhere on.
type lineup struct {
	modules
	since, everywhere time.Time
}

func (r *run) lineup() lineup { return r.lineups[len(r.lineups)-1] }

// lineupOf finds the lineup that an order ran under, or -1 if no scene had those versions at that time.
// In the moment of a swap, scenes have either.
func (r *run) lineupOf(a game.Answer) int {
	for i, l := range slices.Backward(r.lineups) {
		since := l.since.UnixMilli()
		if since <= a.AtMS && l.running && l.ledger.Number == a.Ledger && l.guard.Number == a.Guard {
			return i
		}
		if l.everywhere.UnixMilli() < a.AtMS {
			break
		}
	}
	return -1
}

// flawedSince reports whether the ledger has had cause to be unavailable to anyone since a time.
func (r *run) flawedSince(t time.Time) bool {
	for _, l := range slices.Backward(r.lineups) {
		if flawed := !l.running || l.ledger.Flaw != ""; flawed || l.everywhere.Before(t) {
			return flawed
		}
	}
	return false
}

// newest is the catalog that is furthest ahead, which may be that of a dead server.
func (r *run) newest() *catalog.Catalog {
	for _, s := range r.living() {
		if s.catalog.Revision() > r.latest.Revision() {
			r.latest = s.catalog
		}
	}
	return r.latest
}

// loaded asks that one.
func (r *run) loaded() (m modules) {
	for _, e := range r.newest().Current().Modules {
		if v := game.Decode[game.Version](e.Module.Files["version"]); e.Module.Manifest.Name == "guard" {
			m.guard = v
		} else {
			m.ledger, m.running = v, !e.Quarantined
		}
	}
	return m
}

func (r *run) newVersion(schema int) game.Version {
	r.versions++
	return game.Version{Number: r.versions, Schema: schema}
}

type outcome int

const (
	mustSucceed outcome = iota
	mustFail
	mayFail
)

func (r *run) swap() {
	if len(r.open()) == 0 || r.moving() {
		return
	}
	r.catchUp(true)
	s := pick(r, r.open()...)
	ctx, c, current := r.t.Context(), s.catalog, r.lineup()
	v := r.newVersion(1 + r.random.IntN(maxSchema))
	// Orders wait as the swap begins, and some players are about to change scenes.
	for _, p := range r.players {
		if r.chance(2) {
			r.orderTo(p, "travel")
			r.order(p)
		}
	}
	switch kind := r.random.IntN(12); {
	case kind < 4 || !current.running && kind < 9:
		r.load(s, mustSucceed, v, r.chance(2))
	case kind == 4:
		v.Flaw = pick(r, "set-up", "conflict")
		r.load(s, mustFail, v, true)
	case kind == 5:
		v.Schema, v.Flaw = maxSchema+1, pick(r, "error", "panic")
		r.load(s, mustFail, v, true)
	case kind == 6 || kind == 7:
		// The rehearsal finds this only if its victim is in a scene.
		victim := pick(r, r.players...)
		v.Schema, v.Flaw, v.Victim, victim.faulty = min(current.ledger.Schema+1, maxSchema), pick(r, "error", "panic"), victim.id, true
		r.load(s, mayFail, v, false)
	case kind == 8:
		v.Flaw = "tick"
		r.load(s, mustSucceed, v, false)
	case kind == 9 && current.ledger.Number > 0:
		r.change(s, "unload", mustSucceed, func() error { _, err := c.Unload(ctx, "ledger"); return err })
	default:
		r.change(s, "rollback", mayFail, func() error { _, err := c.Rollback(ctx, "ledger"); return err })
	}
}

// load swaps a version of the ledger in, alone or as one with a new guard.
func (r *run) load(s *server, want outcome, v game.Version, withGuard bool) {
	next, sources := modules{ledger: v, guard: r.loaded().guard, running: true}, []plugins.Source{r.source("ledger", v)}
	if withGuard {
		next.guard = game.Version{Number: v.Number}
		sources = slices.Insert(sources, 0, r.source("guard", next.guard))
	}
	r.change(s, fmt.Sprintf("load %+v", next), want, func() error {
		_, err := s.catalog.Load(r.t.Context(), sources...)
		if err == nil && r.loaded() != next {
			r.fail("a load left %+v", r.loaded())
		}
		return err
	})
}

// change holds that an operator's command fails when it must, and then changes nothing.
func (r *run) change(s *server, what string, want outcome, do func() error) {
	r.note("%s", what)
	before := r.describe()
	err := r.switching(s, do)
	switch {
	case err == nil && want == mustFail:
		r.fail("%s was not refused", what)
	case err == nil:
		r.reach("swap")
	case want == mustSucceed:
		r.fail("%s was refused: %v", what, err)
	default:
		if after := r.describe(); after != before {
			r.fail("%s was refused, and changed\n%s\nto\n%s", what, before, after)
		}
		r.note("it is refused")
		r.reach("swap refused")
	}
}

// switching runs what may swap modules. Ticks before it have an earlier millisecond than those within it.
func (r *run) switching(s *server, do func() error) error {
	time.Sleep(time.Millisecond)
	s.disk.watch()
	// On a live server, a scene may tick once more after another has switched.
	s.beforeTick = func() {
		if sc := s.realm.Scene(pick(r, r.plan.World.Scenes...).Name); r.chance(2) && sc != nil && !sc.Finished() && !r.shared() {
			sc.Tick(time.Now().Add(r.skew))
		}
	}
	err := do()
	s.beforeTick = nil
	r.noteLineup()
	return err
}

// noteLineup adds the catalog's modules to the history, if they have changed. A swap's own ticks can send answers, so Send calls it too.
func (r *run) noteLineup() {
	if m := r.loaded(); r.lineups == nil || m != r.lineup().modules {
		r.lineups = append(r.lineups, lineup{m, time.Now(), time.Now()})
	}
}

// followCatalog lets the catalog take out a module that keeps faulting, and holds that no player can make it.
func (r *run) followCatalog() {
	r.catchUp(false)
	for _, s := range r.open() {
		if !r.lagging() && !r.moving() {
			r.judge(s)
		}
	}
}

func (r *run) judge(s *server) {
	before := r.lineup()
	_ = r.switching(s, func() error { s.catalog.Step(); return nil })
	switch after := r.lineup(); {
	case after != before && before.ledger.Flaw == "tick" && after.guard == before.guard:
		r.note("the ledger is taken out, which leaves %+v", after.modules)
		r.reach("taken out for its faults")
	case after != before:
		r.fail("%+v was taken out with no fault of its own, which left %+v", before.modules, after.modules)
	}
}
