//go:build !wasip1

package main

import (
	"math"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/hotbay-engine/hotbay/sdk"
)

// give returns values to a script.
func give(l *lua.LState, values ...any) int {
	for _, v := range values {
		l.Push(toLua(v))
	}
	return len(values)
}

func toLua(v any) lua.LValue {
	switch v := v.(type) {
	case lua.LValue:
		return v
	case bool:
		return lua.LBool(v)
	case string:
		return lua.LString(v)
	case []byte:
		return lua.LString(v)
	case float64:
		return lua.LNumber(v)
	case int64:
		return lua.LNumber(v)
	case sdk.EntityID:
		return lua.LNumber(v)
	}
	return lua.LNil
}

// record makes a table of keys and values in turn.
func record(l *lua.LState, pairs ...any) *lua.LTable {
	t := l.CreateTable(0, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		t.RawSetString(pairs[i].(string), toLua(pairs[i+1]))
	}
	return t
}

func number(l *lua.LState, i int) float64 {
	n := float64(l.CheckNumber(i))
	if !(math.Abs(n) < 1e9) {
		l.ArgError(i, "not a usable number")
	}
	return n
}

func point(l *lua.LState, i int) sdk.Point { return sdk.Point{X: number(l, i), Y: number(l, i+1)} }

// pointBeside is point, with the height that is the call's last argument, three places on. Without one it has another's.
func pointBeside(l *lua.LState, i int, other sdk.Point) sdk.Point {
	p := point(l, i)
	p.Height = other.Height
	if l.Get(i+3) != lua.LNil {
		p.Height = number(l, i+3)
	}
	return p
}

func entityID(l *lua.LState, i int) sdk.EntityID { return sdk.EntityID(max(l.OptInt64(i, 0), 0)) }

func messageID(l *lua.LState, i int) uint16 {
	id := l.CheckInt(i)
	if id < 256 || id > math.MaxUint16 {
		l.ArgError(i, "a message ID is from 256 to 65535")
	}
	return uint16(id)
}

func payload(l *lua.LState, i int) []byte {
	if l.Get(i) == lua.LNil {
		return nil
	}
	return []byte(l.CheckString(i))
}

// seconds reads a timeout, which is none if it is left out.
func seconds(l *lua.LState, i int) time.Duration {
	if l.Get(i) == lua.LNil {
		return sdk.Forever
	}
	return time.Duration(math.Round(number(l, i) * float64(time.Second)))
}
