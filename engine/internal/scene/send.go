package scene

import (
	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// emit puts a message into the outboxes of its receivers, where it waits for a tick's commit.
func (s *Scene) emit(m *txn.Send, wait uint64) {
	s.frame = protocol.AppendMessage(s.frame[:0], m.ID, m.Payload)
	switch r := s.residents.at(m.Entity); {
	case m.Route == abi.ToScenePlayers:
		for _, player := range s.entities.Players() {
			s.pushMessage(s.residents.at(player), m, wait)
		}
	case r != nil:
		s.pushMessage(r, m, wait)
	case m.Route == abi.ToEntity:
		s.minds.Mail(m.Entity, mind.Letter{From: s.entities.ID(s.tx.Subject), ID: m.ID, Payload: string(m.Payload)})
	}
	if m.On == nil {
		return
	}
	for _, near := range s.space.Within(m.On, m.At, s.cfg.ViewRadius) {
		if r := s.residents.at(near.Slot); r != nil && near.Slot != m.Entity && s.views.Sees(near.Slot, m.Entity) {
			s.pushMessage(r, m, wait)
		}
	}
}

// pushMessage queues s.frame, which holds m.
func (s *Scene) pushMessage(r *resident, m *txn.Send, wait uint64) {
	if s.journal != nil {
		s.journal.Effect(txn.Effect{Kind: txn.EffectMessage, Player: r.id, ID: m.ID, Payload: m.Payload})
	}
	s.push(r, s.frame, wait)
	if s.trace != nil {
		s.trace(inspect.Trace{Kind: "sent", Scene: s.cfg.Name, Tick: s.tick, ID: m.ID, Player: r.id, Payload: m.Payload})
	}
}

// refuseFrame tells a client that one of its frames had no effect. A refusal can
// depend on what the handler read, so it waits as that handler's output would have.
func (s *Scene) refuseFrame(r *resident, number uint64, id uint16, refused *txn.Refusal, wait uint64) {
	if s.down != nil {
		wait = 0
	}
	reason := refused.Reason
	if refused.Module != "" && !s.cfg.World.ShowErrors {
		reason = refused.Module + " failed, and nothing was changed"
	}
	if s.journal != nil {
		s.journal.Effect(txn.Effect{Kind: txn.EffectRefusal, Player: r.id, ID: id, Payload: []byte(reason)})
	}
	s.frame = protocol.AppendRefused(s.frame[:0], number, id, refused.Code, reason)
	s.push(r, s.frame, wait)
}

func (s *Scene) push(r *resident, frames []byte, wait uint64) {
	if !r.seat.Push(s.gate, frames, wait) {
		r.player.Evict(protocol.CloseBacklog, "the game sent more than the session can hold")
	}
}
