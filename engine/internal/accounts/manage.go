package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/registry"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// maxCredentials is how many an account may have.
const maxCredentials = 16

// An Editor makes one change to an account, for its owner or for an operator. Its refusals are *protocol.LoginError.
type Editor struct {
	a *Accounts
	// Account is as it will be saved, and read as it was.
	registry.Account
	read registry.Account
	// Player is the one of its players that the change is about.
	Player *Player
	// token is the hash of the owner's own login token, which outlives a change that revokes the others.
	token string
}

func (a *Accounts) editor(account registry.Account, player uint64, token string) (*Editor, error) {
	e := &Editor{a: a, Account: account, read: account, token: token}
	e.Credentials, e.Players = slices.Clone(account.Credentials), slices.Clone(account.Players)
	i := slices.IndexFunc(e.Players, func(p Player) bool { return p.ID == player })
	if i < 0 {
		return nil, fmt.Errorf("player %d: %w", player, ErrNotFound)
	}
	e.Player = &e.Players[i]
	return e, nil
}

// Edit opens a player's account for an operator.
func (a *Accounts) Edit(ctx context.Context, p Player) (*Editor, error) {
	account, err := a.registry.ByID(ctx, p.Account)
	if err != nil {
		return nil, err
	}
	return a.editor(account, p.ID, "")
}

// credentialID names a credential, and gives nothing of it away.
func credentialID(c registry.Credential) string { return digest(c.Kind + "\x00" + c.Login)[:12] }

// Describe leaves out every secret.
func (e *Editor) Describe() protocol.Account {
	out := protocol.Account{ID: e.ID, Guest: isGuest(e.Account)}
	for _, c := range e.Credentials {
		shown := protocol.Credential{ID: credentialID(c), Kind: c.Kind}
		if c.Kind != kindDevice {
			shown.Name = c.Login
		}
		out.Credentials = append(out.Credentials, shown)
	}
	for _, p := range e.Players {
		out.Players = append(out.Players, protocol.AccountPlayer{ID: p.ID, Name: p.Name})
	}
	return out
}

// save also has a player log in again whose name or standing has changed, since a session keeps both.
func (e *Editor) save(ctx context.Context, revoke bool) error {
	err := e.a.registry.Update(ctx, e.read, e.Account, registry.Change{Revoke: revoke, Keep: e.token})
	switch {
	case errors.Is(err, registry.ErrNameTaken):
		return nameRefusal(e.Player.Name, err)
	case errors.Is(err, registry.ErrCredentialTaken):
		return refuse(protocol.LoginNameTaken, "another account logs in that way; unlink it there, or delete that account")
	case err == nil && !slices.Equal(e.Players, e.read.Players):
		e.a.opts.Evict(*e.Player, protocol.CloseRejoin, "the player's name or account has changed")
	}
	return err
}

// Link adds a credential. A guest becomes a real player by that, under the password's name or else their own.
func (e *Editor) Link(ctx context.Context, c registry.Credential, name string) error {
	same := func(other registry.Credential) bool { return credentialID(other) == credentialID(c) }
	guest := isGuest(e.Account)
	switch {
	case c.Kind == kindPassword && e.Of(kindPassword) != nil:
		return refuse(protocol.LoginBadRequest, "the account has a password already; change that one")
	case slices.ContainsFunc(e.Credentials, same):
		return nil
	case len(e.Credentials) >= maxCredentials:
		return refuse(protocol.LoginBadRequest, "an account can have %d ways to log in; unlink one first", maxCredentials)
	case guest:
		e.Credentials, e.Player.Guest = nil, false
		if name != "" {
			e.Player.Name, e.Player.Key = name, fold.Name(name)
		}
	}
	e.Credentials = append(e.Credentials, c)
	// Anyone may have logged in as the guest.
	return e.save(ctx, guest)
}

// Unlink removes a credential by its ID, and revokes the login tokens that may have come of it.
func (e *Editor) Unlink(ctx context.Context, id string) error {
	e.Credentials = slices.DeleteFunc(e.Credentials, func(c registry.Credential) bool { return credentialID(c) == id })
	switch len(e.Credentials) {
	case len(e.read.Credentials):
		return refuse(protocol.LoginBadRequest, "the account has no credential %.64q; give an ID from its list", id)
	case 0:
		return refuse(protocol.LoginBadRequest, "that is the account's only way to log in; link another first")
	}
	return e.save(ctx, true)
}

// SetPassword also revokes the login tokens. An account that had none logs in under the player's name from then on.
func (e *Editor) SetPassword(ctx context.Context, password string) error {
	secret, err := e.a.hashNew(ctx, password)
	if err != nil {
		return err
	}
	if e.Of(kindPassword) == nil {
		e.Credentials = slices.DeleteFunc(e.Credentials, func(c registry.Credential) bool { return c.Kind == kindGuest })
		e.Credentials, e.Player.Guest = append(e.Credentials, registry.Credential{Kind: kindPassword, Login: e.Player.Key}), false
	}
	e.Of(kindPassword).Secret = secret
	return e.save(ctx, true)
}

func (a *Accounts) checkNew(password string) error {
	if utf8.RuneCountInString(password) < a.opts.MinPasswordLength {
		return refuse(protocol.LoginBadRequest, "a password needs at least %d characters", a.opts.MinPasswordLength)
	}
	if len(password) > maxPasswordBytes {
		return errPasswordSize
	}
	return nil
}

func (a *Accounts) hashNew(ctx context.Context, password string) (string, error) {
	if err := a.checkNew(password); err != nil {
		return "", err
	}
	return a.hasher.hash(ctx, password)
}

// Rename gives the player another name. A name to log in with that was the player's follows it.
func (e *Editor) Rename(ctx context.Context, name string) error {
	name, err := cleanName(name)
	if err != nil {
		return err
	}
	for i, c := range e.Credentials {
		if (c.Kind == kindPassword || c.Kind == kindGuest) && c.Login == e.Player.Key {
			e.Credentials[i].Login = fold.Name(name)
		}
	}
	e.Player.Name, e.Player.Key = name, fold.Name(name)
	return e.save(ctx, false)
}

// LogOut revokes the owner's own token, or else all tokens, and then ends the account's session too.
func (e *Editor) LogOut(ctx context.Context, everywhere bool) error {
	if !everywhere {
		return e.a.registry.Revoke(ctx, e.ID, e.token)
	}
	if err := e.a.registry.Revoke(ctx, e.ID, ""); err != nil {
		return err
	}
	e.evictAll("the account has been logged out")
	return nil
}

// Delete removes the account, and leaves the rest to package erasure. by is for the audit log.
func (e *Editor) Delete(ctx context.Context, by string) error {
	for _, p := range e.Players {
		if err := e.a.opts.Away(Identity(p)); err != nil {
			return err
		}
	}
	if err := e.a.registry.Delete(ctx, e.ID, by); err != nil {
		return err
	}
	e.evictAll("the account has been deleted")
	return nil
}

func (e *Editor) evictAll(reason string) {
	for _, p := range e.Players {
		e.a.opts.Evict(p, protocol.CloseKicked, reason)
	}
}
