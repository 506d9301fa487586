package realm

import (
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/design"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// place sends a player to their destination, or else to their exit, or else to the realm's first scene.
func (r *Realm) place(p *scene.Player, c scene.Character) {
	if p.Realm != "" {
		if s := r.site(c.Place.At.Scene); s == nil || !s.mirror || !s.Admit(p, c) {
			p.Abandon(protocol.CloseReturn, "the match is over")
			r.left(p, c.Strikes)
		}
		return
	}
	plan := r.Plan()
	for c.Place != (saved.Place{}) {
		// The scene may have been renamed since, or its map moved.
		to := &c.Place.At
		i := slices.IndexFunc(plan.World.Scenes, func(l world.Listing) bool { return slices.Contains(l.Maps, to.Map) })
		if i >= 0 && !plan.HasScene(to.Scene) && !isInstance(to.Scene) {
			to.Scene = plan.World.Scenes[i].Name
		}
		if r.dispatch(plan, scene.Travel{Player: p, Character: c}) {
			return
		}
		c.Place = saved.Place{At: c.Place.Exit}
	}
	c.Place.At.Scene = plan.World.Scenes[0].Name
	if !r.dispatch(plan, scene.Travel{Player: p, Character: c}) {
		p.Abandon(protocol.CloseShutdown, "the server is stopping")
		r.left(p, c.Strikes)
	}
}

// dispatch admits a player here, hands them over, or has them wait for their scene. It reports false if there is none.
func (r *Realm) dispatch(plan *design.Plan, t scene.Travel) bool {
	to := &t.Character.Place.At.Scene
	listed := plan.HasScene(*to)
	if !listed && !isInstance(*to) {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	st := r.stay(t.Player.Player)
	if listed {
		*to = r.chooseLayer(plan.Layout(*to), *to, t.Player.Player)
	}
	s, h := r.sites[*to], r.holders[*to]
	switch {
	case s != nil && !s.mirror && s.Admit(t.Player, t.Character):
	case r.closing:
		return false
	case s == nil && h.Node != r.Node.Self() && h.Node != saved.Nobody && !r.arriving[*to]:
		r.handOver(st, t.Character, h.Node)
		return true
	case listed || r.arriving[*to]:
		r.awaiting = append(r.awaiting, t)
		if s == nil && *to != world.Base(*to) {
			r.openLayer(plan.Layout(*to), *to)
		}
	default:
		return false
	}
	r.settle(st, *to)
	return true
}

// placeAwaiting tries again with those whose scene was not open.
func (r *Realm) placeAwaiting() {
	r.mu.Lock()
	awaiting := r.awaiting
	r.awaiting = nil
	r.mu.Unlock()
	for _, t := range awaiting {
		r.place(t.Player, t.Character)
	}
}

const (
	// layerLinger is how long a layer stays open without a player.
	layerLinger = 30 * time.Second
	// partyRoom is how many players past its limit a layer takes, who join their companions.
	partyRoom = 8
)

// chooseLayer, under the lock, picks the layer of a scene where a player's companions are, or else the one that they are
// bound for, or else the first with room. That may have yet to open.
func (r *Realm) chooseLayer(l *design.Layout, wanted string, player uint64) string {
	if l.LayerPlayers == 0 {
		return wanted
	}
	hasRoom := func(layer string, limit int) bool {
		others := r.crowds[layer]
		if r.whereabouts[player].Scene == layer {
			others--
		}
		s := r.sites[layer]
		return others < limit && (s == nil || !s.unlisted)
	}
	for _, companion := range r.groups.Companions(player, l.Together) {
		if layer := r.whereabouts[companion].Scene; world.Base(layer) == l.Name && hasRoom(layer, l.LayerPlayers+partyRoom) {
			return layer
		}
	}
	if _, open := r.holders[wanted]; (open || r.crowds[wanted] > 0) && hasRoom(wanted, l.LayerPlayers) {
		return wanted
	}
	var closed []string
	for number := 1; number <= world.MaxLayers && len(closed) < maxGap; number++ {
		layer := world.LayerName(l.Name, number)
		_, open := r.holders[layer]
		switch {
		case !hasRoom(layer, l.LayerPlayers):
		case open || number == 1 || r.crowds[layer] > 0:
			return layer
		default:
			closed = append(closed, layer)
		}
	}
	return append(closed, l.Name)[0]
}

// maxGap is how many closed layers are looked past for an open one with room.
const maxGap = 16
