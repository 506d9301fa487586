package typed

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/sdk"
)

// Command is Module.Command with the fields of the struct A as its parameters. A field's name is that of its json tag,
// and its doc tag is shown to operators. The answer is given to them as JSON.
func Command[A, R any](m *sdk.Module, c sdk.Command, run func(tx *sdk.Tx, order sdk.Order, arguments A) (R, error)) {
	t := reflect.TypeFor[A]()
	if t.Kind() != reflect.Struct {
		m.Refuse(fmt.Errorf("command %s: its arguments must be a struct, and are %s", c.Name, t))
		return
	}
	c.Parameters = append(slices.Clip(c.Parameters), parameters(t)...)
	m.Command(c, obeying(run))
}

func parameters(t reflect.Type) (list []sdk.Parameter) {
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.IsExported() && !f.Anonymous && name != "-" {
			list = append(list, sdk.Parameter{Name: cmp.Or(name, f.Name), Type: parameterType(f.Type), Help: f.Tag.Get("doc")})
		}
	}
	return list
}

func obeying[A, R any](run func(*sdk.Tx, sdk.Order, A) (R, error)) func(*sdk.Tx, sdk.Order) ([]byte, error) {
	return func(tx *sdk.Tx, order sdk.Order) ([]byte, error) {
		var arguments A
		if err := json.Unmarshal(order.Arguments, &arguments); err != nil {
			return nil, sdk.Veto("bad arguments: " + err.Error())
		}
		answer, err := run(tx, order, arguments)
		if err != nil {
			return nil, err
		}
		return json.Marshal(answer)
	}
}

func parameterType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return parameterType(t.Elem())
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "text"
	case kind == reflect.Bool:
		return "bool"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return "int"
	case kind == reflect.Float32 || kind == reflect.Float64:
		return "float"
	case kind == reflect.String:
		return "text"
	}
	return "json"
}
