package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/hotbay-engine/hotbay/internal/annotation"
	"github.com/hotbay-engine/hotbay/internal/textfile"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// maxDepth is generated code's limit on nesting, which counts the outermost message too here.
const maxDepth = 101

// show gives nil for bytes that do not decode.
func (s *Schema) show(kind protoreflect.MessageDescriptor, b []byte, everyField bool) json.RawMessage {
	// dynamicpb panics at some malformed entries of maps, and these bytes may be a client's.
	defer func() { _ = recover() }()
	m := dynamicpb.NewMessage(kind)
	if err := (proto.UnmarshalOptions{AllowPartial: everyField, RecursionLimit: maxDepth}).Unmarshal(b, m); err != nil {
		return nil
	}
	options := protojson.MarshalOptions{UseProtoNames: true, AllowPartial: true, EmitUnpopulated: everyField, Resolver: s.resolver}
	text, err := options.Marshal(m)
	var compact bytes.Buffer
	if err != nil || json.Compact(&compact, text) != nil {
		return nil
	}
	return compact.Bytes()
}

func (s *Schema) read(kind protoreflect.MessageDescriptor, text []byte) (protoreflect.Message, error) {
	m := dynamicpb.NewMessage(kind)
	err := protojson.UnmarshalOptions{Resolver: s.resolver, RecursionLimit: maxDepth}.Unmarshal(text, m)
	if err != nil {
		// The library starts its errors with "proto:" and one of two kinds of space.
		return nil, fmt.Errorf("%.300s", strings.TrimSpace(strings.TrimPrefix(err.Error(), "proto:")))
	}
	return m, nil
}

func encode(m protoreflect.Message) []byte {
	b, _ := proto.MarshalOptions{Deterministic: true}.Marshal(m.Interface()) // protojson has checked it
	return b
}

// JSON shows a payload, or gives nil if it does not decode.
func (m Message) JSON(payload []byte) json.RawMessage { return m.schema.show(m.kind, payload, false) }

// Example is JSON with every field of the message.
func (m Message) Example() json.RawMessage { return m.schema.show(m.kind, nil, true) }

// Payload turns what a person has written into a message. After a name, the text is JSON or empty.
// After an ID it is sent as it is, unless the schema has the ID and the text starts with a brace, which no payload does.
func (set Set) Payload(nameOrID string, text []byte) (id uint16, payload []byte, err error) {
	if id, err = set.ID(nameOrID); err != nil {
		return 0, nil, err
	}
	m, typed := set.ByID(id)
	_, notANumber := strconv.Atoi(nameOrID)
	if !typed || notANumber == nil && !bytes.HasPrefix(text, []byte("{")) {
		return id, text, nil
	}
	if decoded, err := textfile.Decode(text); err == nil {
		text = decoded
	}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}")
	}
	value, err := m.schema.read(m.kind, text)
	if err != nil {
		return 0, nil, fmt.Errorf("the payload is no %s: %w; write it like %.500s", m.Name, err, m.Example())
	}
	return id, encode(value), nil
}

// An Attribute is one that a schema gives a type.
type Attribute struct {
	schema *Schema
	field  protoreflect.FieldDescriptor
}

// AttributeNames lists the names that Attribute finds, sorted.
func (set Set) AttributeNames() (names []string) {
	for _, s := range set {
		names = slices.AppendSeq(names, maps.Keys(s.attributes))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Attribute finds one by its name in the engine.
func (set Set) Attribute(name string) (Attribute, bool) {
	for _, s := range set {
		if field := s.attributes[name]; field != nil {
			return Attribute{s, field}, true
		}
	}
	return Attribute{}, false
}

// JSON shows a message, an enum, a bool or a very large uint64. It gives nil for
// any other value, which says enough as it is, and for one that is not of its type.
func (a Attribute) JSON(value any) json.RawMessage {
	f := held(a.field)
	switch value := value.(type) {
	case []byte:
		if f.Message() != nil {
			return a.schema.show(f.Message(), value, false)
		}
	case int64:
		switch f.Kind() {
		case protoreflect.BoolKind:
			return strconv.AppendBool(nil, value != 0)
		case protoreflect.EnumKind:
			if named := f.Enum().Values().ByNumber(protoreflect.EnumNumber(value)); named != nil {
				return strconv.AppendQuote(nil, string(named.Name()))
			}
		case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
			if value < 0 {
				return fmt.Appendf(nil, `"%d"`, uint64(value))
			}
		}
	}
	return nil
}

// Value reads what a person has written for the attribute, or for one key of it.
// That is JSON, but a string, bytes and an enum's name need no quotes.
func (a Attribute) Value(key, text string) (abi.Value, error) {
	f, name := held(a.field), annotation.OfField(a.field).Name
	if a.field.IsList() || a.field.IsMap() == (key == "") {
		return abi.Value{}, fmt.Errorf("%s is of type %s; give a key, as in NAME/KEY, for a map and for nothing else", name, fieldOf(a.field).describe())
	}
	var written any = json.RawMessage(text)
	switch {
	case f.Kind() == protoreflect.BytesKind:
		written = []byte(text)
	case f.Kind() == protoreflect.StringKind || !json.Valid([]byte(text)) || text == "null":
		written = text
	}
	if key != "" {
		written = map[string]any{key: written}
	}
	// The library checks the value as a field of the message that lists the attribute.
	whole, _ := json.Marshal(map[string]any{string(a.field.Name()): written})
	list, err := a.schema.read(a.field.ContainingMessage(), whole)
	if err != nil {
		_, cause, _ := strings.Cut(err.Error(), "): ") // its place is in JSON that the reader has not seen
		return abi.Value{}, fmt.Errorf("%s is of type %s: %s", name, fieldOf(a.field).describe(), cmp.Or(cause, err.Error()))
	}
	v := list.Get(a.field)
	if key != "" {
		v.Map().Range(func(k protoreflect.MapKey, entry protoreflect.Value) bool {
			v = entry
			if k.String() != key {
				err = fmt.Errorf("write the key %.64q of %s as %s", key, name, k.String())
			}
			return false
		})
	}
	return storedValue(v), err
}

// storedValue keeps a value as package stored does.
func storedValue(v protoreflect.Value) abi.Value {
	switch value := v.Interface().(type) {
	case protoreflect.Message:
		return abi.BytesValue(encode(value))
	case []byte:
		return abi.BytesValue(value)
	case string:
		return abi.StringValue(value)
	case float32, float64:
		return abi.FloatValue(v.Float())
	case uint32, uint64:
		return abi.IntValue(int64(v.Uint()))
	case protoreflect.EnumNumber:
		return abi.IntValue(int64(value))
	case bool:
		if value {
			return abi.IntValue(1)
		}
		return abi.IntValue(0)
	}
	return abi.IntValue(v.Int())
}
