package golang

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
)

var wireNames = map[protowire.Type]string{
	protowire.VarintType:  "wireVarint",
	protowire.Fixed32Type: "wireFixed32",
	protowire.Fixed64Type: "wireFixed64",
	protowire.BytesType:   "wireBytes",
}

// isPointer reports whether a scalar needs a pointer to be absent. Bytes are absent when they are nil.
func isPointer(f *model.Field) bool { return f.Optional && f.Holder() != "bytes" }

func (e *emitter) message(m *model.Message) {
	name := e.names[&m.Named]
	e.Blank()
	e.comment(m.Comment)
	e.structure(m, name)
	for _, o := range m.Oneofs {
		e.oneof(o, name)
	}
	for _, f := range m.Fields {
		e.getter(f, name)
	}
	e.Line(`
// Marshal encodes m as protobuf. It never fails.
func (m *%[1]s) Marshal() ([]byte, error) {
	var w wireWriter
	m.write(&w)
	return w.b, nil
}

// Unmarshal replaces m with what b encodes, and keeps no part of b.
func (m *%[1]s) Unmarshal(b []byte) error {
	*m = %[1]s{}
	r := wireReader{b: b}
	m.read(&r)
	return r.err
}`, name)
	e.writer(m, name)
	e.reader(m, name)
}

func (e *emitter) structure(m *model.Message, name string) {
	if len(m.Fields) == 0 {
		e.Line("type %s struct{}", name)
		return
	}
	e.Line("type %s struct {", name)
	for _, f := range m.Fields {
		if f.Oneof != nil {
			if f == f.Oneof.Fields[0] {
				e.oneofField(f.Oneof, name)
			}
			continue
		}
		prefix := ""
		switch {
		case f.Key != nil:
			prefix = "map[" + e.typeOf(*f.Key) + "]"
		case f.Repeated:
			prefix = "[]"
		case isPointer(f):
			prefix = "*"
		}
		e.comment(f.Comment)
		e.Line("%s %s%s `json:\"%s,omitempty\"`", e.names[f], prefix, e.typeOf(f.Type), f.Name)
	}
	e.Line("}")
}

func (e *emitter) oneofField(o *model.Oneof, message string) {
	var choices []string
	for _, f := range o.Fields {
		choices = append(choices, e.wrappers[f])
	}
	e.comment(o.Comment)
	e.Line("// %s is nil, or points to one of: %s.", e.names[o], strings.Join(choices, ", "))
	e.Line("%s interface{ is%s_%[1]s() }", e.names[o], message)
}

func (e *emitter) oneof(o *model.Oneof, message string) {
	for _, f := range o.Fields {
		e.Blank()
		e.comment(f.Comment)
		e.Line("type %s struct{ %s %s }\n", e.wrappers[f], e.names[f], e.typeOf(f.Type))
		e.Line("func (*%s) is%s_%s() {}", e.wrappers[f], message, e.names[o])
	}
}

// getter is for a field that may be absent.
func (e *emitter) getter(f *model.Field, message string) {
	name := e.names[f]
	if f.Oneof == nil && f.Single() && f.Message != nil {
		e.Line("\n// Get%s is the field's value, or an empty message if it is not set.", name)
		e.Line("func (m *%s) Get%s() %s { return wireOrEmpty(m.%[2]s) }", message, name, e.typeOf(f.Type))
	}
	if f.Oneof == nil && !f.Optional {
		return
	}
	e.Line("\n// Get%s is the field's value, or its default if it is not set.", name)
	e.Line("func (m *%s) Get%s() %s {", message, name, e.typeOf(f.Type))
	switch {
	case f.Oneof != nil:
		e.Line("if v, ok := m.%s.(*%s); ok {\nreturn v.%s\n}", e.names[f.Oneof], e.wrappers[f], name)
	case isPointer(f):
		e.Line("if m.%s != nil {\nreturn *m.%[1]s\n}", name)
	default:
		e.Line("if m.%s != nil {\nreturn m.%[1]s\n}", name)
	}
	e.Line("return %s\n}", e.literal(f.Type, f.Default))
}

func codec(t model.Type) string {
	if t.Lax {
		return "LaxString"
	}
	return model.Pascal(t.Codec())
}

// put is the call that writes a scalar or an enum without a tag.
func put(t model.Type, value string) string {
	if t.Enum != nil {
		value = "int32(" + value + ")"
	}
	return fmt.Sprintf("%s(%s)", codec(t), value)
}

func (e *emitter) writeValue(t model.Type, number int, value string) {
	if t.Message != nil {
		e.Line("%s.write(w.Begin(%d))\nw.End()", value, number)
	} else {
		e.Line("w.Tag(%d, %s).%s", number, wireNames[t.Wire()], put(t, value))
	}
}

