// Package request holds what modules ask of other scenes and of the realm, as plain data.
package request

import (
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// A Notice is a message from elsewhere in the realm, for modules unless it is ForClients.
type Notice struct {
	ID         uint16
	Payload    []byte
	ForClients bool
	FromScene  string
	// From is the player that the sender's transaction was about, and Cause the one whose action led to it.
	From, Cause uint64
}

// Weight is what a notice counts for in a queue.
func (n *Notice) Weight() int { return 1 + len(n.Payload)/1024 }

// Serve asks a service on behalf of a Module. The reply goes to Player, or to the scene if that is 0.
type Serve struct {
	Service, Module string
	Payload         []byte
	Timeout         time.Duration
	Player, Cause   uint64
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
