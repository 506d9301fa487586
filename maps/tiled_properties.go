package maps

import (
	"bytes"
	"encoding/json"
	"maps"
	"strconv"
	"strings"
)

// A property's value is held as encoding/json would hold it, whichever format it came in: a string,
// a json.Number, a bool, a []any for a list, or a map[string]any for a class.

// addProperties adds an element's custom properties to a map, which may be nil, and returns that.
func (r *tiledReader) addProperties(into map[string]string, e *element) map[string]string {
	r.flattenValues(&into, "", r.membersOf(e), 0)
	return into
}

// classProperties returns the defaults of a class, in a new map or nil.
func (r *tiledReader) classProperties(class string) (properties map[string]string) {
	r.flattenValues(&properties, "", r.defaults(class), 0)
	return properties
}

// flattenValues names a class's members "outer.member", and gives a list as a JSON array.
func (r *tiledReader) flattenValues(into *map[string]string, prefix string, values map[string]any, depth int) {
	for name, value := range values {
		if !r.spend(1+len(prefix)/64, depth) {
			return
		}
		switch v := value.(type) {
		case map[string]any:
			r.flattenValues(into, prefix+name+".", v, depth+1)
		case string:
			setProperty(into, prefix+name, v)
		case json.Number:
			setProperty(into, prefix+name, v.String())
		case nil:
		default:
			var text bytes.Buffer
			encoder := json.NewEncoder(&text)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(v) // every kind of value has a JSON form
			r.spend(text.Len()/64, depth)
			setProperty(into, prefix+name, strings.TrimSuffix(text.String(), "\n"))
		}
	}
}

// spend counts values that are made or copied against the limits, and reports whether reading may go on.
func (r *tiledReader) spend(values, depth int) bool {
	r.elements -= values
	if r.elements < 0 {
		r.fail(errTooManyElements)
	} else if depth > maxDepth {
		r.fail(errTooDeep)
	}
	return r.err == nil
}

// membersOf returns the values of an element's properties, or nil.
func (r *tiledReader) membersOf(owner *element) (members map[string]any) {
	for _, p := range owner.all("properties") {
		if members == nil {
			members = map[string]any{}
		}
		if _, named := p.lookup("name"); named && p.value != nil {
			members[p.attr("name")] = r.valueOf(p)
			continue
		}
		for _, a := range p.attrs { // JSON from before Tiled 1.2
			members[a.name] = a.value
		}
		for _, item := range p.all("property") {
			members[item.attr("name")] = r.valueOf(item)
		}
	}
	return members
}

// valueOf reads a property, an item of a list, or a member of a class in a project.
func (r *tiledReader) valueOf(e *element) any {
	kind := e.word("type")
	switch {
	case e.value != nil:
		return r.withDefaults(r.fromJSON(e.value), e.attr("propertytype"))
	case kind == "class" || e.child("properties") != nil:
		return r.withDefaults(r.membersOf(e), e.attr("propertytype"))
	case kind == "list":
		items := []any{}
		for _, item := range e.all("item") {
			items = append(items, r.valueOf(item))
		}
		return items
	}
	text, ok := e.lookup("value")
	if !ok {
		text, ok = e.lookup("default") // in a file of object types
	}
	if !ok {
		text = string(e.text)
	}
	switch kind {
	case "bool":
		return truth(text)
	case "int", "float", "object":
		return number(text)
	}
	return text
}

// number spells a number in one way, as XML and JSON do not. What is no number stays a string.
func number(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return json.Number(strconv.FormatInt(n, 10))
	}
	if v, err := strconv.ParseFloat(text, 64); err == nil && finite(v) {
		spelt, _ := json.Marshal(v)
		return json.Number(spelt)
	}
	return text
}

// fromJSON takes the items of lists out of the objects that give their types.
func (r *tiledReader) fromJSON(value any) any {
	switch v := value.(type) {
	case json.Number:
		return number(v.String())
	case map[string]any:
		members := make(map[string]any, len(v))
		for name, member := range v {
			members[name] = r.fromJSON(member)
		}
		return members
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			typed, _ := item.(map[string]any)
			if typed["type"] != nil && typed["value"] != nil {
				item = typed["value"]
			}
			class, _ := typed["propertytype"].(string)
			items[i] = r.withDefaults(r.fromJSON(item), class)
		}
		return items
	}
	return value
}

// withDefaults fills in the members that a value of a class leaves out. Any other value stays as it is.
func (r *tiledReader) withDefaults(value any, class string) any {
	if members, ok := value.(map[string]any); ok {
		return overlay(r.defaults(class), members)
	}
	return value
}

// overlay puts members over defaults, which it changes.
func overlay(defaults, members map[string]any) map[string]any {
	if defaults == nil {
		defaults = map[string]any{}
	}
	for name, member := range members {
		over, isClass := member.(map[string]any)
		if under, _ := defaults[name].(map[string]any); isClass {
			member = overlay(under, over)
		}
		defaults[name] = member
	}
	return defaults
}

// inherit adds properties to a map, which may be nil, and returns that.
func inherit(into, properties map[string]string) map[string]string {
	if into == nil {
		return maps.Clone(properties)
	}
	maps.Copy(into, properties)
	return into
}
