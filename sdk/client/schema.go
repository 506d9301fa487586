package client

import (
	"context"
	"fmt"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Payload is a pointer to a generated message that has an ID.
type Payload interface {
	MessageID() uint16
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// FromClients is a message that clients may send.
type FromClients interface {
	Payload
	FromClients()
}

// Send sends a generated message, as a latest-wins one if the schema says so. Such a one has the number 0.
func Send(c *Client, v FromClients) (uint64, error) {
	payload, err := v.Marshal()
	if err != nil {
		return 0, err
	}
	if _, latest := v.(interface{ LatestWins() }); latest {
		return 0, c.SendLatest(v.MessageID(), payload)
	}
	return c.Send(v.MessageID(), payload)
}

// Do is Client.Request for a generated message that has no answer. It returns when the message has been handled.
func Do(ctx context.Context, c *Client, v FromClients) error {
	_, err := request(ctx, c, v)
	return err
}

// Ask is Client.Request for a generated message and its answer.
func Ask[A Payload](ctx context.Context, c *Client, v interface {
	FromClients
	NewAnswer() A
}) (none A, err error) {
	got, err := request(ctx, c, v)
	if err != nil {
		return none, err
	}
	answer := v.NewAnswer()
	if got.ID != answer.MessageID() {
		return none, fmt.Errorf("message %d was answered with ID %d, where the schema says %d", v.MessageID(), got.ID, answer.MessageID())
	}
	if err := answer.Unmarshal(got.Payload); err != nil {
		return none, fmt.Errorf("the answer to message %d does not decode: %w", v.MessageID(), err)
	}
	return answer, nil
}

func request(ctx context.Context, c *Client, v FromClients) (Answer, error) {
	payload, err := v.Marshal()
	if err != nil {
		return Answer{}, err
	}
	return c.Request(ctx, v.MessageID(), payload)
}

// As reports whether an event is a whole message of type T, and gives that message.
func As[T any, P interface {
	*T
	Payload
}](e Event) (P, bool) {
	if e.Kind != Message && e.Kind != Latest || e.ID != P(nil).MessageID() {
		return nil, false
	}
	v := P(new(T))
	return v, v.Unmarshal(e.Payload) == nil
}

// Attribute makes an entity a stored.Source, which generated code reads.
func (e Entity) Attribute(name string) abi.Value { return e.Attrs[name] }

// AttributeMap makes an entity a stored.Source.
func (e Entity) AttributeMap(name string) map[string]abi.Value { return e.Maps[name] }
