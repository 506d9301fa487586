package realm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/btree"

	"github.com/hotbay-engine/hotbay/engine/internal/group"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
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
	// deleted holds the accounts that have lately been deleted, and when this node has heard of it.
	deleted map[uint64]time.Time
	// awaiting holds those who are bound for a scene that is about to open.
	awaiting []scene.Travel
	// doubting is set while a request that some player has forwarded is in doubt.
	doubting bool
	// redirecting counts those who have left for another node, and whose clients have yet to be sent there.
	redirecting int
	// handing counts, by node, the hand-overs to it and from it that wait for a commit of this one.
	handing map[saved.NodeID]int
}

// A stay lasts from before a player's load until their last save is with the store.
// The next login's load is asked for only then, so it can never read stale rows.
type stay struct {
	player *scene.Player
	// It is claimed once this node holds the player, since the claim with the stamp.
	claimed, loaded bool
	stamp           uint64
	// mailed is the ID of the last post to everyone that the player has been given, once their rows have been read.
	mailed uint64
	// next is a later login of the account, which waits for this one to end.
	next *scene.Player
	// after is called once it has ended.
	after []func()

	// heard is how far each node's messages to everyone had got when they left their last node.
	heard map[saved.NodeID]uint64
	// asked holds their forwarded requests by number, and givenUp the numbers of those that were refused for a node's death.
	asked   sync.Map
	givenUp []uint64
}

func ownersOf(who seat.Identity) []saved.OwnerID {
	return []saved.OwnerID{saved.AccountOwner(who.Account), saved.PlayerOwner(who.Player)}
}

type keptStrikes struct {
	scene.Strikes
	until time.Time
}

