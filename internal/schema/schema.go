// Package schema reads the descriptors that modules carry. It turns payloads and attributes
// into JSON and back, and finds the changes that would break clients, posts or saved values.
package schema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/hotbay-engine/hotbay/internal/annotation"
)

// A Schema is the descriptors of one build. It never changes.
type Schema struct {
	// Descriptors is the FileDescriptorSet that it was read from.
	Descriptors string

	resolver   *dynamicpb.Types
	messages   []protoreflect.MessageDescriptor // without lists of attributes and entries of maps
	enums      []protoreflect.EnumDescriptor
	byID       map[uint16]protoreflect.MessageDescriptor
	attributes map[string]protoreflect.FieldDescriptor
	public     func() []byte
}

// Parse reads a FileDescriptorSet.
func Parse(descriptors string) (*Schema, error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal([]byte(descriptors), &set); err != nil {
		return nil, err
	}
	// Sets that were joined may each have a well-known file.
	seen := map[string]*descriptorpb.FileDescriptorProto{}
	set.File = slices.DeleteFunc(set.File, func(f *descriptorpb.FileDescriptorProto) bool {
		again := proto.Equal(seen[f.GetName()], f)
		seen[f.GetName()] = f
		return again
	})
	files, err := protodesc.NewFiles(&set)
	if err != nil {
		return nil, err
	}
	s := &Schema{
		Descriptors: descriptors, resolver: dynamicpb.NewTypes(files),
		byID: map[uint16]protoreflect.MessageDescriptor{}, attributes: map[string]protoreflect.FieldDescriptor{},
	}
	for _, f := range set.File {
		file, _ := files.FindFileByPath(f.GetName())
		s.index(file.Messages(), file.Enums())
	}
	s.public = sync.OnceValue(func() []byte { return s.pruned(&set) })
	return s, nil
}

func (s *Schema) index(messages protoreflect.MessageDescriptors, enums protoreflect.EnumDescriptors) {
	s.enums = append(s.enums, annotation.All(enums)...)
	for _, m := range annotation.All(messages) {
		s.index(m.Messages(), m.Enums())
		options := annotation.OfMessage(m)
		if options.HasID {
			s.byID[uint16(options.ID)] = m
		}
		if options.Attributes {
			for _, f := range annotation.All(m.Fields()) {
				s.attributes[annotation.OfField(f).Name] = f
			}
		} else if !m.IsMapEntry() {
			s.messages = append(s.messages, m)
		}
	}
}

// A Set is the schemas of the modules that run together. Where they differ, the first counts.
type Set []*Schema

// A Message is a type that has an ID.
type Message struct {
	ID   uint16
	Name string // with its package

	schema *Schema
	kind   protoreflect.MessageDescriptor
}

// ByID finds a message.
func (set Set) ByID(id uint16) (Message, bool) {
	for _, s := range set {
		if kind := s.byID[id]; kind != nil {
			return Message{id, string(kind.FullName()), s, kind}, true
		}
	}
	return Message{}, false
}

// Type finds any message by its name with its package. The result has no ID.
func (set Set) Type(name string) (Message, bool) {
	for _, s := range set {
		for _, kind := range s.messages {
			if string(kind.FullName()) == name {
				return Message{Name: name, schema: s, kind: kind}, true
			}
		}
	}
	return Message{}, false
}

// Field is nil if the message has none of that name.
func (m Message) Field(name string) protoreflect.FieldDescriptor {
	return m.kind.Fields().ByName(protoreflect.Name(name))
}

// Messages lists the messages in the order of their IDs.
func (set Set) Messages() (messages []Message) {
	var ids []uint16
	for _, s := range set {
		ids = slices.AppendSeq(ids, maps.Keys(s.byID))
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		m, _ := set.ByID(id)
		messages = append(messages, m)
	}
	return messages
}

// ID reads a message's number, or finds it by its name. That may lack its package, and be in any letter case.
func (set Set) ID(nameOrID string) (uint16, error) {
	if id, err := strconv.ParseUint(nameOrID, 10, 16); err == nil {
		return uint16(id), nil
	}
	var id uint16
	var names []string
	for _, m := range set.Messages() {
		if m.Name == nameOrID {
			return m.ID, nil
		}
		if strings.HasSuffix("."+strings.ToLower(m.Name), "."+strings.ToLower(nameOrID)) {
			id, names = m.ID, append(names, m.Name)
		}
	}
	switch len(names) {
	case 0:
		return 0, fmt.Errorf("%.64q is no message ID and no name in the schema; give a number up to 65535, or see `hotbay message list`", nameOrID)
	case 1:
		return id, nil
	}
	return 0, fmt.Errorf("%.64q may be %s; give the whole name", nameOrID, strings.Join(names, " or "))
}

// held is the field whose type a field's values have.
func held(f protoreflect.FieldDescriptor) protoreflect.FieldDescriptor {
	if f.IsMap() {
		return f.MapValue()
	}
	return f
}