func (e *emitter) writer(m *model.Message, name string) {
	if len(m.Fields) == 0 {
		e.Line("\nfunc (*%s) write(*wireWriter) {}", name)
		return
	}
	e.Line("\nfunc (m *%s) write(w *wireWriter) {\nif m == nil {\nm = &%[1]s{}\n}", name)
	for _, f := range m.Fields {
		value := "m." + e.names[f]
		switch {
		case f.Required && f.Message != nil:
			e.writeValue(f.Type, f.Number, value)
			continue
		case f.Required:
			e.writeValue(f.Type, f.Number, "m.Get"+e.names[f]+"()")
			continue
		case f.Key != nil:
			keys := "wireKeys"
			if f.Key.Holder() == "bool" {
				keys = "wireBoolKeys"
			}
			e.Line("for _, key := range %s(%s) {\nw.Begin(%d)", keys, value, f.Number)
			e.writeValue(*f.Key, 1, "key")
			e.writeValue(f.Type, 2, value+"[key]")
			e.Line("w.End()")
		case f.Packed:
			e.Line("if len(%s) > 0 {\nw.Begin(%d)\nfor _, v := range %[1]s {\nw.%[3]s\n}\nw.End()", value, f.Number, put(f.Type, "v"))
		case f.Repeated:
			e.Line("for _, v := range %s {", value)
			e.writeValue(f.Type, f.Number, "v")
		case f.Oneof != nil:
			e.Line("if v, ok := m.%s.(*%s); ok {", e.names[f.Oneof], e.wrappers[f])
			e.writeValue(f.Type, f.Number, "v."+e.names[f])
		case isPointer(f):
			e.Line("if %s != nil {", value)
			e.writeValue(f.Type, f.Number, "*"+value)
		default:
			e.Line("if %s {", isSet(f, value))
			e.writeValue(f.Type, f.Number, value)
		}
		e.Line("}")
	}
	e.Line("}")
}

func isSet(f *model.Field, value string) string {
	if f.Message != nil || f.Optional {
		return value + " != nil"
	}
	switch f.Holder() {
	case "bool":
		return value
	case "string":
		return value + ` != ""`
	case "bytes":
		return "len(" + value + ") > 0"
	case "float":
		return "!wireIsZero(float64(" + value + "))"
	case "double":
		return "!wireIsZero(" + value + ")"
	}
	return value + " != 0"
}

// take is the expression that reads a scalar or an enum.
func (e *emitter) take(t model.Type) string {
	if t.Enum != nil {
		return e.typeOf(t) + "(r.Int32())"
	}
	return "r." + codec(t) + "()"
}

func (e *emitter) fresh(t model.Type) string { return "&" + e.names[&t.Message.Named] + "{}" }

func (e *emitter) caseOf(t model.Type, number int) {
	e.Line("case %d<<3 | %s:", number, wireNames[t.Wire()])
}

func (e *emitter) reader(m *model.Message, name string) {
	e.Line("\nfunc (m *%s) read(r *wireReader) {\nfor r.Next() {", name)
	if len(m.Fields) == 0 {
		e.Line("r.Skip()\n}\n}")
		return
	}
	e.Line("switch r.tag {")
	for _, f := range m.Fields {
		if f.Key != nil {
			e.readEntry(f)
		} else {
			e.readField(f)
		}
	}
	e.Line("default:\nr.Skip()\n}\n}")
	for _, f := range m.Fields {
		if f.Required {
			e.Line("if m.%s == nil {\nr.Fail(%q)\n}", e.names[f], "it lacks the required field "+f.Name)
		}
	}
	e.Line("}")
}

func (e *emitter) readField(f *model.Field) {
	value := "m." + e.names[f]
	e.caseOf(f.Type, f.Number)
	switch {
	case f.Repeated && f.Message != nil:
		e.Line("v := %s\nv.read(r.Enter())\n%s = append(%[2]s, v)", e.fresh(f.Type), value)
	case f.Repeated:
		add := fmt.Sprintf("%s = append(%[1]s, %s)", value, e.take(f.Type))
		e.Line("%s", add)
		if f.Packable() {
			e.Line("case %d<<3 | wireBytes:\nfor r.Enter(); r.More(); {\n%s\n}", f.Number, add)
		}
	case f.Oneof != nil && f.Message != nil:
		e.Line("if m.Get%s() == nil {\nm.%s = &%s{%s}\n}", e.names[f], e.names[f.Oneof], e.wrappers[f], e.fresh(f.Type))
		e.Line("m.Get%s().read(r.Enter())", e.names[f])
	case f.Oneof != nil:
		e.Line("m.%s = &%s{%s}", e.names[f.Oneof], e.wrappers[f], e.take(f.Type))
	case f.Message != nil:
		e.Line("if %s == nil {\n%[1]s = %s\n}\n%[1]s.read(r.Enter())", value, e.fresh(f.Type))
	case isPointer(f):
		e.Line("%s = wirePointer(%s)", value, e.take(f.Type))
	default:
		e.Line("%s = %s", value, e.take(f.Type))
	}
}

func (e *emitter) readEntry(f *model.Field) {
	e.Line("case %d<<3 | wireBytes:\nvar key %s", f.Number, e.typeOf(*f.Key))
	switch {
	case f.Message != nil:
		e.Line("value := %s", e.fresh(f.Type))
	case f.Enum != nil:
		e.Line("value := %s", e.literal(f.Type, f.Zero()))
	default:
		e.Line("var value %s", e.typeOf(f.Type))
	}
	e.Line("for r.Enter(); r.Next(); {\nswitch r.tag {")
	e.caseOf(*f.Key, 1)
	e.Line("key = %s", e.take(*f.Key))
	e.caseOf(f.Type, 2)
	if f.Message != nil {
		e.Line("value.read(r.Enter())")
	} else {
		e.Line("value = %s", e.take(f.Type))
	}
	e.Line("default:\nr.Skip()\n}\n}")
	e.Line("if m.%s == nil {\nm.%[1]s = map[%s]%s{}\n}\nm.%[1]s[key] = value", e.names[f], e.typeOf(*f.Key), e.typeOf(f.Type))
}
