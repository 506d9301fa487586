package accounts

import (
	"context"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/registry"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Options says which proofs the realm takes.
func (a *Accounts) Options() protocol.LoginOptions {
	o := protocol.LoginOptions{
		Guests: a.opts.Guests, Registration: a.opts.Registration, Devices: a.opts.Devices, Renaming: a.opts.Renaming,
		MinPasswordLength: a.opts.MinPasswordLength, Issuers: []string{},
	}
	for _, each := range a.issuers {
		o.Issuers = append(o.Issuers, each.Name)
	}
	return o
}

// Serve does what an account's owner asks, and gives the answer's body. Every error is a *protocol.LoginError.
func (a *Accounts) Serve(ctx context.Context, action string, r protocol.AccountRequest, from Client) (any, error) {
	answer, err := a.serve(ctx, action, r, from)
	if err != nil {
		return nil, explain(ctx, err)
	}
	return answer, nil
}

func (a *Accounts) serve(ctx context.Context, action string, r protocol.AccountRequest, from Client) (any, error) {
	e, err := a.open(ctx, action, r, from)
	if err != nil {
		return nil, err
	}
	switch action {
	case protocol.AccountShow:
	case protocol.AccountLink:
		err = a.link(ctx, e, r, from)
	case protocol.AccountUnlink:
		err = e.Unlink(ctx, r.Credential)
	case protocol.AccountPassword:
		if e.Of(kindPassword) == nil {
			return nil, refuse(protocol.LoginBadRequest, "the account has no password; link one")
		}
		err = e.SetPassword(ctx, r.Password)
	case protocol.AccountRename:
		err = a.rename(ctx, e, r.Name, from)
	case protocol.AccountLogout:
		return struct{}{}, e.LogOut(ctx, r.Everywhere)
	case protocol.AccountExport:
		return a.opts.Export(ctx, e)
	case protocol.AccountDelete:
		return struct{}{}, e.Delete(ctx, "its owner")
	default:
		return nil, refuse(protocol.LoginBadRequest, "there is no action %.64q; docs/protocol.md lists them", action)
	}
	return e.Describe(), err
}

// open asks for the password before a change by which a stolen token could take the account over.
func (a *Accounts) open(ctx context.Context, action string, r protocol.AccountRequest, from Client) (*Editor, error) {
	b, err := a.bearer(ctx, r.LoginToken)
	if err != nil {
		return nil, err
	}
	e, err := a.editor(b.Account, b.Token.Player, b.Token.Hash)
	if err != nil || action == protocol.AccountShow || action == protocol.AccountLogout {
		return e, err
	}
	if err := a.Banned(Identity(*e.Player), from.Address); err != nil && action != protocol.AccountExport {
		return nil, err
	}
	if wait := a.take([]quota{{a.changes, formatID(e.ID)}}); wait > 0 {
		return nil, later(protocol.LoginRateLimited, wait, "too many requests about this account")
	}
	password := e.Of(kindPassword)
	switch {
	case password == nil || action == protocol.AccountRename || action == protocol.AccountExport:
	case r.CurrentPassword == "" || len(r.CurrentPassword) > maxPasswordBytes:
		err = refuse(protocol.LoginBadCredentials, "this needs the account's password, as current_password")
	default:
		_, err = a.provePassword(ctx, password.Login, r.CurrentPassword, from)
	}
	return e, err
}

func (a *Accounts) link(ctx context.Context, e *Editor, r protocol.AccountRequest, from Client) error {
	c, name, err := a.credentialOf(ctx, r)
	if err != nil {
		return err
	}
	if isGuest(e.Account) {
		if wait := a.take(a.newAccountQuotas(c.Kind, from)); wait > 0 {
			return later(protocol.LoginRateLimited, wait, "too many new accounts from this address")
		}
		if err := a.vetoName(ctx, *e.Player, name, from); err != nil {
			return err
		}
	}
	return e.Link(ctx, c, name)
}

// credentialOf checks what is to be linked as a first login would. name is that of a password.
func (a *Accounts) credentialOf(ctx context.Context, r protocol.AccountRequest) (c registry.Credential, name string, err error) {
	var p proof
	switch {
	case countGiven(r.Name+r.Password, r.Device, r.JWT) != 1:
		err = refuse(protocol.LoginBadRequest, "a link needs exactly one of: name and password, device, jwt")
	case r.Device != "":
		p, err = a.proveDevice(ctx, r.Device)
	case r.JWT != "":
		p, err = a.proveToken(ctx, r.JWT)
	default:
		if name, err = cleanName(r.Name); err == nil {
			p, err = a.register(ctx, name, r.Password)
		}
		if err == nil {
			p.Secret, err = a.hasher.hash(ctx, r.Password)
		}
	}
	return p.Credential, name, err
}

func (a *Accounts) rename(ctx context.Context, e *Editor, name string, from Client) error {
	if !a.opts.Renaming {
		return refuse(protocol.LoginDisabled, "on this realm only an operator can rename a player")
	}
	name, err := cleanName(name)
	if err != nil {
		return err
	}
	if err := a.vetoName(ctx, *e.Player, name, from); err != nil {
		return err
	}
	return e.Rename(ctx, name)
}

// vetoName asks the game about a new name beforehand, since one that it refuses would lock the player out.
func (a *Accounts) vetoName(ctx context.Context, p Player, name string, from Client) error {
	if name == "" {
		return nil
	}
	p.Name, p.Key = name, fold.Name(name)
	return a.admit(ctx, Identity(p), from.Address)
}
