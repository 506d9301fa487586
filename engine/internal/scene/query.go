package scene

import (
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func (s *Scene) result() *abi.Writer { return s.reply.Begin(abi.OpResult) }

// query answers one of a module's reads into s.reply.
func (s *Scene) query(r *abi.Reader) {
	t := &s.tx
	switch op := r.Op(); op {
	case abi.OpGet:
		slot, name, key := s.find(r.U64()), borrow(r.Bytes()), borrow(r.Bytes())
		if slot != entity.Nobody && t.named(name) && s.readable(slot) {
			s.result().Value(s.attrs.Read(slot, name, key))
		}
	case abi.OpEntries:
		if slot, name := s.find(r.U64()), borrow(r.Bytes()); slot != entity.Nobody && t.named(name) {
			s.scan(slot, name, "\x00", "", math.MaxInt, math.MaxInt)
		}
	case abi.OpFetch:
		if s.readable(entity.Scene) {
			s.result().Value(s.attrs.Read(entity.Scene, saved.StoreName, borrow(r.Bytes())))
		}
	case abi.OpScan:
		s.scan(entity.Scene, saved.StoreName, borrow(r.Bytes()), borrow(r.Bytes()), int(min(r.U32(), maxScan)), maxScanBytes)
	case abi.OpInfo:
		if slot := s.find(r.U64()); slot >= entity.First {
			s.describeEntity(slot)
		}
	case abi.OpSpawn:
		s.spawn(r)
	case abi.OpFind:
		s.findAll(r)
	case abi.OpZones:
		s.listZones(r.Bytes())
	case abi.OpZonesOf:
		s.listZonesOf(s.find(r.U64()))
	case abi.OpOffsets:
		for _, shift := range s.shifts() {
			s.result().I64(shift.FromMS).I32(shift.Offset)
			t.work += 20
		}
	case abi.OpPath, abi.OpSight:
		s.survey(r)
	case abi.OpNearest:
		s.nearest(r)
	case abi.OpNewID:
		id := s.newID()
		s.result().U64(id)
	case abi.OpScene:
		s.describe(s.result())
	case abi.OpPlayer:
		if slot := s.Slot(r.U64()); slot != entity.Nobody {
			s.result().U64(s.entities.ID(slot))
		}
	case abi.OpTimer:
		if owner := s.find(r.U64()); owner != entity.Nobody {
			s.timerDue(owner, r.Bytes())
		}
	default:
		t.fail("this server does not know operation %d; upgrade it", op)
	}
}

// scan lists the keys of a map attribute in a range.
func (s *Scene) scan(slot entity.Slot, name, from, below string, limit, byteLimit int) {
	if limit == 0 || !s.readable(slot) {
		return
	}
	for key, v := range s.attrs.Scan(slot, name, from, below) {
		s.tx.work += 2
		if v.Kind != abi.None {
			s.result().Text(key).Value(v)
			limit--
		}
		if limit == 0 || s.reply.Len() >= byteLimit {
			return
		}
	}
}

func (s *Scene) timerDue(owner entity.Slot, name []byte) {
	if v := s.attrs.Read(owner, saved.TimerName, s.tx.timerKey(name)); v.Kind != abi.None {
		s.result().I64(dueOf(v))
	}
}

func (s *Scene) describeEntity(slot entity.Slot) {
	w, info, b := s.result(), s.entities.Info(slot), s.space.Body(slot)
	w.U8(uint8(info.Kind)).U64(info.Player).Text(info.Name).Text(info.Type).Text(s.space.MapName(slot))
	w.F64(b.Pos.X).F64(b.Pos.Y).F64(b.Facing.Angle()).F64(b.Speed).U8(b.Mode).Bool(b.Moving())
	if r := s.residents.at(slot); r != nil {
		w.Bool(r.player.Guest).Text(info.Realm).U8(uint8(r.character.Status)).U64(r.player.Account)
	} else {
		w.Bool(false).Text("").U8(0).U64(0)
	}
}

func (s *Scene) describe(w *abi.Writer) {
	var instance Instance
	if s.cfg.Instance != nil {
		instance = *s.cfg.Instance
	}
	world := s.cfg.World
	w.Text(s.cfg.Name).Text(instance.Template).Bytes(instance.Params).Bool(instance.Mirror).
		Text(world.Realm).Text(world.TimeZone.String()).U32(uint32(s.cfg.TickRate)).U32(uint32(len(s.space.Maps())))
	for _, m := range s.space.Maps() {
		w.Text(m.Name)
	}
	var all []string
	for _, l := range world.Scenes {
		all = append(all, l.Maps...)
	}
	slices.Sort(all)
	all = slices.Compact(all)
	w.U32(uint32(len(all)))
	for _, name := range all {
		w.Text(name)
	}
	reachable := world.Scenes
	if instance.Mirror {
		reachable = nil
	}
	w.U32(uint32(len(reachable)))
	for _, l := range reachable {
		w.Text(l.Name)
	}
}
