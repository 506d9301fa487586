// Package index says what an index is: which saved rows it covers, how it orders them, and how a
// query is answered from entries in that order. The stores keep the entries.
package index

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The limits of indexes. docs/limits.md says what happens past each.
const (
	MaxIndexes = 64
	maxFields  = 6
	// maxTextBytes is how much of a text counts for its order.
	maxTextBytes = 128
)

// A Definition is all that decides an index's entries. One that changes in any way is another index.
type Definition struct {
	// It covers an Attribute of all players, or the keys of a Scene's store that have a Prefix.
	Attribute string  `json:"attribute,omitempty"`
	Scene     string  `json:"scene,omitempty"`
	Prefix    []byte  `json:"prefix,omitempty"`
	Fields    []Field `json:"fields"`
}

// A Field is one part of an index's order. It is the value, the key, a field of a message, or else a member of a JSON object.
type Field struct {
	Part       string                                 `json:"part,omitempty"`
	Number     int32                                  `json:"number,omitempty"`
	Type       descriptorpb.FieldDescriptorProto_Type `json:"type,omitempty"`
	Member     string                                 `json:"member,omitempty"`
	Descending bool                                   `json:"descending,omitempty"`
}

// Define checks a module's declaration, and looks its fields up in that module's schema.
func Define(declared abi.Index, descriptors string) (Definition, error) {
	d := Definition{Attribute: declared.Attribute, Scene: declared.Scene, Prefix: []byte(declared.Prefix)}
	switch {
	case (d.Attribute == "") == (d.Scene == ""):
		return d, errors.New("give it either an attribute or a scene")
	case d.Attribute != "" && len(d.Prefix) > 0:
		return d, errors.New("a prefix is for a scene's store, and not for an attribute")
	case len(declared.By) == 0 || len(declared.By) > maxFields:
		return d, fmt.Errorf("it needs 1 to %d fields to order by, and has %d", maxFields, len(declared.By))
	}
	for _, by := range declared.By {
		name, descending := strings.CutPrefix(by, "-")
		f, err := defineField(name, declared.Type, descriptors)
		if err != nil {
			return d, err
		}
		f.Descending = descending
		d.Fields = append(d.Fields, f)
	}
	return d, nil
}

func defineField(name, typeName, descriptors string) (Field, error) {
	switch {
	case name == abi.ByKey || name == abi.ByValue && typeName == "":
		return Field{Part: name}, nil
	case typeName == "":
		return Field{}, fmt.Errorf("%q is a field of no type; give the index a Type, or order by %s or %s", name, abi.ByValue, abi.ByKey)
	case typeName == abi.JSON:
		return Field{Member: name}, nil
	}
	message := findMessage(typeName, descriptors)
	if message == nil {
		return Field{}, fmt.Errorf("the module's schema has no message %q; give its name with its package", typeName)
	}
	i := slices.IndexFunc(message.Field, func(f *descriptorpb.FieldDescriptorProto) bool { return f.GetName() == name })
	if i < 0 {
		return Field{}, fmt.Errorf("the message %s has no field %q", typeName, name)
	}
	f := message.Field[i]
	if f.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REPEATED || scalars[f.GetType()] == nil {
		return Field{}, fmt.Errorf("%s.%s has no order; use a single number, bool, enum or string", typeName, name)
	}
	return Field{Number: f.GetNumber(), Type: f.GetType()}, nil
}

func findMessage(name, descriptors string) *descriptorpb.DescriptorProto {
	var set descriptorpb.FileDescriptorSet
	if proto.Unmarshal([]byte(descriptors), &set) != nil {
		return nil
	}
	for _, file := range set.File {
		path, inPackage := strings.CutPrefix(name, file.GetPackage()+".")
		if !inPackage && file.GetPackage() != "" {
			continue
		}
		found := &descriptorpb.DescriptorProto{NestedType: file.MessageType}
		for part := range strings.SplitSeq(path, ".") {
			among := found.GetNestedType()
			found = nil
			if i := slices.IndexFunc(among, func(m *descriptorpb.DescriptorProto) bool { return m.GetName() == part }); i >= 0 {
				found = among[i]
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// String is the definition as it is saved, and tells it from all others.
func (d *Definition) String() string {
	text, _ := json.Marshal(d) // it holds only plain data
	return string(text)
}

// Parse undoes String.
func Parse(text string) (d Definition, err error) {
	err = json.Unmarshal([]byte(text), &d)
	return d, err
}

// Owners is the range of the owners whose rows it may cover.
func (d *Definition) Owners() (from, below saved.OwnerID) {
	if d.Scene != "" {
		return saved.SceneOwner(d.Scene), saved.SceneOwner(d.Scene) + "\x01"
	}
	return "p:", "p;"
}

// An Entry is one row's place in an index.
type Entry struct {
	// Item tells the row from all others: its player's ID in 8 bytes, or 0, and then its key.
	Item string
	// Order is the fields and then the Item, as bytes that sort as the index does. It is empty for a row that has no place.
	Order string
	// Value is the row's, and Name its player's.
	Value []byte
	Name  string
}

// Item is that of a player's attribute, or of a key of it, or for player 0 of a key in a scene's store.
func Item(player uint64, key string) string {
	return string(binary.BigEndian.AppendUint64(nil, player)) + key
}

// Whose undoes Item.
func (e *Entry) Whose() (player uint64, key string) {
	return binary.BigEndian.Uint64([]byte(e.Item)), e.Item[8:]
}

// Entry gives a row's entry, and reports false if the index does not cover the row.
func (d *Definition) Entry(row saved.Row) (Entry, bool) {
	name, key, _ := strings.Cut(row.Key, "\x00")
	var player uint64
	var covered bool
	if d.Scene != "" {
		scene, _ := row.Owner.Scene()
		covered = name == saved.StoreName && scene == d.Scene && strings.HasPrefix(key, string(d.Prefix))
	} else if name == d.Attribute {
		player, covered = row.Owner.Player()
	}
	if !covered {
		return Entry{}, false
	}
	e := Entry{Item: Item(player, key), Value: row.Value}
	_, _, v := row.Attribute()
	var order []byte
	for _, f := range d.Fields {
		part, fits := f.of(key[len(d.Prefix):], v)
		if !fits || v.Kind == abi.None {
			return e, true
		}
		order = f.appendOrder(order, part)
	}
	e.Order = string(order) + e.Item
	return e, true
}
