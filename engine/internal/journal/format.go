// Package journal owns scenes' recordings: their files, the folder that a server keeps
// them in, and replaying them.
//
// A file is two Zstandard frames, with numbers in little-endian:
//
//	skippable frame   0x184D2A50 u32, size u32, "Hotbay journal\n", then the Header as JSON
//	frame of records  each: kind u8, size u32, CRC-32C of kind and body u32, body
//
// A snapshot is a scene.Snapshot and a tick is a tick, both in CBOR with their fields' names, so a field may be added to
// any type within them but none may be renamed. format1.go describes the earlier format.
//
// The records are the maps, the snapshot's pieces, the snapshot, one for each tick, and an end. A module's code comes
// before the first record that needs it. The frame is flushed whenever the writer has caught
// up, so a file that a crash has cut holds all the ticks but the last few.
package journal

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// Format is the number of the format that is written. Every earlier one must stay readable.
const Format = 2

const (
	skippableFrame = 0x184D2A50
	signature      = "Hotbay journal\n"
	maxHeaderBytes = 1 << 16
	// maxRecordBytes holds for a snapshot together with its pieces too.
	maxRecordBytes = 1 << 30
	// windowBytes spans a few modules, which have their runtime in common.
	windowBytes = 16 << 20
)

// A Header says what a journal is of.
type Header struct {
	Format  int       `json:"format"`
	Realm   string    `json:"realm"`
	Scene   string    `json:"scene"`
	Started time.Time `json:"started"`
	// Without names the modules that the settings keep out of the scene.
	Without []string `json:"without,omitempty"`
	// Engine is the server's version and processor architecture.
	Engine string         `json:"engine"`
	Limits plugins.Limits `json:"limits"`
}

type kind uint8

const (
	mapRecord kind = iota + 1
	codeRecord
	snapshotRecord
	tickRecord
	endRecord // its body is the reason
	pieceRecord
)

var (
	little     = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errCut     = errors.New("it is cut short")
	errDamaged = errors.New("it is damaged")
)

func (h Header) marshal() []byte {
	text, _ := json.Marshal(h) // its fields always encode
	frame := little.AppendUint32(little.AppendUint32(nil, skippableFrame), uint32(len(signature)+len(text)))
	return append(append(frame, signature...), text...)
}

func readHeader(r io.Reader) (h Header, err error) {
	var start [8 + len(signature)]byte
	if _, err := io.ReadFull(r, start[:]); err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return h, err
	}
	size := int(min(little.Uint32(start[4:]), maxHeaderBytes)) - len(signature)
	if little.Uint32(start[:]) != skippableFrame || string(start[8:]) != signature || size < 0 {
		return h, errors.New("it is no journal; make one with `hotbay record`")
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(r, text); err != nil {
		return h, errCut
	}
	// A newer format's other fields may be of any shape.
	err = json.Unmarshal(text, &h)
	if h.Format > Format {
		return h, fmt.Errorf("it is of format %d, and this Hotbay reads up to %d; upgrade it", h.Format, Format)
	} else if err != nil || h.Format < 1 {
		return h, errDamaged
	}
	return h, nil
}

func checksum(k kind, body []byte) uint32 {
	return crc32.Update(crc32.Checksum([]byte{byte(k)}, castagnoli), castagnoli, body)
}

func writeRecord(w io.Writer, k kind, body []byte) error {
	if _, err := w.Write(little.AppendUint32(little.AppendUint32([]byte{byte(k)}, uint32(len(body))), checksum(k, body))); err != nil {
		return err
	}
	_, err := w.Write(body)
	return err
}

// A reader reads the records that follow a header.
type reader struct {
	stream *zstd.Decoder
	body   bytes.Buffer
}

func newReader(r io.Reader) (*reader, error) {
	stream, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(windowBytes))
	return &reader{stream: stream}, err
}

// next returns a whole record, whose body lasts until the next call, or errCut or errDamaged.
func (r *reader) next() (kind, []byte, error) {
	var head [9]byte
	_, err := io.ReadFull(r.stream, head[:])
	k, size := kind(head[0]), little.Uint32(head[1:])
	r.body.Reset()
	if err == nil && size <= maxRecordBytes {
		_, err = io.CopyN(&r.body, r.stream, int64(size))
	}
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return 0, nil, errCut
	case err != nil:
		return 0, nil, fmt.Errorf("%w (%w)", errDamaged, err)
	case size > maxRecordBytes || checksum(k, r.body.Bytes()) != little.Uint32(head[5:]):
		return 0, nil, errDamaged
	}
	return k, r.body.Bytes(), nil
}

// code is a WASM module as a journal holds it.
type code struct {
	name     string
	settings []byte
	source   plugins.Source
}

func (c code) marshal() []byte {
	var w abi.Writer
	w.Text(c.name).Bytes(c.settings).Bytes(c.source.Code).U32(uint32(len(c.source.Files)))
	for _, path := range slices.Sorted(maps.Keys(c.source.Files)) {
		w.Text(path).Bytes(c.source.Files[path])
	}
	return w.Done()
}

func readCode(body []byte) (code, error) {
	r := abi.Fields(slices.Clone(body))
	c := code{name: r.Text(), settings: r.Bytes(), source: plugins.Source{Code: r.Bytes(), Files: map[string][]byte{}}}
	for range r.Count(8) {
		path := r.Text()
		c.source.Files[path] = r.Bytes()
	}
	// Replaying somebody's journal must never run native code.
	if r.Err() != nil || c.source.Runtime() != plugins.WASM {
		return c, fmt.Errorf("%w: its module %q is not WASM", errDamaged, c.name)
	}
	return c, nil
}
