package model

import (
	"math"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/hotbay-engine/hotbay/internal/annotation"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// maxAttributeName is the engine's limit, in bytes.
const maxAttributeName = 128

// route gives messages their IDs, senders and answers.
func (l *loader) route() {
	owners := map[uint64]*Message{}
	for _, m := range l.schema.Messages {
		d := l.descriptor(m.Named)
		switch o := annotation.OfMessage(d); {
		case !o.HasID && (o.From != 0 || o.Answer != "" || o.Latest):
			l.refuse(d, "%s has the option from, answer or latest, but no ID; add: option (hotbay.id) = NUMBER;", d.Name())
		case !o.HasID:
		case o.ID < uint64(abi.FirstMessage) || o.ID > math.MaxUint16:
			l.refuse(d, "%s has the ID %d; use one from %d to %d", d.Name(), o.ID, abi.FirstMessage, math.MaxUint16)
		case owners[o.ID] != nil:
			other := owners[o.ID]
			l.refuse(d, "%s has the ID %d, as has %s in %s; give each its own", d.Name(), o.ID, other.FullName, other.File)
		default:
			owners[o.ID] = m
			m.ID, m.From, m.Latest = uint16(o.ID), o.From, o.Latest
		}
	}
	for _, m := range l.schema.WithID() {
		l.findAnswer(m)
	}
	for _, m := range l.schema.WithID() {
		if m.Answer != nil && m.Answer.From == 0 && m.Answer.Answer == nil {
			m.Answer.From = annotation.Server
		}
	}
	for _, m := range l.schema.WithID() {
		if m.From == 0 {
			m.From = annotation.Clients
		}
	}
}

func (l *loader) findAnswer(m *Message) {
	d := l.descriptor(m.Named)
	name := annotation.OfMessage(d).Answer
	if name == "" {
		return
	}
	// As for a field's type, the innermost scope wins, and a leading dot starts at the top.
	scope := d.FullName()
	for m.Answer == nil && scope != "" && name[0] != '.' {
		m.Answer = l.messages[scope+"."+protoreflect.FullName(name)]
		scope = scope.Parent()
	}
	if m.Answer == nil {
		m.Answer = l.messages[protoreflect.FullName(strings.TrimPrefix(name, "."))]
	}
	switch {
	case m.Answer == nil:
		l.refuse(d, "the answer of %s is %q, but there is no such message; one of another package needs its full name", d.Name(), name)
	case !annotation.OfMessage(l.descriptor(m.Answer.Named)).HasID:
		l.refuse(d, "the answer of %s is %s, which has no ID; give it one", d.Name(), name)
	case m.Latest || m.Answer.Latest:
		l.refuse(d, "%s has an answer, so neither can be latest-wins, which may be dropped; remove one of the options", d.Name())
	case m.From == annotation.Server:
		l.refuse(d, "%s has an answer, but only the server sends it; clients do not answer", d.Name())
	}
}

// checkRequired refuses a message that requires itself, since none of its values is complete.
func (l *loader) checkRequired() {
	for _, m := range l.schema.Messages {
		if requires(m, m, map[*Message]bool{}) {
			l.refuse(l.descriptor(m.Named), "%s contains itself through required fields; make one of them optional", m.FullName)
		}
	}
}

func requires(m, target *Message, seen map[*Message]bool) bool {
	seen[m] = true
	for _, f := range m.Fields {
		if f.Required && f.Message != nil && (f.Message == target || !seen[f.Message] && requires(f.Message, target, seen)) {
			return true
		}
	}
	return false
}

func (l *loader) checkAttributes() {
	first := map[string]*Attribute{}
	for _, list := range l.schema.Attributes {
		message := l.descriptor(list.Named)
		if annotation.OfMessage(message).HasID {
			l.refuse(message, "%s lists attributes, so it is never sent; remove its ID", message.Name())
		}
		for i, a := range list.Fields {
			d, other := message.Fields().Get(i), first[a.Stored]
			switch oneof := d.ContainingOneof(); {
			case a.Repeated:
				l.refuse(d, "the attribute %s is repeated; make it a map, or a message that holds the list", a.Name)
			case oneof != nil && !oneof.IsSynthetic():
				l.refuse(d, "the attribute %s is in a oneof; make it a message that holds the oneof", a.Name)
			case a.Key != nil && a.Key.Kind == protoreflect.BoolKind:
				l.refuse(d, "the attribute %s has keys of type bool; use strings or integers", a.Name)
			case d.HasDefault():
				l.refuse(d, "the attribute %s has a default, but an absent attribute reads as zero; set it in OnConnect", a.Name)
			case len(a.Stored) > maxAttributeName || a.Stored[0] == '$' || Printable(a.Stored) != a.Stored:
				l.refuse(d, "%.40q cannot name an attribute; use up to %d bytes of text, not starting with $", a.Stored, maxAttributeName)
			case other != nil && !alike(a, other):
				l.refuse(d, "the attribute %s is declared elsewhere with another type, audience or keeping; make them agree", a.Stored)
			default:
				first[a.Stored] = a
			}
		}
	}
}

func alike(a, b *Attribute) bool {
	sameKeys := a.Key == b.Key || a.Key != nil && b.Key != nil && a.Key.Kind == b.Key.Kind
	sameValues := a.Kind == b.Kind && a.Message == b.Message && a.Enum == b.Enum
	return sameKeys && sameValues && a.Audience == b.Audience && a.Keeping == b.Keeping
}

// checkRefusals keeps codes apart across enums, since a client is told only the number.
func (l *loader) checkRefusals() {
	owners := map[int32]string{}
	for _, e := range l.schema.Enums {
		for i, v := range e.Values {
			d := l.declared[e.FullName].(protoreflect.EnumDescriptor).Values().Get(i)
			switch {
			case !e.Refusals && annotation.Reason(d) != "":
				l.refuse(d, "%s has a reason, but its enum lacks: option (hotbay.refusals) = true;", v.Name)
			case !e.Refusals || v.Number == 0 || v.Alias:
			case v.Number < 0:
				l.refuse(d, "the refusal %s has a negative code; use 1 or more", v.Name)
			case owners[v.Number] != "":
				l.refuse(d, "the refusal %s has the code %d, as has %s; give each its own", v.Name, v.Number, owners[v.Number])
			default:
				owners[v.Number] = e.FullName + "." + v.Name
			}
		}
	}
}
