package link

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

// A KCP segment is u32 conv, u8 cmd, u8 frg, u16 wnd, u32 ts, u32 sn, u32 una, u32 len, data.
const (
	segmentHead = 24
	mtu         = protocol.MaxDatagram - protocol.DatagramOverhead
	// segmentData leaves room for one acknowledgement beside a full segment.
	segmentData = mtu - 2*segmentHead
	// window is how many pushes may be on their way, in each direction.
	window = 128
)

const (
	cmdPush = 81 + iota
	cmdAck
	cmdAsk
	cmdTell
)

// A segment is the bytes of one, and of any that follow it in its datagram.
type segment []byte

func (s segment) conv() uint32  { return binary.LittleEndian.Uint32(s) }
func (s segment) cmd() uint8    { return s[4] }
func (s segment) frg() uint8    { return s[5] }
func (s segment) wnd() int      { return int(binary.LittleEndian.Uint16(s[6:])) }
func (s segment) ts() uint32    { return binary.LittleEndian.Uint32(s[8:]) }
func (s segment) sn() uint32    { return binary.LittleEndian.Uint32(s[12:]) }
func (s segment) una() uint32   { return binary.LittleEndian.Uint32(s[16:]) }
func (s segment) size() uint32  { return binary.LittleEndian.Uint32(s[20:]) }
func (s segment) data() []byte  { return s[segmentHead:][:s.size()] }
func (s segment) rest() segment { return s[segmentHead+s.size():] }

// wellFormed reports whether the body of a datagram is whole segments of one link.
func wellFormed(body []byte, conv uint32) bool {
	if len(body) == 0 || len(body) > mtu {
		return false
	}
	for s := segment(body); len(s) > 0; s = s.rest() {
		if len(s) < segmentHead || s.conv() != conv || s.cmd() < cmdPush || s.cmd() > cmdTell || s.frg() != 0 ||
			s.size() > uint32(len(s)-segmentHead) {
			return false
		}
	}
	return true
}

// before compares two numbers or stamps of segments, which wrap.
func before(a, b uint32) bool { return int32(a-b) < 0 }

// stamp is a time as segments carry it.
func stamp(now time.Duration) uint32 { return uint32(now.Milliseconds()) }

// A packer fills the bodies of datagrams with segments.
type packer struct {
	conv, una uint32
	size      int
	body      [mtu]byte
}

// packers are shared by all links, so that the one in use is in the processor's cache.
var packers = sync.Pool{New: func() any { return new(packer) }}

// add appends a segment. It first emits the body so far if that has no room.
func (p *packer) add(emit func(body []byte), cmd uint8, ts, sn uint32, data []byte) {
	if p.size+segmentHead+len(data) > mtu {
		p.flush(emit)
	}
	s := binary.LittleEndian.AppendUint32(p.body[:p.size], p.conv)
	s = binary.LittleEndian.AppendUint16(append(s, cmd, 0), window)
	for _, field := range [...]uint32{ts, sn, p.una, uint32(len(data))} {
		s = binary.LittleEndian.AppendUint32(s, field)
	}
	p.size = len(append(s, data...))
}

func (p *packer) flush(emit func(body []byte)) {
	if p.size > 0 {
		emit(p.body[:p.size])
		p.size = 0
	}
}
