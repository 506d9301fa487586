// Package generate writes code for a game's .proto files, in Go, TypeScript, C# or GDScript.
package generate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/csharp"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate/gdscript"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate/golang"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
	"github.com/hotbay-engine/hotbay/cmd/internal/generate/typescript"
	"github.com/hotbay-engine/hotbay/internal/textfile"
)

// Folder is where a game keeps its .proto files, and the Go code for them.
const Folder = "messages"

// Languages are the values of Target.Language.
var Languages = []string{"go", "ts", "csharp", "gdscript"}

var extensions = map[string]string{"go": ".go", "ts": ".ts", "csharp": ".cs", "gdscript": ".gd"}

// A Target is one folder of generated code.
type Target struct {
	Language, Dir string
	// Name is Go's package, C#'s namespace or GDScript's class. By default it is the folder's name in Go, and else Messages.
	Name string

	forModules bool
}

// A Result says what became of the generated files.
type Result struct {
	Written   []string `json:"written"`
	Removed   []string `json:"removed"`
	Unchanged int      `json:"unchanged"`
	Warnings  []string `json:"warnings"`
}

// ErrSchema is wrapped by the error for mistakes in .proto files.
var ErrSchema = errors.New("the schema has mistakes")

func protoFiles(game string) []string {
	names, _ := model.Find(filepath.Join(game, Folder))
	return names
}

// HasSchema reports whether a game has .proto files that name hotbay.proto, or have had code generated.
// Any others may be for protoc.
func HasSchema(game string) bool {
	read := func(name string) []byte {
		data, _ := os.ReadFile(filepath.Join(game, Folder, name))
		if text, err := textfile.Decode(data); err == nil {
			return text
		}
		return data
	}
	names := protoFiles(game)
	return len(names) > 0 && isGenerated(read("wire.gen.go")) ||
		slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(read(name), []byte("hotbay.proto")) })
}

// Own lists a game's own targets: Go for its modules, and TypeScript for its page if it has one.
func Own(game string) []Target {
	targets := []Target{{Language: "go", Dir: filepath.Join(game, Folder)}}
	if _, err := os.Stat(filepath.Join(game, "web", "main.ts")); err == nil {
		targets = append(targets, Target{Language: "ts", Dir: filepath.Join(game, "web", Folder)})
	}
	return targets
}

// Game writes a game's own targets. In a game without a schema it only removes what was generated earlier.
func Game(ctx context.Context, game string) (Result, error) {
	targets := Own(game)
	if HasSchema(game) {
		return Into(ctx, game, targets...)
	}
	var r Result
	for _, t := range targets {
		if err := r.sweep(t, nil); err != nil {
			return r, err
		}
	}
	return r, nil
}

// Into writes the code of a game's schema into each target.
func Into(ctx context.Context, game string, targets ...Target) (Result, error) {
	r := Result{Written: []string{}, Removed: []string{}, Warnings: []string{}}
	root := filepath.Join(game, Folder)
	if len(protoFiles(game)) == 0 {
		return r, fmt.Errorf("there is no .proto file under %s; put the game's schema there", root)
	}
	schema, err := model.Load(ctx, root)
	if err != nil {
		return r, fmt.Errorf("%w:\n%w", ErrSchema, err)
	}
	r.Warnings = append(r.Warnings, schema.Warnings...)
	for _, t := range targets {
		t.forModules = sameFolder(t.Dir, root)
		files, err := t.emit(schema)
		if err == nil {
			err = r.write(t, files)
		}
		if err != nil {
			return r, err
		}
	}
	return r, nil
}

func sameFolder(a, b string) bool {
	first, err := os.Stat(a)
	second, other := os.Stat(b)
	return err == nil && other == nil && os.SameFile(first, second)
}

var (
	dottedName = regexp.MustCompile(`^[A-Za-z]\w*(\.[A-Za-z]\w*)*$`)
	notInAName = regexp.MustCompile(`[^a-z0-9]`)
)

func (t Target) emit(s *model.Schema) (model.Output, error) {
	name := cmp.Or(t.Name, "Messages")
	if !dottedName.MatchString(name) || token.IsKeyword(name) || t.Language != "csharp" && strings.Contains(name, ".") {
		return nil, fmt.Errorf("%q cannot name the code in %s; use letters and digits, starting with a letter", name, t.Language)
	}
	switch t.Language {
	case "go":
		return golang.Emit(s, golang.Options{Package: t.goPackage(), ForModules: t.forModules})
	case "ts":
		return typescript.Emit(s), nil
	case "csharp":
		return csharp.Emit(s, name), nil
	case "gdscript":
		return gdscript.Emit(s, name), nil
	}
	return nil, fmt.Errorf("there is no language %q; use one of %s", t.Language, strings.Join(Languages, ", "))
}

// goPackage follows the folder's name, where that can name a package.
func (t Target) goPackage() string {
	dir, _ := filepath.Abs(t.Dir)
	name := notInAName.ReplaceAllString(strings.ToLower(filepath.Base(dir)), "")
	if !token.IsIdentifier(name) || name == "main" {
		name = Folder
	}
	return cmp.Or(t.Name, name)
}
