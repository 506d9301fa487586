package client

import (
	"errors"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
	"github.com/hotbay-engine/hotbay/sdk/protocol/motion"
)

// A newcomer is an enter event that awaits the position which follows in its frame.
type newcomer struct {
	event  int
	entity *entity
}

func (w *World) newSession() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.joined, w.ground, w.own = false, nil, prediction{}
}

// setTrip takes the link's round trip. The first is taken at once, and later ones gently.
func (w *World) setTrip(now, trip time.Duration, first bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clock.trip = trip
	if first {
		w.own.correct(now, func() { w.clock.jump(now) })
	}
}

func (w *World) hasGround() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ground != nil
}

// setGround takes a map that has been fetched, if the player is still on it.
func (w *World) setGround(id mapID, g *ground) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if id != mapOf(w.place) || !w.joined {
		return
	}
	now := link.Now()
	self := w.show(now)
	w.ground = g
	w.own.walls = w.walls()
	if w.own.active() {
		w.own.offset, w.own.offsetAt = motion.Between(w.own.ahead(now).At, motion.Point{X: self.X, Y: self.Y}), now
	}
}

// walls is the map that has come, with its doors.
func (w *World) walls() motion.Ground {
	if w.ground.mesh != nil {
		return motion.Floors{Mesh: w.ground.mesh, Blocked: func(polygon int) bool { return w.cells[[2]int{polygon, 0}] }}
	}
	return motion.Walls(w.blocks)
}

func (w *World) blocks(x, y int) bool {
	if blocked, changed := w.cells[[2]int{x, y}]; changed {
		return blocked
	}
	return w.ground.blocks(x, y)
}

// refuse takes back what was predicted of a frame.
func (w *World) refuse(number uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i, predicted := w.own.find(number); predicted {
		w.report(w.own.correct(link.Now(), func() { w.own.drop(i, i+1) }))
	}
}

func (w *World) report(correction float64) {
	if w.onCorrection != nil {
		w.onCorrection(correction)
	}
}

// A frameNews is what a view frame has said of the player's own motion and of time.
type frameNews struct{ reset, own, placed, step bool }

// apply obeys a view frame and appends its events.
func (w *World) apply(now time.Duration, body []byte, ownOnly bool, events *[]Event) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	tick := w.view.Start(body)
	var news frameNews
	correction := w.own.correct(now, func() {
		// The course has held until now, among the doors as they were.
		if w.own.active() {
			w.own.confirmed.Advance(w.own.walls, float64(tick), w.place.TickRate)
		}
		news, err = w.read(tick, ownOnly, events)
		switch {
		case news.reset:
			w.clock.start(now, tick, w.place.TickRate)
		case err == nil && !news.step && w.place.TickRate > 0:
			w.clock.follow(now, tick)
		}
	})
	switch {
	case news.reset || news.placed:
		w.own.offset, w.shown = motion.Point{}, protocol.Moment{}
	case w.own.active() && (news.own || correction > 1e-6):
		w.report(correction)
	}
	return err
}

// read obeys the records of the frame that has been started.
func (w *World) read(tick uint64, ownOnly bool, events *[]Event) (news frameNews, err error) {
	r := &w.view.Record
	w.frames++
	reset, before, wasSelf := -1, w.place, w.slot(w.self)
	for w.view.Next() {
		switch {
		case r.Kind == protocol.RecordReset:
			if r.Reset.TickRate == 0 {
				return news, errors.New("a reset record has no tick rate")
			}
			w.restart(r)
			reset, news.reset = len(*events), true
			*events = append(*events, Event{Kind: Joined, Scene: r.Reset.Scene, Map: r.Reset.Map})
		case w.place.TickRate == 0:
			return news, errors.New("the view does not start with a reset record")
		case r.Kind == protocol.RecordStep:
			news.step = true
		case r.Kind == protocol.RecordOwn:
			if self := w.slot(w.self); self != nil && len(self.courses) > 0 {
				w.own.confirm(motion.NewWalker(self.courses[len(self.courses)-1].Course, r.Own), r.Own.Taken)
				news.own, news.placed = true, news.placed || r.Own.Placed
			}
		case r.Kind == protocol.RecordCell:
			if w.cells == nil {
				w.cells = map[[2]int]bool{}
			}
			w.cells[[2]int{int(r.X), int(r.Y)}] = r.Blocked
			*events = append(*events, Event{Kind: Cell, X: r.X, Y: r.Y, Blocked: r.Blocked})
		default:
			w.change(r, tick, !ownOnly || r.Slot == w.self, events)
		}
	}
	for _, n := range w.newcomers {
		e := &(*events)[n.event]
		e.X, e.Y, e.Height = n.entity.X, n.entity.Y, n.entity.Height
	}
	w.newcomers = nil
	if self := w.slot(w.self); reset >= 0 && self != nil {
		e := &(*events)[reset]
		e.Entity, e.X, e.Y, e.Height = self.ID, self.X, self.Y, self.Height
		if w.joined && wasSelf != nil && wasSelf.ID == e.Entity && before.Scene == e.Scene && before.Map == e.Map {
			e.Kind = Refreshed
		}
	}
	w.joined = w.joined || reset >= 0
	return news, w.view.Err()
}

