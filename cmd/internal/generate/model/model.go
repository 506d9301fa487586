// Package model reads a game's .proto files into the one description from which every language's code is written.
package model

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/hotbay-engine/hotbay/internal/annotation"
)

// A Schema is all of a game's types, in the order of their files and then of their declarations.
// Nested types are listed beside the others, and the well-known ones only if they are used.
type Schema struct {
	Messages   []*Message
	Enums      []*Enum
	Attributes []*Attributes
	// Descriptors is a FileDescriptorSet without comments, for modules to carry.
	Descriptors []byte
	// Warnings name what was left out, by file and line.
	Warnings []string
}

// Named is what every type has.
type Named struct {
	// Name is in PascalCase, after those of the messages around it. Where two packages have one name, it starts with the package's.
	Name     string
	FullName string
	File     string
	Comment  []string
}

// A Message is a type with fields.
type Message struct {
	Named
	Fields []*Field
	Oneofs []*Oneof

	// ID is 0 for a plain type.
	ID     uint16
	From   annotation.Senders
	Answer *Message
	Latest bool
}

// A Field belongs to a message.
type Field struct {
	Name    string
	Comment []string
	Number  int
	// Type is that of the field, of its elements, or of a map's values.
	Type
	// Key is set for a map.
	Key              *Type
	Repeated, Packed bool
	// Optional is set for a single scalar, outside any oneof, whose absence differs from its default.
	Optional bool
	// Required is proto2's. Such a scalar is also Optional, since it is absent until it is set.
	Required bool
	Oneof    *Oneof
	// Default is what a single scalar reads as while it is absent.
	Default protoreflect.Value
}

// A Oneof is a set of fields of which at most one is set.
type Oneof struct {
	Name    string
	Comment []string
	Fields  []*Field
}

// A Type is a scalar, an enum or a message.
type Type struct {
	Kind    protoreflect.Kind
	Message *Message
	Enum    *Enum
	// Lax is set for a string of proto2, which need not be UTF-8.
	Lax bool
	// JSNumber is set for a 64-bit integer that TypeScript is to hold in a number.
	JSNumber bool
}

// An Enum is a set of named numbers.
type Enum struct {
	Named
	Values   []*Value
	Refusals bool
}

// A Value belongs to an enum.
type Value struct {
	// Name is as written, and Short lacks the enum's name in front.
	Name, Short string
	Comment     []string
	Number      int32
	// Alias is set if an earlier value has the same number.
	Alias bool
	// Reason is a refusal's text.
	Reason string
}

// Attributes is a message whose fields are attributes of entities. It has no codec.
type Attributes struct {
	Named
	Fields []*Attribute
}

// An Attribute is a single value or a map.
type Attribute struct {
	*Field
	// Stored is its name in the engine.
	Stored            string
	Audience, Keeping uint8
}

// Told lists the attributes that clients can be told.
func (a *Attributes) Told() (told []*Attribute) {
	for _, f := range a.Fields {
		if f.Audience != 0 {
			told = append(told, f)
		}
	}
	return told
}

// WithID lists the messages that are not plain types.
func (s *Schema) WithID() (messages []*Message) {
	for _, m := range s.Messages {
		if m.ID != 0 {
			messages = append(messages, m)
		}
	}
	return messages
}

// HasGlue reports whether the schema has anything that concerns Hotbay.
func (s *Schema) HasGlue() bool {
	for _, e := range s.Enums {
		if e.Refusals {
			return true
		}
	}
	return len(s.WithID()) > 0 || len(s.Attributes) > 0
}

// FromClients reports whether clients may send the message.
func (m *Message) FromClients() bool { return m.From&annotation.Clients != 0 }

// Single reports whether the field is neither a list nor a map.
func (f *Field) Single() bool { return !f.Repeated && f.Key == nil }

// Wire is how one value of the type is framed.
func (t Type) Wire() protowire.Type {
	switch t.Kind {
	case protoreflect.MessageKind, protoreflect.StringKind, protoreflect.BytesKind:
		return protowire.BytesType
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	}
	return protowire.VarintType
}

// Packable reports whether a list of the type may come as one run of values.
func (t Type) Packable() bool { return t.Wire() != protowire.BytesType }

// Tag is what precedes one value of the type in a field of that number.
func (t Type) Tag(number int) uint64 { return protowire.EncodeTag(protowire.Number(number), t.Wire()) }

// BlockTag is what precedes a packed list, or an entry of a map.
func (f *Field) BlockTag() uint64 {
	return protowire.EncodeTag(protowire.Number(f.Number), protowire.BytesType)
}

// Codec names the wire helpers' methods for a scalar or an enum, such as "sint32".
func (t Type) Codec() string {
	if t.Enum != nil {
		return "int32"
	}
	return t.Kind.String()
}

// Holder names what holds a scalar's values: bool, int32, uint32, int64, uint64, float, double, string or bytes.
func (t Type) Holder() string {
	switch t.Kind {
	case protoreflect.Sint32Kind, protoreflect.Sfixed32Kind, protoreflect.EnumKind:
		return "int32"
	case protoreflect.Sint64Kind, protoreflect.Sfixed64Kind:
		return "int64"
	case protoreflect.Fixed32Kind:
		return "uint32"
	case protoreflect.Fixed64Kind:
		return "uint64"
	}
	return t.Kind.String()
}

// Zero is the value of a scalar or an enum that a map's entry has left out.
func (t Type) Zero() protoreflect.Value {
	if t.Enum != nil {
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(t.Enum.Values[0].Number))
	}
	return protoreflect.ValueOf(map[string]any{
		"bool": false, "int32": int32(0), "uint32": uint32(0), "int64": int64(0), "uint64": uint64(0),
		"float": float32(0), "double": float64(0), "string": "", "bytes": []byte{},
	}[t.Holder()])
}

// Value finds the first value of a number.
func (e *Enum) Value(number protoreflect.EnumNumber) *Value {
	for _, v := range e.Values {
		if v.Number == int32(number) {
			return v
		}
	}
	return e.Values[0]
}

// HasDefault reports whether a single scalar has a default of its own, as proto2 allows.
func (f *Field) HasDefault() bool {
	return f.Single() && f.Message == nil && !f.Default.Equal(f.Zero())
}

// TellsOfTypes reports whether clients are told an attribute that is a message or an enum.
func (s *Schema) TellsOfTypes() bool {
	for _, list := range s.Attributes {
		for _, a := range list.Told() {
			if a.Message != nil || a.Enum != nil {
				return true
			}
		}
	}
	return false
}

// Told lists the attribute messages of which clients can be told anything.
func (s *Schema) Told() (told []*Attributes) {
	for _, list := range s.Attributes {
		if len(list.Told()) > 0 {
			told = append(told, list)
		}
	}
	return told
}
