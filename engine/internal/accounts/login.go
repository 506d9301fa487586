package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// maxRaces bounds how often a login starts over because another got there first.
const maxRaces = 3

var errNoIDs = errors.New("no IDs are reserved")

// A Client is where a login comes from.
type Client struct {
	Address string
	// Local says that the request began on this machine, and passed through no proxy.
	// Such a client is exempt from the limits on one address.
	Local bool
}

// Login checks a request's proof, and picks or makes the player. Every error is a
// *protocol.LoginError. A refused login saves nothing.
func (a *Accounts) Login(ctx context.Context, r protocol.LoginRequest, from Client) (seat.Identity, error) {
	who, err := a.login(ctx, r, from)
	if err == nil {
		return who, nil
	}
	if refusal, ok := errors.AsType[*protocol.LoginError](err); ok {
		return seat.Identity{}, refusal
	}
	// The cause may name the database's host, and the store has logged it.
	reason := "the realm's database is not available"
	switch {
	case errors.Is(err, errDamagedHash):
		return seat.Identity{}, refuse(protocol.LoginUnavailable, "%v; ask the realm's operator", err)
	case ctx.Err() != nil:
		reason = "the login took too long"
	}
	return seat.Identity{}, later(protocol.LoginUnavailable, 2*time.Second, reason)
}

func (a *Accounts) login(ctx context.Context, r protocol.LoginRequest, from Client) (_ seat.Identity, err error) {
	if err := a.Banned(seat.Identity{}, from.Address); err != nil {
		return seat.Identity{}, err
	}
	if r.Player != "" {
		if r.Player, err = cleanName(r.Player); err != nil {
			return seat.Identity{}, err
		}
	}
	p, err := a.prove(ctx, r, from)
	if err != nil {
		return seat.Identity{}, err
	}
	if p.ID == 0 {
		quotas := a.newAccountQuotas(p.Kind, from)
		if wait := a.take(quotas); wait > 0 {
			return seat.Identity{}, later(protocol.LoginRateLimited, wait, "too many new accounts from this address")
		}
		if !r.Register {
			// A registration costs a hash whether or not it succeeds, so it always counts.
			defer func() {
				if err != nil {
					a.giveBack(quotas)
				}
			}()
		} else if p.Secret, err = a.hasher.hash(ctx, r.Password); err != nil {
			return seat.Identity{}, err
		}
	}
	return a.enter(ctx, p, r, from.Address)
}

func (a *Accounts) newAccountQuotas(kind string, from Client) []quota {
	if kind == kindGuest || kind == kindJWT || from.Local {
		return nil
	}
	return []quota{{a.newAccounts, source(from.Address)}}
}

// enter starts over when a login at the same moment made the account or took the name.
func (a *Accounts) enter(ctx context.Context, p proof, r protocol.LoginRequest, address string) (seat.Identity, error) {
	for races := 0; ; races++ {
		account, player, err := a.pick(p, r.Player)
		if err != nil {
			return seat.Identity{}, err
		}
		who := Identity(player)
		if err := a.admit(ctx, who, address); err != nil {
			return seat.Identity{}, err
		}
		player.LastLogin = a.opts.Now()
		err = a.store.Enter(ctx, account, player, a.opts.PlayersPerAccount)
		twin, taken := errors.Is(err, store.ErrAccountExists), errors.Is(err, store.ErrNameTaken)
		switch {
		case errors.Is(err, store.ErrTooManyPlayers):
			return seat.Identity{}, refuse(protocol.LoginBadRequest, "an account can have %d players; choose one of those that it has", a.opts.PlayersPerAccount)
		case !twin && !taken:
			return who, err
		case twin && r.Register:
			return seat.Identity{}, nameTaken(p.firstName)
		case r.Register || races == maxRaces:
			return seat.Identity{}, nameTaken(player.Name)
		}
		had := len(p.Players)
		if p.Account, err = a.store.Account(ctx, p.Kind, p.Login); err != nil {
			return seat.Identity{}, err
		}
		if len(p.Players) == had {
			if p.chosen || r.Player != "" {
				return seat.Identity{}, nameTaken(player.Name)
			}
			p.firstName = ""
		}
	}
}

// pick finds the player to play, or drafts it, and the account too if that is new.
func (a *Accounts) pick(p proof, wanted string) (store.Account, Player, error) {
	account, key := p.Account, fold.Name(wanted)
	if i := slices.IndexFunc(account.Players, func(player Player) bool {
		return player.Key == key || wanted == "" && player.ID == account.LastPlayer
	}); i >= 0 {
		return account, account.Players[i], nil
	}
	var ok bool
	if account.ID == 0 {
		if account.ID, ok = a.store.NextID(); !ok {
			return account, Player{}, errNoIDs
		}
	}
	name := cmp.Or(wanted, p.firstName, "Player-"+rand.Text()[:8])
	player := Player{Account: account.ID, Name: name, Key: fold.Name(name), Guest: account.Kind == kindGuest}
	if player.ID, ok = a.store.NextID(); !ok {
		return account, Player{}, errNoIDs
	}
	return account, player, nil
}

func (a *Accounts) admit(ctx context.Context, who seat.Identity, address string) error {
	if err := a.Banned(who, address); err != nil || a.opts.Veto == nil {
		return err
	}
	if err := a.opts.Veto(ctx, who, address); err != nil {
		if refusal, ok := errors.AsType[*protocol.LoginError](err); ok {
			return refusal
		}
		return refuse(protocol.LoginVetoed, "%v", err)
	}
	// A ban may have come while the module was thinking.
	return a.Banned(who, address)
}

func refuse(code, format string, args ...any) *protocol.LoginError {
	return &protocol.LoginError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func later(code string, wait time.Duration, reason string) *protocol.LoginError {
	e := refuse(code, "%s; try again in %s", reason, (wait + time.Second - 1).Truncate(time.Second))
	e.RetryAfterMS = int((wait + time.Millisecond - 1).Milliseconds())
	return e
}

func nameTaken(name string) error {
	return refuse(protocol.LoginNameTaken, "the name %q is taken; choose another", name)
}
