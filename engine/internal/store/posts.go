package store

import (
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

const (
	// maxWaitingPosts is how many posts may wait for one receiver before more go back to their senders.
	maxWaitingPosts = 10_000
	// maxPostCounts bounds the receivers whose counts are remembered.
	maxPostCounts = 100_000
)

// A postRound settles the receivers of one attempt's posts.
type postRound struct {
	db     *database
	q      *session
	exists map[uint64]bool
	// counted holds the receivers whose saved posts this attempt has counted, and added its own posts.
	counted map[saved.OwnerID]bool
	added   map[saved.OwnerID]int
}

// address turns round the posts to players who do not exist, and to receivers who have too many.
func (db *database) address(q *session, batches []*batch) error {
	if db.postCounts == nil || len(db.postCounts) > maxPostCounts {
		db.postCounts = map[saved.OwnerID]int{}
	}
	r := postRound{db, q, map[uint64]bool{}, map[saved.OwnerID]bool{}, map[saved.OwnerID]int{}}
	for _, b := range batches {
		posts := slices.Clone(b.Posts)
		for i, p := range posts {
			if !b.addressed {
				if takes, err := r.takes(p); err != nil {
					return err
				} else if !takes {
					posts[i] = p.Return()
				}
			}
			r.added[posts[i].To]++
		}
		copy(b.Posts, posts)
		b.addressed = true
	}
	for owner, n := range r.added {
		if _, known := db.postCounts[owner]; known {
			db.postCounts[owner] += n
		}
	}
	return nil
}

// takes reports whether a post goes to its receiver.
func (r *postRound) takes(p saved.Post) (_ bool, err error) {
	table, detoured := "state", r.db.detoured[p.To]
	if detoured {
		table = "(SELECT owner, key FROM detour WHERE NOT deleted) AS kept"
	}
	// The damage may be where a player's existence is recorded.
	if id, isPlayer := p.To.Player(); isPlayer && !detoured {
		if _, known := r.exists[id]; !known {
			r.exists[id], err = r.q.row(`SELECT 1 FROM players WHERE id = $1`, []any{int64(id)}, new(int))
		}
		if err != nil || !r.exists[id] {
			return false, blame(p.To, err)
		}
	}
	if p.Returned || p.From == "" || p.From == p.To {
		return true, nil // it has nowhere else to go
	}
	n, known := r.db.postCounts[p.To]
	if !known || n+r.added[p.To] >= maxWaitingPosts && !r.counted[p.To] {
		first, last := saved.Post{}.Row().Key, saved.Post{ID: math.MaxUint64}.Row().Key
		_, err := r.q.row(`SELECT count(*) FROM `+table+` WHERE owner = $1 AND key BETWEEN $2 AND $3`,
			[]any{r.db.owner(p.To), []byte(first), []byte(last)}, &n)
		if err != nil {
			return false, blame(p.To, err)
		}
		r.db.postCounts[p.To], r.counted[p.To] = n, true
	}
	return n+r.added[p.To] < maxWaitingPosts, nil
}
