package scene

import (
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// An outbox holds one player's numbered frames, in order. It travels with the player.
type outbox struct {
	ready []byte
	// waiting holds the frames that held describes, end to end.
	waiting []byte
	held    []heldFrame
	// full is set once it has passed its limit, which ends the session.
	full bool
}

type heldFrame struct {
	wait  uint64
	bytes int
}

// spareBytes is the most memory that an empty buffer of a player keeps.
const spareBytes = 16 << 10

func recycled(b []byte) []byte {
	if cap(b) > spareBytes {
		return nil
	}
	return b[:0]
}

// push queues whole frames for a player's client.
func (s *Scene) push(p *Player, frames []byte, wait uint64) {
	o := &p.out
	if o.full = o.full || len(o.ready)+len(o.waiting) > maxOutboxBytes; o.full {
		return
	}
	if len(o.held) == 0 && wait <= s.gate.committed {
		o.ready = append(o.ready, frames...)
		return
	}
	o.waiting = append(o.waiting, frames...)
	if last := len(o.held) - 1; last >= 0 && o.held[last].wait == wait {
		o.held[last].bytes += len(frames)
	} else {
		o.held = append(o.held, heldFrame{wait, len(frames)})
	}
}

// flush sends the player a view, if there is one, and the frames that no longer wait.
func (p *Player) flush(g *gate, out Output) {
	o := &p.out
	if len(o.held) > 0 {
		held, waiting, rest := o.held[:0], o.waiting[:0], o.waiting
		for _, h := range o.held {
			if g.passes(h.wait, len(held) > 0) {
				o.ready = append(o.ready, rest[:h.bytes]...)
			} else {
				held, waiting = append(held, h), append(waiting, rest[:h.bytes]...)
			}
			rest = rest[h.bytes:]
		}
		if o.held, o.waiting = held, waiting; len(held) == 0 {
			o.waiting = recycled(waiting)
		}
	}
	if out.Frames = o.ready; len(out.Frames) > 0 || len(out.View) > 0 {
		p.link.Send(out)
		o.ready = recycled(o.ready)
	}
	if o.full {
		p.Evict(protocol.CloseBacklog, "the game sent more than the session can hold")
	}
}

// refuseFrame tells a client that one of its frames had no effect. A refusal can
// depend on what the handler read, so it waits as that handler's output would have.
func (s *Scene) refuseFrame(p *Player, number uint64, id uint16, r *refusal, wait uint64) {
	if s.gate.down != nil {
		wait = 0
	}
	if s.tape != nil {
		s.tape.output(output{kind: outRefusal, player: p.Player, id: id, payload: []byte(r.reason)})
	}
	s.views.frame = protocol.AppendRefused(s.views.frame[:0], number, id, r.code, r.reason)
	s.push(p, s.views.frame, wait)
}

// A send is a message to clients in this scene, kept until its transaction commits.
type send struct {
	route   abi.Route
	entity  *entity
	id      uint16
	payload []byte
	// space and pos are where the entity was when a message to its view was sent.
	space *space
	pos   maps.Point
}

func (s *Scene) emit(m *send, wait uint64) {
	frame := protocol.AppendMessage(s.views.frame[:0], m.id, m.payload)
	s.views.frame = frame
	if m.route == abi.ToScenePlayers {
		for _, e := range s.players {
			s.pushMessage(e.player, m, frame, wait)
		}
		return
	}
	if m.entity.player != nil {
		s.pushMessage(m.entity.player, m, frame, wait)
	} else if m.route == abi.ToEntity {
		s.mindMail(m.entity, s.tx.subject, m.id, m.payload)
	}
	if m.route == abi.ToView && m.space != nil {
		for _, near := range s.within(m.space, m.pos, s.cfg.ViewRadius) {
			if v := s.slots[near.slot]; v.player != nil && v != m.entity && s.sees(v, m.entity) {
				s.pushMessage(v.player, m, frame, wait)
			}
		}
	}
}

func (s *Scene) pushMessage(p *Player, m *send, frame []byte, wait uint64) {
	if s.tape != nil {
		s.tape.output(output{kind: outMessage, player: p.Player, id: m.id, payload: m.payload})
	}
	if s.push(p, frame, wait); s.trace != nil {
		s.trace(Trace{Kind: "sent", Scene: s.cfg.Name, Tick: s.tick, ID: m.id, Player: p.Player, Payload: m.payload})
	}
}

// An Errand is something that leaves the scene once its transaction is saved:
// a module's record for the realm to obey, or a player.
type Errand struct {
	// Op and Fields are the record as Module wrote it, already checked: OpSend,
	// OpRequest, OpEnterInstance, OpFileTicket or OpCancelTicket.
	Op     abi.Op
	Fields []byte
	Module string
	// From is the player that the transaction was about, and Cause the one whose
	// action led to it. Owner is the player who owns an OpRequest. Each may be 0.
	From, Cause, Owner uint64

	// Traveller goes to the scene that its Destination names.
	Traveller *Player
	// Leaver has left the server, and its last save is with the store.
	Leaver *Player
	// Closing says that this instance should get no more players.
	Closing bool

	// then is the scene's own business, which the realm never sees.
	then func()
}
