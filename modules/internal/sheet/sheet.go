// Package sheet reads the data files that designers write, and names each mistake with its file and line.
//
//	# A comment.
//	[an-id]
//	key: a value, which may go on
//	  over indented lines
package sheet

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/hotbay-engine/hotbay/sdk/typed"
)

const (
	maxID       = 64
	maxValue    = 1000 // bytes
	maxFields   = 64   // in one section
	maxSections = 1000
	maxMistakes = 20 // that are listed
)

// Files is what a Book needs of an sdk.Module.
type Files interface {
	Files() []string
	File(path string) ([]byte, bool)
}

// A Book is all of a module's .txt files.
type Book struct {
	Sections []*Section
	// names holds the lists of the section [names], by key.
	names map[string][]string
	// spelling finds a name of a list by its lower case.
	spelling map[listed]string
	mistakes []error
}

type listed struct{ list, name string }

// A Section is a heading, whose Value is its ID, and the fields below it.
type Section struct {
	Field
	Fields []Field
}

// A Field is one "key: value". Key is in lower case.
type Field struct {
	Key, Value string

	book *Book
	file string
	line int
}

// Read reads every file. keys are those that a section may have.
func Read(files Files, keys ...string) *Book {
	b := &Book{names: map[string][]string{}, spelling: map[listed]string{}}
	for _, name := range files.Files() {
		content, _ := files.File(name)
		switch strings.ToLower(path.Ext(name)) {
		case ".txt":
			b.readFile(name, content, keys)
		case ".md", ".bak", ".orig", ".tmp", ".swp", ".db", ".ini": // notes, and what editors and Windows leave behind
		default:
			Field{book: b, file: name, line: 1}.Mistake("only .txt files are read; rename it, or move it out of data/")
		}
	}
	b.check(keys)
	return b
}

func (b *Book) readFile(name string, content []byte, keys []string) {
	text, err := typed.Text("data/"+name, content)
	if err != nil {
		b.note(err)
		return
	}
	var section *Section
	var lastIndent int
	for i, raw := range lines(string(text)) {
		f := Field{book: b, file: name, line: i + 1}
		line, indent, err := clean(raw)
		cut := strings.IndexAny(line, ":=")
		if cut > 0 {
			f.Key, f.Value = strings.ToLower(strings.TrimSpace(line[:cut])), strings.TrimSpace(line[cut+1:])
		}
		switch {
		case err != nil:
			f.Mistake("%v", err)
			return
		case line == "":
		case line[0] == '[' && line[len(line)-1] == ']':
			f.Key, f.Value = "", strings.ToLower(strings.TrimSpace(line[1:len(line)-1]))
			section = &Section{Field: f}
			b.Sections = append(b.Sections, section)
		case section == nil:
			f.Mistake("%.40q is above the first heading; start with a line like [my-id], or put # before a comment", line)
		case len(section.Fields) > 0 && indent > lastIndent && !slices.Contains(keys, f.Key) && !slices.Contains(lists, f.Key):
			if word, found := keyLike(line, keys); found {
				f.Mistake("%.40q is not a key here; use %s. If the text goes on here, move the word to the line above",
					word, strings.Join(keys, ", "))
				continue
			}
			last := &section.Fields[len(section.Fields)-1]
			if len(last.Value) <= maxValue {
				last.Value = strings.TrimSpace(last.Value + " " + line)
			}
		case cut <= 0:
			f.Mistake(`%.40q is neither "key: value" nor a [heading]; indent a line that continues the one above`, line)
		default:
			section.Fields, lastIndent = append(section.Fields, f), indent
		}
	}
}

// check leaves only sections and fields that are well formed, and takes [names] out.
func (b *Book) check(keys []string) {
	seen := map[string]*Section{}
	b.Sections = slices.DeleteFunc(b.Sections, func(s *Section) bool {
		switch first := seen[s.Value]; {
		case s.Value == "" || len(s.Value) > maxID || strings.ContainsFunc(s.Value, notInID):
			s.Mistake("an ID is up to %d bytes of letters, digits, - and _, not %.70q", maxID, s.Value)
		case first != nil:
			s.Mistake("[%s] is also at %s; give one of them another ID", s.Value, first.Place())
		case len(s.Fields) > maxFields || len(seen) == maxSections:
			s.Mistake("there is room for %d headings, with %d fields each", maxSections, maxFields)
		case s.Value == "names":
			seen[s.Value] = s
			s.keep(lists)
			for _, f := range s.Fields {
				b.names[f.Key] = append(b.names[f.Key], f.List()...)
				for _, name := range f.List() {
					b.spelling[listed{f.Key, strings.ToLower(name)}] = name
				}
			}
		default:
			seen[s.Value] = s
			s.keep(keys)
			return false
		}
		return true
	})
}

func notInID(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }

func (s *Section) keep(keys []string) {
	for i, f := range s.Fields {
		s.Fields[i].Value = unquote(f.Value)
	}
	s.Fields = slices.DeleteFunc(s.Fields, func(f Field) bool {
		switch {
		case !slices.Contains(keys, f.Key):
			f.Mistake("%.40q is not a key here; use %s", f.Key, strings.Join(keys, ", "))
		case f.Value == "" || len(f.Value) > maxValue:
			f.Mistake("%s needs a value, of at most %d bytes", f.Key, maxValue)
		default:
			return false
		}
		return true
	})
}

// One is the field of a key that may be given once. Its Value is "" if it is absent.
func (s *Section) One(key string) Field {
	found := Field{Key: key, book: s.book, file: s.file, line: s.line}
	for _, f := range s.Fields {
		if f.Key == key && found.Value != "" {
			f.Mistake("%s is also on line %d; keep one", key, found.line)
		} else if f.Key == key {
			found = f
		}
	}
	return found
}

// Need is One for a key that must be given.
func (s *Section) Need(key string) Field {
	f := s.One(key)
	if f.Value == "" {
		s.Mistake(`[%s] needs a line "%s: ..."`, s.Value, key)
	}
	return f
}

// Place is the field's file and line.
func (f Field) Place() string { return fmt.Sprintf("data/%s:%d", f.file, f.line) }

// Mistake notes what is wrong with the field. Reading goes on, so that one save shows them all.
func (f Field) Mistake(format string, args ...any) {
	f.book.note(errors.New(f.Place() + ": " + fmt.Sprintf(format, args...)))
}

func (b *Book) note(mistake error) {
	if n := len(b.mistakes); n < maxMistakes {
		b.mistakes = append(b.mistakes, mistake)
	} else if n == maxMistakes {
		b.mistakes = append(b.mistakes, errors.New("and there are more mistakes"))
	}
}

// Err lists the mistakes so far, or is nil.
func (b *Book) Err() error { return errors.Join(b.mistakes...) }

// Texts are Files by their paths, for tests.
type Texts map[string]string

// Files lists the paths in order.
func (t Texts) Files() []string { return slices.Sorted(maps.Keys(t)) }

// File returns one file.
func (t Texts) File(path string) ([]byte, bool) { text, ok := t[path]; return []byte(text), ok }
