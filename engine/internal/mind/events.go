package mind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// happen notes events, and queues the NPC if it waits for one of them.
func (all *Minds) happen(m *mind, events abi.Events) {
	m.Events |= events
	if m.EventMS == 0 && events&m.Awaited != 0 {
		m.EventMS = all.nowMS
	}
	if m.Phase == awaiting && m.Events&m.Awaited != 0 {
		m.Phase, m.WakeAt = ready, 0
		m.worker.queue = append(m.worker.queue, m.NPC)
	}
}

// Arrived says that an entity's motion has ended.
func (all *Minds) Arrived(slot entity.Slot, o abi.Outcome) {
	m, b := all.at(slot), all.Space.Body(slot)
	switch {
	case m == nil || !m.Walking || b.HasGoal:
	case o == abi.Arrived && m.FollowAt != 0:
		m.FollowAt = all.tick + 1
		all.setAlarm(m, m.FollowAt)
	case o == abi.Arrived && b.Room == 0 && apart(b.Pos, all.Space.MapOf(slot).Live.Inside(m.Goal).Point, 1.5*float64(all.PathRange+1)):
		all.endWalk(m, abi.Stopped) // a handler has sent it somewhere else
	default:
		all.endWalk(m, o)
	}
}

func (all *Minds) endWalk(m *mind, o abi.Outcome) {
	m.Walking, m.FollowAt, m.Outcome = false, 0, o
	all.happen(m, abi.Moved)
}

func apart(a, b maps.Point, distance float64) bool {
	dx, dy := a.X-b.X, a.Y-b.Y
	return float64(dx*dx)+float64(dy*dy) > distance*distance
}

// Changed says that a transaction has changed an entity's attribute, by its entry's key.
func (all *Minds) Changed(slot entity.Slot, key string) {
	all.forgetLook(slot)
	m := all.at(slot)
	if m == nil || !m.Phase.running() || strings.HasPrefix(key, "$") {
		return
	}
	if !slices.Contains(m.Changed, key) {
		m.Changed = append(m.Changed, key)
	}
	if len(m.Changed) > maxIntents {
		all.restart(m, abi.Lost) // a fresh start is told everything
	} else {
		all.happen(m, abi.Changed)
	}
}

// Mail takes a module's letter, which wakes a dormant NPC.
func (all *Minds) Mail(slot entity.Slot, l Letter) {
	m := all.at(slot)
	if m == nil {
		return
	}
	if m.Phase == dormant {
		all.rouse(m)
	}
	all.deliver(m, l)
}

func (all *Minds) deliver(m *mind, l Letter) {
	if len(m.Letters) == maxLetters || len(l.Payload) > maxLetterBytes {
		all.loseLetters(m, 1, "they are too long or too many")
		return
	}
	m.Letters = append(m.Letters, l)
	all.happen(m, abi.Mailed)
}

func (all *Minds) loseLetters(m *mind, n int, why string) {
	if n > 0 {
		all.stats.LostLetters += uint64(n)
		all.warn("", fmt.Sprintf("letters to NPCs of the behaviour %q are dropped: %s", m.Behaviour, why))
	}
}

// An Acquaintance is a player who was within an NPC's senses at a tick.
type Acquaintance struct{ ID, Tick uint64 }

// noticeTicks is how often each player looks for NPCs that would notice them.
const noticeTicks = 4

// notice tells NPCs of the players who have come within their senses. It goes by
// the players' views, so an NPC that nobody sees costs nothing here.
func (all *Minds) notice() {
	for _, player := range all.Entities.Players() {
		id := all.Entities.ID(player)
		if (all.tick+id)%noticeTicks != 0 {
			continue
		}
		for _, slot := range all.Views.Viewer(player).Seen {
			if m := all.at(slot); m != nil && all.notices(m, player) {
				all.meet(m, id)
			}
		}
	}
}

func (all *Minds) notices(m *mind, player entity.Slot) bool {
	return m.Phase.running() && m.Senses != nil && m.Senses.Kinds&abi.Player != 0 &&
		!apart(all.Space.Body(player).Pos, all.Space.Body(m.NPC.Slot).Pos, m.Senses.Radius) &&
		!all.Views.Hidden(player, m.NPC.Slot) && all.level(m, all.Space.Body(player).Place())
}

// level reports a place on the floor of an NPC that is on a map.
func (all *Minds) level(m *mind, p space.Place) bool {
	return all.Space.MapOf(m.NPC.Slot).Level(all.Space.Body(m.NPC.Slot).Place(), p)
}

func (all *Minds) meet(m *mind, id uint64) {
	m.Known = slices.DeleteFunc(m.Known, func(a Acquaintance) bool { return a.Tick+noticeTicks < all.tick })
	if i := slices.IndexFunc(m.Known, func(a Acquaintance) bool { return a.ID == id }); i >= 0 {
		m.Known[i].Tick = all.tick
	} else if len(m.Known) < maxSightings {
		m.Known = append(m.Known, Acquaintance{id, all.tick})
		all.happen(m, abi.Noticed)
	}
}
