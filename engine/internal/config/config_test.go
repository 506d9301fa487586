package config

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

type sample struct {
	Room []struct {
		Name string `toml:"name"`
		Size int    `toml:"size"`
	} `toml:"room"`
}

const text = "[[room]]\r\nname = 'é'\r\n\r\n[[room]]\r\nsize = 9\r\n"

func TestAKeyIsFoundByItsLineInEveryEncodingThatEditorsWrite(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, data := range []string{text, "\ufeff" + text, utf16} {
		var v sample
		f, err := Parse("f", []byte(data), &v, true)
		if err != nil || v.Room[0].Name != "é" {
			t.Fatalf("%v, %+v", err, v)
		}
		Within(f, "room.1.size", v.Room[1].Size, 1, 5)
		f.Errorf("room.1.name", "missing")
		if got := f.Err().Error(); got != "f:5: size is 9, and must be from 1 to 5\nf:4: missing" {
			t.Error(got)
		}
	}
}

func FuzzEveryErrorNamesTheFile(f *testing.F) {
	for _, seed := range []string{text, "a.b = {c = 1}", "[[room]]\nsize = 'x'", "[room", `"" = 1`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := Parse("f", data, &sample{}, true); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Error(err)
		}
	})
}
