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
	// FramePing, from the client, is empty. The server answers with a FrameAck.
	FramePing FrameType = 2
	// FrameClose, either way: a Close. No numbered frame follows it.
	FrameClose FrameType = 3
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
	ErrFrameSize = errors.New("a frame's size is zero or over the limit")
)

// LoginReply is the JSON body of an accepted login.
type LoginReply struct {
	Session uint32 `json:"session"`
	// Token opens the session's first link within ConnectMS, and its later links.
	Token []byte `json:"token"`
	// ClientKey seals the client's datagrams, and ServerKey the server's.
	ClientKey []byte `json:"client_key"`
	ServerKey []byte `json:"server_key"`
	// KCP is a UDP host and port. An empty host means that of the login's URL.
	KCP string `json:"kcp"`

	// Player is a decimal string in JSON, because not every parser holds 64 bits.
	Player uint64 `json:"player,string"`
	Name   string `json:"name"`

	ConnectMS   int `json:"connect_ms"`
	HeartbeatMS int `json:"heartbeat_ms"`
	ResumeMS    int `json:"resume_ms"`
	MessageRate int `json:"message_rate"`
}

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

// MaxReason is the most bytes in the reason of a Close.
const MaxReason = 512

// AppendCloseBody appends a Close, with its reason cut so that it takes at most
// limit bytes. The code and the count, 11 bytes at most, are always whole.
func AppendCloseBody(dst []byte, c Close, limit int) []byte {
	start := len(dst)
	dst = binary.AppendUvarint(append(dst, byte(c.Code)), c.Received)
	if room := max(0, min(MaxReason, limit-(len(dst)-start))); len(c.Reason) > room {
		for room > 0 && c.Reason[room]&0xC0 == 0x80 {
			room--
		}
		c.Reason = c.Reason[:room]
	}
	return append(dst, c.Reason...)
}

// AppendClose appends a FrameClose.
func AppendClose(dst []byte, c Close) []byte {
	var buf [MaxReason + 1 + binary.MaxVarintLen64]byte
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

// ParseMessage reads the body of a FrameMessage. The payload is part of body.
func ParseMessage(body []byte) (id uint16, payload []byte, err error) {
	if len(body) < 2 || len(body) > 2+MaxPayload {
		return 0, nil, ErrMalformed
	}
	return binary.LittleEndian.Uint16(body), body[2:], nil
}

// Refused is the body of a FrameRefused.
type Refused struct {
	Number uint64
	ID     uint16
	Code   Refusal
	Reason string
}

// ParseRefused reads the body of a FrameRefused.
func ParseRefused(body []byte) (Refused, error) {
	r := reader{b: body}
	f := Refused{Number: r.uvarint(), ID: binary.LittleEndian.Uint16(r.fixed(2)), Code: Refusal(r.u8())}
	f.Reason = string(r.b)
	return f, r.err
}

// SplitFrame reads the frame at the start of b, whose size field may be at most
// limit. n is how many bytes it takes, or 0 while b holds only a part of it.
func SplitFrame(b []byte, limit int) (t FrameType, body []byte, n int, err error) {
	size, head := binary.Uvarint(b)
	switch {
	case head == 0 && len(b) < binary.MaxVarintLen64:
		return 0, nil, 0, nil
	case head <= 0 || size == 0 || size > uint64(limit):
		return 0, nil, 0, ErrFrameSize
	case uint64(len(b)-head) < size:
		return 0, nil, 0, nil
	}
	n = head + int(size)
	return FrameType(b[head]), b[head+1 : n : n], n, nil
}

var closeNames = [...]string{"", "bye", "timeout", "replaced", "backlog", "kicked", "shutdown", "protocol", "refused", "handover", "return", "banned"}

// String is the code's name in docs/protocol.md.
func (c CloseCode) String() string { return nameOf(closeNames[:], int(c)) }

var refusalNames = [...]string{"", "unknown", "forbidden", "by_module", "fault", "unavailable", "rate", "store", "home_only", "no_path", "leaving"}

// String is the code's name in docs/protocol.md.
func (r Refusal) String() string { return nameOf(refusalNames[:], int(r)) }

func nameOf(names []string, code int) string {
	if code == 0 || code >= len(names) {
		return "other"
	}
	return names[code]
}
