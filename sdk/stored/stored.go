// Package stored says how the types of a schema are kept in attributes. Generated code uses it, in modules and in clients.
//
// Integers, enums and bools are integer values, and a message is its bytes. So a schema can take over
// attributes that were written with SetInt, SetFloat, SetText and SetBytes.
package stored

import (
	"strconv"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Source has attributes that generated code can read: a client's entity, an NPC, a sighting, or a test's player or entity.
type Source interface {
	Attribute(name string) abi.Value
	AttributeMap(name string) map[string]abi.Value
}

// A Form converts between a type and an attribute's value. An absent value reads as zero, or as an empty message.
type Form[V any] struct {
	Read  func(abi.Value) (V, error)
	Write func(V) abi.Value
}

// ReadOrZero reads a value that does not decode as an absent one.
func (f Form[V]) ReadOrZero(value abi.Value) V {
	v, err := f.Read(value)
	if err != nil {
		v, _ = f.Read(abi.Value{})
	}
	return v
}

// An Integer is any of protobuf's, or an enum.
type Integer interface {
	~int32 | ~int64 | ~uint32 | ~uint64
}

// Int is the form of an integer or an enum. A uint64 of 2^63 or more is kept as the int64 that has its bits.
func Int[V Integer]() Form[V] {
	return Form[V]{
		func(value abi.Value) (V, error) { return V(value.Int()), nil },
		func(v V) abi.Value { return abi.IntValue(int64(v)) },
	}
}

// Float is the form of a float or a double.
func Float[V float32 | float64]() Form[V] {
	return Form[V]{
		func(value abi.Value) (V, error) { return V(value.Float()), nil },
		func(v V) abi.Value { return abi.FloatValue(float64(v)) },
	}
}

// Bool is the form of a bool: 0 or 1.
func Bool() Form[bool] {
	return Form[bool]{
		func(value abi.Value) (bool, error) { return value.Int() != 0, nil },
		func(v bool) abi.Value {
			if v {
				return abi.IntValue(1)
			}
			return abi.IntValue(0)
		},
	}
}

// String is the form of a string.
func String() Form[string] {
	return Form[string]{func(value abi.Value) (string, error) { return value.Data, nil }, abi.StringValue}
}

// Bytes is the form of bytes.
func Bytes() Form[[]byte] {
	return Form[[]byte]{func(value abi.Value) ([]byte, error) { return []byte(value.Data), nil }, abi.BytesValue}
}

// Message is the form of a generated message.
func Message[T any, P interface {
	*T
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}]() Form[P] {
	return Form[P]{
		func(value abi.Value) (P, error) {
			v := P(new(T))
			return v, v.Unmarshal([]byte(value.Data))
		},
		func(v P) abi.Value {
			b, _ := v.Marshal() // generated code never fails
			return abi.BytesValue(b)
		},
	}
}

// A Key converts between a type and the keys of a map attribute.
type Key[K comparable] struct {
	Read  func(string) (K, error)
	Write func(K) string
}

// StringKey leaves a key as it is.
func StringKey() Key[string] {
	return Key[string]{func(s string) (string, error) { return s, nil }, func(s string) string { return s }}
}

// IntKey writes a key in decimal digits.
func IntKey[K Integer]() Key[K] {
	if signed := ^K(0) < 0; signed {
		return Key[K]{
			func(s string) (K, error) {
				n, err := strconv.ParseInt(s, 10, 64)
				return K(n), err
			},
			func(k K) string { return strconv.FormatInt(int64(k), 10) },
		}
	}
	return Key[K]{
		func(s string) (K, error) {
			n, err := strconv.ParseUint(s, 10, 64)
			return K(n), err
		},
		func(k K) string { return strconv.FormatUint(uint64(k), 10) },
	}
}

// ReadMap converts a Source's map attribute, without the keys that are not of their type.
func ReadMap[K comparable, V any](entries map[string]abi.Value, key Key[K], form Form[V]) map[K]V {
	typed := make(map[K]V, len(entries))
	for text, value := range entries {
		if k, err := key.Read(text); err == nil {
			typed[k] = form.ReadOrZero(value)
		}
	}
	return typed
}
