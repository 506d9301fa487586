// Package annotation reads the options of hotbay.proto from descriptors, for the generator and the server alike.
package annotation

import (
	"cmp"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// The options' numbers in hotbay.proto. Built modules carry them, so they never change.
const (
	optionID protowire.Number = 57700 + iota
	optionFrom
	optionAnswer
	optionLatest
	optionAttributes
	optionFormerly
	optionAudience
	optionKeeping
	optionName
	optionWas
	optionRefusals
	optionReason
)

const optionJSNumbers protowire.Number = 57720

// JSNumbers reports whether TypeScript is to hold a file's 64-bit integers in numbers.
func JSNumbers(d protoreflect.FileDescriptor) (numbers bool) {
	each(d, func(option protowire.Number, n uint64, _ string) {
		numbers = numbers || option == optionJSNumbers && n != 0
	})
	return numbers
}

// Senders is a set of those who may send a message.
type Senders uint8

// The senders, in the order of hotbay.Sender.
const (
	Server Senders = 1 << iota
	Clients
	NPCs
	Modules
)

// Message holds a message's options, as they are written.
type Message struct {
	ID    uint64
	HasID bool
	// From is 0 if the schema does not say.
	From             Senders
	Answer, Formerly string
	Latest           bool
	Attributes       bool
}

// OfMessage reads a message's options.
func OfMessage(d protoreflect.MessageDescriptor) (m Message) {
	each(d, func(option protowire.Number, n uint64, text string) {
		switch option {
		case optionID:
			m.ID, m.HasID = n, true
		case optionFrom:
			m.From |= 1 << n
		case optionAnswer:
			m.Answer = text
		case optionLatest:
			m.Latest = n != 0
		case optionAttributes:
			m.Attributes = n != 0
		case optionFormerly:
			m.Formerly = text
		}
	})
	return m
}

// Field holds a field's options.
type Field struct {
	// Name is the attribute's, which by default is the field's own.
	Name string
	// Audience and Keeping are numbered as in the ABI.
	Audience, Keeping uint8
	// ForAttribute is set if the field has an option that only an attribute can have.
	ForAttribute bool
	Was          string
}

// OfField reads a field's options.
func OfField(d protoreflect.FieldDescriptor) (f Field) {
	each(d, func(option protowire.Number, n uint64, text string) {
		switch option {
		case optionAudience:
			f.Audience, f.ForAttribute = uint8(n), true
		case optionKeeping:
			f.Keeping, f.ForAttribute = uint8(n), true
		case optionName:
			f.Name, f.ForAttribute = text, true
		case optionWas:
			f.Was = text
		}
	})
	f.Name = cmp.Or(f.Name, string(d.Name()))
	return f
}

// Refusals reports whether an enum's values are refusal codes.
func Refusals(d protoreflect.EnumDescriptor) (refusals bool) {
	each(d, func(option protowire.Number, n uint64, _ string) {
		refusals = refusals || option == optionRefusals && n != 0
	})
	return refusals
}

// Reason is the text that the schema gives a refusal code, or "".
func Reason(d protoreflect.EnumValueDescriptor) (reason string) {
	each(d, func(option protowire.Number, _ uint64, text string) {
		if option == optionReason {
			reason = text
		}
	})
	return reason
}

// each reads options from their bytes, which are the same whether or not their extensions are known.
func each(d protoreflect.Descriptor, visit func(option protowire.Number, n uint64, text string)) {
	b, _ := proto.Marshal(d.Options())
	for len(b) > 0 {
		option, kind, size := protowire.ConsumeField(b)
		if size < 0 {
			return
		}
		_, _, tag := protowire.ConsumeTag(b)
		switch kind {
		case protowire.VarintType:
			n, _ := protowire.ConsumeVarint(b[tag:])
			visit(option, n, "")
		case protowire.BytesType:
			text, _ := protowire.ConsumeString(b[tag:])
			visit(option, 0, text)
		}
		b = b[size:]
	}
}

// All turns a list of descriptors into a slice.
func All[T any](list interface {
	Len() int
	Get(int) T
}) []T {
	items := make([]T, list.Len())
	for i := range items {
		items[i] = list.Get(i)
	}
	return items
}
