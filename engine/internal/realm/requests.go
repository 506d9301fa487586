package realm

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/request"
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
	case request.Closing:
		r.unlist(s)
	case request.Send:
		r.send(s, q)
	case request.Serve:
		r.request(s, q)
	case request.Question:
		r.answer(s, q)
	case request.GroupChange:
		r.groups.Change(s.Name(), s.match(), q)
	case request.GroupSend:
		r.sendToGroup(s, q)
	case request.Shared:
		r.groups.Shared(s.match(), q)
	case request.EnterInstance:
		r.enterInstance(q)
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

// Backlogged implements scene.Realm. A message to everyone waits for nobody.
func (s *site) Backlogged(q request.Send) bool {
	if q.Route == abi.ToPlayer || q.Route == abi.NotifyPlayer {
		p := s.realm.reach(s, q.Player)
		return p != nil && p.Backlogged()
	}
	to := s.realm.site(q.Scene)
	return to != nil && to.Scene.Backlogged()
}

// reach finds a player whom a scene may send to. A realm and a match on a mirror are sealed from each other.
func (r *Realm) reach(from *site, player uint64) *scene.Player {
	if !from.Mirror() {
		return r.Player(player)
	}
	r.mu.RLock()
	p := r.borrowed[player]
	r.mu.RUnlock()
	if p == nil || p.Scene() != from.Scene {
		return nil
	}
	return p
}

func (r *Realm) send(from *site, q request.Send) {
	switch {
	case q.Route == abi.ToPlayer || q.Route == abi.NotifyPlayer:
		if p := r.reach(from, q.Player); p != nil {
			p.Notify(q.Notice)
		}
	case from.Mirror():
		from.Notify(q.Notice)
	case q.Route == abi.ToRealm:
		// By players and not by scenes, or one who is between two scenes would miss it.
		r.mu.RLock()
		defer r.mu.RUnlock()
		r.players.Scan(func(_ uint64, st *stay) bool {
			st.player.Notify(q.Notice)
			return true
		})
	case q.Scene == "":
		for _, s := range slices.DeleteFunc(r.allSites(), (*site).Mirror) {
			s.Notify(q.Notice)
		}
	default:
		if s := r.site(q.Scene); s != nil {
			s.Notify(q.Notice)
		}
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
