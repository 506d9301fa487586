package sheet

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

// lines splits a text with any line ends.
func lines(text string) []string {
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
	if strings.ContainsFunc(line, func(r rune) bool { return r == unicode.ReplacementChar || unicode.IsControl(r) }) {
		return "", 0, errors.New("this line has a garbled or a control character; type it again, and save the file as plain text in UTF-8")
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

// keyLike returns the word that a line begins with, if a colon or an equals sign follows it as one follows a key.
func keyLike(line string, keys []string) (word string, found bool) {
	cut := strings.IndexAny(line, ":=：＝")
	if cut < 1 {
		return "", false
	}
	word = strings.TrimSpace(line[:cut])
	lower := strings.ToLower(word)
	oneWord := strings.Trim(lower, "abcdefghijklmnopqrstuvwxyz_-") == ""
	return word, oneWord || slices.Contains(keys, strings.ReplaceAll(lower, " ", "_"))
}
