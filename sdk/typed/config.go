package typed

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hotbay-engine/hotbay/internal/textfile"
	"github.com/hotbay-engine/hotbay/sdk"
)

// Settings returns defaults overlaid with the module's table in hotbay.toml, by the fields'
// json tags. Call it in the set-up function. An unknown key or a wrong type refuses the load.
func Settings[T any](m *sdk.Module, defaults T) T {
	if len(m.Settings()) == 0 {
		return defaults
	}
	if err := unmarshal(m.Settings(), &defaults, true); err != nil {
		if mistake, ok := errors.AsType[*textfile.Mistake](err); ok {
			err = mistake.Err // its place is in JSON that nobody wrote
		}
		m.Refuse(fmt.Errorf("its settings in hotbay.toml: %w", err))
	}
	return defaults
}

// File reads one of the module's data files as JSON, by its path below data/ in any letter case. Call it in the
// set-up function. A missing file, an unknown or repeated key or any other mistake refuses the load, and gives the zero T.
func File[T any](m *sdk.Module, path string) (v T) {
	path, err := findFile(m.Files(), path)
	if err != nil {
		m.Refuse(err)
		return v
	}
	content, _ := m.File(path)
	var read T
	if err := decodeFile("data/"+path, content, &read); err != nil {
		m.Refuse(err)
		return v
	}
	return read
}

func findFile(files []string, path string) (string, error) {
	alike := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !strings.EqualFold(name, path) })
	switch {
	case slices.Contains(alike, path):
		return path, nil
	case len(alike) == 1:
		return alike[0], nil
	case len(files) == 0:
		return "", fmt.Errorf("data/%s is missing; load the module together with its data folder", path)
	}
	return "", fmt.Errorf("data/%s is missing; add it, or rename one of %.300s", path, strings.Join(files, ", "))
}

// Text returns the content of a text file in UTF-8, whether it was saved so or, with a byte order mark, in UTF-16.
// Any other encoding is an error that gives the file's name and the line.
func Text(name string, content []byte) ([]byte, error) {
	text, err := textfile.Decode(content)
	if err != nil {
		return nil, textfile.In(name, err)
	}
	return text, nil
}

func decodeFile(name string, content []byte, into any) error {
	text, err := Text(name, content)
	if err != nil {
		return err
	}
	if err := unmarshal(text, into, true); err != nil {
		return textfile.In(name, err)
	}
	return nil
}

// FromJSON reads JSON as encoding/json does, and adds far less to a module than that or Decode. It skips the keys that T lacks.
func FromJSON[T any](text []byte) (v T, err error) {
	err = unmarshal(text, &v, false)
	return v, err
}

// describe names a type for someone who edits data and may know no Go.
func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a text in quotes"
	case reflect.Slice, reflect.Array:
		return "a list in [ ]"
	case reflect.Map, reflect.Struct:
		return "keys and values in { }"
	case reflect.Float32, reflect.Float64:
		return "a number"
	}
	if reflect.Int <= t.Kind() && t.Kind() <= reflect.Uint64 {
		return "a whole number that fits " + t.Kind().String()
	}
	return t.String()
}
