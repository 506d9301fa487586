// Package registry owns the tables of accounts: their credentials, their players' names and their login tokens.
// Package accounts decides what may be saved in them.
//
// An account's first credential is in its row of the table accounts, and the others are in links.
package registry

import (
	"context"
	"errors"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// The refusals of a change.
var (
	ErrCredentialTaken = errors.New("another account has that credential")
	ErrNameTaken       = errors.New("the name is taken")
	ErrTooManyPlayers  = errors.New("the account has no room for another player")
	ErrChanged         = errors.New("the account has changed meanwhile")
)

// A Credential is one way to log in. Kind and Login are unique together, and Secret is a password's hash.
type Credential struct{ Kind, Login, Secret string }

// An Account is some credentials, and the players that they lead to.
type Account struct {
	// ID is 0 when there is no such account.
	ID          uint64
	Credentials []Credential
	LastPlayer  uint64
	Players     []store.Player
}

// Of finds the first credential of a kind, or nil.
func (a *Account) Of(kind string) *Credential {
	if i := slices.IndexFunc(a.Credentials, func(c Credential) bool { return c.Kind == kind }); i >= 0 {
		return &a.Credentials[i]
	}
	return nil
}

// A Registry is the accounts of one store. Its methods may be called from any goroutine.
type Registry struct{ store *store.Store }

// New makes one.
func New(s *store.Store) Registry { return Registry{s} }

// change runs f in a commit. f must write nothing before it knows that it has no refusal.
func (r Registry) change(ctx context.Context, f func(*store.Conn) (refusal, err error)) error {
	refusal, err := store.Write(ctx, r.store, f)
	if err != nil {
		return err
	}
	return refusal
}

// ByID finds an account.
func (r Registry) ByID(ctx context.Context, id uint64) (Account, error) {
	return store.Read(ctx, r.store, func(c *store.Conn) (Account, error) { return load(c, id) })
}

// ByCredential finds the account that has one.
func (r Registry) ByCredential(ctx context.Context, kind, login string) (Account, error) {
	return store.Read(ctx, r.store, func(c *store.Conn) (Account, error) {
		id, err := holderOf(c, Credential{Kind: kind, Login: login})
		if id == 0 || err != nil {
			return Account{}, err
		}
		return load(c, id)
	})
}

func holderOf(c *store.Conn, of Credential) (account uint64, err error) {
	_, err = c.Row(`SELECT id FROM accounts WHERE kind = $1 AND login = $2
UNION ALL SELECT account FROM links WHERE kind = $1 AND login = $2`, []any{of.Kind, of.Login}, &account)
	return account, err
}

func load(c *store.Conn, id uint64) (a Account, err error) {
	var each Credential
	var lastPlayer uint64
	err = c.Each(`SELECT 0 AS place, last_player, kind, login, secret FROM accounts WHERE id = $1
UNION ALL SELECT place, 0, kind, login, secret FROM links WHERE account = $1 ORDER BY place`, []any{int64(id)}, func() {
		a.ID, a.LastPlayer, a.Credentials = id, max(a.LastPlayer, lastPlayer), append(a.Credentials, each)
	}, new(int), &lastPlayer, &each.Kind, &each.Login, &each.Secret)
	if a.ID != 0 && err == nil {
		a.Players, err = c.PlayersOf(id)
	}
	return a, err
}

// statements runs one after another, and keeps the first error.
type statements struct {
	*store.Conn
	err error
}

func (s *statements) run(query string, args ...any) {
	if s.err == nil {
		_, s.err = s.Exec(query, args...)
	}
}

// An Entry is a login.
type Entry struct {
	// Account is as it was read. One without players is made, with its one credential.
	Account Account
	// Player is made if its ID is new. Its LastLogin is the time.
	Player     store.Player
	MaxPlayers int
	// Token is saved or renewed, unless its hash is empty.
	Token Token
}

// Enter records a login: all of it, or on a refusal nothing.
func (r Registry) Enter(ctx context.Context, e Entry) error {
	return r.change(ctx, func(c *store.Conn) (refusal, err error) {
		p, account, now := e.Player, int64(e.Account.ID), e.Player.LastLogin.UnixMilli()
		saved, err := load(c, e.Account.ID)
		if err != nil {
			return nil, err
		}
		known := slices.ContainsFunc(saved.Players, func(other store.Player) bool { return other.ID == p.ID })
		if refusal, err = mayEnter(c, e, saved, known); refusal != nil || err != nil {
			return refusal, err
		}
		s, first := statements{Conn: c}, e.Account.Credentials[0]
		s.run(`INSERT INTO accounts (id, kind, login, secret, last_player, created) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (id) DO UPDATE SET last_player = excluded.last_player`, account, first.Kind, first.Login, first.Secret, int64(p.ID), now)
		s.run(`INSERT INTO players (id, account, name, name_key, guest, created, last_login) VALUES ($1, $2, $3, $4, $5, $6, $6)
ON CONFLICT (id) DO UPDATE SET last_login = excluded.last_login`, int64(p.ID), account, p.Name, p.Key, p.Guest, now)
		if !known {
			s.saveLikeness(p)
		}
		s.saveToken(e.Token, p)
		return nil, s.err
	})
}

func mayEnter(c *store.Conn, e Entry, saved Account, known bool) (refusal, err error) {
	switch {
	case saved.ID == 0 && len(e.Account.Players) == 0:
		if holder, err := holderOf(c, e.Account.Credentials[0]); holder != 0 || err != nil {
			return ErrCredentialTaken, err
		}
	case len(e.Account.Players) > 0 && !slices.Equal(saved.Credentials, e.Account.Credentials):
		return ErrChanged, nil // the proof may no longer hold
	}
	if e.Token.Renewed {
		if found, err := c.Row(`SELECT 1 FROM login_tokens WHERE hash = $1`, []any{e.Token.Hash}, new(int)); !found {
			return ErrChanged, err
		}
	}
	if refusal, err = mayHaveName(c, e.Player, !known); refusal != nil || err != nil {
		return refusal, err
	}
	if !known && len(saved.Players) >= e.MaxPlayers {
		return ErrTooManyPlayers, nil
	}
	return nil, nil
}

// A Change is what Update saves beside the account.
type Change struct {
	// Revoke ends the account's login tokens, but for the one whose hash is Keep.
	Revoke bool
	Keep   string
}

// Update saves the credentials of an account and the names of its players, if it still is as it was read.
func (r Registry) Update(ctx context.Context, read, now Account, more Change) error {
	return r.change(ctx, func(c *store.Conn) (refusal, err error) {
		if refusal, err = mayUpdate(c, read, now); refusal != nil || err != nil {
			return refusal, err
		}
		s, id := statements{Conn: c}, int64(now.ID)
		s.run(`DELETE FROM links WHERE account = $1`, id)
		for i, each := range now.Credentials {
			if i == 0 {
				s.run(`UPDATE accounts SET kind = $2, login = $3, secret = $4 WHERE id = $1`, id, each.Kind, each.Login, each.Secret)
			} else {
				s.run(`INSERT INTO links (account, place, kind, login, secret) VALUES ($1, $2, $3, $4, $5)`, id, i, each.Kind, each.Login, each.Secret)
			}
		}
		for i, p := range now.Players {
			if p != read.Players[i] {
				s.rename(read.Players[i], p)
			}
		}
		if more.Revoke {
			s.run(`DELETE FROM login_tokens WHERE account = $1 AND hash <> $2`, id, more.Keep)
		}
		return nil, s.err
	})
}

func mayUpdate(c *store.Conn, read, now Account) (refusal, err error) {
	saved, err := load(c, read.ID)
	sameName := func(a, b store.Player) bool { return a.Name == b.Name }
	if err != nil || !slices.Equal(saved.Credentials, read.Credentials) || !slices.EqualFunc(saved.Players, read.Players, sameName) {
		return ErrChanged, err
	}
	for i, p := range now.Players {
		if p == read.Players[i] {
			continue
		}
		if refusal, err = mayHaveName(c, p, true); refusal != nil || err != nil {
			return refusal, err
		}
	}
	for _, each := range now.Credentials {
		if holder, err := holderOf(c, each); holder != 0 && holder != now.ID || err != nil {
			return ErrCredentialTaken, err
		}
	}
	return nil, nil
}
