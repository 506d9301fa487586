package logs

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// stackKey is the one attribute that is printed over several lines, each behind a bar.
const stackKey = "stack"

// String is the entry for people. It holds no control character but the line
// breaks of a stack trace, whose lines cannot pass for entries.
func (e Entry) String() string { return string(e.appendText(nil)) }

func (e Entry) appendText(b []byte) []byte {
	b = e.Time.AppendFormat(b, time.DateTime+".000")
	b = fmt.Appendf(b, " %-5s ", e.Level)
	b = appendEscaped(b, e.Message)
	var stack string
	for _, a := range e.Attrs {
		text := fmt.Sprint(a.Value)
		if a.Key == stackKey {
			stack = text
			continue
		}
		b = appendWord(append(b, ' '), a.Key)
		b = appendWord(append(b, '='), text)
	}
	for line := range strings.Lines(stack) {
		line = strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")
		b = appendEscaped(append(b, "\n    | "...), line)
	}
	return b
}

func appendWord(b []byte, s string) []byte {
	if s == "" || strings.ContainsFunc(s, func(r rune) bool {
		return r == ' ' || r == '"' || r == '=' || r == utf8.RuneError || !strconv.IsPrint(r)
	}) {
		return strconv.AppendQuote(b, s)
	}
	return append(b, s...)
}

func appendEscaped(b []byte, s string) []byte {
	for _, r := range s {
		if strconv.IsPrint(r) {
			b = utf8.AppendRune(b, r)
		} else {
			quoted := strconv.QuoteRune(r)
			b = append(b, quoted[1:len(quoted)-1]...)
		}
	}
	return b
}

// appendJSON has the shape of slog's own JSON handler, which log collectors know.
func (e Entry) appendJSON(b []byte) []byte {
	separator := byte('{')
	for _, a := range append([]Attr{{"time", e.Time}, {"level", e.Level}, {"msg", e.Message}}, e.Attrs...) {
		b = appendJSONValue(append(b, separator), a.Key)
		b = appendJSONValue(append(b, ':'), a.Value)
		separator = ','
	}
	return append(b, '}')
}

// appendJSONValue also escapes what JSON allows but a terminal obeys.
func appendJSONValue(b []byte, v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		return append(b, "null"...)
	}
	for _, r := range string(text) {
		if strconv.IsPrint(r) {
			b = utf8.AppendRune(b, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			b = fmt.Appendf(b, `\u%04x`, unit)
		}
	}
	return b
}
