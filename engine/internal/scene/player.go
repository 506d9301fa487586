package scene

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// ErrLeft reports a player who has left the server.
var ErrLeft = errors.New("the player has left")

// A Player is one login's stay in the realm. Its queue of input and its outbox
// travel with it, so a change of scene can neither lose nor reorder a message.
// Its exported methods may be called from any goroutine. It is the session's Seat.
type Player struct {
	// These three stand together because every tick reads them. The last two belong to the player's scene.
	link   Link
	paused bool
	out    outbox

	Identity

	mu      sync.Mutex
	scene   *Scene // nil while loading or travelling
	queue   queue
	awake   bool // the scene knows that the queue holds something
	evicted bool // no more frames are taken
	left    bool // nothing more is taken

	// lease is when a borrowed player stops being this server's to move.
	lease atomic.Pointer[time.Time]

	// The rest belongs to the scene that has the player.
	work      queue
	next      int // in work
	state     *state
	place     place
	strikes   Strikes
	status    abi.Status
	arrived   bool // the first scene has taken it in
	first     bool // this is its first login ever
	speed     float64
	ownSpeed  bool // a module has set speed
	mode      uint8
	committed uint64 // how far the scene that it came from had committed
	// generation is that of the modules which last touched it.
	generation uint64
	farewell   *departure
}

type queue struct {
	inputs          []input
	arena           []byte // the frames' bodies
	frames, notices int
}

// NewPlayer makes a player who can queue input while their state loads.
func NewPlayer(id Identity, link Link) *Player { return &Player{Identity: id, link: link} }

// Link is the player's session.
func (p *Player) Link() Link { return p.link }

// Load gives the player their saved rows and their account's strikes, before the first Admit.
// A borrowed player's state is never saved.
func (p *Player) Load(rows []Row, strikes Strikes) {
	owner := PlayerOwner(p.Player)
	if p.Realm != "" {
		owner = ""
	}
	p.state, p.strikes, p.first = loadState(owner, rows), strikes, p.Realm == ""
	for _, row := range rows {
		if row.Key == placeKey {
			p.place, p.first = readPlace(row), false
		}
	}
}

// Strikes are the account's faults, to be read once the player has left.
func (p *Player) Strikes() Strikes { return p.strikes }

// Scene is where the player is, or nil while they load or travel.
func (p *Player) Scene() *Scene {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.scene
}

// SetLease sets the time after which a borrowed player is frozen and sent home.
func (p *Player) SetLease(until time.Time) { p.lease.Store(&until) }

func (p *Player) put(in input) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	q := &p.queue
	switch {
	case p.left:
		return false
	case in.kind == inFrame:
		if p.evicted || q.frames >= maxQueuedFrames || len(q.arena) >= maxQueuedBytes {
			return false
		}
		q.frames++
		q.arena = append(q.arena, in.payload...)
		in.payload = q.arena[len(q.arena)-len(in.payload):]
	case in.kind == inNotice || in.kind == inForward:
		if q.notices >= maxQueuedNotices {
			return false
		}
		q.notices++
	}
	q.inputs = append(q.inputs, in)
	if p.scene != nil && !p.awake {
		p.awake = true
		p.scene.inbox.wake(p)
	}
	return true
}

// refill swaps the worked-off queue for the one that has filled meanwhile.
func (p *Player) refill() {
	empty := queue{inputs: emptied(p.work.inputs), arena: recycled(p.work.arena)}
	p.mu.Lock()
	p.work, p.queue, p.next, p.awake = p.queue, empty, 0, false
	p.mu.Unlock()
}

func (p *Player) setScene(s *Scene) {
	p.mu.Lock()
	p.scene = s
	p.mu.Unlock()
}

// control queues an order for the player's scene, after all that the player has queued.
func (p *Player) control(o order) {
	if !p.put(input{kind: inControl, order: o}) {
		miss(o)
	}
}

// miss tells whoever waits for an order's outcome that its player has left first.
func miss(o order) {
	if awaited, ok := o.(interface{ missed() }); ok {
		awaited.missed()
	}
}

// shut takes no more input, and returns the frames that never had their turn. t may be nil.
func (p *Player) shut(t tape) (frames []input) {
	p.mu.Lock()
	p.left, p.scene = true, nil
	taken, queued := p.work.inputs[p.next:], p.queue.inputs
	p.queue, p.next = queue{}, len(p.work.inputs)
	p.mu.Unlock()
	if t != nil {
		queued = t.queue(p, true, queued)
	}
	for _, in := range append(taken, queued...) {
		switch in.kind {
		case inFrame:
			frames = append(frames, in)
		case inControl:
			miss(in.order)
		}
	}
	return frames
}

// Abandon ends the stay of a player who is in no scene.
func (p *Player) Abandon(code protocol.CloseCode, reason string) {
	var refusals []byte
	for _, in := range p.shut(nil) {
		refusals = protocol.AppendRefused(refusals, in.number, in.messageID(), leaving.code, leaving.reason)
	}
	if len(refusals) > 0 {
		p.link.Send(Output{Frames: refusals})
	}
	p.link.Close(code, reason)
}

// Receive implements Seat.
func (p *Player) Receive(number uint64, t protocol.FrameType, body []byte) bool {
	return p.put(input{kind: inFrame, frame: t, number: number, payload: body})
}

// Leaving implements Seat.
func (p *Player) Leaving() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.evicted || p.left
}

// Notify queues a message for the modules where the player is.
func (p *Player) Notify(n *Notice) bool { return p.put(input{kind: inNotice, notice: n}) }

// Forward queues a message for the player's client.
func (p *Player) Forward(n *Notice) bool { return p.put(input{kind: inForward, notice: n}) }

// Reply queues an EventReply for n.Module, wherever the player is.
func (p *Player) Reply(n *Notice) { p.put(input{kind: inReply, notice: n}) }
