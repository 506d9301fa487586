package maps

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const (
	// maxLayerCells bounds the cells of all tile layers together, and so the time to unpack them.
	maxLayerCells = 16 * MaxCells
	// The top four bits of a tile ID flip and rotate the tile.
	tileIDMask = 1<<28 - 1
)

// A chunk is a rectangle of tile IDs, still encoded: a whole layer, or part of an infinite one.
type chunk struct {
	*element
	at                    Cell
	width, height         int
	encoding, compression string
}

// shiftOf returns a layer's offset to the nearest cell, and what is left of it.
func (r *tiledReader) shiftOf(layer tiledLayer) (whole Cell, rest Point) {
	shift := r.fromScreen(layer.offset)
	whole = shift.plus(Point{0.5, 0.5}).Cell()
	return whole, shift.minus(Point{float64(whole.X), float64(whole.Y)})
}

func (r *tiledReader) chunksOf(layer tiledLayer) (chunks []chunk, _ error) {
	data := layer.child("data")
	if data == nil {
		data = layer.element
	}
	shift, _ := r.shiftOf(layer)
	add := func(e, size *element, x, y int) error {
		c := chunk{e, Cell{x + shift.X, y + shift.Y}, r.int(size, "width"), r.int(size, "height"),
			data.word("encoding"), data.word("compression")}
		if r.err != nil {
			return r.err
		}
		if err := checkSize(c.width, c.height); err != nil {
			return layer.errorf("%w", err)
		}
		r.layerSum += c.width * c.height
		if r.layerSum > maxLayerCells {
			return layer.errorf("the tile layers have more than the limit of %d cells together; merge layers or split the map", maxLayerCells)
		}
		chunks = append(chunks, c)
		return nil
	}
	parts := data.all("chunk", "chunks")
	for _, e := range parts {
		if err := add(e, e, r.int(e, "x"), r.int(e, "y")); err != nil {
			return nil, err
		}
	}
	if len(parts) > 0 || r.infinite && len(bytes.TrimSpace(data.text)) == 0 {
		return chunks, nil
	}
	err := add(data, layer.element, r.int(layer.element, "x"), r.int(layer.element, "y"))
	return chunks, err
}

// eachTile calls visit for each cell of a layer that is not empty, in the editor's coordinates.
// The ID comes with its flips.
func (r *tiledReader) eachTile(layer tiledLayer, visit func(x, y int, gid uint32)) error {
	for _, c := range layer.chunks {
		ids, err := r.unpacker.unpack(c)
		if err != nil && len(layer.chunks) > 1 {
			return layer.errorf("the chunk on line %d: %w", c.line, err)
		} else if err != nil {
			return layer.errorf("%w", err)
		}
		for y := range c.height {
			for x := range c.width {
				if gid := binary.LittleEndian.Uint32(ids[4*(y*c.width+x):]); gid&tileIDMask != 0 {
					visit(c.at.X+x, c.at.Y+y, gid)
				}
			}
		}
	}
	return nil
}

// An unpacker decodes chunks, one at a time, into memory that it reuses.
type unpacker struct {
	ids  bytes.Buffer
	zstd *zstd.Decoder
}

func (u *unpacker) close() {
	if u.zstd != nil {
		u.zstd.Close()
	}
}

// unpack returns a little-endian uint32 for each cell. It stops as soon as there are too many.
func (u *unpacker) unpack(c chunk) (_ []byte, err error) {
	want := 4 * c.width * c.height
	u.ids.Reset()
	switch c.encoding {
	case "", "csv", "xml":
		err = u.parseCSV(c, want)
	case "base64":
		err = u.inflate(c, want)
	default:
		err = fmt.Errorf("the encoding %.40q is not known; save the layer as CSV or base64", c.encoding)
	}
	switch got := u.ids.Len(); {
	case err != nil:
		return nil, err
	case got > want:
		return nil, fmt.Errorf("the data holds more than the %d tiles of %d x %d cells; it is corrupt", want/4, c.width, c.height)
	case got < want:
		return nil, fmt.Errorf("the data holds %d of the %d tiles of %d x %d cells; it was cut short", got/4, want/4, c.width, c.height)
	}
	return u.ids.Bytes(), nil
}

func (u *unpacker) parseCSV(c chunk, want int) error {
	separator := func(b byte) bool { return b == ',' || b == ' ' || b == '\n' || b == '\r' || b == '\t' }
	for text, i := c.text, 0; i < len(text) && u.ids.Len() <= want; i++ {
		if separator(text[i]) {
			continue
		}
		var id uint64
		for start := i; i < len(text) && !separator(text[i]); i++ {
			if id = id*10 + uint64(text[i]-'0'); text[i]-'0' > 9 || id > math.MaxUint32 {
				word, _, _ := bytes.Cut(text[start:min(start+20, len(text))], []byte(","))
				n := u.ids.Len() / 4
				return fmt.Errorf("cell (%d,%d) is %q, which is no tile ID; the data is corrupt", c.at.X+n%c.width, c.at.Y+n/c.width, bytes.TrimSpace(word))
			}
		}
		u.ids.Write(binary.LittleEndian.AppendUint32(u.ids.AvailableBuffer(), uint32(id)))
	}
	return nil
}

func (u *unpacker) inflate(c chunk, want int) error {
	text := make([]byte, 0, len(c.text))
	for _, b := range c.text {
		if b > ' ' {
			text = append(text, b)
		}
	}
	packed, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(text, "="))
	if err != nil {
		return fmt.Errorf("%w; the data is corrupt", err)
	}
	var in io.Reader = bytes.NewReader(packed)
	switch c.compression {
	case "", "none":
	case "gzip":
		in, err = gzip.NewReader(in)
	case "zlib":
		in, err = zlib.NewReader(in)
	case "zstd":
		if u.zstd == nil {
			u.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(8*MaxCells))
		}
		if err == nil {
			in, err = u.zstd, u.zstd.Reset(in)
		}
	default:
		return fmt.Errorf("the compression %.40q is not known; save the layer with gzip, zlib or zstd", c.compression)
	}
	if err == nil {
		u.ids.Grow(want + 1 + bytes.MinRead)
		_, err = u.ids.ReadFrom(io.LimitReader(in, int64(want)+1))
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("the %s data was cut short or is corrupt: %w", c.compression, err)
	}
	return nil
}
