package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// JSONSyntax gives the syntax error at an offset its place, and its likely cause where a person would not see that.
func JSONSyntax(text []byte, offset int, err error) *Mistake {
	offset = min(max(offset, 0), len(text))
	if cause := Lookalike(text[offset:]); cause != nil {
		return At(text, offset, cause)
	}
	if strings.Contains(err.Error(), "escape") {
		return At(text, offset, errors.New(`a backslash in quotes starts an escape; write \\ for one, or / in a path`))
	}
	rest, before := text[offset:], bytes.TrimRight(text[:offset], " \t\r\n")
	if bytes.HasSuffix(before, []byte(",")) && bytes.IndexAny(rest, "]}") == 0 {
		return At(text, len(before)-1, errors.New("JSON has no comma after the last item; remove it"))
	}
	if bytes.IndexAny(rest, "/#") == 0 {
		return At(text, offset, errors.New("JSON has no comments; remove this one"))
	}
	if line := text[bytes.LastIndexByte(text[:offset], '\n')+1 : offset]; bytes.ContainsAny(line, curlyQuotes) {
		return At(text, offset, fmt.Errorf(`%w; the line holds a curly quote, and only a straight " ends a text`, err))
	}
	return At(text, offset, err)
}

// Repeated is the mistake of a key that an object has at two offsets.
func Repeated(text []byte, key string, first, second int) *Mistake {
	return At(text, second, fmt.Errorf("the key %.60q is also on line %d; keep one", key, At(text, first, nil).Line))
}

// RepeatedKey returns a *Mistake if an object has a key twice, of which encoding/json would quietly keep the last.
// The text must be valid JSON.
func RepeatedKey(text []byte) error {
	var open []map[string]int // for each object that has not ended, the offsets of its keys so far
	var start, end int        // of the latest string
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			start, end = i, endOfString(text, i)
			i = end - 1
		case ':':
			key, keys := unquote(text[start:end]), open[len(open)-1]
			if first, repeated := keys[key]; repeated {
				return Repeated(text, key, first, start)
			}
			keys[key] = start
		case '{':
			open = append(open, map[string]int{})
		case '}':
			open = open[:len(open)-1]
		}
	}
	return nil
}

func endOfString(text []byte, start int) int {
	i := start + 1
	for text[i] != '"' {
		if text[i] == '\\' {
			i++
		}
		i++
	}
	return i + 1
}

func unquote(quoted []byte) (s string) {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	_ = json.Unmarshal(quoted, &s) // the text is valid
	return s
}
