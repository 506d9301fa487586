package realm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/codec"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
)

// A scene moves as a player does, with all its players in the same commit. Its next node starts its modules beforehand, so
// that the scene stands still only for three commits and for its snapshot's way there.

// expectedTime is how long a node keeps the modules that it has started for a scene which does not come.
const expectedTime = time.Minute

type (
	// moveScene asks a scene's node to move it, and expectation asks its next to prepare.
	moveScene struct {
		Name string
		To   saved.NodeID
	}
	expectation struct{ Name string }
	shipment    struct {
		Snapshot *scene.Snapshot
		// Maps holds the versions of its maps, and Key that of an instance.
		Maps       []string
		Key        *instanceKey
		Inputs     []seat.Input
		Travellers []traveller
	}
)

// A move is one that is under way from this node.
type move struct {
	to   saved.NodeID
	done func(error)
}

// An expected scene has a site, and copies of its modules.
type expected struct {
	*change
	since time.Time
}

// Move takes a scene of any node to another, with its NPCs, timers and players. It returns at once.
func (r *Realm) Move(name string, to saved.NodeID, done func(error)) {
	switch from, open := r.Holders()[name]; {
	case !open:
		done(fmt.Errorf("%w: no node runs %.80q", scene.ErrClosed, name))
	case from == to:
		done(nil)
	case from != r.Node.Self():
		node.Ask(r.Node, from, moveScene{name, to}, func(_ struct{}, err error) { done(err) })
	default:
		r.sendOff(name, to, done)
	}
}

func (r *Realm) serveMove(_ saved.NodeID, m moveScene, reply func(struct{}, error)) {
	r.sendOff(m.Name, m.To, func(err error) { reply(struct{}{}, err) })
}

func (r *Realm) sendOff(name string, to saved.NodeID, done func(error)) {
	r.mu.Lock()
	s, m := r.sites[name], &move{to, done}
	free := s != nil && s.move == nil && !s.mirror && !s.unlisted && to != r.Node.Self()
	if free {
		s.move = m
	}
	r.mu.Unlock()
	if !free {
		done(fmt.Errorf("scene %s is moving or closing already", name))
		return
	}
	node.Ask(r.Node, to, expectation{name}, func(generation uint64, err error) {
		if err != nil {
			r.callOff(s, fmt.Errorf("node %s does not take scene %s: %w", r.Node.NameOf(to), name, err))
			return
		}
		s.Pack(generation, func() {
			r.Scheduler.Go(func() { r.callOff(s, fmt.Errorf("scene %s is closing or in a swap, or the database is down", name)) })
		})
	})
}

// callOff ends a scene's move, if one is under way, while the scene is still here.
func (r *Realm) callOff(s *site, why error) {
	r.mu.Lock()
	m := s.move
	s.move = nil
	r.mu.Unlock()
	if m != nil {
		m.done(why)
	}
}

func (r *Realm) expectScene(_ saved.NodeID, m expectation, reply func(uint64, error)) {
	r.Scheduler.Go(func() { reply(r.prepareFor(r.ctx, m.Name)) })
}

func (r *Realm) prepareFor(ctx context.Context, name string) (generation uint64, _ error) {
	if state := r.Node.Me().State; state != node.Up {
		return 0, fmt.Errorf("it is %s", state)
	}
	if err := r.Catalog.Follow(ctx); err != nil {
		return 0, err
	}
	if r.Room != nil {
		opened, err := r.Room()
		if err != nil {
			return 0, err
		}
		defer opened()
	}
	set := r.Catalog.Current()
	layout := set.Plan.Layout(name)
	if layout == nil {
		return 0, errors.New("the settings no longer have it")
	}
	c, err := r.blankSite(name, layout).plan(ctx, set, nil, everyModule)
	if err != nil {
		return 0, err
	}
	r.mu.Lock()
	earlier := r.expected[name]
	r.expected[name] = expected{c, time.Now()}
	r.mu.Unlock()
	if earlier.change != nil {
		earlier.Abort()
	}
	return c.lineup.Generation, nil
}

// dropExpected frees what was prepared for scenes that have not come by now, or with the zero time for all.
func (r *Realm) dropExpected(now time.Time) {
	var copies module.Copies
	r.mu.Lock()
	maps.DeleteFunc(r.expected, func(_ string, e expected) bool {
		overdue := now.IsZero() || now.Sub(e.since) > expectedTime
		if overdue {
			copies = append(copies, e.started...)
		}
		return overdue
	})
	r.mu.Unlock()
	if len(copies) > 0 && now.IsZero() {
		copies.Close()
	} else if len(copies) > 0 {
		r.Scheduler.Go(copies.Close)
	}
}

func versionsOf(terrains []*space.Terrain) (versions []string) {
	for _, t := range terrains {
		versions = append(versions, t.Version)
	}
	return versions
}

