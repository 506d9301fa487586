package typescript

import (
	"fmt"
	"slices"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
)

func (e *emitter) message(m *model.Message) {
	name := e.names[&m.Named]
	e.Blank()
	e.comment(m.Comment)
	e.shape(m, name)
	e.Blank()
	e.codec(m, name)
	e.Blank()
	e.blank(m, name)
	e.Blank()
	e.writer(m, name)
	e.Blank()
	e.reader(m, name)
}

func mayBeAbsent(f *model.Field) bool {
	return f.Oneof != nil || f.Optional || f.Single() && f.Message != nil
}

func (e *emitter) shape(m *model.Message, name string) {
	if len(m.Fields) == 0 {
		e.Line("export type %s = Record<string, never>;", name)
		return
	}
	e.Open("export interface %s {", name)
	for _, f := range m.Fields {
		if f.Oneof != nil {
			if f == f.Oneof.Fields[0] {
				e.oneof(f.Oneof)
			}
			continue
		}
		e.comment(f.Comment)
		switch value := e.typeOf(f.Type); {
		case f.Key != nil:
			e.Line("%s: Map<%s, %s>;", e.names[f], e.typeOf(*f.Key), value)
		case f.Repeated:
			e.Line("%s: %s[];", e.names[f], value)
		case mayBeAbsent(f):
			e.Line("%s?: %s;", e.names[f], value)
		default:
			e.Line("%s: %s;", e.names[f], value)
		}
	}
	e.Close("}")
}

func (e *emitter) oneof(o *model.Oneof) {
	e.comment(o.Comment)
	e.Open("%s?:", e.names[o])
	for i, f := range o.Fields {
		end := ""
		if i == len(o.Fields)-1 {
			end = ";"
		}
		e.comment(f.Comment)
		e.Line("| { case: %q; value: %s }%s", e.names[f], e.typeOf(f.Type), end)
	}
	e.Close("")
}

// codec writes the constant that shares the type's name. With an ID, it is also a message type of Hotbay's client.
func (e *emitter) codec(m *model.Message, name string) {
	codec := fmt.Sprintf("wire.codec(blank%s, write%[1]s, read%[1]s)", name)
	defaults := slices.DeleteFunc(slices.Clone(m.Fields), func(f *model.Field) bool { return !f.HasDefault() })
	if m.ID == 0 && len(defaults) == 0 {
		e.Line("export const %s = %s;", name, codec)
		return
	}
	e.Open("export const %s = {", name)
	e.Line("...%s,", codec)
	if m.ID != 0 {
		e.Line("id: %d,", m.ID)
		e.Line("fromClients: %t,", m.FromClients())
	}
	if m.Latest {
		e.Line("latest: true,")
	}
	if m.Answer != nil {
		e.Open("get answer(): wire.Message<%s> {", e.names[&m.Answer.Named])
		e.Line("return %s;", e.names[&m.Answer.Named])
		e.Close("},")
	}
	if len(defaults) > 0 {
		e.Line("/** What fields that are not set stand for. */")
		e.Open("defaults: {")
		for _, f := range defaults {
			e.Line("%s: %s,", e.names[f], e.literal(f.Type, f.Default))
		}
		e.Close("},")
	}
	e.Close("} as const;")
}

func (e *emitter) blank(m *model.Message, name string) {
	e.Open("function blank%s(): %[1]s {", name)
	if !slices.ContainsFunc(m.Fields, func(f *model.Field) bool { return !mayBeAbsent(f) }) {
		e.Line("return {};")
		e.Close("}")
		return
	}
	e.Open("return {")
	for _, f := range m.Fields {
		switch {
		case f.Key != nil:
			e.Line("%s: new Map(),", e.names[f])
		case f.Repeated:
			e.Line("%s: [],", e.names[f])
		case !mayBeAbsent(f):
			e.Line("%s: %s,", e.names[f], e.literal(f.Type, f.Default))
		}
	}
	e.Close("};")
	e.Close("}")
}

// writeValue writes one value with its tag, under a head such as "if (…)" or under none.
func (e *emitter) writeValue(head string, t model.Type, number int, value string) {
	switch {
	case t.Message == nil && head == "":
		e.Line("w.tag(%d).%s(%s);", t.Tag(number), t.Codec(), value)
	case t.Message == nil:
		e.Line("%s w.tag(%d).%s(%s);", head, t.Tag(number), t.Codec(), value)
	case head == "":
		e.Line("write%s(w.begin(%d), %s);", e.typeOf(t), t.Tag(number), value)
		e.Line("w.end();")
	default:
		e.Open("%s {", head)
		e.writeValue("", t, number, value)
		e.Close("}")
	}
}

