package gdscript

import (
	"fmt"
	"strings"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
)

// message writes a class. Its functions reach fields through self, so that no local name hides one.
func (e *emitter) message(m *model.Message) {
	name := e.names[&m.Named]
	e.Blank()
	e.Blank()
	e.Comment("##", m.Comment)
	e.Open("class %s:", name)
	if m.ID != 0 {
		e.Line("const ID := %d", m.ID)
		e.Line("const FROM_CLIENTS := %t", m.FromClients())
		e.Line("const LATEST := %t", m.Latest)
		e.Blank()
	}
	for _, o := range m.Oneofs {
		e.oneof(o)
	}
	for _, f := range m.Fields {
		e.property(f)
	}
	if len(m.Fields) > 0 {
		e.Blank()
	}
	e.Line("## Reads protobuf, and gives null if it is malformed.")
	e.Open("static func decode(bytes: PackedByteArray) -> %s:", name)
	e.Line("var r := Wire.Reader.new(bytes)")
	e.Line("var m := %s.new()._read(r)", name)
	e.Line("return m if r.error.is_empty() else null")
	e.Close("")
	if m.Answer != nil {
		answer := e.names[&m.Answer.Named]
		e.Blank()
		e.under("static func decode_answer(bytes: PackedByteArray) -> "+answer+":", "return %s.decode(bytes)", answer)
	}
	e.Blank()
	e.Open("func encode() -> PackedByteArray:")
	e.Line("var w := Wire.Writer.new()")
	e.Line("_write(w)")
	e.Line("return w.bytes")
	e.Close("")
	e.writer(m)
	e.reader(m, name)
	e.Close("")
}

// cases names a oneof's enum.
func (e *emitter) cases(o *model.Oneof) string {
	name := e.names[o]
	return model.Pascal(name) + name[len(strings.TrimRight(name, "_")):]
}

func (e *emitter) oneof(o *model.Oneof) {
	e.Open("enum %s {", e.cases(o))
	e.Line("NONE = 0,")
	for _, f := range o.Fields {
		e.Line("%s = %d,", e.choices[f], f.Number)
	}
	e.Close("}")
	e.Blank()
	e.Comment("##", o.Comment)
	e.Line("var %s := %s.NONE", e.names[o], e.cases(o))
}

func (e *emitter) choice(f *model.Field) string { return e.cases(f.Oneof) + "." + e.choices[f] }

func (e *emitter) property(f *model.Field) {
	name, kind := e.names[f], e.typeOf(f.Type)
	value := "value"
	if name == value {
		value = "new_value"
	}
	e.Comment("##", f.Comment)
	switch {
	case f.Key != nil:
		e.Line("var %s: Dictionary[%s, %s] = {}", name, e.typeOf(*f.Key), kind)
	case f.Repeated:
		e.Line("var %s: Array[%s] = []", name, kind)
	case f.Oneof != nil:
		e.Open("var %s: %s = %s:", name, kind, e.literal(f.Type, f.Default))
		e.under("get:", "return %s if %s == %s else %s", name, e.names[f.Oneof], e.choice(f), e.literal(f.Type, f.Default))
		e.Open("set(%s):", value)
		e.Line("%s = %s", name, value)
		if f.Message != nil {
			e.Line("%s = %s if %s != null else %s.NONE", e.names[f.Oneof], e.choice(f), value, e.cases(f.Oneof))
		} else {
			e.Line("%s = %s", e.names[f.Oneof], e.choice(f))
		}
		e.Close("")
		e.Close("")
	case f.Optional:
		e.Open("var %s: %s = %s:", name, kind, e.literal(f.Type, f.Default))
		e.Open("set(%s):", value)
		e.Line("%s = %s", name, value)
		e.Line("has_%s = true", name)
		e.Close("")
		e.Close("")
		e.Line("var has_%s := false", name)
	default:
		e.Line("var %s: %s = %s", name, kind, e.literal(f.Type, f.Default))
	}
}

func (e *emitter) writeValue(t model.Type, number int, value string) {
	if t.Message != nil {
		e.Line("%s._write(w.begin(%d))", value, t.Tag(number))
		e.Line("w.end()")
	} else {
		e.Line("w.tag(%d).put_%s(%s)", t.Tag(number), t.Codec(), value)
	}
}

