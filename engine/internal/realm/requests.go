package realm

import (
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Carry implements scene.Realm.
func (s *site) Carry(asked scene.Request) {
	switch r := s.realm; q := asked.(type) {
	case scene.Travel:
		r.place(q.Player, q.Character)
	case scene.Left:
		r.left(q.Player, q.Strikes)
	case scene.Packed:
		s.packed = &q
	case request.Closing:
		r.unlist(s)
	case request.Send:
		r.send(s, q)
	case request.Serve:
		r.request(s, q)
	case request.Question:
		r.answer(s, q)
	case request.GroupChange:
		r.changeGroup(s, q)
	case request.GroupSend:
		r.sendToGroup(s, q)
	case request.Shared:
		r.share(s, q)
	case request.EnterInstance:
		r.hearEntering(saved.Nobody, entering{EnterInstance: q})
	case request.FileTicket:
		r.fileTicket(q)
	case request.CancelTicket:
		for _, o := range r.observing() {
			if o.CancelTicket != nil {
				o.CancelTicket(q)
			}
		}
	}
}

// Backlogged implements scene.Realm. A message to everyone waits for no receiver, but it does for a node.
func (s *site) Backlogged(q request.Send) bool {
	r := s.realm
	r.mu.RLock()
	defer r.mu.RUnlock()
	if q.Route != abi.ToPlayer && q.Route != abi.NotifyPlayer {
		if q.Scene == "" && !s.mirror && r.Node.AnyBacklogged() {
			return true
		}
		to := r.sites[q.Scene]
		return to != nil && to.Scene.Backlogged() || len(r.parked[q.Scene]) >= maxParked || r.Node.Backlogged(r.holders[q.Scene].Node)
	}
	if st := r.stay(q.Player); st != nil && !s.mirror {
		return st.player.Backlogged()
	}
	p := r.borrowedIn(s, q.Player)
	return p != nil && p.Backlogged() || r.Node.Backlogged(r.whereabouts[q.Player].Node)
}

// borrowedIn finds a player of a match, under the lock. A realm and a match on a mirror are sealed from each other.
func (r *Realm) borrowedIn(match *site, player uint64) *scene.Player {
	if p := r.borrowed[player]; p != nil && p.Scene() == match.Scene {
		return p
	}
	return nil
}

func (r *Realm) send(from *site, q request.Send) {
	toPlayer := q.Route == abi.ToPlayer || q.Route == abi.NotifyPlayer
	if a := q.Notice.Asker; a.Awaits && !q.Notice.Answers() && r.Node.Shared() {
		r.expectAnswer(a)
	}
	switch {
	case from.mirror && toPlayer:
		r.mu.RLock()
		defer r.mu.RUnlock()
		if p := r.borrowedIn(from, q.Player); p != nil {
			p.Notify(q.Notice)
		}
	case from.mirror:
		from.Notify(q.Notice)
	case toPlayer:
		r.Order(q.Notice, q.Player)
	case q.Route == abi.ToRealm:
		r.broadcast(q.Notice)
	case q.Scene == "":
		for _, name := range slices.Sorted(maps.Keys(r.Holders())) {
			r.tellScene(name, q.Notice)
		}
	default:
		r.tellScene(q.Scene, q.Notice)
	}
}

// fileTicket passes a sign-up on to whoever speaks to the match service.
func (r *Realm) fileTicket(ticket request.FileTicket) {
	for _, o := range r.observing() {
		if o.FileTicket != nil {
			o.FileTicket(ticket)
			return
		}
	}
	if p := r.Player(ticket.From); p != nil {
		p.SetStatus(abi.Idle, ticket.Activity, "no_service")
	}
}
