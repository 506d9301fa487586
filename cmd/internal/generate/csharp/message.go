package csharp

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
)

func (e *emitter) message(m *model.Message) {
	name := e.names[&m.Named]
	e.member(m.Comment...)
	e.block("public sealed partial class %s", name)
	if m.ID != 0 {
		e.Line("public const ushort MessageId = %d;", m.ID)
	}
	for _, o := range m.Oneofs {
		e.oneof(o)
	}
	for _, f := range m.Fields {
		e.property(f)
	}
	e.member("Reads protobuf, and throws a FormatException if it is malformed.")
	e.Line("public static %s Decode(ReadOnlySpan<byte> payload) => new %[1]s().Read(new Wire.Reader(payload));", name)
	e.member("Writes protobuf.")
	e.block("public byte[] Encode()")
	e.Line("var w = new Wire.Writer();")
	e.Line("Write(w);")
	e.Line("return w.ToArray();")
	e.Close("}")
	e.writer(m)
	e.reader(m, name)
	e.Close("}")
}

func mayBeAbsent(f *model.Field) bool {
	return f.Oneof != nil || f.Optional || f.Single() && f.Message != nil
}

func (e *emitter) oneof(o *model.Oneof) {
	name, enum := e.names[o], e.cases[o]
	e.member()
	e.block("public enum %s", enum)
	e.Line("None = 0,")
	for _, f := range o.Fields {
		e.Line("%s = %d,", e.names[f], f.Number)
	}
	e.Close("}")
	e.member()
	e.Line("private object? _%s;", name)
	e.member(o.Comment...)
	e.Line("public %s %s { get; private set; }", enum, name)
	e.member()
	e.block("private void Set%s(%s field, object? value)", name, enum)
	e.Line("if (value == null && %s != field) return;", name)
	e.Line("%s = value == null ? %s.None : field;", name, enum)
	e.Line("_%s = value;", name)
	e.Close("}")
}

func (e *emitter) property(f *model.Field) {
	name, value := e.names[f], e.typeOf(f.Type)
	e.member(f.Comment...)
	switch {
	case f.Key != nil:
		e.Line("public Dictionary<%s, %s> %s { get; set; } = new();", e.typeOf(*f.Key), value, name)
	case f.Repeated:
		e.Line("public List<%s> %s { get; set; } = new();", value, name)
	case f.Oneof != nil:
		oneof, choice := e.names[f.Oneof], e.cases[f.Oneof]+"."+name
		e.block("public %s? %s", value, name)
		e.Line("get => %s == %s ? (%s?)_%[1]s : null;", oneof, choice, value)
		e.Line("set => Set%s(%s, value);", oneof, choice)
		e.Close("}")
	case mayBeAbsent(f):
		e.Line("public %s? %s { get; set; }", value, name)
	case f.Holder() == "string" || f.Holder() == "bytes":
		e.Line("public %s %s { get; set; } = %s;", value, name, e.literal(f.Type, f.Default))
	default:
		e.Line("public %s %s { get; set; }", value, name)
	}
	if f.HasDefault() {
		e.member("What " + name + " stands for while it is null.")
		e.Line("public static %s Default%s => %s;", value, name, e.literal(f.Type, f.Default))
	}
}

// put is the call that writes a scalar or an enum without a tag.
func put(t model.Type, value string) string {
	if t.Enum != nil {
		value = "(int)" + value
	}
	return fmt.Sprintf("%s(%s)", model.Pascal(t.Codec()), value)
}

// writeValue writes one value with its tag. A message needs a local variable, named by start.
func (e *emitter) writeValue(t model.Type, number int, value, start string) {
	if t.Message == nil {
		e.Line("w.Tag(%d).%s;", t.Tag(number), put(t, value))
		return
	}
	e.Line("int %s = w.Begin(%d);", start, t.Tag(number))
	e.Line("%s.Write(w);", value)
	e.Line("w.End(%s);", start)
}

// writeUnder is writeValue under a head such as "if (…)".
func (e *emitter) writeUnder(head string, f *model.Field, value string) {
	if f.Message == nil {
		e.Line("%s w.Tag(%d).%s;", head, f.Tag(f.Number), put(f.Type, value))
		return
	}
	e.block("%s", head)
	e.writeValue(f.Type, f.Number, value, "start")
	e.Close("}")
}

