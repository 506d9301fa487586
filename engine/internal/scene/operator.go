package scene

import (
	"context"
	"errors"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Act runs a message as if the player's client had sent it, after all that the client has
// sent. done is called on the scene's goroutine, once its effects are safe or it is refused.
// The client gets the answers, but hears nothing of a refusal.
func (p *Player) Act(id uint16, payload []byte, done func(error)) {
	p.control(&messageOrder{done, id, payload})
}

// Tell runs a message as if another scene's module had sent it. done is as for Act.
func (s *Scene) Tell(id uint16, payload []byte, done func(error)) {
	if !s.control(&messageOrder{done, id, payload}) {
		done(ErrClosed)
	}
}

type messageOrder struct {
	verdict
	id      uint16
	payload []byte
}

func (o *messageOrder) obey(s *Scene, e *entity) {
	if e != s.root {
		o.give(s, s.act(e, o.id, o.payload))
		return
	}
	s.open(e, 0)
	o.give(s, s.transact(&message{id: o.id, origin: abi.OriginNotice, subject: e, payload: o.payload}, refuseIfDown))
}

// SetAttribute writes an attribute for an operator. done is as for Act.
func (p *Player) SetAttribute(name, key string, v abi.Value, done func(error)) {
	p.control(&attributeOrder{done, name, key, v})
}

type attributeOrder struct {
	verdict
	name, key string
	value     abi.Value
}

func (o *attributeOrder) obey(s *Scene, e *entity) {
	t := s.open(e, 0)
	s.setAttribute(e, o.name, o.key, o.value)
	t.durable = true
	o.give(s, s.end(refuseIfDown))
}

// A verdict is how an operator hears the outcome of an order.
type verdict func(error)

func (done verdict) missed() { done(ErrLeft) }

// give reports the outcome of the transaction that has just ended.
func (done verdict) give(s *Scene, r *refusal) {
	if r != nil {
		done(errors.New(r.reason))
		return
	}
	s.gate.errands = append(s.gate.errands, heldErrand{s.tx.wait, Errand{then: func() { done(nil) }}})
}

// Maps lists the scene's maps. Any goroutine may ask.
func (s *Scene) Maps() []*Terrain { return s.cfg.Maps }

// Terrain finds one of the scene's maps by name, or nil. Any goroutine may ask.
func (s *Scene) Terrain(name string) *Terrain {
	for _, t := range s.cfg.Maps {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// A Door is a cell that modules have made differ from its map.
type Door struct {
	X       int  `json:"x"`
	Y       int  `json:"y"`
	Blocked bool `json:"blocked"`
}

// A Sighting is what stands on a map after one tick.
type Sighting struct {
	Tick     uint64       `json:"tick"`
	Entities []EntityInfo `json:"entities"`
	// More is set if a limit left entities or doors out.
	More  bool   `json:"more"`
	Doors []Door `json:"doors"`
}

// Sight waits for the next tick and lists what Entities does, and up to limit doors of the map.
func (s *Scene) Sight(ctx context.Context, mapName string, limit int) (Sighting, error) {
	return ask(ctx, s, func() Sighting {
		list := s.list(mapName, limit+1)
		seen := Sighting{Tick: s.tick, Entities: append([]EntityInfo{}, list[:min(len(list), limit)]...), More: len(list) > limit, Doors: []Door{}}
		if sp := s.space(mapName); sp != nil {
			for c := range sp.doors {
				if len(seen.Doors) == limit {
					seen.More = true
					break
				}
				seen.Doors = append(seen.Doors, Door{c.X, c.Y, !sp.grid.Walkable(c)})
			}
		}
		return seen
	})
}

// LastStats returns the counters that outlive a scene, once it has been retired.
func (s *Scene) LastStats() Stats {
	st := s.stats
	st.Tick, st.Messages = s.tick, map[uint16]MessageStats{}
	for id, r := range s.modules.routes {
		st.Messages[id] = r.MessageStats
	}
	return st
}