func (e *emitter) writer(m *model.Message, name string) {
	if len(m.Fields) == 0 {
		e.Line("function write%s(w: wire.Writer, m: Partial<%[1]s>): void;", name)
		e.Open("function write%s(): void {", name)
		e.Line("// It has no fields.")
		e.Close("}")
		return
	}
	e.Open("function write%s(w: wire.Writer, m: Partial<%[1]s>): void {", name)
	for _, f := range m.Fields {
		value := "m." + e.names[f]
		switch {
		case f.Required && f.Message != nil:
			e.writeValue("", f.Type, f.Number, value+" ?? {}")
		case f.Required:
			e.writeValue("", f.Type, f.Number, value+" ?? "+e.literal(f.Type, f.Default))
		case f.Key != nil:
			e.Open("for (const [key, value] of %s ?? []) {", value)
			e.Line("w.begin(%d);", f.BlockTag())
			e.writeValue("", *f.Key, 1, "key")
			e.writeValue("", f.Type, 2, "value")
			e.Line("w.end();")
			e.Close("}")
		case f.Packed:
			e.Open("if (%s?.length) {", value)
			e.Line("w.begin(%d);", f.BlockTag())
			e.Line("for (const v of %s) w.%s(v);", value, f.Codec())
			e.Line("w.end();")
			e.Close("}")
		case f.Repeated:
			e.writeValue("for (const v of "+value+" ?? [])", f.Type, f.Number, "v")
		case f.Oneof != nil:
			oneof := "m." + e.names[f.Oneof]
			head := fmt.Sprintf("if (%s?.case === %q)", oneof, e.names[f])
			e.writeValue(head, f.Type, f.Number, oneof+".value")
		default:
			e.writeValue("if ("+isSet(f, value)+")", f.Type, f.Number, value)
		}
	}
	e.Close("}")
}

func isSet(f *model.Field, value string) string {
	switch {
	case mayBeAbsent(f):
		return value + " !== undefined"
	case f.Holder() == "bytes":
		return value + "?.length"
	case f.Holder() == "float" || f.Holder() == "double":
		return fmt.Sprintf("%s !== undefined && !Object.is(%[1]s, 0)", value)
	}
	return value
}

// take is the expression that reads one value. A message is merged into the one that earlier names, if there is one.
func (e *emitter) take(reader string, t model.Type, earlier string) string {
	switch {
	case t.Message != nil && earlier != "":
		return fmt.Sprintf("read%s(%s.enter(), %s)", e.typeOf(t), reader, earlier)
	case t.Message != nil:
		return e.take(reader, t, "blank"+e.typeOf(t)+"()")
	case t.Enum != nil:
		return fmt.Sprintf("%s.int32() as %s", reader, e.typeOf(t))
	case t.Lax:
		return reader + ".laxString()"
	case t.JSNumber:
		return fmt.Sprintf("Number(%s.%s())", reader, t.Codec())
	}
	return fmt.Sprintf("%s.%s()", reader, t.Codec())
}

func (e *emitter) when(tag uint64, format string, args ...any) {
	e.Open("case %d:", tag)
	e.Line(format, args...)
	e.Line("break;")
	e.Close("")
}

func (e *emitter) reader(m *model.Message, name string) {
	e.Open("function read%s(r: wire.Reader, m: %[1]s): %[1]s {", name)
	if len(m.Fields) == 0 {
		e.Line("while (r.more()) r.skip(r.tag());")
		e.Line("return m;")
		e.Close("}")
		return
	}
	e.Open("while (r.more()) {")
	e.Line("const tag = r.tag();")
	e.Open("switch (tag) {")
	for _, f := range m.Fields {
		e.readField(f)
	}
	e.Open("default:")
	e.Line("r.skip(tag);")
	e.Close("")
	e.Close("}")
	e.Close("}")
	for _, f := range m.Fields {
		if f.Required {
			e.Line("if (m.%s === undefined) r.fail(%q);", e.names[f], "it lacks the required field "+f.Name)
		}
	}
	e.Line("return m;")
	e.Close("}")
}

func (e *emitter) readField(f *model.Field) {
	value, tag, blank := "m."+e.names[f], f.Tag(f.Number), "blank"+e.typeOf(f.Type)+"()"
	switch {
	case f.Key != nil:
		e.readEntry(f)
	case f.Repeated:
		e.when(tag, "%s.push(%s);", value, e.take("r", f.Type, ""))
		if f.Packable() {
			e.when(f.BlockTag(), "for (const list = r.enter(); list.more(); ) %s.push(%s);", value, e.take("list", f.Type, ""))
		}
	case f.Oneof != nil:
		oneof := "m." + e.names[f.Oneof]
		earlier := fmt.Sprintf("%s?.case === %q ? %[1]s.value : %[3]s", oneof, e.names[f], blank)
		e.when(tag, "%s = { case: %q, value: %s };", oneof, e.names[f], e.take("r", f.Type, earlier))
	default:
		e.when(tag, "%s = %s;", value, e.take("r", f.Type, value+" ?? "+blank))
	}
}

func (e *emitter) readEntry(f *model.Field) {
	e.Open("case %d: {", f.BlockTag())
	e.Line("let key = %s;", e.literal(*f.Key, f.Key.Zero()))
	switch {
	case f.Message != nil:
		e.Line("let value = blank%s();", e.typeOf(f.Type))
	case f.Enum != nil || f.Holder() == "bytes":
		e.Line("let value: %s = %s;", e.typeOf(f.Type), e.literal(f.Type, f.Zero()))
	default:
		e.Line("let value = %s;", e.literal(f.Type, f.Zero()))
	}
	e.Open("for (const entry = r.enter(); entry.more(); ) {")
	e.Line("const part = entry.tag();")
	e.Line("if (part === %d) key = %s;", f.Key.Tag(1), e.take("entry", *f.Key, ""))
	e.Line("else if (part === %d) value = %s;", f.Tag(2), e.take("entry", f.Type, "value"))
	e.Line("else entry.skip(part);")
	e.Close("}")
	e.Line("m.%s.set(key, value);", e.names[f])
	e.Line("break;")
	e.Close("}")
}
