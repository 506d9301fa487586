// Package seat owns what stays with a player's session wherever the player goes: the queue of their
// input and the outbox of their output. A change of scene hands over one pointer, so it can neither
// lose nor reorder a message.
package seat

import (
	"context"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// Identity is who a login proved to be.
type Identity struct {
	Player  uint64 `json:"player"`
	Account uint64 `json:"account"`
	Name    string `json:"name"`
	Guest   bool   `json:"guest,omitempty"`
	// Realm is the home of a player who is lent to this server, else empty.
	Realm string `json:"realm,omitempty"`
	// GridsOnly is set if their client has not said that it knows meshes.
	GridsOnly bool `json:"-" cbor:"grids_only,omitempty"`
}

// Output is what one tick or step has for one client.
type Output struct {
	// View is the body of a view frame, or empty. A Fresh one starts with a reset record.
	View  []byte
	Fresh bool
	// Frames are whole numbered frames, which follow the view.
	Frames []byte
	// Latest are whole frames of latest-wins messages.
	Latest []byte
}

// A Link is a client's session, as a scene sees it. Its methods may be called
// from any goroutine, return at once, keep none of their arguments, and never
// call back into a Player before they return.
// Two players' Links may be called at the same time.
type Link interface {
	Send(Output)
	// Close ends the session after what was sent has been delivered.
	Close(code protocol.CloseCode, reason string)
	// Address is the client's IP address.
	Address() string
}

// A Client is the Link of someone who has logged in over the network, and so can be handed over to another server.
type Client interface {
	Link
	// LoginURL is this server's URL as the client reaches it.
	LoginURL() string
	// Present waits for a sign of life, and reports false once the client's heartbeat is overdue.
	// If ctx ends first, the client gets the benefit of the doubt. Unlike the other methods, it blocks.
	Present(ctx context.Context) bool
}

// A Player is someone in the realm, as their session sees them. Its methods may be
// called from any goroutine and return at once.
type Player interface {
	// Receive queues a copy of one of the client's frames. It reports false when
	// the player's queue is full or they are Leaving; the caller then refuses the frame.
	Receive(in Input) bool
	// Leaving reports that the player's stay is ending, so that Receive will take nothing more.
	Leaving() bool
	// Pause stops view frames for an outage. Refresh resumes them with a fresh view.
	Pause()
	Refresh()
	// Leave says that the session is over. Frames already received still take effect.
	Leave()
}

// A Session is what another node needs to go on with a client's session.
type Session struct {
	// Received counts the client's frames so far. It sends those after them again.
	Received uint64
	Address  string
}

// A Mover is the Link of a session that can move to another node.
type Mover interface {
	Link
	// Freeze takes no more input, and never calls its Player again. It reports false for a session that is ending.
	// Unlike the other methods, it may wait for a call into the Player.
	Freeze() (Session, bool)
}
