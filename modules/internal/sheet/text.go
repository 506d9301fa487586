package sheet

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// lines splits a file as any editor saves it: UTF-8 or UTF-16, with any line ends.
func lines(content []byte) []string {
	text := string(content)
	if little := strings.HasPrefix(text, "\xff\xfe"); little || strings.HasPrefix(text, "\xfe\xff") {
		units := make([]uint16, len(content)/2)
		for i := range units {
			high, low := content[2*i], content[2*i+1]
			if little {
				high, low = low, high
			}
			units[i] = uint16(high)<<8 | uint16(low)
		}
		text = string(utf16.Decode(units))
	}
	for _, end := range []string{"\r\n", "\r"} {
		text = strings.ReplaceAll(text, end, "\n")
	}
	return strings.Split(text, "\n")
}

// clean drops a line's comment and invisible marks, and leaves one space between its words.
func clean(raw string) (line string, indent int, err error) {
	raw = strings.Map(func(r rune) rune {
		if r == '\ufeff' || r == '\u200b' || r == '\x1a' {
			return -1
		}
		return r
	}, raw)
	words := strings.Fields(raw)
	for i, word := range words {
		if word == "#" || i == 0 && word[0] == '#' {
			words = words[:i]
			break
		}
	}
	line = strings.Join(words, " ")
	if strings.ContainsFunc(line, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) }) {
		return "", 0, errors.New("this line is not UTF-8, or has a control character; save the file as plain text in UTF-8")
	}
	return line, len(raw) - len(strings.TrimLeftFunc(raw, unicode.IsSpace)), nil
}

// unquote drops quotes around a whole value, which other formats have taught people to write.
func unquote(value string) string {
	if len(value) >= 2 && value[0] == '"' && strings.IndexByte(value[1:], '"') == len(value)-2 {
		return strings.TrimSpace(value[1 : len(value)-1])
	}
	return value
}
