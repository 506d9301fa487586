package config

import (
	"strings"
	"testing"
)

func TestAPastedLookalikeIsNamedWithItsLine(t *testing.T) {
	for line, want := range map[string]string{
		"name =\u00a0\"a\"":  "invisible character (U+00A0)",
		"name\u00a0= \"a\"":  "invisible character (U+00A0)",
		"\u3000name = \"a\"": "invisible character (U+3000)",
		"name = “a”":         "curly quote “",
		"name ＝ \"a\"":       "full-width character ＝; type a plain =",
		"name = 1 # “a”":     "text in quotes",
	} {
		var v struct{ Name string }
		_, err := Parse("f", []byte("# é\n"+line+"\n"), &v, true)
		if err == nil || !strings.HasPrefix(err.Error(), "f:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", line, err, want)
		}
	}
}

func TestAWindowsPathInDoubleQuotesIsNamedAsSuch(t *testing.T) {
	for line, refused := range map[string]bool{
		`key_file = "C:\Users\ann\key.pem"`:    true,
		`key_file = "certs\server.pem"`:        true,
		`key_file = "keys\xyz.pem"`:            true,
		`key_file = "tls\new.pem"`:             true,
		`folder = "D:\temp\files"`:             true,
		`folder = "D:\\"`:                      false,
		`folder = "keys\"`:                     true,
		`scene = [{maps = ["maps\town.tmx"]}]`: true,
		`maps = ['maps\town.tmx', "a\\b.tmx"]`: false,
		`greeting = "Hello,\n\tfriend"`:        false,
	} {
		_, err := Parse("f", []byte("# é\n"+line+"\n"), &map[string]any{}, true)
		if refused != (err != nil) || refused && !strings.HasPrefix(err.Error(), "f:2: a backslash") {
			t.Errorf("%s gave %v", line, err)
		}
	}
}
