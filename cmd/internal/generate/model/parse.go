package model

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/hotbay-engine/hotbay/internal/folder"
	"github.com/hotbay-engine/hotbay/internal/textfile"
)

// Options is the text of hotbay.proto.
//
//go:embed hotbay.proto
var Options string

const (
	optionsFile = "hotbay.proto"
	// maxMistakes is how many are reported at once.
	maxMistakes = 20
)

// standard finds google/protobuf's own files.
var standard = protocompile.WithStandardImports(protocompile.CompositeResolver{})

func builtIn(name string) bool {
	_, err := standard.FindFileByPath(name)
	return err == nil || name == optionsFile
}

// Find lists the .proto files under root, by their paths from there. Copies of the built-in files are passed over.
func Find(root string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case folder.IsScratch(e.Name()) && e.IsDir():
			return fs.SkipDir
		case !folder.IsScratch(e.Name()) && !e.IsDir() && strings.EqualFold(path.Ext(name), ".proto") && !builtIn(name):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// A source is the files under one root, and the mistakes found in them.
type source struct {
	root     string
	parsed   map[string]parser.Result
	mistakes []mistake
}

type mistake struct {
	file         string
	line, column int
	text         string
}

// Compile parses and links the files under root. Its error names each mistake by file and line.
func Compile(ctx context.Context, root string) ([]protoreflect.FileDescriptor, error) {
	names, err := Find(root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root, err)
	}
	s := &source{root: root, parsed: map[string]parser.Result{}}
	for _, name := range names {
		if err := s.parse(name); err != nil {
			return nil, err
		}
	}
	if len(s.mistakes) > 0 {
		return nil, s.err()
	}
	compiler := protocompile.Compiler{
		Resolver:       protocompile.ResolverFunc(s.resolve),
		Reporter:       reporter.NewReporter(s.report, nil),
		SourceInfoMode: protocompile.SourceInfoExtraComments,
		MaxParallelism: 1, // so that a duplicate is always blamed on the same file
	}
	linked, err := compiler.Compile(ctx, names...)
	if len(s.mistakes) > 0 {
		return nil, s.err()
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", root, err)
	}
	files := make([]protoreflect.FileDescriptor, len(linked))
	for i, file := range linked {
		files[i] = file
	}
	return files, nil
}

func (s *source) parse(name string) error {
	file := filepath.Join(s.root, filepath.FromSlash(name))
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	// Comments in a legacy encoding are common in old schemas, and do no harm.
	if decoded, err := textfile.Decode(text); err == nil {
		text = decoded
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	handler := reporter.NewHandler(reporter.NewReporter(s.report, nil))
	tree, err := parser.Parse(name, bytes.NewReader(text), handler)
	if err == nil {
		s.parsed[name], err = parser.ResultFromAST(tree, true, handler)
	}
	if err == nil {
		dropForeignOptions(s.parsed[name].FileDescriptorProto().ProtoReflect())
	} else if len(s.mistakes) == 0 {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// resolve gives an empty file for an import that is absent, since it may only define another tool's options.
func (s *source) resolve(name string) (protocompile.SearchResult, error) {
	switch {
	case name == optionsFile:
		return protocompile.SearchResult{Source: strings.NewReader(Options)}, nil
	case s.parsed[name] != nil:
		return protocompile.SearchResult{ParseResult: s.parsed[name]}, nil
	case builtIn(name):
		return standard.FindFileByPath(name)
	}
	return protocompile.SearchResult{Source: strings.NewReader(`syntax = "proto3";`)}, nil
}

// meaningful lists protobuf's own options that change the code or the bytes.
var meaningful = []string{
	"default", "json_name", "packed", "jstype", "allow_alias", "features", "map_entry", "message_set_wire_format",
}

// dropForeignOptions takes out the options that are meant for other tools, before anything looks for their definitions.
func dropForeignOptions(m protoreflect.Message) {
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.Name() == "uninterpreted_option":
			list, kept := v.List(), 0
			for i := range list.Len() {
				if isOurs(list.Get(i).Message().Interface().(*descriptorpb.UninterpretedOption)) {
					list.Set(kept, list.Get(i))
					kept++
				}
			}
			list.Truncate(kept)
		case field.IsList():
			for i := range v.List().Len() {
				dropForeignOptions(v.List().Get(i).Message())
			}
		default:
			dropForeignOptions(v.Message())
		}
		return true
	})
}

func isOurs(option *descriptorpb.UninterpretedOption) bool {
	for _, part := range option.GetName() {
		if part.GetIsExtension() {
			return strings.HasPrefix(strings.TrimPrefix(part.GetNamePart(), "."), "hotbay.")
		}
	}
	return slices.Contains(meaningful, option.GetName()[0].GetNamePart())
}

func (s *source) report(err reporter.ErrorWithPos) error {
	at, text := err.GetPosition(), err.Unwrap().Error()
	if file := s.parsed[at.Filename]; file != nil {
		text += s.remedy(text, file.FileDescriptorProto().GetDependency())
	}
	s.mistakes = append(s.mistakes, mistake{at.Filename, at.Line, at.Col, text})
	return nil
}

func (s *source) remedy(complaint string, imports []string) string {
	if strings.Contains(complaint, "unknown extension") {
		if !slices.Contains(imports, optionsFile) {
			return `; add: import "hotbay.proto";`
		}
		return "; `hotbay generate --options` lists Hotbay's options"
	}
	if !strings.Contains(complaint, "unknown") {
		return ""
	}
	for _, name := range imports {
		if s.parsed[name] != nil || builtIn(name) {
			continue
		}
		for _, known := range slices.Sorted(maps.Keys(s.parsed)) {
			if path.Base(known) == path.Base(name) {
				return fmt.Sprintf("; imports start at %s, so write %q in place of %q", s.root, known, name)
			}
		}
		return fmt.Sprintf("; if it is from the import %q, put that file under %s", name, s.root)
	}
	return ""
}

func (s *source) describe(m mistake) string {
	return fmt.Sprintf("%s:%d:%d: %s", filepath.Join(s.root, filepath.FromSlash(m.file)), m.line, m.column, m.text)
}

func (s *source) err() error {
	slices.SortStableFunc(s.mistakes, func(a, b mistake) int {
		if a.file != b.file {
			return strings.Compare(a.file, b.file)
		}
		return a.line - b.line
	})
	var lines []string
	for _, m := range s.mistakes[:min(len(s.mistakes), maxMistakes)] {
		lines = append(lines, s.describe(m))
	}
	if more := len(s.mistakes) - maxMistakes; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(lines, "\n"))
}
