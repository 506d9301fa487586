package realm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/amend"
	"github.com/hotbay-engine/hotbay/engine/internal/ledger"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A post to everyone is only a record. Each player is given their copy when they are online, together with a mark
// that they have had it, so it costs the same whatever the realm's size. A withdrawn post is dropped in the same way.

const (
	mailingName = "mailing"
	// maxMailings is how many are remembered. Only those that no login needs any more are forgotten.
	maxMailings = 2000
	// maxLasting keeps posts to everyone, which may never expire, from leaving no room for a post to a list.
	maxLasting = 1000
)

// ErrBadMailing is wrapped by the refusals of Mail and Withdraw.
var ErrBadMailing = errors.New("the post is refused")

// A Mailing is one post by an operator, to some players or to everyone. Its ID is that of each player's copy.
type Mailing struct {
	ID       uint64    `json:"id"`
	Time     time.Time `json:"time"`
	Operator string    `json:"operator"`
	Message  uint16    `json:"message"`
	// Payload is that of a post to All, which goes to the players who existed when it was made.
	Payload   []byte    `json:"payload,omitempty"`
	All       bool      `json:"all,omitempty"`
	Receivers int       `json:"receivers,omitempty"`
	Expires   time.Time `json:"expires,omitzero"`
	Withdrawn bool      `json:"withdrawn,omitempty"`
}

func (m *Mailing) expired() bool { return !m.Expires.IsZero() && time.Now().After(m.Expires) }

// lasts reports that a login may still need it.
func (m *Mailing) lasts() bool { return (m.All || m.Withdrawn) && !m.expired() }

func (m *Mailing) post(player uint64, payload []byte) saved.Post {
	p := saved.Post{ID: m.ID, To: saved.PlayerOwner(player), Message: m.Message, Payload: payload, Cause: player}
	if !m.Expires.IsZero() {
		p.ExpiresMS = m.Expires.UnixMilli()
	}
	return p
}

func (m *Mailing) row() saved.Row {
	record, _ := json.Marshal(m) // its times are checked, and nothing else can fail
	return saved.AttributeRow(saved.RealmOwner, mailingName, fmt.Sprintf("%016x", m.ID), abi.BytesValue(record))
}