// restart obeys a reset record.
func (w *World) restart(r *protocol.Record) {
	if mapOf(r.Reset) != mapOf(w.place) {
		w.ground = nil
	}
	w.place, w.self, w.slots, w.cells = r.Reset, r.Slot, nil, nil
	w.own = prediction{clock: &w.clock}
	if w.ground != nil {
		w.own.walls = w.walls()
	}
}

// change applies a record about one entity. One about an empty slot is ignored.
func (w *World) change(r *protocol.Record, tick uint64, tell bool, events *[]Event) {
	e := w.slot(r.Slot)
	if e != nil && (r.Kind == protocol.RecordLeave || r.Kind == protocol.RecordEnter) {
		w.slots[r.Slot] = nil
		if e.frame != w.frames && r.Slot != w.self && len(w.spare) < maxSpare { // the frame may yet need those
			w.spare = append(w.spare, e)
		}
		if tell {
			*events = append(*events, Event{Kind: Leave, Entity: e.ID})
		}
	}
	if r.Kind == protocol.RecordEnter {
		e = w.newEntity(r.Enter)
		if missing := int(r.Slot) + 1 - len(w.slots); missing > 0 {
			w.slots = append(w.slots, make([]*entity, missing)...)
		}
		w.slots[r.Slot] = e
		if tell && r.Slot != w.self {
			w.newcomers = append(w.newcomers, newcomer{len(*events), e})
			*events = append(*events, Event{Kind: Enter, Entity: e.ID, EntityKind: e.Kind, Name: e.Name, Type: e.Type})
		}
	}
	if e == nil {
		return
	}
	switch r.Kind {
	case protocol.RecordGait:
		e.Speed, e.Mode, e.keepsFacing, e.Facing = r.Speed, r.Mode, r.KeepsFacing, r.Heading.Angle()
	case protocol.RecordBody:
		e.Radius = r.Radius
	case protocol.RecordRequest:
		e.request = r.Number
	case protocol.RecordAttr:
		e.set(r.Name, r.Key, r.Value)
		if tell {
			*events = append(*events, Event{Kind: Attribute, Entity: e.ID, Name: r.Name, Key: r.Key, Value: r.Value})
		}
	case protocol.RecordStand, protocol.RecordSteer, protocol.RecordPath:
		e.follow(r, tick, w.place.TickRate)
		// That a newcomer stands is no news beside its enter event.
		if tell && (e.Moving || e.frame != w.frames || e.request != 0) {
			c := &e.courses[len(e.courses)-1]
			*events = append(*events, Event{Kind: Move, Entity: e.ID, X: e.X, Y: e.Y, Height: e.Height, Moving: e.Moving,
				Path: slices.Clone(c.Path), Legs: slices.Clone(c.Legs), Number: e.request})
		}
		e.request = 0
	}
}

// maxSpare is how many entities that have left are kept for their memory. In a crowd, a dozen enter and leave each second.
const maxSpare = 16

func (w *World) newEntity(who protocol.Enter) (e *entity) {
	if last := len(w.spare) - 1; last >= 0 {
		e, w.spare = w.spare[last], w.spare[:last]
		clear(e.Attrs)
	} else {
		e = new(entity)
	}
	*e = entity{frame: w.frames, courses: e.courses[:0], Entity: Entity{
		ID: who.Entity, Kind: who.Kind, Player: who.Player, Name: who.Name, Type: who.Type, Realm: who.Realm, Attrs: e.Attrs,
	}}
	return e
}

// keptCourses is how many seconds of an entity's earlier courses are kept, which is more than any delay.
const keptCourses = 0.5

func (e *entity) follow(r *protocol.Record, tick uint64, tickRate int) {
	next := motion.Course{Tick: tick, From: motion.Point{X: r.X, Y: r.Y}, Height: r.Height, Speed: e.Speed}
	switch r.Kind {
	case protocol.RecordStand:
		e.Facing = r.Heading.Angle()
	case protocol.RecordSteer:
		next.Steered, next.Heading, next.Slope = true, r.Heading, r.Slope
	default:
		next.Path, next.Legs = slices.Concat(r.Points), slices.Concat(r.Legs)
	}
	e.X, e.Y, e.Height, e.Moving = r.X, r.Y, r.Height, next.Steered || len(next.Path) > 0
	over := 0
	for over+1 < len(e.courses) && float64(tick)-float64(e.courses[over+1].Tick) > keptCourses*float64(tickRate) {
		over++
	}
	e.courses = append(slices.Delete(e.courses, 0, over), course{next, e.Facing, e.keepsFacing})
}

func (e *Entity) set(name, key string, v abi.Value) {
	switch {
	case v.Kind == abi.None && key == "":
		delete(e.Attrs, name)
		delete(e.Maps, name)
	case v.Kind == abi.None:
		if delete(e.Maps[name], key); len(e.Maps[name]) == 0 {
			delete(e.Maps, name)
		}
	case key == "":
		if e.Attrs == nil {
			e.Attrs = map[string]abi.Value{}
		}
		e.Attrs[name] = v
	default:
		if e.Maps == nil {
			e.Maps = map[string]map[string]abi.Value{}
		}
		if e.Maps[name] == nil {
			e.Maps[name] = map[string]abi.Value{}
		}
		e.Maps[name][key] = v
	}
}
