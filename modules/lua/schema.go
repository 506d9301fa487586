//go:build !wasip1

package main

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/hotbay-engine/hotbay/modules/messages"
	"github.com/hotbay-engine/hotbay/sdk"
)

// A table can hold itself, so what it becomes is bounded in values, and thereby in depth.
const maxPayloadValues = 10_000

// messageTypes holds the structs of the game's schema by their IDs.
var messageTypes = func() map[uint16]reflect.Type {
	types := map[uint16]reflect.Type{}
	for _, m := range messages.AllMessages() {
		types[m.MessageID()] = reflect.TypeOf(m).Elem()
	}
	return types
}()

// messageIDs is the global "messages".
func messageIDs(l *lua.LState) *lua.LTable {
	ids := l.NewTable()
	for _, m := range messages.AllMessages() {
		ids.RawSetString(reflect.TypeOf(m).Elem().Name(), lua.LNumber(m.MessageID()))
	}
	return ids
}

// message reads an ID and its payload, which is nothing, a text, or a table of the fields that the schema gives that ID.
func message(l *lua.LState, i int) (uint16, []byte) {
	id := messageID(l, i)
	fields, isTable := l.Get(i + 1).(*lua.LTable)
	if !isTable {
		return id, payload(l, i+1)
	}
	if messageTypes[id] == nil {
		l.ArgError(i+1, fmt.Sprintf("the schema has no message %d, so its payload must be a text", id))
	}
	v, filler := reflect.New(messageTypes[id]), filler{l, maxPayloadValues}
	filler.fill(v.Elem(), fields, messageTypes[id].Name())
	return id, sdk.Marshal(v.Interface().(sdk.Generated))
}

// fieldName is the name in the schema, or "" for a oneof, which scripts cannot use.
func fieldName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}

type filler struct {
	l    *lua.LState
	left int
}

func (f *filler) fill(v reflect.Value, from lua.LValue, path string) {
	f.left--
	if f.left < 0 {
		f.l.RaiseError("a payload can have at most %d values; look for a table that holds itself", maxPayloadValues)
	}
	number, isNumber := from.(lua.LNumber)
	whole := isNumber && float64(number) == math.Trunc(float64(number)) && math.Abs(float64(number)) <= 1<<53
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem(), from, path)
	case kind == reflect.Bool && from.Type() == lua.LTBool:
		v.SetBool(from == lua.LTrue)
	case (kind == reflect.String || isBytes(v)) && from.Type() == lua.LTString:
		v.Set(reflect.ValueOf(from.String()).Convert(v.Type()))
	case v.CanFloat() && isNumber:
		v.SetFloat(float64(number))
	case v.CanInt() && whole && !v.OverflowInt(int64(number)):
		v.SetInt(int64(number))
	case v.CanUint() && whole && number >= 0 && !v.OverflowUint(uint64(number)):
		v.SetUint(uint64(number))
	case (kind == reflect.Struct || kind == reflect.Map || kind == reflect.Slice && !isBytes(v)) && from.Type() == lua.LTTable:
		f.fillFromTable(v, from.(*lua.LTable), path)
	default:
		f.l.RaiseError("%s cannot be this %s, since its type is %s", path, from.Type(), v.Type())
	}
}

func (f *filler) fillFromTable(v reflect.Value, from *lua.LTable, path string) {
	made := func(t reflect.Type, from lua.LValue) reflect.Value {
		part := reflect.New(t).Elem()
		f.fill(part, from, path)
		return part
	}
	for key, value := from.Next(lua.LNil); key != lua.LNil; key, value = from.Next(key) {
		switch v.Kind() {
		case reflect.Slice:
			v.Set(reflect.Append(v, made(v.Type().Elem(), value)))
		case reflect.Map:
			if v.IsNil() {
				v.Set(reflect.MakeMap(v.Type()))
			}
			v.SetMapIndex(made(v.Type().Key(), key), made(v.Type().Elem(), value))
		default:
			fields := reflect.VisibleFields(v.Type())
			i := slices.IndexFunc(fields, func(field reflect.StructField) bool { return fieldName(field) == key.String() })
			if i < 0 || key.String() == "" {
				f.l.RaiseError("%s has no field %q", v.Type().Name(), key.String())
			}
			f.fill(v.Field(i), value, v.Type().Name()+"."+key.String())
		}
	}
}

func isBytes(v reflect.Value) bool { return v.Type() == reflect.TypeFor[[]byte]() }

// fieldsOf is a letter's payload as a table, or nil if it is not a message of the schema.
func fieldsOf(l *lua.LState, letter sdk.Letter) lua.LValue {
	if messageTypes[letter.ID] == nil {
		return lua.LNil
	}
	v := reflect.New(messageTypes[letter.ID])
	if v.Interface().(sdk.Generated).Unmarshal(letter.Payload) != nil {
		return lua.LNil
	}
	return valueOf(l, v)
}

func valueOf(l *lua.LState, v reflect.Value) lua.LValue {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && v.IsNil():
		return lua.LNil
	case kind == reflect.Pointer:
		return valueOf(l, v.Elem())
	case kind == reflect.Bool || kind == reflect.String || isBytes(v):
		return toLua(v.Interface())
	case v.CanInt() || v.CanUint() || v.CanFloat():
		return lua.LNumber(v.Convert(reflect.TypeFor[float64]()).Float())
	}
	t := l.NewTable()
	switch v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			t.Append(valueOf(l, v.Index(i)))
		}
	case reflect.Map:
		// A script meets the keys in the order in which they were set, which a replay must repeat.
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		for _, key := range keys {
			t.RawSet(valueOf(l, key), valueOf(l, v.MapIndex(key)))
		}
	default:
		for i, field := range reflect.VisibleFields(v.Type()) {
			if name := fieldName(field); name != "" {
				t.RawSetString(name, valueOf(l, v.Field(i)))
			}
		}
	}
	return t
}