// reloadMailings reads them, and brings the players here up to date with those that another node has made or withdrawn.
func (r *Realm) reloadMailings(ctx context.Context) error {
	read := make(chan error, 1)
	r.Store.Load(saved.RealmOwner, func(rows []saved.Row, err error) { read <- cmp.Or(err, r.takeMailings(rows)) })
	r.Scheduler.AwaitStore()
	select {
	case err := <-read:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *Realm) takeMailings(rows []saved.Row) error {
	var withdrawn []uint64
	var given saved.Batch
	r.mu.Lock()
	for _, row := range rows {
		var m Mailing
		if name, _, v := row.Attribute(); name != mailingName {
			continue
		} else if err := json.Unmarshal([]byte(v.Data), &m); err != nil {
			r.mu.Unlock()
			return err
		}
		i, known := slices.BinarySearchFunc(r.mailings, m.ID, func(m Mailing, id uint64) int { return cmp.Compare(m.ID, id) })
		if !known {
			r.mailings = slices.Insert(r.mailings, i, m)
		}
		if m.Withdrawn && (!known || !r.mailings[i].Withdrawn) {
			r.mailings[i].Withdrawn, withdrawn = true, append(withdrawn, m.ID)
		}
	}
	for excess := len(r.mailings) - maxMailings; excess > 0; excess-- {
		if i := slices.IndexFunc(r.mailings, func(old Mailing) bool { return !old.lasts() }); i >= 0 {
			r.mailings = slices.Delete(r.mailings, i, i+1)
		}
	}
	for _, st := range r.players.Values() {
		r.giveMail(st, &given)
	}
	if len(given.Rows) > 0 {
		r.Store.Commit(given, nil)
	}
	r.mu.Unlock()
	for _, id := range withdrawn {
		r.takeBack(id, "")
	}
	return nil
}

// Mailings lists those that are remembered, oldest first.
func (r *Realm) Mailings() []Mailing {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clone(r.mailings)
}

// Mail posts to everyone, or else gives each of some players a payload, all in one commit. It returns once that is safe.
func (r *Realm) Mail(ctx context.Context, m Mailing, payloads map[uint64][]byte) (Mailing, error) {
	if err := r.Store.Down(); err != nil {
		return m, err
	}
	r.mu.Lock()
	b, err := r.addMailing(&m)
	if err != nil {
		r.mu.Unlock()
		return m, err
	}
	for player, payload := range payloads {
		b.Posts = append(b.Posts, m.post(player, payload))
	}
	for _, st := range r.players.Values() {
		r.giveMail(st, &b)
	}
	safe := r.commit(b)
	r.mu.Unlock()
	return m, safe(ctx)
}

// commit hands a batch that changes the mailings to the store, and returns the function that waits for it.
func (r *Realm) commit(b saved.Batch) func(context.Context) error {
	safe := make(chan struct{})
	r.Store.Commit(b, func() {
		r.Announce(mailingName)
		close(safe)
	})
	return func(ctx context.Context) error {
		r.Scheduler.AwaitStore()
		select {
		case <-safe:
			return nil
		case <-ctx.Done():
			return fmt.Errorf("the change is not saved yet, and may still be: %w", ctx.Err())
		}
	}
}

// addMailing is called under the lock, which keeps the mailings' IDs in the order of their commits.
func (r *Realm) addMailing(m *Mailing) (b saved.Batch, err error) {
	b.Reason, b.Operator = "post", m.Operator
	id, reserved := r.Store.NextID()
	if !reserved {
		return b, errors.New("no IDs can be reserved right now")
	}
	i, err := roomFor(m, r.mailings)
	if err != nil {
		return b, err
	}
	if i >= 0 {
		b.Rows = append(b.Rows, saved.Row{Owner: saved.RealmOwner, Key: r.mailings[i].row().Key})
		r.mailings = slices.Delete(r.mailings, i, i+1)
	}
	m.ID, m.Time = id, time.Now().UTC()
	r.mailings = append(r.mailings, *m)
	b.Rows = append(b.Rows, m.row())
	return b, nil
}

// roomFor finds the mailing that is forgotten for a new one, or -1 if none need be.
func roomFor(m *Mailing, mailings []Mailing) (int, error) {
	lasting := 0
	for i := range mailings {
		if mailings[i].lasts() {
			lasting++
		}
	}
	i := slices.IndexFunc(mailings, func(old Mailing) bool { return !old.lasts() })
	switch {
	case m.All && lasting >= maxLasting:
		return -1, fmt.Errorf("%w: %d posts to everyone or withdrawn ones have yet to expire; post to a list instead", ErrBadMailing, lasting)
	case len(mailings) < maxMailings:
		return -1, nil
	case i < 0:
		return -1, fmt.Errorf("%w: %d posts to everyone or withdrawn ones have yet to expire", ErrBadMailing, lasting)
	}
	return i, nil
}

// giveMail adds to a batch the posts to everyone that a player has yet to be given. It is called under the lock.
func (r *Realm) giveMail(st *stay, b *saved.Batch) {
	player, before := st.player.Player, st.mailed
	for i := range r.mailings {
		if m := &r.mailings[i]; m.All && before != 0 && m.ID > before && !m.Withdrawn && !m.expired() {
			b.Posts, st.mailed = append(b.Posts, m.post(player, m.Payload)), m.ID
		}
	}
	if st.mailed != before {
		b.Rows = append(b.Rows, saved.AttributeRow(saved.PlayerOwner(player), saved.MailedName, "", abi.IntValue(int64(st.mailed))))
	}
}

// openMail brings a player who logs in up to date with the mailings, and returns their rows without withdrawn posts.
func (r *Realm) openMail(st *stay, rows []saved.Row) []saved.Row {
	// IDs rise, so a player's own is above those of the mailings before they existed.
	st.mailed = max(st.player.Player, uint64(saved.ValueAmong(rows, saved.MailedName+"\x00").Int()))
	if len(r.mailings) == 0 {
		return rows
	}
	withdrawn := saved.Batch{Reason: ledger.Withdrawn}
	rows = slices.DeleteFunc(rows, func(row saved.Row) bool {
		gone := r.withdrawn(row)
		if gone {
			withdrawn.Rows = append(withdrawn.Rows, saved.Row{Owner: row.Owner, Key: row.Key})
		}
		return gone
	})
	var given saved.Batch
	r.giveMail(st, &given)
	for _, b := range [...]saved.Batch{withdrawn, given} {
		if len(b.Rows) > 0 {
			r.Store.Commit(b, nil)
		}
	}
	return rows
}

// withdrawn is called under the lock.
func (r *Realm) withdrawn(row saved.Row) bool {
	if !row.Is(saved.PostName) {
		return false
	}
	_, _, v := row.Attribute()
	id := saved.ReadPost("", v).ID
	return slices.ContainsFunc(r.mailings, func(m Mailing) bool { return m.Withdrawn && m.ID == id })
}

// WithoutWithdrawn leaves out of a player's saved rows the posts that their next login will drop.
func (r *Realm) WithoutWithdrawn(rows []saved.Row) []saved.Row {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.DeleteFunc(rows, r.withdrawn)
}

// Withdraw takes a mailing back from all who have not consumed it. Those who are online lose it with their next turn.
func (r *Realm) Withdraw(ctx context.Context, id uint64, operator string) error {
	r.mu.Lock()
	i := slices.IndexFunc(r.mailings, func(m Mailing) bool { return m.ID == id })
	if i < 0 {
		r.mu.Unlock()
		return fmt.Errorf("%w: there is no batch %d; hotbay post list shows them", ErrBadMailing, id)
	}
	r.mailings[i].Withdrawn = true
	safe := r.commit(saved.Batch{Rows: []saved.Row{r.mailings[i].row()}})
	r.mu.Unlock()
	// Once this is safe, every copy that was on its way has reached its player's queue.
	err := safe(ctx)
	if err == nil {
		r.takeBack(id, operator)
	}
	return err
}

func (r *Realm) takeBack(id uint64, operator string) {
	r.AmendOnline(amend.Amendment{Operator: operator, Reason: ledger.Withdrawn, Set: []saved.Row{{Key: saved.Post{ID: id}.Row().Key}}})
}

// AmendOnline gives an amendment to each of the realm's players on this node, and returns at once.
func (r *Realm) AmendOnline(a amend.Amendment) {
	for _, p := range r.Players() {
		if p.Realm == "" {
			p.Amend(a, nil)
		}
	}
}
