// Package typescript writes a schema as TypeScript modules, of which index.ts exports all.
package typescript

import (
	_ "embed"
	"fmt"
	"math"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
)

var (
	//go:embed wire.ts
	wireSource string
	//go:embed stored.ts
	storedSource string
)

const (
	// globals are those that generated code names. Keywords cannot collide, since types start with a capital.
	globals = "Map Partial Record Uint8Array Object Number BigInt String Infinity NaN"
	// inherited are the properties that every object seems to have.
	inherited = "constructor toString toLocaleString valueOf hasOwnProperty isPrototypeOf propertyIsEnumerable"
)

type emitter struct {
	*model.Code
	schema *model.Schema
	// names holds the name of each type, value, field and oneof.
	names map[any]string
	// qualifier stands before the schema's types, outside types.ts.
	qualifier string
}

// Emit returns the files.
func Emit(s *model.Schema) model.Output {
	e := &emitter{schema: s, names: map[any]string{}}
	e.nameAll()
	out := model.Output{}
	file := func(name string, body func()) {
		e.Code = model.NewCode("//", "  ")
		e.Blank()
		body()
		out.Add(name, ".ts", e.Bytes())
	}
	file("wire", func() { e.Verbatim(wireSource) })
	file("types", e.types)
	if len(s.Told()) > 0 {
		file("stored", func() { e.Verbatim(storedSource) })
		file("attributes", e.attributes)
	}
	file("index", func() {
		e.Line(`export * from "./types.js";`)
		if len(s.Told()) > 0 {
			e.Line(`export * from "./attributes.js";`)
		}
	})
	return out
}

func (e *emitter) nameAll() {
	top := model.NewScope(globals)
	for _, n := range e.schema.Types() {
		e.names[n] = top.Take(n.Name)
	}
	for _, enum := range e.schema.Enums {
		members := model.NewScope("")
		for _, v := range enum.Values {
			e.names[v] = members.Take(model.Pascal(v.Short))
		}
	}
	for _, m := range e.schema.Messages {
		members := model.NewScope(inherited)
		for _, f := range m.Fields {
			e.names[f] = members.Take(model.Camel(f.Name))
		}
		for _, o := range m.Oneofs {
			e.names[o] = members.Take(model.Camel(o.Name))
		}
	}
	for _, list := range e.schema.Attributes {
		members := model.NewScope(inherited)
		for _, a := range list.Fields {
			e.names[a] = members.Take(model.Camel(a.Name))
		}
	}
}

func (e *emitter) types() {
	if len(e.schema.Messages) > 0 {
		e.Line(`import * as wire from "./wire.js";`)
	} else {
		e.Line("export {};")
	}
	for _, enum := range e.schema.Enums {
		name := e.names[&enum.Named]
		e.Blank()
		e.comment(enum.Comment)
		e.Open("export const %s = {", name)
		for _, v := range enum.Values {
			e.comment(v.Comment)
			e.Line("%s: %d,", e.names[v], v.Number)
		}
		e.Close("} as const;")
		e.Line("export type %s = (typeof %[1]s)[keyof typeof %[1]s];", name)
	}
	for _, m := range e.schema.Messages {
		e.message(m)
	}
}

func (e *emitter) comment(lines []string) {
	var safe []string
	for _, line := range lines {
		safe = append(safe, strings.ReplaceAll(line, "*/", `*\/`))
	}
	if len(safe) == 1 {
		e.Line("/** %s */", safe[0])
	} else if len(safe) > 1 {
		e.Line("/**")
		e.Comment(" *", safe)
		e.Line(" */")
	}
}

func isBig(t model.Type) bool { return strings.HasSuffix(t.Holder(), "64") && !t.JSNumber }

// typeOf is the type of one value.
func (e *emitter) typeOf(t model.Type) string {
	switch {
	case t.Message != nil:
		return e.qualifier + e.names[&t.Message.Named]
	case t.Enum != nil:
		return e.qualifier + e.names[&t.Enum.Named]
	case isBig(t):
		return "bigint"
	}
	if other := map[string]string{"bool": "boolean", "string": "string", "bytes": "Uint8Array"}[t.Holder()]; other != "" {
		return other
	}
	return "number"
}

func (e *emitter) literal(t model.Type, v protoreflect.Value) string {
	switch {
	case t.Enum != nil:
		return e.typeOf(t) + "." + e.names[t.Enum.Value(v.Enum())]
	case isBig(t):
		return fmt.Sprint(v.Interface(), "n")
	}
	switch t.Holder() {
	case "string":
		return model.Quote(v.String())
	case "bytes":
		return "Uint8Array.of(" + model.Numbers(v.Bytes()) + ")"
	case "float", "double":
		if math.IsInf(v.Float(), 0) {
			return strings.TrimPrefix(fmt.Sprint(v.Float()), "+") + "inity"
		}
		return fmt.Sprint(v.Float())
	}
	return fmt.Sprint(v.Interface())
}
