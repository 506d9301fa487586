package scene

import "github.com/hotbay-engine/hotbay/sdk/abi"

// A mind is what the scene keeps for an NPC that has a behaviour.
type mind struct{}

// minds is the scene's side of NPC behaviours. The hooks below run inside a commit
// or a round of views, so they only take notes, which think sends off.
type minds struct{}

func (s *Scene) mindSpawned(e *entity, behaviour, group string, alwaysOn bool) {}
func (s *Scene) mindRemoved(e *entity)                                         {}
func (s *Scene) mindWatched(e *entity, watched bool)                           {}
func (s *Scene) mindArrived(e *entity, o abi.Outcome)                          {}
func (s *Scene) mindChanged(e *entity, c *cell)                                {}
func (s *Scene) mindMail(e, from *entity, id uint16, payload []byte)           {}
func (s *Scene) think()                                                        {}
