package index

import (
	"encoding/binary"
	"encoding/json"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// of takes the field from a row's key and value. It reports false if the value is not of the index's type.
func (f *Field) of(key string, v abi.Value) (abi.Value, bool) {
	switch {
	case f.Part == abi.ByKey:
		return abi.StringValue(key), true
	case f.Part == abi.ByValue:
		return v, true
	case v.Kind != abi.String && v.Kind != abi.Bytes:
		return abi.Value{}, false
	case f.Member != "":
		return member(v.Data, f.Member)
	}
	return f.inMessage([]byte(v.Data))
}

func member(object, name string) (abi.Value, bool) {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(object), &members) != nil {
		return abi.Value{}, false
	}
	var whole int64
	if json.Unmarshal(members[name], &whole) == nil {
		return abi.IntValue(whole), true
	}
	var other any
	_ = json.Unmarshal(members[name], &other) // an absent member stays nil
	switch other := other.(type) {
	case float64:
		return abi.FloatValue(other), true
	case string:
		return abi.StringValue(other), true
	case bool:
		return abi.IntValue(int64(protowire.EncodeBool(other))), true
	}
	return abi.Value{}, other == nil
}

// inMessage reads the field from a protobuf message, where its last occurrence counts.
func (f *Field) inMessage(message []byte) (v abi.Value, fits bool) {
	for len(message) > 0 {
		number, wire, size := protowire.ConsumeField(message)
		if size < 0 {
			return v, false
		}
		if int32(number) == f.Number {
			_, _, tagSize := protowire.ConsumeTag(message)
			if scalars[f.Type].wire != wire {
				return v, false
			}
			v = scalars[f.Type].read(message[tagSize:size])
		}
		message = message[size:]
	}
	return v, true
}

// A scalar is a type of protobuf's that has an order.
type scalar struct {
	wire  protowire.Type
	value func(bits uint64) abi.Value
}

func (s *scalar) read(field []byte) abi.Value {
	var bits uint64
	switch s.wire {
	case protowire.BytesType:
		text, _ := protowire.ConsumeString(field)
		return abi.StringValue(text)
	case protowire.Fixed32Type:
		bits = uint64(binary.LittleEndian.Uint32(field))
	case protowire.Fixed64Type:
		bits = binary.LittleEndian.Uint64(field)
	default:
		bits, _ = protowire.ConsumeVarint(field)
	}
	return s.value(bits)
}

func wide(bits uint64) abi.Value   { return abi.IntValue(int64(bits)) }
func narrow(bits uint64) abi.Value { return abi.IntValue(int64(int32(bits))) }
func zigzag(bits uint64) abi.Value { return abi.IntValue(protowire.DecodeZigZag(bits)) }
func single(bits uint64) abi.Value {
	return abi.FloatValue(float64(math.Float32frombits(uint32(bits))))
}
func double(bits uint64) abi.Value { return abi.FloatValue(math.Float64frombits(bits)) }

// As in an attribute, a uint64 of 2^63 or more counts as the int64 that has its bits.
var scalars = map[descriptorpb.FieldDescriptorProto_Type]*scalar{
	descriptorpb.FieldDescriptorProto_TYPE_INT64:    {protowire.VarintType, wide},
	descriptorpb.FieldDescriptorProto_TYPE_UINT64:   {protowire.VarintType, wide},
	descriptorpb.FieldDescriptorProto_TYPE_UINT32:   {protowire.VarintType, wide},
	descriptorpb.FieldDescriptorProto_TYPE_BOOL:     {protowire.VarintType, wide},
	descriptorpb.FieldDescriptorProto_TYPE_INT32:    {protowire.VarintType, narrow},
	descriptorpb.FieldDescriptorProto_TYPE_ENUM:     {protowire.VarintType, narrow},
	descriptorpb.FieldDescriptorProto_TYPE_SINT32:   {protowire.VarintType, zigzag},
	descriptorpb.FieldDescriptorProto_TYPE_SINT64:   {protowire.VarintType, zigzag},
	descriptorpb.FieldDescriptorProto_TYPE_FIXED32:  {protowire.Fixed32Type, wide},
	descriptorpb.FieldDescriptorProto_TYPE_SFIXED32: {protowire.Fixed32Type, narrow},
	descriptorpb.FieldDescriptorProto_TYPE_FLOAT:    {protowire.Fixed32Type, single},
	descriptorpb.FieldDescriptorProto_TYPE_FIXED64:  {protowire.Fixed64Type, wide},
	descriptorpb.FieldDescriptorProto_TYPE_SFIXED64: {protowire.Fixed64Type, wide},
	descriptorpb.FieldDescriptorProto_TYPE_DOUBLE:   {protowire.Fixed64Type, double},
	descriptorpb.FieldDescriptorProto_TYPE_STRING:   {protowire.BytesType, nil},
}

// A field's bytes start with one of these, so that all numbers sort before all texts.
const (
	numberTag = 1
	textTag   = 2
)

// appendOrder appends a value as bytes that sort as the field does, and of which none are the start of others.
// What is absent or empty counts as 0.
func (f *Field) appendOrder(order []byte, v abi.Value) []byte {
	start := len(order)
	if v.Data == "" {
		order = appendNumber(order, v)
	} else {
		order = append(appendText(order, v.Data), 0, 0)
	}
	return f.turn(order, start)
}

// turn inverts the bytes from start on, if the field is descending.
func (f *Field) turn(order []byte, start int) []byte {
	for i := start; f.Descending && i < len(order); i++ {
		order[i] = ^order[i]
	}
	return order
}

// appendNumber writes the nearest float, and then by how much an integer is off that, so that both kinds sort together exactly.
func appendNumber(order []byte, v abi.Value) []byte {
	nearest, off := v.Float(), int64(0)
	switch {
	case nearest == 0 || math.IsNaN(nearest):
		nearest = 0
	case v.Kind == abi.Int && nearest == 1<<63:
		off = v.Int() - math.MaxInt64 - 1
	case v.Kind == abi.Int:
		off = v.Int() - int64(nearest)
	}
	bits := math.Float64bits(nearest) | 1<<63
	if nearest < 0 {
		bits = ^math.Float64bits(nearest)
	}
	order = binary.BigEndian.AppendUint64(append(order, numberTag), bits)
	return binary.BigEndian.AppendUint16(order, uint16(off+1<<15))
}

// appendText leaves the text open, so that it is the start of every text that it is a prefix of.
func appendText(order []byte, text string) []byte {
	// Folding never takes more than three bytes of four away.
	text = fold.Text(text[:min(len(text), 4*maxTextBytes)])
	order = append(order, textTag)
	for _, b := range []byte(text[:min(len(text), maxTextBytes)]) {
		order = append(order, b)
		if b == 0 {
			order = append(order, 1)
		}
	}
	return order
}
