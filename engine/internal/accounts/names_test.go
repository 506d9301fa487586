package accounts

import (
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

func TestNamesAreNormalisedAndVisible(t *testing.T) {
	for given, want := range map[string]string{
		"  Ann   Lee ": "Ann Lee", "Ａｎｎ\u00a01": "Ann 1", "e\u0301": "é", "李小龍": "李小龍", "हिन्दी": "हिन्दी", "محمد": "محمد",
		"<b>'x'</b>": "<b>'x'</b>", strings.Repeat("語", 32): strings.Repeat("語", 32),
	} {
		if got, err := cleanName(given); got != want {
			t.Errorf("%q: %q, %v", given, got, err)
		}
	}
	for _, name := range []string{
		"", " ", strings.Repeat("a", 33), "a\nb", "a\tb", "a\x1b[0m", "a\u200bb", "a\u200d", "\u202eab", "a\u00adb", "\u3164", "a\u2800",
		"a\ufe0f", "a\u034f", "a\U000e0041", "a\xff", "\ue000", "\u0301a", "a\u2028b", "x" + strings.Repeat("\u0301", 5),
	} {
		if _, err := cleanName(name); codeOf(err) != protocol.LoginBadName {
			t.Errorf("%+q: %v", name, err)
		}
	}
}

func TestAJoinerIsTakenOnlyWhereItsScriptNeedsOne(t *testing.T) {
	for _, name := range []string{
		"علی\u200cرضا", "حسنِ\u200cعلی", "അര്\u200dജുന്\u200d", "ശ്യാം സണ്\u200cണി", "ශ්\u200dරී", "लक्\u200dष्मी", "लक्\u200cष्मी", "علی\u200cرضا·1",
	} {
		if got, err := cleanName(name); got != name {
			t.Errorf("%+q: %+q, %v", name, got, err)
		}
		if plain := strings.NewReplacer("\u200c", "", "\u200d", "").Replace(name); fold.Name(plain) != fold.Name(name) {
			t.Errorf("%+q could pass for another player of the same name", name)
		}
	}
	for _, name := range []string{
		"a\u200cb", "a\u200db", "a\u094d\u200db", "\u200cعلی", "علی\u200c", "علی\u200c رضا", "علی\u200c\u200cرضا", "علی\u200cb", "क्\u200d\u200dष", "李\u200d龍",
	} {
		if _, err := cleanName(name); codeOf(err) != protocol.LoginBadName {
			t.Errorf("%+q: %v", name, err)
		}
	}
}

func TestNamesAreOneWhateverTheirCase(t *testing.T) {
	for a, b := range map[string]string{"Straße": "STRASSE", "ΟΔΟΣ": "οδος", "ﬁn": "FIN", "Işık": "IŞIK"} {
		if fold.Name(a) != fold.Name(b) {
			t.Errorf("%s and %s differ", a, b)
		}
	}
	for r := range rune(0x1f000) {
		if other := unicode.SimpleFold(r); other != r && fold.Name(string(r)) != fold.Name(string(other)) {
			t.Errorf("%U and %U differ", r, other)
		}
	}
	if fold.Name("Rene") == fold.Name("René") {
		t.Error("an accent makes no difference")
	}
}

func TestALimiterForgetsOnlyTheLeastRecentKeys(t *testing.T) {
	l, now := newLimiter(1, time.Minute), time.Now()
	for i := range 2 * maxTracked {
		if i%1000 == 0 && (l.take("busy", now) == 0) != (i == 0) {
			t.Fatalf("a key in use was forgotten after %d others", i)
		}
		l.take(strconv.Itoa(i), now)
	}
	if n := len(l.recent) + len(l.older); n > maxTracked {
		t.Fatalf("%d keys", n)
	}
}

func FuzzName(f *testing.F) {
	f.Add("Ａｎｎ  e\u0301")
	f.Add("ᾈ\u200bß")
	f.Fuzz(func(t *testing.T, given string) {
		name, err := cleanName(given)
		if err != nil {
			return
		}
		if again, err := cleanName(name); again != name || fold.Name(name) != fold.Name(given) {
			t.Fatalf("%+q became %+q, then %+q, %v", given, name, again, err)
		}
	})
}

func FuzzSavedHash(f *testing.F) {
	f.Add(blankHash().String())
	f.Fuzz(func(t *testing.T, saved string) {
		if h, err := parseHash(saved); err == nil {
			if again, err := parseHash(h.String()); err != nil || again.String() != h.String() {
				t.Fatalf("%q: %v", saved, err)
			}
		}
	})
}

func FuzzBanAddress(f *testing.F) {
	f.Add("::ffff:203.0.113.9/120")
	f.Add("[2001:db8::1%eth0]:80")
	f.Fuzz(func(t *testing.T, address string) {
		b := Ban{Address: address}
		if first, err := targetOf(&b); err == nil {
			if second, err := targetOf(&b); second != first {
				t.Fatalf("%q is saved as %q, which reads as %v, %v", address, b.Address, second, err)
			}
		}
	})
}
