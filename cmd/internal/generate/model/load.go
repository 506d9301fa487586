package model

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/hotbay-engine/hotbay/internal/annotation"
)

// A loader turns descriptors into a Schema.
type loader struct {
	source
	schema   Schema
	messages map[protoreflect.FullName]*Message
	enums    map[protoreflect.FullName]*Enum
	// declared holds the descriptor of each type.
	declared map[string]protoreflect.Descriptor
}

// Load reads every .proto file under root, which is also the root of their imports.
// Its error names each thing that cannot be taken, by file and line.
func Load(ctx context.Context, root string) (*Schema, error) {
	files, err := Compile(ctx, root)
	if err != nil {
		return nil, err
	}
	l := &loader{
		source:   source{root: root},
		messages: map[protoreflect.FullName]*Message{},
		enums:    map[protoreflect.FullName]*Enum{},
		declared: map[string]protoreflect.Descriptor{},
	}
	for _, file := range files {
		l.declare(file)
	}
	for _, a := range l.schema.Attributes {
		l.fillAttributes(a)
	}
	// The list grows while it is walked, by the well-known types that fields name.
	for i := 0; i < len(l.schema.Messages); i++ {
		l.fill(l.schema.Messages[i])
	}
	l.route()
	l.checkRequired()
	l.checkAttributes()
	l.checkRefusals()
	if len(l.mistakes) > 0 {
		return nil, l.err()
	}
	l.nameTypes()
	l.schema.Descriptors, err = descriptors(files)
	return &l.schema, err
}

func at(d protoreflect.Descriptor, format string, args ...any) mistake {
	place := d.ParentFile().SourceLocations().ByDescriptor(d)
	return mistake{d.ParentFile().Path(), place.StartLine + 1, place.StartColumn + 1, fmt.Sprintf(format, args...)}
}

func (l *loader) refuse(d protoreflect.Descriptor, format string, args ...any) {
	l.mistakes = append(l.mistakes, at(d, format, args...))
}

func (l *loader) warn(d protoreflect.Descriptor, format string, args ...any) {
	l.schema.Warnings = append(l.schema.Warnings, l.describe(at(d, format, args...)))
}

// A container is a file or a message.
type container interface {
	Messages() protoreflect.MessageDescriptors
	Enums() protoreflect.EnumDescriptors
	Extensions() protoreflect.ExtensionDescriptors
}

func (l *loader) declare(c container) {
	for _, e := range annotation.All(c.Enums()) {
		l.enum(e)
	}
	for _, m := range annotation.All(c.Messages()) {
		if annotation.OfMessage(m).Attributes {
			l.schema.Attributes = append(l.schema.Attributes, &Attributes{Named: l.named(m)})
		} else if !m.IsMapEntry() {
			l.message(m)
		}
		l.declare(m)
	}
	for _, x := range annotation.All(c.Extensions()) {
		if extended := x.ContainingMessage(); !builtIn(extended.ParentFile().Path()) {
			l.warn(x, "the extension %s gets no code, and decoders skip it; make it a field of %s", x.Name(), extended.Name())
		}
	}
	if file, ok := c.(protoreflect.FileDescriptor); ok {
		for _, service := range annotation.All(file.Services()) {
			l.warn(service, "the service %s gets no code; give its requests the options id and answer", service.Name())
		}
	}
}

func (l *loader) named(d protoreflect.Descriptor) Named {
	l.declared[string(d.FullName())] = d
	return Named{FullName: string(d.FullName()), File: d.ParentFile().Path(), Comment: comment(d)}
}

func (l *loader) descriptor(n Named) protoreflect.MessageDescriptor {
	return l.declared[n.FullName].(protoreflect.MessageDescriptor)
}

func (l *loader) message(d protoreflect.MessageDescriptor) *Message {
	if l.messages[d.FullName()] == nil {
		l.messages[d.FullName()] = &Message{Named: l.named(d)}
		l.schema.Messages = append(l.schema.Messages, l.messages[d.FullName()])
	}
	return l.messages[d.FullName()]
}

