package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/mention"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// A Deletion is an account that is gone, and whose traces have yet to be erased. It is saved until they are.
type Deletion struct {
	Account uint64
	Players []mention.Player
}

// AuditAction is that of the audit log's entry of a deletion, which is the one place where the names stay.
const AuditAction = "ERASE"

// Delete removes an account from these tables, saves its Deletion, and records in the audit log who has asked for it.
func (r Registry) Delete(ctx context.Context, account uint64, by string) error {
	return r.change(ctx, func(c *store.Conn) (refusal, err error) {
		a, err := load(c, account)
		if a.ID == 0 || err != nil {
			return ErrChanged, err
		}
		s, d := statements{Conn: c}, Deletion{Account: account}
		var described []string
		for _, p := range a.Players {
			former, err := formerNames(c, p.ID)
			if err != nil {
				return nil, err
			}
			gone := mention.Player{ID: p.ID, Names: append([]string{p.Name}, former...)}
			d.Players = append(d.Players, gone)
			described = append(described, fmt.Sprintf("%s (%d)", strings.Join(gone.Names, ", once "), p.ID))
			s.run(`DELETE FROM former_names WHERE player = $1`, int64(p.ID))
			s.run(`DELETE FROM likenesses WHERE player = $1`, int64(p.ID))
		}
		for _, table := range []string{"login_tokens", "links", "players"} {
			s.run(`DELETE FROM `+table+` WHERE account = $1`, int64(account))
		}
		s.run(`DELETE FROM accounts WHERE id = $1`, int64(account))
		record, _ := json.Marshal(d) // plain fields cannot fail
		s.run(`INSERT INTO deletions (account, record) VALUES ($1, $2)`, int64(account), string(record))
		if s.err != nil {
			return nil, s.err
		}
		return nil, c.Audit(store.AuditEntry{Actor: by, Action: AuditAction, Target: fmt.Sprint("account ", account), Detail: strings.Join(described, "; ")})
	})
}

// Deletions lists up to limit of those that are not finished.
func (r Registry) Deletions(ctx context.Context, limit int) ([]Deletion, error) {
	return store.Read(ctx, r.store, func(c *store.Conn) (list []Deletion, damage error) {
		var record string
		err := c.Each(`SELECT record FROM deletions ORDER BY account LIMIT $1`, []any{limit}, func() {
			list = append(list, Deletion{})
			damage = errors.Join(damage, json.Unmarshal([]byte(record), &list[len(list)-1]))
		}, &record)
		return list, errors.Join(err, damage)
	})
}

// Finish forgets a deletion.
func (r Registry) Finish(ctx context.Context, account uint64) error {
	_, err := store.Write(ctx, r.store, func(c *store.Conn) (bool, error) {
		return c.Exec(`DELETE FROM deletions WHERE account = $1`, int64(account))
	})
	return err
}
