package typed

import (
	"cmp"
	"encoding"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

// An assigner puts JSON into Go values, by the rules of encoding/json.
type assigner struct {
	text []byte
	// strict refuses an unknown key, and one that an object has twice.
	strict bool
	fields map[reflect.Type][]field
}

// unmarshal reads JSON into what a pointer points to. Its error is a *textfile.Mistake if the place is known.
func unmarshal(text []byte, into any, strict bool) error {
	root, err := parse(text)
	if err != nil {
		return err
	}
	a := assigner{text, strict, map[reflect.Type][]field{}}
	return a.assign(reflect.ValueOf(into).Elem(), root, "")
}

func (a assigner) mistake(n node, err error) error {
	if err == nil {
		return nil
	}
	return textfile.At(a.text, n.offset, err)
}

// assign sets v. path names the fields that lead to it.
func (a assigner) assign(v reflect.Value, n node, path string) error {
	kind := n.kind()
	if kind == "null" && slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Map, reflect.Slice, reflect.Interface}, v.Kind()) {
		v.SetZero()
		return nil
	}
	if v.Kind() == reflect.Pointer {
		return a.assign(filled(v), n, path)
	}
	if custom, ok := v.Addr().Interface().(interface{ UnmarshalJSON([]byte) error }); ok {
		return a.mistake(n, custom.UnmarshalJSON(n.source))
	}
	custom, isText := v.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case kind == "null":
		return nil
	case isText && kind == "string":
		return a.mistake(n, custom.UnmarshalText([]byte(n.text())))
	case isText:
		return a.mismatch(reflect.TypeFor[string](), n, path)
	case v.Kind() == reflect.Interface && v.NumMethod() == 0:
		plain := reflect.New(reflect.TypeOf(plainValues[kind])).Elem()
		err := a.assign(plain, n, path)
		v.Set(plain)
		return err
	case kind == "object" && (v.Kind() == reflect.Struct || v.Kind() == reflect.Map):
		return a.object(v, n, path)
	case kind == "array" && (v.Kind() == reflect.Slice || v.Kind() == reflect.Array):
		return a.list(v, n, path)
	case kind == "string" && v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		decoded, err := base64.StdEncoding.DecodeString(n.text())
		v.SetBytes(decoded)
		return a.mistake(n, err)
	case kind == "string" && v.Kind() == reflect.String:
		v.SetString(n.text())
	case kind == "bool" && v.Kind() == reflect.Bool:
		v.SetBool(n.source[0] == 't')
	case kind != "number" || !setNumber(v, string(n.source)):
		return a.mismatch(v.Type(), n, path)
	}
	return nil
}

// plainValues has the type that each kind of JSON gets in an empty interface.
var plainValues = map[string]any{"object": map[string]any(nil), "array": []any(nil), "string": "", "bool": false, "number": 0.0}

// filled is what a pointer points to, which it first makes if need be.
func filled(pointer reflect.Value) reflect.Value {
	if pointer.IsNil() {
		pointer.Set(reflect.New(pointer.Type().Elem()))
	}
	return pointer.Elem()
}

// setNumber reports whether the number fits.
func setNumber(v reflect.Value, digits string) bool {
	switch t := v.Type(); {
	case v.CanInt():
		n, err := strconv.ParseInt(digits, 10, t.Bits())
		v.SetInt(n)
		return err == nil
	case v.CanUint():
		n, err := strconv.ParseUint(digits, 10, t.Bits())
		v.SetUint(n)
		return err == nil
	case v.CanFloat():
		n, err := strconv.ParseFloat(digits, t.Bits())
		v.SetFloat(n)
		return err == nil
	case t.PkgPath() == "encoding/json" && t.Name() == "Number":
		v.SetString(digits)
		return true
	}
	return false
}

func (a assigner) mismatch(want reflect.Type, n node, path string) error {
	got := n.kind()
	if got == "number" {
		got += " " + string(n.source)
	}
	return a.mistake(n, fmt.Errorf("%s must be %s, not this %.60s", cmp.Or(path, "the value"), describe(want), got))
}

