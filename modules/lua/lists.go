//go:build !wasip1

package main

import (
	"reflect"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// maxListItems is the last whole-number key that a table keeps in its list. The interpreter
// fills the list up to such a key, so t[entity ID] would otherwise take up to 1 GiB.
const maxListItems = 1 << 14

// listCheck is a global that no script can spell.
const listCheck = "(list)"

// guardLists makes it an error to use a table as a list once it has run past
// maxListItems, where the interpreter would pass over the further items in silence.
func guardLists(l *lua.LState) {
	lua.MaxArrayIndex = maxListItems + 1
	guard := func(f lua.LGFunction, adds bool) *lua.LFunction {
		return l.NewFunction(func(l *lua.LState) int {
			t, _ := l.Get(1).(*lua.LTable)
			if t != nil && t.Len() == maxListItems && (adds || t.RawGet(lua.LNumber(maxListItems+1)) != lua.LNil) {
				l.RaiseError("a list holds at most %d items", maxListItems)
			}
			return f(l)
		})
	}
	guardAll := func(library *lua.LTable, names ...string) {
		for _, name := range names {
			// ipairs finds its iterator among the upvalues of whatever function is running.
			original := library.RawGetString(name).(*lua.LFunction)
			guarded := guard(original.GFunction, name == "insert")
			guarded.Upvalues = original.Upvalues
			library.RawSetString(name, guarded)
		}
	}
	globals := l.G.Global
	guardAll(globals, "ipairs", "unpack")
	guardAll(globals.RawGetString("table").(*lua.LTable), "concat", "getn", "insert", "maxn", "remove", "sort")
	globals.RawSetString(listCheck, guard(func(l *lua.LState) int { return give(l, l.Get(1)) }, false))
}

// guardLengths passes the operand of every # in a syntax tree through listCheck, as that operator has no hook.
func guardLengths(node reflect.Value) {
	switch node.Kind() {
	case reflect.Slice:
		for i := range node.Len() {
			guardLengths(node.Index(i))
		}
	case reflect.Struct:
		for _, field := range node.Fields() {
			if field.CanInterface() {
				guardLengths(field)
			}
		}
	case reflect.Interface:
		guardLengths(node.Elem())
	case reflect.Pointer:
		guardLengths(node.Elem())
		if length, ok := node.Interface().(*ast.UnaryLenOpExpr); ok {
			check := &ast.FuncCallExpr{Func: &ast.IdentExpr{Value: listCheck}, Args: []ast.Expr{length.Expr}, AdjustRet: true}
			check.SetLine(length.Line())
			check.SetLastLine(length.Line())
			length.Expr = check
		}
	}
}
