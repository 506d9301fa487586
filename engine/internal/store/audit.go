package store

import (
	"context"
	"math"
	"time"
)

const (
	// maxAuditEntries is for each actor, so that a viewer's refused requests cannot push out what an operator did.
	maxAuditEntries = 50_000
	// auditTrimEvery is how many entries pass between two trims, which read the whole log.
	auditTrimEvery = 250
)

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
	_, err := Write(ctx, s, func(c *Conn) (bool, error) { return true, c.Audit(e) })
	return err
}

// Audit adds an entry in the commit of a Write.
func (c *Conn) Audit(e AuditEntry) error {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	var id int64
	if _, err := c.Row(`SELECT coalesce(max(id), 0) + 1 FROM audit`, nil, &id); err != nil {
		return err
	}
	_, err := c.Exec(`INSERT INTO audit (id, time, actor, address, action, target, detail, error) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		id, toMillis(e.Time), text(e.Actor, maxShortText), text(e.Address, maxShortText), text(e.Action, maxShortText),
		text(e.Target, maxShortText), text(e.Detail, maxLongText), text(e.Error, maxLongText))
	if err == nil && id > maxAuditEntries && id%auditTrimEvery == 0 {
		err = trimAudit(c.q)
	}
	return err
}

func trimAudit(q *session) error {
	var actor string
	var actors []string
	err := q.each(`SELECT DISTINCT actor FROM audit`, nil, func() { actors = append(actors, actor) }, &actor)
	for i := 0; i < len(actors) && err == nil; i++ {
		_, err = q.exec(`DELETE FROM audit WHERE actor = $1 AND id <= (SELECT id FROM audit WHERE actor = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)`,
			actors[i], maxAuditEntries)
	}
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
