package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func FuzzAPathQueryIsFourNumbersOrAnError(f *testing.F) {
	for _, seed := range []string{"1 2 3 4", "1,2, -3\t+4", "1 2 3", "1 2 3 4 5", "1 2 3 x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		from, to, err := parseMapQuery(text)
		if err != nil {
			return
		}
		var n [4]int
		spaced := strings.Join(strings.Fields(strings.ReplaceAll(text, ",", " ")), " ")
		if _, err := fmt.Sscanf(spaced+"\n", "%d %d %d %d\n", &n[0], &n[1], &n[2], &n[3]); err != nil || n != [4]int{from.X, from.Y, to.X, to.Y} {
			t.Errorf("%q is %v to %v", text, from, to)
		}
	})
}

func FuzzAnAttributeIsShownAsItsValue(f *testing.F) {
	for _, seed := range []string{`null`, `"a"`, `1.5`, `{"int":"9007199254740993"}`, `{"base64":"/w=="}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		attributeText(json.RawMessage(text))
		if quoted, _ := json.Marshal(text); utf8.ValidString(text) && attributeText(quoted) != `"`+text+`"` {
			t.Errorf("%s is shown as %s", quoted, attributeText(quoted))
		}
	})
}

func FuzzSettingsNamePostgresInEveryEncodingOrNone(f *testing.F) {
	f.Add("[store]\nurl = 'postgres://db'")
	f.Add("# postgres://db\n[store")
	f.Fuzz(func(t *testing.T, text string) {
		read := func(text []byte) string { return fmt.Sprint(storeURL(text)) }
		want := read([]byte(text))
		if !utf8.ValidString(text) || strings.HasPrefix(text, "\ufeff") {
			return
		}
		wide := []byte{0xff, 0xfe}
		for _, unit := range utf16.Encode([]rune(text)) {
			wide = append(wide, byte(unit), byte(unit>>8))
		}
		if read(wide) != want || read([]byte("\ufeff"+text)) != want {
			t.Errorf("%q depends on its encoding", text)
		}
	})
}