// ship sends off a scene that has packed.
func (r *Realm) ship(s *site) {
	m, owners := s.move, s.owners()
	for _, p := range s.packed.Players {
		owners = append(owners, ownersOf(p.Identity)...)
	}
	r.Store.Commit(saved.Batch{Transfers: saved.Transfers(m.to, owners...)}, func() {
		players, cargo := s.packed.Players, shipment{Snapshot: s.packed.Snapshot, Maps: versionsOf(s.Maps()), Key: s.key}
		sessions := make([]*seat.Session, len(players))
		for i, p := range players {
			sessions[i] = freeze(p)
		}
		r.mu.Lock()
		var arrivals []scene.Travel
		cargo.Inputs, arrivals = s.Unload()
		finishes := make([]func(), len(players))
		cargo.Travellers = make([]traveller, len(players))
		for i, p := range players {
			cargo.Travellers[i], finishes[i] = r.depart(r.stay(p.Player), sessions[i], m.to)
		}
		r.forget(s)
		r.holders[s.name] = holder{m.to, s.stamp, true}
		node.Ask(r.Node, m.to, cargo, func(frames [][]byte, err error) {
			frames = append(frames, make([][]byte, len(players)-len(frames))...)
			for i, p := range players {
				r.redirect(p, sessions[i], frames[i])
			}
			if errors.Is(err, node.ErrGone) {
				r.mourn(m.to) // it may have gone before the atlas said that the scene is there
			}
			m.done(err)
		})
		r.awaiting = append(r.awaiting, arrivals...)
		r.mu.Unlock()
		for _, finish := range finishes {
			finish()
		}
		r.placeAwaiting()
		r.Scheduler.Go(s.free)
	})
}

func (r *Realm) takeScene(from saved.NodeID, cargo shipment, reply func([][]byte, error)) {
	name := cargo.Snapshot.Config.Name
	r.mu.Lock()
	r.arriving[name] = true
	for _, in := range slices.Backward(codec.Point(cargo.Inputs)) {
		r.parked[name] = slices.Insert(r.parked[name], 0, in.Order)
	}
	c := r.expected[name].change
	delete(r.expected, name)
	if cargo.Key != nil {
		r.instances[*cargo.Key] = &opening{name: name}
	}
	r.mu.Unlock()

	stays, frames := make([]*stay, len(cargo.Travellers)), make([][]byte, len(cargo.Travellers))
	owners := ownersOfScene(name, cargo.Key)
	for i, t := range cargo.Travellers {
		stays[i], frames[i] = r.seatTraveller(t)
		owners = append(owners, ownersOf(t.Who)...)
	}
	reply(frames, nil)
	r.inherit(from, owners, func(stamp uint64, granted bool) {
		r.Scheduler.Go(func() {
			err := errors.New("its last node has gone")
			if granted {
				err = r.unpack(c, cargo, stays, stamp)
			}
			if err != nil {
				r.abandonScene(c, cargo, stays, stamp, err)
			}
			r.placeAwaiting()
		})
	})
}

// unpack runs a scene that has come from another node. c, which may be nil, is what was prepared for it.
func (r *Realm) unpack(c *change, cargo shipment, stays []*stay, stamp uint64) error {
	snap := cargo.Snapshot
	if c == nil || !slices.Equal(versionsOf(c.layout.Terrains), cargo.Maps) || c.lineup.Generation != snap.Lineup.Generation {
		return errors.New("its modules were not ready here")
	}
	s, players := c.site, map[uint64]*scene.Player{}
	for _, st := range stays {
		players[st.player.Player] = st.player
	}
	s.stamp, s.key, snap.Lineup = stamp, cargo.Key, c.lineup
	sc, err := scene.Unpack(snap, s.configure(snap.Config), players)
	if err != nil {
		return err
	}
	s.hold(c.versions, c.schemas)
	for _, st := range stays {
		r.welcome(st, stamp, true)
	}
	r.install(s, sc)
	if err := s.start(r.ctx); err != nil {
		r.Log.Error("a scene that has come from another node is closing", "scene", s.name, "error", err)
	}
	return nil
}

// abandonScene gives up a scene that cannot go on here. It is saved, so it opens again as after a crash.
func (r *Realm) abandonScene(c *change, cargo shipment, stays []*stay, stamp uint64, why error) {
	name := cargo.Snapshot.Config.Name
	r.Log.Warn("a scene cannot go on from its snapshot, so its players must log in again", "scene", name, "reason", why)
	if c != nil {
		c.Abort()
	}
	for _, st := range stays {
		r.welcome(st, 0, false)
	}
	defer r.Reread(orphansTopic)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.arriving, name)
	// Its posts are among its rows.
	r.parked[name] = slices.DeleteFunc(r.parked[name], func(o any) bool { _, isPost := o.(*scene.Deliver); return isPost })
	if cargo.Key != nil {
		delete(r.instances, *cargo.Key)
	}
	r.release(ownersOfScene(name, cargo.Key)...)
	closed := sceneClosed{name, max(stamp, r.holders[name].Stamp)}
	r.closeScene(closed)
	node.TellAll(r.Node, closed)
}
