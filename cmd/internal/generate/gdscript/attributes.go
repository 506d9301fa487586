package gdscript

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
)

// attributes writes their readers. Each takes a dictionary of an entity's values by name, in which a map is a dictionary too.
func (e *emitter) attributes(class string) {
	e.qualifier = "Types."
	e.head(class)
	e.Line(`const Types := preload("messages.gd")`)
	e.Verbatim(stored)
	for _, list := range e.schema.Told() {
		e.Blank()
		e.Blank()
		e.Comment("##", list.Comment)
		e.Open("class %s:", e.names[&list.Named])
		for _, a := range list.Told() {
			e.attribute(a)
		}
		e.Line("var _values: Dictionary")
		e.Blank()
		e.Line("## Takes an entity's attributes, and reads them as they are at each use.")
		e.under("func _init(values: Dictionary) -> void:", "_values = values")
		e.Close("")
	}
}

const stored = `

## Gives each stored value a type, and zero for one that is absent or of another kind.
class _Stored:
	static func to_int(v: Variant) -> int:
		return type_convert(v, TYPE_INT) if v is int or v is float else 0

	static func to_float(v: Variant) -> float:
		return type_convert(v, TYPE_FLOAT) if v is int or v is float else 0.0

	static func to_text(v: Variant) -> String:
		return v if v is String else ""

	static func to_bytes(v: Variant) -> PackedByteArray:
		return v if v is PackedByteArray else PackedByteArray()

	static func to_map(v: Variant) -> Dictionary:
		return v if v is Dictionary else {}
`

func (e *emitter) attribute(a *model.Attribute) {
	value := "_values.get(" + model.Quote(a.Stored) + ")"
	e.Comment("##", a.Comment)
	if a.Key == nil {
		e.Open("var %s: %s:", e.names[a], e.typeOf(a.Type))
		e.under("get:", "return %s", e.convert(a.Type, value))
		e.Close("")
		return
	}
	kind, key := fmt.Sprintf("Dictionary[%s, %s]", e.typeOf(*a.Key), e.typeOf(a.Type)), "key"
	if a.Key.Holder() != "string" {
		key = "key.to_int()"
	}
	e.Open("var %s: %s:", e.names[a], kind)
	e.Open("get:")
	e.Line("var entries := _Stored.to_map(%s)", value)
	e.Line("var typed: %s = {}", kind)
	e.under("for key: String in entries:", "typed[%s] = %s", key, e.convert(a.Type, "entries[key]"))
	e.Line("return typed")
	e.Close("")
	e.Close("")
}

// convert is the expression that gives a stored value its type.
func (e *emitter) convert(t model.Type, value string) string {
	switch {
	case t.Message != nil:
		return fmt.Sprintf("%s.decode(_Stored.to_bytes(%s))", e.typeOf(t), value)
	case t.Enum != nil:
		return fmt.Sprintf("_Stored.to_int(%s) as %s", value, e.typeOf(t))
	case t.Holder() == "bool":
		return fmt.Sprintf("_Stored.to_int(%s) != 0", value)
	}
	to := map[string]string{"int": "int", "float": "float", "String": "text", "PackedByteArray": "bytes"}[e.typeOf(t)]
	return fmt.Sprintf("_Stored.to_%s(%s)", to, value)
}
