package mesh

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

// Godot's text files are sections, each a heading such as [node name="Ground"] and lines of key = value.
// A value may span lines. It is kept as text until it is needed, since a scene holds much besides the mesh.

var godotHead = regexp.MustCompile(`^(;.*\s*)*\[\s*gd_(scene|resource)\b`)

// maxGodotItems bounds the sections and values of a scene, with each instance of another scene counted anew.
const maxGodotItems = 1 << 22

var errGodotTooLarge = fmt.Errorf("the scene has more than %d nodes, resources and values; "+
	"save its regions, links and zones as a scene of their own", maxGodotItems)

type godotFile struct {
	path      string
	nodes     []*section
	resources map[string]*section // by "ext_resource ID" and "sub_resource ID"; a .tres file's own is "resource "
}

// A section holds its heading's attributes among its values, under names that begin with "@".
type section struct {
	file   *godotFile
	values map[string]godotValue
}

type godotValue struct {
	text string
	file *godotFile // in which its references hold
}

func (s *section) has(key string) bool { return s.values[key].text != "" }

// text returns a value without the quotes and escapes of a string.
func (s *section) text(key string) string { return unquote(s.values[key].text) }

func unquote(text string) string {
	quoted := strings.TrimLeft(text, "&^")
	if len(quoted) < 2 || quoted[0] != '"' {
		return text
	}
	if plain, err := strconv.Unquote(strings.NewReplacer("\n", `\n`, `\'`, "'").Replace(quoted)); err == nil {
		return plain
	}
	return quoted[1 : len(quoted)-1]
}

// numbers returns those of a value such as Vector3(1, 2, 3) or 4, of which it may have up to most.
func numbers(text string, most int) (list []float64, err error) {
	if _, inner, ok := strings.Cut(text, "("); ok {
		text = strings.TrimSuffix(inner, ")")
	}
	if strings.Count(text, ",") > most {
		return nil, fmt.Errorf("it has more than %d numbers; split the mesh", most)
	}
	for word := range strings.SplitSeq(strings.TrimRight(text, ", \t\r\n"), ",") {
		if word == "" && list == nil {
			continue
		}
		v, err := strconv.ParseFloat(strings.TrimSpace(word), 64)
		if err != nil {
			return nil, fmt.Errorf("%.24q is not a number; save the file again in Godot", word)
		}
		list = append(list, v)
	}
	return list, nil
}

// A godotScanner reads a file from the front.
type godotScanner struct {
	text string
	at   int
}

func (s *godotScanner) skipSpace() {
	for comment := false; s.at < len(s.text); s.at++ {
		c := s.text[s.at]
		comment = c == ';' || comment && c != '\n'
		if !comment && c > ' ' {
			return
		}
	}
}

// until returns the text before the first of the bytes in ends that is outside all strings and brackets.
func (s *godotScanner) until(ends string) (string, error) {
	start, depth, quoted := s.at, 0, false
	for ; s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; {
		case quoted && c == '\\':
			s.at++
		case c == '"':
			quoted = !quoted
		case quoted:
		case depth == 0 && strings.IndexByte(ends, c) >= 0:
			return strings.TrimSpace(s.text[start:s.at]), nil
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		}
	}
	s.at = start
	return "", errors.New("a string or bracket that begins here is not closed; copy or save the file again")
}

func (s *godotScanner) assignment(ends string) (key, value string, err error) {
	key, err = s.until("=\n")
	if err != nil {
		return "", "", err
	}
	if s.text[s.at] != '=' {
		return "", "", fmt.Errorf("%.24q is neither a heading nor key = value; mend it, or save the file again in Godot", key)
	}
	s.at++
	s.skipSpace()
	value, err = s.until(ends)
	return unquote(key), value, err
}

// heading reads a heading from after its bracket.
func (s *godotScanner) heading(into *section) (tag string, err error) {
	const ends = " \t\r\n]"
	s.skipSpace()
	tag, err = s.until(ends)
	for s.skipSpace(); err == nil && !strings.HasPrefix(s.text[s.at:], "]"); s.skipSpace() {
		var key, value string
		key, value, err = s.assignment(ends)
		into.values["@"+key] = godotValue{value, into.file}
		if len(into.values) > MaxCorners {
			return "", errGodotTooLarge
		}
	}
	if err == nil {
		s.at++
	}
	return tag, err
}

func (r *godotReader) parse(path string, data []byte) (*godotFile, error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	s := godotScanner{text: string(text) + "\n"}
	file := &godotFile{path: path, resources: map[string]*section{}}
	current := &section{file, map[string]godotValue{}}
	for s.skipSpace(); s.at < len(s.text); s.skipSpace() {
		if s.text[s.at] == '[' {
			s.at++
			current = &section{file, map[string]godotValue{}}
			err = file.begin(&s, current)
			r.items += len(current.values)
		} else {
			var key, value string
			key, value, err = s.assignment("\n;")
			current.values[key] = godotValue{value, file}
		}
		r.items++
		if r.items > maxGodotItems {
			return nil, errGodotTooLarge
		}
		if err != nil {
			return nil, textfile.At(text, s.at, err)
		}
	}
	return file, nil
}

func (file *godotFile) begin(s *godotScanner, into *section) error {
	tag, err := s.heading(into)
	if err != nil {
		return err
	}
	if format := into.text("@format"); strings.HasPrefix(tag, "gd_") && (format == "1" || format == "2") {
		return refuse("a file of Godot 3 or older", "open the project in Godot 4, and save the file again")
	}
	if head := file.resources["gd_resource "]; tag == "resource" && head != nil {
		into.values["@type"] = head.values["@type"]
	}
	if tag == "node" {
		file.nodes = append(file.nodes, into)
	} else {
		file.resources[tag+" "+into.text("@id")] = into
	}
	return nil
}
