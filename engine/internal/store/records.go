package store

import (
	"context"
	"math"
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

// An AuditEntry is one thing that an operator did or tried.
type AuditEntry struct {
	// ID is given by the store, and rises.
	ID      uint64    `json:"id"`
	Time    time.Time `json:"time"`
	Actor   string    `json:"actor"`
	Address string    `json:"address,omitempty"`
	Action  string    `json:"action"`
	Target  string    `json:"target,omitempty"`
	Detail  string    `json:"detail,omitempty"`
	Error   string    `json:"error,omitempty"`
}

// Audit returns once the entry is safe. A zero Time means now.
func (s *Store) Audit(ctx context.Context, e AuditEntry) error {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	_, err := ask(ctx, s, writes, func(q *session) (bool, error) {
		return q.exec(`
INSERT INTO audit (id, time, actor, address, action, target, detail, error)
VALUES ((SELECT coalesce(max(id), 0) + 1 FROM audit), $1, $2, $3, $4, $5, $6, $7)`,
			toMillis(e.Time), text(e.Actor, maxShortText), text(e.Address, maxShortText), text(e.Action, maxShortText),
			text(e.Target, maxShortText), text(e.Detail, maxLongText), text(e.Error, maxLongText))
	})
	return err
}

// AuditLog lists the entries whose ID is below before, newest first. 0 starts at the newest.
func (s *Store) AuditLog(ctx context.Context, before uint64, limit int) ([]AuditEntry, error) {
	if before == 0 || before > math.MaxInt64 {
		before = math.MaxInt64
	}
	return ask(ctx, s, reads, func(q *session) ([]AuditEntry, error) {
		entries := []AuditEntry{}
		var e AuditEntry
		err := q.each(`SELECT id, time, actor, address, action, target, detail, error FROM audit WHERE id < $1 ORDER BY id DESC LIMIT $2`,
			[]any{int64(before), listLimit(limit)}, func() { entries = append(entries, e) },
			&e.ID, millis{&e.Time}, &e.Actor, &e.Address, &e.Action, &e.Target, &e.Detail, &e.Error)
		return entries, err
	})
}
