package host

import (
	"cmp"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/attr"
	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/space"
	"github.com/hotbay-engine/hotbay/engine/internal/timer"
	"github.com/hotbay-engine/hotbay/engine/internal/txn"
	"github.com/hotbay-engine/hotbay/engine/internal/world"
	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// command obeys one of a module's writes. Text that it reads is borrowed from the module's memory.
func (h *Host) command(r *abi.Reader) {
	t := h.Tx
	switch op := r.Op(); op {
	case abi.OpSet:
		slot, name, key, v := h.entity(r.U64()), borrow(r.Bytes()), borrow(r.Bytes()), r.Value()
		if slot != entity.Nobody {
			h.setAttribute(slot, name, key, v)
		}
	case abi.OpPut:
		h.setValue(entity.Scene, saved.StoreName, borrow(r.Bytes()), r.Value())
	case abi.OpSetTimer:
		h.setTimer(r)
	case abi.OpCancelTimer:
		if owner := h.find(r.U64()); owner != entity.Nobody {
			h.Write(owner, saved.TimerName, timer.Key(t.Module, "", r.Text()), abi.Value{})
		}
	case abi.OpSend:
		h.send(r)
	case abi.OpRemove:
		h.remove(h.entity(r.U64()))
	case abi.OpMoveTo, abi.OpSteer, abi.OpStop, abi.OpPush, abi.OpSetSpeed, abi.OpSetFacing, abi.OpSetMode:
		if slot := h.mapped(r.U64()); slot != entity.Nobody {
			h.drive(slot, r)
		}
	case abi.OpSetRadius, abi.OpSetTeam, abi.OpLaunch:
		if slot := h.mapped(r.U64()); slot != entity.Nobody {
			h.arm(slot, r)
		}
	case abi.OpSetWalker:
		h.setWalker(h.mapped(r.U64()), r)
	case abi.OpSetCrowd:
		if slot, radius := h.mapped(r.U64()), r.F64(); slot != entity.Nobody && h.radiusFits(radius) {
			h.Tx.Work += 100
			h.Space.SetRoom(slot, radius, r.Bool())
		}
	case abi.OpGroupPut:
		h.putInGroup(r)
	case abi.OpRecord, abi.OpMeasure, abi.OpAnswer:
		h.report(r)
	case abi.OpAsSeen:
		t.AsSeen = true
	case abi.OpTeleport:
		if slot := h.entity(r.U64()); slot != entity.Nobody {
			h.Teleport(slot, saved.Spot{Scene: r.Text(), Map: r.Text(), X: r.F64(), Y: r.F64(), Height: r.F64(), Facing: h.Space.Body(slot).Facing})
		}
	case abi.OpHide:
		if slot := h.entity(r.U64()); slot != entity.Nobody {
			h.hide(slot, r.U64(), r.Bool())
		}
	case abi.OpBlock:
		h.block(h.mapNamed(r.Bytes()), maps.Cell{X: int(r.I32()), Y: int(r.I32())}, r.Bool())
	case abi.OpBlockZone:
		h.blockZone(h.mapNamed(r.Bytes()), int(r.U32()), r.Bool())
	case abi.OpKick:
		if player := h.player(r.U64(), "be kicked"); player != entity.Nobody {
			h.Scene.Kick(player, txn.Clip(r.Text(), txn.MaxReasonBytes))
		}
	case abi.OpLeaveInstance:
		h.leaveInstance(r.U64())
	case abi.OpRequest, abi.OpEnterInstance, abi.OpFileTicket, abi.OpCancelTicket:
		h.askRealm(r)
	default:
		t.Fail("this server does not know operation %d; upgrade it", op)
	}
}

func (h *Host) setAttribute(slot entity.Slot, name, key string, v abi.Value) {
	if name == saved.AccountName && h.Entities.Kind(slot) != abi.Player {
		h.Tx.Fail("only a player has an account")
	} else if name == saved.AccountName && h.Tx.Migrating {
		h.Tx.Fail("a migration runs once for each player, so it cannot change their account's attributes")
	} else if h.Tx.Named(name) {
		h.setValue(slot, name, key, v)
	}
}

func (h *Host) setValue(slot entity.Slot, name, key string, v abi.Value) {
	t := h.Tx
	if h.readable(slot) && t.Fits("a key", len(key), attr.MaxKeyBytes) && t.Fits("a value", len(v.Data), attr.MaxValueBytes) {
		h.Write(slot, name, key, v)
	}
}

func (h *Host) setTimer(r *abi.Reader) {
	t, owner, name := h.Tx, h.owner(r.U64()), r.Text()
	v := timer.Value{DueMS: r.I64(), PeriodMS: min(r.I64(), math.MaxInt64/4), Saved: r.Bool(), Payload: r.Bytes(), Cause: t.Cause}
	clock := abi.Clock(r.U8())
	v.Fixed = clock == abi.TimeOfDay || clock != abi.Duration && v.Saved
	if line := r.Text(); line != "" && t.Fits("a timer's Cron", len(line), attr.MaxKeyBytes) {
		due, err := h.Scene.NextTurn(line)
		if err != nil {
			t.Fail("the timer %q has the Cron %q: %v", txn.Clip(name, attr.MaxNameBytes), line, err)
		}
		t.Work += 2000
		v.DueMS, v.PeriodMS, v.Fixed, v.Cron = due, 0, true, line
	}
	fits := t.Fits("a timer's name", len(name), attr.MaxNameBytes) && t.Fits("a timer's payload", len(v.Payload), attr.MaxValueBytes)
	if owner != entity.Nobody && fits {
		h.Scene.SetTimer(owner, name, v)
	}
}

func (h *Host) spawn(r *abi.Reader) {
	t := h.Tx
	info, mapName := entity.Info{Kind: abi.EntityKind(r.U8()), Type: r.Text(), Name: r.Text()}, r.Bytes()
	at, speed := readPoint(r), r.F64()
	behaviour, group, alwaysOn := r.Text(), r.Text(), r.Bool()
	at.Height = r.F64()
	longest := max(len(info.Type), len(info.Name), len(behaviour), len(group))
	switch mapless := len(mapName) == 0 && len(h.Space.Maps()) == 0; {
	case !mapless && h.mapNamed(mapName) == nil:
		return
	case info.Kind != abi.NPC && info.Kind != abi.Object:
		t.Fail("only an NPC or an object can be spawned")
		return
	case h.Entities.Len()-len(h.Entities.Players()) >= h.MaxEntities:
		t.Fail("scene %s has %d NPCs and objects, which is its max_entities", h.Name, h.MaxEntities)
		return
	case !t.Finite(at.X, at.Y, at.Height, speed) || !t.Fits("a type, name, behaviour or group", longest, attr.MaxNameBytes):
		return
	}
	t.Work += 50
	slot := h.Entities.Add(info)
	h.Attributes.Add(slot, "", nil, 0)
	h.Views.Add(slot, nil)
	h.Space.Spawn(slot)
	if speed != 0 {
		h.Space.SetSpeed(slot, speed)
	}
	if on := h.Space.Map(borrow(mapName)); on != nil {
		h.Space.Put(slot, on, at)
	}
	if behaviour != "" && info.Kind == abi.NPC {
		h.ifKept(slot, func() { h.Minds.Add(slot, behaviour, group, alwaysOn) })
	}
	h.result().U64(h.Entities.ID(slot))
}

// ifKept runs f once the open transaction has committed, unless that has removed the entity in the slot.
func (h *Host) ifKept(slot entity.Slot, f func()) {
	h.Tx.After = append(h.Tx.After, func() {
		if h.Entities.Present(slot) {
			f()
		}
	})
}

func (h *Host) remove(slot entity.Slot) {
	if h.Entities.Kind(slot) == abi.Player {
		h.Tx.Fail("a player cannot be removed; kick or teleport them")
	} else if slot != entity.Nobody {
		h.Tx.Removes = true
		h.Space.Remove(slot)
	}
}

func (h *Host) hide(slot entity.Slot, viewer uint64, hidden bool) {
	h.Tx.Work += 50 + len(h.Views.HiddenFrom(slot))
	h.ifKept(slot, func() { h.Views.Hide(slot, viewer, hidden) })
}

func (h *Host) drive(slot entity.Slot, r *abi.Reader) {
	if r.Op() == abi.OpSetMode {
		h.Space.SetMode(slot, r.U8())
		return
	}
	a, b, c := r.F64(), r.F64(), r.F64()
	if !h.Tx.Finite(a, b, c) {
		return
	}
	switch r.Op() {
	case abi.OpMoveTo:
		h.Space.Obey(slot, space.Move{Kind: abi.MoveTo, To: maps.Point{X: a, Y: b}, Height: c})
	case abi.OpSteer:
		h.Space.Steer(slot, a)
	case abi.OpStop:
		h.Space.Halt(slot)
	case abi.OpPush:
		h.push(slot, a, max(b, 0), c, r.Bool())
	case abi.OpSetSpeed:
		h.Space.SetSpeed(slot, a)
	case abi.OpSetFacing:
		h.Space.Face(slot, a)
	}
}

func (h *Host) push(slot entity.Slot, angle, distance, speed float64, dash bool) {
	if space.HeldSpeed(speed) == 0 {
		h.Tx.Fail("a push needs a speed above 0")
		return
	}
	h.Tx.Work += int(min(distance, protocol.MaxMapSide))
	if dash {
		h.Space.Dash(slot, angle, distance, speed)
	} else {
		h.Space.Push(slot, angle, distance, speed)
	}
}

// Teleport puts an entity somewhere in this scene, or sends a player to another.
func (h *Host) Teleport(slot entity.Slot, to saved.Spot) {
	t := h.Tx
	if !t.Finite(to.X, to.Y, to.Height) {
		return
	}
	on := h.Space.Map(to.Map)
	if to.Scene == "" && to.Map == "" {
		on = h.Space.MapOf(slot)
	}
	if on != nil && (to.Scene == "" || to.Scene == h.Name || h.Instance == nil && to.Scene == world.Base(h.Name)) {
		t.Work += 200
		h.Space.Put(slot, on, space.Place{Point: maps.Point{X: to.X, Y: to.Y}, Height: to.Height})
		return
	}
	i := slices.IndexFunc(h.World.Scenes, func(l world.Listing) bool {
		return l.Is(to.Scene) && to.Map == "" || (l.Is(to.Scene) || to.Scene == "") && slices.Contains(l.Maps, to.Map)
	})
	switch {
	case i < 0 && to.Scene == "":
		t.Fail("no scene has a map %q", txn.Clip(to.Map, attr.MaxNameBytes))
	case i < 0:
		t.Fail("there is no scene %q with a map %q", txn.Clip(to.Scene, attr.MaxNameBytes), txn.Clip(to.Map, attr.MaxNameBytes))
	case h.Entities.Kind(slot) != abi.Player:
		t.Fail("only a player can go to another scene")
	case h.mirror():
		t.Refuse(&txn.Refusal{Code: protocol.RefusedHomeOnly, Reason: "a borrowed player cannot leave the match's scene"})
	case cmp.Or(to.Scene, h.World.Scenes[i].Name) != h.Name:
		to.Scene = cmp.Or(to.Scene, h.World.Scenes[i].Name)
		h.Space.Halt(slot)
		h.Scene.Travel(slot, to)
	}
}

// blockWork is what changing a cell counts for: the search tables around it are repaired.
const blockWork = 1000

func (h *Host) block(on *space.Map, c maps.Cell, blocked bool) {
	switch {
	case on == nil:
	case on.OnMesh():
		h.Tx.Fail("map %s is a mesh, which has no cells; block one of its zones", on.Name)
	case c.X < 0 || c.Y < 0 || c.X >= on.Size.X || c.Y >= on.Size.Y:
		h.Tx.Fail("cell %d, %d is outside map %s", c.X, c.Y, on.Name)
	default:
		h.Tx.Work += blockWork
		h.Space.SetBlocked(on, blocked, c)
	}
}

// maxZoneDoors bounds the cells or polygons of a zone that is blocked.
const maxZoneDoors = 4096

func (h *Host) blockZone(on *space.Map, zone int, blocked bool) {
	if on == nil {
		return
	}
	if zone < 0 || zone >= len(on.Zones) {
		h.Tx.Fail("map %s has no zone %d", on.Name, zone)
		return
	}
	doors, work := on.DoorsIn(zone)
	h.Tx.Work += work
	if len(doors) == 0 || len(doors) > maxZoneDoors {
		h.Tx.Fail("the zone %q of map %s holds the middles of %d cells or polygons, and a door needs from 1 to %d; resize it",
			on.Zones[zone].Name, on.Name, len(doors), maxZoneDoors)
		return
	}
	h.Tx.Work += h.Space.SetBlocked(on, blocked, doors...) * workPerNode
}

func (h *Host) leaveInstance(id uint64) {
	if h.Instance == nil {
		h.Tx.Fail("scene %s is no instance", h.Name)
	} else if id == 0 {
		h.Scene.LeaveInstance(entity.Scene)
	} else if player := h.player(id, "leave an instance"); player != entity.Nobody {
		h.Scene.LeaveInstance(player)
	}
}
