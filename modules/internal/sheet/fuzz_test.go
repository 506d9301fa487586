package sheet

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

func FuzzASheetReadsTheSameFromAnyEditor(f *testing.F) {
	f.Add("[names]\nitems: Potion, \"Old Key\"\n# note\n[a]\ngive: 5 gold,\n  2 potion # why\nwait = 1h 30m")
	f.Add("\xfe\xff\x00[\x00a\x00]\xd8")
	read := func(t *testing.T, text string) (all string) {
		b := Read(Texts{"a.txt": text}, "give", "wait")
		for _, s := range b.Sections {
			var goods messages.Goods
			s.One("give").AddGoods(&goods)
			wait := s.Duration(s.One("wait").Value)
			if wait < time.Second || b.Err() == nil && game.CheckGoods(&goods) != nil {
				t.Fatalf("%v and %+v passed", wait, goods)
			}
			all += fmt.Sprintln(s.Place(), s.Value, goods, wait)
		}
		if err := b.Err(); err != nil && (!strings.HasPrefix(err.Error(), "data/a.txt:") || !utf8.ValidString(err.Error())) {
			t.Fatalf("%q", err)
		}
		return fmt.Sprint(all, b.Err())
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := read(t, text)
		if !utf8.ValidString(text) || strings.Contains(text, "\r") {
			return
		}
		wide := []byte{0xff, 0xfe}
		for _, unit := range utf16.Encode([]rune(text)) {
			wide = append(wide, byte(unit), byte(unit>>8))
		}
		for _, saved := range []string{string(wide), "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			if got := read(t, saved); got != want {
				t.Errorf("%q reads as %q, not %q", saved, got, want)
			}
		}
	})
}
