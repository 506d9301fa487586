//go:build !wasip1

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"

	"github.com/hotbay-engine/hotbay/sdk"
	"github.com/hotbay-engine/hotbay/sdk/typed"
)

const (
	maxSteps       = 500_000 // instructions between two waits
	maxLines       = 100     // printed between two waits
	maxCallDepth   = 128
	maxStackSlots  = 1 << 15
	maxRepeatBytes = 1 << 20
)

// A sandbox is one Lua world, with nothing in it that reaches files or the system.
type sandbox struct {
	root        *lua.LState
	npc, entity *lua.LTable // metatables
}

func newSandbox(m *sdk.Module) *sandbox {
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
	l.G.Global.RawSetString("messages", messageIDs(l))
	guardLists(l)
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
	source, err := typed.Text(file, source)
	if err != nil {
		return nil, err
	}
	statements, err := parse.Parse(bytes.NewReader(source), file)
	if syntax, ok := errors.AsType[*parse.Error](err); ok && syntax.Message == "Invalid token" && syntax.Token >= "\x80" {
		const format = "%s:%d: there is a curly quote, a full-width sign or the like outside a text; type a plain one"
		return nil, fmt.Errorf(format, file, syntax.Pos.Line)
	} else if err != nil {
		return nil, err
	}
	guardLengths(reflect.ValueOf(statements))
	code, err := lua.Compile(statements, file)
	if err != nil {
		return nil, err
	}
	chunk, inherit := s.root.NewFunctionFromProto(code), s.root.NewTable()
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
