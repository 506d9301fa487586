// Package protocol is what a client and a server say to each other: the login,
// sealed datagrams, frames and the records of a view. docs/protocol.md gives
// every byte. A game needs only the login's types and the codes, which package
// client hands it; the encoders and decoders are for the two ends of a link.
//
// Above either transport runs one stream of frames in each direction:
//
//	uvarint size | u8 type | body (size-1 bytes)
//
// Types below 16 run the link. Types from 32 are numbered: both sides count them
// from 1, acknowledge them, and send them again after an outage. A receiver skips
// a type that it does not know, and counts it if it is numbered.
package protocol

import (
	"encoding/binary"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// The most bytes that a message carries, and a latest-wins message, which must fit a datagram.
const (
	MaxPayload       = 64 << 10
	MaxLatestPayload = 1 << 10
)

// FrameType is a frame's first byte.
type FrameType uint8

// The frames that carry the game.
const (
	// FrameView, from the server, is not numbered: uvarint tick, then view records.
	FrameView FrameType = 16
	// FrameLatest, either way, is not numbered: a Latest.
	FrameLatest FrameType = 17

	// FirstNumbered is the lowest type of numbered frame.
	FirstNumbered FrameType = 32
	// FrameMessage, either way: u16 id, payload.
	FrameMessage FrameType = 32
	// FrameRefused, from the server: uvarint number of the client's frame,
	// u16 id (MoveID for a move request), u8 Refusal, reason.
	FrameRefused FrameType = 33
	// FrameMove, from the client: a position.
	FrameMove FrameType = 34
	// FrameSteer, from the client: u8 heading.
	FrameSteer FrameType = 35
	// FrameStop, from the client, is empty.
	FrameStop FrameType = 36
	// FrameStatus, from the server: a Status as JSON.
	FrameStatus FrameType = 37
	// FrameHandover, from the server: a Handover as JSON.
	FrameHandover FrameType = 38
	// FrameRequest, from the client, is a FrameMessage that gets one FrameAnswer or FrameRefused.
	FrameRequest FrameType = 39
	// FrameAnswer, from the server: uvarint number of the request, u16 id (0 if no handler replied), payload.
	FrameAnswer FrameType = 40
	// FrameMoveTo, from the client, is FrameMove for a mesh: a place.
	FrameMoveTo FrameType = 41
)

// MoveID is the ID under which a move request is refused.
const MoveID = 9

// Status is a player's standing with cross-realm matches.
type Status struct {
	// Status is idle, requested, matching, matched, away or returning.
	Status   string `json:"status"`
	Activity string `json:"activity,omitempty"`
	// Code says why a ticket ended without a match.
	Code string `json:"code,omitempty"`
}

// Handover sends a client to a mirror. Both tokens work once.
type Handover struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	// HomeToken logs in at the home realm when the stay ends, however it ends.
	HomeToken string `json:"home_token"`
	// Session is set for a move to another node of the realm. The client goes on in it, with no login, and its own
	// frames keep their numbers.
	Session *LoginReply `json:"session,omitempty"`
}

// AppendHeader appends the start of a frame whose body will be bodyBytes long.
func AppendHeader(dst []byte, t FrameType, bodyBytes int) []byte {
	return append(binary.AppendUvarint(dst, uint64(bodyBytes+1)), byte(t))
}

// AppendFrame appends a whole frame.
func AppendFrame(dst []byte, t FrameType, body []byte) []byte {
	return append(AppendHeader(dst, t, len(body)), body...)
}

// AppendMessage appends a FrameMessage.
func AppendMessage(dst []byte, id uint16, payload []byte) []byte {
	return appendIdentified(dst, FrameMessage, nil, id, payload)
}

// AppendRequestFrame appends a FrameRequest.
func AppendRequestFrame(dst []byte, id uint16, payload []byte) []byte {
	return appendIdentified(dst, FrameRequest, nil, id, payload)
}

// AppendAnswer appends a FrameAnswer.
func AppendAnswer(dst []byte, number uint64, id uint16, payload []byte) []byte {
	var buf [binary.MaxVarintLen64]byte
	return appendIdentified(dst, FrameAnswer, binary.AppendUvarint(buf[:0], number), id, payload)
}

// ParseAnswer reads the body of a FrameAnswer. The payload is part of body.
func ParseAnswer(body []byte) (number uint64, id uint16, payload []byte, err error) {
	r := reader{b: body}
	number = r.uvarint()
	id, payload, err = ParseMessage(r.b)
	return number, id, payload, err
}

// A Latest is a latest-wins message: uvarint entity, u16 id, payload. It is never sent again, and
// gives way to a later one of the same ID and Entity. A client's Entity is 0.
type Latest struct {
	Entity  uint64
	ID      uint16
	Payload []byte
}

// AppendLatest appends a FrameLatest.
func AppendLatest(dst []byte, l Latest) []byte {
	var buf [binary.MaxVarintLen64]byte
	return appendIdentified(dst, FrameLatest, binary.AppendUvarint(buf[:0], l.Entity), l.ID, l.Payload)
}

// ParseLatest reads the body of a FrameLatest. The payload is part of body.
func ParseLatest(body []byte) (l Latest, err error) {
	l.Entity, l.ID, l.Payload, err = ParseAnswer(body)
	if len(l.Payload) > MaxLatestPayload {
		return Latest{}, ErrMalformed
	}
	return l, err
}

func appendIdentified(dst []byte, t FrameType, head []byte, id uint16, payload []byte) []byte {
	dst = append(AppendHeader(dst, t, len(head)+2+len(payload)), head...)
	return append(binary.LittleEndian.AppendUint16(dst, id), payload...)
}

// AppendRefused appends a FrameRefused.
func AppendRefused(dst []byte, number uint64, id uint16, code Refusal, reason string) []byte {
	var buf [binary.MaxVarintLen64 + 3]byte
	head := append(binary.LittleEndian.AppendUint16(binary.AppendUvarint(buf[:0], number), id), byte(code))
	return append(append(AppendHeader(dst, FrameRefused, len(head)+len(reason)), head...), reason...)
}

// ParseMessage reads the body of a FrameMessage or a FrameRequest. The payload is part of body.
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
	// GameCode is the code that a module has put in front of its reason, or 0.
	GameCode uint32
}

// ParseRefused reads the body of a FrameRefused.
func ParseRefused(body []byte) (Refused, error) {
	r := reader{b: body}
	f := Refused{Number: r.uvarint(), ID: binary.LittleEndian.Uint16(r.fixed(2)), Code: Refusal(r.u8())}
	f.GameCode, f.Reason = abi.SplitReason(string(r.b))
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
		return 0, nil, 0, errFrameSize
	case uint64(len(b)-head) < size:
		return 0, nil, 0, nil
	}
	n = head + int(size)
	return FrameType(b[head]), b[head+1 : n : n], n, nil
}
