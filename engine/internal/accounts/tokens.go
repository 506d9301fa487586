package accounts

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/registry"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// digest keeps a secret from a reader of the database. The secret is random, so a fast hash is enough.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func newLoginToken() string { return rand.Text() + rand.Text() }

// bearer finds the account of a login token that is still good.
func (a *Accounts) bearer(ctx context.Context, token string) (registry.Bearer, error) {
	b, err := a.registry.ByToken(ctx, digest(token))
	switch {
	case err != nil:
	case b.ID == 0 || a.opts.Now().Sub(b.Token.Used) > time.Duration(a.opts.LoginTokenDays)*24*time.Hour:
		err = refuse(protocol.LoginBadCredentials, "the login token is revoked or has expired; log in again")
	case isGuest(b.Account) && !a.opts.Guests:
		err = errNoGuests
	}
	return b, err
}

func isGuest(account registry.Account) bool { return account.Of(kindGuest) != nil }

// proveLoginToken leads to the player that the token last logged in.
func (a *Accounts) proveLoginToken(ctx context.Context, r protocol.LoginRequest) (proof, error) {
	b, err := a.bearer(ctx, r.LoginToken)
	if err != nil {
		return proof{}, err
	}
	if isGuest(b.Account) && r.Player != "" && !slices.ContainsFunc(b.Players, named(r.Player)) {
		return proof{}, errGuestsPlayer
	}
	b.LastPlayer = b.Token.Player
	return proof{Account: b.Account, Credential: b.Credentials[0], token: b.Token}, nil
}
