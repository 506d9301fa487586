package scene

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// command obeys one of a module's writes. Text that it reads is borrowed from the module's memory.
func (s *Scene) command(r *abi.Reader) {
	t := &s.tx
	switch op := r.Op(); op {
	case abi.OpSet:
		slot, name, key, v := s.entity(r.U64()), borrow(r.Bytes()), borrow(r.Bytes()), r.Value()
		if slot != entity.Nobody {
			s.setAttribute(slot, name, key, v)
		}
	case abi.OpPut:
		s.setValue(entity.Scene, saved.StoreName, borrow(r.Bytes()), r.Value())
	case abi.OpSetTimer:
		s.setTimer(r)
	case abi.OpCancelTimer:
		if owner := s.find(r.U64()); owner != entity.Nobody {
			s.write(owner, saved.TimerName, t.timerKey(r.Bytes()), abi.Value{})
		}
	case abi.OpSend:
		s.send(r)
	case abi.OpRemove:
		s.remove(s.entity(r.U64()))
	case abi.OpMoveTo, abi.OpSteer, abi.OpStop, abi.OpPush, abi.OpSetSpeed, abi.OpSetFacing, abi.OpSetMode:
		if slot := s.mapped(r.U64()); slot != entity.Nobody {
			s.drive(slot, r)
		}
	case abi.OpTeleport:
		if slot := s.entity(r.U64()); slot != entity.Nobody {
			s.teleport(slot, saved.Spot{Scene: r.Text(), Map: r.Text(), X: r.F64(), Y: r.F64(), Facing: s.space.Body(slot).Facing})
		}
	case abi.OpHide:
		if slot := s.entity(r.U64()); slot != entity.Nobody {
			s.hide(slot, r.U64(), r.Bool())
		}
	case abi.OpBlock:
		s.block(s.mapNamed(r.Bytes()), maps.Cell{X: int(r.I32()), Y: int(r.I32())}, r.Bool())
	case abi.OpKick:
		if player := s.player(r.U64(), "be kicked"); player != nil {
			s.leave(player, closeWith(protocol.CloseKicked, clip(r.Text(), maxReasonBytes)))
		}
	case abi.OpLeaveInstance:
		s.leaveInstance(r.U64())
	case abi.OpRequest, abi.OpEnterInstance, abi.OpFileTicket, abi.OpCancelTicket:
		s.askRealm(r)
	default:
		t.fail("this server does not know operation %d; upgrade it", op)
	}
}

func (s *Scene) setAttribute(slot entity.Slot, name, key string, v abi.Value) {
	if s.tx.named(name) {
		s.setValue(slot, name, key, v)
	}
}

func (s *Scene) setValue(slot entity.Slot, name, key string, v abi.Value) {
	t := &s.tx
	if s.readable(slot) && t.fits("a key", len(key), attr.MaxKeyBytes) && t.fits("a value", len(v.Data), attr.MaxValueBytes) {
		s.write(slot, name, key, v)
	}
}

func (s *Scene) spawn(r *abi.Reader) {
	t := &s.tx
	info, mapName := entity.Info{Kind: abi.EntityKind(r.U8()), Type: r.Text(), Name: r.Text()}, r.Bytes()
	at, speed := maps.Point{X: r.F64(), Y: r.F64()}, r.F64()
	behaviour, group, alwaysOn := r.Text(), r.Text(), r.Bool()
	longest := max(len(info.Type), len(info.Name), len(behaviour), len(group))
	switch mapless := len(mapName) == 0 && len(s.space.Maps()) == 0; {
	case !mapless && s.mapNamed(mapName) == nil:
		return
	case info.Kind != abi.NPC && info.Kind != abi.Object:
		t.fail("only an NPC or an object can be spawned")
		return
	case s.entities.Len()-len(s.entities.Players()) >= s.cfg.MaxEntities:
		t.fail("scene %s has %d NPCs and objects, which is its max_entities", s.cfg.Name, s.cfg.MaxEntities)
		return
	case !t.finite(at.X, at.Y, speed) || !t.fits("a type, name, behaviour or group", longest, attr.MaxNameBytes):
		return
	}
	t.work += 50
	slot := s.entities.Add(info)
	s.attrs.Add(slot, "", nil, 0)
	s.views.Add(slot, nil)
	s.space.Spawn(slot)
	if speed != 0 {
		s.space.SetSpeed(slot, speed)
	}
	if on := s.space.Map(borrow(mapName)); on != nil {
		s.space.Put(slot, on, at)
	}
	if behaviour != "" && info.Kind == abi.NPC {
		s.ifKept(slot, func() { s.minds.Add(slot, behaviour, group, alwaysOn) })
	}
	s.result().U64(s.entities.ID(slot))
}

