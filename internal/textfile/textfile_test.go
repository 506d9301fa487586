package textfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestTextIsTheSameWithAnyByteOrderMark(t *testing.T) {
	for _, saved := range []string{"é\n山", "\ufeffé\n山", "\xff\xfe\xe9\x00\n\x00\x71\x5c", "\xfe\xff\x00\xe9\x00\n\x5c\x71"} {
		text, err := Decode([]byte(saved))
		streamed, _ := io.ReadAll(NewReader(strings.NewReader(saved)))
		if err != nil || string(text) != "é\n山" || string(streamed) != "é\n山" {
			t.Errorf("%q gave %q and %q, %v", saved, text, streamed, err)
		}
	}
}

func TestAnotherEncodingIsRefusedWithItsLine(t *testing.T) {
	for encoding, saved := range map[string]string{
		"GBK": "a\n\xb1\xa6\xbd\xa3", "Windows-1252": "a\ncaf\xe9", "a mark and then Windows-1252": "\ufeffa\ncaf\xe9",
		"UTF-16 with no mark": "\n\x00a\x00",
	} {
		_, err := Decode([]byte(saved))
		if !errors.Is(err, ErrNotUTF8) || !strings.HasPrefix(In("f", err).Error(), "f:2: the text is not UTF-8") {
			t.Errorf("%s gave %v", encoding, err)
		}
	}
	if _, err := Decode([]byte("{\"caf\xe9\": 1}")); !strings.HasPrefix(fmt.Sprint(err), "line 1, column 6:") {
		t.Errorf("a file of one line gave %v", err)
	}
}

func TestAKeyThatWouldReplaceAnotherIsFound(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": {"buy": 1}, "A": {"buy": 1, "loot": {"x": 1, "X": 2, "\"x\":": 3}}}`: "<nil>",

		"{\"a\": {\"buy\": 80,\n\"buy\": 8}}": `line 2, column 1: the key "buy" is also on line 1; keep one`,
		`{"a": {}, "b": {}, "\u0061": {}}`:    `the key "a" is also`,
	} {
		if got := fmt.Sprint(RepeatedKey([]byte(text))); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

func FuzzValidJSONCanBeSearchedForRepeatedKeys(f *testing.F) {
	f.Add([]byte(`{"a": [{"b": "\\"}, "]"], "A": {"\"": 1}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var v any
		if json.Unmarshal(text, &v) != nil {
			return
		}
		_ = RepeatedKey(text)
		if written, _ := json.Marshal(v); RepeatedKey(written) != nil {
			t.Errorf("%s has no key twice", written)
		}
	})
}
