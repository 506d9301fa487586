package scene

import (
	"cmp"
	"math"
	"slices"

	"github.com/hotbay-engine/hotbay/maps"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

func (s *Scene) result() *abi.Writer { return s.reply.Begin(abi.OpResult) }

// query answers one of a module's reads into s.reply.
func (s *Scene) query(r *abi.Reader) {
	t := &s.tx
	switch op := r.Op(); op {
	case abi.OpGet:
		if e, name, key := s.find(r.U64()), borrow(r.Bytes()), borrow(r.Bytes()); e != nil && t.named(name) && s.readable(e) {
			s.result().Value(s.read(e, s.cellKey(name, key)))
		}
	case abi.OpEntries:
		if e, name := s.find(r.U64()), borrow(r.Bytes()); e != nil && t.named(name) {
			s.scan(e, name, "\x00", "", math.MaxInt, math.MaxInt)
		}
	case abi.OpFetch:
		if s.readable(s.root) {
			s.result().Value(s.read(s.root, s.cellKey(storeName, borrow(r.Bytes()))))
		}
	case abi.OpScan:
		s.scan(s.root, storeName, borrow(r.Bytes()), borrow(r.Bytes()), int(min(r.U32(), maxScan)), maxScanBytes)
	case abi.OpInfo:
		if e := s.find(r.U64()); e != nil && e != s.root {
			writeInfo(s.result(), e)
		}
	case abi.OpSpawn:
		s.spawn(r)
	case abi.OpFind:
		s.findAll(r)
	case abi.OpZones:
		if name := r.Bytes(); len(name) > 0 || len(s.spaces) > 0 {
			s.listZones(s.spaceNamed(name))
		}
	case abi.OpZonesOf:
		if e := s.find(r.U64()); e != nil && e.space != nil {
			s.listZonesAt(e.space, e.pos)
		}
	case abi.OpOffsets:
		for _, shift := range s.shifts() {
			s.result().I64(shift.fromMS).I32(shift.offset)
			t.work += 20
		}
	case abi.OpPath, abi.OpSight:
		sp, from, to := s.spaceNamed(r.Bytes()), maps.Point{X: r.F64(), Y: r.F64()}, maps.Point{X: r.F64(), Y: r.F64()}
		if sp != nil && t.finite(from.X, from.Y, to.X, to.Y) {
			s.survey(op, sp, sp.inside(from), to)
		}
	case abi.OpNearest:
		if sp, p, within := s.spaceNamed(r.Bytes()), (maps.Point{X: r.F64(), Y: r.F64()}), int(min(r.U32(), maxRange)); sp != nil && t.finite(p.X, p.Y) {
			t.work += within * within
			if c, ok := sp.grid.Nearest(p.Cell(), within); ok {
				s.result().F64(c.Center().X).F64(c.Center().Y).F64(sp.height(c))
			}
		}
	case abi.OpNewID:
		id, _ := s.newID()
		s.result().U64(id)
	case abi.OpScene:
		s.describe(s.result())
	case abi.OpPlayer:
		if e := s.byPlayer[r.U64()]; e != nil {
			s.result().U64(e.id)
		}
	case abi.OpTimer:
		if owner := s.find(r.U64()); owner != nil {
			if v := s.read(owner, s.timerKey(t.module.name(), borrow(r.Bytes()))); v.Kind != abi.None {
				fields := abi.Fields([]byte(v.Data))
				s.result().I64(fields.I64())
			}
		}
	default:
		t.fail("this server does not know operation %d; upgrade it", op)
	}
}

func (sp *space) height(c maps.Cell) float64 {
	if sp.Heights == nil {
		return 0
	}
	return float64(sp.Heights[c.Y*sp.grid.Width()+c.X])
}

// scan lists the keys of a map attribute in a range. It reads the deleted ones too, since their absence may be unsaved.
func (s *Scene) scan(e *entity, name, from, below string, limit, byteLimit int) {
	if limit == 0 || !s.readable(e) {
		return
	}
	t, n, start := &s.tx, 0, s.cellKey(name, from)
	prefix := start[:len(name)+1]
	e.state.cells.Ascend(start, func(full string, c *cell) bool {
		if len(full) < len(prefix) || full[:len(prefix)] != prefix || below != "" && full[len(prefix):] >= below {
			return false
		}
		t.wait, t.work = max(t.wait, c.stamp), t.work+2
		if c.value.Kind != abi.None {
			s.result().Text(full[len(prefix):]).Value(c.value)
			n++
		}
		return n < limit && s.reply.Len() < byteLimit
	})
}

func writeInfo(w *abi.Writer, e *entity) {
	mapName := ""
	if e.space != nil {
		mapName = e.space.Name
	}
	w.U8(uint8(e.kind)).U64(e.playerID()).Text(e.name).Text(e.typ).Text(mapName).F64(e.pos.X).F64(e.pos.Y).
		F64(e.facing.Angle()).F64(e.speed).U8(e.mode).Bool(e.moving())
	if p := e.player; p != nil {
		w.Bool(p.Guest).Text(p.Realm).U8(uint8(p.status)).U64(p.Account)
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
		Text(world.Realm).Text(world.TimeZone.String()).U32(uint32(s.cfg.TickRate)).U32(uint32(len(s.spaces)))
	for _, sp := range s.spaces {
		w.Text(sp.Name)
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

func (s *Scene) listZones(sp *space) {
	if sp == nil {
		return
	}
	for _, fields := range sp.zoneFields {
		s.result().Raw(fields[byWalking][1:])
	}
}

func (s *Scene) listZonesAt(sp *space, p maps.Point) {
	near := sp.zonesNear(p)
	s.tx.work += len(near)
	for _, zone := range near {
		if sp.Zones[zone].Contains(p) {
			s.result().Raw(sp.zoneFields[zone][byWalking][1:])
		}
	}
}

// workPerNode is what one node of a path search counts for in a transaction.
const workPerNode = 25

func (s *Scene) survey(op abi.Op, sp *space, from, to maps.Point) {
	t := &s.tx
	if op == abi.OpSight {
		t.work += int(min(math.Abs(to.X-from.X)+math.Abs(to.Y-from.Y), 1e4))
		s.result().Bool(sp.grid.LineOfSight(from, sp.inside(to)))
		return
	}
	path, work, err := s.findPath(sp, from, to)
	t.work, s.motion.debt = t.work+work*workPerNode, min(s.motion.debt+work, 2*s.cfg.PathBudget-1)
	if err == nil {
		s.result().F64(from.X).F64(from.Y)
		for _, p := range path {
			s.result().F64(p.X).F64(p.Y)
		}
	}
}

func (s *Scene) spawn(r *abi.Reader) {
	t := &s.tx
	kind, typ, name, mapName := abi.EntityKind(r.U8()), r.Text(), r.Text(), r.Bytes()
	at, speed := maps.Point{X: r.F64(), Y: r.F64()}, r.F64()
	behaviour, group, alwaysOn := r.Text(), r.Text(), r.Bool()
	var sp *space
	if len(mapName) > 0 || len(s.spaces) > 0 {
		if sp = s.spaceNamed(mapName); sp == nil {
			return
		}
	}
	switch {
	case kind != abi.NPC && kind != abi.Object:
		t.fail("only an NPC or an object can be spawned")
	case len(s.entities)-len(s.players) >= s.cfg.MaxEntities:
		t.fail("scene %s has %d NPCs and objects, which is its max_entities", s.cfg.Name, s.cfg.MaxEntities)
	case t.finite(at.X, at.Y, speed) && t.fits("a type, name, behaviour or group", max(len(typ), len(name), len(behaviour), len(group)), maxNameBytes):
		t.work += 50
		e := s.add(kind, &state{})
		s.touch(e)
		e.gone, e.typ, e.name = false, typ, name
		if speed != 0 {
			e.speed = heldSpeed(speed)
		}
		if sp != nil {
			s.put(e, sp, at)
		}
		if behaviour != "" && kind == abi.NPC {
			t.after = append(t.after, func() { s.mindSpawned(e, behaviour, group, alwaysOn) })
		}
		s.result().U64(e.id)
	}
}

// findAll answers an OpFind.
func (s *Scene) findAll(r *abi.Reader) {
	t := &s.tx
	shape, kinds, mapName := abi.Shape(r.U8()), abi.EntityKind(r.U8()), r.Bytes()
	n := [5]float64{r.F64(), r.F64(), r.F64(), r.F64(), r.F64()}
	limit := int(r.U32())
	if limit == 0 || limit > maxFound {
		limit = maxFound
	}
	if kinds == 0 {
		kinds = ^kinds
	}
	var sp *space
	if shape != abi.Everywhere || len(mapName) > 0 {
		if sp = s.spaceNamed(mapName); sp == nil {
			return
		}
	}
	if shape == abi.Everywhere {
		all := s.slots
		if kinds == abi.Player {
			all = s.players
		}
		t.work += len(all)
		for _, e := range all {
			if e != nil && !e.gone && e.kind&kinds != 0 && (sp == nil || e.space == sp) && limit > 0 {
				s.result().U64(e.id)
				limit--
			}
		}
		return
	}
	if !t.finite(n[:]...) {
		return
	}
	centre, radius, contains := s.outline(sp, shape, n)
	if contains == nil {
		return
	}
	near := s.within(sp, centre, radius+0.01)
	x0, y0, x1, y1 := sp.span(centre, radius)
	t.work += 4*len(near) + (x1-x0+1)*(y1-y0+1)
	near = slices.DeleteFunc(near, func(other neighbour) bool {
		e := s.slots[other.slot]
		return e.kind&kinds == 0 || !contains(e.pos)
	})
	near = nearest(near, limit)
	slices.SortFunc(near, func(a, b neighbour) int {
		return cmp.Or(cmp.Compare(a.squared, b.squared), cmp.Compare(a.slot, b.slot))
	})
	for _, other := range near {
		s.result().U64(s.slots[other.slot].id)
	}
}

// outline gives a circle around a shape, and the test for the shape itself.
func (s *Scene) outline(sp *space, shape abi.Shape, n [5]float64) (centre maps.Point, radius float64, contains func(maps.Point) bool) {
	centre, radius = maps.Point{X: n[0], Y: n[1]}, max(n[2], 0)
	around := func(x, y, w, h float64) { centre, radius = maps.Point{X: x + w/2, Y: y + h/2}, math.Hypot(w, h)/2+2 }
	inCircle := func(p maps.Point) bool { return math.Hypot(p.X-n[0], p.Y-n[1]) <= n[2] }
	switch {
	case shape == abi.Circle:
		contains = inCircle
	case shape == abi.Cone:
		contains = func(p maps.Point) bool {
			off := math.Remainder(math.Atan2(p.Y-n[1], p.X-n[0])-n[3], 2*math.Pi)
			return inCircle(p) && (math.Abs(off) <= n[4]/2 || p == maps.Point{X: n[0], Y: n[1]})
		}
	case shape == abi.Rectangle:
		around(n[0], n[1], n[2], n[3])
		contains = func(p maps.Point) bool { return p.X >= n[0] && p.X < n[0]+n[2] && p.Y >= n[1] && p.Y < n[1]+n[3] }
	case shape == abi.InZone && n[0] >= 0 && int(n[0]) < len(sp.Zones):
		z := &sp.Zones[int(n[0])]
		around(z.X, z.Y, z.Width, z.Height)
		contains = z.Contains
	default:
		s.tx.fail("there is no such shape or zone on map %s", sp.Name)
	}
	return centre, radius, contains
}
