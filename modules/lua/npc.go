//go:build !wasip1

package main

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/hotbay-engine/hotbay/sdk"
)

type mind struct {
	*sdk.Mind
	sensed []string
}

func (s *sandbox) behave(script *lua.LFunction, npc *sdk.Mind) {
	self := &lua.LUserData{Value: &mind{Mind: npc}, Metatable: s.npc}
	if _, err := s.call(&run{self: self, npc: npc}, script, self); err != nil {
		panic(err) // which restarts this NPC, and reports the file and the line
	}
}

var (
	outcomes  = map[sdk.Outcome]string{sdk.Arrived: "arrived", sdk.Failed: "failed", sdk.Stopped: "stopped", sdk.TimedOut: "timed_out", sdk.Interrupted: "interrupted"}
	kindNames = map[sdk.Kind]string{sdk.Player: "player", sdk.NPC: "npc", sdk.Object: "object"}
)

func at(l *lua.LState, p sdk.Point) int { return give(l, p.X, p.Y) }

var npcMethods = map[string]func(*lua.LState, *mind) int{
	"id":       func(l *lua.LState, n *mind) int { return give(l, n.ID()) },
	"type":     func(l *lua.LState, n *mind) int { return give(l, n.Type()) },
	"name":     func(l *lua.LState, n *mind) int { return give(l, n.Name()) },
	"group":    func(l *lua.LState, n *mind) int { return give(l, n.Group()) },
	"map":      func(l *lua.LState, n *mind) int { return give(l, n.Map()) },
	"now":      func(l *lua.LState, n *mind) int { return give(l, float64(n.Now().UnixMilli())/1000) },
	"random":   func(l *lua.LState, n *mind) int { return give(l, n.Rand().Float64()) },
	"get":      func(l *lua.LState, n *mind) int { return give(l, n.Value(l.CheckString(2), l.OptString(3, ""))) },
	"position": func(l *lua.LState, n *mind) int { return at(l, n.Position()) },
	"home":     func(l *lua.LState, n *mind) int { return at(l, n.Home()) },
	"facing":   func(l *lua.LState, n *mind) int { return give(l, n.Facing()) },
	"distance": func(l *lua.LState, n *mind) int { return give(l, n.Position().Distance(point(l, 2))) },
	"ahead":    func(l *lua.LState, n *mind) int { return at(l, n.Ahead(number(l, 2))) },
	"towards":  func(l *lua.LState, n *mind) int { return at(l, n.Position().Towards(point(l, 2), number(l, 4))) },
	"around":   func(l *lua.LState, _ *mind) int { return at(l, point(l, 2).OnCircle(number(l, 4), number(l, 5))) },

	"height":      func(l *lua.LState, n *mind) int { return give(l, n.Position().Height) },
	"home_height": func(l *lua.LState, n *mind) int { return give(l, n.Home().Height) },

	"sense": sense,
	"near": func(l *lua.LState, n *mind) int {
		list := l.NewTable()
		for s := range n.Near() {
			list.Append(n.sighting(l, s))
		}
		return give(l, list)
	},
	"target": func(l *lua.LState, n *mind) int {
		if s, there := n.Target(); there {
			return give(l, n.sighting(l, s))
		}
		return give(l, nil)
	},
	"set_target": func(l *lua.LState, n *mind) int { n.SetTarget(entityID(l, 2)); return 0 },

	"move": func(l *lua.LState, n *mind) int {
		return give(l, outcomes[n.Move(pointBeside(l, 2, n.Position()), seconds(l, 4))])
	},
	"follow": func(l *lua.LState, n *mind) int {
		return give(l, outcomes[n.Follow(entityID(l, 2), number(l, 3), seconds(l, 4))])
	},
	"face":  func(l *lua.LState, n *mind) int { n.Face(point(l, 2)); return 0 },
	"sleep": func(l *lua.LState, n *mind) int { return give(l, n.Sleep(seconds(l, 2))) },
	"yield": func(_ *lua.LState, n *mind) int { n.Yield(); return 0 },
	"wait": func(l *lua.LState, n *mind) int {
		e := n.Wait(sdk.Mailed|sdk.Changed|sdk.Noticed, seconds(l, 2))
		if e == 0 {
			return give(l, nil)
		}
		return give(l, record(l, "mailed", e&sdk.Mailed != 0, "changed", e&sdk.Changed != 0, "noticed", e&sdk.Noticed != 0))
	},
	"wait_until": func(l *lua.LState, n *mind) int {
		return give(l, n.Until(condition(l, l.CheckFunction(2)), seconds(l, 3)))
	},
	"interrupt_if": func(l *lua.LState, n *mind) int { n.InterruptIf(condition(l, l.OptFunction(2, nil))); return 0 },

	"send": func(l *lua.LState, n *mind) int { n.Send(message(l, 2)); return 0 },
	"ask": func(l *lua.LState, n *mind) int {
		id, payload := message(l, 2)
		if err := n.Ask(id, payload, seconds(l, 4)); err != nil {
			return give(l, false, err.Error())
		}
		return give(l, true)
	},
	"tell": func(l *lua.LState, n *mind) int {
		id, payload := message(l, 3)
		n.Tell(entityID(l, 2), id, payload)
		return 0
	},
	"tell_group": func(l *lua.LState, n *mind) int {
		id, payload := message(l, 3)
		n.TellGroup(number(l, 2), id, payload)
		return 0
	},
	"has_mail": func(l *lua.LState, n *mind) int { return give(l, n.HasMail()) },
	"receive": func(l *lua.LState, n *mind) int {
		if letter, ok := n.Receive(seconds(l, 2)); ok {
			return give(l, record(l, "from", letter.From, "id", int64(letter.ID), "payload", letter.Payload, "fields", fieldsOf(l, letter)))
		}
		return give(l, nil)
	},

	"run":       runStates,
	"state":     func(l *lua.LState, n *mind) int { return give(l, n.State()) },
	"set_state": func(l *lua.LState, n *mind) int { n.SetState(l.CheckString(2)); return 0 },
	"note":      func(l *lua.LState, n *mind) int { return give(l, n.Note(l.CheckString(2))) },
	"set_note":  func(l *lua.LState, n *mind) int { n.SetNote(l.CheckString(2), string(payload(l, 3))); return 0 },
}

