package scene

import (
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// command obeys one of a module's writes. Text that it reads is borrowed from the module's memory.
func (s *Scene) command(r *abi.Reader) {
	t := &s.tx
	switch op := r.Op(); op {
	case abi.OpSet:
		if e, name, key, v := s.entity(r.U64()), borrow(r.Bytes()), borrow(r.Bytes()), r.Value(); e != nil {
			s.setAttribute(e, name, key, v)
		}
	case abi.OpPut:
		s.setValue(s.root, storeName, borrow(r.Bytes()), r.Value())
	case abi.OpSetTimer:
		owner, name, due, period, saved, payload := s.owner(r.U64()), borrow(r.Bytes()), r.I64(), r.I64(), r.Bool(), r.Bytes()
		if owner != nil && t.fits("a timer's name", len(name), maxNameBytes) && t.fits("a timer's payload", len(payload), maxValueBytes) {
			s.setTimer(owner, s.timerKey(t.module.name(), name), due, min(period, math.MaxInt64/4), saved, payload)
		}
	case abi.OpCancelTimer:
		if owner := s.find(r.U64()); owner != nil {
			s.write(owner, s.timerKey(t.module.name(), borrow(r.Bytes())), abi.Value{})
		}
	case abi.OpSend:
		s.send(r)
	case abi.OpRemove:
		if e := s.entity(r.U64()); e != nil && e.player != nil {
			t.fail("a player cannot be removed; kick or teleport them")
		} else if e != nil {
			s.touch(e)
			e.gone = true
			s.file(e)
		}
	case abi.OpMoveTo, abi.OpSteer, abi.OpStop, abi.OpPush, abi.OpSetSpeed, abi.OpSetFacing, abi.OpSetMode:
		if e := s.mapped(r.U64()); e != nil {
			s.drive(e, op, r)
		}
	case abi.OpTeleport:
		if e := s.entity(r.U64()); e != nil {
			s.teleport(e, Spot{Scene: r.Text(), Map: r.Text(), X: r.F64(), Y: r.F64(), Facing: e.facing})
		}
	case abi.OpHide:
		if e := s.entity(r.U64()); e != nil {
			t.work += 50 + len(e.hiddenFrom)
			s.hide(e, r.U64(), r.Bool())
		}
	case abi.OpBlock:
		s.block(s.spaceNamed(r.Bytes()), maps.Cell{X: int(r.I32()), Y: int(r.I32())}, r.Bool())
	case abi.OpKick:
		if e := s.entity(r.U64()); e != nil && e.player == nil {
			t.fail("only a player can be kicked")
		} else if e != nil {
			s.touch(e)
			e.leave(closeWith(protocol.CloseKicked, clip(r.Text(), maxReasonBytes)))
		}
	case abi.OpLeaveInstance:
		s.leaveInstance(r.U64())
	case abi.OpRequest, abi.OpEnterInstance, abi.OpFileTicket, abi.OpCancelTicket:
		s.askRealm(op, r)
	default:
		t.fail("this server does not know operation %d; upgrade it", op)
	}
}

func (s *Scene) setAttribute(e *entity, name, key string, v abi.Value) {
	if s.tx.named(name) {
		s.setValue(e, name, key, v)
	}
}

func (s *Scene) setValue(e *entity, name, key string, v abi.Value) {
	t := &s.tx
	if s.readable(e) && t.fits("a key", len(key), maxKeyBytes) && t.fits("a value", len(v.Data), maxValueBytes) {
		s.write(e, s.cellKey(name, key), v)
	}
}

// heldSpeed is a speed as clients are told it, so that they and the server agree.
func heldSpeed(speed float64) float64 {
	return math.Round(min(max(speed, 0), maxSpeed)*protocol.SpeedSteps) / protocol.SpeedSteps
}

func (s *Scene) drive(e *entity, op abi.Op, r *abi.Reader) {
	s.touch(e)
	if op == abi.OpSetMode {
		e.mode = r.U8()
		return
	}
	a, b, c := r.F64(), r.F64(), r.F64()
	if !s.tx.finite(a, b, c) {
		return
	}
	switch op {
	case abi.OpMoveTo:
		e.wish = wish{set: true, goal: maps.Point{X: a, Y: b}}
	case abi.OpSteer:
		s.steer(e, protocol.HeadingOf(a))
	case abi.OpStop:
		s.halt(e)
	case abi.OpPush:
		if heldSpeed(c) == 0 {
			s.tx.fail("a push needs a speed above 0")
			return
		}
		s.tx.work += int(min(max(b, 0), protocol.MaxMapSide))
		s.shove(e, a, max(b, 0), heldSpeed(c))
	case abi.OpSetSpeed:
		e.speed = heldSpeed(a)
	case abi.OpSetFacing:
		e.facing, e.keepsFacing = protocol.HeadingOf(a), e.gait != standing
	}
}

func (s *Scene) teleport(e *entity, to Spot) {
	t := &s.tx
	if !t.finite(to.X, to.Y) {
		return
	}
	sp := s.space(to.Map)
	if to.Scene == "" && to.Map == "" {
		sp = e.space
	}
	if sp != nil && (to.Scene == "" || to.Scene == s.cfg.Name) {
		t.work += 200
		s.put(e, sp, maps.Point{X: to.X, Y: to.Y})
		return
	}
	i := slices.IndexFunc(s.cfg.World.Scenes, func(l Listing) bool {
		return l.Name == to.Scene && to.Map == "" || (l.Name == to.Scene || to.Scene == "") && slices.Contains(l.Maps, to.Map)
	})
	switch {
	case i < 0 && to.Scene == "":
		t.fail("no scene has a map %q", clip(to.Map, maxNameBytes))
	case i < 0:
		t.fail("there is no scene %q with a map %q", clip(to.Scene, maxNameBytes), clip(to.Map, maxNameBytes))
	case e.player == nil:
		t.fail("only a player can go to another scene")
	case s.Mirror():
		t.refuse(&refusal{code: protocol.RefusedHomeOnly, reason: "a borrowed player cannot leave the match's scene"})
	case s.cfg.World.Scenes[i].Name != s.cfg.Name:
		to.Scene = s.cfg.World.Scenes[i].Name
		s.halt(e)
		e.leave(&departure{to: to})
	}
}

// blockWork is what changing a cell counts for: the search tables around it are repaired.
const blockWork = 1000

func (s *Scene) block(sp *space, c maps.Cell, blocked bool) {
	switch {
	case sp == nil:
	case c.X < 0 || c.Y < 0 || c.X >= sp.grid.Width() || c.Y >= sp.grid.Height():
		s.tx.fail("cell %d, %d is outside map %s", c.X, c.Y, sp.Name)
	default:
		s.tx.work += blockWork
		s.setBlocked(sp, c, blocked)
	}
}

func (s *Scene) leaveInstance(id uint64) {
	t := &s.tx
	if s.cfg.Instance == nil {
		t.fail("scene %s is no instance", s.cfg.Name)
	} else if id == 0 {
		t.after = append(t.after, func() { s.life.closing = true })
	} else if e := s.entity(id); e != nil && e.player == nil {
		t.fail("only a player can leave an instance")
	} else if e != nil {
		s.touch(e)
		e.leave(s.wayOut(e))
	}
}
