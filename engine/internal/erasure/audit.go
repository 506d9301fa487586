package erasure

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/engine/internal/mention"
	"github.com/hotbay-engine/hotbay/engine/internal/registry"
	"github.com/hotbay-engine/hotbay/engine/internal/store"
)

// An auditEditor puts # and a player's ID in place of their names, in the entries that are about them. So
// somebody who calls themselves "gold" and deletes their account cannot blot out what operators did with gold.
type auditEditor struct {
	// byID finds players by their own ID or their account's, and byName by a folded name.
	byID   map[uint64][]mention.Player
	byName map[string][]mention.Player
}

var (
	playerInPath = regexp.MustCompile(`^(/api/(?:players|accounts)/)(.+?)(/[a-z]+|/credentials/[^/]*)?$`)
	// namedInText finds where the admin API's notes and errors name a player without their ID.
	namedInText = []*regexp.Regexp{
		regexp.MustCompile(`(?:^for|^from|export of|player|called) "([^"]+)"`),
		regexp.MustCompile(`^(.+?) (?:is|has|changes) `),
		regexp.MustCompile(`(?:post|change) to (.+?)(?::| was )`),
		regexp.MustCompile(`^\d+ (?:as|to the client of) (.+?): "`),
		// A value in a payload or among a command's arguments.
		regexp.MustCompile(`":\s*\\?"([^"\\]+)\\?"`),
	}
	anID      = regexp.MustCompile(`\d{13,16}`)
	leadingID = regexp.MustCompile(`^[^(]* \((\d{13,16})\)`)
)

func newAuditEditor(deletions []registry.Deletion) auditEditor {
	a := auditEditor{map[uint64][]mention.Player{}, map[string][]mention.Player{}}
	for _, d := range deletions {
		for _, p := range d.Players {
			a.byID[p.ID], a.byID[d.Account] = append(a.byID[p.ID], p), append(a.byID[d.Account], p)
			for _, name := range p.Names {
				a.byName[fold.Name(name)] = append(a.byName[fold.Name(name)], p)
			}
		}
	}
	return a
}

func (a auditEditor) edit(e store.AuditEntry) store.AuditEntry {
	if e.Action == registry.AuditAction {
		return e
	}
	var about []mention.Player
	for _, digits := range anID.FindAllString(e.Target+" "+e.Detail+" "+e.Error, -1) {
		id, _ := strconv.ParseUint(digits, 10, 64)
		about = append(about, a.byID[id]...)
	}
	for _, pattern := range namedInText {
		for _, m := range append(pattern.FindAllStringSubmatch(e.Detail, -1), pattern.FindAllStringSubmatch(e.Error, -1)...) {
			about = append(about, a.byName[fold.Name(m[1])]...)
		}
	}
	if path := playerInPath.FindStringSubmatch(e.Target); path != nil {
		// Somebody else may have had the name at the time.
		owner := leadingID.FindStringSubmatch(e.Detail)
		for _, p := range a.byName[fold.Name(path[2])] {
			if owner == nil || owner[1] == fmt.Sprint(p.ID) {
				about, e.Target = append(about, p), fmt.Sprint(path[1], "#", p.ID, path[3])
			}
		}
	}
	for _, p := range about {
		e.Detail, e.Error = replaceNames(e.Detail, p), replaceNames(e.Error, p)
	}
	return e
}

// replaceNames replaces whole words, whatever their case.
func replaceNames(text string, p mention.Player) string {
	inWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for _, name := range slices.SortedFunc(slices.Values(p.Names), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		var out strings.Builder
		done := 0
		for _, at := range regexp.MustCompile("(?i)"+regexp.QuoteMeta(name)).FindAllStringIndex(text, -1) {
			if !inWord(utf8.DecodeLastRuneInString(text[:at[0]])) && !inWord(utf8.DecodeRuneInString(text[at[1]:])) {
				fmt.Fprint(&out, text[done:at[0]], "#", p.ID)
				done = at[1]
			}
		}
		text = out.String() + text[done:]
	}
	return text
}