// withNPC calls a script's function with the NPC that the running method was called on.
func withNPC(l *lua.LState, f lua.LValue) lua.LValue {
	l.Push(f)
	l.Push(l.Get(1))
	l.Call(1, 1)
	defer l.Pop(1)
	return l.Get(-1)
}

func condition(l *lua.LState, f *lua.LFunction) func() bool {
	if f == nil {
		return nil
	}
	return func() bool { return lua.LVAsBool(withNPC(l, f)) }
}

func runStates(l *lua.LState, n *mind) int {
	table, states := l.CheckTable(2), sdk.States{}
	known := func(name string) string {
		if name != "" && states[name] == nil {
			l.RaiseError("there is no state %q", name)
		}
		return name
	}
	table.ForEach(func(name, f lua.LValue) {
		states[name.String()] = func(*sdk.Mind) string { return known(lua.LVAsString(withNPC(l, f))) }
	})
	n.Run(states, known(l.CheckString(3)))
	return 0
}

// usualRadius is that of the senses that an NPC starts with.
const usualRadius = 10

var (
	senseFields = map[string]lua.LValueType{"radius": lua.LTNumber, "kinds": lua.LTString, "limit": lua.LTNumber, "attributes": lua.LTTable}
	kindsByName = map[string]sdk.Kind{"player": sdk.Player, "npc": sdk.NPC, "object": sdk.Object}
)

func sense(l *lua.LState, n *mind) int {
	t := l.CheckTable(2)
	s := sdk.Senses{Radius: float64(lua.LVAsNumber(t.RawGetString("radius"))), Limit: int(lua.LVAsNumber(t.RawGetString("limit")))}
	t.ForEach(func(key, value lua.LValue) {
		if want, known := senseFields[key.String()]; !known {
			l.RaiseError("sense has no field %q; it takes radius, kinds, limit and attributes", key.String())
		} else if value.Type() != want {
			l.RaiseError("sense takes a %s as its %s, not a %s", want, key, value.Type())
		}
	})
	if t.RawGetString("radius") == lua.LNil {
		s.Radius = usualRadius
	}
	for name := range strings.FieldsSeq(lua.LVAsString(t.RawGetString("kinds"))) {
		if kindsByName[name] == 0 {
			l.RaiseError("there is no kind %q; list player, npc and object with spaces between", name)
		}
		s.Kinds |= kindsByName[name]
	}
	if names, ok := t.RawGetString("attributes").(*lua.LTable); ok {
		names.ForEach(func(_, name lua.LValue) { s.Attributes = append(s.Attributes, name.String()) })
	}
	n.sensed = s.Attributes
	n.Sense(s)
	return 0
}

func (n *mind) sighting(l *lua.LState, s sdk.Sighting) *lua.LTable {
	attributes := l.CreateTable(0, len(n.sensed))
	for _, name := range n.sensed {
		attributes.RawSetString(name, toLua(s.Value(name)))
	}
	return record(l, "id", s.ID, "kind", kindNames[s.Kind], "type", s.Type(), "x", s.At.X, "y", s.At.Y, "height", s.At.Height, "attributes", attributes)
}
