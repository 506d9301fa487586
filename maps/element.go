package maps

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

// An element is a part of a Tiled file, XML or JSON, so that one reader serves both. In JSON an
// object's plain members are attributes, and its objects and the items of its arrays are children
// named by their key. Names match in any letter case.
type element struct {
	name     string
	line     int
	attrs    []attribute
	children []*element
	text     []byte
	// value is that of a JSON property, which keeps its own structure. weight is about how many values it holds.
	value  any
	weight int
}

type attribute struct{ name, value string }

const (
	maxElements = 1 << 21 // elements and attributes in a map and the files that it names
	maxDepth    = 100
)

var (
	errTooManyElements = fmt.Errorf("there are more than %d elements and attributes; split the map", maxElements)
	errTooDeep         = fmt.Errorf("elements are nested more than %d deep; the file is corrupt", maxDepth)
)

func (e *element) lookup(name string) (string, bool) {
	for _, a := range e.attrs {
		if strings.EqualFold(a.name, name) {
			return a.value, true
		}
	}
	return "", false
}

func (e *element) attr(name string) string {
	value, _ := e.lookup(name)
	return value
}

// word returns an attribute that is a keyword.
func (e *element) word(name string) string { return strings.ToLower(strings.TrimSpace(e.attr(name))) }

func truth(s string) bool {
	s = strings.TrimSpace(s)
	return s == "1" || strings.EqualFold(s, "true")
}

// all returns the children that have any of the names.
func (e *element) all(names ...string) (found []*element) {
	for _, child := range e.children {
		if containsFold(names, child.name) {
			found = append(found, child)
		}
	}
	return found
}

// child returns the first child of a name, or nil.
func (e *element) child(name string) *element {
	for _, child := range e.children {
		if strings.EqualFold(child.name, name) {
			return child
		}
	}
	return nil
}

func (e *element) errorf(format string, args ...any) error {
	place := fmt.Sprintf("line %d", e.line)
	if name := e.attr("name"); name != "" {
		place += fmt.Sprintf(", %s %.60q", strings.TrimSuffix(e.name, "s"), name)
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// parseElements reads a file of XML or JSON. budget is how many more elements and attributes there may be.
func parseElements(data []byte, budget *int) (*element, error) {
	text, err := textfile.Decode(data)
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return parseXML(text, budget) // XML may name another encoding, and its decoder checks it
	}
	if err != nil {
		return nil, err
	}
	if err := decodeJSON(text, new(struct{})); err != nil {
		return nil, err
	}
	p := jsonParser{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1, budget: budget}
	p.UseNumber()
	var holder element
	if err := p.value(&holder, "", 0); err != nil {
		return nil, fmt.Errorf("line %d: %w", p.line, err)
	}
	return holder.children[0], nil
}

// parseXML skips a DOCTYPE, and knows no entities but XML's own.
func parseXML(text []byte, budget *int) (*element, error) {
	d := xml.NewDecoder(bytes.NewReader(text))
	d.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil // Decode has converted it
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	stack := []*element{{}}
	for {
		line, _ := d.InputPos()
		token, err := d.Token()
		if errors.Is(err, io.EOF) && len(stack[0].children) == 1 {
			return stack[0].children[0], nil
		} else if errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("line %d: the XML has %d outermost elements, not one; it was cut short or is corrupt", line, len(stack[0].children))
		} else if syntax := (*xml.SyntaxError)(nil); errors.As(err, &syntax) && syntax.Msg == "invalid UTF-8" {
			return nil, fmt.Errorf("line %d: %w", syntax.Line, textfile.ErrNotUTF8)
		} else if syntax != nil {
			return nil, fmt.Errorf("line %d: %s; the XML was cut short or is corrupt", syntax.Line, syntax.Msg)
		} else if err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		top := stack[len(stack)-1]
		switch t := token.(type) {
		case xml.StartElement:
			e := &element{name: strings.ToLower(t.Name.Local), line: line}
			for _, a := range t.Attr {
				e.attrs = append(e.attrs, attribute{a.Name.Local, a.Value})
			}
			stack = append(stack, e)
			if len(stack) > maxDepth {
				return nil, e.errorf("%w", errTooDeep)
			}
			// There is one of these for each cell, so they are kept as CSV.
			if e.name == "tile" && (top.name == "data" || top.name == "chunk") {
				top.text = append(append(append(top.text, '0'), strings.TrimSpace(e.attr("gid"))...), ',')
				continue
			}
			*budget -= 1 + len(e.attrs)
			if *budget < 0 {
				return nil, e.errorf("%w", errTooManyElements)
			}
			top.children = append(top.children, e)
		case xml.EndElement:
			stack = stack[:len(stack)-1]
		case xml.CharData:
			if top.name == "data" || top.name == "chunk" || top.name == "property" || top.name == "item" {
				top.text = append(top.text, t...)
			}
		}
	}
}

