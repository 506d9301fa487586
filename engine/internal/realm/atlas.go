package realm

import (
	"maps"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/group"
	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
)

// atlas is where every player and scene of the realm is, as far as this node has heard. It only guides messages: the
// store says who holds what. Each node tells the others of its own, and of two accounts the one with the later stamp counts.
// The realm's lock guards it.
type atlas struct {
	whereabouts map[uint64]Whereabouts
	// crowds counts those players by scene and present by account. departed holds the stamps of those who have lately gone.
	crowds   map[string]int
	present  map[uint64]int
	departed map[uint64]departure
	// holders has the open scenes, but for matches.
	holders map[string]holder
	// arriving holds the scenes that are on their way here, and parked what waits for a scene that no node runs just now.
	arriving map[string]bool
	parked   map[string][]any
	expected map[string]expected
	// briefed holds the nodes that have told all that they have.
	briefed map[saved.NodeID]bool
}

func newAtlas() atlas {
	return atlas{
		whereabouts: map[uint64]Whereabouts{}, crowds: map[string]int{}, departed: map[uint64]departure{}, holders: map[string]holder{},
		present: map[uint64]int{}, arriving: map[string]bool{}, parked: map[string][]any{}, briefed: map[saved.NodeID]bool{}, expected: map[string]expected{},
	}
}

// Whereabouts are those of a player who is online. Scene is the one that they are in or bound for.
type Whereabouts struct {
	seat.Identity
	Node  saved.NodeID
	Scene string
	Stamp uint64
	// passed is set on the node that has handed them over, until their next has said that they are there.
	passed bool
}

type departure struct {
	stamp uint64
	at    time.Time
}

// departedMemory is longer than any message takes between two nodes that are both alive.
const departedMemory = time.Minute

type holder struct {
	Node  saved.NodeID
	Stamp uint64
	// passed is as in Whereabouts.
	passed bool
}

// These are the messages that keep atlases alike.
type (
	playerGone struct{ Player, Stamp uint64 }
	sceneOpen  struct {
		Name   string
		Stamp  uint64
		Groups []request.GroupChange
	}
	sceneClosed struct {
		Name  string
		Stamp uint64
	}
	// briefing is the first message to a node.
	briefing struct {
		Players []Whereabouts
		Scenes  []sceneOpen
	}
)

// Find says where a player is online, on any node.
func (r *Realm) Find(player uint64) (Whereabouts, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	w, online := r.whereabouts[player]
	return w, online
}

// Everyone lists the realm's own players who are online on any node, by ID.
func (r *Realm) Everyone() (all []Whereabouts) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, id := range slices.Sorted(maps.Keys(r.whereabouts)) {
		all = append(all, r.whereabouts[id])
	}
	return all
}

// Population counts the players of all nodes, and those whom this one has borrowed.
func (r *Realm) Population() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return max(r.players.Len(), len(r.whereabouts)) + len(r.borrowed)
}

// OpenScenes counts those of all nodes, and this one's matches.
func (r *Realm) OpenScenes() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	open := len(r.sites)
	for name := range r.holders {
		if r.sites[name] == nil {
			open++
		}
	}
	return open
}

// Holders says which node runs each open scene, but for matches.
func (r *Realm) Holders() map[string]saved.NodeID {
	r.mu.RLock()
	defer r.mu.RUnlock()
	all := make(map[string]saved.NodeID, len(r.holders))
	for name, h := range r.holders {
		all[name] = h.Node
	}
	return all
}

// note enters a player's whereabouts, under the lock. It reports whether they were offline.
func (a *atlas) note(w Whereabouts) (isNew bool) {
	isNew = !a.erase(w.Player)
	a.whereabouts[w.Player] = w
	a.crowds[w.Scene]++
	a.present[w.Account]++
	return isNew
}

func (a *atlas) erase(player uint64) bool {
	w, known := a.whereabouts[player]
	if !known {
		return false
	}
	delete(a.whereabouts, player)
	countDown(a.crowds, w.Scene)
	countDown(a.present, w.Account)
	return true
}

func countDown[K comparable](counts map[K]int, key K) {
	counts[key]--
	if counts[key] == 0 {
		delete(counts, key)
	}
}

// settle says, under the lock, that one of this node's players is bound for a scene.
func (r *Realm) settle(st *stay, scene string) {
	w := Whereabouts{Identity: st.player.Identity, Node: r.Node.Self(), Scene: scene, Stamp: st.stamp}
	if r.whereabouts[w.Player] != w {
		r.note(w)
		node.TellAll(r.Node, w)
	}
}

// goOffline says, under the lock, that a player whom this node answers for is gone.
func (r *Realm) goOffline(player, stamp uint64) {
	if r.forgetPlayer(playerGone{player, stamp}) {
		node.TellAll(r.Node, playerGone{player, stamp})
	}
}

