//go:build !wasip1

package main

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/hotbay-engine/hotbay/sdk"
)

const (
	maxSteps       = 500_000 // instructions between two waits
	maxLines       = 100     // printed between two waits
	maxCallDepth   = 128
	maxStackSlots  = 1 << 15
	maxRepeatBytes = 1 << 20
	// maxListItems is the last whole-number key that a table keeps in its list. The interpreter
	// fills the list up to such a key, so t[entity ID] would otherwise take up to 1 GiB.
	maxListItems = 1 << 14
)

// A sandbox is one Lua world, with nothing in it that reaches files or the system.
type sandbox struct {
	root        *lua.LState
	npc, entity *lua.LTable // metatables
}

func newSandbox(m *sdk.Module) *sandbox {
	lua.MaxArrayIndex = maxListItems + 1
	l := lua.NewState(lua.Options{
		SkipOpenLibs: true, CallStackSize: maxCallDepth, MinimizeStackMemory: true,
		RegistrySize: 128, RegistryMaxSize: maxStackSlots, RegistryGrowStep: 128,
	})
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenString, lua.OpenMath} {
		l.Push(l.NewFunction(open))
		l.Call(0, 0)
	}
	all := l.G.Global
	l.G.Global = l.NewTable()
	for name := range strings.FieldsSeq("assert error getmetatable ipairs math next pairs pcall rawequal rawget rawset select setmetatable string table tonumber tostring type unpack xpcall") {
		l.G.Global.RawSetString(name, all.RawGetString(name))
	}
	l.SetFuncs(l.G.Global, map[string]lua.LGFunction{"print": func(l *lua.LState) int {
		r := l.Context().(*run)
		r.catchUp()
		if r.lines++; r.lines > maxLines {
			l.RaiseError("the script printed %d lines without waiting; look for a loop without end", maxLines)
		}
		words := []string{l.Where(1)}
		for i := 1; i <= l.GetTop(); i++ {
			words = append(words, l.ToStringMeta(l.Get(i)).String())
		}
		m.Logf("%s", strings.Join(words, " "))
		return 0
	}})
	l.SetField(all.RawGetString("string"), "rep", l.NewFunction(func(l *lua.LState) int {
		text, n := l.CheckString(1), min(max(l.CheckInt(2), 0), maxRepeatBytes+1)
		if len(text)*n > maxRepeatBytes {
			l.RaiseError("string.rep makes at most %d bytes", maxRepeatBytes)
		}
		return give(l, strings.Repeat(text, n))
	}))
	table := all.RawGetString("table")
	insert := l.GetField(table, "insert").(*lua.LFunction).GFunction
	l.SetField(table, "insert", l.NewFunction(func(l *lua.LState) int {
		if l.CheckTable(1).Len() >= maxListItems {
			l.RaiseError("a list holds at most %d items", maxListItems)
		}
		return insert(l)
	}))
	return &sandbox{l, class(l, npcMethods), class(l, entityMethods)}
}

// class makes a metatable of methods on userdata that holds a T.
func class[T any](l *lua.LState, methods map[string]func(*lua.LState, T) int) *lua.LTable {
	index, meta := l.NewTable(), l.NewTable()
	for name, method := range methods {
		index.RawSetString(name, l.NewFunction(func(l *lua.LState) int {
			data, _ := l.Get(1).(*lua.LUserData)
			run, _ := l.Context().(*run)
			if data == nil || data != run.self {
				l.RaiseError("call %s with a colon, on what this function was given", name)
			}
			defer func() {
				// The SDK ends a behaviour by a panic, which pcall must not outlive.
				if p := recover(); p != nil {
					switch p := p.(type) {
					case string: // a misuse, which gets its file and line
						l.RaiseError("%s", strings.TrimPrefix(p, "sdk: "))
					case *lua.ApiError:
					default:
						run.over = true
					}
					panic(p)
				}
			}()
			return method(l, data.Value.(T))
		}))
	}
	meta.RawSetString("__index", index)
	meta.RawSetString("__metatable", lua.LFalse)
	return meta
}

// load runs a file, with globals of its own, for the function that it returns.
func (s *sandbox) load(file string, source []byte) (*lua.LFunction, error) {
	chunk, err := s.root.Load(bytes.NewReader(source), file)
	if err != nil {
		return nil, err
	}
	inherit := s.root.NewTable()
	inherit.RawSetString("__index", s.root.G.Global)
	chunk.Env = s.root.NewTable()
	chunk.Env.Metatable = inherit
	result, err := s.call(&run{}, chunk)
	script, ok := result.(*lua.LFunction)
	if err == nil && !ok {
		err = fmt.Errorf("%s must end with: return function(...) ... end", file)
	}
	return script, err
}

// call runs a function on a Lua stack of its own. A blocking call in it blocks the caller's coroutine.
func (s *sandbox) call(r *run, f *lua.LFunction, args ...lua.LValue) (lua.LValue, error) {
	thread, _ := s.root.NewThread()
	r.Context = context.Background()
	thread.SetContext(r)
	if err := thread.CallByParam(lua.P{Fn: f, NRet: 1, Protect: true}, args...); err != nil {
		return nil, err
	}
	return thread.Get(-1), nil
}

// A run counts a script's instructions: the interpreter asks its context for Done before each.
type run struct {
	context.Context
	self  *lua.LUserData
	npc   *sdk.Mind
	woken time.Time
	steps int
	lines int
	over  bool
}

var closed = make(chan struct{})

func init() { close(closed) }

// catchUp starts the counts afresh if the NPC has waited.
func (r *run) catchUp() {
	if r.npc != nil && !r.npc.Now().Equal(r.woken) {
		r.woken, r.steps, r.lines = r.npc.Now(), 0, 0
	}
}

func (r *run) Done() <-chan struct{} {
	if r.steps++; r.steps%256 == 0 {
		r.catchUp()
	}
	if r.over = r.over || r.steps > maxSteps; r.over {
		return closed
	}
	return nil
}

func (r *run) Err() error {
	return fmt.Errorf("the script ran %d instructions without waiting; look for a loop without end", maxSteps)
}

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
