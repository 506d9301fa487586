package schema

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/hotbay-engine/hotbay/internal/annotation"
)

// Path is where a server's public address gives a Published.
const Path = "/schema"

// Published is a Set as anyone may see it.
type Published struct {
	// Descriptors holds a FileDescriptorSet for each schema.
	Descriptors [][]byte `json:"descriptors"`
}

// Publish leaves out the messages that only modules and NPCs send, the attributes that nobody is told, and their types.
func (set Set) Publish() Published {
	p := Published{[][]byte{}}
	for _, s := range set {
		p.Descriptors = append(p.Descriptors, s.public())
	}
	return p
}

// Set reads what a server has published.
func (p Published) Set() (set Set, err error) {
	for _, descriptors := range p.Descriptors {
		s, err := Parse(string(descriptors))
		if err != nil {
			return nil, err
		}
		set = append(set, s)
	}
	return set, nil
}

// shown holds the full names of what clients may see: types, and the fields of the messages among them.
type shown map[string]bool

func (names shown) addField(f protoreflect.FieldDescriptor) {
	names[string(f.FullName())] = true
	if f.Message() != nil {
		names.addMessage(f.Message())
	} else if f.Enum() != nil {
		names[string(f.Enum().FullName())] = true
	}
}

func (names shown) addMessage(m protoreflect.MessageDescriptor) {
	if names[string(m.FullName())] {
		return
	}
	names[string(m.FullName())] = true
	for _, f := range annotation.All(m.Fields()) {
		names.addField(f)
	}
}

func (s *Schema) pruned(whole *descriptorpb.FileDescriptorSet) []byte {
	names := shown{}
	for _, m := range s.byID {
		if from := annotation.OfMessage(m).From; from == 0 || from&(annotation.Clients|annotation.Server) != 0 {
			names.addMessage(m)
		}
	}
	for _, f := range s.attributes {
		if annotation.OfField(f).Audience != 0 {
			names.addField(f)
		}
	}
	for _, e := range s.enums {
		if annotation.Refusals(e) {
			names[string(e.FullName())] = true
		}
	}
	set := proto.CloneOf(whole)
	for _, file := range set.File {
		names.prune(strings.TrimPrefix(file.GetPackage()+".", "."), &file.MessageType, &file.EnumType)
	}
	return encode(set.ProtoReflect())
}

// prune removes what is not shown. A message that is not stays as a shell, if something in it is.
func (names shown) prune(scope string, messages *[]*descriptorpb.DescriptorProto, enums *[]*descriptorpb.EnumDescriptorProto) {
	*enums = slices.DeleteFunc(*enums, func(e *descriptorpb.EnumDescriptorProto) bool { return !names[scope+e.GetName()] })
	*messages = slices.DeleteFunc(*messages, func(m *descriptorpb.DescriptorProto) bool {
		name := scope + m.GetName()
		names.prune(name+".", &m.NestedType, &m.EnumType)
		if names[name] {
			return false
		}
		m.Field = slices.DeleteFunc(m.Field, func(f *descriptorpb.FieldDescriptorProto) bool { return !names[name+"."+f.GetName()] })
		m.OneofDecl = nil
		for _, f := range m.Field {
			f.OneofIndex, f.Proto3Optional = nil, nil
		}
		if len(m.Field) == 0 {
			m.Options = nil
		}
		return len(m.Field)+len(m.NestedType)+len(m.EnumType) == 0
	})
}
