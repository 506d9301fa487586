package sheet

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotbay-engine/hotbay/modules/internal/game"
	"github.com/hotbay-engine/hotbay/modules/messages"
)

// The lists of the section [names]. A module is set up before it can see any map,
// so only these let it tell a misspelt name from one that it does not know yet.
const (
	Villagers = "villagers"
	Monsters  = "monsters"
	Items     = "items"
	Places    = "places"
	Maps      = "maps"
)

var lists = []string{Villagers, Monsters, Items, Places, Maps}

const maxCount = 1_000_000_000

// List splits the value at its commas.
func (f Field) List() (items []string) {
	for item := range strings.SplitSeq(f.Value, ",") {
		if item = unquote(strings.TrimSpace(item)); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Word is the value in lower case, which must be one of the choices, or absent.
func (f Field) Word(choices ...string) string {
	word := strings.ToLower(f.Value)
	if word != "" && !slices.Contains(choices, word) {
		f.Mistake("%s must be %s, not %q", f.Key, strings.Join(choices, " or "), f.Value)
	}
	return word
}

// Name returns a name as a list of [names] spells it. Without that list, any name passes.
func (f Field) Name(list, name string) string {
	name = strings.Trim(name, `"“” `)
	if spelt, found := f.book.spelling[listed{list, strings.ToLower(name)}]; found {
		return spelt
	}
	switch known := f.book.names[list]; {
	case f.Value == "":
	case name == "" || len(name) > game.MaxItemName:
		f.Mistake("%s needs the name of one of the %s, of at most %d bytes", f.Key, list, game.MaxItemName)
	case known != nil:
		f.Mistake("%q is not one of the %s (%.200s); mend it, or add it under [names]", name, list, strings.Join(known, ", "))
	}
	return name
}

// Counted reads "3 wolf", or "wolf" for one.
func (f Field) Counted(text string) (count int64, name string) {
	count, name = 1, text
	if text != "" && strings.Contains("+-.0123456789", text[:1]) {
		number, rest, _ := strings.Cut(text, " ")
		n, err := strconv.ParseInt(number, 10, 64)
		if err != nil || n < 1 || n > maxCount || rest == "" || rest[0] >= '0' && rest[0] <= '9' {
			f.Mistake("%q must be a number from 1 to %d, in digits alone, and then a name", text, maxCount)
			return 1, rest
		}
		count, name = n, rest
	}
	if !f.isOneName(name) {
		f.Mistake(`%q reads as one name; write each amount before its name, with commas between, as in 25 gold, 2 potion. `+
			`If it is one name, put quotes around it after its amount, as in 1 "Level 2 Key"`, name)
	}
	return count, name
}

// isOneName is false for a name that seems to hold an amount or a second name, unless it is quoted or listed.
func (f Field) isOneName(name string) bool {
	lower := strings.ToLower(name)
	isListed := func(list string) bool { return f.book.spelling[listed{list, lower}] != "" }
	if strings.Trim(name, `"“”`) != name || slices.ContainsFunc(lists, isListed) {
		return true
	}
	return !strings.ContainsAny(name, ";+&*×，、；") && !slices.ContainsFunc(strings.Fields(lower), func(word string) bool {
		word = strings.TrimLeft(word, "x(")
		return word == "and" || word == "or" || word == "" || word[0] >= '0' && word[0] <= '9'
	})
}

// AddGoods adds a value like "25 gold, 2 potion" to goods.
func (f Field) AddGoods(goods *messages.Goods) {
	for _, part := range f.List() {
		count, item := f.Counted(part)
		if strings.EqualFold(item, game.Gold) {
			goods.Gold += count
		} else if item != "" {
			if goods.Items == nil {
				goods.Items = map[string]int64{}
			}
			goods.Items[f.Name(Items, item)] += count
		}
	}
	if err := game.CheckGoods(goods); err != nil {
		f.Mistake("%v", err)
	}
}

// Duration reads "90s", "2m" or "1h 30m". It is never below a second.
func (f Field) Duration(text string) time.Duration {
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || d < time.Second || d > 366*24*time.Hour {
		f.Mistake("%q must be a time from a second to a year, like 45s, 2m or 1h 30m", text)
		return time.Second
	}
	return d
}
