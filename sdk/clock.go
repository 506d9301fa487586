package sdk

import (
	"encoding/binary"
	"time"

	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Tick is the number of the scene's current tick.
func (tx *Tx) Tick() uint64 { return tx.tick }

// Now is the tick's time, in UTC.
func (tx *Tx) Now() time.Time { return time.UnixMilli(tx.timeMS).UTC() }

// Local is the tick's time in the realm's time zone. Its Location knows the changes of the clocks
// from a year ago to nine years ahead, so time.Date and AddDate find the right midnight.
func (tx *Tx) Local() time.Time {
	const keptMS = 24 * 60 * 60 * 1000
	if z := &tx.zone; z.location == nil || max(tx.timeMS-z.askedMS, z.askedMS-tx.timeMS) > keptMS {
		name := tx.Scene().TimeZone
		tx.begins(abi.OpOffsets)
		z.location, z.askedMS = locationOf(name, list(tx, readOffset)), tx.timeMS
	}
	return tx.Now().In(tx.zone.location)
}

type localZone struct {
	location *time.Location
	askedMS  int64
}

// An offset from UTC holds from its start until the next one's.
type offset struct {
	startMS int64
	seconds int32
}

func readOffset(r *abi.Reader) offset { return offset{r.I64(), r.I32()} }

// locationOf writes a TZif file (RFC 8536), since package time has no other way to make
// a Location whose offset changes. A WASM module has no zone database to load one from.
func locationOf(name string, offsets []offset) *time.Location {
	offsets = offsets[:min(len(offsets), 256)] // a change names its offset by one byte
	header := func(b []byte, changes, nameBytes int) []byte {
		b = append(append(b, "TZif2"...), make([]byte, 15+3*4)...)
		for _, n := range []int{changes, changes, nameBytes} {
			b = binary.BigEndian.AppendUint32(b, uint32(n))
		}
		return b
	}
	b := header(header(nil, 0, 0), len(offsets), 1)
	for _, o := range offsets {
		b = binary.BigEndian.AppendUint64(b, uint64(o.startMS/1000))
	}
	for i := range offsets {
		b = append(b, byte(i))
	}
	for _, o := range offsets {
		b = append(binary.BigEndian.AppendUint32(b, uint32(o.seconds)), 0, 0)
	}
	location, err := time.LoadLocationFromTZData(name, append(b, 0))
	if err != nil {
		panic("sdk: the engine gave no offsets for the time zone " + name)
	}
	return location
}
