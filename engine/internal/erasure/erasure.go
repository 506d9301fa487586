// Package erasure owns what follows the deletion of an account: it erases the account's rows, and its players' names
// in all else that is stored. Each step may be repeated, and a deletion is saved until the last is done, so a crash skips none.
package erasure

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/accounts"
	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/mention"
	"github.com/hotbay-engine/hotbay/engine/internal/realm"
	"github.com/hotbay-engine/hotbay/engine/internal/registry"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

const (
	// maxDeletions is how many share one pass over the database.
	maxDeletions = 1000
	// maxSweeps bounds the passes over the rows in one attempt. A name may be copied behind a pass, so the last must find none.
	maxSweeps = 3
	// patience is how long a step waits for a scene or a node.
	patience = 30 * time.Second
	// The pause between two looks for deletions grows from the first of these to the second while attempts fail.
	minPause, maxPause = time.Second, time.Minute
)

// An Eraser finishes a realm's deletions.
type Eraser struct {
	Store    *store.Store
	Realm    *realm.Realm
	Accounts *accounts.Accounts
	// Away is an error for a player who is lent to a mirror.
	Away func(seat.Identity) error
	// Leads reports whether this server is the one of the realm's that erases.
	Leads func() bool
	Log   *slog.Logger

	problem atomic.Pointer[string]
}

// Run erases until ctx ends.
func (e *Eraser) Run(ctx context.Context) {
	for pause := minPause; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		err := e.attempt(ctx)
		if err == nil || ctx.Err() != nil {
			pause = minPause
			e.problem.Store(nil)
			continue
		}
		pause = min(2*pause, maxPause)
		e.problem.Store(new("a deleted account is not wholly erased yet: " + err.Error()))
		e.Log.Warn("a deleted account is not wholly erased yet; trying again", "error", err)
	}
}

// Problems says why the last attempt has failed, if it has.
func (e *Eraser) Problems() []string {
	if problem := e.problem.Load(); problem != nil {
		return []string{*problem}
	}
	return nil
}

// A job is one attempt at some deletions.
type job struct {
	*Eraser
	deletions []registry.Deletion
	accounts  []uint64
	owners    map[saved.OwnerID]bool
	names     mention.Set
}

func (e *Eraser) attempt(ctx context.Context) error {
	if !e.Leads() || e.Store.Down() != nil {
		return nil
	}
	records := registry.New(e.Store)
	deletions, err := records.Deletions(ctx, maxDeletions)
	if len(deletions) == 0 || err != nil {
		return nil // the store itself reports a read that fails
	}
	j := job{Eraser: e, deletions: deletions, owners: map[saved.OwnerID]bool{}, names: mention.Set{}}
	for _, d := range deletions {
		j.accounts, j.owners[saved.AccountOwner(d.Account)] = append(j.accounts, d.Account), true
		for _, p := range d.Players {
			j.owners[saved.PlayerOwner(p.ID)] = true
			j.names.Add(p)
		}
	}
	// The ledger comes after the rows, since it records their erasing too. A row that must wait holds up nothing else.
	err = errors.Join(
		j.eraseRows(ctx),
		e.Store.EraseInLedger(ctx, ledger.Eraser{Owners: j.owners, Value: j.names.Erase}),
		e.Store.EraseInSpans(ctx, j.holdsName),
		e.Store.EditAudit(ctx, newAuditEditor(deletions).edit),
	)
	for i := 0; i < len(deletions) && err == nil; i++ {
		if err = e.Accounts.Unban(ctx, accounts.Ban{Account: j.accounts[i]}); err == nil || errors.Is(err, accounts.ErrNotFound) {
			err = records.Finish(ctx, j.accounts[i])
		}
		if err == nil {
			e.Log.Info("a deleted account is erased", "account", j.accounts[i])
		}
	}
	return err
}

func (j job) holdsName(text string) bool {
	text = fold.Name(text)
	for _, names := range j.names {
		if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(text, name) }) {
			return true
		}
	}
	return false
}

func (j job) amendment() amend.Amendment {
	return amend.Amendment{Reason: "a player was deleted", Forget: j.names}
}

func patiently(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return step(ctx)
}

func (j job) eraseRows(ctx context.Context) error {
	for range maxSweeps {
		if found, err := j.sweep(ctx); !found || err != nil {
			return err
		}
	}
	return errors.New("its names are still being saved")
}

// sweep reports whether it has found any row that was left to erase. After a failure it goes on with the others, and returns the first.
func (j job) sweep(ctx context.Context) (found bool, failure error) {
	if err := patiently(ctx, func(ctx context.Context) error { return j.Realm.Forget(ctx, j.accounts, j.amendment()) }); err != nil {
		return false, err
	}
	try := func(owner saved.OwnerID, step func(context.Context) error) {
		if err := patiently(ctx, step); err != nil && failure == nil {
			failure = fmt.Errorf("the rows of %s: %w", owner, err)
		}
	}
	for _, d := range j.deletions {
		for _, p := range d.Players {
			who := seat.Identity{Player: p.ID, Account: d.Account}
			try(saved.PlayerOwner(p.ID), func(ctx context.Context) error { return j.Realm.Erase(ctx, who, j.Away) })
		}
	}
	left := map[saved.OwnerID]bool{}
	err := j.Store.EachRow(ctx, func(row saved.Row) {
		if _, _, v := row.Attribute(); j.owners[row.Owner] || ofGame(row.Owner) && j.names.Erase(row.Key, v) != v {
			left[row.Owner] = true
		}
	})
	for _, owner := range slices.Sorted(maps.Keys(left)) {
		try(owner, func(ctx context.Context) error { return j.forgetIn(ctx, owner) })
	}
	return len(left) > 0, errors.Join(err, failure)
}

func ofGame(owner saved.OwnerID) bool {
	_, isScene := owner.Scene()
	return isScene || saved.Row{Owner: owner}.OfGame()
}

// forgetIn erases the names in another owner's rows, wherever that is now.
func (j job) forgetIn(ctx context.Context, owner saved.OwnerID) (err error) {
	var players []store.Player
	a := j.amendment()
	if name, isScene := owner.Scene(); isScene {
		return j.Realm.AmendClosed(ctx, name, a)
	} else if id, isPlayer := owner.Player(); isPlayer {
		players, err = j.Store.PlayerByID(ctx, id)
	} else if id, a.Account = owner.Account(); a.Account {
		players, err = j.Store.PlayersOf(ctx, id)
	}
	if len(players) > 0 { // or else it is deleted itself, and its rows go whole
		_, err = j.Realm.Amend(ctx, accounts.Identity(players[0]), a, j.Away)
	}
	return err
}