func (e *emitter) writer(m *model.Message) {
	e.Blank()
	if len(m.Fields) == 0 {
		e.under("func _write(_w: Wire.Writer) -> void:", "pass")
		return
	}
	e.Open("func _write(w: Wire.Writer) -> void:")
	for _, f := range m.Fields {
		value := "self." + e.names[f]
		switch {
		case f.Required && f.Message != nil:
			e.writeValue(f.Type, f.Number, fmt.Sprintf("(%s if %[1]s != null else %s.new())", value, e.typeOf(f.Type)))
			continue
		case f.Required:
			e.writeValue(f.Type, f.Number, value)
			continue
		case f.Key != nil:
			e.Open("for key: %s in %s:", e.typeOf(*f.Key), value)
			e.Line("w.begin(%d)", f.BlockTag())
			e.writeValue(*f.Key, 1, "key")
			e.writeValue(f.Type, 2, value+"[key]")
			e.Line("w.end()")
		case f.Packed:
			e.Open("if not %s.is_empty():", value)
			e.Line("w.begin(%d)", f.BlockTag())
			e.under(fmt.Sprintf("for v: %s in %s:", e.typeOf(f.Type), value), "w.put_%s(v)", f.Codec())
			e.Line("w.end()")
		case f.Repeated:
			e.Open("for v: %s in %s:", e.typeOf(f.Type), value)
			e.writeValue(f.Type, f.Number, "v")
		default:
			e.Open("if %s:", e.isSet(f))
			e.writeValue(f.Type, f.Number, value)
		}
		e.Close("")
	}
	e.Close("")
}

func (e *emitter) isSet(f *model.Field) string {
	value := "self." + e.names[f]
	switch {
	case f.Oneof != nil:
		return e.names[f.Oneof] + " == " + e.choice(f)
	case f.Optional:
		return "has_" + e.names[f]
	case f.Message != nil:
		return value + " != null"
	}
	switch f.Holder() {
	case "bool":
		return value
	case "string", "bytes":
		return "not " + value + ".is_empty()"
	case "float", "double":
		return "not Wire.is_zero(" + value + ")"
	}
	return value + " != 0"
}

// take is the expression that reads one value.
func (e *emitter) take(t model.Type) string {
	switch {
	case t.Message != nil:
		return e.typeOf(t) + ".new()._read(r.enter())"
	case t.Enum != nil:
		return "r.get_int32() as " + e.typeOf(t)
	case t.Lax:
		return "r.get_lax_string()"
	}
	return "r.get_" + t.Codec() + "()"
}

func (e *emitter) reader(m *model.Message, name string) {
	e.Blank()
	e.Open("func _read(r: Wire.Reader) -> %s:", name)
	e.Open("while r.next():")
	e.Open("match r.tag:")
	for _, f := range m.Fields {
		e.readField(f)
	}
	e.under("_:", "r.skip()")
	e.Close("")
	e.Close("")
	for _, f := range m.Fields {
		if f.Required {
			e.under("if not ("+e.isSet(f)+"):", "r.fail(%q)", "it lacks the required field "+f.Name)
		}
	}
	e.Line("return self")
	e.Close("")
}

func (e *emitter) readField(f *model.Field) {
	value, label := "self."+e.names[f], fmt.Sprint(f.Tag(f.Number), ":")
	switch {
	case f.Key != nil:
		e.readEntry(f)
	case f.Repeated:
		e.under(label, "%s.append(%s)", value, e.take(f.Type))
		if f.Packable() {
			e.Open("%d:", f.BlockTag())
			e.Line("r.enter()")
			e.under("while r.more():", "%s.append(%s)", value, e.take(f.Type))
			e.Close("")
		}
	case f.Message != nil:
		e.Open("%s", label)
		e.under("if "+value+" == null:", "%s = %s.new()", value, e.typeOf(f.Type))
		e.Line("%s._read(r.enter())", value)
		e.Close("")
	default:
		e.under(label, "%s = %s", value, e.take(f.Type))
	}
}

func (e *emitter) readEntry(f *model.Field) {
	e.Open("%d:", f.BlockTag())
	e.Line("var key := %s", e.literal(*f.Key, f.Key.Zero()))
	read := "value._read(r.enter())"
	if f.Message != nil {
		e.Line("var value := %s.new()", e.typeOf(f.Type))
	} else {
		e.Line("var value := %s", e.literal(f.Type, f.Zero()))
		read = "value = " + e.take(f.Type)
	}
	e.Line("r.enter()")
	e.Open("while r.next():")
	e.under(fmt.Sprintf("if r.tag == %d:", f.Key.Tag(1)), "key = %s", e.take(*f.Key))
	e.under(fmt.Sprintf("elif r.tag == %d:", f.Tag(2)), "%s", read)
	e.under("else:", "r.skip()")
	e.Close("")
	e.Line("self.%s[key] = value", e.names[f])
	e.Close("")
}
