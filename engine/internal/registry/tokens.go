package registry

import (
	"context"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// MaxTokens is how many an account keeps. A further one ends the one that was used longest ago.
const MaxTokens = 16

// A Token lets a client log in again without its first proof.
type Token struct {
	Hash   string
	Player uint64
	Used   time.Time
	// Renewed says that it is the proof of this login, and so must exist.
	Renewed bool
}

func (s *statements) saveToken(t Token, p store.Player) {
	if t.Hash == "" {
		return
	}
	s.run(`INSERT INTO login_tokens (hash, account, player, used) VALUES ($1, $2, $3, $4)
ON CONFLICT (hash) DO UPDATE SET player = excluded.player, used = excluded.used`, t.Hash, int64(p.Account), int64(p.ID), p.LastLogin.UnixMilli())
	if !t.Renewed {
		s.run(`DELETE FROM login_tokens WHERE account = $1 AND hash <> $2 AND hash NOT IN
(SELECT hash FROM login_tokens WHERE account = $1 AND hash <> $2 ORDER BY used DESC LIMIT $3)`, int64(p.Account), t.Hash, MaxTokens-1)
	}
}

// A Bearer is a token with its account.
type Bearer struct {
	Account
	Token Token
}

// ByToken finds the account of a token's hash.
func (r Registry) ByToken(ctx context.Context, hash string) (Bearer, error) {
	return store.Read(ctx, r.store, func(c *store.Conn) (b Bearer, err error) {
		var account uint64
		b.Token = Token{Hash: hash, Renewed: true}
		found, err := c.Row(`SELECT account, player, used FROM login_tokens WHERE hash = $1`, []any{hash},
			&account, &b.Token.Player, store.Millis(&b.Token.Used))
		if found && err == nil {
			b.Account, err = load(c, account)
		}
		return b, err
	})
}

// Revoke ends one of an account's tokens, or all of them if hash is empty.
func (r Registry) Revoke(ctx context.Context, account uint64, hash string) error {
	_, err := store.Write(ctx, r.store, func(c *store.Conn) (bool, error) {
		return c.Exec(`DELETE FROM login_tokens WHERE account = $1 AND (hash = $2 OR $2 = '')`, int64(account), hash)
	})
	return err
}

// TokensUsed says when each of an account's tokens was last used.
func (r Registry) TokensUsed(ctx context.Context, account uint64) ([]time.Time, error) {
	return store.Read(ctx, r.store, func(c *store.Conn) (times []time.Time, _ error) {
		var used time.Time
		err := c.Each(`SELECT used FROM login_tokens WHERE account = $1 ORDER BY used`, []any{int64(account)},
			func() { times = append(times, used) }, store.Millis(&used))
		return times, err
	})
}
