package scene

import (
	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
)

// A resident is whoever has saved state, posts and schemas in a scene: a player, or the scene itself.
type resident struct {
	slot entity.Slot
	// These five are set for a player. The character's attributes are in the scene's table for as long as they stay.
	id        uint64
	player    *Player
	seat      *seat.Seat
	scene     *Scene
	character Character

	// behind holds, by module, why that module's schema is not this resident's.
	behind map[string]*txn.Refusal
	// unmigrated is set from a switch until a player has had their turn to be migrated.
	unmigrated bool
	// fresh marks state that was never saved, so there is nothing to migrate.
	fresh bool
	// tried holds the keys of the posts that could be neither consumed nor returned.
	// stranded is the weight of those among them that the resident has sent.
	tried    map[string]bool
	stranded int
	// hops is that of the latest post.
	hops int
	// leaving is set once a player is on the way out of the scene, and gone once they have left it.
	leaving *Departure
	gone    bool
	// owedUntil is the last batch that something waits for which the player should get without waiting for a tick.
	owedUntil uint64
	// Each of these says that it is on one of the scene's lists.
	stalled, posted, stuck, departs, owed bool
}

// Wake implements seat.Host.
func (r *resident) Wake() { r.scene.inbox.wake(r) }

type residents struct {
	scene *resident
	// bySlot keeps one who is gone until the end of the tick, and byPlayer does not.
	bySlot   []*resident
	byPlayer map[uint64]*resident
	// stalled holds those with input for their next turn, and departing those who are about to leave.
	stalled, departing []*resident
	// closing holds those who have left the server and still have output to get.
	closing []*resident
	// owed holds those whom a step should send their output.
	owed []*resident
}

func newResidents() residents {
	all := residents{scene: &resident{slot: entity.Scene}, byPlayer: map[uint64]*resident{}}
	all.put(entity.Scene, all.scene)
	return all
}

func (all *residents) put(slot entity.Slot, r *resident) {
	all.bySlot = entity.Extend(all.bySlot, slot)
	all.bySlot[slot] = r
}

// at returns nil for an NPC, an object or Nobody.
func (all *residents) at(slot entity.Slot) *resident {
	if int(slot) >= len(all.bySlot) {
		return nil
	}
	return all.bySlot[slot]
}

// playerID is 0 for anything but a player.
func (all *residents) playerID(slot entity.Slot) uint64 {
	if r := all.at(slot); r != nil {
		return r.id
	}
	return 0
}

func (all *residents) stall(r *resident) {
	if !r.stalled {
		r.stalled = true
		all.stalled = append(all.stalled, r)
	}
}

// everyone lists the scene itself and then its players.
func (s *Scene) everyone() []*resident {
	list := []*resident{s.residents.scene}
	for _, slot := range s.entities.Players() {
		list = append(list, s.residents.at(slot))
	}
	return list
}

// seatPlayer makes a player, who has a slot, a resident.
func (s *Scene) seatPlayer(slot entity.Slot, p *Player, c Character) *resident {
	r := &resident{slot: slot, id: p.Player, player: p, seat: p.seat, scene: s, character: c}
	r.character.Attributes = nil
	s.residents.put(slot, r)
	s.residents.byPlayer[r.id] = r
	s.views.Add(slot, &r.seat.Outbox)
	return r
}

// adopt takes in a resident's attributes as attr.Table.Add does, and sets their timers and posts going.
func (s *Scene) adopt(r *resident, owner saved.OwnerID, entries []*attr.Entry, committed uint64) {
	s.attrs.Add(r.slot, owner, entries, committed)
	for e := range s.attrs.Each(r.slot, saved.TimerName) {
		s.timers.Schedule(r.slot, e)
	}
	for e := range s.attrs.Each(r.slot, saved.PostName) {
		if !e.Deleted() {
			s.posts.expect(r)
			break
		}
	}
}
