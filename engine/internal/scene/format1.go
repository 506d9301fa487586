package scene

import (
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// format1 reports that the scene replays a journal of format 1, and so must follow the rules by which that was recorded:
//   - a request to a service is no timer, and its reply is an event;
//   - a timer whose handler fails has had its turn, and setting a timer replaces an overdue one;
//   - a refused post returns to its sender's listeners, and one that has caused a fault waits for a swap;
//   - listeners take no NPC's message, timers ignore a clock that is set back, and a migration hides nothing.
func (s *Scene) format1() bool { return s.cfg.World.Format1 }

// A Format1Reply is a service's answer in a journal of format 1.
type Format1Reply struct {
	// Owner is the ID of the entity that it is for, unless it is in a player's queue.
	Owner, Cause uint64
	Module       string
	Payload      []byte
}

func (o *Format1Reply) obey(s *Scene, r *resident) {
	owner := r.slot
	if r.player == nil {
		s.retry()
		owner = s.entities.Find(o.Owner)
	}
	if owner != entity.Nobody {
		s.raise(Event{ID: abi.EventReply, Entity: s.entities.Ref(owner), Payload: o.Payload, Module: o.Module, Cause: o.Cause})
	}
}
