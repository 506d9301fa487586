// Package codec turns scenes' snapshots, orders and input into bytes and back, for journals and for other nodes.
package codec

import (
	"errors"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"github.com/hotbay-engine/hotbay/engine/internal/scene"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
)

const firstOrderTag = 80_000

var encoding, decoding = func() (cbor.EncMode, cbor.DecMode) {
	tags := cbor.NewTagSet()
	required := cbor.TagOptions{EncTag: cbor.EncTagRequired, DecTag: cbor.DecTagOptional}
	var tagErr error
	for i, order := range scene.Orders {
		tagErr = errors.Join(tagErr, tags.Add(required, reflect.TypeOf(order), firstOrderTag+uint64(i)))
	}
	// Go's strings hold any bytes, and a NaN keeps its bits.
	enc, encErr := cbor.EncOptions{String: cbor.StringToByteString, NaNConvert: cbor.NaNConvertNone}.EncModeWithTags(tags)
	dec, decErr := cbor.DecOptions{
		ByteStringToString: cbor.ByteStringToStringAllowed, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
	}.DecModeWithTags(tags)
	if err := errors.Join(tagErr, encErr, decErr); err != nil {
		panic(err)
	}
	return enc, dec
}()

// Encode panics for a value that is no plain data.
func Encode(v any) []byte {
	coded, err := encoding.Marshal(v)
	if err != nil {
		panic(err)
	}
	return coded
}

// Decode leaves each order as the value that it points to. Point mends that.
func Decode(data []byte, v any) error { return decoding.Unmarshal(data, v) }

// Point makes the orders of inputs pointers, as a scene takes them.
func Point(inputs []seat.Input) []seat.Input {
	for i, in := range inputs {
		if value := reflect.ValueOf(in.Order); in.Order != nil && value.Kind() != reflect.Pointer {
			pointer := reflect.New(value.Type())
			pointer.Elem().Set(value)
			inputs[i].Order = pointer.Interface()
		}
	}
	return inputs
}
