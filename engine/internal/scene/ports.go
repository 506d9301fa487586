package scene

import (
	"strconv"
	"strings"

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
}

// Output is what one tick has for one client.
type Output struct {
	// View is the body of a view frame, or empty. A Fresh one starts with a reset record.
	View  []byte
	Fresh bool
	// Frames are whole numbered frames, which follow the view.
	Frames []byte
}

// A Link is a client's session, as a scene sees it. Its methods may be called
// from any goroutine, return at once, keep none of their arguments, and never
// call back into a Seat before they return.
type Link interface {
	Send(Output)
	// Close ends the session after what was sent has been delivered.
	Close(code protocol.CloseCode, reason string)
	// Address is the client's IP address.
	Address() string
}

// A Seat is a player in the realm, as its session sees it. Its methods may be
// called from any goroutine and return at once.
type Seat interface {
	// Receive queues a copy of one of the client's numbered frames. It reports
	// false when the player's queue is full or they are Leaving; the caller then refuses the frame.
	Receive(number uint64, t protocol.FrameType, body []byte) bool
	// Leaving reports that the player's stay is ending, so that Receive will take nothing more.
	Leaving() bool
	// Pause stops view frames for an outage. Refresh resumes them with a fresh view.
	Pause()
	Refresh()
	// Leave says that the session is over. Frames already received still take effect.
	Leave()
}

// An OwnerID names whose saved rows these are: "p:" and a player's ID, "s:" and
// a scene's name, or another prefix for the engine's own records.
type OwnerID string

// PlayerOwner is the owner of a player's rows.
func PlayerOwner(id uint64) OwnerID { return OwnerID("p:" + strconv.FormatUint(id, 10)) }

// SceneOwner is the owner of a permanent scene's rows.
func SceneOwner(name string) OwnerID { return OwnerID("s:" + name) }

// Player is the owner's player ID, if it is a player.
func (o OwnerID) Player() (uint64, bool) {
	digits, ok := strings.CutPrefix(string(o), "p:")
	id, err := strconv.ParseUint(digits, 10, 64)
	return id, ok && err == nil
}

// Scene is the owner's scene name, if it is a scene.
func (o OwnerID) Scene() (string, bool) { return strings.CutPrefix(string(o), "s:") }

// A Row is one saved value. Key and Value are arbitrary bytes. In a Batch, a nil
// Value deletes the row.
type Row struct {
	Owner OwnerID `json:"owner"`
	Key   string  `json:"key"`
	Value []byte  `json:"value"`
}

// A Batch is saved whole or not at all, after every batch before it. Saving it
// twice in a row is the same as saving it once. An empty one is only a barrier.
type Batch struct {
	Rows  []Row
	Posts []Post
}

// A Store saves batches off the tick.
type Store interface {
	// Commit takes over the batch and returns at once. It never gives up: done,
	// unless nil, is called when the batch is safe, in the order of the commits,
	// and must not block.
	Commit(b Batch, done func())
	// Down is the reason why commits are not going through, or nil. It is cheap.
	Down() error
}
