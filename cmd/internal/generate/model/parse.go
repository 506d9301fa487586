package model

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/reflect/protoreflect"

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
	texts    map[string][]byte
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
	s := &source{root: root, texts: map[string][]byte{}, parsed: map[string]parser.Result{}}
	for _, name := range names {
		if err := s.parse(name); err != nil {
			return nil, err
		}
	}
	if len(s.mistakes) == 0 {
		s.dropForeignOptions()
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
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	s.texts[name] = text
	handler := reporter.NewHandler(reporter.NewReporter(s.report, nil))
	tree, err := parser.Parse(name, bytes.NewReader(text), handler)
	if err == nil {
		s.parsed[name], err = parser.ResultFromAST(tree, true, handler)
	}
	if err != nil && len(s.mistakes) == 0 {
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

func (s *source) isAbsent(name string) bool { return s.parsed[name] == nil && !builtIn(name) }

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
