package remote

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzNothingFromAServerControlsATerminal(f *testing.F) {
	f.Add("\x1b[2J\r\n\u009b\u202e\xff\tplain é")
	f.Fuzz(func(t *testing.T, s string) {
		unprintable := func(r rune) bool { return !strconv.IsPrint(r) }
		line, lines := Text(s), Lines(s)
		if all := line + strings.ReplaceAll(lines, "\n", ""); !utf8.ValidString(all) || strings.ContainsFunc(all, unprintable) {
			t.Errorf("got %q and %q", line, lines)
		}
		if strings.Count(lines, "\n") != strings.Count(s, "\n") || Text(line) != line {
			t.Errorf("%q became %q and %q", s, line, lines)
		}
	})
}
