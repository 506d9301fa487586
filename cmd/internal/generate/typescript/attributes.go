package typescript

import (
	"fmt"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
)

// attributes writes their readers.
func (e *emitter) attributes() {
	e.qualifier = "types."
	e.Line(`import * as stored from "./stored.js";`)
	if e.schema.TellsOfTypes() {
		e.Line(`import * as types from "./types.js";`)
	}
	for _, list := range e.schema.Told() {
		e.Blank()
		e.comment(list.Comment)
		e.Open("export const %s = {", e.names[&list.Named])
		for _, a := range list.Told() {
			e.attribute(a)
		}
		e.Close("};")
	}
}

func (e *emitter) attribute(a *model.Attribute) {
	name, value := model.Quote(a.Stored), e.typeOf(a.Type)
	e.comment(a.Comment)
	if a.Key == nil {
		e.Line("%s: (entity: stored.Entity): %s => %s,", e.names[a], value, e.convert(a.Type, "entity.get("+name+")"))
		return
	}
	key := map[string]string{"string": "String", "number": "Number", "bigint": "BigInt"}[e.typeOf(*a.Key)]
	e.Open("%s: (entity: stored.Entity): Map<%s, %s> =>", e.names[a], e.typeOf(*a.Key), value)
	e.Line("stored.map(entity, %s, %s, (v) => %s),", name, key, e.convert(a.Type, "v"))
	e.Close("")
}

// convert is the expression that gives a stored value its type.
func (e *emitter) convert(t model.Type, value string) string {
	switch {
	case t.Message != nil:
		return fmt.Sprintf("stored.message(%s, %s)", value, e.typeOf(t))
	case t.Enum != nil:
		return fmt.Sprintf("stored.number(%s) as %s", value, e.typeOf(t))
	case e.typeOf(t) == "number":
		return fmt.Sprintf("stored.number(%s)", value)
	}
	return fmt.Sprintf("stored.%s(%s)", t.Holder(), value)
}
