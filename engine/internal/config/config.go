// Package config reads a TOML file into a struct, and names each mistake with its line.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

const maxBytes = 1 << 20

// A File knows where each key stands, and gathers the mistakes that are found after decoding.
type File struct {
	// Unseen is set for a text that no user has written, whose lines would only mislead.
	Unseen bool

	path string
	text []byte
	// lines holds keys such as "scene.1.maps", where a number counts the tables of an array from 0.
	lines    map[string]int
	mistakes []error
}

// Read decodes the file at path over the defaults in v. If strict, a key that v lacks is a mistake.
func Read(path string, v any, strict bool) (*File, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > maxBytes {
		return nil, fmt.Errorf("%s: it must be a plain file of at most %d MiB", path, maxBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, v, strict)
}

// Parse is Read for the content of a file.
func Parse(path string, data []byte, v any, strict bool) (*File, error) {
	data, err := textfile.Decode(data)
	if err != nil {
		return nil, textfile.In(path, err)
	}
	d := toml.NewDecoder(bytes.NewReader(data))
	if strict {
		d.DisallowUnknownFields()
	}
	f := &File{path: path, text: data}
	f.index(data)
	var unknown *toml.StrictMissingError
	var bad *toml.DecodeError
	switch err := d.Decode(v); {
	case errors.As(err, &unknown):
		for _, e := range unknown.Errors {
			line, _ := e.Position()
			f.mistakes = append(f.mistakes, fmt.Errorf("%s:%d: unknown key %s; docs/settings.md and docs/limits.md list the keys", path, line, strings.Join(e.Key(), ".")))
		}
		return nil, f.Err()
	case errors.As(err, &bad):
		line, _ := bad.Position()
		return nil, fmt.Errorf("%s:%d: %s", path, line, explain(data, bad))
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case f.Err() != nil:
		return nil, f.Err()
	}
	return f, nil
}

// index notes each key's line, and the paths that an escape has changed.
func (f *File) index(data []byte) {
	f.lines = map[string]int{}
	counts, table := map[string]int{}, ""
	var p unstable.Parser
	for p.Reset(data); p.NextExpression(); {
		e, path, line := p.Expression(), "", 0
		if e.Kind == unstable.KeyValue {
			path = table
		}
		for keys := e.Key(); keys.Next(); {
			path = strings.TrimPrefix(path+"."+strings.ToLower(string(keys.Node().Data)), ".")
			line = p.Shape(keys.Node().Raw).Start.Line
		}
		if e.Kind == unstable.ArrayTable {
			counts[path]++
			path += "." + strconv.Itoa(counts[path]-1)
		}
		f.lines[path] = line
		if e.Kind != unstable.KeyValue {
			table = path
		} else if holdsEscapedPath(path, e.Value()) {
			f.Errorf(path, "%s", backslashes)
		}
	}
}

// Has reports whether the file gives the key.
func (f *File) Has(key string) bool { return f.lines[key] != 0 }

// Path is the file's.
func (f *File) Path() string { return f.path }

// Tables is all that the file says, as maps and slices.
func (f *File) Tables() (tables map[string]any) {
	_ = toml.Unmarshal(f.text, &tables) // Parse has decoded it once
	return tables
}

// Place names the file with a key's line, or else with that of the nearest table above it.
func (f *File) Place(key string) string {
	for ; key != "" && !f.Unseen; key = key[:max(strings.LastIndexByte(key, '.'), 0)] {
		if line := f.lines[strings.ToLower(key)]; line != 0 {
			return f.path + ":" + strconv.Itoa(line)
		}
	}
	return f.path
}

// Errorf notes a mistake at a key's place.
func (f *File) Errorf(key, format string, args ...any) {
	f.mistakes = append(f.mistakes, fmt.Errorf("%s: %w", f.Place(key), fmt.Errorf(format, args...)))
}

// Check notes err, unless it is nil. Its text starts with a key of the table.
func (f *File) Check(table string, err error) {
	if err != nil {
		key, _, _ := strings.Cut(err.Error(), " ")
		f.Errorf(table+"."+strings.TrimRight(key, ":,"), "%w", err)
	}
}

// Within notes a mistake unless the key's value is in a range.
func Within[T int | float64](f *File, key string, v, least, most T) {
	if within := v >= least && v <= most; !within { // NaN is within nothing
		f.Errorf(key, "%s is %v, and must be from %v to %v", key[strings.LastIndexByte(key, '.')+1:], v, least, most)
	}
}

// Err is all the mistakes noted, or nil.
func (f *File) Err() error { return errors.Join(f.mistakes...) }
