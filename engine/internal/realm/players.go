package realm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/hotbay-engine/hotbay/engine/internal/group"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// roster is who is on the server. The realm's lock guards it.
type roster struct {
	// accounts and players hold the same stays: an account has one at a time.
	// The players are in order, so that a message to all of them wakes them in the same order in every run.
	accounts map[uint64]*stay
	players  btree.Map[uint64, *stay]
	// borrowed holds other realms' players, who are here for a match.
	borrowed map[uint64]*scene.Player
	strikes  map[uint64]keptStrikes
	// claims holds the accounts whose rows an operator is changing, with what waits for that.
	claims map[uint64][]func()
}

// A stay lasts from before a player's load until their last save is with the store.
// The next login's load is asked for only then, so it can never read stale rows.
type stay struct {
	player *scene.Player
	loaded bool
	// mailed is the ID of the last post to everyone that the player has been given, once their rows have been read.
	mailed uint64
	// next is a later login of the account, which waits for this one to end.
	next *scene.Player
	// after is called once it has ended.
	after []func()
}

type keptStrikes struct {
	scene.Strikes
	until time.Time
}

func newRoster() roster {
	return roster{
		accounts: map[uint64]*stay{}, borrowed: map[uint64]*scene.Player{}, strikes: map[uint64]keptStrikes{}, claims: map[uint64][]func(){},
	}
}

// stay returns nil for a player who is not on the server.
func (r *roster) stay(player uint64) *stay {
	st, _ := r.players.Get(player)
	return st
}

const replaced = "the account logged in again"

// Join takes in a player who has logged in, in place of the account's earlier session.
func (r *Realm) Join(id seat.Identity, link seat.Link) seat.Player {
	p := scene.NewPlayer(id, link)
	r.mu.Lock()
	old := r.accounts[id.Account]
	switch {
	case r.closing:
		r.mu.Unlock()
		p.Abandon(protocol.CloseShutdown, "the server is stopping")
	case old == nil && r.full() != nil:
		err := r.full()
		r.mu.Unlock()
		p.Abandon(protocol.CloseRefused, err.Error())
	case old == nil:
		r.load(p, false)
		r.mu.Unlock()
	default:
		passed := old.next
		old.next = p
		r.mu.Unlock()
		old.player.Evict(protocol.CloseReplaced, replaced)
		if passed != nil {
			passed.Abandon(protocol.CloseReplaced, replaced)
		}
	}
	return p
}

// load begins a stay, under the lock. One that replaces another adds nothing to the load on the server.
func (r *Realm) load(p *scene.Player, replaces bool) {
	st := &stay{player: p}
	r.accounts[p.Account] = st
	r.players.Set(p.Player, st)
	r.afterClaims(p.Account, func() {
		r.Store.Load(saved.AccountOwner(p.Account), func(shared []saved.Row, first error) {
			r.Store.Load(saved.PlayerOwner(p.Player), func(rows []saved.Row, err error) {
				r.arrive(st, append(rows, shared...), cmp.Or(first, err), replaces)
			})
		})
	})
}

// arrive takes a stay's rows, or why they could not be read.
func (r *Realm) arrive(st *stay, rows []saved.Row, err error, replaces bool) {
	p := st.player
	r.mu.Lock()
	// From here on, posts that are saved are not among the rows, and go to the player's queue.
	st.loaded = true
	if err == nil {
		rows = r.openMail(st, rows)
	}
	strikes := r.strikes[p.Account].Strikes
	r.mu.Unlock()
	c := scene.LoadCharacter(p.Identity, rows)
	c.Strikes = strikes
	if err != nil {
		r.Log.Warn("a player cannot be loaded", "player", p.Player, "error", err)
		err = errors.New("your player cannot be loaded right now; try again")
	}
	if err == nil && !replaces && r.overloaded(c.Place.At.Scene) {
		err = errors.New("your part of the world is overloaded; try again shortly")
	}
	for _, o := range r.observing() {
		if err == nil && o.Admit != nil {
			err = o.Admit(p)
		}
	}
	if err != nil {
		p.Abandon(protocol.CloseRefused, err.Error())
		r.left(p, c.Strikes)
		return
	}
	r.groups.Arrive(group.Key{Player: p.Player}, p.Name, p)
	r.place(p, c)
}

// Borrow takes in another realm's player, with the rows that their home sent, at a scene from OpenMatch.
func (r *Realm) Borrow(p *scene.Player, rows []saved.Row, to saved.Spot) {
	r.mu.Lock()
	taken := r.closing || r.borrowed[p.Player] != nil
	if !taken {
		r.borrowed[p.Player] = p
	}
	r.mu.Unlock()
	if taken {
		p.Abandon(protocol.CloseReturn, "the mirror cannot take the player in")
		return
	}
	c := scene.LoadCharacter(p.Identity, rows)
	c.Place.At, p.Match = to, to.Scene
	r.groups.Arrive(group.Key{Player: p.Player, Match: p.Match}, p.Name, p)
	r.place(p, c)
}

