package textfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// JSONSyntax gives a syntax error its place, and its likely cause where a person would not see that.
func JSONSyntax(text []byte, err *json.SyntaxError) *Mistake {
	offset := min(max(int(err.Offset)-1, 0), len(text))
	if cause := Lookalike(text[offset:]); cause != nil {
		return At(text, offset, cause)
	}
	if strings.Contains(err.Error(), "escape") {
		return At(text, offset, errors.New(`a backslash in quotes starts an escape; write \\ for one, or / in a path`))
	}
	rest, before := text[offset:], bytes.TrimRight(text[:offset], " \t\r\n")
	if bytes.HasSuffix(before, []byte(",")) && bytes.IndexAny(rest, "]}") == 0 {
		return At(text, len(before)-1, errors.New("JSON has no comma after the last item; remove it"))
	}
	if bytes.IndexAny(rest, "/#") == 0 {
		return At(text, offset, errors.New("JSON has no comments; remove this one"))
	}
	if line := text[bytes.LastIndexByte(text[:offset], '\n')+1 : offset]; bytes.ContainsAny(line, curlyQuotes) {
		return At(text, offset, fmt.Errorf(`%w; the line holds a curly quote, and only a straight " ends a text`, err))
	}
	return At(text, offset, err)
}

// A container is a JSON object or array that has begun and not yet ended.
type container struct {
	into   reflect.Type   // what it is decoded into, or nil if that is not known
	fields []field        // of into, if that is a struct
	keys   map[string]int // the offset of each key so far
	key    string         // the latest
}

// A field is a struct's, by its name in JSON.
type field struct {
	name string
	into reflect.Type
}

// RepeatedKey returns a *Mistake if an object has a key twice, of which encoding/json would quietly keep the last.
// The text must be valid JSON. into is the type that it is decoded into, or nil: a struct's keys match in any case.
func RepeatedKey(text []byte, into reflect.Type) error {
	open, known := []container{{}}, map[reflect.Type][]field{}
	var start, end int // of the latest string
	for i := 0; i < len(text); i++ {
		switch top := &open[len(open)-1]; text[i] {
		case '"':
			start, end = i, endOfString(text, i)
			i = end - 1
		case ':':
			top.key = unquote(text[start:end])
			if first, repeated := top.add(start); repeated {
				const format = "the key %.60q is also on line %d; keep one"
				return At(text, start, fmt.Errorf(format, top.key, At(text, first, nil).Line))
			}
		case '{', '[':
			if len(open) > 1 {
				into = top.member()
			}
			for into != nil && into.Kind() == reflect.Pointer {
				into = into.Elem()
			}
			if _, ok := known[into]; !ok {
				known[into] = fieldsOf(into)
			}
			open = append(open, container{into: into, fields: known[into]})
		case '}', ']':
			open = open[:len(open)-1]
		}
	}
	return nil
}

func endOfString(text []byte, start int) int {
	i := start + 1
	for text[i] != '"' {
		if text[i] == '\\' {
			i++
		}
		i++
	}
	return i + 1
}

func unquote(quoted []byte) (s string) {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	_ = json.Unmarshal(quoted, &s) // the text is valid
	return s
}

// add notes the latest key, and returns where it first stood if it is not new.
func (c *container) add(offset int) (first int, repeated bool) {
	name := c.key
	if field, ok := c.field(); ok {
		name = field.name
	}
	if c.keys == nil {
		c.keys = map[string]int{}
	}
	first, repeated = c.keys[name]
	c.keys[name] = offset
	return first, repeated
}

// member returns the type that the container's latest value is decoded into, or nil.
func (c *container) member() reflect.Type {
	if field, ok := c.field(); ok {
		return field.into
	}
	if c.into == nil {
		return nil
	}
	switch c.into.Kind() {
	case reflect.Map, reflect.Slice, reflect.Array:
		return c.into.Elem()
	}
	return nil
}

// field finds the latest key's field as encoding/json does: by its exact name, or else in any case.
func (c *container) field() (found field, ok bool) {
	for _, f := range c.fields {
		if f.name == c.key {
			return f, true
		}
		if !ok && strings.EqualFold(f.name, c.key) {
			found, ok = f, true
		}
	}
	return found, ok
}

func fieldsOf(t reflect.Type) (fields []field) {
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.IsExported() {
			fields = append(fields, field{cmp.Or(name, f.Name), f.Type})
		}
	}
	return fields
}
