package config

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

const backslashes = `a backslash in "double quotes" starts an escape, such as \t for a tab; ` +
	`write a path with / or in 'single quotes'`

// explain gives the cause of a decoder's error in words for the person who typed the file.
func explain(data []byte, e *toml.DecodeError) string {
	line, column := e.Position()
	lines := bytes.Split(data, []byte("\n"))
	if line < 1 || line > len(lines) || column < 1 {
		return plain(e)
	}
	text := lines[line-1]
	column = min(column, len(text)+1)
	if cause := textfile.Lookalike(text[column-1:]); cause != nil {
		return cause.Error()
	}
	if bytes.Contains(text, []byte(`\`)) && badEscape.MatchString(e.Error()) {
		return backslashes
	}
	return plain(e)
}

var (
	// badEscape matches what the decoder says of \U in C:\Users, of \d, and of a backslash before the last quote.
	badEscape = regexp.MustCompile(`escape|hex|unicode|basic string`)
	pathKey   = regexp.MustCompile(`(^|\.)maps$|_file$`)
	onADrive  = regexp.MustCompile(`^[A-Za-z]:[\\\t\f\x08\x1b]|^[C-Z]:[\r\n][^\s]+$`)
)

// holdsEscapedPath reports whether a value has a path like "maps\town.tmx", which TOML reads with a tab in it.
func holdsEscapedPath(key string, value *unstable.Node) bool {
	switch value.Kind {
	case unstable.String:
		text := string(value.Data)
		return strings.ContainsFunc(text, unicode.IsControl) && (pathKey.MatchString(key) || onADrive.MatchString(text))
	case unstable.KeyValue:
		for keys := value.Key(); keys.Next(); {
			key += "." + strings.ToLower(string(keys.Node().Data))
		}
		return holdsEscapedPath(key, value.Value())
	}
	for items := value.Children(); items.Next(); {
		if holdsEscapedPath(key, items.Node()) {
			return true
		}
	}
	return false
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
