package typed

import (
	"strings"
	"testing"
)

// message marshals itself as generated protobuf code does, by methods of its pointer.
type message struct{ text string }

func (m *message) Marshal() ([]byte, error) { return []byte(m.text), nil }
func (m *message) Unmarshal(b []byte) error { m.text = string(b); return nil }

type fish struct {
	Name   string `json:"name"`
	Chance int    `json:"chance"`
}

func TestAValueAndItsPointerHaveTheSameBytes(t *testing.T) {
	for _, payload := range [][]byte{Encode(message{"pike"}), Encode(&message{"pike"})} {
		value, valueErr := Decode[message](payload)
		pointer, pointerErr := Decode[*message](payload)
		if string(payload) != "pike" || valueErr != nil || pointerErr != nil || value.text != "pike" || pointer.text != "pike" {
			t.Errorf("%q is read as %v (%v) and %v (%v)", payload, value, valueErr, pointer, pointerErr)
		}
	}
}

func TestNoPayloadMakesAPointerNil(t *testing.T) {
	for payload, want := range map[string]fish{"": {}, "null": {}, `{"name": "pike", "newer": 1}`: {Name: "pike"}} {
		if got, err := Decode[*fish]([]byte(payload)); err != nil || got == nil || *got != want {
			t.Errorf("%q is read as %v, %v", payload, got, err)
		}
	}
}

func TestAMistakeInADataFileIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFF[{\"chance\": 1}]\r\n":          "",
		"[\n{\"chance\": 1,}\n]":               "f:2: JSON has no comma after the last item; remove it",
		"[{},\n// pike\n{}]":                   "f:2: JSON has no comments; remove this one",
		"[\n{\"name\": \"pike\n}]":             `f:2: invalid character '\n' in string literal`,
		"[\n{},\n{\"chanse\": 1}\n]":           `f:3: the key "chanse" is unknown`,
		"[{\"name\": \"x\"},\n{\"x\": 1}]":     `f:2: the key "x" is unknown`,
		"[\n{\"chance\": 0.5\n}]":              "f:2: chance must be a whole number that fits int, not this number 0.5",
		"{}":                                   "f:1: the value must be a list in [ ], not this object",
		"[]\n]":                                "f:2: there is more after the end of the JSON",
		"\xff\xfe[\x00]\x00":                   "",
		"[\n{\"name\": \"\xb1\xa6\xbd\xa3\"}]": "f:2: the text is not UTF-8; save the file as UTF-8",
		"[{\"chance\": 80,\n\"chance\": 8}]":   `f:2: the key "chance" is also on line 1; keep one`,
		`[{"chance": 80, "Chance": 8}]`:        `f:1: the key "Chance" is also on line 1; keep one`,
		"[\n{“name”: 1}]":                      `f:2: the line holds the curly quote “; type a straight " there`,
		`[{"chance": 1，"name": ""}]`:           "f:1: the line holds the full-width character ，; type a plain , there",
		`[{"name": "C:\Users"}]`:               `f:1: a backslash in quotes starts an escape; write \\ for one, or / in a path`,
		`[{"name": "a”, "chance": 1}]`:         `f:1: invalid character 'c' after object key:value pair; the line holds a curly quote, and only a straight " ends a text`,
		"[{":                                   "f: it ends too early; a bracket or a quote is not closed",
		" ":                                    "f: it is empty",
	} {
		got := ""
		if err := decodeFile("f", []byte(text), new([]fish)); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestADataFileIsFoundInAnyLetterCaseOrTheOthersAreNamed(t *testing.T) {
	if got, err := findFile([]string{"a.txt", "Stock.JSON"}, "stock.json"); err != nil || got != "Stock.JSON" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := findFile([]string{"stock.json.txt"}, "stock.json"); err == nil || !strings.HasSuffix(err.Error(), "one of stock.json.txt") {
		t.Errorf("got %v", err)
	}
}
