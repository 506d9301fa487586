package host

import (
	"fmt"
	"log/slog"
	"unsafe"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Exchange obeys a module's records. A record that cannot be obeyed dooms the
// transaction; only a flood or a malformed record stops the module.
func (h *Host) Exchange(records []byte) ([]byte, error) {
	h.reply.Reset()
	h.Tx.Bytes += len(records)
	r := abi.Records(records)
	for h.Tx.Flooded() == "" && r.Next() {
		h.takeRecord(&r)
	}
	if limit := h.Tx.Flooded(); limit != "" {
		return nil, Flood(limit)
	}
	if r.Err() != nil {
		text := fmt.Sprintf("the module sent a malformed record (operation %d): %v", r.Op(), r.Err())
		return nil, &plugins.Fault{Kind: "pointer", Message: text}
	}
	return h.reply.Done(), nil
}

func (h *Host) takeRecord(r *abi.Reader) {
	t := h.Tx
	t.Records++
	switch op := r.Op(); {
	case op == abi.OpFail:
		refused := &txn.Refusal{Code: protocol.RefusedByModule, Reason: txn.Clip(r.Text(), txn.MaxReasonBytes), By: t.Module}
		if veto := r.Bool(); !veto {
			refused.Module = t.Module
		}
		t.Refuse(refused)
	case op == abi.OpLog:
		t.Logs++
		h.Scene.Log(t.Module, slog.Level(r.I32()), borrow(r.Bytes()))
	case op >= abi.FirstQuery:
		h.reply.Reset()
		h.query(r)
		t.AsSeen = false
		t.Work += h.reply.Len() / 32
	default:
		h.command(r)
	}
}

// borrow views bytes as a string without copying. The string must not outlive them.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// find returns the entity of an ID, the scene itself for 0, or Nobody. One that the transaction has removed is not found.
func (h *Host) find(id uint64) entity.Slot {
	slot := h.Entities.Find(id)
	if h.Tx.Removes && h.Space.Body(slot).Gone {
		return entity.Nobody
	}
	return slot
}

// The methods below check what a record names. When they return Nobody, nil or false, they have doomed the transaction.

// entity finds a player, an NPC or an object.
func (h *Host) entity(id uint64) entity.Slot {
	slot := h.find(id)
	if slot < entity.First {
		h.Tx.Fail("entity %d is not in the scene", id)
		return entity.Nobody
	}
	return slot
}

// mapped finds an entity that is on a map.
func (h *Host) mapped(id uint64) entity.Slot {
	slot := h.entity(id)
	if slot != entity.Nobody && h.Space.MapOf(slot) == nil {
		h.Tx.Fail("scene %s has no map to move on", h.Name)
		return entity.Nobody
	}
	return slot
}

// owner finds the owner of a timer or a request, which may be the scene.
func (h *Host) owner(id uint64) entity.Slot {
	if id == 0 {
		return entity.Scene
	}
	return h.entity(id)
}

// player finds a player. what completes the error "only a player can".
func (h *Host) player(id uint64, what string) entity.Slot {
	slot := h.entity(id)
	if h.Entities.Kind(slot) != abi.Player {
		h.Tx.Fail("only a player can %s", what)
		return entity.Nobody
	}
	return slot
}

// readable reports whether the running module's schema is the entity's.
func (h *Host) readable(slot entity.Slot) bool {
	t := h.Tx
	if t.Migrating || t.Module == "" {
		return true
	}
	why := h.Scene.Behind(slot, t.Module)
	if why != nil {
		t.Refuse(why)
	}
	return why == nil
}

// mapNamed finds one of the scene's maps.
func (h *Host) mapNamed(name []byte) *space.Map {
	m := h.Space.Map(borrow(name))
	if m == nil {
		h.Tx.Fail("scene %s has no map %q", h.Name, txn.Clip(string(name), attr.MaxNameBytes))
	}
	return m
}