// forgetPlayer reports false if something later is known of them.
func (r *Realm) forgetPlayer(m playerGone) bool {
	if r.whereabouts[m.Player].Stamp > m.Stamp {
		return false
	}
	if r.Node.Shared() {
		r.departed[m.Player] = departure{max(m.Stamp, r.departed[m.Player].stamp), time.Now()}
	}
	r.erase(m.Player)
	r.groups.Leave(group.Key{Player: m.Player})
	return true
}

func (r *Realm) tellPresence(who seat.Identity, online bool) {
	for _, o := range r.observing() {
		if o.Present != nil {
			o.Present(who, online)
		}
	}
}

func (r *Realm) hearPlayer(_ saved.NodeID, w Whereabouts) {
	r.mu.Lock()
	was := r.whereabouts[w.Player]
	stale := w.Stamp < was.Stamp || w.Stamp <= r.departed[w.Player].stamp
	isNew := !stale && r.note(w)
	if !stale && (isNew || was.Stamp != w.Stamp) {
		r.groups.Arrive(group.Key{Player: w.Player}, w.Name, group.Elsewhere{})
	}
	r.mu.Unlock()
	if isNew {
		r.tellPresence(w.Identity, true)
	}
}

func (r *Realm) hearGone(_ saved.NodeID, m playerGone) {
	r.mu.Lock()
	w, known := r.whereabouts[m.Player]
	gone := r.forgetPlayer(m)
	r.mu.Unlock()
	if known && gone {
		r.tellPresence(w.Identity, false)
	}
}

// hold says, under the lock, that this node runs a scene from now on.
func (r *Realm) hold(s *site) {
	r.sites[s.name] = s
	if s.mirror {
		return
	}
	r.holders[s.name] = holder{Node: r.Node.Self(), Stamp: s.stamp}
	delete(r.arriving, s.name)
	if r.Node.Shared() {
		node.TellAll(r.Node, sceneOpen{s.name, s.stamp, r.groups.Copy(s.name)})
	}
	r.unpark(s.name)
}

func (r *Realm) hearScene(from saved.NodeID, m sceneOpen) {
	r.mu.Lock()
	if m.Stamp > r.holders[m.Name].Stamp {
		r.holders[m.Name] = holder{Node: from, Stamp: m.Stamp}
		r.groups.Replace(m.Name, m.Groups)
		r.unpark(m.Name)
	}
	r.mu.Unlock()
	r.placeAwaiting()
}

// closeScene, under the lock, forgets a scene unless it has opened again since.
func (r *Realm) closeScene(m sceneClosed) {
	if r.holders[m.Name].Stamp <= m.Stamp {
		delete(r.holders, m.Name)
		r.groups.Close(m.Name)
	}
}

// brief tells a node that has joined all that this one has.
func (r *Realm) brief(to saved.NodeID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var b briefing
	for _, id := range slices.Sorted(maps.Keys(r.whereabouts)) {
		if w := r.whereabouts[id]; w.Node == r.Node.Self() {
			b.Players = append(b.Players, w)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.holders)) {
		if h := r.holders[name]; h.Node == r.Node.Self() {
			b.Scenes = append(b.Scenes, sceneOpen{name, h.Stamp, r.groups.Copy(name)})
		}
	}
	node.Tell(r.Node, to, b)
}

func (r *Realm) hearBriefing(from saved.NodeID, b briefing) {
	for _, s := range b.Scenes {
		r.hearScene(from, s)
	}
	for _, w := range b.Players {
		r.hearPlayer(from, w)
	}
	r.mu.Lock()
	r.briefed[from] = true
	r.mu.Unlock()
	// What that node has changed before the link began, it could not announce.
	r.topics.Range(func(topic, _ any) bool {
		r.Reread(topic.(string))
		return true
	})
}

// mourn forgets all that a node had. Its permanent scenes keep their groups until they open elsewhere.
func (r *Realm) mourn(dead saved.NodeID) {
	var offline []seat.Identity
	r.mu.Lock()
	delete(r.briefed, dead)
	for _, id := range slices.Sorted(maps.Keys(r.whereabouts)) {
		w := r.whereabouts[id]
		if w.Node != dead {
			continue
		}
		offline = append(offline, w.Identity)
		if w.passed {
			r.goOffline(id, w.Stamp) // the others think them here
		} else {
			r.forgetPlayer(playerGone{id, w.Stamp})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.holders)) {
		h := r.holders[name]
		if h.Node != dead {
			continue
		}
		if h.passed {
			node.TellAll(r.Node, sceneClosed{name, h.Stamp}) // the others think it here
		}
		if slices.Contains(r.listedScenes(), name) {
			delete(r.holders, name)
		} else {
			r.closeScene(sceneClosed{name, h.Stamp})
		}
	}
	r.doubtAnswers()
	r.mu.Unlock()
	for _, who := range offline {
		r.tellPresence(who, false)
	}
	r.placeAwaiting()
	r.Reread(orphansTopic)
}
