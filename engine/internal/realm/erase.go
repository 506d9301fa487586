package realm

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// This file is the realm's part in erasing deleted accounts, which package erasure directs.

// deletionMemory outlasts any login that was proved before its account was deleted, and has yet to join.
const deletionMemory = 10 * time.Minute

var errDeleted = errors.New("the account has been deleted")

// forgetting asks a node to do its part of Forget.
type forgetting struct {
	Accounts  []uint64
	Amendment amend.Amendment
}

// Forget shuts deleted accounts out of every node, and gives an amendment to everyone who is online and to every open scene.
// It returns once that is safe.
func (r *Realm) Forget(ctx context.Context, accounts []uint64, a amend.Amendment) error {
	f := forgetting{accounts, a}
	for _, m := range r.Node.Peers() {
		if _, err := node.Call[struct{}](ctx, r.Node, m.ID, f); err != nil {
			return err
		}
	}
	return r.forgetHere(ctx, f)
}

func (r *Realm) serveForgetting(_ saved.NodeID, f forgetting, reply func(struct{}, error)) {
	r.Scheduler.Go(func() {
		ctx, cancel := context.WithTimeout(r.ctx, amendTime)
		defer cancel()
		reply(struct{}{}, r.forgetHere(ctx, f))
	})
}

func (r *Realm) forgetHere(ctx context.Context, f forgetting) error {
	r.mu.Lock()
	maps.DeleteFunc(r.deleted, func(_ uint64, at time.Time) bool { return time.Since(at) > deletionMemory })
	gone := map[uint64]bool{}
	for _, account := range f.Accounts {
		r.deleted[account], gone[account] = time.Now(), true
	}
	r.mu.Unlock()

	players, scenes := r.Players(), r.Scenes()
	outcomes, waiting := make(chan error, len(players)+len(scenes)), len(scenes)
	done := func(_ []amend.Change, err error) { outcomes <- err }
	for _, p := range players {
		if p.Realm == "" && gone[p.Account] {
			p.Evict(protocol.CloseKicked, errDeleted.Error())
		} else if p.Realm == "" {
			waiting++
			p.Amend(f.Amendment, done)
		}
	}
	for _, s := range scenes {
		s.Amend(f.Amendment, done)
	}
	for range waiting {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-outcomes:
			if err != nil && !errors.Is(err, scene.ErrLeft) && !errors.Is(err, scene.ErrClosed) {
				return err
			}
		}
	}
	return r.save(ctx, saved.Batch{}) // the last saves of those who have just left
}

// save returns once a batch is safe.
func (r *Realm) save(ctx context.Context, b saved.Batch) error {
	safe := make(chan struct{})
	r.Store.Commit(b, func() { close(safe) })
	select {
	case <-safe:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Erase deletes the rows of a player and of their account, which Forget has shut out. The posts that
// wait for them go back to their senders, as later ones will. away is as for Amend.
func (r *Realm) Erase(ctx context.Context, who seat.Identity, away func(seat.Identity) error) error {
	// An amendment waits for the end of the account's stay.
	if _, err := r.Amend(ctx, who, amend.Amendment{Account: true}, away); err != nil {
		return err
	}
	outcome := make(chan error, 1)
	r.mu.Lock()
	if r.accounts[who.Account] != nil {
		outcome <- errors.New("the player has yet to leave")
	} else {
		r.offline(who, func(release func(), err error) {
			if err == nil {
				defer release()
				err = r.eraseRows(ctx, ownersOf(who))
			}
			outcome <- err
		})
	}
	r.mu.Unlock()
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *Realm) eraseRows(ctx context.Context, owners []saved.OwnerID) error {
	var b saved.Batch
	for _, owner := range owners {
		rows, err := r.Rows(ctx, owner)
		if err != nil {
			return err
		}
		for _, row := range rows {
			b.Rows = append(b.Rows, saved.Row{Owner: owner, Key: row.Key})
			if name, _, v := row.Attribute(); name == saved.PostName && saved.ReadPost(owner, v).CanReturn() {
				b.Posts = append(b.Posts, saved.ReadPost(owner, v).Return(saved.NoSuchPlayer))
			}
		}
	}
	return r.save(ctx, b)
}

// AmendClosed amends the saved rows of a scene that no node runs, such as one that the plan no longer lists. It does nothing to any other.
func (r *Realm) AmendClosed(ctx context.Context, name string, a amend.Amendment) error {
	r.opener.turn.Lock()
	defer r.opener.turn.Unlock()
	r.mu.RLock()
	open := r.sites[name] != nil || r.arriving[name]
	r.mu.RUnlock()
	if open {
		return nil
	}
	owner, claimed := saved.SceneOwner(name), make(chan error, 1)
	r.claim([]saved.OwnerID{owner}, func(_ uint64, err error) { claimed <- err })
	if err := <-claimed; heldBy(err) != saved.Nobody {
		return nil
	} else if err != nil {
		return err
	}
	defer r.release(owner)
	rows, err := r.Rows(ctx, owner)
	changes, refused := a.ChangesAmong(rows)
	if err := cmp.Or(err, refused); err != nil {
		return err
	}
	var b saved.Batch
	for _, c := range changes {
		b.Rows = append(b.Rows, c.Row(owner))
	}
	return r.save(ctx, b)
}
