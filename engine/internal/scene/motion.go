package scene

import (
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/module"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

var (
	noMap       = &txn.Refusal{Code: protocol.RefusedNoPath, Reason: "this scene has no map"}
	beingPushed = &txn.Refusal{Code: protocol.RefusedByModule, Reason: "being pushed"}
)

// requestMove asks the modules, and obeys unless one objects.
func (s *Scene) requestMove(slot entity.Slot, move space.Move) *txn.Refusal {
	switch b := s.space.Body(slot); {
	case b.Map == 0:
		return noMap
	case !b.Takes(move.Kind):
		return beingPushed
	}
	t := s.begin(slot, 0)
	t.Client = true
	m := txn.Message{ID: abi.EventMove, Subject: slot, Optional: true}
	var r *module.Route
	if move.Kind != abi.MoveStop && len(s.modules.Subscribers(abi.EventMove)) > 0 {
		s.fields.Reset()
		s.space.MapOf(slot).WriteHeight(s.fields.U8(uint8(move.Kind)).F64(move.To.X).F64(move.To.Y).F64(move.Angle), move.Height)
		m.Payload = t.Keep(s.fields.Done())
		r = s.fanOut(&m, 0)
	}
	s.space.Obey(slot, move)
	refused := s.end(refuseIfDown)
	s.count(r, &m, t.Time, refused)
	return refused
}

func (s *Scene) searchPaths() {
	for _, m := range s.space.Maps() {
		if m.HasShutDoors() {
			s.begin(entity.Nobody, 0)
			s.space.ClearDoors(m)
			s.end(applyIfDown)
		}
	}
	s.space.Search()
	// The handlers of failed moves run next tick, so that no door can shut between here and the views.
	s.events.postponed = append(s.events.postponed, s.events.queue...)
	s.events.queue = txn.Emptied(s.events.queue)
}

// checkClient sends a player off whose client cannot show their map.
func (s *Scene) checkClient(r *resident) {
	if r.player.GridsOnly && s.space.MapOf(r.slot).OnMesh() {
		s.views.Pause(r.slot, true)
		s.sendOff(r, closeWith(protocol.CloseRefused, "this client is too old for maps that are navigation meshes; update it"))
	}
}

func (s *Scene) spotOf(slot entity.Slot) saved.Spot { return s.Parts().Spot(s.cfg.Name, slot) }

// observer is the scene as its space.Observer.
type observer Scene

func (o *observer) raise(id uint16, slot entity.Slot, payload []byte, cause uint64) {
	(*Scene)(o).raise(Event{ID: id, Entity: o.entities.Ref(slot), Payload: payload, Cause: cause})
}

func (o *observer) Appeared(slot entity.Slot) { o.raise(abi.EventSpawn, slot, nil, o.tx.Cause) }

func (o *observer) Removed(slot entity.Slot) {
	for e := range o.attrs.Each(slot, saved.TimerName) {
		o.timers.Cancel(e)
	}
	o.minds.Remove(slot)
	o.entities.Remove(slot)
}

func (o *observer) Touched(slot entity.Slot, otherMap bool) {
	if r := o.residents.at(slot); r != nil {
		if otherMap {
			o.views.Refresh(slot)
			(*Scene)(o).checkClient(r)
		}
		o.gate.SaveSoon(slot, o.tx.Durable)
		o.residents.listDeparture(r)
	}
}

func (o *observer) Strode(slot entity.Slot) {
	o.gate.SaveSoon(slot, false)
	if len(o.events.queue) > 0 {
		(*Scene)(o).settle()
	}
}

var outcomes = [...][]byte{{byte(abi.Arrived)}, {byte(abi.Failed)}, {byte(abi.Stopped)}}

func (o *observer) Ended(slot entity.Slot, outcome abi.Outcome, cause uint64) {
	o.raise(abi.EventArrive, slot, outcomes[outcome], cause)
	o.minds.Arrived(slot, outcome)
}

func (o *observer) Crossed(slot entity.Slot, event uint16, payload []byte, cause uint64) {
	o.raise(event, slot, payload, cause)
}

func (o *observer) Landed(slot entity.Slot, f *space.Flight, hit space.Hit) {
	w := new(abi.Writer).U64(o.entities.ID(slot)).Text(o.entities.Info(slot).Type).U64(f.Owner).U64(o.entities.ID(hit.Target))
	w.Text(o.space.MapName(slot)).F64(hit.At.X).F64(hit.At.Y).Bytes(f.Data)
	o.space.MapOf(slot).WriteHeight(w, hit.At.Height)
	o.raise(abi.EventHit, entity.Nobody, w.Done(), f.Cause)
	(*Scene)(o).settle()
}

func (o *observer) NoPath(slot entity.Slot, frame uint64, err error) {
	refused := &txn.Refusal{Code: protocol.RefusedNoPath, Reason: err.Error()}
	(*Scene)(o).refuseFrame(o.residents.at(slot), frame, protocol.MoveID, refused, 0)
}
