package accounts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The kinds of account, as they are saved.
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

// A proof is an account that the client may use, or make if its ID is 0.
type proof struct {
	store.Account
	// firstName is for a first player that the request does not name. If the client
	// did not choose it, a made-up one will do as well.
	firstName string
	chosen    bool
}

func (a *Accounts) prove(ctx context.Context, r protocol.LoginRequest, from Client) (proof, error) {
	given := 0
	for _, field := range []string{r.Guest, r.Name + r.Password, r.Device, r.JWT, r.Handover} {
		if field != "" {
			given++
		}
	}
	switch {
	case given != 1 || r.Handover != "":
		return proof{}, refuse(protocol.LoginBadRequest, "a login needs exactly one of: guest, name and password, device, jwt")
	case r.Register && r.Name == "":
		return proof{}, refuse(protocol.LoginBadRequest, "register needs a name and a password")
	case r.Guest != "":
		return a.proveGuest(ctx, r)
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
		return proof{}, refuse(protocol.LoginBadRequest, "a password must have from 1 to %d bytes", maxPasswordBytes)
	}
	if r.Register {
		return a.register(ctx, name, r.Password)
	}
	return a.provePassword(ctx, name, r.Password, from)
}

func (a *Accounts) proveGuest(ctx context.Context, r protocol.LoginRequest) (proof, error) {
	if !a.opts.Guests {
		return proof{}, refuse(protocol.LoginDisabled, "this realm takes no guests; log in with an account, or start the server with --guests")
	}
	name, err := cleanName(r.Guest)
	if err != nil {
		return proof{}, err
	}
	if r.Player != "" && fold.Name(r.Player) != fold.Name(name) {
		return proof{}, refuse(protocol.LoginBadRequest, "a guest has one player, of its own name; leave player out")
	}
	account, err := a.store.Account(ctx, kindGuest, fold.Name(name))
	return proof{account, name, true}, err
}

func (a *Accounts) proveDevice(ctx context.Context, secret string) (proof, error) {
	if !a.opts.Devices {
		return proof{}, refuse(protocol.LoginDisabled, "this realm takes no device logins")
	}
	if len(secret) < minDeviceBytes || len(secret) > maxDeviceBytes {
		return proof{}, refuse(protocol.LoginBadRequest, "a device secret must be random text of %d to %d bytes", minDeviceBytes, maxDeviceBytes)
	}
	// The secret is random, so a fast hash is enough to keep it from a reader of the database.
	sum := sha256.Sum256([]byte(secret))
	account, err := a.store.Account(ctx, kindDevice, hex.EncodeToString(sum[:]))
	return proof{Account: account}, err
}

func (a *Accounts) proveToken(ctx context.Context, token string) (proof, error) {
	if a.tokens == nil {
		return proof{}, refuse(protocol.LoginDisabled, "this realm takes no tokens; set a key under [accounts.jwt]")
	}
	c, err := a.tokens.check(token)
	if err != nil {
		return proof{}, err
	}
	name, _ := cleanName(c.Name)
	account, err := a.store.Account(ctx, kindJWT, c.Subject)
	return proof{Account: account, firstName: name}, err
}

func (a *Accounts) register(ctx context.Context, name, password string) (proof, error) {
	if !a.opts.Registration {
		return proof{}, refuse(protocol.LoginDisabled, "this realm takes no new accounts")
	}
	if utf8.RuneCountInString(password) < a.opts.MinPasswordLength {
		return proof{}, refuse(protocol.LoginBadRequest, "a password needs at least %d characters", a.opts.MinPasswordLength)
	}
	account, err := a.store.Account(ctx, kindPassword, fold.Name(name))
	if err == nil && account.ID != 0 {
		return proof{}, nameTaken(name)
	}
	return proof{account, name, true}, err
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
	account, err := a.store.Account(ctx, kindPassword, key)
	if err == nil {
		var right bool
		if right, err = a.hasher.matches(ctx, account.Secret, password); err == nil && !right {
			return proof{}, refuse(protocol.LoginBadCredentials, "the name or the password is wrong")
		}
	}
	a.giveBack(quotas)
	return proof{account, name, true}, err
}