func newRoster() roster {
	return roster{
		accounts: map[uint64]*stay{}, borrowed: map[uint64]*scene.Player{}, strikes: map[uint64]keptStrikes{}, claims: map[uint64][]func(){},
		handing: map[saved.NodeID]int{},
		deleted: map[uint64]time.Time{},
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
	case old == nil && r.full(id.Account) != nil:
		err := r.full(id.Account)
		r.mu.Unlock()
		p.Abandon(protocol.CloseRefused, err.Error())
	case old == nil:
		r.begin(p, false)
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

// begin begins a stay, under the lock. One that replaces another adds nothing to the load on the server.
func (r *Realm) begin(p *scene.Player, replaces bool) {
	st := r.list(p)
	r.afterClaims(p.Account, func() {
		if !r.Node.Shared() {
			st.claimed = true
			r.read(st, replaces)
		} else if r.accounts[p.Account] == st {
			r.claimStay(st, replaces, time.Now().Add(2*r.Node.Failover()))
		}
	})
}

func (r *Realm) list(p *scene.Player) *stay {
	st := &stay{player: p}
	r.accounts[p.Account] = st
	r.players.Set(p.Player, st)
	return st
}

// eviction asks a node to end an account's session, since it has logged in on another.
type eviction struct{ Account uint64 }

// claimStay makes a login's player this node's, for which the node that has the account must let it go.
func (r *Realm) claimStay(st *stay, replaces bool, giveUp time.Time) {
	p := st.player
	r.claim(ownersOf(p.Identity), func(stamp uint64, err error) {
		r.mu.Lock()
		current := r.accounts[p.Account] == st // or their earlier session has moved here, and this login waits behind it
		st.claimed, st.stamp = current && err == nil, stamp
		patient := !r.closing && st.next == nil && time.Now().Before(giveUp)
		r.mu.Unlock()
		switch holder := heldBy(err); {
		case !current:
		case err == nil:
			r.readOnceCurrent(st, replaces, giveUp)
		case holder >= saved.FirstNode && patient:
			node.Tell(r.Node, holder, eviction{p.Account})
			r.later(func() { r.claimAgain(st, giveUp) })
		case holder == saved.Lent:
			p.Abandon(protocol.CloseRefused, "your player is away in a match; try again when it is over")
			r.left(p, nil)
		default:
			r.arrive(st, nil, err, replaces)
		}
	})
}

// readOnceCurrent waits for a swap that this node has yet to take up, since another node may have migrated the player.
func (r *Realm) readOnceCurrent(st *stay, replaces bool, giveUp time.Time) {
	switch {
	case r.Node.Revision() <= r.Catalog.Revision():
		r.read(st, replaces)
	case time.Now().After(giveUp):
		r.arrive(st, nil, errors.New("this node has not taken up the realm's latest swap"), replaces)
	default:
		r.later(func() { r.readOnceCurrent(st, replaces, giveUp) })
	}
}

func (r *Realm) claimAgain(st *stay, giveUp time.Time) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.accounts[st.player.Account] == st {
		r.claimStay(st, true, giveUp)
	}
}

func (r *Realm) hearEviction(_ saved.NodeID, m eviction) {
	r.mu.RLock()
	st := r.accounts[m.Account]
	holds := st != nil && st.claimed
	r.mu.RUnlock()
	if holds {
		st.player.Evict(protocol.CloseReplaced, replaced)
	}
}

func (r *Realm) read(st *stay, replaces bool) {
	r.Store.Load(saved.AccountOwner(st.player.Account), func(shared []saved.Row, first error) {
		r.Store.Load(saved.PlayerOwner(st.player.Player), func(rows []saved.Row, err error) {
			r.arrive(st, append(rows, shared...), cmp.Or(first, err), replaces)
		})
	})
}

// arrive takes a stay's rows, or why they could not be read.
func (r *Realm) arrive(st *stay, rows []saved.Row, err error, replaces bool) {
	p := st.player
	r.mu.Lock()
	// From here on, posts that are saved are not among the rows, and go to the player's queue.
	st.loaded = true
	if _, gone := r.deleted[p.Account]; gone {
		err = errDeleted
	}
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
	expects := func(o Observer) bool { return o.Expects != nil && o.Expects(p.Player) }
	if err != nil || replaces || slices.ContainsFunc(r.observing(), expects) {
		r.letIn(st, c, err)
	} else {
		r.awaitCalm(st, c, time.Now().Add(overloadPatience))
	}
}

// overloadPatience is how long a login waits for an overloaded scene. The strain of a rush of logins is over by then.
const overloadPatience = 10 * time.Second

func (r *Realm) awaitCalm(st *stay, c scene.Character, giveUp time.Time) {
	r.mu.RLock()
	hurried := r.closing || st.next != nil
	r.mu.RUnlock()
	switch {
	case !r.overloaded(c.Place.At.Scene):
		r.letIn(st, c, nil)
	case hurried || time.Now().After(giveUp):
		r.letIn(st, c, errors.New("your part of the world is overloaded; try again shortly"))
	default:
		r.later(func() { r.awaitCalm(st, c, giveUp) })
	}
}

// letIn sends a player who has been loaded to their scene, unless there is a reason to refuse them.
func (r *Realm) letIn(st *stay, c scene.Character, err error) {
	p := st.player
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
	r.mu.Lock()
	r.settle(st, "")
	r.groups.Arrive(group.Key{Player: p.Player}, p.Name, p)
	r.mu.Unlock()
	r.tellPresence(p.Identity, true)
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

// left ends a stay, and begins the one that waits for it.
func (r *Realm) left(p *scene.Player, strikes scene.Strikes) {
	if p.Realm != "" {
		r.groups.Leave(group.Key{Player: p.Player, Match: p.Match})
	}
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
	st := r.accounts[p.Account]
	w, online := r.whereabouts[p.Player]
	online = online && st.claimed && w.Stamp <= st.stamp
	if online {
		r.goOffline(p.Player, st.stamp)
	}
	if st.claimed {
		r.release(ownersOf(p.Identity)...)
	}
	r.keepStrikes(p.Account, strikes)
	finish := r.end(st)
	r.mu.Unlock()
	if online {
		r.tellPresence(p.Identity, false)
	}
	finish()
}

// end takes a stay off the roster, under the lock, and returns what is left to do without it.
func (r *Realm) end(st *stay) (finish func()) {
	next := st.next
	delete(r.accounts, st.player.Account)
	r.players.Delete(st.player.Player)
	if next != nil && !r.closing {
		r.begin(next, true)
		next = nil
	}
	return func() {
		if next != nil {
			next.Abandon(protocol.CloseShutdown, "the server is stopping")
		}
		for _, f := range st.after {
			f()
		}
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

// Player finds one of the realm's own players who is on this node, or nil.
func (r *Realm) Player(id uint64) *scene.Player {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if st := r.stay(id); st != nil {
		return st.player
	}
	return nil
}

// Session is Player for borrowed players too.
func (r *Realm) Session(id uint64) *scene.Player {
	own := r.Player(id)
	r.mu.RLock()
	defer r.mu.RUnlock()
	return cmp.Or(r.borrowed[id], own)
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
	return s != nil && !isInstance(name) && s.Strain() > maxStrain && s.layoutIn(r.Plan()).LayerPlayers == 0
}

// Vacancies says how many more players the realm takes, and whether an account is online and so needs no room.
func (r *Realm) Vacancies(account uint64) (room int, online bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.vacancies(), r.accounts[account] != nil || r.present[account] > 0
}

func (r *Realm) vacancies() int {
	return r.Plan().Realm.MaxPlayers - max(r.players.Len(), len(r.whereabouts))
}

// full is called under the lock. It lets in an account that is online on another node.
func (r *Realm) full(account uint64) error {
	if r.present[account] == 0 && r.vacancies() <= 0 {
		return fmt.Errorf("the realm is full, with %d players; try again later", r.Plan().Realm.MaxPlayers)
	}
	return nil
}

// Deliver passes on a post that the store has just saved. One for a player who is away waits among their rows.
func (r *Realm) Deliver(post saved.Post) {
	id, isPlayer := post.To.Player()
	if isPlayer {
		r.mu.RLock()
		defer r.mu.RUnlock()
		if st := r.stay(id); st != nil && st.loaded {
			st.player.Deliver(post)
		}
		return
	}
	name, _ := post.To.Scene()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sites[name] != nil || r.arriving[name] {
		r.orderScene(forScene{Scene: name, Input: seat.Input{Order: &scene.Deliver{Post: post}}})
	}
}
