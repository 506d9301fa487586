package pgurl

import (
	"regexp"
	"strings"
	"testing"
)

// Nothing here connects: the URL is only parsed and shown.
func FuzzAPasswordIsNeverShownWhateverItHolds(f *testing.F) {
	for _, seed := range []string{"", "p%40ss", "1/", "1?", "#", "@", "?@", "?@/", "1?a=", "1/db?x="} {
		f.Add(seed)
	}
	f.Setenv("HOME", f.TempDir())
	namesFile := regexp.MustCompile(`file|ssl|service`)
	f.Fuzz(func(t *testing.T, start string) {
		const secret = "hunter2"
		if namesFile.MatchString(start) || strings.Contains(start, secret) {
			return
		}
		config, _, err := Parse("postgres://ann:" + start + secret + "@127.0.0.1:1/game")
		if err != nil && strings.Contains(err.Error(), secret) || err == nil && strings.Contains(Describe(config), secret) {
			t.Errorf("it shows as %v, %v", config, err)
		}
	})
}
