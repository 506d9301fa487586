package model

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

var unknownType = regexp.MustCompile(`unknown type \.?([\w.]+)`)

// report notes a complaint of the compiler, with a remedy where one is known.
func (s *source) report(err reporter.ErrorWithPos) error {
	at, text := err.GetPosition(), err.Unwrap().Error()
	if file := s.parsed[at.Filename]; file != nil {
		text += s.remedy(text, file.FileDescriptorProto())
	} else if all := s.texts[at.Filename]; text == "invalid character" && at.Offset < len(all) {
		// It may be invisible, or look like another, as one that is pasted from a document does.
		r, _ := utf8.DecodeRune(all[at.Offset:])
		text += fmt.Sprintf(" %#U; outside comments and strings, use only ASCII", r)
	}
	s.mistakes = append(s.mistakes, mistake{at.Filename, at.Line, at.Col, text})
	return nil
}

func (s *source) remedy(complaint string, in *descriptorpb.FileDescriptorProto) string {
	imports := in.GetDependency()
	if strings.Contains(complaint, "unknown extension") {
		if !slices.Contains(imports, optionsFile) {
			return `; add: import "hotbay.proto";`
		}
		return "; `hotbay generate --options` lists Hotbay's options"
	}
	if !strings.Contains(complaint, "unknown") {
		return ""
	}
	absent := slices.DeleteFunc(slices.Clone(imports), func(name string) bool { return !s.isAbsent(name) })
	for _, name := range absent {
		for _, known := range slices.Sorted(maps.Keys(s.parsed)) {
			if strings.EqualFold(path.Base(known), path.Base(name)) {
				return fmt.Sprintf("; imports start at %s, so write %q in place of %q", s.root, known, name)
			}
		}
	}
	if match := unknownType.FindStringSubmatch(complaint); match != nil {
		if file := s.home(match[1]); file != "" && file != in.GetName() && !slices.Contains(imports, file) {
			return fmt.Sprintf("; add: import %q;", file)
		}
	}
	if len(absent) > 0 {
		return fmt.Sprintf("; if it is from the import %q, put that file under %s", absent[0], s.root)
	}
	return ""
}

// home finds the file that declares a type, by the type's name with or without its package.
func (s *source) home(name string) string {
	if d, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(name)); err == nil && builtIn(d.ParentFile().Path()) {
		return d.ParentFile().Path()
	}
	for _, known := range slices.Sorted(maps.Keys(s.parsed)) {
		file := s.parsed[known].FileDescriptorProto()
		outermost, _, _ := strings.Cut(strings.TrimPrefix(name, file.GetPackage()+"."), ".")
		isMessage := func(m *descriptorpb.DescriptorProto) bool { return m.GetName() == outermost }
		isEnum := func(e *descriptorpb.EnumDescriptorProto) bool { return e.GetName() == outermost }
		if slices.ContainsFunc(file.GetMessageType(), isMessage) || slices.ContainsFunc(file.GetEnumType(), isEnum) {
			return known
		}
	}
	return ""
}