// ifKept runs f once the open transaction has committed, unless that has removed an entity.
func (s *Scene) ifKept(slot entity.Slot, f func()) {
	s.tx.after = append(s.tx.after, func() {
		if s.entities.Present(slot) {
			f()
		}
	})
}

func (s *Scene) remove(slot entity.Slot) {
	if s.entities.Kind(slot) == abi.Player {
		s.tx.fail("a player cannot be removed; kick or teleport them")
	} else if slot != entity.Nobody {
		s.tx.removes = true
		s.space.Remove(slot)
	}
}

func (s *Scene) hide(slot entity.Slot, viewer uint64, hidden bool) {
	s.tx.work += 50 + len(s.views.HiddenFrom(slot))
	s.ifKept(slot, func() { s.views.Hide(slot, viewer, hidden) })
}

func (s *Scene) drive(slot entity.Slot, r *abi.Reader) {
	if r.Op() == abi.OpSetMode {
		s.space.SetMode(slot, r.U8())
		return
	}
	a, b, c := r.F64(), r.F64(), r.F64()
	if !s.tx.finite(a, b, c) {
		return
	}
	switch r.Op() {
	case abi.OpMoveTo:
		s.space.Obey(slot, space.Move{Kind: abi.MoveTo, To: maps.Point{X: a, Y: b}})
	case abi.OpSteer:
		s.space.Steer(slot, a)
	case abi.OpStop:
		s.space.Halt(slot)
	case abi.OpPush:
		s.shove(slot, a, max(b, 0), c)
	case abi.OpSetSpeed:
		s.space.SetSpeed(slot, a)
	case abi.OpSetFacing:
		s.space.Face(slot, a)
	}
}

func (s *Scene) shove(slot entity.Slot, angle, distance, speed float64) {
	if space.HeldSpeed(speed) == 0 {
		s.tx.fail("a push needs a speed above 0")
		return
	}
	s.tx.work += int(min(distance, protocol.MaxMapSide))
	s.space.Push(slot, angle, distance, speed)
}

func (s *Scene) teleport(slot entity.Slot, to saved.Spot) {
	t := &s.tx
	if !t.finite(to.X, to.Y) {
		return
	}
	on := s.space.Map(to.Map)
	if to.Scene == "" && to.Map == "" {
		on = s.space.MapOf(slot)
	}
	if on != nil && (to.Scene == "" || to.Scene == s.cfg.Name) {
		t.work += 200
		s.space.Put(slot, on, maps.Point{X: to.X, Y: to.Y})
		return
	}
	i := slices.IndexFunc(s.cfg.World.Scenes, func(l Listing) bool {
		return l.Name == to.Scene && to.Map == "" || (l.Name == to.Scene || to.Scene == "") && slices.Contains(l.Maps, to.Map)
	})
	switch r := s.residents.at(slot); {
	case i < 0 && to.Scene == "":
		t.fail("no scene has a map %q", clip(to.Map, attr.MaxNameBytes))
	case i < 0:
		t.fail("there is no scene %q with a map %q", clip(to.Scene, attr.MaxNameBytes), clip(to.Map, attr.MaxNameBytes))
	case r == nil:
		t.fail("only a player can go to another scene")
	case s.Mirror():
		t.refuse(&refusal{code: protocol.RefusedHomeOnly, reason: "a borrowed player cannot leave the match's scene"})
	case s.cfg.World.Scenes[i].Name != s.cfg.Name:
		to.Scene = s.cfg.World.Scenes[i].Name
		s.space.Halt(slot)
		s.leave(r, &Departure{To: to})
	}
}

// blockWork is what changing a cell counts for: the search tables around it are repaired.
const blockWork = 1000

func (s *Scene) block(on *space.Map, c maps.Cell, blocked bool) {
	switch {
	case on == nil:
	case c.X < 0 || c.Y < 0 || c.X >= on.Live.Width() || c.Y >= on.Live.Height():
		s.tx.fail("cell %d, %d is outside map %s", c.X, c.Y, on.Name)
	default:
		s.tx.work += blockWork
		s.space.SetBlocked(on, c, blocked)
	}
}

func (s *Scene) leaveInstance(id uint64) {
	if s.cfg.Instance == nil {
		s.tx.fail("scene %s is no instance", s.cfg.Name)
	} else if id == 0 {
		s.ifKept(entity.Scene, func() { s.life.Closing = true })
	} else if r := s.player(id, "leave an instance"); r != nil {
		s.leave(r, s.wayOut(r))
	}
}