func (a assigner) list(v reflect.Value, n node, path string) error {
	v.SetZero()
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), len(n.items), len(n.items)))
	}
	for i := range min(v.Len(), len(n.items)) {
		if err := a.assign(v.Index(i), n.items[i], path); err != nil {
			return err
		}
	}
	return nil
}

func (a assigner) object(v reflect.Value, n node, path string) error {
	if v.Kind() == reflect.Map && v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	seen := map[string]node{}
	for i := 0; i < len(n.items); i += 2 {
		key, value := n.items[i], n.items[i+1]
		name, err := key.text(), error(nil)
		if v.Kind() == reflect.Map {
			err = a.entry(v, key, value, path)
		} else if f, known := a.field(v.Type(), name); known {
			name, err = f.name, a.member(v, f, value, strings.TrimPrefix(path+"."+f.name, "."))
		} else if a.strict {
			err = a.mistake(key, fmt.Errorf("the key %.60q is unknown", name))
		}
		if first, repeated := seen[name]; repeated && a.strict {
			return textfile.Repeated(a.text, key.text(), first.offset, key.offset)
		}
		if err != nil {
			return err
		}
		seen[name] = key
	}
	return nil
}

func (a assigner) entry(m reflect.Value, key, value node, path string) error {
	k, v := reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem()).Elem()
	_, isText := k.Addr().Interface().(encoding.TextUnmarshaler)
	if isText || !k.CanInt() && !k.CanUint() || !setNumber(k, key.text()) {
		if err := a.assign(k, key, path); err != nil {
			return err
		}
	}
	err := a.assign(v, value, path)
	m.SetMapIndex(k, v)
	return err
}

func (a assigner) member(v reflect.Value, f field, n node, path string) error {
	for _, i := range f.index {
		if v.Kind() == reflect.Pointer && v.IsNil() && !v.CanSet() {
			return a.mistake(n, fmt.Errorf("%s cannot be set, since it is in the unexported %s", path, v.Type()))
		} else if v.Kind() == reflect.Pointer {
			v = filled(v)
		}
		v = v.Field(i)
	}
	if f.quoted && n.kind() == "string" {
		inner, err := parse([]byte(n.text()))
		if err != nil {
			return a.mismatch(v.Type(), n, path)
		}
		n.source, n.items = inner.source, inner.items
	}
	return a.assign(v, n, path)
}

// A field is a struct's, or that of a struct which it embeds.
type field struct {
	name  string
	index []int
	// quoted is set by the tag's option "string".
	quoted bool
	// optional is set by "omitempty" or "omitzero".
	optional bool
}

// field finds a key's by its exact name, or else in any case.
func (a assigner) field(t reflect.Type, key string) (field, bool) {
	if a.fields[t] == nil {
		a.fields[t] = fieldsOf(t, nil, nil)
		slices.SortStableFunc(a.fields[t], func(f, g field) int { return len(f.index) - len(g.index) })
	}
	i := slices.IndexFunc(a.fields[t], func(f field) bool { return f.name == key })
	if i < 0 {
		i = slices.IndexFunc(a.fields[t], func(f field) bool { return strings.EqualFold(f.name, key) })
	}
	if i < 0 {
		return field{}, false
	}
	return a.fields[t][i], true
}

func fieldsOf(t reflect.Type, above []int, around []reflect.Type) (fields []field) {
	around = append(slices.Clip(around), t)
	for i := range t.NumField() {
		f, index := t.Field(i), append(slices.Clip(above), i)
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch embedded := f.Anonymous && name == "" && inner.Kind() == reflect.Struct; {
		case embedded && !slices.Contains(around, inner):
			fields = append(fields, fieldsOf(inner, index, around)...)
		case !embedded && f.IsExported() && f.Tag.Get("json") != "-":
			has := func(option string) bool { return slices.Contains(strings.Split(options, ","), option) }
			fields = append(fields, field{cmp.Or(name, f.Name), index, has("string"), has("omitempty") || has("omitzero")})
		}
	}
	return fields
}
