package golang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/cmd/internal/generate/model"
	"github.com/hotbay-engine/hotbay/internal/annotation"
)

const sdkPath = "github.com/hotbay-engine/hotbay/sdk"

// glue writes what concerns Hotbay. A message's part is only methods, by which the SDK's generic functions know it.
func (e *emitter) glue() {
	e.file("hotbay", ".gen.go", func() {
		for _, m := range e.schema.WithID() {
			e.route(m)
		}
		for _, enum := range e.schema.Enums {
			if enum.Refusals {
				e.refusals(enum)
			}
		}
	})
	if len(e.schema.Attributes) > 0 {
		e.file("attributes", ".gen.go", func() {
			for _, list := range e.schema.Attributes {
				e.readers(list)
			}
		})
	}
	if e.ForModules {
		e.file("module", ".gen.go", func() {
			for _, list := range e.schema.Attributes {
				e.accessors(list)
			}
			e.registration()
		})
	}
}

func (e *emitter) route(m *model.Message) {
	name := e.names[&m.Named]
	e.Line("\nfunc (*%s) MessageID() uint16 { return %d }", name, m.ID)
	if m.From != annotation.Server {
		// NPCs reach a handler for clients too.
		others := m.From&annotation.Modules != 0 || m.From&annotation.NPCs != 0 && !m.FromClients()
		e.Line("func (*%s) Senders() (clients, others bool) { return %t, %t }", name, m.FromClients(), others)
	}
	for i, sender := range []annotation.Senders{annotation.Clients, annotation.NPCs, annotation.Modules} {
		if m.From&sender != 0 {
			e.Line("func (*%s) From%s() {}", name, []string{"Clients", "NPCs", "Modules"}[i])
		}
	}
	if m.Latest {
		e.Line("func (*%s) LatestWins() {}", name)
	}
	if m.Answer != nil {
		e.Line("func (*%s) NewAnswer() *%s { return &%[2]s{} }", name, e.names[&m.Answer.Named])
	}
}

func (e *emitter) refusals(enum *model.Enum) {
	e.Line("\n// RefusalCode makes the value a veto that a handler can return.")
	e.Line("func (v %s) RefusalCode() uint32 { return uint32(v) }", e.names[&enum.Named])
	e.Line("\n// Error is the reason that the sender is told.")
	e.describe(enum, "Error", `"refusal " + `, func(v *model.Value) string { return v.Reason })
}

// form names how a type is kept in an attribute.
func (e *emitter) form(t model.Type) string {
	e.imports[sdkPath+"/stored"] = true
	if t.Message != nil {
		return "stored.Message[" + strings.TrimPrefix(e.typeOf(t), "*") + "]()"
	}
	switch t.Holder() {
	case "bool", "string", "bytes":
		return "stored." + model.Pascal(t.Holder()) + "()"
	case "float", "double":
		return "stored.Float[" + e.typeOf(t) + "]()"
	}
	return "stored.Int[" + e.typeOf(t) + "]()"
}

func (e *emitter) keyForm(t model.Type) string {
	if t.Holder() == "string" {
		return "stored.StringKey()"
	}
	return "stored.IntKey[" + e.typeOf(t) + "]()"
}

// accessors writes what reads and writes an entity's attributes in a handler.
func (e *emitter) accessors(list *model.Attributes) {
	owner := e.names[&list.Named]
	e.Blank()
	e.comment(list.Comment)
	if len(list.Comment) > 0 {
		e.Line("//")
	}
	e.Line("// Convert an entity to reach its attributes: %s(entity).\ntype %[1]s sdk.Entity", owner)
	for _, a := range list.Fields {
		name, value, form := e.names[a], e.typeOf(a.Type), e.form(a.Type)
		where := fmt.Sprintf("sdk.Entity(e), %q", a.Stored)
		e.Blank()
		e.comment(a.Comment)
		if a.Key != nil {
			e.Line("func (e %s) %s() sdk.TypedMap[%s, %s] {", owner, name, e.typeOf(*a.Key), value)
			e.Line("return sdk.MapOf(%s, %s, %s)\n}", where, e.keyForm(*a.Key), form)
			continue
		}
		e.Line("func (e %s) %s() %s { return sdk.Get(%s, %s) }\n", owner, name, value, where, form)
		e.Line("func (e %s) Set%s(v %s) { sdk.Set(%s, %s, v) }", owner, name, value, where, form)
		e.Line("func (e %s) Has%s() bool { return sdk.Entity(e).Has(%q) }", owner, name, a.Stored)
		e.Line("func (e %s) Delete%s() { sdk.Entity(e).Delete(%q) }", owner, name, a.Stored)
	}
}

// readers writes the attributes' names, and what reads them outside a transaction.
func (e *emitter) readers(list *model.Attributes) {
	e.imports[sdkPath+"/stored"] = true
	view, maker := e.names[viewOf{list}], e.names[makerOf{list}]
	e.Line("\n// The names of %s's attributes in the engine.\nconst (", e.names[&list.Named])
	for _, a := range list.Fields {
		e.Line("%s = %q", e.names[nameOf{a}], a.Stored)
	}
	e.Line(")\n\n// A %s reads attributes. One that is absent, or that its source is not told, is zero.", view)
	e.Line("type %s struct{ source stored.Source }", view)
	e.Line("\n// %s reads a client's entity, an NPC, a sighting, or a test's player or entity.", maker)
	e.Line("func %s(source stored.Source) %s { return %[2]s{source} }", maker, view)
	for _, a := range list.Fields {
		name, value, form := e.names[a], e.typeOf(a.Type), e.form(a.Type)
		e.Blank()
		e.comment(a.Comment)
		if a.Key != nil {
			e.Line("func (v %s) %s() map[%s]%s {", view, name, e.typeOf(*a.Key), value)
			e.Line("return stored.ReadMap(v.source.AttributeMap(%q), %s, %s)\n}", a.Stored, e.keyForm(*a.Key), form)
		} else {
			e.Line("func (v %s) %s() %s { return %s.ReadOrZero(v.source.Attribute(%q)) }", view, name, value, form, a.Stored)
		}
	}
}

// registration makes every module that imports the package declare the attributes and carry the descriptors.
func (e *emitter) registration() {
	e.imports[sdkPath] = true
	e.Line("\n// AllMessages gives an empty value of each message that has an ID, for code that finds one by its ID or name.")
	e.Line("func AllMessages() []sdk.Payload {\nreturn []sdk.Payload{")
	for _, m := range e.schema.WithID() {
		e.Line("&%s{},", e.names[&m.Named])
	}
	e.Line("}\n}")
	e.Line("\nfunc init() {\nsdk.RegisterSchema(descriptors, func(m *sdk.Module) {")
	declared := map[string]bool{}
	for _, list := range e.schema.Attributes {
		for _, a := range list.Fields {
			if !declared[a.Stored] {
				audience := []string{"Server", "Owner", "Public"}[a.Audience]
				e.Line("m.Declare(%q, sdk.%s, sdk.%s)", a.Stored, audience, []string{"Durable", "Lazy", "Unsaved"}[a.Keeping])
			}
			declared[a.Stored] = true
		}
	}
	e.Line("})\n}\n\n// descriptors is the schema as a FileDescriptorSet, by which the server shows payloads and checks swaps.")
	var lines []string
	for chunk := range slices.Chunk(e.schema.Descriptors, 40) {
		lines = append(lines, fmt.Sprintf("%+q", chunk))
	}
	e.Line("const descriptors = \"\" +\n%s", strings.Join(lines, " +\n"))
}
