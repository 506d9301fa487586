package realm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// maxMoves is how many scenes a drain moves at once.
const maxMoves = 4

// ErrAlone is the refusal to drain a node whose scenes have nowhere to go.
var ErrAlone = errors.New("no other node is up to take its scenes")

// Drain moves this node's scenes and players to the others, and returns once it has none. It takes no more until Undrain.
// A match on this node as a mirror cannot move, so it is waited for.
func (r *Realm) Drain(ctx context.Context) error {
	others := func() bool {
		return slices.ContainsFunc(r.Node.Peers(), func(m node.Member) bool { return m.State == node.Up })
	}
	if !others() {
		return ErrAlone
	}
	r.Node.SetState(node.Draining)
	var moving atomic.Int32
	var failure atomic.Pointer[error]
	var last farewell
	for !r.empty() || !last.said(r.Node) || !r.empty() {
		switch why := failure.Load(); {
		case ctx.Err() != nil && why != nil:
			return fmt.Errorf("the node still has scenes or players: %w", *why)
		case ctx.Err() != nil:
			return fmt.Errorf("the node still has scenes or players: %w", ctx.Err())
		case !others():
			r.Undrain()
			return ErrAlone
		}
		for _, s := range r.movable(maxMoves - int(moving.Load())) {
			moving.Add(1)
			r.sendOff(s.name, r.chooseNode(s.layoutIn(r.Plan()), s.Population()), func(err error) {
				if err == nil {
					moving.Add(-1)
					return
				}
				failure.Store(&err)
				r.later(func() { moving.Add(-1) })
			})
		}
		r.Scheduler.AwaitChange()
	}
	r.Node.SetLoad(r.load())
	r.Node.SetState(node.Drained)
	return nil
}

// anyMore asks a node whether it may yet send a player or a scene to the one that asks, or has yet to claim one from it.
// What a node has passed on is freed when that node leaves.
type anyMore struct{}

func (r *Realm) serveAnyMore(from saved.NodeID, _ anyMore, reply func(bool, error)) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	more := r.handing[from] > 0
	for name, h := range r.holders {
		s := r.sites[name]
		more = more || h.Node == from || s != nil && s.move != nil && s.move.to == from
	}
	reply(more, nil)
}

// A farewell puts that question to all nodes, until none says yes. Their answers come after all that they have sent.
type farewell struct {
	asked      bool
	open, more atomic.Int32
}

func (f *farewell) said(n *node.Node) bool {
	if f.open.Load() > 0 {
		return false
	} else if f.asked && f.more.Swap(0) == 0 {
		return true
	}
	f.asked = true
	for _, m := range n.Peers() {
		f.open.Add(1)
		node.Ask(n, m.ID, anyMore{}, func(more bool, _ error) { // a node that is gone sends nothing
			if more {
				f.more.Add(1)
			}
			f.open.Add(-1)
		})
	}
	return false
}

// Undrain lets the node take scenes again.
func (r *Realm) Undrain() { r.Node.SetState(node.Up) }

func (r *Realm) empty() bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	busy := len(r.sites) + len(r.arriving) + len(r.accounts) + len(r.borrowed) + len(r.instances) + r.redirecting
	return busy == 0 && r.services.pending.Load() == 0 && r.Node.Settled()
}

// movable lists at most so many scenes that can move now.
func (r *Realm) movable(most int) []*site {
	all := r.allSites()
	r.mu.RLock()
	defer r.mu.RUnlock()
	all = slices.DeleteFunc(all, func(s *site) bool { return s.mirror || s.unlisted || s.move != nil })
	return all[:min(len(all), max(most, 0))]
}
