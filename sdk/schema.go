package sdk

import (
	"slices"
)

// A schema is what one generated package has registered.
type schema struct {
	descriptors string
	declare     func(*Module)
}

var schemas []schema

// RegisterSchema is for generated code. Every module that imports that code declares its attributes,
// and carries its descriptors to the server.
func RegisterSchema(descriptors string, declare func(m *Module)) {
	schemas = append(schemas, schema{descriptors, declare})
}

func (m *Module) useSchemas() {
	for _, s := range schemas {
		m.manifest.Descriptors += s.descriptors
		s.declare(m)
	}
}

// Generated is a pointer to any generated message.
type Generated interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// A Payload is a pointer to a generated message that has an ID.
type Payload interface {
	Generated
	MessageID() uint16
}

func isLatest(v Payload) bool {
	_, latest := v.(interface{ LatestWins() })
	return latest
}

// Handled is a message that clients, NPCs or modules may send.
type Handled[T any] interface {
	*T
	Payload
	Senders() (clients, others bool)
}

// Answered is a message that a handler answers with an A.
type Answered[T any, A Payload] interface {
	Handled[T]
	NewAnswer() A
}

// FromModules is a message that modules may send.
type FromModules interface {
	Payload
	FromModules()
}

// Handle takes the messages of one type, from those who the schema says may send it.
// A payload that does not decode is refused before the handler runs.
//
//	sdk.Handle(m, func(tx *sdk.Tx, msg sdk.Message, cast *messages.Cast) error { … })
func Handle[T any, P Handled[T]](m *Module, h func(tx *Tx, msg Message, v P) error, options ...Option) {
	m.handleTyped(P(nil), decoding(h), options)
}

func (m *Module) handleTyped(kind interface {
	Payload
	Senders() (clients, others bool)
}, h Handler, options []Option) {
	clients, others := kind.Senders()
	// A handler that runs In a scene takes modules' messages anyway.
	others = others && !(clients && slices.ContainsFunc(options, func(o Option) bool { return o.scene != "" }))
	if clients {
		m.Handle(kind.MessageID(), h, options...)
	}
	if clients && isLatest(kind) {
		m.HandleLatest(kind.MessageID(), h, options...)
	}
	if others {
		m.Listen(kind.MessageID(), h, options...)
	}
}

// Answer is Handle for a message that has an answer, which the handler returns. If that is nil, nothing is sent,
// as after a Forward.
//
//	sdk.Answer(m, func(tx *sdk.Tx, msg sdk.Message, greet *messages.Greet) (*messages.Greeting, error) { … })
func Answer[T, A any, P Answered[T, R], R interface {
	*A
	Payload
}](m *Module, h func(tx *Tx, msg Message, v P) (R, error), options ...Option) {
	Handle(m, func(tx *Tx, msg Message, v P) error {
		answer, err := h(tx, msg, v)
		if err == nil && answer != nil {
			Respond(msg, answer)
		}
		return err
	}, options...)
}

// OnReturn is Module.OnReturn for the posts of one type.
func OnReturn[T any, P interface {
	*T
	FromModules
}](m *Module, h func(tx *Tx, msg Message, v P) error, options ...Option) {
	m.OnReturn(P(nil).MessageID(), decoding(h), options...)
}

func decoding[T any, P interface {
	*T
	Payload
}](h func(tx *Tx, msg Message, v P) error) Handler {
	return func(tx *Tx, msg Message) error {
		v := P(new(T))
		if err := v.Unmarshal(msg.Payload); err != nil {
			return Veto("the payload does not decode: " + err.Error())
		}
		return h(tx, msg, v)
	}
}

// Marshal gives a generated message's bytes, for a scene's store, a timer or a ticket.
func Marshal(v Generated) []byte {
	b, err := v.Marshal()
	if err != nil {
		panic(err)
	}
	return b
}

// Unmarshal reads what Marshal has written. No bytes are an empty message, and the result is never nil.
func Unmarshal[T any, P interface {
	*T
	Generated
}](b []byte) (P, error) {
	v := P(new(T))
	return v, v.Unmarshal(b)
}

// Encode gives a message's ID and bytes, for a method that takes those.
func Encode(v Payload) (id uint16, payload []byte) { return v.MessageID(), Marshal(v) }

// Decode reads a payload that came with an ID, such as a Letter's. It reports whether that is a whole T.
func Decode[T any, P interface {
	*T
	Payload
}](id uint16, payload []byte) (v P, ok bool) {
	v = new(T)
	return v, id == v.MessageID() && v.Unmarshal(payload) == nil
}
