package enginetest

import (
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Payload is a pointer to a generated message that has an ID.
type Payload interface {
	MessageID() uint16
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func (p *Player) encode(v Payload) (uint16, any) {
	p.g.t.Helper()
	payload, err := v.Marshal()
	p.g.must(err)
	return v.MessageID(), payload
}

// Send is Player.Send for a generated message, or SendLatest if the schema makes that latest-wins.
func Send(p *Player, v Payload) {
	p.g.t.Helper()
	if _, latest := v.(interface{ LatestWins() }); latest {
		p.SendLatest(p.encode(v))
	} else {
		p.Send(p.encode(v))
	}
}

// Ask is Player.Ask for a generated message.
func Ask(p *Player, v Payload) Received {
	p.g.t.Helper()
	return p.Ask(p.encode(v))
}

// Do is Player.Do for a generated message.
func Do(p *Player, v Payload) Received {
	p.g.t.Helper()
	return p.Do(p.encode(v))
}

// Request is Player.Request for a generated message.
func Request(p *Player, v Payload) Message {
	p.g.t.Helper()
	return p.Request(p.encode(v))
}

// Answer sends a generated message as a request, and returns its answer. It fails the test if anything else comes.
func Answer[A Payload](p *Player, v interface {
	Payload
	NewAnswer() A
}) A {
	p.g.t.Helper()
	got, answer := Request(p, v), v.NewAnswer()
	if got.Refusal != 0 || got.ID != answer.MessageID() {
		p.g.t.Fatalf("%s sent a %T and got no %T, but %v", p.Name, v, answer, got)
	}
	p.g.must(answer.Unmarshal(got.Payload))
	return answer
}

// RefusedAs reports whether a refusal has the code of a value of the schema's refusals.
func (r Received) RefusedAs(refusal interface{ RefusalCode() uint32 }) bool {
	return slices.ContainsFunc(r, func(m Message) bool { return m.Refusal != 0 && m.GameCode == refusal.RefusalCode() })
}

// All lists the received messages of type T that decode.
func All[T any, P interface {
	*T
	Payload
}](r Received) (all []P) {
	for _, payload := range r.Texts(P(nil).MessageID()) {
		if v := P(new(T)); v.Unmarshal([]byte(payload)) == nil {
			all = append(all, v)
		}
	}
	return all
}

// Last is the last received message of type T, or nil.
func Last[T any, P interface {
	*T
	Payload
}](r Received) P {
	if all := All[T, P](r); len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

// Attribute lets generated code read an entity, as in messages.PlayerOf(entity).
func (e Entity) Attribute(name string) abi.Value { return valueOf(e.Attributes[name]) }

// AttributeMap is Attribute for a map.
func (e Entity) AttributeMap(name string) map[string]abi.Value {
	entries := map[string]abi.Value{}
	for path, value := range e.Attributes {
		if key, ok := strings.CutPrefix(path, name+"/"); ok {
			entries[key] = valueOf(value)
		}
	}
	return entries
}

// Attribute lets generated code read the player as the server has them.
func (p *Player) Attribute(name string) abi.Value { return p.Entity().Attribute(name) }

// AttributeMap is Attribute for a map.
func (p *Player) AttributeMap(name string) map[string]abi.Value { return p.Entity().AttributeMap(name) }

func valueOf(value any) abi.Value {
	switch value := value.(type) {
	case int64:
		return abi.IntValue(value)
	case float64:
		return abi.FloatValue(value)
	case string:
		return abi.StringValue(value)
	case []byte:
		return abi.BytesValue(value)
	}
	return abi.Value{}
}