type jsonParser struct {
	*json.Decoder
	text          []byte
	line, counted int
	budget        *int
}

// value adds the next value to parent.
func (p *jsonParser) value(parent *element, key string, depth int) error {
	*p.budget--
	if *p.budget < 0 {
		return errTooManyElements
	}
	if depth > maxDepth {
		return errTooDeep
	}
	if strings.EqualFold(key, "data") && (parent.name == "layers" || parent.name == "chunks") {
		var raw json.RawMessage
		if err := p.Decode(&raw); err != nil {
			return err
		}
		var encoded string
		if parent.text = bytes.Trim(raw, "[]"); raw[0] == '"' && json.Unmarshal(raw, &encoded) == nil {
			parent.text = []byte(encoded)
		}
		return nil
	}
	if strings.EqualFold(key, "value") && containsFold([]string{"properties", "members"}, parent.name) {
		return p.propertyValue(parent)
	}
	token, err := p.Token()
	if err != nil {
		return err
	}
	p.line += bytes.Count(p.text[p.counted:p.InputOffset()], []byte("\n"))
	p.counted = int(p.InputOffset())
	switch token {
	case nil:
		return nil
	case json.Delim('['):
		for err == nil && p.More() {
			err = p.value(parent, key, depth+1)
		}
	case json.Delim('{'):
		e := &element{name: key, line: p.line}
		if containsFold([]string{"layers", "chunks"}, key) {
			e.name = strings.ToLower(key)
		}
		parent.children = append(parent.children, e)
		for err == nil && p.More() {
			if token, err = p.Token(); err == nil {
				err = p.value(e, fmt.Sprint(token), depth+1)
			}
		}
	default:
		parent.attrs = append(parent.attrs, attribute{key, fmt.Sprint(token)})
		return nil
	}
	if err == nil {
		_, err = p.Token()
	}
	return err
}

func (p *jsonParser) propertyValue(property *element) error {
	var raw json.RawMessage
	if err := p.Decode(&raw); err != nil {
		return err
	}
	nested := raw[0] == '{' || raw[0] == '['
	if nested {
		property.weight = bytes.Count(raw, []byte(",")) + bytes.Count(raw, []byte("{")) + bytes.Count(raw, []byte("["))
	}
	*p.budget -= property.weight
	if *p.budget < 0 {
		return errTooManyElements
	}
	d := json.NewDecoder(bytes.NewReader(raw))
	d.UseNumber()
	if err := d.Decode(&property.value); err != nil {
		return err
	}
	if property.value == nil {
		property.value = ""
	}
	if !nested {
		property.attrs = append(property.attrs, attribute{"value", fmt.Sprint(property.value)})
	}
	return nil
}

// decodeJSON is json.Unmarshal with the place in its errors. It also refuses a key that an object has twice.
func decodeJSON(text []byte, v any) error {
	err := json.Unmarshal(text, v)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		mistake := textfile.JSONSyntax(text, int(syntax.Offset)-1, syntax)
		if errors.Is(mistake, err) {
			return fmt.Errorf("%w; the JSON was cut short or is corrupt", mistake)
		}
		return mistake
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		cause := fmt.Errorf("%q cannot be a JSON %s; the file is corrupt", wrong.Field, wrong.Value)
		return textfile.At(text, int(wrong.Offset)-1, cause)
	}
	if err != nil {
		return err
	}
	return textfile.RepeatedKey(text)
}

// numbers reads attributes that are numbers or keywords, and keeps the first error, so that its user checks once.
type numbers struct{ err error }

func (n *numbers) parse(e *element, what, text string) float64 {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(v > -1<<33 && v < 1<<33) {
		n.fail(e.errorf("%s is %.40q, which is not a number or is out of range", what, text))
		return 0
	}
	return v
}

func (n *numbers) fail(err error) {
	if n.err == nil {
		n.err = err
	}
}

// float returns 0 for an attribute that is absent.
func (n *numbers) float(e *element, name string) float64 {
	if text, ok := e.lookup(name); ok {
		return n.parse(e, name, text)
	}
	return 0
}

func (n *numbers) int(e *element, name string) int {
	v := n.float(e, name)
	if v != float64(int32(v)) {
		n.fail(e.errorf("%s is %s, which is not a whole number or is out of range", name, e.attr(name)))
		return 0
	}
	return int(v)
}

// choice returns an attribute that is absent or one of some keywords.
func (n *numbers) choice(e *element, name string, known ...string) string {
	word := e.word(name)
	if word != "" && !slices.Contains(known, word) {
		n.fail(e.errorf("%s is %.40q, which is not known; use %s", name, word, strings.Join(known, ", ")))
	}
	return word
}
