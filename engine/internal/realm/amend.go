package realm

import (
	"context"
	"errors"
	"fmt"

	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// afterClaims calls f under the lock, at once or when the operators who came first are done with an account.
func (r *Realm) afterClaims(account uint64, f func()) {
	if waiting, claimed := r.claims[account]; claimed {
		r.claims[account] = append(waiting, f)
	} else {
		f()
	}
}

// release ends a claim, and lets those go on who have waited for it.
func (r *Realm) release(account uint64) {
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
			r.afterClaims(who.Account, func() {
				r.claims[who.Account] = nil
				r.Scheduler.Go(func() { r.amendOffline(who, a, away, done) })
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
			if !errors.Is(o.err, scene.ErrLeft) {
				return o.changes, o.err
			}
		}
		if err := r.await(ctx, func() bool { return r.accounts[who.Account] != st }); err != nil {
			return nil, err
		}
	}
}

// amendOffline has the account's claim, so no login reads the rows until it is done.
func (r *Realm) amendOffline(who seat.Identity, a amend.Amendment, away func(seat.Identity) error, done func([]amend.Change, error)) {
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
		changes, err = a.Changes(func(key string) abi.Value { return saved.ValueAmong(rows, key) })
	}
	b := saved.Batch{Reason: a.Reason, Operator: a.Operator}
	if _, placed := saved.PlaceAmong(rows); a.To != "" && err == nil && !placed {
		err = errors.New("the player has never been in the world")
	} else if a.To != "" {
		b.Rows = append(b.Rows, (&saved.Place{At: saved.Spot{Scene: a.To}}).Row(owner))
	}
	if err != nil {
		r.release(who.Account)
		done(nil, err)
		return
	}
	for _, c := range changes {
		b.Rows = append(b.Rows, c.Row(owner))
	}
	r.Store.Commit(b, func() { done(changes, nil) })
	r.release(who.Account) // the store puts every later read after this batch
}
