package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/registry"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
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

// An Admission is an accepted login.
type Admission struct {
	seat.Identity
	// LoginToken is set if the request had one or asked for one.
	LoginToken string
}

// Login checks a request's proof, and picks or makes the player. Every error is a
// *protocol.LoginError. A refused login saves nothing.
func (a *Accounts) Login(ctx context.Context, r protocol.LoginRequest, from Client) (Admission, error) {
	token := r.LoginToken
	if token == "" && r.Remember {
		token = newLoginToken()
	}
	who, err := a.login(ctx, r, token, from)
	if err != nil {
		return Admission{}, explain(ctx, err)
	}
	return Admission{who, token}, nil
}

// explain makes a refusal of any error.
func explain(ctx context.Context, err error) *protocol.LoginError {
	if refusal, ok := errors.AsType[*protocol.LoginError](err); ok {
		return refusal
	}
	// The cause may name the database's host, and the store has logged it.
	reason := "the realm's database is not available"
	switch {
	case errors.Is(err, errDamagedHash):
		return refuse(protocol.LoginUnavailable, "%v; ask the realm's operator", err)
	case errors.Is(err, registry.ErrChanged):
		reason = err.Error()
	case ctx.Err() != nil:
		reason = "the login took too long"
	}
	return later(protocol.LoginUnavailable, 2*time.Second, reason)
}

func (a *Accounts) login(ctx context.Context, r protocol.LoginRequest, token string, from Client) (_ seat.Identity, err error) {
	if err := a.Banned(seat.Identity{}, from.Address); err != nil {
		return seat.Identity{}, err
	}
	if r.QueueTicket != "" {
		room, _ := a.opts.Room(0)
		if err := a.queue.poll(r.QueueTicket, room, a.opts.Now()); err != nil {
			return seat.Identity{}, err
		}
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
	if token != "" {
		p.token.Hash = digest(token)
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
	if kind == kindGuest || strings.HasPrefix(kind, kindJWT) || from.Local {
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
		err = a.record(ctx, registry.Entry{Account: account, Player: player, MaxPlayers: a.opts.PlayersPerAccount, Token: p.token})
		twin, taken, refusal := errors.Is(err, registry.ErrCredentialTaken), errors.Is(err, registry.ErrNameTaken), nameRefusal(player.Name, err)
		switch {
		case errors.Is(err, registry.ErrTooManyPlayers):
			return seat.Identity{}, refuse(protocol.LoginBadRequest, "an account can have %d players; choose one of those that it has", a.opts.PlayersPerAccount)
		case !twin && !taken:
			return who, err
		case twin && r.Register:
			return seat.Identity{}, nameTaken(p.firstName)
		case r.Register || races == maxRaces:
			return seat.Identity{}, refusal
		}
		had := len(p.Players)
		if p.Account, err = a.registry.ByCredential(ctx, p.Kind, p.Login); err != nil {
			return seat.Identity{}, err
		}
		if len(p.Players) == had {
			if p.chosen || r.Player != "" {
				return seat.Identity{}, refusal
			}
			p.firstName = ""
		}
	}
}

// record saves a login for which the realm has room, and else gives it a place in the queue.
func (a *Accounts) record(ctx context.Context, e registry.Entry) error {
	room, online := a.opts.Room(e.Account.ID)
	if online {
		return a.registry.Enter(ctx, e)
	}
	// An account that is not saved yet has another ID at each try.
	if err := a.queue.admit(credentialID(e.Account.Credentials[0]), e.Account.ID, room, a.opts.Now()); err != nil {
		return err
	}
	err := a.registry.Enter(ctx, e)
	if err != nil {
		a.queue.release(e.Account.ID)
	}
	return err
}

func named(name string) func(Player) bool {
	key := fold.Name(name)
	return func(p Player) bool { return p.Key == key }
}

// pick finds the player to play, or drafts it, and the account too if that is new.
func (a *Accounts) pick(p proof, wanted string) (registry.Account, Player, error) {
	account, key := p.Account, fold.Name(wanted)
	if i := slices.IndexFunc(account.Players, func(player Player) bool {
		return player.Key == key || wanted == "" && player.ID == account.LastPlayer
	}); i >= 0 {
		return account, account.Players[i], nil
	}
	var ok bool
	if account.ID == 0 {
		account.Credentials = []registry.Credential{p.Credential}
		if account.ID, ok = a.store.NextID(); !ok {
			return account, Player{}, errNoIDs
		}
	}
	name := cmp.Or(wanted, p.firstName, "Player-"+rand.Text()[:8])
	player := Player{Account: account.ID, Name: name, Key: fold.Name(name), Guest: isGuest(account)}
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

func nameRefusal(name string, cause error) error {
	if errors.Is(cause, registry.ErrLookAlike) {
		return refuse(protocol.LoginNameTaken, "the name %q looks like one that is taken; choose another", name)
	}
	return nameTaken(name)
}
