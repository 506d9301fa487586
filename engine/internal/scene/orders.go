package scene

import (
	"encoding/json"
	"errors"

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
	Pause{}, Refresh{}, Evict{}, Refuse{}, Summon{}, SetStatus{}, SetAttribute{}, Strike{}, CanLend{}, Lend{}, Reload{}, Format1Reply{},
	Answered{}, Show{}, Share{},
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
func (p *Player) Refuse(id uint16, reason string) {
	p.order(&Refuse{id, txn.Clip(reason, txn.MaxReasonBytes)})
}

// Refuse is the order of Player.Refuse.
type Refuse struct {
	ID     uint16
	Reason string
}

func (o *Refuse) obey(s *Scene, r *resident) {
	s.refuseFrame(r, 0, o.ID, &txn.Refusal{Code: protocol.RefusedUnavailable, Reason: o.Reason}, 0)
}

// Summon brings the player to the start of an instance.
func (p *Player) Summon(instance string) { p.order(&Summon{instance}) }

// Summon is the order of Player.Summon.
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

// Act runs a message as if the player's client had sent it, after all that the client has
// sent. done is called on the scene's goroutine, once its effects are safe or it is refused.
// The client gets the answers, but hears nothing of a refusal.
func (p *Player) Act(id uint16, payload []byte, done func(error)) {
	p.order(&Message{done, id, payload})
}

// Tell runs a message as if another scene's module had sent it. done is as for Act.
func (s *Scene) Tell(id uint16, payload []byte, done func(error)) {
	if !s.order(&Message{done, id, payload}) {
		done(ErrClosed)
	}
}

// Message is the order of Act and Tell.
type Message struct {
	outcome `cbor:"-"`
	ID      uint16
	Payload []byte
}

func (o *Message) obey(s *Scene, r *resident) {
	waiter := s.inquiries.numbered(0)
	waiter.Entity = s.entities.Ref(r.slot)
	o.run(s, waiter)
}

func (o *Message) run(s *Scene, waiter txn.Waiter) {
	r := s.residents.at(waiter.Entity.Slot)
	if r == nil || r.gone || !s.entities.Holds(waiter.Entity) {
		o.missed()
		return
	}
	t := s.begin(r.slot, 0)
	t.Waiter = waiter
	var refused *txn.Refusal
	if r.player != nil {
		refused = s.actOpen(abi.OriginClient, o.ID, o.Payload)
	} else {
		refused = s.transact(&txn.Message{ID: o.ID, Origin: abi.OriginNotice, Subject: r.slot, Payload: o.Payload}, refuseIfDown)
	}
	if t.Asked {
		s.inquiries.of(waiter).Message = o
	} else {
		o.give(s, refused)
	}
}

// SetAttribute writes an attribute for an operator. done is as for Act.
func (p *Player) SetAttribute(name, key string, v abi.Value, done func(error)) {
	p.order(&SetAttribute{done, name, key, v})
}

// SetAttribute is the order of Player.SetAttribute.
type SetAttribute struct {
	outcome   `cbor:"-"`
	Name, Key string
	Value     abi.Value
}

func (o *SetAttribute) obey(s *Scene, r *resident) {
	s.begin(r.slot, 0)
	s.tx.Durable = true
	s.host.SetAttribute(r.slot, o.Name, o.Key, o.Value)
	o.give(s, s.end(refuseIfDown))
}

// An outcome is how an operator hears what came of an order.
type outcome func(error)

func (done outcome) tell(err error) {
	if done != nil {
		done(err)
	}
}

func (done outcome) missed() { done.tell(ErrLeft) }

// give reports the outcome of the transaction that has just ended.
func (done outcome) give(s *Scene, refused *txn.Refusal) {
	if refused != nil {
		done.tell(errors.New(refused.Reason))
	} else {
		s.hold(s.attrs.Wait(), then(func() { done.tell(nil) }))
	}
}