func (e *emitter) writer(m *model.Message) {
	e.member()
	e.block("internal void Write(Wire.Writer w)")
	for _, f := range m.Fields {
		name := e.names[f]
		switch {
		case f.Required && f.Message != nil:
			e.writeValue(f.Type, f.Number, fmt.Sprintf("(%s ?? new %s())", name, e.typeOf(f.Type)), "start"+name)
		case f.Required:
			e.writeValue(f.Type, f.Number, fmt.Sprintf("(%s ?? %s)", name, e.literal(f.Type, f.Default)), "")
		case f.Key != nil:
			e.block("foreach (var pair in %s)", name)
			e.Line("int entry = w.Begin(%d);", f.BlockTag())
			e.writeValue(*f.Key, 1, "pair.Key", "")
			e.writeValue(f.Type, 2, "pair.Value", "start")
			e.Line("w.End(entry);")
			e.Close("}")
		case f.Packed:
			e.block("if (%s.Count > 0)", name)
			e.Line("int start = w.Begin(%d);", f.BlockTag())
			e.Line("foreach (var v in %s) w.%s;", name, put(f.Type, "v"))
			e.Line("w.End(start);")
			e.Close("}")
		case f.Repeated:
			e.writeUnder("foreach (var v in "+name+")", f, "v")
		case !mayBeAbsent(f):
			e.writeUnder("if ("+isSet(f, name)+")", f, name)
		case f.Message != nil || f.Holder() == "string" || f.Holder() == "bytes":
			e.writeUnder("if ("+name+" != null)", f, name)
		default:
			e.writeUnder("if ("+name+" != null)", f, name+".Value")
		}
	}
	e.Close("}")
}

func isSet(f *model.Field, name string) string {
	switch f.Holder() {
	case "bool":
		return name
	case "string", "bytes":
		return name + "?.Length > 0"
	case "float", "double":
		return "!Wire.Writer.IsZero(" + name + ")"
	}
	return name + " != 0"
}

// take is the expression that reads one value. A message is merged into the one that earlier names, if that is not null.
func (e *emitter) take(reader string, t model.Type, earlier string) string {
	switch {
	case t.Message != nil && earlier != "":
		return fmt.Sprintf("(%s ?? new %s()).Read(%s.Enter())", earlier, e.typeOf(t), reader)
	case t.Message != nil:
		return fmt.Sprintf("new %s().Read(%s.Enter())", e.typeOf(t), reader)
	case t.Enum != nil:
		return fmt.Sprintf("(%s)%s.Int32()", e.typeOf(t), reader)
	case t.Lax:
		return reader + ".LaxString()"
	}
	return fmt.Sprintf("%s.%s()", reader, model.Pascal(t.Codec()))
}

func (e *emitter) when(label string, format string, args ...any) {
	e.Open("%s:", label)
	e.Line(format, args...)
	e.Line("break;")
	e.Close("")
}

func (e *emitter) reader(m *model.Message, name string) {
	e.member()
	e.block("internal %s Read(Wire.Reader r)", name)
	e.block("while (r.More)")
	e.Line("uint tag = r.Tag();")
	e.block("switch (tag)")
	for _, f := range m.Fields {
		name, label := e.names[f], fmt.Sprint("case ", f.Tag(f.Number))
		switch {
		case f.Key != nil:
			e.readEntry(f)
		case f.Repeated:
			e.when(label, "%s.Add(%s);", name, e.take("r", f.Type, ""))
			if f.Packable() {
				each := "for (var list = r.Enter(); list.More;) %s.Add(%s);"
				e.when(fmt.Sprint("case ", f.BlockTag()), each, name, e.take("list", f.Type, ""))
			}
		default:
			e.when(label, "%s = %s;", name, e.take("r", f.Type, name))
		}
	}
	e.when("default", "r.Skip(tag);")
	e.Close("}")
	e.Close("}")
	for _, f := range m.Fields {
		if f.Required {
			e.Line("if (%s == null) throw Wire.Reader.Malformed(%q);", e.names[f], "it lacks the required field "+f.Name)
		}
	}
	e.Line("return this;")
	e.Close("}")
}

func (e *emitter) readEntry(f *model.Field) {
	e.block("case %d:", f.BlockTag())
	e.Line("%s key = %s;", e.typeOf(*f.Key), e.literal(*f.Key, f.Key.Zero()))
	value := "value.Read(entry.Enter())"
	if f.Message != nil {
		e.Line("var value = new %s();", e.typeOf(f.Type))
	} else {
		e.Line("%s value = %s;", e.typeOf(f.Type), e.literal(f.Type, f.Zero()))
		value = "value = " + e.take("entry", f.Type, "")
	}
	e.block("for (var entry = r.Enter(); entry.More;)")
	e.Line("uint part = entry.Tag();")
	e.Line("if (part == %d) key = %s;", f.Key.Tag(1), e.take("entry", *f.Key, ""))
	e.Line("else if (part == %d) %s;", f.Tag(2), value)
	e.Line("else entry.Skip(part);")
	e.Close("}")
	e.Line("%s[key] = value;", e.names[f])
	e.Line("break;")
	e.Close("}")
}
