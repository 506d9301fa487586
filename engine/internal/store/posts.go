package store

import (
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// maxPostCounts bounds the receivers whose backlogs are remembered.
const maxPostCounts = 100_000

// A postRound settles the receivers of one attempt's posts.
type postRound struct {
	db     *database
	q      *session
	exists map[uint64]bool
	// counted holds the receivers whose saved posts this attempt has counted, and added its own posts.
	counted map[saved.OwnerID]bool
	added   map[saved.OwnerID]saved.Backlog
}

func (db *database) newPostRound(q *session) *postRound {
	if db.postCounts == nil || len(db.postCounts) > maxPostCounts {
		db.postCounts = map[saved.OwnerID]saved.Backlog{}
	}
	return &postRound{db, q, map[uint64]bool{}, map[saved.OwnerID]bool{}, map[saved.OwnerID]saved.Backlog{}}
}

func (r *postRound) count(p saved.Post) {
	added := r.added[p.To]
	added.Add(p)
	r.added[p.To] = added
}

// address turns round the posts to players who do not exist, and to receivers who have too many.
func (db *database) address(q *session, batches []*batch) error {
	r := db.newPostRound(q)
	for _, b := range batches {
		posts := slices.Clone(b.Posts)
		for i, p := range posts {
			if !b.addressed {
				if reason, err := r.refuses(p); err != nil {
					return err
				} else if reason != "" {
					posts[i] = p.Return(reason)
				}
			}
			r.count(posts[i])
		}
		copy(b.Posts, posts)
		b.addressed = true
	}
	for owner, added := range r.added {
		if n, known := db.postCounts[owner]; known {
			db.postCounts[owner] = saved.Backlog{Posts: n.Posts + added.Posts, Bytes: n.Bytes + added.Bytes}
		}
	}
	return nil
}

// refuses says why a post cannot go to its receiver, or is empty.
func (r *postRound) refuses(p saved.Post) (reason string, err error) {
	table, detoured := "state", r.db.detoured[p.To]
	if detoured {
		table = "(SELECT owner, key, value FROM detour WHERE NOT deleted) AS kept"
	}
	// The damage may be where a player's existence is recorded.
	if id, isPlayer := p.To.Player(); isPlayer && !detoured {
		if _, known := r.exists[id]; !known {
			r.exists[id], err = r.q.row(`SELECT 1 FROM players WHERE id = $1`, []any{int64(id)}, new(int))
		}
		if err != nil || !r.exists[id] {
			return saved.NoSuchPlayer, blame(p.To, err)
		}
	}
	if !p.CanReturn() {
		return "", nil // it has nowhere else to go
	}
	n, known := r.db.postCounts[p.To]
	if !known || n.FullWith(r.added[p.To]) && !r.counted[p.To] {
		first, last := saved.Post{}.Row().Key, saved.Post{ID: math.MaxUint64}.Row().Key
		_, err := r.q.row(`SELECT count(*), coalesce(sum(length(value)), 0) FROM `+table+` WHERE owner = $1 AND key BETWEEN $2 AND $3`,
			[]any{r.db.owner(p.To), []byte(first), []byte(last)}, &n.Posts, &n.Bytes)
		if err != nil {
			return "", blame(p.To, err)
		}
		r.db.postCounts[p.To], r.counted[p.To] = n, true
	}
	if n.FullWith(r.added[p.To]) {
		return saved.TooManyPosts, nil
	}
	return "", nil
}
