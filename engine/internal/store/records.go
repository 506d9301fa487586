package store

import (
	"context"
	"time"
)

// A Ban shuts out either an account or a range of addresses.
type Ban struct {
	Account uint64 `json:"account,omitempty"`
	// Address is an IP address or a CIDR range.
	Address string    `json:"address,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Created time.Time `json:"created,omitzero"`
	// Until is zero for a ban that never ends.
	Until time.Time `json:"until,omitzero"`
}

// SaveBan replaces any ban of the same target, and forgets those that had ended when b was made.
func (s *Store) SaveBan(ctx context.Context, b Ban) error {
	_, err := ask(ctx, s, writes, func(q *session) (bool, error) {
		if _, err := q.exec(`DELETE FROM bans WHERE until <> 0 AND until <= $1`, toMillis(b.Created)); err != nil {
			return false, err
		}
		return q.exec(`
INSERT INTO bans (account, address, reason, created, until) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (account, address) DO UPDATE SET reason = excluded.reason, created = excluded.created, until = excluded.until`,
			int64(b.Account), text(b.Address, maxShortText), text(b.Reason, maxLongText), toMillis(b.Created), toMillis(b.Until))
	})
	return err
}

// DeleteBan reports whether there was a ban of b's target.
func (s *Store) DeleteBan(ctx context.Context, b Ban) (bool, error) {
	return ask(ctx, s, writes, func(q *session) (bool, error) {
		return q.exec(`DELETE FROM bans WHERE account = $1 AND address = $2`, int64(b.Account), text(b.Address, maxShortText))
	})
}

// Bans lists the saved bans, oldest first. Some may have ended.
func (s *Store) Bans(ctx context.Context) ([]Ban, error) {
	return ask(ctx, s, reads, func(q *session) (bans []Ban, err error) {
		var b Ban
		err = q.each(`SELECT account, address, reason, created, until FROM bans ORDER BY created, account, address`, nil,
			func() { bans = append(bans, b) }, &b.Account, &b.Address, &b.Reason, millis{&b.Created}, millis{&b.Until})
		return bans, err
	})
}
