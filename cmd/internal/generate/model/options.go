package model

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/parser"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// meaningful lists protobuf's own options that change the code or the bytes.
var meaningful = []string{
	"default", "json_name", "packed", "jstype", "allow_alias", "features", "map_entry", "message_set_wire_format",
}

// walk visits a part of a parsed file, and then all that is in it.
func walk(m protoreflect.Message, visit func(protoreflect.Message)) {
	visit(m)
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range v.List().Len() {
				walk(v.List().Get(i).Message(), visit)
			}
		default:
			walk(v.Message(), visit)
		}
		return true
	})
}

// dropForeignOptions takes out the options that are meant for other tools, before anything looks for their definitions.
func (s *source) dropForeignOptions() {
	defined := map[string]bool{}
	for _, file := range s.parsed {
		walk(file.FileDescriptorProto().ProtoReflect(), func(m protoreflect.Message) {
			if field, ok := m.Interface().(*descriptorpb.FieldDescriptorProto); ok && field.Extendee != nil {
				defined[field.GetName()] = true
			}
		})
	}
	for _, file := range s.parsed {
		walk(file.FileDescriptorProto().ProtoReflect(), func(m protoreflect.Message) {
			field := m.Descriptor().Fields().ByName("uninterpreted_option")
			if field == nil || !m.Has(field) {
				return
			}
			list, kept := m.Mutable(field).List(), 0
			for i := range list.Len() {
				option := list.Get(i).Message().Interface().(*descriptorpb.UninterpretedOption)
				if isOurs(option) {
					list.Set(kept, list.Get(i))
					kept++
				} else {
					s.checkSpelling(file, option, defined)
				}
			}
			list.Truncate(kept)
		})
	}
}

func isOurs(option *descriptorpb.UninterpretedOption) bool {
	for _, part := range option.GetName() {
		if part.GetIsExtension() {
			return strings.HasPrefix(strings.TrimPrefix(part.GetNamePart(), "."), "hotbay.")
		}
	}
	return slices.Contains(meaningful, option.GetName()[0].GetNamePart())
}

func hasOption(name string) bool {
	return regexp.MustCompile(`\b` + name + ` = 577\d\d\b`).MatchString(Options)
}

// checkSpelling refuses an option that is meant as Hotbay's. To drop `(from) = MODULES` would open a message to clients.
// The names in defined are those of the options that the game's own files define.
func (s *source) checkSpelling(file parser.Result, option *descriptorpb.UninterpretedOption, defined map[string]bool) {
	var parts []string
	for _, part := range option.GetName() {
		parts = append(parts, strings.Split(strings.TrimPrefix(part.GetNamePart(), "."), ".")...)
	}
	name, imports := parts[len(parts)-1], file.FileDescriptorProto().GetDependency()
	if !strings.EqualFold(parts[0], "hotbay") {
		mayBeOthers := len(option.GetName()) > 1 || defined[name] || len(parts) > 1 && slices.ContainsFunc(imports, s.isAbsent)
		if mayBeOthers || !slices.Contains(imports, optionsFile) || !hasOption(name) {
			return
		}
	}
	place := file.FileNode().NodeInfo(file.OptionNode(option).GetName())
	text := fmt.Sprintf("there is no option %s; write (hotbay.%s) or, if it is another tool's, put the file that defines it under %s",
		place.RawText(), name, s.root)
	s.mistakes = append(s.mistakes, mistake{place.Start().Filename, place.Start().Line, place.Start().Col, text})
}
