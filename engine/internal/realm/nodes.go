package realm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/codec"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
)

// listen has the realm take the other nodes' messages.
func (r *Realm) listen() {
	n := r.Node
	n.Watch(node.Watcher{Joined: r.brief, Left: r.mourn})
	node.Hear(n, r.hearBriefing)
	node.Hear(n, r.hearPlayer)
	node.Hear(n, r.hearGone)
	node.Hear(n, r.hearScene)
	node.Hear(n, func(_ saved.NodeID, m sceneClosed) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.closeScene(m)
	})
	node.Hear(n, func(_ saved.NodeID, m changed) { r.Reread(m.Topic) })

	node.Hear(n, func(from saved.NodeID, m forPlayers) {
		m.Input = codec.Point([]seat.Input{m.Input})[0]
		r.hearForPlayers(from, m)
	})
	node.Hear(n, func(from saved.NodeID, m forScene) {
		m.Input = codec.Point([]seat.Input{m.Input})[0]
		r.hearForScene(from, m)
	})
	node.Hear(n, r.hearBroadcast)
	node.Hear(n, r.hearGroupChange)
	node.Hear(n, r.hearShared)
	node.Hear(n, r.hearReply)
	node.Hear(n, r.hearEviction)
	node.Serve(n, r.serveAmendment)
	node.Serve(n, r.serveForgetting)

	node.Hear(n, r.hearEntering)
	node.Hear(n, func(_ saved.NodeID, m openScene) { r.openSoon(m.Name) })
	node.Serve(n, r.takeTraveller)
	node.Serve(n, r.expectScene)
	node.Serve(n, r.takeScene)
	node.Serve(n, r.serveMove)
	node.Serve(n, r.serveAnyMore)
	node.Serve(n, func(_ saved.NodeID, _ periodsWanted, reply func(map[string]time.Duration, error)) {
		reply(r.periods(), nil)
	})
	r.OnChange(mailingName, r.reloadMailings)
	r.OnChange(orphansTopic, r.adoptOrphans)
}

// joinTime is how long a node that starts waits for the others to tell what they have, and for the scenes to open.
const joinTime = time.Minute

// joinNodes returns once this node knows the realm, and every permanent scene is open somewhere.
func (r *Realm) joinNodes(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, joinTime)
	defer cancel()
	r.Node.SetState(node.Up)
	err := r.await(ctx, func() bool {
		unheard := func(m node.Member) bool { return m.ID != r.Node.Self() && m.State != node.Starting && !r.briefed[m.ID] }
		return !slices.ContainsFunc(r.Node.Members(), unheard)
	})
	if err != nil {
		return fmt.Errorf("the other nodes do not answer: %w", err)
	}
	r.balancer.begun.Store(true)
	for len(r.unheld()) > 0 {
		if err := r.opener.failure.Load(); err != nil {
			return *err
		} else if ctx.Err() != nil {
			return fmt.Errorf("no node opens the scenes %q: %w", r.unheld(), ctx.Err())
		}
		r.Tend()
		r.Scheduler.AwaitChange()
	}
	return nil
}

// unheld lists the permanent scenes that no node runs.
func (r *Realm) unheld() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.DeleteFunc(r.listedScenes(), func(name string) bool { _, held := r.holders[name]; return held || r.arriving[name] })
}

// Tend does what a realm of several nodes needs now and then. Call it a few times a second. It returns at once.
func (r *Realm) Tend() {
	now := time.Now()
	r.Node.SetLoad(r.load())
	r.mu.Lock()
	maps.DeleteFunc(r.departed, func(_ uint64, d departure) bool { return now.Sub(d.at) > departedMemory })
	r.forgetBroadcasts(now)
	r.failAnswers(now)
	maps.DeleteFunc(r.parked, func(name string, _ []any) bool { return !r.arriving[name] && !r.Plan().HasScene(name) })
	r.mu.Unlock()
	r.dropExpected(now)
	r.placeAwaiting()
	if r.balancer.begun.Load() && r.Node.Leader() == r.Node.Self() {
		r.balance(now)
	}
}

