package node

import (
	"encoding/binary"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/saved"
)

// A link is the stream of messages between this node and another, in both directions. Each arrives once and in order
// for as long as both are on the roll. It travels on the bus, and through the database while the bus does not get it there.
//
// A frame is the sender's ID, the count of the bytes that it has received, and the offset of the frame's own bytes in its
// stream, each a u64, and then those bytes. The stream is messages, each after its length as a u32.

const (
	frameHead = 24
	maxFrame  = 512 << 10
	// window is how much may be on the bus without an acknowledgement.
	window = 4 << 20
	// Past maxBacklog bytes that a node has not acknowledged, senders of notices are refused.
	maxBacklog = 64 << 20
	// Past maxUnsent bytes beside the largest message, the link is cut.
	maxUnsent = 512 << 20

	ackDelay    = 20 * time.Millisecond
	resendAfter = 150 * time.Millisecond
	mailAfter   = 300 * time.Millisecond
	remailAfter = 2 * time.Second
)

type link struct {
	// out holds the stream from the offset acked on. It is on the bus up to sent, and in the database up to mailed.
	out                 []byte
	acked, sent, mailed uint64
	// waiting is since when out has waited for an acknowledgement, and resent when the bus last began it again,
	// and remailed when the database did.
	waiting, resent, remailed time.Time
	// largest is the size of the largest message since out was last empty.
	largest int
	// isCut is set once out has been dropped. Nothing further is sent, so the other node must leave the roll.
	isCut bool

	in       []byte
	received uint64
	// owed is since when an acknowledgement is due, or zero.
	owed time.Time
	// byMail is set while the last news has come through the database, and so all that goes back goes there too.
	byMail bool
}

type frame struct {
	from             saved.NodeID
	received, offset uint64
	bytes            []byte
}

func (f frame) encode() []byte {
	b := make([]byte, 0, frameHead+len(f.bytes))
	for _, n := range [...]uint64{uint64(f.from), f.received, f.offset} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return append(b, f.bytes...)
}

func parseFrame(b []byte) (f frame, ok bool) {
	if len(b) < frameHead {
		return f, false
	}
	number := func(i int) uint64 { return binary.LittleEndian.Uint64(b[8*i:]) }
	return frame{saved.NodeID(number(0)), number(1), number(2), b[frameHead:]}, true
}

func (l *link) end() uint64 { return l.acked + uint64(len(l.out)) }

// put reports whether the message was one too many, and has cut the link.
func (l *link) put(message []byte) (cuts bool) {
	if l.isCut {
		return false
	}
	if len(l.out) == 0 {
		l.largest = 0
	}
	l.largest = max(l.largest, len(message))
	if len(l.out)+len(message)-l.largest > maxUnsent {
		l.out, l.sent, l.mailed, l.isCut = nil, l.acked, l.acked, true
		return true
	}
	l.out = append(binary.LittleEndian.AppendUint32(l.out, uint32(len(message))), message...)
	return false
}

func (l *link) backlogged() bool { return l != nil && (l.isCut || len(l.out) > maxBacklog) }

// take obeys a frame, and returns the messages that it completes.
func (l *link) take(f frame, byMail bool, now time.Time) (messages [][]byte) {
	progress := f.received > l.acked && f.received <= l.end()
	if progress {
		l.out, l.acked, l.waiting = l.out[f.received-l.acked:], f.received, time.Time{}
		l.sent, l.mailed = max(l.sent, l.acked), max(l.mailed, l.acked)
	}
	news := f.offset <= l.received && l.received < f.offset+uint64(len(f.bytes))
	if progress || news || !byMail {
		l.byMail = byMail
	}
	if len(f.bytes) > 0 && l.owed.IsZero() {
		l.owed = now
	}
	if !news {
		return nil
	}
	l.in = append(l.in, f.bytes[l.received-f.offset:]...)
	l.received = f.offset + uint64(len(f.bytes))
	for len(l.in) >= 4 {
		end := 4 + int(binary.LittleEndian.Uint32(l.in))
		if end > len(l.in) {
			break
		}
		messages, l.in = append(messages, l.in[4:end:end]), l.in[end:]
	}
	return messages
}

// due returns the frames to send now, on the bus and through the database.
func (l *link) due(self saved.NodeID, now time.Time, canMail bool) (onBus, mail [][]byte) {
	cut := func(from *uint64, upTo uint64) (frames [][]byte) {
		for *from < upTo {
			n := min(upTo-*from, maxFrame)
			frames = append(frames, frame{self, l.received, *from, l.out[*from-l.acked:][:n]}.encode())
			*from += n
		}
		return frames
	}
	if len(l.out) > 0 && l.waiting.IsZero() {
		l.waiting, l.resent, l.remailed = now, now, now
	}
	if len(l.out) > 0 && now.Sub(l.resent) >= resendAfter {
		l.sent, l.resent = l.acked, now
	}
	if len(l.out) > 0 && now.Sub(l.remailed) >= remailAfter {
		l.mailed, l.remailed = l.acked, now
	}
	onBus = cut(&l.sent, min(l.end(), l.acked+window))
	if canMail && (l.byMail || l.stuck(now)) {
		mail = cut(&l.mailed, min(l.end(), l.acked+window))
	}
	if l.owed.IsZero() || len(onBus)+len(mail) == 0 && now.Sub(l.owed) < ackDelay {
		return onBus, mail
	}
	ack := frame{from: self, received: l.received}.encode()
	if len(onBus) == 0 {
		onBus = [][]byte{ack}
	}
	if len(mail) == 0 && l.byMail && canMail {
		mail = [][]byte{ack}
	}
	l.owed = time.Time{}
	return onBus, mail
}

// stuck reports that the bus does not seem to get this link's bytes there.
func (l *link) stuck(now time.Time) bool {
	return len(l.out) > 0 && !l.waiting.IsZero() && now.Sub(l.waiting) >= mailAfter
}
