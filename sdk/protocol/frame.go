// Package protocol is what a client and a server say to each other: the login,
// sealed datagrams, frames and the records of a view. docs/protocol.md gives
// every byte.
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
	"math"
)

// MaxPayload is the most bytes that a message carries.
const MaxPayload = 64 << 10

// FrameType is a frame's first byte.
type FrameType uint8

// The frames that carry the game.
const (
	// FrameView, from the server, is not numbered: uvarint tick, then view records.
	FrameView FrameType = 16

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
)

// MoveID is the ID under which a move request is refused.
const MoveID = 9

// Refusal is the stable code of why a client's frame had no effect.
type Refusal uint8

// The refusals.
const (
	RefusedUnknown     Refusal = 1  // no module takes this ID
	RefusedForbidden   Refusal = 2  // clients may not send this ID
	RefusedByModule    Refusal = 3  // a handler vetoed it or returned an error
	RefusedFault       Refusal = 4  // a handler crashed or ran away
	RefusedUnavailable Refusal = 5  // a module is quarantined, or cannot read the player's data
	RefusedRate        Refusal = 6  // too many messages, or too many that made a module fault
	RefusedStore       Refusal = 7  // it changes something durable while the store is down
	RefusedHomeOnly    Refusal = 8  // it does not work on a mirror
	RefusedNoPath      Refusal = 9  // the destination cannot be reached
	RefusedLeaving     Refusal = 10 // the session ended before its turn
)

// CloseCode is the stable code of why a session ended.
type CloseCode uint8

// The close codes.
const (
	CloseBye      CloseCode = 1  // the client left
	CloseTimeout  CloseCode = 2  // silent for longer than the resume window
	CloseReplaced CloseCode = 3  // the account logged in again
	CloseBacklog  CloseCode = 4  // the client did not take what was sent
	CloseKicked   CloseCode = 5  // by an operator or a module
	CloseShutdown CloseCode = 6  // the server is stopping
	CloseProtocol CloseCode = 7  // the peer broke the protocol, or flooded
	CloseRefused  CloseCode = 8  // the realm could not take the player in
	CloseHandover CloseCode = 9  // go to the mirror that FrameHandover named
	CloseReturn   CloseCode = 10 // the stay on a mirror is over: go home
	CloseBanned   CloseCode = 11 // the account or its address is banned
)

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
	dst = AppendHeader(dst, FrameMessage, 2+len(payload))
	return append(binary.LittleEndian.AppendUint16(dst, id), payload...)
}

// AppendRefused appends a FrameRefused.
func AppendRefused(dst []byte, number uint64, id uint16, code Refusal, reason string) []byte {
	var buf [binary.MaxVarintLen64 + 3]byte
	head := append(binary.LittleEndian.AppendUint16(binary.AppendUvarint(buf[:0], number), id), byte(code))
	return append(append(AppendHeader(dst, FrameRefused, len(head)+len(reason)), head...), reason...)
}

// A position is two u16, x then y, in sixteenths of a cell.
const (
	positionSteps = 16
	// MaxMapSide is the widest and tallest map, in cells, that a position can address.
	MaxMapSide = 4096
)

func toSteps(cells float64) uint16 {
	if !(cells > 0) {
		return 0
	}
	return uint16(min(cells*positionSteps+0.5, math.MaxUint16))
}

// AppendPosition appends a position given in cells.
func AppendPosition(dst []byte, x, y float64) []byte {
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(dst, toSteps(x)), toSteps(y))
}

// Position reads the position in the first four bytes of b.
func Position(b []byte) (x, y float64) {
	return float64(binary.LittleEndian.Uint16(b)) / positionSteps, float64(binary.LittleEndian.Uint16(b[2:])) / positionSteps
}

// A Heading is a direction in 256ths of a turn, from +x towards +y.
type Heading uint8

// HeadingOf is the heading nearest to an angle in radians.
func HeadingOf(angle float64) Heading {
	return Heading(int64(math.Round(math.Mod(angle, 2*math.Pi) * 128 / math.Pi)))
}

// Angle is the heading in radians.
func (h Heading) Angle() float64 { return float64(h) * math.Pi / 128 }
