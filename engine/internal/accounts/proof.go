package accounts

import (
	"context"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/registry"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The kinds of credential, as they are saved.
const (
	kindGuest    = "guest"
	kindPassword = "password"
	kindDevice   = "device"
	kindJWT      = "jwt"
)

const (
	minDeviceBytes = 16
	maxDeviceBytes = 512
)

var (
	errNoGuests     = refuse(protocol.LoginDisabled, "this realm takes no guests; log in with an account, or start the server with --guests")
	errGuestsPlayer = refuse(protocol.LoginBadRequest, "a guest has one player, of its own name; leave player out")
	errPasswordSize = refuse(protocol.LoginBadRequest, "a password must have from 1 to %d bytes", maxPasswordBytes)
)

// A proof is an account that the client may use, or make if its ID is 0.
type proof struct {
	registry.Account
	// Credential is the one that was proved, and token the login token that stood in for it, if one did.
	registry.Credential
	token registry.Token
	// firstName is for a first player that the request does not name. If the client
	// did not choose it, a made-up one will do as well.
	firstName string
	chosen    bool
}

func countGiven(fields ...string) int {
	return len(slices.DeleteFunc(fields, func(field string) bool { return field == "" }))
}

// find gives the proof of a credential, with the secret that is saved for it.
func (a *Accounts) find(ctx context.Context, kind, login string) (p proof, err error) {
	p.Kind, p.Login = kind, login
	p.Account, err = a.registry.ByCredential(ctx, kind, login)
	if saved := p.Of(kindPassword); kind == kindPassword && saved != nil {
		p.Secret = saved.Secret
	}
	return p, err
}

func (a *Accounts) findNamed(ctx context.Context, kind, name string) (proof, error) {
	p, err := a.find(ctx, kind, fold.Name(name))
	p.firstName, p.chosen = name, true
	return p, err
}

func (a *Accounts) prove(ctx context.Context, r protocol.LoginRequest, from Client) (proof, error) {
	switch {
	case countGiven(r.Guest, r.Name+r.Password, r.Device, r.JWT, r.LoginToken) != 1 || r.Handover != "":
		return proof{}, refuse(protocol.LoginBadRequest, "a login needs exactly one of: guest, name and password, device, jwt, login_token")
	case r.Register && r.Name == "":
		return proof{}, refuse(protocol.LoginBadRequest, "register needs a name and a password")
	case r.Guest != "":
		return a.proveGuest(ctx, r)
	case r.LoginToken != "":
		return a.proveLoginToken(ctx, r)
	case r.Device != "":
		return a.proveDevice(ctx, r.Device)
	case r.JWT != "":
		return a.proveToken(ctx, r.JWT)
	}
	name, err := cleanName(r.Name)
	if err != nil {
		return proof{}, err
	}
	if r.Password == "" || len(r.Password) > maxPasswordBytes {
		return proof{}, errPasswordSize
	}
	if r.Register {
		return a.register(ctx, name, r.Password)
	}
	return a.provePassword(ctx, name, r.Password, from)
}

func (a *Accounts) proveGuest(ctx context.Context, r protocol.LoginRequest) (proof, error) {
	if !a.opts.Guests {
		return proof{}, errNoGuests
	}
	name, err := cleanName(r.Guest)
	if err != nil {
		return proof{}, err
	}
	if r.Player != "" && fold.Name(r.Player) != fold.Name(name) {
		return proof{}, errGuestsPlayer
	}
	return a.findNamed(ctx, kindGuest, name)
}

func (a *Accounts) proveDevice(ctx context.Context, secret string) (proof, error) {
	if !a.opts.Devices {
		return proof{}, refuse(protocol.LoginDisabled, "this realm takes no device logins")
	}
	if len(secret) < minDeviceBytes || len(secret) > maxDeviceBytes {
		return proof{}, refuse(protocol.LoginBadRequest, "a device secret must be random text of %d to %d bytes", minDeviceBytes, maxDeviceBytes)
	}
	return a.find(ctx, kindDevice, digest(secret))
}

func (a *Accounts) proveToken(ctx context.Context, token string) (proof, error) {
	if len(token) > maxTokenBytes {
		return proof{}, refuse(protocol.LoginBadRequest, "a token can have at most %d bytes", maxTokenBytes)
	}
	// An issuer's name claim is a real name, which must not become a player's unasked.
	if from := a.issuerOf(token); from != nil {
		subject, err := from.check(ctx, token)
		if err != nil {
			return proof{}, err
		}
		return a.find(ctx, kindJWT+":"+from.Name, subject)
	}
	if a.tokens == nil && len(a.issuers) > 0 {
		return proof{}, refuse(protocol.LoginBadCredentials, "the token's iss is none of this realm's [[accounts.issuer]]")
	} else if a.tokens == nil {
		return proof{}, refuse(protocol.LoginDisabled, "this realm takes no tokens; set a key under [accounts.jwt], or add an [[accounts.issuer]]")
	}
	c, err := a.tokens.check(token)
	if err != nil {
		return proof{}, err
	}
	p, err := a.find(ctx, kindJWT, c.Subject)
	p.firstName, _ = cleanName(c.Name)
	return p, err
}

func (a *Accounts) register(ctx context.Context, name, password string) (proof, error) {
	if !a.opts.Registration {
		return proof{}, refuse(protocol.LoginDisabled, "this realm takes no new accounts")
	}
	if err := a.checkNew(password); err != nil {
		return proof{}, err
	}
	p, err := a.findNamed(ctx, kindPassword, name)
	if err == nil && p.ID != 0 {
		return proof{}, nameTaken(name)
	}
	return p, err
}

func (a *Accounts) provePassword(ctx context.Context, name, password string, from Client) (proof, error) {
	key, address := fold.Name(name), source(from.Address)
	quotas := []quota{{a.pairFailures, address + " " + key}, {a.accountFailures, key}}
	if !from.Local {
		quotas = append(quotas, quota{a.addressFailures, address})
	}
	if wait := a.take(quotas); wait > 0 {
		return proof{}, later(protocol.LoginRateLimited, wait, "too many wrong passwords")
	}
	p, err := a.findNamed(ctx, kindPassword, name)
	if err == nil {
		var right bool
		if right, err = a.hasher.matches(ctx, p.Secret, password); err == nil && !right {
			return proof{}, refuse(protocol.LoginBadCredentials, "the name or the password is wrong")
		}
	}
	a.giveBack(quotas)
	return p, err
}
