package protocol

import (
	"encoding/binary"
	"errors"
	"strings"
)

// The frames that run the link.
const (
	// FrameAck, either way: uvarint count of the numbered frames received in the session.
	// It is the first frame from the server on every link.
	FrameAck FrameType = 1
	// FramePing, from the client, is empty or holds a uvarint stamp. The server answers
	// with a FrameAck, and a stamp with a FramePong too.
	FramePing FrameType = 2
	// FrameClose, either way: a Close. No numbered frame follows it.
	FrameClose FrameType = 3
	// FramePong, from the server: a Pong. The client answers at once with an empty one.
	FramePong FrameType = 4
	// FrameMoment, from the client: the Moment of its next numbered frame.
	FrameMoment FrameType = 5
)

// The largest size field of a frame, by its sender.
const (
	MaxClientFrame = MaxPayload + 3
	MaxServerFrame = 16 << 20
)

// SilentHeartbeats is how many heartbeats of silence make an outage.
const SilentHeartbeats = 3

// The sizes of what a login hands out and a Hello carries.
const (
	KeySize    = 32
	TokenSize  = 32
	CookieSize = 8
	HelloSize  = 4 + 8 + TokenSize + CookieSize
)

// The errors of the decoders.
var (
	ErrMalformed = errors.New("a frame is malformed")
	errFrameSize = errors.New("a frame's size is zero or over the limit")
)

// Hello opens a link, or proves a new address for the current one.
type Hello struct {
	// Link counts the session's links from 1. A higher one replaces a lower one.
	Link uint32
	// Received is how many numbered frames the client has had in the session.
	Received uint64
	Token    [TokenSize]byte
	// Cookie is from the latest challenge, else zero.
	Cookie [CookieSize]byte
}

// AppendHello appends a Hello.
func AppendHello(dst []byte, h Hello) []byte {
	dst = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(dst, h.Link), h.Received)
	return append(append(dst, h.Token[:]...), h.Cookie[:]...)
}

// ParseHello reads a Hello and ignores the padding after it.
func ParseHello(b []byte) (Hello, error) {
	if len(b) < HelloSize {
		return Hello{}, ErrMalformed
	}
	return Hello{
		Link:     binary.LittleEndian.Uint32(b),
		Received: binary.LittleEndian.Uint64(b[4:]),
		Token:    [TokenSize]byte(b[12:]),
		Cookie:   [CookieSize]byte(b[12+TokenSize:]),
	}, nil
}

// Close ends a session: u8 code, uvarint received, reason.
type Close struct {
	Code CloseCode
	// Received is the final count of the peer's numbered frames. Later ones had no effect.
	Received uint64
	Reason   string
}

// maxReason is the most bytes in the reason of a Close.
const maxReason = 512

// AppendCloseBody appends a Close, with its reason cut so that it takes at most
// limit bytes. The code and the count, 11 bytes at most, are always whole.
func AppendCloseBody(dst []byte, c Close, limit int) []byte {
	start := len(dst)
	dst = binary.AppendUvarint(append(dst, byte(c.Code)), c.Received)
	if room := max(0, min(maxReason, limit-(len(dst)-start))); len(c.Reason) > room {
		for room > 0 && c.Reason[room]&0xC0 == 0x80 {
			room--
		}
		c.Reason = c.Reason[:room]
	}
	return append(dst, c.Reason...)
}

// AppendClose appends a FrameClose.
func AppendClose(dst []byte, c Close) []byte {
	var buf [maxReason + 1 + binary.MaxVarintLen64]byte
	return AppendFrame(dst, FrameClose, AppendCloseBody(buf[:0], c, len(buf)))
}

// ParseClose reads the body of a FrameClose or of a closed datagram.
func ParseClose(body []byte) (Close, error) {
	r := reader{b: body}
	c := Close{Code: CloseCode(r.u8()), Received: r.uvarint()}
	c.Reason = strings.ToValidUTF8(string(r.b), "\uFFFD")
	return c, r.err
}

// AppendAck appends a FrameAck.
func AppendAck(dst []byte, received uint64) []byte {
	var buf [binary.MaxVarintLen64]byte
	return AppendFrame(dst, FrameAck, binary.AppendUvarint(buf[:0], received))
}

// ParseAck reads the body of a FrameAck.
func ParseAck(body []byte) (received uint64, err error) {
	r := reader{b: body}
	received = r.uvarint()
	return received, r.err
}
