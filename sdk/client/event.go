package client

import (
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
	"github.com/hotbay-engine/hotbay/sdk/protocol/link"
)

// EventKind says which fields of an Event hold.
type EventKind string

// The kinds of event, each with its fields.
const (
	// Joined starts a view of a scene and map: every entity is forgotten, and an
	// Enter follows for each other one in view. Scene, Map, Entity, X, Y.
	Joined EventKind = "joined"
	// Refreshed is as Joined, but for the same place, after an outage or a slow link.
	Refreshed EventKind = "refreshed"
	// Message: ID, Payload.
	Message EventKind = "message"
	// Latest is a latest-wins message about an entity: Entity, ID, Payload.
	Latest EventKind = "latest"
	// Refused: Number, ID (protocol.MoveID for a move request), Refusal, Reason, GameCode.
	Refused EventKind = "refused"
	// Enter: Entity, EntityKind, Name, Type, X, Y.
	Enter EventKind = "enter"
	// Leave: Entity.
	Leave EventKind = "leave"
	// Move is a change of course: Entity, X, Y, Moving, Path unless it is steered,
	// and Number if it obeys a request of this client.
	Move EventKind = "move"
	// Attribute: Entity, Name, Key, Value, which is of kind abi.None for a deletion.
	Attribute EventKind = "attribute"
	// Cell is a cell that a module blocked or freed: X, Y, Blocked. On a mesh, X is a polygon.
	Cell EventKind = "cell"
	// Status: Status.
	Status EventKind = "status"
	// Interrupted starts an outage, and Resumed ends it. Nothing sent meanwhile is lost.
	Interrupted EventKind = "interrupted"
	Resumed     EventKind = "resumed"
	// Travelling says that the session is over and the client is on its way to a
	// mirror or home, as after a restart of the server: URL, Code, Reason. Frames are numbered from 1 again.
	Travelling EventKind = "travelling"
	// Closed is the last event: Code, Reason. Client.Err has it as an error.
	Closed EventKind = "closed"
)

// An Event is one thing that happened. The receiver owns its slices.
type Event struct {
	Kind EventKind

	ID      uint16
	Refusal protocol.Refusal
	Code    protocol.CloseCode
	Payload []byte
	Number  uint64
	Reason  string
	// GameCode is a value of the schema's refusals, or 0.
	GameCode uint32

	Entity          uint64
	EntityKind      abi.EntityKind
	Moving, Blocked bool
	X, Y            float64
	Path            []protocol.Point
	// On a mesh, Height goes with X and Y, and Legs with Path.
	Height          float64
	Legs            []protocol.Leg
	Name, Type, Key string
	Value           abi.Value

	Scene, Map, URL string
	Status          *protocol.Status
}

// JSON decodes a message's payload into v.
func (e Event) JSON(v any) error { return Answer{e.ID, e.Payload}.JSON(v) }

// deafWait is how long a closing client waits for its events to be read.
const deafWait = time.Second

// deliver hands over the pending events.
func (c *Client) deliver() {
	for i := 0; i < len(c.pending) && !c.deaf; i++ {
		select {
		case c.events <- c.pending[i]:
		default:
			c.deliverSlowly(c.pending[i])
		}
	}
	clear(c.pending)
	if c.pending = c.pending[:0]; cap(c.pending) > 32 {
		c.pending = nil
	}
}

func (c *Client) deliverSlowly(e Event) {
	c.stall(true)
	defer c.stall(false)
	select {
	case c.events <- e:
	case <-c.closing:
		select {
		case c.events <- e:
		case <-c.life.Done():
			c.deaf = true
		case <-time.After(deafWait):
			c.deaf = true
		}
	}
}

// stall keeps the time in which the client does not read from counting as the server's silence.
func (c *Client) stall(on bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l := c.conn; l != nil {
		l.stalled, l.s.heardAt = on, link.Now()
	}
}
