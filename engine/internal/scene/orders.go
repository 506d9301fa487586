package scene

import (
	"encoding/json"

	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// An order is the realm's own business with a scene or a player. Its exported fields
// are what a journal holds of it, so a replayed one has no callbacks.
type order interface {
	// obey runs on the scene's goroutine, for the player whose queue held the order, or for the scene itself.
	obey(s *Scene, r *resident)
}

// Orders lists one of each type that an input may hold. A journal knows them by their places, so a new one goes at the end.
var Orders = []any{
	request.Notice{}, Reply{}, Admit{}, Switch{}, Replace{}, Deliver{}, Stop{}, Message{}, Turns{}, Drive{}, Tend{}, SetTrace{},
	Pause{}, Refresh{}, Evict{}, Refuse{}, Summon{}, SetStatus{}, Amend{}, Strike{}, CanLend{}, Lend{}, Reload{}, Format1Reply{},
	Answered{}, Show{}, Share{}, Pack{},
}

// Pause implements seat.Player.
func (p *Player) Pause() { p.order(&Pause{}) }

// Pause holds a player's views back. One who steers into an outage stops.
type Pause struct{}

func (*Pause) obey(s *Scene, r *resident) {
	s.views.Pause(r.slot, true)
	if b := s.space.Body(r.slot); b.Gait == space.Steering || b.Steers {
		s.begin(r.slot, 0)
		s.space.Rest(r.slot)
		s.end(applyIfDown)
	}
}

// Refresh implements seat.Player.
func (p *Player) Refresh() { p.order(&Refresh{}) }

// Refresh ends a Pause.
type Refresh struct{}

func (*Refresh) obey(s *Scene, r *resident) {
	s.views.Pause(r.slot, false)
	s.views.Refresh(r.slot)
}

// Leave implements seat.Player.
func (p *Player) Leave() { p.Evict(protocol.CloseBye, "") }

// Evict ends the player's stay, after the frames already received have had their turn.
func (p *Player) Evict(code protocol.CloseCode, reason string) {
	if p.seat.StopFrames() {
		p.order(&Evict{code, reason})
	}
}

// Evict is the order of Player.Evict.
type Evict struct {
	Code   protocol.CloseCode
	Reason string
}

func (o *Evict) obey(s *Scene, r *resident) { s.sendOff(r, closeWith(o.Code, o.Reason)) }

// Refuse tells the client that something which a module asked for on its behalf has failed.
type Refuse struct {
	ID     uint16
	Reason string
}

func (o *Refuse) obey(s *Scene, r *resident) {
	s.refuseFrame(r, 0, o.ID, &txn.Refusal{Code: protocol.RefusedUnavailable, Reason: o.Reason}, 0)
}

// Summon brings the player to the start of an instance.
type Summon struct{ Instance string }

func (o *Summon) obey(s *Scene, r *resident) {
	if o.Instance != s.cfg.Name && !s.Mirror() {
		s.sendOff(r, &Departure{To: saved.Spot{Scene: o.Instance}})
	}
}

// SetStatus changes the player's match status, and tells the client and the modules.
func (p *Player) SetStatus(status abi.Status, activity, code string) {
	p.order(&SetStatus{status, activity, code})
}

// SetStatus is the order of Player.SetStatus.
type SetStatus struct {
	Status         abi.Status
	Activity, Code string
}

func (o *SetStatus) obey(s *Scene, r *resident) {
	r.character.Status = o.Status
	// Strings always encode.
	body, _ := json.Marshal(protocol.Status{Status: o.Status.String(), Activity: o.Activity, Code: o.Code})
	s.push(r, protocol.AppendFrame(nil, protocol.FrameStatus, body), 0)
	var w abi.Writer
	w.U8(uint8(o.Status)).Text(o.Activity).Text(o.Code)
	s.raise(Event{ID: abi.EventStatus, Entity: s.entities.Ref(r.slot), Payload: w.Done()})
}
