package scene

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/inspect"
	"github.com/hotbay-engine/hotbay/engine/internal/mind"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// emit puts a message into the outboxes of its receivers, where it waits for a batch.
func (s *Scene) emit(m *txn.Send, wait uint64) {
	if m.Answers != 0 {
		s.frame = protocol.AppendAnswer(s.frame[:0], m.Answers, m.ID, m.Payload)
	} else {
		s.frame = protocol.AppendMessage(s.frame[:0], m.ID, m.Payload)
	}
	switch r := s.residents.at(m.Entity); {
	case m.Route == abi.ToScenePlayers:
		for _, player := range s.entities.Players() {
			s.pushMessage(s.residents.at(player), m, wait)
		}
	case r != nil:
		s.pushMessage(r, m, wait)
		s.owe(r, wait)
	case m.Route == abi.ToEntity && !m.Latest:
		s.minds.Mail(m.Entity, mind.Letter{From: s.entities.ID(s.tx.Subject), ID: m.ID, Payload: string(m.Payload)})
	}
	if m.On == nil {
		return
	}
	for _, near := range s.space.Within(m.On, m.At, s.cfg.ViewRadius) {
		r := s.residents.at(near.Slot)
		if r == nil || near.Slot == m.Entity || !s.views.Sees(near.Slot, m.Entity) {
			continue
		}
		s.pushMessage(r, m, wait)
		if s.stepping && !m.Latest {
			s.views.Expect(near.Slot, m.Entity)
		}
	}
}

// pushMessage queues m, which s.frame holds unless it is a latest-wins message.
func (s *Scene) pushMessage(r *resident, m *txn.Send, wait uint64) {
	if s.journal != nil {
		s.journal.Effect(txn.Effect{Kind: txn.EffectMessage, Player: r.id, ID: m.ID, Payload: m.Payload})
	}
	if m.Latest {
		r.seat.PushLatest(s.gate, protocol.Latest{Entity: s.entities.ID(m.Entity), ID: m.ID, Payload: m.Payload}, wait)
	} else {
		s.push(r, s.frame, wait)
	}
	if s.trace != nil && m.ID != 0 {
		s.trace(inspect.Trace{Kind: "sent", Scene: s.cfg.Name, Tick: s.tick, ID: m.ID, Player: r.id, Payload: m.Payload})
	}
}

// owe lists a player for the steps until a batch is safe. What is sent to a view or to all waits
// for the tick, so that a crowd's chatter costs nobody a further datagram.
func (s *Scene) owe(r *resident, wait uint64) {
	r.owedUntil = max(r.owedUntil, wait)
	if !r.owed {
		r.owed = true
		s.residents.owed = append(s.residents.owed, r)
	}
}

func (s *Scene) sendEarly() {
	for _, r := range s.residents.owed {
		if !r.gone {
			s.views.SendEarly(r.slot, s.tick-1)
		}
	}
	s.forgetAnswered()
}

func (s *Scene) forgetAnswered() {
	s.residents.owed = slices.DeleteFunc(s.residents.owed, func(r *resident) bool {
		r.owed = !r.gone && (r.owedUntil > s.gate.Committed() || r.seat.Held())
		return !r.owed
	})
}

// answerElsewhere ends a forwarded message that has had no reply, with a refusal or else with an empty answer.
func (s *Scene) answerElsewhere(asker request.Asker, refused *txn.Refusal) {
	n, wait := &request.Notice{ForClients: true, Asker: asker}, s.attrs.Wait()
	if refused != nil {
		n.Refusal = &request.Refusal{Code: refused.Code, Reason: s.reasonToTell(refused)}
	}
	if refused != nil && s.down != nil {
		wait = 0
	}
	s.hold(wait, request.Send{Route: abi.ToPlayer, Player: asker.Player, Notice: n})
}

func (s *Scene) reasonToTell(refused *txn.Refusal) string {
	if refused.Module != "" && !s.cfg.World.ShowErrors {
		return refused.Module + " failed, and nothing was changed"
	}
	return refused.Reason
}

// refuseFrame tells a client that one of its frames had no effect. A refusal can
// depend on what the handler read, so it waits as that handler's output would have.
func (s *Scene) refuseFrame(r *resident, number uint64, id uint16, refused *txn.Refusal, wait uint64) {
	if s.down != nil {
		wait = 0
	}
	reason := s.reasonToTell(refused)
	if s.journal != nil {
		s.journal.Effect(txn.Effect{Kind: txn.EffectRefusal, Player: r.id, ID: id, Payload: []byte(reason)})
	}
	s.frame = protocol.AppendRefused(s.frame[:0], number, id, refused.Code, reason)
	s.push(r, s.frame, wait)
	s.owe(r, wait)
}

func (s *Scene) push(r *resident, frames []byte, wait uint64) {
	if !r.seat.Push(s.gate, frames, wait) {
		r.player.Evict(protocol.CloseBacklog, "the game sent more than the session can hold")
	}
}