// place admits a player to their destination, or else to their exit, or else to the realm's first scene.
func (r *Realm) place(p *scene.Player, c scene.Character) {
	admit := func() bool {
		if p.Realm == "" && r.opener.await(scene.Travel{Player: p, Character: c}) {
			return true
		}
		s := r.site(c.Place.At.Scene)
		return s != nil && (isInstance(s.name) || r.Plan().HasScene(s.name)) && s.Mirror() == (p.Realm != "") && s.Admit(p, c)
	}
	if admit() {
		return
	}
	if p.Realm != "" {
		p.Abandon(protocol.CloseReturn, "the match is over")
		r.left(p, c.Strikes)
		return
	}
	for c.Place != (saved.Place{}) {
		// The scene may have been renamed since, or its map moved.
		to, plan := &c.Place.At, r.Plan()
		i := slices.IndexFunc(plan.World.Scenes, func(l world.Listing) bool { return slices.Contains(l.Maps, to.Map) })
		if i >= 0 && !plan.HasScene(to.Scene) && !isInstance(to.Scene) {
			to.Scene = plan.World.Scenes[i].Name
		}
		if admit() {
			return
		}
		c.Place = saved.Place{At: c.Place.Exit}
	}
	c.Place.At.Scene = r.Plan().World.Scenes[0].Name
	if !admit() {
		p.Abandon(protocol.CloseShutdown, "the server is stopping")
		r.left(p, c.Strikes)
	}
}

// left ends a stay, and begins the one that waits for it.
func (r *Realm) left(p *scene.Player, strikes scene.Strikes) {
	r.groups.Leave(group.Key{Player: p.Player, Match: p.Match})
	for _, o := range r.observing() {
		if o.Left != nil {
			o.Left(p)
		}
	}
	r.mu.Lock()
	if p.Realm != "" {
		delete(r.borrowed, p.Player)
		r.mu.Unlock()
		return
	}
	next, after := r.accounts[p.Account].next, r.accounts[p.Account].after
	delete(r.accounts, p.Account)
	r.players.Delete(p.Player)
	r.keepStrikes(p.Account, strikes)
	if next != nil && !r.closing {
		r.load(next, true)
		next = nil
	}
	r.mu.Unlock()
	if next != nil {
		next.Abandon(protocol.CloseShutdown, "the server is stopping")
	}
	for _, f := range after {
		f()
	}
}

// afterStay calls f once a stay has ended.
func (r *Realm) afterStay(st *stay, f func()) {
	r.mu.Lock()
	lasts := r.stay(st.player.Player) == st
	if lasts {
		st.after = append(st.after, f)
	}
	r.mu.Unlock()
	if !lasts {
		f()
	}
}

// keepStrikes makes sure that logging in again does not lift a throttle.
func (r *Realm) keepStrikes(account uint64, strikes scene.Strikes) {
	if len(strikes) == 0 {
		return
	}
	now := time.Now()
	maps.DeleteFunc(r.strikes, func(_ uint64, kept keptStrikes) bool { return now.After(kept.until) })
	r.strikes[account] = keptStrikes{strikes, now.Add(scene.StrikeMemory)}
}

// Player finds one of the realm's own players who is online, or nil.
func (r *Realm) Player(id uint64) *scene.Player {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if st := r.stay(id); st != nil {
		return st.player
	}
	return nil
}

// Players lists everyone on the server, borrowed players too, by ID.
func (r *Realm) Players() []*scene.Player {
	r.mu.RLock()
	list := make([]*scene.Player, 0, r.players.Len()+len(r.borrowed))
	for _, st := range r.players.Values() {
		list = append(list, st.player)
	}
	for _, p := range r.borrowed {
		list = append(list, p)
	}
	r.mu.RUnlock()
	slices.SortFunc(list, func(a, b *scene.Player) int { return cmp.Compare(a.Player, b.Player) })
	return list
}

// Online counts everyone on the server.
func (r *Realm) Online() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.players.Len() + len(r.borrowed)
}

// maxStrain is the share of its time that a scene may spend in ticks while it still takes logins.
const maxStrain = 0.75

// overloaded reports whether a login is bound for a permanent scene that can take no more.
func (r *Realm) overloaded(name string) bool {
	s := r.site(name)
	if name == "" {
		s = r.site(r.Plan().World.Scenes[0].Name)
	}
	return s != nil && !isInstance(name) && s.Strain() > maxStrain
}

// full is called under the lock.
func (r *Realm) full() error {
	if n := r.players.Len(); n >= r.Plan().Realm.MaxPlayers {
		return fmt.Errorf("the realm is full, with %d players; try again later", n)
	}
	return nil
}

// Deliver passes on a post that the store has just saved. One for a player who is away waits among their rows.
func (r *Realm) Deliver(post saved.Post) {
	if name, ok := post.To.Scene(); ok {
		if s := r.site(name); s != nil {
			s.Deliver(post)
		}
		return
	}
	id, _ := post.To.Player()
	r.mu.RLock()
	st := r.stay(id)
	loaded := st != nil && st.loaded
	r.mu.RUnlock()
	if loaded {
		st.player.Deliver(post)
	}
}
