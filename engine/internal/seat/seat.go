package seat

import (
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// The limits of a seat. docs/limits.md says what happens past each.
const (
	maxFrames     = 256     // a client's frames waiting for their turn
	maxFrameBytes = 1 << 20 // and their bytes
	maxLatestIDs  = 32      // its latest-wins messages
	// spareBytes is the most memory that an empty buffer keeps.
	spareBytes = 16 << 10
)

// An Input is one of a client's frames or, if Order is set, something from the realm.
// The Payload of a latest-wins message is as that of any other, and its Number is 0.
type Input struct {
	Frame   protocol.FrameType `cbor:",omitempty"`
	Number  uint64             `cbor:",omitempty"`
	Payload []byte             `cbor:",omitempty"`
	Moment  protocol.Moment    `cbor:",omitzero"`
	// Trip is the round trip to the client, as the server has measured it.
	Trip time.Duration `cbor:",omitempty"`
	// Order is of a type that only the scene knows.
	Order any `cbor:",omitempty"`
}

// MessageID is the ID under which a frame is refused.
func (in *Input) MessageID() uint16 {
	if in.Frame != protocol.FrameMessage && in.Frame != protocol.FrameRequest && in.Frame != protocol.FrameLatest {
		return protocol.MoveID
	}
	if len(in.Payload) < 2 {
		return 0
	}
	return binary.LittleEndian.Uint16(in.Payload)
}

// A Host takes a seat's input.
type Host interface {
	// Wake says that input has come since the last Refill. It is called from any goroutine, and returns at once.
	Wake()
}

// A Seat is one login's stay in the realm. Any goroutine may add input. Only the scene that
// the seat is attached to takes it, and uses the Outbox.
type Seat struct {
	Outbox
	// lease is when a borrowed player stops being this server's to move.
	lease atomic.Pointer[time.Time]

	mu       sync.Mutex
	host     Host
	attached bool
	filling  queue
	awake    bool // the host knows that the queue holds something
	leaving  bool // no more frames are taken
	closed   bool // nothing more is taken

	// taken is the input that the scene is working through, and next how far it has got.
	taken queue
	next  int
}

type queue struct {
	inputs []Input
	arena  []byte // the frames' bodies
	// notices is the weight of those among the inputs, and dropped counts those that had no room.
	frames, latest, notices, dropped int
}

// New makes a seat that is attached to no scene yet.
func New(link Link) *Seat { return &Seat{Outbox: Outbox{link: link}} }

// SetLease sets the time after which a borrowed player is frozen and sent home.
func (s *Seat) SetLease(until time.Time) { s.lease.Store(&until) }

// Lapsed reports that the seat has a lease, which is over.
func (s *Seat) Lapsed(now time.Time) bool {
	until := s.lease.Load()
	return until != nil && !now.Before(*until)
}

// Attach gives the seat to a host, which must look for input that has waited.
func (s *Seat) Attach(h Host) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.host, s.attached = h, true
}

// Detach takes the seat from its host. Input waits for the next.
func (s *Seat) Detach() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.attached = false
}

// Host returns the latest host, or nil, and whether the seat is still attached to it.
func (s *Seat) Host() (h Host, attached bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.host, s.attached
}

// Receive implements Player.
func (s *Seat) Receive(in Input) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := &s.filling
	switch {
	case s.leaving:
		return false
	case in.Frame == protocol.FrameLatest:
		return s.putLatest(in)
	case q.frames >= maxFrames || len(q.arena) >= maxFrameBytes:
		return false
	}
	q.frames++
	q.arena = append(q.arena, in.Payload...)
	in.Payload = q.arena[len(q.arena)-len(in.Payload):]
	return s.put(in)
}

// putLatest queues a latest-wins message, in the place of one of its ID that still waits.
func (s *Seat) putLatest(in Input) bool {
	q := &s.filling
	for i := range q.inputs {
		if old := &q.inputs[i]; old.Frame == protocol.FrameLatest && old.MessageID() == in.MessageID() {
			old.Payload = append(old.Payload[:0], in.Payload...)
			return true
		}
	}
	if q.latest == maxLatestIDs {
		return false
	}
	q.latest++
	in.Payload = slices.Clone(in.Payload)
	return s.put(in)
}

// PutNotice is PutOrder for a message from elsewhere. It drops that if the weight of those that wait is at a limit.
func (s *Seat) PutNotice(notice any, weight, limit int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.filling.notices >= limit {
		s.filling.dropped++
		return false
	}
	s.filling.notices += weight
	return s.put(Input{Order: notice})
}

// Notices is the weight of those that wait to be taken.
func (s *Seat) Notices() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.filling.notices
}

// PutOrder queues an order behind all other input. It reports false if the seat is closed.
func (s *Seat) PutOrder(order any) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.put(Input{Order: order})
}

func (s *Seat) put(in Input) bool {
	if s.closed {
		return false
	}
	s.filling.inputs = append(s.filling.inputs, in)
	if s.attached && !s.awake {
		s.awake = true
		s.host.Wake()
	}
	return true
}

// StopFrames takes no more frames, and reports whether it took them until now.
func (s *Seat) StopFrames() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	took := !s.leaving
	s.leaving = true
	return took
}

// Leaving implements Player.
func (s *Seat) Leaving() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.leaving
}

// Pending is the input that has been taken and is not yet Done.
func (s *Seat) Pending() []Input { return s.taken.inputs[s.next:] }

// SetPending replaces that input, for a replay.
func (s *Seat) SetPending(inputs []Input) { s.taken.inputs, s.next = slices.Clone(inputs), 0 }

// Done removes the first pending input.
func (s *Seat) Done() { s.next++ }

// PutBack undoes Done.
func (s *Seat) PutBack() { s.next-- }

// Refill takes all that has come meanwhile. Nothing may be pending. It returns how many notices were dropped.
func (s *Seat) Refill() (dropped int) {
	empty := queue{inputs: slices.Delete(s.taken.inputs, 0, len(s.taken.inputs)), arena: recycled(s.taken.arena)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken, s.filling, s.next, s.awake = s.filling, empty, 0, false
	return s.taken.dropped
}

// Close takes no more input, and returns what was pending and what was yet to be taken.
func (s *Seat) Close() (pending, queued []Input) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pending, queued = s.Pending(), s.filling.inputs
	s.leaving, s.closed, s.attached = true, true, false
	s.filling, s.next = queue{}, len(s.taken.inputs)
	return pending, queued
}

func recycled(b []byte) []byte {
	if cap(b) > spareBytes {
		return nil
	}
	return b[:0]
}

// Restore queues the input that a seat on another node had left, ahead of any other.
func (s *Seat) Restore(inputs []Input) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.filling.inputs = slices.Insert(s.filling.inputs, 0, inputs...)
}
