package admin

import (
	"cmp"
	"encoding"
	"encoding/json"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

type object = map[string]any

var wildcard = regexp.MustCompile(`\{(\w+)(?:\.\.\.)?\}`)

// OpenAPI is the handler that describes every route.
func (s *Server) OpenAPI(*http.Request, None) (object, error) {
	paths := map[string]object{}
	for _, r := range s.routes {
		path := wildcard.ReplaceAllString(strings.TrimSuffix(r.Path, "{$}"), "{$1}")
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(r.Method)] = r.operation()
	}
	return object{
		"openapi": "3.1.0", "info": object{"title": "Hotbay admin API", "version": "1"}, "paths": paths,
		"components": object{"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}}},
	}, nil
}

func (r route) operation() object {
	content := func(mediaType string, schema object) object {
		return object{cmp.Or(mediaType, "application/json"): object{"schema": schema}}
	}
	op := object{"summary": r.Summary, "x-role": r.Scope.Role(), "x-scope": r.Scope.String(), "security": []object{}, "responses": object{
		"200":     object{"description": "Success", "content": content(r.Produces, schemaOf(r.out))},
		"default": object{"description": "The cause and the remedy", "content": content("", schemaOf(reflect.TypeFor[Error]()))},
	}}
	if r.Scope != Public {
		op["security"] = []object{{"token": []string{}}}
	}
	parameters := []object{}
	for _, match := range wildcard.FindAllStringSubmatch(r.Path, -1) {
		parameters = append(parameters, object{"in": "path", "name": match[1], "required": true, "schema": object{"type": "string"}})
	}
	if r.in != nil {
		for _, f := range reflect.VisibleFields(r.in) {
			if in, name := parameter(f); in == "query" {
				parameters = append(parameters, object{"in": in, "name": name, "description": f.Tag.Get("doc"), "schema": schemaOf(f.Type)})
			}
		}
		if body := schemaOf(r.in); len(body["properties"].(object)) > 0 {
			op["requestBody"] = object{"content": content(r.Consumes, body)}
		}
	}
	op["parameters"] = parameters
	return op
}

// schemaOf describes a type as encoding/json writes it. Within holds the types around it, so that recursion ends.
func schemaOf(t reflect.Type, within ...reflect.Type) object {
	switch {
	case t == nil || slices.Contains(within, t):
		return object{}
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), within...)
	case t == reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return object{"type": "string"}
	case t.Implements(reflect.TypeFor[json.Marshaler]()):
		return object{}
	}
	within = append(slices.Clip(within), t)
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return object{"type": "integer"}
	case kind == reflect.Float32 || kind == reflect.Float64:
		return object{"type": "number"}
	case kind == reflect.String:
		return object{"type": "string"}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return object{"type": "string", "contentEncoding": "base64"}
	case kind == reflect.Slice || kind == reflect.Array:
		return object{"type": "array", "items": schemaOf(t.Elem(), within...)}
	case kind == reflect.Map:
		return object{"type": "object", "additionalProperties": schemaOf(t.Elem(), within...)}
	case kind == reflect.Struct:
		return object{"type": "object", "properties": propertiesOf(t, within)}
	}
	return object{}
}

func propertiesOf(t reflect.Type, within []reflect.Type) object {
	properties := object{}
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if in, _ := parameter(f); in != "" || name == "-" || !f.IsExported() || f.Anonymous {
			continue
		}
		schema := schemaOf(f.Type, within...)
		if slices.Contains(strings.Split(options, ","), "string") {
			schema = object{"type": "string"}
		}
		if doc := f.Tag.Get("doc"); doc != "" {
			schema["description"] = doc
		}
		properties[cmp.Or(name, f.Name)] = schema
	}
	return properties
}
