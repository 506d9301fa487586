package link

import (
	"encoding/binary"
	"reflect"
	"slices"
	"time"

	kcp "github.com/xtaci/kcp-go/v5"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// How long each side lets a KCP acknowledgement wait for data to ride with. The
// server's is just over a tick, so that a tick's datagram comes first.
const (
	ServerAckDelay = 60 * time.Millisecond
	ClientAckDelay = 120 * time.Millisecond
)

// A segment is u32 conv, u8 cmd, u8 frg, u16 wnd, u32 ts, u32 sn, u32 una, u32 len, data.
const (
	segmentHead = kcp.IKCP_OVERHEAD
	mtu         = protocol.MaxDatagram - protocol.DatagramOverhead
	// segmentData leaves room for one acknowledgement beside a full segment.
	segmentData = mtu - 2*segmentHead
	window      = 128
	// ackSegments is how many segments are acknowledged without delay, so that a bulk transfer keeps flowing.
	ackSegments = 16

	// leastInterval is the shortest that kcp-go allows.
	leastInterval = 10 * time.Millisecond
	// resendPoll is over a tick, so that a link with steady output is never polled.
	resendPoll = 60 * time.Millisecond
	// jitterRoom is what a retransmission waits beyond the round trip and the peer's delay.
	jitterRoom = 60 * time.Millisecond
)

// KCP carries a stream in standard KCP segments, and sends as few datagrams as
// it can: it holds acknowledgements back until data leaves or their time is up.
type KCP struct {
	kcp      *kcp.KCP
	conv     uint32
	ackDelay time.Duration
	rtoRoom  time.Duration
	// updated is a field of kcp-go's. It has no call to flush at once, but Update does so whenever that field is 0.
	updated *uint32
	repeats repeats

	acks, held []byte // segments that kcp-go has put out: acknowledgements, and the others
	next       uint32 // the segment that the stream waits for
	owed       int    // segments that have come since the last acknowledgement left

	// direct, unless nil, takes kcp-go's datagrams as they are, which spares a copy.
	direct func(body []byte)

	ackAt, resendAt time.Duration
}

// NewServerKCP starts the server's side of link number conv.
func NewServerKCP(conv uint32) *KCP { return newKCP(conv, ServerAckDelay, ClientAckDelay, false) }

// NewClientKCP starts the client's side of link number conv.
func NewClientKCP(conv uint32) *KCP { return newKCP(conv, ClientAckDelay, ServerAckDelay, true) }

func newKCP(conv uint32, ackDelay, peerAckDelay time.Duration, eager bool) *KCP {
	k := &KCP{conv: conv, ackDelay: ackDelay, rtoRoom: peerAckDelay + jitterRoom, ackAt: Never, resendAt: Never}
	k.repeats = repeats{eager: eager, dueAt: Never}
	k.kcp = kcp.NewKCP(conv, k.collect)
	k.updated = (*uint32)(reflect.ValueOf(k.kcp).Elem().FieldByName("updated").Addr().UnsafePointer())
	k.kcp.SetMtu(mtu)
	k.kcp.WndSize(window, window)
	k.kcp.NoDelay(1, int(leastInterval.Milliseconds()), 1, 1)
	return k
}

func segmentBytes(s []byte) int  { return segmentHead + int(binary.LittleEndian.Uint32(s[20:])) }
func segmentSN(s []byte) uint32  { return binary.LittleEndian.Uint32(s[12:]) }
func segmentUNA(s []byte) uint32 { return binary.LittleEndian.Uint32(s[16:]) }

// before compares two numbers of segments, which wrap.
func before(a, b uint32) bool { return int32(a-b) < 0 }

func (k *KCP) collect(buf []byte, size int) {
	if k.direct != nil {
		k.direct(buf[:size])
		return
	}
	for buf = buf[:size]; len(buf) > 0; {
		n := segmentBytes(buf)
		if buf[4] != kcp.IKCP_CMD_ACK {
			k.held = append(k.held, buf[:n]...)
		} else {
			// The una of this acknowledgement covers an earlier one that was in order.
			if last := len(k.acks) - segmentHead; last >= 0 && before(segmentSN(k.acks[last:]), segmentUNA(buf)) {
				k.acks = k.acks[:last]
			}
			k.acks = append(k.acks, buf[:n]...)
		}
		buf = buf[n:]
	}
}

func (k *KCP) wellFormed(body []byte) bool {
	if len(body) == 0 || len(body) > mtu {
		return false
	}
	for ; len(body) > 0; body = body[segmentBytes(body):] {
		if len(body) < segmentHead || binary.LittleEndian.Uint32(body) != k.conv ||
			body[4] < kcp.IKCP_CMD_PUSH || body[4] > kcp.IKCP_CMD_WINS || body[5] != 0 ||
			binary.LittleEndian.Uint32(body[20:]) > uint32(len(body)-segmentHead) {
			return false
		}
	}
	return true
}

// Input takes the body of a data datagram and adds what it completes to in. It
// reports false, and changes nothing, if the body is malformed or of another link.
func (k *KCP) Input(now time.Duration, body []byte, in *Inbox) bool {
	if !k.wellFormed(body) {
		return false
	}
	expected := k.next
	for s := body; len(s) > 0; s = s[segmentBytes(s):] {
		k.repeats.forget(segmentUNA(s))
		switch sn := segmentSN(s); s[4] {
		case kcp.IKCP_CMD_PUSH:
			k.ackAt = min(k.ackAt, now+k.ackDelay)
			k.owed++
			if sn == expected {
				expected++
			} else if before(expected, sn) {
				k.ackAt = now // the sender should learn of a gap at once
				k.repeats.noteLoss(now)
			}
			if k.owed >= ackSegments {
				k.ackAt = now
			}
		case kcp.IKCP_CMD_ACK:
			if before(segmentUNA(s), sn) {
				k.repeats.noteLoss(now)
			}
		case kcp.IKCP_CMD_WASK:
			k.ackAt = now
		}
	}
	// kcp-go sets its timeout to the round trip plus at least its interval, and does so only here.
	k.kcp.NoDelay(-1, int(k.rtoRoom.Milliseconds()), -1, -1)
	k.kcp.Input(body, kcp.IKCP_PACKET_REGULAR, false)
	k.kcp.NoDelay(-1, int(leastInterval.Milliseconds()), -1, -1)
	for n := k.kcp.PeekSize(); n >= 0; n = k.kcp.PeekSize() {
		in.buf = slices.Grow(in.buf, n)[:len(in.buf)+n]
		k.kcp.Recv(in.buf[len(in.buf)-n:])
		k.next++
	}
	if k.Drained() {
		k.resendAt = Never
	}
	return true
}

// Drained reports whether the peer has acknowledged all that Flush took.
func (k *KCP) Drained() bool { return k.kcp.WaitSnd() == 0 }

// Congested reports whether half of the send window is in use.
func (k *KCP) Congested() bool { return k.kcp.WaitSnd() >= window/2 }

// Hurry has the next Flush, and all that the peer lacks before it, get through a lost datagram without a resend.
func (k *KCP) Hurry() { k.repeats.hurried = true }

// Due is when Flush next has work, given whether stream bytes are waiting.
func (k *KCP) Due(waiting bool) time.Duration {
	if len(k.held) > 0 || waiting && k.kcp.WaitSnd() < window {
		return 0
	}
	return min(k.ackAt, k.resendAt, k.repeats.dueAt)
}

// Flush takes as much of waiting as the window has room for and returns how much.
// It passes emit the body of each datagram that is due, which emit must not keep.
func (k *KCP) Flush(now time.Duration, waiting []byte, emit func(body []byte)) (taken int) {
	if now < k.Due(len(waiting) > 0) {
		return 0
	}
	poll := resendPoll
	if k.Drained() {
		poll = k.rtoRoom + leastInterval
	}
	for taken < len(waiting) && k.kcp.WaitSnd() < window {
		n := min(len(waiting)-taken, segmentData)
		k.kcp.Send(waiting[taken : taken+n])
		taken += n
	}
	// With no acknowledgement owed or held, and nothing to repeat, there is nothing to hold back or to add.
	if k.ackAt == Never && len(k.held)+len(k.acks) == 0 && !k.repeats.active(now) {
		k.direct = emit
	}
	*k.updated = 0
	k.kcp.Update()
	k.direct, k.resendAt = nil, Never
	if !k.Drained() {
		k.resendAt = now + poll
	}
	k.held = k.repeats.prepend(now, k.held, mtu-len(k.acks))
	if len(k.held) > 0 || now >= k.ackAt {
		k.emitHeld(emit)
	}
	return taken
}

// emitHeld packs the held segments and acknowledgements into datagrams.
func (k *KCP) emitHeld(emit func(body []byte)) {
	k.held = append(k.held, k.acks...)
	for rest := k.held; len(rest) > 0; {
		n := 0
		for n < len(rest) && n+segmentBytes(rest[n:]) <= mtu {
			n += segmentBytes(rest[n:])
		}
		emit(rest[:n])
		rest = rest[n:]
	}
	k.held, k.acks = Emptied(k.held), k.acks[:0]
	k.ackAt, k.owed = Never, 0
}
