// Package gdscript writes a schema as typed GDScript for Godot 4.4 and later.
//
// An inner class may not share its name with any class of Godot or of the project, such as Timer or Player.
// So messages end in Msg, enums in Enum, and lists of attributes in Attrs.
package gdscript

import (
	_ "embed"
	"fmt"
	"math"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
)

//go:embed wire.gd
var wireSource string

const (
	keywords = `if elif else for while match when break continue pass return class class_name extends is in as self super signal
		func static const enum var breakpoint preload await yield assert void and or not true false null namespace trait
		bool int float`
	// members are those of every object, and then ours.
	members = keywords + ` script free get set call callv connect disconnect notification reference unreference init_ref
		to_string tr tr_n get_class is_class get_script set_script get_meta set_meta has_meta get_meta_list remove_meta
		has_method has_signal has_user_signal has_connections emit_signal call_deferred set_deferred get_instance_id new
		encode decode decode_answer`
	// constants are the keywords in capitals.
	constants = "PI TAU INF NAN"
)

type emitter struct {
	*model.Code
	schema *model.Schema
	// names holds the name of each type, value, field and oneof; choices that of each oneof field's constant.
	names   map[any]string
	choices map[*model.Field]string
	// qualifier stands before the schema's types, outside their file.
	qualifier string
}

// Emit returns the files. The types are inner classes of the class that is named.
func Emit(s *model.Schema, class string) model.Output {
	e := &emitter{schema: s, names: map[any]string{}, choices: map[*model.Field]string{}}
	e.nameAll()
	out := model.Output{}
	file := func(name string, body func()) {
		e.Code = model.NewCode("#", "\t")
		body()
		out.Add(name, ".gd", e.Bytes())
	}
	file("wire", func() { e.Verbatim(wireSource) })
	file("messages", func() { e.types(class) })
	if len(s.Told()) > 0 {
		file("attributes", func() { e.attributes(class + "Attributes") })
	}
	return out
}

func upper(name string) string { return strings.ToUpper(model.Snake(name)) }

func (e *emitter) nameAll() {
	top := model.NewScope("")
	for _, enum := range e.schema.Enums {
		e.names[&enum.Named] = top.Take(enum.Name + "Enum")
		scope := model.NewScope(constants)
		for _, v := range enum.Values {
			e.names[v] = scope.Take(upper(v.Short))
		}
	}
	for _, m := range e.schema.Messages {
		e.names[&m.Named] = top.Take(m.Name + "Msg")
		scope, choices := model.NewScope(members), model.NewScope(constants+" NONE")
		for _, f := range m.Fields {
			if f.Optional {
				e.names[f] = scope.Take(model.Snake(f.Name), "has_")
			} else {
				e.names[f] = scope.Take(model.Snake(f.Name))
			}
			if f.Oneof != nil {
				e.choices[f] = choices.Take(upper(f.Name))
			}
		}
		for _, o := range m.Oneofs {
			e.names[o] = scope.Take(model.Snake(o.Name) + "_case")
		}
	}
	for _, list := range e.schema.Attributes {
		e.names[&list.Named] = top.Take(list.Name + "Attrs")
		scope := model.NewScope(members)
		for _, a := range list.Fields {
			e.names[a] = scope.Take(model.Snake(a.Name))
		}
	}
}

func (e *emitter) head(class string) {
	e.Line("class_name %s\nextends RefCounted\n", class)
	e.Line(`@warning_ignore_start("shadowed_global_identifier", "shadowed_variable", "shadowed_variable_base_class")`)
	e.Blank()
}

func (e *emitter) types(class string) {
	e.head(class)
	e.Line(`const Wire := preload("wire.gd")`)
	for _, enum := range e.schema.Enums {
		e.Blank()
		e.Comment("##", enum.Comment)
		e.Open("enum %s {", e.names[&enum.Named])
		for _, v := range enum.Values {
			e.Comment("##", v.Comment)
			e.Line("%s = %d,", e.names[v], v.Number)
		}
		e.Close("}")
	}
	if len(e.schema.WithID()) > 0 {
		e.Line("\n\n## The message of an ID, or null if the schema lacks the ID or the bytes are malformed.")
		e.Open("static func decode(id: int, bytes: PackedByteArray) -> RefCounted:")
		e.Open("match id:")
		for _, m := range e.schema.WithID() {
			e.under(e.names[&m.Named]+".ID:", "return %s.decode(bytes)", e.names[&m.Named])
		}
		e.Close("")
		e.Line("return null")
		e.Close("")
	}
	for _, m := range e.schema.Messages {
		e.message(m)
	}
}

// under writes one line under a head.
func (e *emitter) under(head, format string, args ...any) {
	e.Open("%s", head)
	e.Line(format, args...)
	e.Close("")
}

// typeOf is the type of one value.
func (e *emitter) typeOf(t model.Type) string {
	switch {
	case t.Message != nil:
		return e.qualifier + e.names[&t.Message.Named]
	case t.Enum != nil:
		return e.qualifier + e.names[&t.Enum.Named]
	}
	others := map[string]string{"bool": "bool", "float": "float", "double": "float", "string": "String", "bytes": "PackedByteArray"}
	if other := others[t.Holder()]; other != "" {
		return other
	}
	return "int"
}

func (e *emitter) literal(t model.Type, v protoreflect.Value) string {
	switch {
	case t.Message != nil:
		return "null"
	case t.Enum != nil:
		return e.typeOf(t) + "." + e.names[t.Enum.Value(v.Enum())]
	}
	switch t.Holder() {
	case "string":
		return model.Quote(strings.ReplaceAll(v.String(), "\x00", "\uFFFD"))
	case "bytes":
		if len(v.Bytes()) == 0 {
			return "PackedByteArray()"
		}
		return "PackedByteArray([" + model.Numbers(v.Bytes()) + "])"
	case "float", "double":
		return floatLiteral(v.Float())
	case "uint64":
		return intLiteral(int64(v.Uint()))
	case "int64":
		return intLiteral(v.Int())
	}
	return fmt.Sprint(v.Interface())
}

func intLiteral(n int64) string {
	if n == math.MinInt64 { // its digits alone are out of range
		return fmt.Sprint("(", n+1, " - 1)")
	}
	return fmt.Sprint(n)
}

func floatLiteral(f float64) string {
	text := fmt.Sprint(f)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return strings.ToUpper(strings.TrimPrefix(text, "+"))
	} else if !strings.ContainsAny(text, ".e") {
		return text + ".0"
	}
	return text
}
