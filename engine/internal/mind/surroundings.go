package mind

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/crew"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

const (
	// fewPlayers is how many are quicker to go through than the spatial index.
	fewPlayers = 16
	// A crew surveys so many NPCs at once, and each hand a piece at a time.
	surveysAtOnce, surveysInPiece = 2048, 128
)

// A survey is what an NPC senses, nearest first, with the senses that it was made for.
type survey struct {
	senses *Senses
	near   []space.Sighting
}

// A scout is the memory of one hand of a crew. found holds its surveys, end to end.
type scout struct {
	found, inRange []space.Sighting
	sink           uint64 // takes what a prefetch has read
}

// surveyAhead fills sensed for the head of a worker's queue. A behaviour that has yet to begin has no senses.
func (all *Minds) surveyAhead(w *worker, queue []entity.Ref) {
	queue = queue[:min(len(queue), surveysAtOnce)]
	all.sensed = entity.Extend(all.sensed[:0], len(queue))
	for hand := range all.scouts {
		all.scouts[hand].found = all.scouts[hand].found[:0]
	}
	crew.Do(len(queue), surveysInPiece, func(p crew.Piece) {
		s := all.scouts[p.Hand] // a copy, since neighbours in the array share a cache line
		for i := p.From; i < p.To; i++ {
			if i%prefetchRun == 0 {
				s.prefetch(all, queue[i:min(i+prefetchRun, p.To)])
			}
			if m := all.of(queue[i]); m.waitsFor(w) && m.Senses != nil {
				all.sensed[i] = s.survey(all, p.Hand, m)
			}
		}
		all.scouts[p.Hand] = s
	})
}

func (s *scout) survey(all *Minds, hand int, m *mind) survey {
	self, n := m.NPC.Slot, m.Senses
	on, at := all.Space.MapOf(self), all.Space.Body(self).Place()
	if on == nil || n.Radius == 0 {
		return survey{senses: n}
	}
	if n.Kinds == abi.Player && len(all.Entities.Players()) <= fewPlayers {
		s.inRange = all.appendPlayers(s.inRange[:0], on, at.Point, n.Radius)
	} else {
		s.inRange = all.Space.AppendSightings(on, s.inRange[:0], at.Point, n.Radius)
	}
	s.found = slices.Grow(s.found, n.Limit+1)
	near := s.found[len(s.found):]
	for _, other := range s.inRange {
		wanted := other.Slot != self && all.Entities.Kind(other.Slot)&n.Kinds != 0
		if wanted && !all.Views.Hidden(other.Slot, self) && on.LevelBy(hand, at, other.At) {
			near = keepNearest(near, other, n.Limit)
		}
	}
	s.found = s.found[:len(s.found)+len(near)]
	return survey{n, near}
}

func (all *Minds) appendPlayers(list []space.Sighting, on *space.Map, at maps.Point, radius float64) []space.Sighting {
	for _, player := range all.Entities.Players() {
		b := all.Space.Body(player)
		squared := space.Squared(float32(b.Pos.X)-float32(at.X), float32(b.Pos.Y)-float32(at.Y))
		if b.Map == on.ID && squared <= float32(radius*radius) {
			list = append(list, space.Sighting{Neighbour: space.Neighbour{Slot: player, Squared: squared}, At: b.Place()})
		}
	}
	return list
}

// prefetch reads some NPCs, and then the parts of the spatial index that they are about to search.
func (s *scout) prefetch(all *Minds, npcs []entity.Ref) {
	for _, npc := range npcs {
		if m := all.at(npc.Slot); m != nil {
			s.sink += uint64(m.Run) + uint64(all.Space.Body(npc.Slot).Map)
		}
	}
	for _, npc := range npcs {
		m, on := all.at(npc.Slot), all.Space.MapOf(npc.Slot)
		if m != nil && on != nil && m.Senses != nil && m.Senses.Kinds != abi.Player {
			s.sink += on.Prefetch(all.Space.Body(npc.Slot).Pos, m.Senses.Radius)
		}
	}
}

// keepNearest inserts into a sorted list of limited length.
func keepNearest(list []space.Sighting, next space.Sighting, limit int) []space.Sighting {
	list = append(list, next)
	for i := len(list) - 1; i > 0 && next.Before(list[i-1].Neighbour); i-- {
		list[i], list[i-1] = list[i-1], next
	}
	return list[:min(len(list), limit)]
}
