package realm

import (
	"maps"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/node"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// What is meant for a player or a scene goes to the node that the atlas names. That passes it on if they have moved.

const (
	// maxForwards ends a message that atlases which disagree keep passing round.
	maxForwards = 16
	// maxParked is how many notices may wait for a scene that is between two nodes.
	maxParked = 16_384
	// broadcastMemory is how long a message to everyone is kept for those who are between two nodes.
	broadcastMemory = 10 * time.Second
	// answerGrace is how long a forwarded request may still be answered after a node has gone.
	answerGrace = 3 * time.Second
)

type (
	forPlayers struct {
		Players  []uint64
		Input    seat.Input
		Forwards int
	}
	forScene struct {
		Scene    string
		Input    seat.Input
		Forwards int
	}
)

// Order gives a notice, or an order of package scene that waits for no outcome, to players on any node.
func (r *Realm) Order(o any, players ...uint64) {
	r.hearForPlayers(saved.Nobody, forPlayers{Players: players, Input: seat.Input{Order: o}})
}

func (r *Realm) hearForPlayers(_ saved.NodeID, m forPlayers) {
	var abroad map[saved.NodeID][]uint64
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, id := range m.Players {
		st, w := r.stay(id), r.whereabouts[id]
		switch {
		case st != nil && (st.claimed || w.Node == saved.Nobody):
			st.pass(m.Input.Order)
		case w.Node != r.Node.Self() && m.Forwards < maxForwards:
			if abroad == nil {
				abroad = map[saved.NodeID][]uint64{}
			}
			abroad[w.Node] = append(abroad[w.Node], id)
		}
	}
	for _, to := range slices.Sorted(maps.Keys(abroad)) {
		node.Tell(r.Node, to, forPlayers{abroad[to], m.Input, m.Forwards + 1})
	}
}

// orderScene is Order for a scene. It needs the lock for writing.
func (r *Realm) orderScene(m forScene) {
	s, h := r.sites[m.Scene], r.holders[m.Scene]
	_, isNotice := m.Input.Order.(*request.Notice)
	switch {
	case s != nil:
		s.Pass(m.Input.Order)
	case h.Node != r.Node.Self() && h.Node != saved.Nobody && !r.arriving[m.Scene]:
		if m.Forwards++; m.Forwards <= maxForwards {
			node.Tell(r.Node, h.Node, m)
		}
	case !r.arriving[m.Scene] && !slices.Contains(r.listedScenes(), m.Scene):
	case len(r.parked[m.Scene]) < maxParked || !isNotice:
		r.parked[m.Scene] = append(r.parked[m.Scene], m.Input.Order)
	}
}

func (r *Realm) hearForScene(_ saved.NodeID, m forScene) {
	r.mu.RLock()
	s := r.sites[m.Scene]
	if s != nil {
		s.Pass(m.Input.Order)
	}
	r.mu.RUnlock()
	if s == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.orderScene(m)
	}
}

// tellScene is Order for a scene.
func (r *Realm) tellScene(name string, o any) {
	r.hearForScene(saved.Nobody, forScene{Scene: name, Input: seat.Input{Order: o}})
}

// unpark, under the lock, sends on what has waited for a scene.
func (r *Realm) unpark(name string) {
	waiting := r.parked[name]
	delete(r.parked, name)
	for _, o := range waiting {
		r.orderScene(forScene{Scene: name, Input: seat.Input{Order: o}})
	}
}

// broadcasts sees to it that a player who changes node gets each message to everyone once. The realm's lock guards it.
type broadcasts struct {
	// heard holds the number of each node's latest, this node's own too.
	heard  map[saved.NodeID]uint64
	recent []broadcast
}

type broadcast struct {
	Notice *request.Notice
	Number uint64
	from   saved.NodeID
	at     time.Time
}

// broadcast goes by players and not by scenes, or one who is between two scenes would miss it.
func (r *Realm) broadcast(n *request.Notice) {
	r.mu.Lock()
	defer r.mu.Unlock()
	b := broadcast{Notice: n, Number: r.heard[r.Node.Self()] + 1}
	node.TellAll(r.Node, b)
	r.spread(r.Node.Self(), b)
}

func (r *Realm) hearBroadcast(from saved.NodeID, b broadcast) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spread(from, b)
}

func (r *Realm) spread(from saved.NodeID, b broadcast) {
	if r.heard == nil {
		r.heard = map[saved.NodeID]uint64{}
	}
	b.from, b.at, r.heard[from] = from, time.Now(), b.Number
	if r.Node.Shared() {
		r.recent = append(r.recent, b)
	}
	r.players.Scan(func(_ uint64, st *stay) bool {
		if b.Number > st.heard[from] {
			st.player.Notify(b.Notice)
		}
		return true
	})
}

// catchUp gives a player who has come from another node what that had yet to hear.
func (b *broadcasts) catchUp(st *stay) {
	for _, missed := range b.recent {
		if missed.Number > st.heard[missed.from] {
			st.player.Notify(missed.Notice)
		}
	}
}

// heardBy is how far a player has been given each node's.
func (b *broadcasts) heardBy(st *stay) map[saved.NodeID]uint64 {
	heard := maps.Clone(b.heard)
	for from := range heard {
		heard[from] = max(heard[from], st.heard[from])
	}
	return heard
}

func (b *broadcasts) forgetBroadcasts(now time.Time) {
	b.recent = slices.DeleteFunc(b.recent, func(old broadcast) bool { return now.Sub(old.at) > broadcastMemory })
}

// A forwarded is a client's request that has left its scene, and that a node may take to its grave.
type forwarded struct {
	request.Asker
	// Doubted is set once a node has gone since. It is refused at the time due.
	Doubted bool
	due     time.Time
}

// expectAnswer notes a request of one of this node's players.
func (r *Realm) expectAnswer(a request.Asker) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if st := r.stay(a.Player); st != nil && st.player.Stay == a.Stay {
		st.asked.LoadOrStore(a.Number, &forwarded{Asker: a})
	}
}

// pass gives the player a notice or an order. It drops the answer to a request that was given up.
func (st *stay) pass(o any) {
	if n, isNotice := o.(*request.Notice); isNotice && n.Asker.Number != 0 && n.Asker.Stay == st.player.Stay && n.Answers() {
		st.asked.Delete(n.Asker.Number)
		if slices.Contains(st.givenUp, n.Asker.Number) {
			return
		}
	}
	st.player.Pass(o)
}

func (st *stay) eachForwarded(f func(*forwarded)) {
	st.asked.Range(func(_, q any) bool {
		f(q.(*forwarded))
		return true
	})
}

// doubtAnswers needs the lock for writing, as does failAnswers.
func (r *Realm) doubtAnswers() {
	for _, st := range r.players.Values() {
		st.eachForwarded(func(q *forwarded) { q.Doubted = true })
	}
	r.doubting = true
}

var unanswered = &request.Refusal{Code: protocol.RefusedUnavailable, Reason: "a server has failed, so this has no answer; it may have taken effect"}

func (r *Realm) failAnswers(now time.Time) {
	if !r.doubting {
		return
	}
	r.doubting = false
	for _, st := range r.players.Values() {
		st.eachForwarded(func(q *forwarded) {
			switch {
			case !q.Doubted:
			case q.due.IsZero():
				q.due, r.doubting = now.Add(answerGrace), true
			case now.Before(q.due):
				r.doubting = true
			default:
				st.pass(&request.Notice{Asker: q.Asker, Refusal: unanswered})
				st.givenUp = append(st.givenUp, q.Number)
			}
		})
	}
}
