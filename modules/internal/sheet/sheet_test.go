package sheet

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/hotbay-engine/hotbay/modules/messages"
)

// describe reads sections with a text and goods.
func describe(files Texts) (got string, err error) {
	b := Read(files, "text", "give")
	for _, s := range b.Sections {
		var goods messages.Goods
		s.One("give").AddGoods(&goods)
		got += fmt.Sprintf("%s|%s|%v;", s.Value, s.One("text").Value, goods)
	}
	return got, b.Err()
}

func TestAFileReadsTheSameHoweverItWasTypedOrSaved(t *testing.T) {
	const plain = "[a]\ntext: Café #1: go on\ngive: 5 gold, 2 potion\n"
	little, big := "\xff\xfe", "\xfe\xff"
	for _, u := range utf16.Encode([]rune(plain)) {
		little, big = little+string([]byte{byte(u), byte(u >> 8)}), big+string([]byte{byte(u >> 8), byte(u)})
	}
	for _, text := range []string{
		plain, little, big, "\ufeff" + plain, strings.ReplaceAll(plain, "\n", "\r\n"), strings.ReplaceAll(plain, "\n", "\r"),
		strings.ReplaceAll(plain, " ", "\u00a0"),
		"[a]\ntext = \"Café #1: go on\"\ngive = \"5 gold\", \"2 potion\"",
		"#note\n[ A ] # note\n\tText = Café #1:\n\t\tgo on # note\n\n  GIVE : 5 Gold,potion, 1 potion,",
		"[a]\ntext: Café #1: go on\n give: 5 gold,\n   2 \"Potion\"\n[names]\nitems: potion",
	} {
		if got, err := describe(Texts{"f.txt": text, "README.md": "notes"}); err != nil || got != "a|Café #1: go on|{5 map[potion:2]};" {
			t.Errorf("%q gave %s, %v", text, got, err)
		}
	}
}

func TestAnUnusualNameOrTextIsTakenWhereItIsNotAmbiguous(t *testing.T) {
	const text = "[a]\ntext: Hear\n  me out: go\ngive: 2 \"Level 2 Key\", gold ring, mk2\n"
	for _, names := range []string{"", "[names]\nitems: Level 2 Key, gold ring, mk2"} {
		file := text
		if names != "" {
			file = strings.ReplaceAll(text, `"`, "") + names
		}
		if got, err := describe(Texts{"f.txt": file}); err != nil || got != "a|Hear me out: go|{0 map[Level 2 Key:2 gold ring:1 mk2:1]};" {
			t.Errorf("%q gave %s, %v", file, got, err)
		}
	}
}

func TestAMistakeIsNamedWithItsFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"text: x":                         `f.txt:1: "text: x" is above the first heading`,
		"[a b]":                           "f.txt:1: an ID is",
		"[a]\n[b":                         `f.txt:2: "[b" is neither`,
		"[a]\n\n[A]":                      "f.txt:3: [a] is also at data/f.txt:1",
		"[a]\ntxt: x":                     `f.txt:2: "txt" is not a key here; use text, give`,
		"[a]\ntext:":                      "f.txt:2: text needs a value",
		"[a]\ntext: x\ntext: y":           "f.txt:3: text is also on line 2",
		"[a]\r\ntext: Caf\xe9":            "f.txt:2: the text is not UTF-8",
		"[a]\ntext: x\n  gvie: 5 gold":    `f.txt:3: "gvie" is not a key here`,
		"[a]\ntext: x\n  Prize = 5 gold":  `f.txt:3: "Prize" is not a key here`,
		"[a]\ntext: x\n  give： 5 gold":    `f.txt:3: "give" is not a key here`,
		"[a]\ngive: 25 gold 2 potion":     `f.txt:2: "gold 2 potion" reads as one name`,
		"[a]\ngive: 25 gold\n  2 potion":  `f.txt:2: "gold 2 potion" reads as one name`,
		"[a]\ngive: 25 gold and a potion": `f.txt:2: "gold and a potion" reads as one name`,
		"[a]\ngive: 25 gold;potion":       `f.txt:2: "gold;potion" reads as one name`,
		"[a]\ngive: potion x2":            `f.txt:2: "potion x2" reads as one name`,
		"[a]\ngive: gold 25":              `f.txt:2: "gold 25" reads as one name`,
		"[a]\ngive: 1,000 gold":           `f.txt:2: "1" must be a number`,
		"[a]\ngive: 1 000 gold":           `f.txt:2: "1 000 gold" must be a number`,
		"[a]\ngive: 1.5 gold":             `f.txt:2: "1.5 gold" must be a number`,
		"[a]\ngive: -1 gold":              `f.txt:2: "-1 gold" must be a number`,
		"[names]\nitem: x":                `f.txt:2: "item" is not a key here`,
		strings.Repeat("x\n", 50):         "f.txt:20: \"x\" is above the first heading; start with a line like [my-id], or put # before a comment\nand there are more",

		"[names]\nitems: potion\n[a]\ngive: 2 potions": `f.txt:4: "potions" is not one of the items (potion)`,
	} {
		if _, err := describe(Texts{"f.txt": text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
	if _, err := describe(Texts{"f.rtf": "[a]"}); err == nil || !strings.Contains(err.Error(), "f.rtf:1: only .txt") {
		t.Errorf("a file that is not read gave %v", err)
	}
}
