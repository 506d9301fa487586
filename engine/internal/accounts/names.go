package accounts

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/secure/precis"

	"github.com/hotbay-engine/hotbay/engine/internal/fold"
	"github.com/hotbay-engine/hotbay/sdk/protocol"
)

const (
	maxNameLength = 32
	maxNameBytes  = 512
	// maxMarks is enough for any script, and too few to draw over other lines.
	maxMarks = 4
	// blanks are symbols that draw nothing, or stand for something that is missing.
	blanks = "\u2800\U0001D159\uFFFC\uFFFD"
)

// cleanName returns a name as it is shown, or why it is refused.
func cleanName(name string) (string, error) {
	if len(name) <= maxNameBytes {
		name = fold.Tidy(name)
	}
	if name == "" || utf8.RuneCountInString(name) > maxNameLength {
		return "", refuse(protocol.LoginBadName, "a name must have from 1 to %d characters", maxNameLength)
	}
	previous, marks := ' ', 0
	for i, r := range name {
		if isJoiner(r) {
			if !needsJoiner(name, i) {
				return "", refuse(protocol.LoginBadName, "a name can hold a joiner only where its script needs one; remove %U", r)
			}
			continue
		}
		if !unicode.IsPrint(r) || strings.ContainsRune(blanks, r) ||
			unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			return "", refuse(protocol.LoginBadName, "a name cannot hold control or invisible characters; remove %U", r)
		}
		marks++
		if !unicode.IsMark(r) {
			marks = 0
		} else if marks > maxMarks || previous == ' ' {
			return "", refuse(protocol.LoginBadName, "a name can have up to %d accents on a letter, and none elsewhere; remove %U", maxMarks, r)
		}
		previous = r
	}
	return name, nil
}

func isJoiner(r rune) bool { return unicode.Is(unicode.Join_Control, r) }

var contextRules = precis.NewFreeform()

// needsJoiner applies the rules of RFC 5892, appendix A, to the joiner at name[i]. They are given only
// the letter on each side with its marks, since they also restrict characters that any name may have.
func needsJoiner(name string, i int) bool {
	before := strings.TrimRightFunc(name[:i], unicode.IsMark)
	letter, size := utf8.DecodeLastRuneInString(before)
	if !unicode.IsLetter(letter) || unicode.Is(unicode.Latin, letter) {
		return false
	}
	after := strings.TrimLeftFunc(name[i+len("\u200c"):], unicode.IsMark)
	end := len(name) - len(after)
	if next, size := utf8.DecodeRuneInString(after); unicode.IsLetter(next) {
		end += size
	}
	_, err := contextRules.String(name[len(before)-size : end])
	return err == nil
}
