package realm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// afterClaims calls f under the lock, at once or when the operators who came first are done with an account.
func (r *Realm) afterClaims(account uint64, f func()) {
	if waiting, claimed := r.claims[account]; claimed {
		r.claims[account] = append(waiting, f)
	} else {
		f()
	}
}

// offline calls f, off any lock, once no login can read a player's rows until it has called release. It needs the lock,
// and a player who has no stay. After an error, which may say that another node holds them, there is nothing to release.
func (r *Realm) offline(who seat.Identity, f func(release func(), err error)) {
	r.afterClaims(who.Account, func() {
		r.claims[who.Account] = nil
		owners := ownersOf(who)
		if st := r.accounts[who.Account]; st != nil && st.player.Player != who.Player {
			owners = owners[1:] // the account is for its other player to release
		}
		claimed := func(_ uint64, err error) {
			r.Scheduler.Go(func() {
				if err != nil {
					r.endClaim(who.Account)
				}
				f(func() {
					r.release(owners...)
					r.endClaim(who.Account)
				}, err)
			})
		}
		if st := r.stay(who.Player); st != nil && st.claimed {
			claimed(0, errHeld{r.Node.Self()}) // they have come from another node meanwhile
		} else {
			r.claim(owners, claimed)
		}
	})
}

// endClaim lets those go on who have waited for an account.
func (r *Realm) endClaim(account uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	waiting := r.claims[account]
	delete(r.claims, account)
	for _, f := range waiting {
		r.afterClaims(account, f)
	}
}

type amended struct {
	changes []amend.Change
	err     error
}

// Amend changes a player for an operator, online or not, and returns once that is safe.
// away, which may be nil, is asked of a player who is not here, and may forbid it.
func (r *Realm) Amend(ctx context.Context, who seat.Identity, a amend.Amendment, away func(seat.Identity) error) ([]amend.Change, error) {
	if err := r.Store.Down(); err != nil {
		return nil, err
	}
	for {
		outcome := make(chan amended, 1)
		done := func(changes []amend.Change, err error) { outcome <- amended{changes, err} }
		r.mu.Lock()
		st := r.stay(who.Player)
		if a.OfAccount() {
			st = r.accounts[who.Account]
		}
		if st == nil {
			r.offline(who, func(release func(), err error) {
				if err != nil {
					done(nil, err)
				} else {
					r.amendOffline(who, a, away, release, done)
				}
			})
		}
		r.mu.Unlock()
		if st != nil {
			st.player.Amend(a, done)
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("the change is not saved yet, and may still be: %w", ctx.Err())
		case o := <-outcome:
			switch holder := heldBy(o.err); {
			case holder == saved.Lent:
				return nil, &protocol.LoginError{Code: protocol.LoginAway, Message: who.Name + " is away in a match; try again when it is over"}
			case holder == r.Node.Self() && holder != saved.Nobody: // they are on their way here
				r.Scheduler.Sleep(ctx, retryEvery)
				continue
			case holder != saved.Nobody:
				return node.Call[[]amend.Change](ctx, r.Node, holder, amendment{who, a})
			case !errors.Is(o.err, scene.ErrLeft):
				return o.changes, o.err
			}
		}
		if err := r.await(ctx, func() bool { return r.accounts[who.Account] != st }); err != nil {
			return nil, err
		}
	}
}

// amendment asks the node that holds a player to amend them.
type amendment struct {
	Who       seat.Identity
	Amendment amend.Amendment
}

// amendTime is how long a node tries that for another.
const amendTime = 15 * time.Second

func (r *Realm) serveAmendment(_ saved.NodeID, m amendment, reply func([]amend.Change, error)) {
	r.Scheduler.Go(func() {
		ctx, cancel := context.WithTimeout(r.ctx, amendTime)
		defer cancel()
		reply(r.Amend(ctx, m.Who, m.Amendment, nil))
	})
}

// amendOffline has the account's claim, so no login reads the rows until it is done.
func (r *Realm) amendOffline(who seat.Identity, a amend.Amendment, away func(seat.Identity) error, release func(), done func([]amend.Change, error)) {
	owner := saved.PlayerOwner(who.Player)
	if a.OfAccount() {
		owner = saved.AccountOwner(who.Account)
	}
	var rows []saved.Row
	var changes []amend.Change
	var err error
	if away != nil {
		err = away(who)
	}
	if err == nil {
		rows, err = r.Rows(r.ctx, owner)
	}
	if err == nil && a.Checked {
		err = a.Check(rows, nil)
	}
	if err == nil {
		changes, err = a.ChangesAmong(rows)
	}
	b := saved.Batch{Reason: a.Reason, Operator: a.Operator}
	if _, placed := saved.PlaceAmong(rows); a.To != "" && err == nil && !placed {
		err = errors.New("the player has never been in the world")
	} else if a.To != "" {
		b.Rows = append(b.Rows, (&saved.Place{At: saved.Spot{Scene: a.To}}).Row(owner))
	}
	if err != nil {
		release()
		done(nil, err)
		return
	}
	for _, c := range changes {
		b.Rows = append(b.Rows, c.Row(owner))
	}
	r.Store.Commit(b, func() { done(changes, nil) })
	release() // the store puts every later read after this batch
}
