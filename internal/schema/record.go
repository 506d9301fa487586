package schema

import (
	"fmt"
	"maps"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/hotbay-engine/hotbay/internal/annotation"
)

// A Record remembers what each ID, attribute and number has last meant in a realm. It keeps those that have since
// been removed, because clients, posts and saved values may still have them. Its maps are replaced and never edited.
type Record struct {
	IDs        map[uint16]meaning `json:"ids,omitempty"`
	Attributes map[string]meaning `json:"attributes,omitempty"`
	// Types holds the fields of each message and the values of each enum, by the type's full name and by number.
	Types map[string]map[int32]meaning `json:"types,omitempty"`
}

// A meaning is that of a field, an attribute, an ID or an enum's value.
type meaning struct {
	Name string `json:"name"`
	// Was is an earlier name, which an older build may still have.
	Was string `json:"was,omitempty"`
	// Form is the type with %s in place of a message or an enum, such as "repeated %s", and Type is the full name of that.
	Form     string `json:"form,omitempty"`
	Type     string `json:"type,omitempty"`
	Enum     bool   `json:"enum,omitempty"`
	Required bool   `json:"required,omitempty"`
	// Gone is set once a schema has had the name elsewhere, or the type without the number.
	Gone bool `json:"gone,omitempty"`
}

func fieldOf(f protoreflect.FieldDescriptor) meaning {
	m := meaning{Name: string(f.Name()), Was: annotation.OfField(f).Was, Required: f.Cardinality() == protoreflect.Required}
	switch value := held(f); {
	case value.Message() != nil:
		m.Form, m.Type = "%s", string(value.Message().FullName())
	case value.Enum() != nil:
		m.Form, m.Type, m.Enum = "%s", string(value.Enum().FullName()), true
	default:
		m.Form = value.Kind().String()
	}
	if f.IsMap() {
		m.Form = "map<" + f.MapKey().Kind().String() + ", " + m.Form + ">"
	} else if f.IsList() {
		m.Form = "repeated " + m.Form
	}
	return m
}

func (m meaning) describe() string {
	if m.Type == "" {
		return m.Form
	}
	return fmt.Sprintf(m.Form, m.Type)
}

func copyOf[K comparable, V any](m map[K]V) map[K]V {
	copied := make(map[K]V, len(m))
	maps.Copy(copied, m)
	return copied
}

// With gives the record after a schema has run.
func (r Record) With(s *Schema) Record {
	r = Record{copyOf(r.IDs), copyOf(r.Attributes), copyOf(r.Types)}
	moved := s.idsByName()
	for id, old := range r.IDs {
		if _, has := moved[old.Name]; has {
			old.Gone = true
			r.IDs[id] = old
		}
	}
	for id, m := range s.byID {
		r.IDs[id] = meaning{Name: string(m.FullName()), Was: annotation.OfMessage(m).Formerly}
	}
	for name, f := range s.attributes {
		r.Attributes[name] = fieldOf(f)
	}
	for _, m := range s.messages {
		fields := r.reopen(m)
		for _, f := range annotation.All(m.Fields()) {
			fields[int32(f.Number())] = fieldOf(f)
		}
	}
	for _, e := range s.enums {
		values := r.reopen(e)
		for _, v := range annotation.All(e.Values()) {
			values[int32(v.Number())] = meaning{Name: string(v.Name())}
		}
	}
	return r
}

// reopen gives a type's numbers, all marked as gone, for the caller to fill in.
func (r Record) reopen(d protoreflect.Descriptor) map[int32]meaning {
	numbers := copyOf(r.Types[string(d.FullName())])
	for number, old := range numbers {
		old.Gone = true
		numbers[number] = old
	}
	r.Types[string(d.FullName())] = numbers
	return numbers
}

func (s *Schema) idsByName() map[string]uint16 {
	ids := map[string]uint16{}
	for id, m := range s.byID {
		ids[string(m.FullName())] = id
	}
	return ids
}
