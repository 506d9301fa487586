package typed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

// Settings and data files are read without encoding/json, which would add 700 KB to each copy of a module.

const maxDepth = 10_000

var errCutShort = errors.New("it ends too early; a bracket or a quote is not closed")

// A node is one JSON value.
type node struct {
	offset int
	source []byte
	// items are a list's values, or an object's keys and values in turn.
	items []node
}

func (n node) kind() string {
	switch n.source[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "bool"
	case 'n':
		return "null"
	}
	return "number"
}

// text is what a string stands for. A byte or an escape that is no character becomes U+FFFD.
func (n node) text() string {
	rest := n.source[1 : len(n.source)-1]
	out := make([]byte, 0, len(rest))
	for len(rest) > 0 {
		r, size := utf8.DecodeRune(rest)
		if r == '\\' {
			r, size = unescape(rest)
		}
		out, rest = utf8.AppendRune(out, r), rest[size:]
	}
	return string(out)
}

const escapes, escaped = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

// unescape reads the escape that b starts with. Its size is 0 if there is none.
func unescape(b []byte) (r rune, size int) {
	if i := bytes.IndexByte([]byte(escapes), b[min(1, len(b)-1)]); len(b) > 1 && i >= 0 {
		return rune(escaped[i]), 2
	}
	unit := func(b []byte) (rune, bool) {
		if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
			return 0, false
		}
		n, err := strconv.ParseUint(string(b[2:6]), 16, 16)
		return rune(n), err == nil
	}
	r, ok := unit(b)
	if !ok {
		return 0, 0
	}
	second, _ := unit(b[6:])
	if pair := utf16.DecodeRune(r, second); pair != utf8.RuneError {
		return pair, 12
	}
	return r, 6
}

type parser struct {
	text []byte
	at   int
}

// parse reads a whole text. Its error is a *textfile.Mistake if the place is known.
func parse(text []byte) (node, error) {
	p := &parser{text: text}
	if p.skipSpace(); p.at == len(text) {
		return node{}, errors.New("it is empty")
	}
	root, err := p.value(0)
	if p.skipSpace(); err == nil && p.at < len(text) {
		cause := cmp.Or(textfile.Lookalike(text[p.at:]), errors.New("there is more after the end of the JSON"))
		return root, textfile.At(text, p.at, cause)
	}
	return root, err
}

func (p *parser) skipSpace() { p.takeAll(" \t\r\n") }

// take passes the next byte if it is one of these.
func (p *parser) take(these string) bool {
	for i := 0; i < len(these) && p.at < len(p.text); i++ {
		if p.text[p.at] == these[i] {
			p.at++
			return true
		}
	}
	return false
}

func (p *parser) takeAll(these string) (some bool) {
	for p.take(these) {
		some = true
	}
	return some
}

func (p *parser) unexpected(where string) error {
	if p.at == len(p.text) {
		return errCutShort
	}
	return textfile.JSONSyntax(p.text, p.at, fmt.Errorf("invalid character %q %s", p.text[p.at], where))
}

func (p *parser) value(depth int) (n node, err error) {
	p.skipSpace()
	n.offset = p.at
	switch {
	case depth > maxDepth:
		err = textfile.At(p.text, p.at, fmt.Errorf("it has more than %d brackets within each other", maxDepth))
	case p.take("{"):
		n.items, err = p.items(depth, "}", "after object key:value pair")
	case p.take("["):
		n.items, err = p.items(depth, "]", "after array element")
	case p.take(`"`):
		err = p.restOfString()
	default:
		err = p.literal()
	}
	n.source = p.text[n.offset:p.at]
	return n, err
}

func (p *parser) items(depth int, end, after string) (items []node, err error) {
	if p.skipSpace(); p.take(end) {
		return nil, nil
	}
	for {
		if end == "}" {
			key, err := p.key()
			if err != nil {
				return nil, err
			}
			items = append(items, key)
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
		if p.skipSpace(); p.take(end) {
			return items, nil
		}
		if !p.take(",") {
			return nil, p.unexpected(after)
		}
	}
}

// key reads the colon too.
func (p *parser) key() (node, error) {
	if p.skipSpace(); !bytes.HasPrefix(p.text[p.at:], []byte(`"`)) {
		return node{}, p.unexpected("looking for beginning of object key string")
	}
	key, err := p.value(0)
	if err != nil {
		return key, err
	}
	if p.skipSpace(); !p.take(":") {
		return key, p.unexpected("after object key")
	}
	return key, nil
}

func (p *parser) restOfString() error {
	for !p.take(`"`) {
		if p.at == len(p.text) || p.text[p.at] < ' ' {
			return p.unexpected("in string literal")
		}
		size := 1
		if p.text[p.at] == '\\' {
			_, size = unescape(p.text[p.at:])
		}
		if size == 0 {
			p.at++
			return p.unexpected("in string escape code")
		}
		p.at += size
	}
	return nil
}

func (p *parser) literal() error {
	for _, word := range [...]string{"true", "false", "null"} {
		if bytes.HasPrefix(p.text[p.at:], []byte(word)) {
			p.at += len(word)
			return nil
		}
	}
	const digits = "0123456789"
	p.take("-")
	if !p.take("0") && !p.takeAll(digits) {
		return p.unexpected("looking for beginning of value")
	}
	if p.take(".") && !p.takeAll(digits) {
		return p.unexpected("after decimal point in numeric literal")
	}
	if !p.take("eE") {
		return nil
	}
	p.take("+-")
	if !p.takeAll(digits) {
		return p.unexpected("in exponent of numeric literal")
	}
	return nil
}
