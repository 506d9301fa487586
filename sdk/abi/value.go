package abi

import (
	"errors"
	"math"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of value. None is an absent value; writing it deletes.
const (
	None Kind = iota
	Int
	Float
	String
	Bytes
)

// A Value is what an attribute, or one key of a map attribute, holds. On the
// wire it is its kind, then an i64, an f64, a length and bytes, or nothing.
type Value struct {
	Kind Kind
	Bits uint64 // of an Int or a Float
	Data string // of a String or Bytes
}

var errKind = errors.New("a value has an unknown kind")

// IntValue makes an integer value.
func IntValue(v int64) Value { return Value{Kind: Int, Bits: uint64(v)} }

// FloatValue makes a floating-point value.
func FloatValue(v float64) Value { return Value{Kind: Float, Bits: math.Float64bits(v)} }

// StringValue makes a text value.
func StringValue(v string) Value { return Value{Kind: String, Data: v} }

// BytesValue makes a value of a copy of the bytes.
func BytesValue(v []byte) Value { return Value{Kind: Bytes, Data: string(v)} }

// Int is the value as an integer: a Float is truncated and other kinds are 0.
func (v Value) Int() int64 {
	if v.Kind == Float {
		return int64(math.Float64frombits(v.Bits))
	}
	return int64(v.Bits)
}

// Float is the value as a float: an Int is converted and other kinds are 0.
func (v Value) Float() float64 {
	if v.Kind == Float {
		return math.Float64frombits(v.Bits)
	}
	return float64(int64(v.Bits))
}

// Any is the value as nil, an int64, a float64, a string or a []byte.
func (v Value) Any() any {
	switch v.Kind {
	case Int:
		return v.Int()
	case Float:
		return v.Float()
	case String:
		return v.Data
	case Bytes:
		return []byte(v.Data)
	}
	return nil
}

// Value appends a value.
func (w *Writer) Value(v Value) *Writer {
	w.U8(uint8(v.Kind))
	switch v.Kind {
	case Int, Float:
		w.U64(v.Bits)
	case String, Bytes:
		w.Text(v.Data)
	}
	return w
}

// Value reads a value.
func (r *Reader) Value() Value {
	switch kind := Kind(r.U8()); kind {
	case None:
	case Int, Float:
		return Value{Kind: kind, Bits: r.U64()}
	case String, Bytes:
		return Value{Kind: kind, Data: r.Text()}
	default:
		r.err, r.body = errKind, nil
	}
	return Value{}
}
