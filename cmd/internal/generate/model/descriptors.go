package model

import (
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/hotbay-engine/hotbay/internal/annotation"
)

// descriptors encodes the files, and those whose types they use, with no more than the server needs.
func descriptors(files []protoreflect.FileDescriptor) ([]byte, error) {
	var set descriptorpb.FileDescriptorSet
	added := map[string]bool{}
	var add func(file protoreflect.FileDescriptor)
	add = func(file protoreflect.FileDescriptor) {
		if added[file.Path()] {
			return
		}
		added[file.Path()] = true
		slim := protodesc.ToFileDescriptorProto(file)
		slim.SourceCodeInfo, slim.Service, slim.Extension = nil, nil, nil
		slim.Dependency, slim.PublicDependency, slim.WeakDependency = nil, nil, nil
		strip(slim.MessageType)
		for _, used := range uses(file.Messages()) {
			if used.Path() != file.Path() && !slices.Contains(slim.Dependency, used.Path()) {
				slim.Dependency = append(slim.Dependency, used.Path())
				add(used)
			}
		}
		set.File = append(set.File, slim)
	}
	for _, file := range files {
		add(file)
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(&set)
}

func strip(messages []*descriptorpb.DescriptorProto) {
	for _, m := range messages {
		m.Extension = nil
		strip(m.NestedType)
	}
}

// uses lists the file of each field's type.
func uses(messages protoreflect.MessageDescriptors) (files []protoreflect.FileDescriptor) {
	for _, m := range annotation.All(messages) {
		for _, f := range annotation.All(m.Fields()) {
			if f.Message() != nil {
				files = append(files, f.Message().ParentFile())
			} else if f.Enum() != nil {
				files = append(files, f.Enum().ParentFile())
			}
		}
		files = append(files, uses(m.Messages())...)
	}
	return files
}
