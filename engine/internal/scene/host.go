package scene

import (
	"log/slog"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/request"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// hosted is the scene as its host.Scene.
type hosted Scene

func (h *hosted) Slot(player uint64) entity.Slot { return (*Scene)(h).Slot(player) }
func (h *hosted) NewID() uint64                  { return (*Scene)(h).newID() }

func (h *hosted) Describe(player entity.Slot) (seat.Identity, abi.Status) {
	r := h.residents.at(player)
	return r.player.Identity, r.character.Status
}

func (h *hosted) Behind(slot entity.Slot, module string) *txn.Refusal {
	return (*Scene)(h).behind(slot, module)
}

func (h *hosted) Travel(player entity.Slot, to saved.Spot) {
	(*Scene)(h).leave(player, &Departure{To: to})
}

func (h *hosted) Kick(player entity.Slot, reason string) {
	(*Scene)(h).leave(player, closeWith(protocol.CloseKicked, reason))
}

func (h *hosted) LeaveInstance(player entity.Slot) {
	if s := (*Scene)(h); player == entity.Scene {
		s.tx.After = append(s.tx.After, func() { s.life.Closing = true })
	} else {
		s.leave(player, s.wayOut(s.residents.at(player)))
	}
}

func (h *hosted) SetTimer(owner entity.Slot, name string, t timer.Value) {
	(*Scene)(h).setTimer(owner, name, t)
}

func (h *hosted) Await(owner entity.Slot, q *request.Serve, note []byte) {
	(*Scene)(h).await(owner, q, note)
}

func (h *hosted) Post(to saved.OwnerID, id uint16, payload []byte) { (*Scene)(h).post(to, id, payload) }

func (h *hosted) Log(module string, level slog.Level, line string) {
	(*Scene)(h).moduleLog(module, level, line)
}

func (h *hosted) Shifts() []timer.Shift {
	if h.journal == nil && h.calendar.Stale(h.now) {
		h.calendar = timer.NewCalendar(h.now.In(h.cfg.World.TimeZone))
	}
	return h.calendar.Shifts
}

func (h *hosted) NextTurn(line string) (int64, error) {
	return timer.NextTurn(line, h.nowMS, h.Shifts())
}

func (h *hosted) Request(q any, op abi.Op, record []byte) {
	t := &h.tx
	if send, ok := q.(request.Send); ok && h.backlogged(send) {
		t.Overloaded("too many messages are waiting for their receiver; try again shortly")
	}
	if len(h.outgoing) >= maxOutgoing {
		t.Overloaded("too many messages to other scenes are waiting")
	}
	t.Requests = append(t.Requests, q)
	if h.journal != nil {
		t.Effects = append(t.Effects, txn.Effect{Kind: txn.EffectRequest, Player: t.Player, To: t.Module, ID: uint16(op), Payload: t.Keep(record)})
	}
}

func (h *hosted) backlogged(q request.Send) bool {
	backlogged := h.cfg.Realm.Backlogged(q)
	if h.journal != nil {
		return h.journal.Backlogged(backlogged)
	}
	return backlogged
}
