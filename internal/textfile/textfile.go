// Package textfile turns the bytes of a file that a person saved into text, and explains the mistakes
// that editors and keyboards put into it.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Mistake is what is wrong at one place in a text. Lines and columns count from 1, and columns count bytes.
type Mistake struct {
	Line, Column int
	Err          error
}

// At returns the mistake err at an offset in text.
func At(text []byte, offset int, err error) *Mistake {
	before := text[:min(max(offset, 0), len(text))]
	return &Mistake{1 + bytes.Count(before, []byte("\n")), len(before) - bytes.LastIndexByte(before, '\n'), err}
}

func (m *Mistake) Error() string {
	return fmt.Sprintf("line %d, column %d: %v", m.Line, m.Column, m.Err)
}

func (m *Mistake) Unwrap() error { return m.Err }

// In names the file of an error, as "FILE:LINE: cause" if the error is a Mistake.
func In(file string, err error) error {
	if m, ok := errors.AsType[*Mistake](err); ok {
		return fmt.Errorf("%s:%d: %w", file, m.Line, m.Err)
	}
	return fmt.Errorf("%s: %w", file, err)
}

// ErrNotUTF8 is the cause of Decode's mistakes.
var ErrNotUTF8 = errors.New("the text is not UTF-8; save the file as UTF-8")

// Decode returns a file's text in UTF-8, without a byte order mark. The file is in UTF-8, or in UTF-16
// with the mark. For any other, the error is a *Mistake, and the text is the file's bytes.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return data, At(data, 0, ErrNotUTF8)
	}
	// A NUL is valid, but only UTF-16 without its mark has any.
	beforeNUL, _, _ := bytes.Cut(text, []byte{0})
	if _, valid, _ := transform.Bytes(encoding.UTF8Validator, beforeNUL); valid < len(text) {
		return text, At(text, valid, ErrNotUTF8)
	}
	return text, nil
}

// NewReader is Decode for a stream. It leaves it to its user to refuse what is not UTF-8.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

const (
	invisible   = "\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"
	curlyQuotes = "“”„‘’«»"
)

// Lookalike names the character that text begins with, if word processors, web pages or input methods
// put it in place of a plain one. Otherwise it returns nil. A parser would name only its first byte.
func Lookalike(text []byte) error {
	const fullWidthShift = '！' - '!'
	switch r, _ := utf8.DecodeRune(text); {
	case strings.ContainsRune(invisible, r):
		return fmt.Errorf("the line holds an invisible character (%U); type a plain space there", r)
	case strings.ContainsRune(curlyQuotes, r):
		return fmt.Errorf(`the line holds the curly quote %c; type a straight " there`, r)
	case r >= '！' && r <= '～':
		return fmt.Errorf("the line holds the full-width character %c; type a plain %c there", r, r-fullWidthShift)
	}
	return nil
}

// Read is Decode for the file at a path.
func Read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, err = Decode(data); err != nil {
		return nil, In(path, err)
	}
	return data, nil
}