// changed says that a node has saved something under a topic, which the others keep in memory.
type changed struct{ Topic string }

// OnChange has reread called, off any tick, whenever another node may have changed what a topic stands for.
// It is called again after an error.
func (r *Realm) OnChange(topic string, reread func(context.Context) error) {
	var inTurn sync.Mutex // so that the last reading counts
	r.topics.Store(topic, func(ctx context.Context) error {
		inTurn.Lock()
		defer inTurn.Unlock()
		return reread(ctx)
	})
}

// Announce follows a change under a topic, once that is saved.
func (r *Realm) Announce(topic string) { node.TellAll(r.Node, changed{topic}) }

// Reread has this node read a topic again. It returns at once.
func (r *Realm) Reread(topic string) {
	if reread, known := r.topics.Load(topic); known {
		r.Scheduler.Go(func() { r.persist(reread.(func(context.Context) error)) })
	}
}

const retryEvery = 100 * time.Millisecond

// later runs f after a pause, unless the realm has closed by then.
func (r *Realm) later(f func()) {
	r.Scheduler.Retry(func() {
		r.Scheduler.Sleep(r.ctx, retryEvery)
		if r.ctx.Err() == nil {
			f()
		}
	})
}

func (r *Realm) persist(try func(context.Context) error) {
	if try(r.ctx) != nil {
		r.later(func() { r.persist(try) })
	}
}

// errHeld is the error of a claim that was refused.
type errHeld struct{ by saved.NodeID }

func (errHeld) Error() string { return "another node holds it" }

// heldBy is who has stood in the way of a claim, or Nobody for any other outcome.
func heldBy(err error) saved.NodeID {
	held, _ := errors.AsType[errHeld](err)
	return held.by
}

// claim makes some owners this node's to write, and calls done with the stamp of that. Unless there is an error, the
// caller must release them or pass them on. On a node that is alone, done is called before claim returns.
func (r *Realm) claim(owners []saved.OwnerID, done func(stamp uint64, err error)) {
	if !r.Node.Shared() {
		done(0, nil)
		return
	}
	r.Claim(saved.Claim{Owners: owners}, func(h saved.Holding, err error) {
		switch {
		case err != nil:
			r.release(owners...) // it may have been granted
		case !h.Granted:
			err = errHeld{h.Holder}
		}
		done(h.Stamp, err)
	})
}

// Hold makes an owner this node's for as long as it runs, and reports false if another holds it.
func (r *Realm) Hold(ctx context.Context, owner saved.OwnerID) (bool, error) {
	if !r.Node.Shared() {
		return true, nil
	}
	var held saved.Holding
	done := make(chan error, 1)
	r.Claim(saved.Claim{Owners: []saved.OwnerID{owner}}, func(h saved.Holding, err error) { held = h; done <- err })
	r.Scheduler.AwaitStore()
	select {
	case err := <-done:
		return held.Granted, err
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// inherit claims the owners that a node has passed to this one. It does not give up while the store is down.
func (r *Realm) inherit(from saved.NodeID, owners []saved.OwnerID, done func(stamp uint64, granted bool)) {
	r.mu.Lock()
	r.handing[from]++
	r.mu.Unlock()
	r.claimFrom(from, owners, func(stamp uint64, granted bool) {
		r.mu.Lock()
		countDown(r.handing, from)
		r.mu.Unlock()
		done(stamp, granted)
	})
}

func (r *Realm) claimFrom(from saved.NodeID, owners []saved.OwnerID, done func(stamp uint64, granted bool)) {
	r.Claim(saved.Claim{Owners: owners, From: from}, func(h saved.Holding, err error) {
		if err != nil {
			r.later(func() { r.claimFrom(from, owners, done) })
		} else {
			done(h.Stamp, h.Granted)
		}
	})
}

// release frees some owners, after every batch so far.
func (r *Realm) release(owners ...saved.OwnerID) {
	if r.Node.Shared() {
		r.Store.Commit(saved.Batch{Transfers: saved.Transfers(saved.Nobody, owners...)}, nil)
	}
}
