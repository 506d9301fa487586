//go:build !wasip1

package main

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/hotbay-engine/hotbay/sdk"
)

type visitor struct {
	sdk.Entity
	tx *sdk.Tx
}

// enter runs a zone's script as a transaction, which its error undoes.
func (s *sandbox) enter(script *lua.LFunction, tx *sdk.Tx, ev sdk.ZoneEvent) error {
	z, properties := ev.Zone, s.root.NewTable()
	for name, value := range z.Properties {
		properties.RawSetString(name, lua.LString(value))
	}
	zone := record(s.root, "id", int64(z.ID), "name", z.Name, "kind", z.Kind, "map", z.Map,
		"x", z.X, "y", z.Y, "width", z.Width, "height", z.Height, "properties", properties)
	self := &lua.LUserData{Value: visitor{ev.Entity, tx}, Metatable: s.entity}
	_, err := s.call(&run{self: self}, script, self, zone, lua.LBool(ev.Placed))
	return err
}

var entityMethods = map[string]func(*lua.LState, visitor) int{
	"id":       func(l *lua.LState, v visitor) int { return give(l, v.ID()) },
	"kind":     func(l *lua.LState, v visitor) int { return give(l, kindNames[v.Info().Kind]) },
	"type":     func(l *lua.LState, v visitor) int { return give(l, v.Info().Type) },
	"name":     func(l *lua.LState, v visitor) int { return give(l, v.Name()) },
	"position": func(l *lua.LState, v visitor) int { return at(l, v.Position()) },
	"height":   func(l *lua.LState, v visitor) int { return give(l, v.Position().Height) },
	"number":   func(l *lua.LState, v visitor) int { return give(l, v.Float(l.CheckString(2))) },
	"text":     func(l *lua.LState, v visitor) int { return give(l, v.Text(l.CheckString(2))) },
	"set": func(l *lua.LState, v visitor) int {
		name := l.CheckString(2)
		switch value := l.Get(3).(type) {
		case *lua.LNilType:
			v.Delete(name)
		case lua.LNumber:
			if whole := int64(value); lua.LNumber(whole) == value {
				v.SetInt(name, whole)
			} else {
				v.SetFloat(name, float64(value))
			}
		default:
			v.SetText(name, l.CheckString(3))
		}
		return 0
	},
	"send": func(l *lua.LState, v visitor) int { v.Send(message(l, 2)); return 0 },
	"call": func(l *lua.LState, v visitor) int {
		id, payload := message(l, 2)
		v.tx.Call(v.Entity, id, payload)
		return 0
	},
	"teleport": func(l *lua.LState, v visitor) int {
		v.Teleport(sdk.Place{At: pointBeside(l, 2, v.Position()), Map: l.OptString(4, "")})
		return 0
	},
	"spawn": func(l *lua.LState, v visitor) int {
		typ := l.CheckString(2)
		info := v.Info()
		npc := v.tx.Spawn(sdk.Spawn{Type: typ, Name: typ, Group: typ, Map: info.Map, At: pointBeside(l, 3, info.At), Behaviour: l.OptString(5, "")})
		return give(l, npc.ID())
	},
}
