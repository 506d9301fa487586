// Package request holds what modules ask of other scenes and of the realm, as plain data.
package request

import (
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A Notice is a message from elsewhere in the realm, for modules unless it is ForClients.
type Notice struct {
	ID         uint16
	Payload    []byte
	ForClients bool
	FromScene  string
	// From is the player that the sender's transaction was about, and Cause the one whose action led to it.
	From, Cause uint64
	// Hops counts the notices and posts that have led to it.
	Hops int `cbor:",omitempty"`
	// Asker is set for a client's message that has been forwarded, and for what answers that. A Refusal is such an answer.
	Asker   Asker    `cbor:",omitzero"`
	Refusal *Refusal `cbor:",omitempty"`
}

// An Asker is a client's frame that has yet to be answered or refused. Its zero value is nobody's.
type Asker struct {
	Player, Number uint64
	ID             uint16
	// Awaits is set for a request, which is answered even if no handler replies.
	Awaits bool
	// Stay tells the player's logins apart, since each numbers its frames from 1.
	Stay uint64 `cbor:",omitempty"`
}

// A Refusal is as a client is told it.
type Refusal struct {
	Code   protocol.Refusal
	Reason string
}

// Answers reports that a notice with an Asker is on its way back.
func (n *Notice) Answers() bool { return n.ForClients || n.Refusal != nil }

// Weight is what a notice counts for in a queue.
func (n *Notice) Weight() int { return 1 + len(n.Payload)/1024 }

// Serve asks a service on behalf of a Module. The reply goes to Player, or to the scene if that is 0.
type Serve struct {
	Service, Module string
	Payload         []byte
	Timeout         time.Duration
	Player, Cause   uint64
	// Account is the Player's.
	Account uint64
	// Key names the timer that waits for the reply. It is empty if the module takes no replies.
	Key string
}

// Closing says that this instance should get no more players.
type Closing struct{}

// Send takes a notice to a Player, to a Scene or to all, as its Route says.
type Send struct {
	Route  abi.Route
	Player uint64
	Scene  string
	Notice *Notice
}

// EnterInstance opens an instance unless it is open, and brings players there.
type EnterInstance struct {
	Template, Key string
	Params        []byte
	Players       []uint64
}

// FileTicket signs players up for a match. From is the player that its transaction was about.
type FileTicket struct {
	Activity, Template string
	Data               []byte
	Members            []Member
	From               uint64
}

// A Member is one player on a ticket.
type Member struct {
	Player uint64
	Level  int32
	Power  int64
}

// CancelTicket withdraws a player's sign-up.
type CancelTicket struct{ Player uint64 }
