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
		"name = 1 # “a”":     "text in quotes",
	} {
		var v struct{ Name string }
		_, err := Parse("f", []byte("# é\n"+line+"\n"), &v, true)
		if err == nil || !strings.HasPrefix(err.Error(), "f:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", line, err, want)
		}
	}
}
