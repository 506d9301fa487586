package realm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog"
	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/group"
	"github.com/hotbay-engine/hotbay/engine/internal/index"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
)

const (
	maxQuestions = 4096 // under way in the realm
	// maxProfileBytes bounds the attributes in one answer about players.
	maxProfileBytes = 1 << 20
)

// ErrBadQuery is wrapped by the errors of a query that can never be answered.
var ErrBadQuery = errors.New("a query is wrong")

// indexes knows those that the modules have declared, and has the store keep them. It is a Target of the catalog.
type indexes struct {
	realm   *Realm
	detach  func()
	byName  atomic.Pointer[map[string]index.Definition]
	pending atomic.Int32
	failed  rate.Sometimes
}

type indexChange struct {
	*indexes
	next map[string]index.Definition
}

func (x *indexes) Prepare(_ context.Context, next *catalog.Set) (catalog.Pending, error) {
	return indexChange{x, next.Indexes()}, nil
}

func (c indexChange) Abort() {}

func (c indexChange) Switch() {
	c.byName.Store(&c.next)
	c.realm.Store.SetIndexes(slices.Collect(maps.Values(c.next)))
}

// Indexes holds those that the modules have declared, by name. The caller must not change it.
func (r *Realm) Indexes() map[string]index.Definition {
	if byName := r.indexes.byName.Load(); byName != nil {
		return *byName
	}
	return nil
}

// Query answers from an index, within the time that any query has.
func (r *Realm) Query(ctx context.Context, name string, q index.Query) (index.Page, error) {
	d, declared := r.Indexes()[name]
	err := d.Check(&q)
	switch {
	case !declared:
		err = errors.New("no loaded module declares it")
	case d.Scene != "" && !r.Plan().HasScene(d.Scene):
		err = fmt.Errorf("hotbay.toml has no scene %q", d.Scene)
	}
	if err != nil {
		return index.Page{}, fmt.Errorf("%w for the index %.128q: %w", ErrBadQuery, name, err)
	}
	ctx, cancel := context.WithTimeout(ctx, scene.QuestionTimeout)
	defer cancel()
	page, err := r.Store.Query(ctx, &d, q)
	if err != nil {
		return page, fmt.Errorf("the index %s does not answer: %w", name, err)
	}
	return page, nil
}

// answer answers a scene's question off its tick.
func (r *Realm) answer(from *site, q request.Question) {
	x := &r.indexes
	if q.Group != nil {
		var a request.Answer
		r.groups.Each(*q.Group, from.match(), func(id uint64, name string, _ group.Client) {
			a.Players = append(a.Players, request.Profile{ID: id, Name: name, Online: true})
		})
		from.tell(&scene.Answered{Serial: q.Serial, Answer: a})
		return
	}
	if x.pending.Load() >= maxQuestions {
		from.tell(&scene.Answered{Serial: q.Serial, Answer: request.Answer{Failure: "too many queries are under way; try again shortly"}})
		return
	}
	x.pending.Add(1)
	r.Scheduler.Go(func() {
		defer x.pending.Add(-1)
		var a request.Answer
		var err error
		if q.Query != nil {
			a.Page, err = r.Query(r.ctx, q.Index, *q.Query)
		} else {
			a.Players, err = r.readPlayers(q.Players)
		}
		if err != nil {
			a = r.failure(err)
		}
		from.tell(&scene.Answered{Serial: q.Serial, Answer: a})
	})
}

// failure words an error for players, to whom the database's own words would name its hosts and paths.
func (r *Realm) failure(err error) request.Answer {
	if mistake := errors.Is(err, ErrBadQuery); mistake || errors.Is(err, index.ErrBuilding) {
		return request.Answer{Failure: err.Error(), Mistake: mistake}
	}
	if r.ctx.Err() == nil {
		r.indexes.failed.Do(func() { r.Log.Warn("a query has failed", "error", err) })
	}
	return request.Answer{Failure: "the database has not answered a query; try again shortly"}
}

func (r *Realm) readPlayers(q *request.Players) (profiles []request.Profile, err error) {
	ctx, cancel := context.WithTimeout(r.ctx, scene.QuestionTimeout)
	defer cancel()
	bytes := 0
	err = r.Store.ReadPlayers(ctx, q.IDs, q.Name, func(id uint64, name string, rows []saved.Row) {
		p := request.Profile{ID: id, Name: name, Online: r.online(id)}
		for _, row := range rows {
			if name, key, v := row.Attribute(); slices.Contains(q.Attributes, name) && bytes <= maxProfileBytes {
				p.Attributes = append(p.Attributes, request.Attribute{Name: name, Key: key, Value: v})
				bytes += len(row.Key) + len(row.Value)
			}
		}
		profiles = append(profiles, p)
	})
	if err != nil && q.Name != "" && len(q.Attributes) == 0 {
		if p := r.onlineNamed(q.Name); p.Player != 0 {
			return []request.Profile{{ID: p.Player, Name: p.Name, Online: true}}, nil
		}
	}
	if bytes > maxProfileBytes {
		err = fmt.Errorf("%w: the attributes that it reads take over %d MiB; ask for fewer", ErrBadQuery, maxProfileBytes>>20)
	}
	return profiles, err
}

// onlineNamed finds a name without the store, so that those who are online can reach each other while it is down.
// It cannot know of a real player who is offline, and has a better right to a guest's name.
func (r *Realm) onlineNamed(name string) (found seat.Identity) {
	name = fold.Name(name)
	for _, w := range r.Everyone() {
		if (found.Player == 0 || found.Guest) && fold.Name(w.Name) == name && r.online(w.Player) {
			found = w.Identity
		}
	}
	return found
}

// online is false already while a player's OnDisconnect runs on this node.
func (r *Realm) online(player uint64) bool {
	w, found := r.Find(player)
	return r.Player(player).Online() || found && w.Node != r.Node.Self()
}
