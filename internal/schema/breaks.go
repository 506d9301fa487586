package schema

import (
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/hotbay-engine/hotbay/internal/annotation"
)

// A Break is a change after which old bytes are misread.
type Break struct {
	// Text names the field, the change and the remedy.
	Text string
	// OnlySaved is set if no message with an ID has the field, so that a migration can mend all that it breaks.
	OnlySaved bool
}

// A comparison walks a schema beside a record.
type comparison struct {
	Record
	// seen holds the pairs of an old and a new type that have been compared.
	seen      map[[2]string]bool
	onlySaved bool
	breaks    []Break
}

// Breaks lists what a schema changes, of all that the record remembers.
func (r Record) Breaks(s *Schema) []Break {
	c := &comparison{Record: r, seen: map[[2]string]bool{}}
	ids := s.idsByName()
	for _, id := range slices.Sorted(maps.Keys(r.IDs)) {
		old := r.IDs[id]
		if now, has := ids[old.Name]; has && now != id && !old.Gone {
			c.add("%s had the ID %d and now has %d; give it the old one back", old.Name, id, now)
		}
		if m := s.byID[id]; m != nil {
			c.id(id, old, m)
		}
	}
	c.onlySaved = true
	for _, name := range slices.Sorted(maps.Keys(s.attributes)) {
		if old, known := r.Attributes[name]; known {
			c.types("the attribute "+name, old, s.attributes[name], "give the new attribute another name")
		}
	}
	// Any other type may be in a scene's store or a timer.
	for _, m := range s.messages {
		c.message(string(m.FullName()), m)
	}
	for _, e := range s.enums {
		c.enum(string(e.FullName()), e)
	}
	return c.breaks
}

func (c *comparison) add(format string, args ...any) {
	c.breaks = append(c.breaks, Break{fmt.Sprintf(format, args...), c.onlySaved})
}

// isNew reports whether the pair has yet to be compared, and whether there is anything to compare.
func (c *comparison) isNew(old string, now protoreflect.Descriptor) bool {
	pair := [2]string{old, string(now.FullName())}
	_, known := c.Types[old]
	seen := c.seen[pair]
	c.seen[pair] = true
	return known && !seen
}

func lastPart(name string) string { return string(protoreflect.FullName(name).Name()) }

func (c *comparison) id(id uint16, old meaning, m protoreflect.MessageDescriptor) {
	before, name := lastPart(old.Name), string(m.Name())
	if before != name && before != lastPart(annotation.OfMessage(m).Formerly) && name != lastPart(old.Was) {
		c.add("the ID %d was %s and is now %s; give that a new ID or, if it is only renamed, option (hotbay.formerly) = %q",
			id, old.Name, m.FullName(), before)
		return
	}
	c.message(old.Name, m)
}

func (c *comparison) message(oldName string, m protoreflect.MessageDescriptor) {
	if !c.isNew(oldName, m) {
		return
	}
	fields := c.Types[oldName]
	for _, number := range slices.Sorted(maps.Keys(fields)) {
		old, n := fields[number], protoreflect.FieldNumber(number)
		f, namesake := m.Fields().ByNumber(n), m.Fields().ByName(protoreflect.Name(old.Name))
		switch {
		case f != nil:
			c.field(old, f)
		case old.Gone:
		case old.Required:
			c.add("%s.%s was required and is gone; keep it", m.FullName(), old.Name)
		case namesake != nil && !m.ReservedRanges().Has(n):
			c.add("%s was field %d and is now field %d; give it the old number back, or reserve that", namesake.FullName(), number, namesake.Number())
		}
	}
	for _, f := range annotation.All(m.Fields()) {
		if old := fields[int32(f.Number())]; f.Cardinality() == protoreflect.Required && (!old.Required || old.Gone) {
			c.add("%s is newly required; make it optional", f.FullName())
		}
	}
}

func (c *comparison) field(old meaning, f protoreflect.FieldDescriptor) {
	if now := fieldOf(f); now.Name != old.Name && now.Was != old.Name && now.Name != old.Was {
		c.add("%s reuses the number %d of %s; give it a new number or, if it is only renamed, [(hotbay.was) = %[3]q]", f.FullName(), f.Number(), old.Name)
		return
	}
	c.types(string(f.FullName()), old, f, "add a field with a new number instead")
}

// types lets a message or an enum have another name, if its own numbers mean the same.
func (c *comparison) types(what string, old meaning, f protoreflect.FieldDescriptor, remedy string) {
	switch now := fieldOf(f); {
	case now.Form != old.Form || now.Enum != old.Enum:
		c.add("%s was %s and is now %s; %s", what, old.describe(), now.describe(), remedy)
	case now.Enum:
		c.enum(old.Type, held(f).Enum())
	case now.Type != "":
		c.message(old.Type, held(f).Message())
	}
}

func (c *comparison) enum(oldName string, e protoreflect.EnumDescriptor) {
	if !c.isNew(oldName, e) {
		return
	}
	values := c.Types[oldName]
	for _, number := range slices.Sorted(maps.Keys(values)) {
		old := values[number]
		if v := e.Values().ByName(protoreflect.Name(old.Name)); v != nil && int32(v.Number()) != number && !old.Gone {
			c.add("%s of %s was %d and is now %d; give it the old number back", old.Name, e.FullName(), number, v.Number())
		}
	}
}
