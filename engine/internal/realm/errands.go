package realm

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// carry takes over what has left a scene, on that scene's goroutine.
func (r *Realm) carry(from *site, e scene.Errand) {
	fields := abi.Fields(e.Fields)
	switch {
	case e.Traveller != nil:
		r.place(e.Traveller)
	case e.Leaver != nil:
		r.left(e.Leaver)
	case e.Closing:
		r.unlist(from)
	case e.Op == abi.OpSend:
		r.send(from, e, &fields)
	case e.Op == abi.OpRequest:
		r.request(from, e, &fields)
	case e.Op == abi.OpEnterInstance:
		r.enterInstance(&fields)
	default:
		r.ticket(e)
	}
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

func (r *Realm) send(from *site, e scene.Errand, fields *abi.Reader) {
	route, to, name := abi.Route(fields.U8()), fields.U64(), fields.Text()
	n := &scene.Notice{ID: fields.U16(), Payload: fields.Bytes(), FromScene: from.Name(), From: e.From, Cause: e.Cause}
	switch route {
	case abi.ToPlayer:
		if p := r.reach(from, to); p != nil {
			p.Forward(n)
		}
	case abi.NotifyPlayer:
		if p := r.reach(from, to); p != nil {
			p.Notify(n)
		}
	case abi.ToRealm:
		if from.Mirror() {
			from.Forward(n)
			return
		}
		// By players and not by scenes, or one who is between two scenes would miss it.
		r.mu.RLock()
		stays := maps.Values(r.players)
		if r.Stepped != nil { // the order of waking is that of the players' turns, which a seed must repeat
			stays = slices.Values(slices.SortedFunc(stays, func(a, b *stay) int { return cmp.Compare(a.player.Player, b.player.Player) }))
		}
		for st := range stays {
			st.player.Forward(n)
		}
		r.mu.RUnlock()
	case abi.ToScenePlayers:
		if s := r.site(name); s != nil {
			s.Forward(n)
		}
	case abi.NotifyScene:
		sites := []*site{r.site(name)}
		if from.Mirror() {
			sites[0] = from
		} else if name == "" {
			sites = slices.DeleteFunc(r.allSites(), (*site).Mirror)
		}
		for _, s := range sites {
			if s != nil {
				s.Notify(n)
			}
		}
	}
}

// ticket passes a sign-up on to whoever speaks to the match service.
func (r *Realm) ticket(e scene.Errand) {
	for _, o := range r.observing() {
		if o.Ticket != nil {
			o.Ticket(e)
			return
		}
	}
	if p := r.Player(e.From); p != nil && e.Op == abi.OpFileTicket {
		fields := abi.Fields(e.Fields)
		p.SetStatus(abi.Idle, fields.Text(), "no_service")
	}
}
