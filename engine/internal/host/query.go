package host

import (
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func (h *Host) result() *abi.Writer { return h.reply.Begin(abi.OpResult) }

// query answers one of a module's reads into h.reply.
func (h *Host) query(r *abi.Reader) {
	t := h.Tx
	switch op := r.Op(); op {
	case abi.OpGet:
		slot, name, key := h.find(r.U64()), borrow(r.Bytes()), borrow(r.Bytes())
		if slot != entity.Nobody && t.Named(name) && h.readable(slot) {
			h.result().Value(h.Attributes.Read(slot, name, key))
		}
	case abi.OpEntries:
		if slot, name := h.find(r.U64()), borrow(r.Bytes()); slot != entity.Nobody && t.Named(name) {
			h.scan(slot, name, "\x00", "", math.MaxInt, math.MaxInt)
		}
	case abi.OpFetch:
		if h.readable(entity.Scene) {
			h.result().Value(h.Attributes.Read(entity.Scene, saved.StoreName, borrow(r.Bytes())))
		}
	case abi.OpScan:
		h.scan(entity.Scene, saved.StoreName, borrow(r.Bytes()), borrow(r.Bytes()), int(min(r.U32(), maxScan)), maxScanBytes)
	case abi.OpInfo:
		if slot := h.find(r.U64()); slot >= entity.First {
			h.describeEntity(slot)
		}
	case abi.OpSpawn:
		h.spawn(r)
	case abi.OpFind:
		h.findAll(r)
	case abi.OpZones:
		h.listZones(r.Bytes())
	case abi.OpZonesOf:
		h.listZonesOf(h.find(r.U64()))
	case abi.OpOffsets:
		for _, shift := range h.Scene.Shifts() {
			h.result().I64(shift.FromMS).I32(shift.Offset)
			t.Work += 20
		}
	case abi.OpPath, abi.OpSight:
		h.pathOrSight(r)
	case abi.OpRay:
		h.ray(r)
	case abi.OpGroupRead:
		h.readGroup(r)
	case abi.OpPlayers:
		h.listPlayers(r.U64(), int(min(r.U32(), maxFound)))
	case abi.OpQuery, abi.OpProfiles, abi.OpOnline:
		h.inquire(r)
	case abi.OpNearest:
		h.nearest(r)
	case abi.OpNewID:
		id := h.Scene.NewID()
		h.result().U64(id)
	case abi.OpScene:
		h.describe(h.result())
	case abi.OpPlayer:
		if slot := h.Scene.Slot(r.U64()); slot != entity.Nobody {
			h.result().U64(h.Entities.ID(slot))
		}
	case abi.OpTimer:
		if owner := h.find(r.U64()); owner != entity.Nobody {
			h.timerDue(owner, r.Bytes())
		}
	default:
		t.Fail("this server does not know operation %d; upgrade it", op)
	}
}

// scan lists the keys of a map attribute in a range.
func (h *Host) scan(slot entity.Slot, name, from, below string, limit, byteLimit int) {
	if limit == 0 || !h.readable(slot) {
		return
	}
	for key, v := range h.Attributes.Scan(slot, name, from, below) {
		h.Tx.Work += 2
		if v.Kind != abi.None {
			h.result().Text(key).Value(v)
			limit--
		}
		if limit == 0 || h.reply.Len() >= byteLimit {
			return
		}
	}
}

func (h *Host) timerDue(owner entity.Slot, name []byte) {
	if v := h.Attributes.Read(owner, saved.TimerName, timer.Key(h.Tx.Module, "", string(name))); v.Kind != abi.None {
		h.result().I64(timer.DueOf(v))
	}
}

func (h *Host) describeEntity(slot entity.Slot) {
	w, info, b := h.result(), h.Entities.Info(slot), h.Space.Body(slot)
	w.U8(uint8(info.Kind)).U64(info.Player).Text(info.Name).Text(info.Type).Text(h.Space.MapName(slot))
	at := h.position(slot)
	w.F64(at.X).F64(at.Y).F64(b.Facing.Angle()).F64(b.Speed).U8(b.Mode).Bool(b.Moving())
	if info.Kind == abi.Player {
		who, status := h.Scene.Describe(slot)
		w.Bool(who.Guest).Text(who.Realm).U8(uint8(status)).U64(who.Account)
	} else {
		w.Bool(false).Text("").U8(0).U64(0)
	}
	w.F64(b.Radius()).U16(b.Team)
	h.Space.MapOf(slot).WriteHeight(w, at.Height)
}

func (h *Host) describe(w *abi.Writer) {
	var instance world.Instance
	if h.Instance != nil {
		instance = *h.Instance
	}
	w.Text(h.Name).Text(instance.Template).Bytes(instance.Params).Bool(instance.Mirror).
		Text(h.World.Realm).Text(h.World.TimeZone.String()).U32(uint32(h.TickRate)).U32(uint32(len(h.Space.Maps())))
	for _, m := range h.Space.Maps() {
		w.Text(m.Name)
	}
	var all []string
	for _, l := range h.World.Scenes {
		all = append(all, l.Maps...)
	}
	slices.Sort(all)
	all = slices.Compact(all)
	w.U32(uint32(len(all)))
	for _, name := range all {
		w.Text(name)
	}
	reachable := h.World.Scenes
	if instance.Mirror {
		reachable = nil
	}
	w.U32(uint32(len(reachable)))
	for _, l := range reachable {
		w.Text(l.Name)
	}
}
