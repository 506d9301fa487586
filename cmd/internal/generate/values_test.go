package generate

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// values makes random messages, with many values at the edges of their types.
type values struct {
	*rand.Rand
	// strangers adds fields that the schema lacks.
	strangers bool
}

func pick[T any](r values, items ...T) T { return items[r.IntN(len(items))] }

func (r values) bits() uint64 {
	return pick(r, 0, 1, 127, 128, math.MaxInt32, 1<<31, math.MaxUint32, 1<<53+1, math.MaxInt64, 1<<63, math.MaxUint64,
		r.Uint64(), r.Uint64()>>r.IntN(64), -(r.Uint64() >> r.IntN(64)))
}

func (r values) float() float64 {
	return pick(r, 0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), math.MaxFloat32, 5e-324, r.NormFloat64(), r.ExpFloat64())
}

func (r values) text() string {
	var b strings.Builder
	for range pick(r, 0, 1, 3, 3, 70) {
		b.WriteString(pick(r, "a", "Z", " ", "\n", "\r", `"`, "é", "名", "🦉", "\ufeff", "\ufffd"))
	}
	return b.String()
}

func (r values) bytes() []byte {
	b := make([]byte, pick(r, 0, 1, 5, 130))
	for i := range b {
		b[i] = byte(r.bits())
	}
	return b
}

func (r values) scalar(f protoreflect.FieldDescriptor) protoreflect.Value {
	if f.Enum() != nil {
		known := f.Enum().Values().Get(r.IntN(f.Enum().Values().Len())).Number()
		if !f.Enum().IsClosed() && r.IntN(4) == 0 {
			known = protoreflect.EnumNumber(r.bits())
		}
		return protoreflect.ValueOfEnum(known)
	}
	if f.Name() == "small" { // it is a JavaScript number
		return protoreflect.ValueOf(int64(r.bits()) >> 11)
	}
	switch f.Kind() {
	case protoreflect.BoolKind:
		return protoreflect.ValueOf(r.IntN(2) == 0)
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return protoreflect.ValueOf(int32(r.bits()))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return protoreflect.ValueOf(uint32(r.bits()))
	case protoreflect.Int64Kind, protoreflect.Sint64Kind, protoreflect.Sfixed64Kind:
		return protoreflect.ValueOf(int64(r.bits()))
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return protoreflect.ValueOf(r.bits())
	case protoreflect.FloatKind:
		return protoreflect.ValueOf(float32(r.float()))
	case protoreflect.DoubleKind:
		return protoreflect.ValueOf(r.float())
	case protoreflect.StringKind:
		return protoreflect.ValueOf(r.text())
	}
	return protoreflect.ValueOf(r.bytes())
}

// fill sets about one field in so many, and fewer in the messages below.
func (r values) fill(m protoreflect.Message, oneIn int) protoreflect.Value {
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		f := fields.Get(i)
		if r.IntN(oneIn) > 0 && f.Cardinality() != protoreflect.Required {
			continue
		}
		one := func(f protoreflect.FieldDescriptor, blank protoreflect.Value) protoreflect.Value {
			if f.Message() != nil {
				return r.fill(blank.Message(), oneIn+1)
			}
			return r.scalar(f)
		}
		for range 1 + r.IntN(3) {
			switch {
			case f.IsMap():
				entries := m.Mutable(f).Map()
				entries.Set(r.scalar(f.MapKey()).MapKey(), one(f.MapValue(), entries.NewValue()))
			case f.IsList():
				list := m.Mutable(f).List()
				list.Append(one(f, list.NewElement()))
			case !m.Has(f):
				m.Set(f, one(f, m.NewField(f)))
			}
		}
	}
	if r.strangers {
		m.SetUnknown(r.stranger(2))
	}
	return protoreflect.ValueOfMessage(m)
}

// stranger is a field of any wire type, whose number no message has.
func (r values) stranger(depth int) []byte {
	number := protowire.Number(1000 + r.IntN(1000))
	tag := func(kind protowire.Type) []byte { return protowire.AppendTag(nil, number, kind) }
	switch kind := r.IntN(5); {
	case kind == 0:
		return protowire.AppendFixed32(tag(protowire.Fixed32Type), r.Uint32())
	case kind == 1:
		return protowire.AppendFixed64(tag(protowire.Fixed64Type), r.bits())
	case kind == 2:
		return protowire.AppendBytes(tag(protowire.BytesType), r.bytes())
	case kind == 3 && depth > 0:
		return slices.Concat(tag(protowire.StartGroupType), r.stranger(depth-1), tag(protowire.EndGroupType))
	}
	return protowire.AppendVarint(tag(protowire.VarintType), r.bits())
}
