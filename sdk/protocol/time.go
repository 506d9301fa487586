package protocol

import (
	"encoding/binary"
	"math"
	"time"
)

// AppendPing appends a FramePing with a stamp, which is a time on any clock of the client's.
func AppendPing(dst []byte, stamp time.Duration) []byte {
	var buf [binary.MaxVarintLen64]byte
	return AppendFrame(dst, FramePing, binary.AppendUvarint(buf[:0], uint64(stamp.Microseconds())))
}

// ParsePing reads the body of a FramePing, and reports whether it has a stamp.
func ParsePing(body []byte) (stamp time.Duration, stamped bool) {
	r := reader{b: body}
	stamp = r.microseconds()
	return stamp, r.err == nil
}

// A Pong answers a ping's stamp. Each field is a uvarint of microseconds.
type Pong struct {
	// Held is how long the server has kept the answer back, to send it with other frames.
	Stamp, Held time.Duration
	// Time is the server's as it sends it, since 1970 UTC.
	Time time.Time
}

// AppendPong appends the server's FramePong.
func AppendPong(dst []byte, p Pong) []byte {
	body := make([]byte, 0, 3*binary.MaxVarintLen64)
	for _, n := range [...]int64{p.Stamp.Microseconds(), p.Held.Microseconds(), p.Time.UnixMicro()} {
		body = binary.AppendUvarint(body, uint64(n))
	}
	return AppendFrame(dst, FramePong, body)
}

// ParsePong reads the body of the server's FramePong.
func ParsePong(body []byte) (Pong, error) {
	r := reader{b: body}
	p := Pong{r.microseconds(), r.microseconds(), time.UnixMicro(int64(r.uvarint()))}
	return p, r.err
}

func (r *reader) microseconds() time.Duration { return time.Duration(r.uvarint()) * time.Microsecond }

// The limits within which the server takes a client's word for a Moment.
const (
	// MaxDrawDelay is how far behind the newest tick a client may draw other entities.
	MaxDrawDelay = 100 * time.Millisecond
	// MaxHold is how long a frame may wait for the tick at which it is due.
	MaxHold = 150 * time.Millisecond

	tickSteps = 256
)

// A Moment ties a client's frame to what its player saw: uvarint due, uvarint seen in 256ths of a tick, f32 x, f32 y.
type Moment struct {
	// Due is the tick at which the client has predicted the frame's effect, or 0.
	Due uint64 `cbor:",omitempty"`
	// Seen is the tick at which other entities were last drawn, or 0. At is where the player was drawn then.
	Seen float64 `cbor:",omitempty"`
	At   Point   `cbor:",omitzero"`
}

// AppendMoment appends a FrameMoment.
func AppendMoment(dst []byte, m Moment) []byte {
	body := binary.AppendUvarint(make([]byte, 0, 32), m.Due)
	body = binary.AppendUvarint(body, uint64(math.Round(max(m.Seen, 0)*tickSteps)))
	body = binary.LittleEndian.AppendUint32(body, math.Float32bits(float32(m.At.X)))
	body = binary.LittleEndian.AppendUint32(body, math.Float32bits(float32(m.At.Y)))
	return AppendFrame(dst, FrameMoment, body)
}

// ParseMoment reads the body of a FrameMoment.
func ParseMoment(body []byte) (Moment, error) {
	r := reader{b: body}
	m := Moment{r.uvarint(), float64(r.uvarint()) / tickSteps, Point{r.f32(), r.f32()}}
	if sum := m.At.X + m.At.Y; math.IsNaN(sum) || math.IsInf(sum, 0) {
		r.fail()
	}
	return m, r.err
}
