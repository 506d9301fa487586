// Package typed gives modules typed payloads, settings and data files. A payload that marshals itself, by
// Marshal and Unmarshal methods as protobuf generators write them or by
// encoding.BinaryMarshaler, uses its own bytes. Any other type is JSON.
//
// It stands apart from package sdk because encoding/json makes a module larger and slower to compile.
// Settings, File, Table and FromJSON do without it.
package typed

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/hotbay-engine/hotbay/sdk"
)

// Encode returns v's bytes. It panics if v cannot be encoded, which is a mistake in the module.
func Encode[T any](v T) []byte {
	b, ok, err := marshalItself(v)
	if !ok {
		b, ok, err = marshalItself(&v)
	}
	if !ok {
		b, err = json.Marshal(v)
	}
	if err != nil {
		panic(fmt.Errorf("typed: cannot encode %T: %w", v, err))
	}
	return b
}

func marshalItself(v any) (b []byte, ok bool, err error) {
	switch v := v.(type) {
	case interface{ Marshal() ([]byte, error) }:
		b, err = v.Marshal()
	case interface{ MarshalVT() ([]byte, error) }:
		b, err = v.MarshalVT()
	case encoding.BinaryMarshaler:
		b, err = v.MarshalBinary()
	default:
		return nil, false, nil
	}
	return b, true, err
}

// Decode reads a T, and skips the keys of JSON that it lacks. No bytes at all are the zero T.
// If T is a pointer, as a protobuf message's is, the result is never nil.
func Decode[T any](payload []byte) (v T, err error) {
	var into any = &v
	if t := reflect.TypeFor[T](); t.Kind() == reflect.Pointer {
		v = reflect.New(t.Elem()).Convert(t).Interface().(T)
		into = v
	}
	if len(payload) == 0 {
		return v, nil
	}
	switch p := into.(type) {
	case interface{ Unmarshal([]byte) error }:
		err = p.Unmarshal(payload)
	case interface{ UnmarshalVT([]byte) error }:
		err = p.UnmarshalVT(payload)
	case encoding.BinaryUnmarshaler:
		err = p.UnmarshalBinary(payload)
	default:
		err = json.Unmarshal(payload, p)
	}
	return v, err
}

// Handle is Module.Handle for payloads of type T. One that does not decode is vetoed.
func Handle[T any](m *sdk.Module, id uint16, h func(tx *sdk.Tx, msg sdk.Message, v T) error, options ...sdk.Option) {
	m.Handle(id, func(tx *sdk.Tx, msg sdk.Message) error {
		v, err := Decode[T](msg.Payload)
		if err != nil {
			return sdk.Veto("bad payload: " + err.Error())
		}
		return h(tx, msg, v)
	}, options...)
}

// Listen is Module.Listen for payloads of type T. One that does not decode is an error.
func Listen[T any](m *sdk.Module, id uint16, h func(tx *sdk.Tx, msg sdk.Message, v T) error, options ...sdk.Option) {
	m.Listen(id, decoding(h), options...)
}

// OnReturn is Module.OnReturn for payloads of type T. One that does not decode is an error.
func OnReturn[T any](m *sdk.Module, id uint16, h func(tx *sdk.Tx, msg sdk.Message, v T) error, options ...sdk.Option) {
	m.OnReturn(id, decoding(h), options...)
}

func decoding[T any](h func(tx *sdk.Tx, msg sdk.Message, v T) error) sdk.Handler {
	return func(tx *sdk.Tx, msg sdk.Message) error {
		v, err := Decode[T](msg.Payload)
		if err != nil {
			return fmt.Errorf("bad payload: %w", err)
		}
		return h(tx, msg, v)
	}
}
