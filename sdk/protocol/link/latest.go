package link

import "github.com/hotbay-engine/hotbay/sdk/protocol"

const (
	// MaxLatestBytes is how much of latest-wins messages may wait for a link. Further ones are dropped.
	MaxLatestBytes = 32 << 10
	// maxSubjects is how many pairs of an ID and an entity a Newest tells apart.
	maxSubjects = 4096
)

// Newest drops the latest-wins messages that a later one has overtaken. Its zero value is ready.
type Newest struct {
	counters map[subject]uint32
	// highest is the highest counter so far, and floor what it was when counters was last emptied.
	highest, floor uint32
}

type subject struct {
	entity uint64
	id     uint16
}

// Take reports whether a message is still news. counter is its datagram's, or 0 in a stream, which keeps the order itself.
func (n *Newest) Take(m protocol.Latest, counter uint32) bool {
	if counter == 0 {
		return true
	}
	about := subject{m.Entity, m.ID}
	if counter < max(n.counters[about], n.floor) {
		return false
	}
	if n.counters == nil || len(n.counters) == maxSubjects {
		n.counters, n.floor = map[subject]uint32{}, n.highest
	}
	n.counters[about], n.highest = counter, max(n.highest, counter)
	return true
}

// EachLatest calls take with the body of each FrameLatest in the body of a datagram. It stops at the first error.
func EachLatest(datagram []byte, take func(body []byte) error) error {
	for len(datagram) > 0 {
		t, body, n, err := protocol.SplitFrame(datagram, protocol.MaxDatagram)
		if err != nil || n == 0 {
			return protocol.ErrMalformed
		}
		if t == protocol.FrameLatest {
			if err := take(body); err != nil {
				return err
			}
		}
		datagram = datagram[n:]
	}
	return nil
}

// PackLatest passes emit whole frames, as many at a time as fit a datagram.
func PackLatest(frames []byte, emit func(body []byte)) {
	for len(frames) > 0 {
		n := frameBytes(frames)
		for n < len(frames) && n+frameBytes(frames[n:]) <= mtu {
			n += frameBytes(frames[n:])
		}
		emit(frames[:n])
		frames = frames[n:]
	}
}
