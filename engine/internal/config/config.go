// Package config reads a TOML file into a struct, and names each mistake with its line.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxBytes = 1 << 20

// A File knows where each key stands, and gathers the mistakes that are found after decoding.
type File struct {
	path string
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
	// Windows editors write a byte order mark, and PowerShell writes UTF-16.
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i, line := range bytes.Split(data, []byte("\n")) {
		if !utf8.Valid(line) {
			return nil, fmt.Errorf("%s:%d: the text is not UTF-8; save the file as UTF-8", path, i+1)
		}
	}
	d := toml.NewDecoder(bytes.NewReader(data))
	if strict {
		d.DisallowUnknownFields()
	}
	f := &File{path: path, lines: index(data)}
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
		line, column := bad.Position()
		return nil, fmt.Errorf("%s:%d: %s", path, line, cmp.Or(lookalike(data, line, column), plain(bad)))
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// lookalike names a character at an error's position that web pages and word processors
// put in place of a plain one, or returns "". The decoder would name only its first byte.
func lookalike(data []byte, line, column int) string {
	lines := bytes.Split(data, []byte("\n"))
	if line < 1 || line > len(lines) || column < 1 || column > len(lines[line-1]) {
		return ""
	}
	switch r, _ := utf8.DecodeRune(lines[line-1][column-1:]); {
	case strings.ContainsRune("\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff", r):
		return fmt.Sprintf("the line holds an invisible character (%U); type a plain space there", r)
	case strings.ContainsRune("“”„‘’«»", r):
		return fmt.Sprintf(`the line holds the curly quote %c; type a straight " there`, r)
	}
	return ""
}

var goField = regexp.MustCompile(`cannot decode TOML (.+?) into struct field .+ of type (\S+)`)

// plain rewords a decoder's error that speaks of Go's types.
func plain(e *toml.DecodeError) string {
	text := strings.TrimPrefix(e.Error(), "toml: ")
	m := goField.FindStringSubmatch(text)
	if m == nil {
		return text
	}
	want := "a table"
	switch t := m[2]; {
	case t == "string":
		want = "text in quotes"
	case t == "bool":
		want = "true or false"
	case strings.Contains(t, "int") && !strings.Contains(t, "."):
		want = "a whole number"
	case strings.HasPrefix(t, "float"):
		want = "a number"
	case strings.HasPrefix(t, "[]"):
		want = "a list in [ ]"
	}
	return fmt.Sprintf("this key takes %s, not a TOML %s", want, m[1])
}

func index(data []byte) map[string]int {
	lines, counts, table := map[string]int{}, map[string]int{}, ""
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
		if lines[path] = line; e.Kind != unstable.KeyValue {
			table = path
		}
	}
	return lines
}

// Has reports whether the file gives the key.
func (f *File) Has(key string) bool { return f.lines[key] != 0 }

// Errorf notes a mistake at a key's line, or else at that of the nearest table above it.
func (f *File) Errorf(key, format string, args ...any) {
	where := f.path
	for ; key != ""; key = key[:max(strings.LastIndexByte(key, '.'), 0)] {
		if line := f.lines[strings.ToLower(key)]; line != 0 {
			where += ":" + strconv.Itoa(line)
			break
		}
	}
	f.mistakes = append(f.mistakes, fmt.Errorf("%s: %w", where, fmt.Errorf(format, args...)))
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
