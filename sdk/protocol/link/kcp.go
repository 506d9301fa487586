package link

import (
	"slices"
	"time"
)

// How long each side lets a KCP acknowledgement wait for data to ride with. The
// server's is just over a tick, so that a tick's datagram comes first.
const (
	ServerAckDelay = 60 * time.Millisecond
	ClientAckDelay = 120 * time.Millisecond
)

const (
	// ackSegments is how many pushes are acknowledged without delay, so that a bulk transfer keeps flowing.
	ackSegments = 16
	// jitterRoom is what a retransmission waits beyond the round trip and the peer's delay.
	jitterRoom = 60 * time.Millisecond
	// askGap is the time between the questions to a peer that has no room.
	askGap = 500 * time.Millisecond
)

// KCP carries a stream in standard KCP segments, by the rules in docs/protocol.md. It sends as few
// datagrams as it can: it holds acknowledgements back until data leaves or their time is up.
// The stock libraries can neither do that nor repeat a push, so they serve only as the peer in its tests.
type KCP struct {
	conv    uint32
	out     flight
	repeats repeats
	askAt   time.Duration

	// next is the push that the stream waits for, and early holds those that have come before it.
	next  uint32
	early map[uint32][]byte
	// acks, and a tell if the peer has asked, leave by ackAt. owed counts the pushes that they stand for.
	acks            []ack
	asked           bool
	owed            int
	ackAt, ackDelay time.Duration
}

type ack struct{ sn, ts uint32 }

// NewServerKCP starts the server's side of link number conv.
func NewServerKCP(conv uint32) *KCP { return newKCP(conv, ServerAckDelay, ClientAckDelay, false) }

// NewClientKCP starts the client's side of link number conv.
func NewClientKCP(conv uint32) *KCP { return newKCP(conv, ClientAckDelay, ServerAckDelay, true) }

func newKCP(conv uint32, ackDelay, peerAckDelay time.Duration, eager bool) *KCP {
	return &KCP{
		conv: conv, ackAt: Never, ackDelay: ackDelay,
		out:     flight{room: window, dueAt: Never, patience: peerAckDelay + jitterRoom},
		repeats: repeats{eager: eager, dueAt: Never},
	}
}

// Input takes the body of a data datagram and adds what it completes to in. It
// reports false, and changes nothing, if the body is malformed or of another link.
func (k *KCP) Input(now time.Duration, body []byte, in *Inbox) bool {
	if !wellFormed(body, k.conv) {
		return false
	}
	var lastAck segment
	for s := segment(body); len(s) > 0; s = s.rest() {
		k.out.hear(s)
		switch s.cmd() {
		case cmdPush:
			k.receive(now, s, in)
		case cmdAck:
			k.out.acknowledge(now, s.sn(), s.ts())
			if lastAck = s; before(s.una(), s.sn()) {
				k.repeats.noteLoss(now)
			}
		case cmdAsk:
			k.asked, k.ackAt = true, now
		}
	}
	if lastAck != nil {
		k.out.measure(now, lastAck.ts())
	}
	if k.out.settle(); k.Drained() {
		k.repeats.dueAt = Never
	}
	return true
}

func (k *KCP) receive(now time.Duration, s segment, in *Inbox) {
	sn := s.sn()
	switch {
	case !before(sn, k.next+window):
		return
	case sn == k.next:
		for data, came := s.data(), true; came; data, came = k.early[k.next] {
			in.buf = append(in.buf, data...)
			delete(k.early, k.next)
			k.next++
		}
	case before(k.next, sn):
		if k.early == nil {
			k.early = map[uint32][]byte{}
		}
		k.early[sn] = slices.Clone(s.data())
		k.ackAt = now // the sender should learn of a gap at once
		k.repeats.noteLoss(now)
	}
	// Of the pushes that una covers, only the latest needs an ack of its own.
	k.acks = slices.DeleteFunc(k.acks, func(a ack) bool { return a.sn == sn || before(a.sn, k.next) })
	k.acks = append(k.acks, ack{sn, s.ts()})
	k.ackAt = min(k.ackAt, now+k.ackDelay)
	if k.owed++; k.owed >= ackSegments {
		k.ackAt = now
	}
}

// Drained reports whether the peer has acknowledged all that Flush took.
func (k *KCP) Drained() bool { return len(k.out.pushes) == 0 }

// Congested reports whether half of the send window is in use.
func (k *KCP) Congested() bool { return len(k.out.pushes) >= window/2 }

// Hurry has the next Flush, and all that the peer lacks before it, get through a lost datagram without a resend.
func (k *KCP) Hurry() { k.repeats.hurried = true }

// Due is when Flush next has work, given whether stream bytes are waiting.
func (k *KCP) Due(waiting bool) time.Duration {
	due := min(k.ackAt, k.out.dueAt, k.repeats.dueAt)
	switch {
	case waiting && k.out.open():
		return 0
	case waiting && k.out.room == 0:
		return min(due, k.askAt)
	}
	return due
}

// Flush takes as much of waiting as the window has room for and returns how much.
// It passes emit the body of each datagram that is due, which emit must not keep.
func (k *KCP) Flush(now time.Duration, waiting []byte, emit func(body []byte)) (taken int) {
	if now < k.Due(len(waiting) > 0) {
		return 0
	}
	taken = k.out.take(waiting, k.repeats.times(now))
	k.repeats.choose(now, &k.out, mtu-len(k.acks)*segmentHead)

	p := packers.Get().(*packer)
	defer packers.Put(p)
	p.conv, p.una = k.conv, k.next
	k.out.send(now, p, emit)
	if len(waiting) > 0 && k.out.room == 0 && now >= k.askAt {
		p.add(emit, cmdAsk, 0, 0, nil)
		k.askAt = now + askGap
	}
	if p.size > 0 || now >= k.ackAt {
		for _, a := range k.acks {
			p.add(emit, cmdAck, a.ts, a.sn, nil)
		}
		if k.asked {
			p.add(emit, cmdTell, 0, 0, nil)
		}
		k.acks, k.asked, k.owed, k.ackAt = k.acks[:0], false, 0, Never
	}
	p.flush(emit)
	return taken
}
