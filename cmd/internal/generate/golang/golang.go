// Package golang writes a schema as one Go package.
package golang

import (
	_ "embed"
	"fmt"
	"go/format"
	"math"
	"regexp"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
)

//go:embed wire/wire.go
var wireSource string

// Options says where the code will lie.
type Options struct {
	Package string
	// ForModules adds what needs the module SDK: attributes that can be written, and the descriptors.
	ForModules bool
}

type emitter struct {
	*model.Code
	Options
	schema *model.Schema
	// names holds the Go name of each type, value, field and oneof; wrappers that of each oneof field's type.
	names    map[any]string
	wrappers map[*model.Field]string
	imports  map[string]bool
	out      model.Output
	err      error
}

// These are the keys of further names: a list's read-only type, the function that makes one, and an attribute's constant.
type (
	viewOf  struct{ *model.Attributes }
	makerOf struct{ *model.Attributes }
	nameOf  struct{ *model.Attribute }
)

// methods are those that a message may have.
const methods = "Marshal Unmarshal MessageID Senders FromClients FromNPCs FromModules LatestWins NewAnswer"

// Emit returns the package's files.
func Emit(s *model.Schema, o Options) (model.Output, error) {
	e := &emitter{Options: o, schema: s, names: map[any]string{}, wrappers: map[*model.Field]string{}, out: model.Output{}}
	e.nameAll()
	_, helpers, _ := strings.Cut(wireSource, "\npackage wire")
	e.file("wire", ".gen.go", func() { e.Verbatim(helpers) })
	for _, file := range s.Files() {
		// An underscore could make the end of the name a build constraint.
		e.file(strings.Join(file.Stem(), "-"), ".pb.go", func() {
			for _, enum := range file.Enums {
				e.enum(enum)
			}
			for _, m := range file.Messages {
				e.message(m)
			}
		})
	}
	if s.HasGlue() {
		e.glue()
	}
	return e.out, e.err
}

// file formats what body writes, under the imports that it turned out to need.
func (e *emitter) file(name, extension string, body func()) {
	e.Code, e.imports = &model.Code{}, map[string]bool{}
	body()
	head := model.NewCode("//", "")
	head.Line("\npackage %s\n", e.Package)
	var standard, others string
	for path := range e.imports {
		if path == "math" || path == "strconv" {
			standard += strconv.Quote(path) + "\n"
		} else {
			others += strconv.Quote(path) + "\n"
		}
	}
	if len(e.imports) == 1 {
		head.Line("import %s", standard+others)
	} else if len(e.imports) > 1 {
		head.Line("import (\n%s\n%s)", standard, others)
	}
	code, err := format.Source(append(head.Bytes(), e.Bytes()...))
	if err != nil {
		e.err = fmt.Errorf("the code for %s does not parse, which is a bug in Hotbay: %w", name+extension, err)
	}
	e.out.Add(name, extension, code)
}

var initialism = regexp.MustCompile(`Id(s?)([A-Z0-9]|$)`)

func exported(name string) string { return initialism.ReplaceAllString(model.Pascal(name), "ID$1$2") }

func (e *emitter) nameAll() {
	top := model.NewScope("AllMessages")
	for _, n := range e.schema.Types() {
		e.names[n] = top.Take(n.Name)
	}
	for _, enum := range e.schema.Enums {
		for _, v := range enum.Values {
			e.names[v] = top.Take(e.names[&enum.Named] + exported(v.Short))
		}
	}
	for _, m := range e.schema.Messages {
		members := model.NewScope(methods)
		for _, f := range m.Fields {
			e.names[f] = members.Take(exported(f.Name), "Get")
			if f.Oneof != nil {
				e.wrappers[f] = top.Take(e.names[&m.Named] + "_" + e.names[f])
			}
		}
		for _, o := range m.Oneofs {
			e.names[o] = members.Take(exported(o.Name))
		}
	}
	for _, list := range e.schema.Attributes {
		owner, members := e.names[&list.Named], model.NewScope("")
		e.names[viewOf{list}] = top.Take(owner + "View")
		e.names[makerOf{list}] = top.Take(owner + "Of")
		for _, a := range list.Fields {
			e.names[a] = members.Take(exported(a.Name), "Set", "Has", "Delete")
			e.names[nameOf{a}] = top.Take(owner + e.names[a] + "Attr")
		}
	}
}

func (e *emitter) comment(lines []string) {
	for _, line := range lines {
		// gofmt would take this for a build constraint.
		e.Comment("//", []string{strings.Replace(line, "+build", "+ build", 1)})
	}
}

// typeOf is the Go type of one value.
func (e *emitter) typeOf(t model.Type) string {
	switch {
	case t.Message != nil:
		return "*" + e.names[&t.Message.Named]
	case t.Enum != nil:
		return e.names[&t.Enum.Named]
	}
	if other := map[string]string{"float": "float32", "double": "float64", "bytes": "[]byte"}[t.Holder()]; other != "" {
		return other
	}
	return t.Holder()
}

func (e *emitter) literal(t model.Type, v protoreflect.Value) string {
	switch {
	case t.Message != nil:
		return "nil"
	case t.Enum != nil:
		return e.names[t.Enum.Value(v.Enum())]
	}
	switch t.Holder() {
	case "string":
		return strconv.Quote(v.String())
	case "bytes":
		if len(v.Bytes()) == 0 {
			return "nil"
		}
		return fmt.Sprintf("[]byte(%q)", v.Bytes())
	case "float", "double":
		if f := v.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			e.imports["math"] = true
			call := map[string]string{"NaN": "NaN()", "+Inf": "Inf(1)", "-Inf": "Inf(-1)"}[fmt.Sprint(f)]
			return fmt.Sprintf("%s(math.%s)", e.typeOf(t), call)
		}
	}
	return fmt.Sprint(v.Interface())
}

func (e *emitter) enum(enum *model.Enum) {
	name := e.names[&enum.Named]
	e.Blank()
	e.comment(enum.Comment)
	e.Line("type %s int32\n\nconst (", name)
	for _, v := range enum.Values {
		e.comment(v.Comment)
		e.Line("%s %s = %d", e.names[v], name, v.Number)
	}
	e.Line(")\n\n// String is the value's name in the schema, or its number if it has none.")
	e.describe(enum, "String", "", func(v *model.Value) string { return v.Name })
}

// describe writes a method that gives a text for each value.
func (e *emitter) describe(enum *model.Enum, method, unknown string, text func(*model.Value) string) {
	e.imports["strconv"] = true
	e.Line("func (v %s) %s() string {\nswitch v {", e.names[&enum.Named], method)
	for _, v := range enum.Values {
		if !v.Alias {
			e.Line("case %s:\nreturn %q", e.names[v], text(v))
		}
	}
	e.Line("}\nreturn %sstrconv.Itoa(int(v))\n}", unknown)
}