func (l *loader) enum(d protoreflect.EnumDescriptor) *Enum {
	if e := l.enums[d.FullName()]; e != nil {
		return e
	}
	e := &Enum{Named: l.named(d), Refusals: annotation.Refusals(d)}
	taken := map[protoreflect.EnumNumber]bool{}
	for _, v := range annotation.All(d.Values()) {
		value := &Value{Name: string(v.Name()), Comment: comment(v), Number: int32(v.Number()), Alias: taken[v.Number()]}
		value.Short = withoutPrefix(value.Name, string(d.Name()))
		value.Reason = annotation.Reason(v)
		if value.Reason == "" {
			value.Reason = strings.ToLower(strings.Join(words(value.Short), " "))
		}
		taken[v.Number()] = true
		e.Values = append(e.Values, value)
	}
	l.enums[d.FullName()] = e
	l.schema.Enums = append(l.schema.Enums, e)
	return e
}

func (l *loader) fill(m *Message) {
	oneofs := map[protoreflect.Name]*Oneof{}
	for _, d := range annotation.All(l.descriptor(m.Named).Fields()) {
		f := l.field(d)
		m.Fields = append(m.Fields, f)
		if annotation.OfField(d).ForAttribute {
			l.refuse(d, "%s has an attribute's option, but its message lacks: option (hotbay.attributes) = true;", d.Name())
		}
		o := d.ContainingOneof()
		if o == nil || o.IsSynthetic() {
			continue
		}
		if oneofs[o.Name()] == nil {
			oneofs[o.Name()] = &Oneof{Name: string(o.Name()), Comment: comment(o)}
			m.Oneofs = append(m.Oneofs, oneofs[o.Name()])
		}
		f.Oneof, f.Optional = oneofs[o.Name()], false
		f.Oneof.Fields = append(f.Oneof.Fields, f)
	}
}

func (l *loader) field(d protoreflect.FieldDescriptor) *Field {
	f := &Field{Name: string(d.Name()), Comment: comment(d), Number: int(d.Number())}
	switch {
	case d.IsMap():
		key := l.typeOf(d.MapKey(), d)
		f.Key, f.Type = &key, l.typeOf(d.MapValue(), d)
	case d.IsList():
		f.Type = l.typeOf(d, d)
		f.Repeated, f.Packed = true, d.IsPacked() && f.Packable()
	default:
		f.Type, f.Default = l.typeOf(d, d), d.Default()
		f.Optional = d.HasPresence() && d.Message() == nil
		f.Required = d.Cardinality() == protoreflect.Required
	}
	return f
}

// typeOf gives the type of d, which is the field itself or a part of its map entry.
func (l *loader) typeOf(d, field protoreflect.FieldDescriptor) Type {
	t := Type{Kind: d.Kind(), Lax: d.Kind() == protoreflect.StringKind && d.Syntax() == protoreflect.Proto2}
	switch {
	case d.Kind() == protoreflect.GroupKind:
		l.refuse(field, "%s is a group, which Hotbay cannot take; make it a field of a message type", field.Name())
	case d.Enum() != nil:
		t.Enum = l.enum(d.Enum())
	case d.Message() == nil:
		options, _ := field.Options().(*descriptorpb.FieldOptions)
		byFile := annotation.JSNumbers(field.ParentFile()) && strings.HasSuffix(t.Holder(), "64")
		t.JSNumber = byFile || options.GetJstype() == descriptorpb.FieldOptions_JS_NUMBER
	case annotation.OfMessage(d.Message()).Attributes:
		l.refuse(field, "%s cannot be a %s, which lists attributes and is no type", field.Name(), d.Message().Name())
	default:
		t.Message = l.message(d.Message())
	}
	return t
}

func (l *loader) fillAttributes(a *Attributes) {
	for _, d := range annotation.All(l.descriptor(a.Named).Fields()) {
		options := annotation.OfField(d)
		a.Fields = append(a.Fields, &Attribute{l.field(d), options.Name, options.Audience, options.Keeping})
	}
}

// comment joins what stands above a declaration and what stands after it.
func comment(d protoreflect.Descriptor) []string {
	place := d.ParentFile().SourceLocations().ByDescriptor(d)
	var lines []string
	for _, text := range []string{place.LeadingComments, place.TrailingComments} {
		// The second star of /** and the third slash of /// are no part of the text.
		for line := range strings.Lines(strings.TrimLeft(text, "*")) {
			line = Printable(strings.TrimPrefix(strings.TrimLeft(line, "/"), " "))
			if line != "" || len(lines) > 0 {
				lines = append(lines, line)
			}
		}
		for len(lines) > 0 && lines[len(lines)-1] == "" {
			lines = lines[:len(lines)-1]
		}
	}
	return lines
}
