package typed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/hotbay-engine/hotbay/sdk"
)

// Settings returns defaults overlaid with the module's table in hotbay.toml, by the fields'
// json tags. Call it in the set-up function. An unknown key or a wrong type refuses the load.
func Settings[T any](m *sdk.Module, defaults T) T {
	if len(m.Settings()) == 0 {
		return defaults
	}
	if _, err := decodeStrictly(m.Settings(), &defaults); err != nil {
		m.Refuse(fmt.Errorf("its settings in hotbay.toml: %w", err))
	}
	return defaults
}

// File reads one of the module's data files as JSON, by its path below data/. Call it in the set-up
// function. A missing file, an unknown key or any other mistake refuses the load, and gives the zero T.
func File[T any](m *sdk.Module, path string) (v T) {
	text, found := m.File(path)
	if !found {
		m.Refuse(fmt.Errorf("data/%s is missing; load the module together with its data folder", path))
		return v
	}
	var read T
	if err := decodeFile("data/"+path, text, &read); err != nil {
		m.Refuse(err)
		return v
	}
	return read
}

func decodeFile(name string, text []byte, into any) error {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	offset, err := decodeStrictly(text, into)
	switch {
	case err == nil:
		return nil
	case offset < 0:
		return fmt.Errorf("%s: %w", name, err)
	}
	return fmt.Errorf("%s:%d: %w", name, 1+bytes.Count(text[:min(offset, len(text))], []byte("\n")), err)
}

// decodeStrictly is for what people write. With an error comes the offset of the mistake, or -1.
func decodeStrictly(text []byte, into any) (offset int, err error) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.DisallowUnknownFields()
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	switch err = d.Decode(into); {
	case err == nil:
		if rest := bytes.TrimLeft(text[d.InputOffset():], " \t\r\n"); len(rest) > 0 {
			return len(text) - len(rest), errors.New("there is more after the end of the JSON")
		}
		return 0, nil
	case errors.Is(err, io.EOF):
		return -1, errors.New("it is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return -1, errors.New("it ends too early; a bracket or a quote is not closed")
	case errors.As(err, &syntax):
		return max(int(syntax.Offset)-1, 0), err
	case errors.As(err, &mismatch):
		what := "the value"
		if mismatch.Field != "" {
			what = mismatch.Field
		}
		return int(mismatch.Offset), fmt.Errorf("%s must be %s, not this %s", what, describe(mismatch.Type), mismatch.Value)
	}
	// The decoder does not say where an unknown key is, so its place is certain only if it is written once.
	key, unknown := strings.CutPrefix(err.Error(), "json: unknown field ")
	if !unknown {
		return -1, err
	}
	if offset = -1; bytes.Count(text, []byte(key)) == 1 {
		offset = bytes.Index(text, []byte(key))
	}
	return offset, fmt.Errorf("the key %s is unknown", key)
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
