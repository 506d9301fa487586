package enginetest

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Message is one that a player has received, or the refusal of one that they sent.
type Message struct {
	ID      uint16
	Payload []byte
	// Refusal is 0 unless this is a refusal, which has a Reason.
	Refusal protocol.Refusal
	Reason  string
	// GameCode is a value of the schema's refusals, or 0.
	GameCode uint32
	// Latest is set for a latest-wins message.
	Latest bool

	// settles is the number of the player's frame that it answers or refuses.
	settles uint64
}

func (m Message) String() string {
	if m.Refusal != 0 {
		return fmt.Sprintf("%d refused (%v): %s", m.ID, m.Refusal, m.Reason)
	}
	return fmt.Sprintf("%d %q", m.ID, m.Payload)
}

// Received is messages in the order that they came.
type Received []Message

// Texts lists the payloads of one ID.
func (r Received) Texts(id uint16) (texts []string) {
	for _, m := range r {
		if m.ID == id && m.Refusal == 0 {
			texts = append(texts, string(m.Payload))
		}
	}
	return texts
}

// Text is the last payload of an ID, or "".
func (r Received) Text(id uint16) string {
	if texts := r.Texts(id); len(texts) > 0 {
		return texts[len(texts)-1]
	}
	return ""
}

// JSON decodes the last payload of an ID into v, and reports whether there was one that fits.
func (r Received) JSON(id uint16, v any) bool { return json.Unmarshal([]byte(r.Text(id)), v) == nil }

// Refused is the reason of the first refusal, or "".
func (r Received) Refused() string {
	for _, m := range r {
		if m.Refusal != 0 {
			return cmp.Or(m.Reason, m.Refusal.String())
		}
	}
	return ""
}
