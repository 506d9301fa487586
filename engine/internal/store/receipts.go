package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// ReceiptDays is how long a key is remembered at least.
const ReceiptDays = 400

// The refusals of PostOnce, which leave the key unused.
var (
	ErrNoReceiver   = errors.New(saved.NoSuchPlayer)
	ErrTooManyPosts = errors.New(saved.TooManyPosts)
)

// A Receipt says that a key has been used. It is saved in the commit of its post.
type Receipt struct {
	Key string
	// Request is a digest of what was asked for.
	Request string
	Post    uint64
	Time    time.Time
}

// A keyedPost is all that its batch has. Each attempt to commit decides anew whether the post goes out.
type keyedPost struct {
	post  saved.Post
	asked Receipt
	// saved is the receipt that the key has, unless there is a refusal.
	saved   Receipt
	refusal string
}

// Receipt has no Post if the key is unused.
func (s *Store) Receipt(ctx context.Context, key string) (Receipt, error) {
	return ask(ctx, s, reads, func(q *session) (Receipt, error) { return findReceipt(q, key) })
}

func findReceipt(q *session, key string) (Receipt, error) {
	r := Receipt{Key: key}
	_, err := q.row(`SELECT request, post, time FROM receipts WHERE key = $1`, []any{key}, &r.Request, &r.Post, millis{&r.Time})
	return r, err
}

// PostOnce saves a post unless its key has been used, and returns the key's receipt once that is safe.
// After any error but its two refusals, the post may still be saved. operator is for the ledger.
func (s *Store) PostOnce(ctx context.Context, key, request, operator string, p saved.Post) (Receipt, error) {
	if err := s.Down(); err != nil {
		return Receipt{}, err
	}
	k, safe := &keyedPost{post: p, asked: Receipt{key, request, p.ID, s.opts.Now()}}, make(chan struct{})
	s.queue(&batch{Batch: saved.Batch{Reason: "grant", Operator: operator}, keyed: k, bytes: len(p.Payload), done: func() { close(safe) }})
	select {
	case <-safe:
	case <-ctx.Done():
		return Receipt{}, fmt.Errorf("the post is not saved yet, and may still be: %w", ctx.Err())
	}
	switch k.refusal {
	case saved.NoSuchPlayer:
		return Receipt{}, ErrNoReceiver
	case saved.TooManyPosts:
		return Receipt{}, ErrTooManyPosts
	}
	return k.saved, nil
}

// takeKeys gives each batch with a keyed post its post, if the key is unused. It needs the realm's turn.
func (db *database) takeKeys(q *session, batches []*batch) error {
	var round *postRound
	for _, b := range batches {
		if b.keyed == nil {
			continue
		}
		if round == nil {
			round = db.newPostRound(q)
		}
		if err := b.keyed.take(round); err != nil {
			return err
		}
		// The receipt is also its own after an attempt whose outcome was unknown.
		b.Posts, b.Ledger, b.addressed = nil, nil, true
		if b.keyed.saved.Post == b.keyed.post.ID {
			b.Posts = []saved.Post{b.keyed.post}
		}
	}
	return nil
}

func (k *keyedPost) take(r *postRound) (err error) {
	k.refusal = ""
	if k.saved, err = findReceipt(r.q, k.asked.Key); err != nil || k.saved.Post != 0 {
		return err
	}
	returnable := k.post
	returnable.From = saved.RealmOwner // the limit holds only for a post that has a sender
	if k.refusal, err = r.refuses(returnable); err != nil || k.refusal != "" {
		return err
	}
	r.count(k.post)
	k.saved = k.asked
	_, err = r.q.exec(`INSERT INTO receipts (key, request, post, time) VALUES ($1, $2, $3, $4)`,
		k.asked.Key, k.asked.Request, int64(k.asked.Post), toMillis(k.asked.Time))
	if err == nil {
		_, err = r.q.exec(`DELETE FROM receipts WHERE key IN (SELECT key FROM receipts WHERE time < $1 ORDER BY time LIMIT 8)`,
			toMillis(k.asked.Time.AddDate(0, 0, -ReceiptDays)))
	}
	return err
}
