package maps

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Format names a kind of map file.
type Format string

// The formats that Load reads.
const (
	FormatTiledXML  Format = "tmx"
	FormatTiledJSON Format = "tmj"
	FormatLDtk      Format = "ldtk"
	FormatMovingAI  Format = "movingai"
	FormatClassic   Format = "classic"
	FormatHotbay    Format = "hotbay"
)

// Options say how to read a map. The zero value suits most files.
type Options struct {
	// CollisionLayers names layers that block, in any letter case, besides those whose name
	// contains "collision".
	CollisionLayers []string
	// Level is the LDtk level to read; the first by default. A path may end in "#Level" instead.
	Level string
	// NameSize is the size in bytes of a classic map's name field. It is needed only when the
	// file fits more than one size.
	NameSize int
	// CellSize replaces the map's own cell size, if it is not zero.
	CellSize float64
}

// Load reads a map, whose format it recognises by content, and the files that it names. An error
// gives the file, the place in it and the cause.
func Load(path string, o Options) (*Map, error) {
	if i := strings.LastIndexByte(path, '#'); i >= 0 {
		if _, err := os.Stat(path); err != nil {
			if _, err := os.Stat(path[:i]); err == nil {
				path, o.Level = path[:i], path[i+1:]
			}
		}
	}
	l := &loader{Options: o, path: path, open: readRegular}
	data, err := l.read(path)
	var m *Map
	if err == nil {
		m, err = l.decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// A loader is the state of one Load.
type loader struct {
	Options
	path      string
	open      func(path string, limit int) ([]byte, error)
	bytesRead int
}

var errTooLarge = fmt.Errorf("the map and the files that it names are above the limit of %d MiB; split the map, or compress its layers", MaxFileBytes>>20)

func (l *loader) read(path string) ([]byte, error) {
	data, err := l.open(path, MaxFileBytes-l.bytesRead)
	l.bytesRead += len(data)
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err // callers name the file
	}
	return data, err
}

func readRegular(path string, limit int) ([]byte, error) {
	// Opening a pipe would wait for its writer, so look first.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("this is a folder, a pipe or a device; name a regular file")
	}
	if info.Size() > int64(limit) {
		return nil, errTooLarge
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

func (l *loader) decode(data []byte) (*Map, error) {
	m, err := l.decodeByContent(data)
	if err != nil {
		return nil, err
	}
	if m.Name == "" && m.Format != FormatHotbay {
		m.Name = strings.TrimSuffix(filepath.Base(l.path), filepath.Ext(l.path))
	}
	if l.CellSize != 0 {
		m.CellSize = l.CellSize
	}
	return m, m.validate()
}

func (l *loader) decodeByContent(data []byte) (*Map, error) {
	if bytes.HasPrefix(data, []byte(nativeMagic)) {
		m := new(Map)
		return m, m.UnmarshalBinary(data)
	}
	return decodeMovingAI(plainText(data))
}

// plainText returns text without its byte order mark, and in UTF-8 if the mark says UTF-16.
func plainText(data []byte) []byte {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		if text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(data); err == nil {
			return text
		}
	}
	return bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
}
