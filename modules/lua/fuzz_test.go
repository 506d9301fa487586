//go:build !wasip1

package main

import (
	"math"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/hotbay-engine/hotbay/sdk"
)

func FuzzAScriptGivesAFunctionOrIsRefusedByName(f *testing.F) {
	f.Add("local t = {a = 1, [2] = 'b'} table.insert(t, ('x'):rep(3)) return function(npc) npc:sleep(#t) end")
	f.Add("for i = 1, 3 do if pcall(error, {}) then break end end return os")
	f.Add("return function( goto x")
	f.Fuzz(func(t *testing.T, source string) {
		// What can take any memory or time is left to the process's limits, and print needs an engine.
		for _, word := range []string{"..", "concat", "format", "sub", "find", "match", "print"} {
			if strings.Contains(source, word) {
				return
			}
		}
		box := newSandbox(nil)
		defer box.root.Close()
		if script, err := box.load("a.lua", []byte(source)); (script == nil) == (err == nil) || err != nil && !strings.Contains(err.Error(), "a.lua") {
			t.Errorf("got %v, %v", script, err)
		}
	})
}

func FuzzAnArgumentIsUsableOrAnErrorOfTheScripts(f *testing.F) {
	f.Add(300.5, "1e3")
	f.Add(math.NaN(), "-inf")
	f.Add(1e300, "0x7fffffffffffffff")
	box := newSandbox(nil)
	f.Fuzz(func(t *testing.T, n float64, text string) {
		for name, usable := range map[string]func(*lua.LState) bool{
			"point": func(l *lua.LState) bool { p := point(l, 1); return math.Abs(p.X) < 1e9 && math.Abs(p.Y) < 1e9 },
			"messageID": func(l *lua.LState) bool {
				id := messageID(l, 1)
				return id >= 256 && float64(id) == math.Trunc(number(l, 1))
			},
			"entityID": func(l *lua.LState) bool { return entityID(l, 1) <= math.MaxInt64 },
			"seconds": func(l *lua.LState) bool {
				d := seconds(l, 1)
				return d != sdk.Forever && math.Abs(d.Seconds()-number(l, 1)) < 1e-6
			},
		} {
			check := box.root.NewFunction(func(l *lua.LState) int { return give(l, usable(l)) })
			for _, v := range []lua.LValue{lua.LNumber(n), lua.LString(text)} {
				result, err := box.call(&run{}, check, v, v)
				if failure, _ := err.(*lua.ApiError); result == lua.LFalse || err != nil && failure.Type != lua.ApiErrorRun { //nolint:errorlint // it is never wrapped
					t.Errorf("%s(%v) gave %v, %v", name, v, result, err)
				}
			}
		}
	})
}
