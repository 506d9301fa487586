package client

import (
	"errors"
	"slices"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// originDrift is by what share a late frame moves the clock, so that it follows a server that has lost time.
const originDrift = 16

// A newcomer is an enter event that awaits the position which follows in its frame.
type newcomer struct {
	event  int
	entity *entity
}

func (w *World) newSession() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.joined = false
}

// apply obeys a view frame and appends its events.
func (w *World) apply(body []byte, ownOnly bool, events *[]Event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	tick, r := w.view.Start(body), &w.view.Record
	w.frames++
	reset, before, wasSelf := -1, w.place, w.slot(w.self)
	for w.view.Next() {
		switch {
		case r.Kind == protocol.RecordReset:
			if r.Reset.TickRate == 0 {
				return errors.New("a reset record has no tick rate")
			}
			w.place, w.self, w.slots, w.cells = r.Reset, r.Slot, nil, nil
			reset = len(*events)
			*events = append(*events, Event{Kind: Joined, Scene: r.Reset.Scene, Map: r.Reset.Map})
		case w.place.TickRate == 0:
			return errors.New("the view does not start with a reset record")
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
		(*events)[n.event].X, (*events)[n.event].Y = n.entity.X, n.entity.Y
	}
	w.newcomers = nil
	if self := w.slot(w.self); reset >= 0 && self != nil {
		e := &(*events)[reset]
		e.Entity, e.X, e.Y = self.ID, self.X, self.Y
		if w.joined && wasSelf != nil && wasSelf.ID == e.Entity && before.Scene == e.Scene && before.Map == e.Map {
			e.Kind = Refreshed
		}
	}
	w.joined = w.joined || reset >= 0
	w.setClock(tick, reset >= 0)
	return w.view.Err()
}

func (w *World) setClock(tick uint64, afresh bool) {
	if w.place.TickRate == 0 {
		return
	}
	origin := link.Now() - time.Duration(float64(tick)/float64(w.place.TickRate)*float64(time.Second))
	if afresh || origin < w.origin {
		w.origin = origin
	} else {
		w.origin += (origin - w.origin) / originDrift
	}
	w.latest = tick
}

// change applies a record about one entity. One about an empty slot is ignored.
func (w *World) change(r *protocol.Record, tick uint64, tell bool, events *[]Event) {
	e := w.slot(r.Slot)
	if e != nil && (r.Kind == protocol.RecordLeave || r.Kind == protocol.RecordEnter) {
		w.slots[r.Slot] = nil
		if tell {
			*events = append(*events, Event{Kind: Leave, Entity: e.ID})
		}
	}
	if r.Kind == protocol.RecordEnter {
		who := r.Enter
		e = &entity{frame: w.frames}
		e.Entity = Entity{ID: who.Entity, Kind: who.Kind, Player: who.Player, Name: who.Name, Type: who.Type, Realm: who.Realm}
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
	case protocol.RecordRequest:
		e.request = r.Number
	case protocol.RecordAttr:
		e.set(r.Name, r.Key, r.Value)
		if tell {
			*events = append(*events, Event{Kind: Attribute, Entity: e.ID, Name: r.Name, Key: r.Key, Value: r.Value})
		}
	case protocol.RecordStand, protocol.RecordSteer, protocol.RecordPath:
		e.follow(r, tick)
		// That a newcomer stands is no news beside its enter event.
		if tell && (e.Moving || e.frame != w.frames || e.request != 0) {
			*events = append(*events, Event{Kind: Move, Entity: e.ID, X: e.X, Y: e.Y, Moving: e.Moving,
				Path: slices.Concat(e.path), Number: e.request})
		}
		e.request = 0
	}
}

func (e *entity) follow(r *protocol.Record, tick uint64) {
	e.X, e.Y, e.tick, e.path = r.X, r.Y, tick, e.path[:0]
	e.steered = r.Kind == protocol.RecordSteer
	switch r.Kind {
	case protocol.RecordStand:
		e.Facing = r.Heading.Angle()
	case protocol.RecordSteer:
		e.heading = r.Heading.Angle()
	default:
		e.path = append(e.path, r.Points...)
	}
	e.Moving = e.steered || len(e.path) > 0
}

func (e *entity) set(name, key string, v abi.Value) {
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
